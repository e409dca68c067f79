import { request, useData } from "../lib/api.js";
import { Curve } from "../lib/charts.js";
import { Actions, beingEdited, Editor, Flags } from "../lib/curation.js";
import { count, percent, time, who } from "../lib/format.js";
import { html, useEffect, useState } from "../lib/preact.js";
import { go, link } from "../lib/router.js";
import { Badge, Card, Empty, Heading, Loaded, Properties, Quote } from "../lib/ui.js";
import { Neighbours } from "./neighbours.js";

const LONG = 600; // characters: beyond it, a text is a document rather than a headline
const MARKS = { dispute: "Disputed", restore: "Dispute lifted", reframe: "Reframed" };

/** Fetched, because an <img> cannot send the token in a header. */
function Picture({ memory }) {
  const [{ url, error }, setState] = useState({});
  useEffect(() => {
    let url;
    request("GET", `/memories/${memory.id}/image`)
      .then((response) => response.blob())
      .then(
        (blob) => setState({ url: (url = URL.createObjectURL(blob)) }),
        (error) => setState({ error }),
      );
    return () => URL.revokeObjectURL(url);
  }, [memory.image]);
  if (error) return html`<p class="problem">${error.message}</p>`;
  return url && html`<img class="picture" src=${url} alt=${memory.content} />`;
}

function History({ memory, strength }) {
  const events = [
    [memory.at, memory.kind === "turn" ? "Said" : "Stored"],
    ...memory.history.map((revision) => [
      revision.replaced_at,
      "Reworded. Before, it said:",
      revision.content,
    ]),
    ...memory.marks.map((mark) => [
      mark.at,
      MARKS[mark.action] + (mark.former_emotion ? ` from ${mark.former_emotion}` : ""),
      mark.reason,
    ]),
    ...(memory.restated_at ? [[memory.restated_at, "Said again"]] : []),
    ...(strength.recalls ? [[strength.reinforced_at, "Last recalled"]] : []),
  ];
  return html`
    <ol class="history">
      ${d3
        .sort(events, ([at]) => new Date(at))
        .reverse()
        .map(
          ([at, what, text]) => html`
        <li><small class="muted">${time(at)}</small>${what}${text && html`<blockquote dir="auto">${text}</blockquote>`}</li>`,
        )}
    </ol>`;
}

function Details({ memory, strength, categories }) {
  const given = (isGiven) => (isGiven ? "" : " (estimated)");
  const rows = [
    ["Kind", memory.kind],
    ["Importance", `${memory.importance} of 10${given(memory.is_importance_given)}`],
    ["Emotion", memory.emotion + given(memory.is_emotion_given)],
    ["Arc", memory.arc],
    ["Recalled", count(strength.recalls, "time")],
    ["Stability", `${strength.stability.toFixed(1)} days`],
    ["Scope", memory.scope],
    ["Session", memory.session],
    ["Privacy", memory.privacy],
    ["Trust", memory.trust < 1 && percent(memory.trust)],
    ["Expires", memory.expires_at && time(memory.expires_at)],
    ["Categories", categories.join(", ")],
    ["Names", memory.entities.join(", ")],
    [
      "Speaks of",
      memory.dates
        .map(({ start, end }) => (start === end ? start : `${start} to ${end}`))
        .join(", "),
    ],
    ["About", memory.about],
    ["Source", memory.source],
    ["Reason", memory.reason],
    [
      "Metadata",
      Object.keys(memory.metadata).length > 0 &&
        html`<code>${JSON.stringify(memory.metadata, null, 1)}</code>`,
    ],
    ["Id", html`<code>${memory.id}</code>`],
  ];
  return html`<${Properties} rows=${rows} />`;
}

function Dossier({
  memory: stored,
  disputes,
  strength,
  curve,
  categories,
  cites,
  conversation,
  merged,
}) {
  const [isEditing, setEditing] = useState(Boolean(beingEdited(stored.id)));
  const memory = { ...stored, disputes };
  const quotes = (list) => html`
    <ul>${list.map((one) => html`<${Quote} key=${one.id} memory=${one} isCurrent=${one.id === memory.id} note=${html`<${Flags} memory=${one} />`} />`)}</ul>`;
  const source = cites.length ? cites : conversation;
  return html`
    <${Card} kind="subject">
      ${
        isEditing
          ? html`<${Editor} memory=${memory} onDone=${() => setEditing(false)} />`
          : html`<p class="words ${memory.content.length > LONG ? "long" : ""}" dir="auto">${memory.content}</p>`
      }
      ${memory.image && html`<${Picture} memory=${memory} />`}
      <div class="meta">
        <${Badge} tone=${strength.tier}>${strength.tier}<//><b>${who(memory)}</b><span>${time(memory.at)}</span>
        <${Flags} memory=${memory} />
        ${memory.merged_into && html`<a href=${link(`memory/${memory.merged_into}`)}>See what is recalled in its place</a>`}
      </div>
      <${Actions} labelled memory=${memory} onEdit=${() => setEditing(true)} onDeleted=${() => go("browse", undefined, { replace: true })} />
    <//>
    <div class="split">
      <div class="stack">
        <${Card} title="Forgetting curve" aside="vividness, if it is not recalled again">
          <${Curve} curve=${curve} vividness=${strength.vividness} />
        <//>
        <${Card} title="Source" aside=${cites.length ? "the turns that it was made from" : source.length > 1 && "with the turns around it"}>
          ${source.length ? quotes(source) : html`<p class="muted">It was saved directly, and comes from no turn.</p>`}
        <//>
        <${Card} title="Neighbours" aside=${html`<a href=${link("graph", { around: memory.id })}>Show in the graph</a>`}>
          <${Neighbours} id=${memory.id} />
        <//>
      </div>
      <div class="stack">
        <${Card} title="Details"><${Details} ...${{ memory, strength, categories }} /><//>
        <${Card} title="History"><${History} memory=${memory} strength=${strength} /><//>
        <${Card} title="Merged into it">
          ${merged.length ? quotes(merged) : html`<p class="muted">Nothing. Sleep keeps repeats under the fullest wording.</p>`}
        <//>
      </div>
    </div>`;
}

export function Memory({ id }) {
  const state = useData(`/memories/${id}`);
  if (state.error?.status === 404) {
    return html`
      <${Heading} title="Memory" />
      <${Card}>
        <${Empty} icon="browse" title="This memory is not here">
          It was deleted or has expired, or it belongs to another user or scope. <a href=${link("browse")}>Browse the others</a>.
        <//>
      <//>`;
  }
  return html`
    <${Heading} title="Memory"><a class="button" href=${link("browse")}>Back to the list</a><//>
    <${Loaded} state=${state}>${(data) => html`<${Dossier} ...${data} />`}<//>`;
}

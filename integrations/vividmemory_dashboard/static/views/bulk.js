// Editing or moving the selected memories, and the moves that can be undone.
import { askThenPerform, perform, pressing } from "../lib/actions.js";
import { useData } from "../lib/api.js";
import { IMPORTANCES, PRIVACIES } from "../lib/curation.js";
import { count, memories, number, shorten, time } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { Field, Select } from "../lib/ui.js";

const sentences = (...parts) => parts.filter(Boolean).join(" ");

const outOfSight = (hidden) =>
  hidden > 0 && `The selection includes ${memories(hidden)} that this page does not show.`;

function Expiry() {
  const [choice, setChoice] = useState("");
  const options = [
    ["never", "Never"],
    ["day", "On a date"],
  ];
  return html`
    <${Select} label="Expires" blank="Keep" options=${options} value=${choice} onPick=${setChoice} />
    ${choice === "never" && html`<input type="hidden" name="expires" value="never" />`}
    ${choice === "day" && html`<${Field} label="Last day"><input name="expires" type="date" required /><//>`}`;
}

export function editMany({ ids, hidden }, onDone) {
  askThenPerform({
    title: `Edit ${memories(ids.length)}`,
    body: html`
      <div class="fields pairs">
        <${Select} label="Importance" name="importance" blank="Keep" options=${IMPORTANCES} />
        <${Select} label="Privacy" name="privacy" blank="Keep" options=${PRIVACIES} />
        <${Select} label="State" name="state" blank="Keep" options=${["active", "cold"]} />
        <${Field} label="Trust, from 0 to 1"><input name="trust" type="number" min="0" max="1" step="any" placeholder="Keep" /><//>
        <${Expiry} />
      </div>
      <p class="muted">A cherished, anchored or flashbulb memory never goes cold.</p>`,
    confirm: "Preview",
    request: ({ importance, trust, ...fields }) => ({
      path: "/bulk/edit",
      body: {
        ids,
        ...fields,
        importance: importance && Number(importance),
        trust: trust && Number(trust),
      },
      title: "Apply this edit?",
      verb: "Apply",
      note: sentences(
        outOfSight(hidden),
        (fields.expires ?? "never") !== "never" &&
          "You can lift an expiry until it passes. Then they are hidden, and the next sleep deletes them for good.",
      ),
      done: "Edited",
      onDone,
    }),
  });
}

function Destination({ scopes }) {
  const [level, setLevel] = useState("global");
  const known = scopes
    .filter((scope) => scope.startsWith(`${level}:`))
    .map((scope) => scope.slice(level.length + 1));
  const levels = [
    ["global", "Global: seen everywhere"],
    ["workspace", "A workspace"],
    ["session", "A session"],
  ];
  return html`
    <div class="fields pairs">
      <${Select} label="Move to" name="level" options=${levels} value=${level} onPick=${setLevel} />
      ${
        level !== "global" &&
        html`
        <${Field} label="Name"><input name="place" list="places" required autocomplete="off" /><//>
        <datalist id="places">${known.map((name) => html`<option value=${name} />`)}</datalist>`
      }
    </div>`;
}

const undoing = (id) => ({
  path: "/bulk/undo-move",
  body: { id },
  title: "Undo this move?",
  verb: "Move back",
  done: "Moved back",
});

export function moveMany({ ids, hidden }, store, onDone) {
  askThenPerform({
    title: `Move ${memories(ids.length)}`,
    body: html`<${Destination} scopes=${store.scopes} />`,
    confirm: "Preview",
    request: ({ level, place }) => {
      const to = place ? `${level}:${place}` : level;
      return {
        path: "/bulk/move",
        body: { ids, to },
        title: `Move to ${to}?`,
        verb: "Move",
        note: sentences(outOfSight(hidden), "You can undo the move under Past moves, in Browse."),
        done: `Moved to ${to}`,
        undo: (move) => () => perform(undoing(move.id)),
        onDone,
      };
    },
  });
}

function Move({ move }) {
  const more = move.still_there - move.memories.length;
  return html`
    <li class="row">
      <div class="grow">
        <p><b>${move.from.join(", ")}</b> → <b>${move.to}</b></p>
        ${move.memories.map((memory) => html`<p class="reason" dir="auto">${shorten(memory.content, 110)}</p>`)}
        <div class="meta">
          ${move.at && html`<span>${time(move.at)}</span>`}<span>${count(move.size, "record")}</span>
          ${more > 0 && html`<span>${number(more)} more than shown</span>`}
        </div>
      </div>
      <div class="buttons compact"><button onClick=${pressing(undoing(move.id))}>Undo</button></div>
    </li>`;
}

export function Moves() {
  const { items, total } = useData("/bulk/moves").data ?? {};
  if (!total) return null;
  const size = total > items.length ? `the latest ${items.length} of ${number(total)}` : total;
  return html`
    <details class="card flush moves">
      <summary><b>Past moves</b> <span class="muted">${size}</span></summary>
      <ul aria-label="Past moves">${items.map((move) => html`<${Move} key=${move.id} move=${move} />`)}</ul>
    </details>`;
}

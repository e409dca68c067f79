import { useData } from "../lib/api.js";
import { count, day, number, time, who } from "../lib/format.js";
import { html, useContext, useState } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Badge, Card, Empty, Heading, Loaded, PAGE, Pager, Search, Store } from "../lib/ui.js";
import { Answer, Block, Modes } from "./why-answer.js";

const NO_SESSION = "none";
const keyOf = ({ session }) => (session === null ? NO_SESSION : `session:${session}`);

const Said = ({ memory }) => html`
  <div class="said">
    <b>${who(memory)}</b><a class="text" dir="auto" href=${link(`memory/${memory.id}`)}>${memory.content}</a>
  </div>`;

function Got({ sent, why }) {
  if (!sent && !why) return html`<p class="muted">No block is on record, and none is worked out for hidden words.</p>`;
  const { text } = sent ?? why;
  const note = sent
    ? text ? "The model got this with the turn." : !sent.gone && "No new block went with this turn."
    : `No record of this request is kept. ${text ? "It would have got this" : "It would have got no new block"}, from what was known then.`;
  return html`
    <p class="reason">
      <${Badge} tone=${sent ? "good" : "warn"}>${sent ? "Really sent" : "Worked out"}<//> ${note}
      ${sent?.gone > 0 && ` Not shown: ${count(sent.gone, "line")} whose source has since been deleted, hidden or reworded.`}
    </p>
    ${text && html`<${Block} text=${text} lines=${text === why?.text ? why.lines : []} />`}`;
}

function Turn({ turn: { at, said, replies, sent, why }, place }) {
  const [isOpen, setOpen] = useState(false);
  const { budget } = useContext(Store);
  const differs = sent && why && sent.text !== why.text;
  const caveat = differs
    ? "Worked out anew, this turn gets another block than was sent. The agent may have had other settings, or its memories have changed. These reasons are for that other block."
    : sent && "Worked out anew, this turn gets the very block that was sent. These are the reasons.";
  return html`
    <li class="card turn">
      <header><h2>Turn ${number(place)}</h2><div class="muted">${time(at)}</div></header>
      ${said ? html`<${Said} memory=${said} />` : html`<p class="muted"><${Badge} tone="warn">Hidden<//> This turn is sealed, or withheld at the user's request.</p>`}
      <${Got} sent=${sent} why=${why} />
      ${replies.map((reply) => html`<${Said} key=${reply.id} memory=${reply} />`)}
      ${why && html`<div class="buttons"><button aria-expanded=${isOpen} onClick=${() => setOpen(!isOpen)}>${isOpen ? "Hide the reasons" : "Show the reasons"}</button></div>`}
      ${
        isOpen &&
        html`
        ${caveat && html`<p class=${differs ? "caveat" : "muted"}>${caveat}</p>`}
        <${Answer} why=${why} budget=${budget} title=${differs && "The block as worked out"} />`
      }
    </li>`;
}

function Turns({ chat, params }) {
  const offset = Number(params.offset ?? 0);
  const name = chat === NO_SESSION ? null : chat.replace(/^session:/, "");
  const state = useData("/replay", { params: { name, offset, limit: PAGE }, live: false });
  const turns = ({ turns, total }) => html`
    ${!total && html`<${Card}><${Empty} icon="why" title="This conversation is not here">Pick another.<//><//>`}
    <ol class="stack" aria-label="Turns">
      ${turns.map((turn, index) => html`<${Turn} key=${turn.id} turn=${turn} place=${offset + index + 1} />`)}
    </ol>
    <${Pager} total=${total} params=${params} />`;
  return html`<${Loaded} state=${state}>${turns}<//>`;
}

export function Replay({ params }) {
  const state = useData("/conversations", { params: { q: params.q }, live: false });
  const picker = ({ items, total }) => {
    const chat = params.chat ?? (items[0] && keyOf(items[0]));
    if (!chat && !params.q)
      return html`<${Card}><${Empty} icon="why" title="No conversation is stored yet">The turns that an agent stores can be replayed here.<//><//>`;
    const choice = (one) => html`
      <li key=${keyOf(one)}>
        <a href=${link("replay", { q: params.q, chat: keyOf(one) })} aria-current=${keyOf(one) === chat ? "true" : null}>
          <span class="text" dir="auto">${one.opening.content}</span>
          <span class="meta"><b dir="auto">${one.session ?? "No session"}</b>${day(one.last_at)}</span>
        </a>
      </li>`;
    return html`
      <div class="replay">
        <nav class="stack" aria-label="Conversations">
          <${Search} label="Name or opening" params=${params} />
          <ul class="card flush">
            ${items.map(choice)}
            ${!total && html`<li class="muted">None has these words.</li>`}
            ${total > items.length && html`<li class="muted">Search for the other ${number(total - items.length)}.</li>`}
          </ul>
        </nav>
        ${chat && html`<${Turns} key=${chat} chat=${chat} params=${params} />`}
      </div>`;
  };
  return html`
    <${Heading} title="Why this?" about="The block that each turn got. Where that is not on record, it is worked out as of that turn, with the dashboard's settings." />
    <${Modes} current="replay" />
    <${Loaded} state=${state}>${picker}<//>`;
}

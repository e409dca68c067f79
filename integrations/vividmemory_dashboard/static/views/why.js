import { useData } from "../lib/api.js";
import { count, day } from "../lib/format.js";
import { html, useContext } from "../lib/preact.js";
import { Badge, Card, Empty, Field, Heading, Loaded, Store, useTyped } from "../lib/ui.js";
import { Answer, Modes } from "./why-answer.js";

const JUMPS = [
  ["Today", 0],
  ["In a month", 30],
  ["In a year", 365],
];

function Changes({ before, after }) {
  const items = (text) => text.split("\n").filter((line) => line.startsWith("- "));
  const only = (text, other, label, tone) =>
    [...d3.difference(items(text), items(other))].map(
      (line) => html`
        <li class="change"><${Badge} tone=${tone}>${label}<//><p class="text" dir="auto">${line.slice(2)}</p></li>`,
    );
  const changes = [...only(after, before, "comes", "good"), ...only(before, after, "goes", "bad")];
  return html`
    <${Card} kind="highlight" title="Compared with today">
      ${changes.length ? html`<ul>${changes}</ul>` : html`<p class="muted">The block has the same lines. What has faded is still found.</p>`}
    <//>`;
}

export function Why({ params }) {
  const store = useContext(Store);
  const [prompt, days, budget] = ["q", "days", "budget"].map((name) => useTyped(name, params));
  const body = {
    query: params.q,
    days: Number(params.days ?? 0),
    budget: Number(params.budget ?? store.budget),
  };
  const path = params.q?.trim() ? "/explain" : null;
  const state = useData(path, { body });
  const present = useData(body.days ? path : null, { body: { ...body, days: 0 } });
  const today = body.days && !present.loading ? present.data : undefined;
  const ahead = Number(days.value);
  const date = day(d3.utcDay.offset(new Date(store.now), ahead).toISOString());
  const jump = ([label, value]) => html`
    <button aria-pressed=${ahead === value} onClick=${() => days.onInput({ target: { value } })}>${label}</button>`;
  const answer = (why) => html`
    <${Answer} title="What the model gets" why=${why} budget=${body.budget} today=${today}>
      ${today && html`<${Changes} before=${today.text} after=${why.text} />`}
    <//>`;
  return html`
    <${Heading} title="Why this?" about="The exact block that a prompt would get, and how it was chosen. Nothing here changes the store." />
    <${Modes} current="why" />
    <${Card}>
      <${Field} label="Prompt"><textarea rows="2" dir="auto" data-search placeholder="What the user says, such as “Where do I live?”" ...${prompt} /><//>
      <div class="fields">
        <label class="field slider">
          <span>Asked on <b>${date}</b>${ahead > 0 && `, in ${count(ahead, "day")}, with no recall or sleep until then`}</span>
          <input type="range" min="0" max="730" aria-label="Days from now" aria-valuetext=${date} value=${ahead} onInput=${days.onInput} />
        </label>
        <div class="buttons">${JUMPS.map(jump)}</div>
        <${Field} label="Token budget"><input class="short" type="number" min="0" step="50" placeholder=${store.budget} ...${budget} /><//>
      </div>
    <//>
    ${
      path
        ? html`<${Loaded} state=${state}>${answer}<//>`
        : html`<${Empty} icon="why" title="Type a prompt">Paste the message that got an odd reply, and see which memories came with it.<//>`
    }`;
}

import { askThenPerform, pressing } from "../lib/actions.js";
import { useData } from "../lib/api.js";
import { askToAdd } from "../lib/curation.js";
import { count, day, time, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useContext } from "../lib/preact.js";
import { link } from "../lib/router.js";
import {
  Badge,
  Card,
  Empty,
  Field,
  Heading,
  Loaded,
  PAGE,
  Pager,
  Search,
  Store,
} from "../lib/ui.js";

const sentence = (fact) => `${fact.subject} ${words(fact.predicate)} ${fact.object}`;
const TONES = { holds: "good", "not yet": "accent" };

const Triple = ({ parts: [subject, predicate, object] }) =>
  html`<p class="text" dir="auto"><b>${subject}</b> <span class="muted">${words(predicate)}</span> <b>${object}</b></p>`;

function Validity({ fact }) {
  const { now } = useContext(Store);
  const start = `${new Date(fact.valid_from) > new Date(now) ? "from" : "since"} ${day(fact.valid_from)}`;
  return html`
    <span>${fact.valid_to ? `${day(fact.valid_from)} to ${day(fact.valid_to)}` : start}</span>
    ${!fact.replaced_by && fact.closed_because && html`<span>${fact.closed_because}</span>`}
    ${fact.sources.slice(0, 5).map((id, index) => html`<a href=${link(`memory/${id}`)}>source ${fact.sources.length > 1 && index + 1}</a>`)}`;
}

function addFact(store) {
  const part = (label, name, placeholder) =>
    html`<${Field} label=${label}><input required ...${{ name, placeholder }} /><//>`;
  askToAdd(store, {
    title: "Add a fact",
    fields: html`
      ${part("Subject", "subject", "user")} ${part("Predicate", "predicate", "lives in")} ${part("Object", "object", "Porto")}
      <${Field} label="Holds from (now, if left empty)"><input name="at" type="date" min="1000-01-01" max="8999-12-31" /><//>`,
    path: "/facts",
  });
}

const endFact = (fact) =>
  askThenPerform({
    title: "This no longer holds",
    body: html`<blockquote dir="auto">${sentence(fact)}</blockquote><${Field} label="Why?"><input name="reason" required /><//>`,
    confirm: "End it",
    request: (body) => ({
      path: `/facts/${fact.id}/close`,
      body,
      title: "End this fact?",
      expected: ["until", "ended because"],
      done: "Ended",
    }),
  });

function Reopen({ fact }) {
  const request = {
    path: `/facts/${fact.id}/reopen`,
    title: "Make this hold again?",
    verb: "Reopen",
    note: "Any later value goes on holding beside it, until you end or delete one of them.",
    done: "Reopened",
  };
  return html`<button onClick=${pressing(request)}>Reopen</button>`;
}

function Delete({ id }) {
  const request = {
    method: "DELETE",
    path: `/facts/${id}`,
    title: "Delete this fact?",
    verb: "Delete",
    done: "Deleted",
  };
  return html`<button class="trash" aria-label="Delete" title="Delete" onClick=${pressing(request)}><${Icon} name="trash" /></button>`;
}

const Values = ({ label, facts, isPast }) =>
  facts.length > 0 &&
  html`
  <ol class="history values" aria-label=${label}>
    ${facts.map(
      (fact) => html`
      <li key=${fact.id}>
        <div class="grow">
          <${isPast ? "del" : "p"} dir="auto">${fact.object}<//>
          <div class="meta">${!isPast && html`<${Badge} tone="accent">not yet<//>`}<${Validity} fact=${fact} /></div>
        </div>
        <div class="buttons compact">${isPast && html`<${Reopen} fact=${fact} />`}<${Delete} id=${fact.id} /></div>
      </li>`,
    )}
  </ol>`;

export const Untold = () =>
  html`<${Badge} tone="warn">not told: a source is retired, disputed or hidden<//>`;

const Line = ({ fact, state, is_untold, later, earlier }) => html`
  <li class="row fact">
    <div class="grow">
      <${Triple} parts=${[fact.subject, fact.predicate, fact.object]} />
      <div class="meta"><${Badge} tone=${TONES[state]}>${state}<//>${is_untold && html`<${Untold} />`}<${Validity} fact=${fact} /></div>
    </div>
    <div class="buttons compact">
      ${state === "ended" && html`<${Reopen} fact=${fact} />`}
      ${state === "holds" && html`<button onClick=${() => endFact(fact)}>End</button>`}
      <${Delete} id=${fact.id} />
    </div>
    <${Values} label="Later values" facts=${later} />
    <${Values} label="Earlier values" facts=${earlier} isPast />
  </li>`;

function Short({ fact }) {
  const parts = [fact.entity, fact.attribute, fact.value];
  return html`
    <li class="row">
      <div class="grow"><${Triple} parts=${parts} /><div class="meta">${time(fact.at)}</div></div>
      <div class="buttons compact"><${Delete} id=${fact.id} /></div>
    </li>`;
}

export function Facts({ params }) {
  const store = useContext(Store);
  const nothing = params.q
    ? html`<${Empty} icon="facts" title="No fact has these words">Try a subject or a value by itself.<//>`
    : html`<${Empty} icon="facts" title="No facts yet">They come from your code, the agent's tools or, with an LLM, from sleep. What the user has said of themselves is in the <a href=${link("profile")}>profile</a>.<//>`;
  const lists = ({ items, total, short }) => html`
    <${Card} kind="flush" title="Lasting" aside=${count(total, "fact")}>
      ${total ? html`<ul>${items.map((line) => html`<${Line} key=${line.fact.id} ...${line} />`)}</ul>` : nothing}
    <//>
    <${Pager} total=${total} size=${items.length} params=${params} />
    ${
      short.length > 0 &&
      html`
      <${Card} kind="flush" title="True for now" aside="these fade within days">
        <ul>${short.map((fact) => html`<${Short} key=${fact.id} fact=${fact} />`)}</ul>
      <//>`
    }`;
  return html`
    <${Heading} title="Facts" about="What is known, since when, and what held before.">
      <button class="primary" onClick=${() => addFact(store)}><${Icon} name="plus" />Add fact</button>
    <//>
    <${Search} label="Filter facts" params=${params} />
    <${Loaded} state=${useData("/facts", { params: { ...params, limit: PAGE } })}>${lists}<//>`;
}

import { change, useData } from "../lib/api.js";
import { ask, attempt, confirmDeletion, notify } from "../lib/dialogs.js";
import { count, day, time, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Badge, Card, Empty, Field, Heading, Loaded, PAGE, Pager, Search } from "../lib/ui.js";

const sentence = (fact) => `${fact.subject} ${words(fact.predicate)} ${fact.object}`;
const span = (fact) =>
  fact.valid_to
    ? `${day(fact.valid_from)} to ${day(fact.valid_to)}`
    : `since ${day(fact.valid_from)}`;

const Triple = ({ parts: [subject, predicate, object] }) =>
  html`<p class="text" dir="auto"><b>${subject}</b> <span class="muted">${words(predicate)}</span> <b>${object}</b></p>`;

const Validity = ({ fact }) => html`
  <span>${span(fact)}</span>
  ${fact.closed_because && html`<span>${fact.closed_because}</span>`}
  ${fact.sources.slice(0, 5).map((id, index) => html`<a href=${link(`memory/${id}`)}>source ${fact.sources.length > 1 && index + 1}</a>`)}`;

function addFact() {
  const part = (label, name, placeholder) =>
    html`<${Field} label=${label}><input required ...${{ name, placeholder }} /><//>`;
  ask({
    title: "Add a fact",
    body: html`
      ${part("Subject", "subject", "user")} ${part("Predicate", "predicate", "lives in")} ${part("Object", "object", "Porto")}
      <p class="muted">Where only one value can hold, as with a home, it replaces the earlier one, which stays in the history.</p>`,
    confirm: "Add",
    submit: (fields) => change("POST", "/facts", fields).then(() => notify("Added")),
  });
}

function closeFact(fact) {
  ask({
    title: "This no longer holds",
    body: html`<blockquote dir="auto">${sentence(fact)}</blockquote><${Field} label="Why?"><input name="reason" required /><//>`,
    confirm: "End it",
    submit: (fields) => change("POST", `/facts/${fact.id}/close`, fields),
  });
}

function Delete({ id, text }) {
  const remove = () => change("DELETE", `/facts/${id}`);
  const onClick = () =>
    confirmDeletion({
      title: "Delete this fact?",
      text,
      warning: "What it had replaced holds again.",
      remove,
    });
  return html`<button class="trash" aria-label="Delete" title="Delete" onClick=${onClick}><${Icon} name="trash" /></button>`;
}

const Line = ({ fact, holds, earlier }) => html`
  <li class="row">
    <div class="grow">
      <${Triple} parts=${[fact.subject, fact.predicate, fact.object]} />
      <div class="meta">
        <${Badge} tone=${holds ? "good" : ""}>${holds ? "holds" : fact.valid_to ? "ended" : "not yet"}<//><${Validity} fact=${fact} />
      </div>
      ${
        earlier.length > 0 &&
        html`
        <ol class="history" aria-label="Earlier values">
          ${earlier.map((old) => html`<li><del dir="auto">${old.object}</del><div class="meta"><${Validity} fact=${old} /></div></li>`)}
        </ol>`
      }
    </div>
    <div class="buttons compact">
      ${
        fact.valid_to
          ? html`<button onClick=${() => attempt(() => change("POST", `/facts/${fact.id}/reopen`), "It holds again")}>Reopen</button>`
          : html`<button onClick=${() => closeFact(fact)}>End</button>`
      }
      <${Delete} id=${fact.id} text=${sentence(fact)} />
    </div>
  </li>`;

function Short({ fact }) {
  const parts = [fact.entity, fact.attribute, fact.value];
  return html`
    <li class="row">
      <div class="grow"><${Triple} parts=${parts} /><div class="meta">${time(fact.at)}</div></div>
      <div class="buttons compact"><${Delete} id=${fact.id} text=${parts.join(" ")} /></div>
    </li>`;
}

export function Facts({ params }) {
  const nothing = params.q
    ? html`<${Empty} icon="facts" title="No fact has these words">Try a subject or a value by itself.<//>`
    : html`<${Empty} icon="facts" title="No facts yet">They come from your code, the agent's tools or, with an LLM, from sleep.<//>`;
  const lists = ({ items, total, short }) => html`
    <${Card} kind="flush" title="Lasting" aside=${count(total, "fact")}>
      ${total ? html`<ul>${items.map((line) => html`<${Line} key=${line.fact.id} ...${line} />`)}</ul>` : nothing}
    <//>
    <${Pager} total=${total} params=${params} />
    ${
      short.length > 0 &&
      html`
      <${Card} kind="flush" title="True for now" aside="these fade within days">
        <ul>${short.map((fact) => html`<${Short} key=${fact.id} fact=${fact} />`)}</ul>
      <//>`
    }`;
  return html`
    <${Heading} title="Facts" about="What is known, since when, and what held before.">
      <button class="primary" onClick=${addFact}><${Icon} name="plus" />Add fact</button>
    <//>
    <${Search} label="Filter facts" params=${params} />
    <${Loaded} state=${useData("/facts", { params: { ...params, limit: PAGE } })}>${lists}<//>`;
}

import { useData } from "../lib/api.js";
import { count, day, memories, number, shorten, time, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html } from "../lib/preact.js";
import { amend, link } from "../lib/router.js";
import { Badge, Card, Heading, Loaded, Quote, Search } from "../lib/ui.js";
import { Untold } from "./facts.js";
import * as act from "./profile-actions.js";

const REACHES = {
  last: "what they had just said",
  subject: "what they had said about one subject",
  this: "what they said in that message",
  next: "what they would say next",
  conversation: "a conversation",
  everything: "all that they had said",
};
const KINDS = { instruction: "instruction", preference: "constraint or taste", fact: "fact" };

const Action = ({ label, onClick }) => html`<button onClick=${onClick}>${label}</button>`;

/** A turn that says no more than the entry is only linked to. */
function Source({ memory, text, how = memory.kind === "turn" ? "Said" : "Saved" }) {
  const more = memory.content !== text && `: “${shorten(memory.content, 90)}”`;
  return html`<a class="source" dir="auto" href=${link(`memory/${memory.id}`)}>${how} on ${day(memory.at)}${more}</a>`;
}

const Sources = ({ sources, text }) =>
  sources.map((memory) => html`<${Source} key=${memory.id} memory=${memory} text=${text} />`);

function Entry({ entry, workspace }) {
  const { text, kind, sources, times, earlier, ended, ended_by, conditional, areas } = entry;
  const old = (one) => html`
    <li key=${one.id}>
      <div><del dir="auto">${one.text}</del> <button class="plain" onClick=${() => act.restore(one, entry)}>Restore</button></div>
      <div class="meta"><span>${one.ended}</span><${Sources} sources=${one.sources} text=${one.text} /></div>
    </li>`;
  return html`
    <li class="row entry">
      <div class="grow">
        <p class="text" dir="auto">${text}</p>
        <div class="meta">
          ${entry.speaker && html`<b dir="auto">${entry.speaker}</b>`}
          ${ended && html`<${Badge} tone="warn">${ended}<//><span>${KINDS[kind]}</span>`}
          ${conditional && html`<${Badge} tone="accent">when it applies<//>`}
          ${kind !== "instruction" && areas.map((area) => html`<${Badge}>${area}<//>`)}
          ${sources.at(-1).scope !== "global" && html`<${Badge}>${sources.at(-1).scope}<//>`}
          ${sources.at(-1).privacy !== "open" && html`<${Badge} tone="warn">${sources.at(-1).privacy}<//>`}
          <${Sources} sources=${sources} text=${text} />
          ${times > sources.length && html`<span>and ${number(times - sources.length)} earlier</span>`}
        </div>
        ${ended_by && html`<div class="meta"><${Source} memory=${ended_by} how="Ended" /></div>`}
        ${earlier.length > 0 && html`<ol class="history" aria-label="Earlier values">${earlier.map(old)}</ol>`}
      </div>
      <div class="buttons compact">
        ${
          ended
            ? html`<${Action} label="Restore" onClick=${() => (ended === "retired" ? act.restore(entry) : act.addAgain(entry, workspace))} />`
            : html`
              <${Action} label="Correct" onClick=${() => act.correct(entry)} />
              <${Action} label="Retire" onClick=${() => act.retire(entry)} />`
        }
      </div>
    </li>`;
}

const Pin = ({ pin }) => html`
  <li class="row entry">
    <div class="grow">
      <p class="text" dir="auto">${pin.text}</p>
      <div class="meta"><${Badge} tone="accent">pin<//><span>${day(pin.at)}, pinned by your application</span></div>
    </div>
    <div class="buttons compact"><a href=${link("plans")}>Change in Plans</a></div>
  </li>`;

function Triple({ fact, holds, earlier, sources, is_untold }) {
  const old = (one) => html`
    <li key=${one.id}>
      <div><del dir="auto">${one.object}</del> <button class="plain" onClick=${() => act.correctFact(fact, one.object)}>Restore</button></div>
      <div class="meta">${day(one.valid_from)} to ${day(one.valid_to)}</div>
    </li>`;
  return html`
    <li class="row entry">
      <div class="grow">
        <p class="text" dir="auto"><span class="muted">${words(fact.predicate)}</span> ${fact.object}</p>
        <div class="meta">
          ${!holds && html`<${Badge} tone="warn">ended<//><span>${day(fact.valid_to)}: ${fact.closed_because}</span>`}
          ${holds && is_untold && html`<${Untold} />`}
          <a href=${link("facts", { q: fact.object })}>A triple since ${day(fact.valid_from)}</a>
          <${Sources} sources=${sources} />
        </div>
        ${earlier.length > 0 && html`<ol class="history" aria-label="Earlier values">${earlier.map(old)}</ol>`}
      </div>
      <div class="buttons compact">
        ${
          holds
            ? html`
              <${Action} label="Correct" onClick=${() => act.correctFact(fact)} />
              <${Action} label="Retire" onClick=${() => act.endFact(fact)} />`
            : html`<${Action} label="Restore" onClick=${() => act.reopenFact(fact)} />`
        }
      </div>
    </li>`;
}

/** The words stay folded away: the user asked for them to be forgotten. */
const Request = ({ request }) => html`
  <li class="row entry">
    <div class="grow">
      <p>${request.speaker ?? "The user"} asked to forget ${REACHES[request.reach]}.</p>
      <div class="meta">${time(request.at)}</div>
      <details>
        <summary class="muted">Show ${memories(request.total)}</summary>
        <ul>${request.memories.map((memory) => html`<${Quote} key=${memory.id} memory=${memory} />`)}</ul>
        ${request.total > request.memories.length && html`<p class="muted">And ${number(request.total - request.memories.length)} more.</p>`}
      </details>
    </div>
    <div class="buttons compact">
      <${Action} label="Restore" onClick=${() => act.restoreWithheld(request)} />
      <${Action} label="Erase" onClick=${() => act.eraseWithheld(request)} />
    </div>
  </li>`;

function Group({ title, about, group = { items: [], total: 0 }, others = [], kind, none, whose }) {
  const { items, total } = group;
  const add = kind && html`<button class="plain" aria-label="Add to ${title}" onClick=${() => act.add(kind, whose)}><${Icon} name="plus" />Add</button>`;
  return html`
    <${Card} kind="flush group" title=${title} aside=${add}>
      <p class="about muted">${about}</p>
      <ul>
        ${items.map((entry) => html`<${Entry} key=${entry.id} entry=${entry} workspace=${whose.workspace} />`)}
        ${others}
        ${!total && !others.length && html`<li class="row muted">${none}</li>`}
        ${total > items.length && html`<li class="row"><button onClick=${() => amend({ limit: total }, { replace: true })}>Show ${count(total - items.length, "older one")}</button></li>`}
      </ul>
    <//>`;
}

function Groups({ groups, pins, facts, withheld, isFiltered, ...whose }) {
  const triples = (holds) =>
    facts.filter((one) => one.holds === holds).map((one) => html`<${Triple} key=${one.fact.id} ...${one} />`);
  const none = (hint) => (isFiltered ? "None has these words." : hint);
  return html`
    <div class="halves">
      <div class="stack">
        <${Group} whose=${whose} title="Standing instructions" kind="instruction" group=${groups.instruction}
          others=${pins.map((pin) => html`<${Pin} key=${pin.id} pin=${pin} />`)}
          about="The model is told to follow these, in every block." none=${none("None yet, such as “always answer in French”.")} />
        <${Group} whose=${whose} title="Constraints and tastes" kind="preference" group=${groups.preference}
          about="Told when a request touches them, even in other words." none=${none("None yet, such as “I'm allergic to peanuts”.")} />
      </div>
      <div class="stack">
        <${Group} whose=${whose} title="Current facts" kind="fact" group=${groups.fact} others=${triples(true)}
          about="Told when a prompt asks for them." none=${none("None yet, such as “I work at Norvik”.")} />
        <${Group} whose=${whose} title="Withheld" others=${withheld.map((request) => html`<${Request} key=${request.id} request=${request} />`)}
          about="The user asked for this to be forgotten. No model is told it, and it stays in the store until you erase it."
          none=${none("Nothing is withheld.")} />
        ${
          (groups.ended || triples(false).length > 0) &&
          html`<${Group} whose=${whose} title="No longer holds" group=${groups.ended} others=${triples(false)} about="Retired here, or called off by the user." />`
        }
      </div>
    </div>`;
}

export function Profile({ params }) {
  const state = useData("/profile", { params: { q: params.q, limit: params.limit } });
  return html`
    <${Heading} title="Profile" about="What the user has asked for, likes and is. It is read from their own words by a classifier, which can miss or misread one." />
    <${Search} label="Filter the profile" params=${params} />
    <${Loaded} state=${state}>${(data) => html`<${Groups} ...${data} isFiltered=${Boolean(params.q)} />`}<//>`;
}

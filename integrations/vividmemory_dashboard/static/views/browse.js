import { call, useData } from "../lib/api.js";
import { Actions, addMemory, beingEdited, Editor, Flags } from "../lib/curation.js";
import { notify } from "../lib/dialogs.js";
import { memories, number, shorten, time, who } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useContext, useEffect, useRef, useState } from "../lib/preact.js";
import { amend, go, link } from "../lib/router.js";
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
  Select,
  Store,
} from "../lib/ui.js";
import { editMany, moveMany, Moves } from "./bulk.js";

const FILTERS = ["q", "kind", "category", "scope", "tier", "since", "until"];

/** A year that is still being typed is no filter yet, and must not be overwritten. */
function DayField({ label, value = "", onPick }) {
  const input = useRef();
  useEffect(() => void (input.current.value === value || (input.current.value = value)), [value]);
  const onChange = ({ target }) => target.validity.valid && onPick(target.value);
  return html`
    <${Field} label=${label}>
      <input ref=${input} type="date" min="1000-01-01" max="8999-12-31" onChange=${onChange} />
    <//>`;
}

function Filters({ params }) {
  const store = useContext(Store);
  const pick = (name) => (value) => amend({ [name]: value, offset: null });
  const pickScope = (scope) => {
    const [, level, name] = scope.match(/^(workspace|session):(.*)$/s) ?? [];
    amend({ scope, offset: null, ...(level && { [level]: name }) }); // or it would be out of sight
  };
  const select = (label, name, options, onPick = pick(name)) =>
    html`<${Select} blank="Any" value=${params[name]} disabled=${!options.length} ...${{ label, options, onPick }} />`;
  const date = (label, name) =>
    html`<${DayField} label=${label} value=${params[name]} onPick=${pick(name)} />`;
  return html`
    <div class="filters" role="search">
      <${Search} label="Search by words or meaning" params=${params} />
      ${select("Kind", "kind", store.kinds)} ${select("Category", "category", store.categories)}
      ${select("Scope", "scope", store.scopes, pickScope)} ${select("Tier", "tier", ["hot", "warm", "cold"])}
      ${date("From", "since")} ${date("To", "until")}
    </div>`;
}

function Row({ memory, isChosen, onChoose }) {
  const [edited, setEdited] = useState(beingEdited(memory.id));
  const edit = async () => {
    try {
      setEdited(memory.is_cut ? (await call("GET", `/memories/${memory.id}`)).memory : memory);
    } catch (error) {
      notify(error.message, { failed: true });
    }
  };
  return html`
    <li class="row ${isChosen ? "chosen" : ""}">
      <input type="checkbox" aria-label="Select: ${shorten(memory.content, 60)}" checked=${isChosen}
        onChange=${(event) => onChoose([memory.id], event.target.checked)} />
      <div class="grow">
        ${
          edited
            ? html`<${Editor} memory=${edited} onDone=${() => setEdited(null)} />`
            : html`
            <a class="text" dir="auto" href=${link(`memory/${memory.id}`)}>${memory.content}${memory.is_cut && "…"}</a>
            <div class="meta">
              <${Badge} tone=${memory.tier}>${memory.tier}<//>
              <b>${who(memory)}</b><span>${time(memory.at)}</span><span>importance ${memory.importance}</span>
              ${memory.emotion !== "neutral" && html`<span>${memory.emotion}</span>`}
              <${Flags} memory=${memory} />
            </div>`
        }
      </div>
      <${Actions} memory=${memory} onEdit=${edit} onDeleted=${() => onChoose([memory.id], false)} />
    </li>`;
}

export function Browse({ params }) {
  const store = useContext(Store);
  const state = useData("/memories", { params: { ...params, limit: PAGE } });
  const [chosen, setChosen] = useState([]);
  const choose = (ids, isOn) =>
    setChosen((old) =>
      isOn ? [...new Set([...old, ...ids])] : old.filter((id) => !ids.includes(id)),
    );
  const clear = () => setChosen([]);
  useEffect(clear, [params.workspace, params.session]);
  const isFiltered = FILTERS.some((name) => params[name]);
  const reset = html`<button class="plain" onClick=${() => go("browse", {})}>Clear filters</button>`;

  const list = ({ items, total }) => {
    const ids = items.map((memory) => memory.id);
    const selection = { ids: chosen, hidden: chosen.filter((id) => !ids.includes(id)).length };
    const keepShown = () => setChosen(chosen.filter((id) => ids.includes(id)));
    if (!total) {
      return html`<${Card}>
        ${
          isFiltered
            ? html`<${Empty} icon="browse" title="No memory passes these filters">${reset}<//>`
            : html`<${Empty} icon="browse" title="No memories yet">They appear here as your agent stores them.<//>`
        }
      <//>`;
    }
    return html`
      <${Card} kind="flush">
        <div class="row toolbar">
          <input type="checkbox" aria-label="Select this page" checked=${ids.length > 0 && ids.every((id) => chosen.includes(id))}
            onChange=${(event) => choose(ids, event.target.checked)} />
          <span class="grow" role="status">
            ${
              chosen.length
                ? html`<b>${number(chosen.length)} selected</b>${
                    selection.hidden > 0 &&
                    html`, ${number(selection.hidden)} not shown here <button class="plain" onClick=${keepShown}>Deselect those</button>`
                  }`
                : params.q?.trim()
                  ? `The nearest ${memories(total)}, best first`
                  : `${memories(total)}, newest first`
            }
          </span>
          ${
            chosen.length
              ? html`<div class="buttons">
                <button onClick=${() => editMany(selection, clear)}>Edit selected</button>
                <button onClick=${() => moveMany(selection, store, clear)}>Move selected</button>
                <button class="plain" onClick=${clear}>Deselect</button>
              </div>`
              : isFiltered && reset
          }
        </div>
        <ul aria-label="Memories">
          ${items.map((memory) => html`<${Row} key=${memory.id} memory=${memory} isChosen=${chosen.includes(memory.id)} onChoose=${choose} />`)}
        </ul>
      <//>
      <${Pager} total=${total} size=${items.length} params=${params} />`;
  };
  return html`
    <${Heading} title="Browse" about="Find and correct memories. Looking strengthens nothing.">
      <button class="primary" onClick=${() => addMemory(store)}><${Icon} name="plus" />Add memory</button>
    <//>
    <${Filters} params=${params} />
    <${Moves} />
    <${Loaded} state=${state}>${list}<//>`;
}

import { useData } from "../lib/api.js";
import { Flags } from "../lib/curation.js";
import { day, memories, number, shorten, who, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { amend, current, link } from "../lib/router.js";
import { Card, Empty, Heading, Loaded, Properties, Search, Select } from "../lib/ui.js";
import { drawGraph } from "./graph-canvas.js";
import { EDGES, Kinds, Neighbours, unhidden } from "./neighbours.js";

const TYPES = { memory: "Memory", fact: "Fact", entity: "Name" };
const SIZES = [40, 80, 150, 300];
const MOST_FOUND = 6; // of memories, and as many of names and facts

function About({ node }) {
  const { memory, fact } = node;
  if (memory) {
    return html`
      <p class="text" dir="auto">${memory.content}</p>
      <div class="meta"><b>${who(memory)}</b><span>${day(memory.at)}</span><${Flags} memory=${memory} /></div>
      <div class="buttons">
        <a class="button" href=${link(`memory/${node.id}`)}>Open</a>
        <button onClick=${() => amend({ around: node.id })}>Centre here</button>
      </div>`;
  }
  const [view, label] = fact ? ["facts", "Its history"] : ["browse", "Search for it"];
  return html`
    <p class="text" dir="auto">${words(node.label)}</p>
    ${
      fact &&
      html`<${Properties} rows=${[
        ["Since", day(fact.valid_from)],
        ["Until", fact.valid_to && day(fact.valid_to)],
      ]} />`
    }
    <div class="buttons"><a class="button" href=${link(view, { q: node.label })}>${label}</a></div>`;
}

function Panel({ node, data, hidden, onPick }) {
  if (!node) {
    return html`<${Card} kind="panel">
      <${Empty} icon="graph" title="Pick a node">
        Click one for its details, or hover to see its ties. Drag nodes or the background, and scroll to zoom.
        By keyboard: Tab to the graph, arrows to move, Enter to pick.
      <//>
    <//>`;
  }
  // Between memories an edge has `of`, and those come from the one list of neighbours.
  const ties = data.edges
    .filter((edge) => !edge.of && [edge.source, edge.target].includes(node.id))
    .map((edge) => {
      const id = edge.source === node.id ? edge.target : edge.source;
      const { label } = data.nodes.find((other) => other.id === id);
      return { id, content: label, kinds: Object.keys(edge.kinds) };
    });
  const shown = unhidden(ties, hidden);
  const tie = ({ id, content, kinds }) => html`
    <li class="quote" key=${id}>
      <button class="plain text" dir="auto" onClick=${() => onPick(id)}>${shorten(content, 80)}</button>
      <div class="meta"><${Kinds} kinds=${kinds} />${!data.nodes.some((one) => one.id === id) && "not drawn"}</div>
    </li>`;
  return html`
    <${Card} kind="panel" title=${TYPES[node.type]}>
      <${About} node=${node} />
      ${node.memory && html`<h3>Neighbours</h3><${Neighbours} key=${node.id} id=${node.id} hidden=${hidden} item=${tie} live=${false} />`}
      ${shown.length > 0 && html`<h3>${node.memory ? "Names and facts" : "Tied to, among those drawn"}</h3><ul>${shown.map(tie)}</ul>`}
    <//>`;
}

/** Memories come from the whole store. Names and facts are those that are drawn. */
function Found({ q, data, onPick }) {
  const state = useData("/memories", { params: { q }, live: false });
  const has = (text) => words(text).toLowerCase().includes(q.toLowerCase());
  const result = (id, type, label) => html`
    <li key=${id}>
      <button class="plain text" dir="auto" onClick=${() => onPick(id)}><i class="swatch is-${type}" /> ${shorten(label, 110)}</button>
    </li>`;
  const list = ({ items }) => {
    const drawn = data.nodes.filter((node) => !node.memory && has(node.label));
    // A ranking always has a next best, which only distracts from those with the very words.
    const exact = items.filter((memory) => has(memory.content));
    const results = [
      ...drawn.slice(0, MOST_FOUND).map((node) => result(node.id, node.type, words(node.label))),
      ...(exact.length ? exact : items).slice(0, MOST_FOUND).map((one) => result(one.id, "memory", one.content)),
    ];
    return results.length ? html`<ul>${results}</ul>` : html`<p class="muted">Nothing has these words.</p>`;
  };
  return html`<section class="card found" aria-label="Found"><${Loaded} state=${state}>${list}<//></section>`;
}

function Explorer({ data, params }) {
  const [svg, canvas] = [useRef(), useRef()];
  const [picked, setPicked] = useState();
  const { around, hide } = params;
  const hidden = hide ? hide.split(",") : [];
  const pick = (id) => {
    if (id && !data.nodes.some((node) => node.id === id)) return amend({ around: id, q: null });
    if (current().params.q) amend({ q: null }, { replace: true });
    setPicked(id);
    // Its details may be scrolled away or, in a narrow window, below the graph.
    requestAnimationFrame(() =>
      document.querySelector(".panel > .text")?.scrollIntoView({ block: "nearest" }),
    );
  };
  useLayoutEffect(() => {
    canvas.current = drawGraph(svg.current, data, around, pick);
    setPicked(around);
    return canvas.current.stop;
  }, [data]);
  useEffect(() => canvas.current.hide(hidden), [data, hide]);
  useEffect(() => canvas.current.select(picked), [data, picked]);

  const kinds = d3.rollups(
    data.edges.flatMap((edge) => Object.keys(edge.kinds)),
    (all) => all.length,
    (kind) => kind,
  );
  const toggle = (kind) =>
    amend(
      { hide: (hidden.includes(kind) ? hidden.filter((one) => one !== kind) : [...hidden, kind]).join() },
      { replace: true },
    );
  const tool = (icon, label, onClick) =>
    html`<button aria-label=${label} title=${label} onClick=${onClick}><${Icon} name=${icon} /></button>`;
  return html`
    <div class="finder">
      <${Search} label="Find a memory, a name or a fact" params=${params} />
      ${params.q?.trim() && html`<${Found} q=${params.q.trim()} data=${data} onPick=${pick} />`}
    </div>
    <div class="chips" role="group" aria-label="Edge types">
      ${d3
        .sort(kinds, ([kind]) => kind)
        .map(
          ([kind, size]) => html`
        <label class="chip" key=${kind} title=${EDGES[kind]}>
          <input type="checkbox" checked=${!hidden.includes(kind)} onChange=${() => toggle(kind)} />
          <i class="stroke edge-${kind}" />${kind} <span class="muted">${size}</span>
        </label>`,
        )}
    </div>
    <div class="explorer">
      <div class="card canvas">
        <svg ref=${svg} role="group" aria-label="The graph" />
        <div class="tools">
          ${tool("plus", "Zoom in", () => canvas.current.zoom(1.5))}
          ${tool("minus", "Zoom out", () => canvas.current.zoom(1 / 1.5))}
          ${tool("fit", "Fit to view", () => canvas.current.fit())}
        </div>
        <div class="legend">${Object.entries(TYPES).map(([type, name]) => html`<span><i class="swatch is-${type}" />${name}</span>`)}</div>
      </div>
      <${Panel} node=${data.nodes.find((node) => node.id === picked)} data=${data} hidden=${hidden} onPick=${pick} />
    </div>`;
}

function extent(data, around) {
  const shown = data.nodes.filter((node) => node.memory).length;
  if (around) return `${memories(shown)} around one, of ${number(data.total)}.`;
  if (shown < data.total)
    return `The newest ${number(shown)} of ${memories(data.total)}. Centre on one to go further.`;
  return "How memories, facts and names are tied together.";
}

export function Graph({ params }) {
  const { around, limit = 80 } = params;
  const state = useData("/graph", { params: { around, limit }, live: false }); // it would jump about
  const nothing = html`<${Card}><${Empty} icon="graph" title="Nothing to draw yet">Memories are tied by names, words, time and feeling.<//><//>`;
  return html`
    <${Heading} title="Graph" about=${state.data ? extent(state.data, around) : "Yggdrasil and the facts."}>
      ${around && html`<button onClick=${() => amend({ around: null })}>Show the newest</button>`}
      <${Select} label="Memories" options=${SIZES} value=${limit} onPick=${(limit) => amend({ limit })} />
    <//>
    <${Loaded} state=${state}>${(data) => (data.nodes.length ? html`<${Explorer} data=${data} params=${params} />` : nothing)}<//>`;
}

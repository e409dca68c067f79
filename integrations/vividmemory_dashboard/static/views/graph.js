import { useData } from "../lib/api.js";
import { Flags } from "../lib/curation.js";
import { day, memories, number, shorten, who, words } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "../lib/preact.js";
import { amend, link } from "../lib/router.js";
import { Badge, Card, Empty, Heading, Loaded, Properties, Select } from "../lib/ui.js";
import { drawGraph } from "./graph-canvas.js";

const TYPES = { memory: "Memory", fact: "Fact", entity: "Name" };
const EDGES = {
  entity: "Both name the same person, place or thing",
  words: "They share words",
  time: "They lie close in time",
  emotion: "They have the same emotion",
  manual: "Your code linked them",
  inferred: "An LLM linked them",
  task: "It belongs to a task",
  lesson: "It taught a lesson",
  mentions: "A memory has this name",
  subject: "The subject of a fact",
  object: "The object of a fact",
  source: "The memory that a fact came from",
  replaces: "A fact and its earlier value",
};
const SIZES = [40, 80, 150, 300];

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

function Panel({ node, data, onPick }) {
  if (!node) {
    return html`<${Card} kind="panel">
      <${Empty} icon="graph" title="Pick a node">
        Click one for its details, or hover to see its ties. Drag nodes or the background, and scroll to zoom.
        By keyboard: Tab to the graph, arrows to move, Enter to pick.
      <//>
    <//>`;
  }
  const ties = d3.sort(
    data.edges.filter((edge) => edge.source === node.id || edge.target === node.id),
    ({ kinds: { time, ...telling } }) => -d3.sum(Object.values(telling)),
  );
  const tie = (edge) => {
    const other = data.nodes.find(
      ({ id }) => id === (edge.source === node.id ? edge.target : edge.source),
    );
    return html`
      <li class="quote">
        <button class="plain text" dir="auto" onClick=${() => onPick(other.id)}>${shorten(other.label, 80)}</button>
        <div class="meta">${Object.keys(edge.kinds).map((kind) => html`<${Badge}>${kind}<//>`)}</div>
      </li>`;
  };
  return html`
    <${Card} kind="panel" title=${TYPES[node.type]}>
      <${About} node=${node} />
      <h3>Tied to ${ties.length}</h3>
      <ul>${ties.map(tie)}</ul>
    <//>`;
}

function Explorer({ data, around }) {
  const [svg, canvas] = [useRef(), useRef()];
  const [picked, setPicked] = useState();
  const [hidden, setHidden] = useState([]);
  const pick = (id) => {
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
  useEffect(() => canvas.current.hide(hidden), [data, hidden]);
  useEffect(() => canvas.current.select(picked), [data, picked]);

  const kinds = d3.rollups(
    data.edges.flatMap((edge) => Object.keys(edge.kinds)),
    (all) => all.length,
    (kind) => kind,
  );
  const toggle = (kind) =>
    setHidden(hidden.includes(kind) ? hidden.filter((one) => one !== kind) : [...hidden, kind]);
  const tool = (icon, label, onClick) =>
    html`<button aria-label=${label} title=${label} onClick=${onClick}><${Icon} name=${icon} /></button>`;
  return html`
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
      <${Panel} node=${data.nodes.find((node) => node.id === picked)} data=${data} onPick=${pick} />
    </div>`;
}

function extent(data, around) {
  const shown = data.nodes.filter((node) => node.memory).length;
  if (around) return `${memories(shown)} around one, of ${number(data.total)}.`;
  if (shown < data.total)
    return `The newest ${number(shown)} of ${memories(data.total)}. Centre on one to go further.`;
  return "How memories, facts and names are tied together.";
}

export function Graph({ params: { around, limit = 80 } }) {
  const state = useData("/graph", { params: { around, limit }, live: false }); // it would jump about
  const nothing = html`<${Card}><${Empty} icon="graph" title="Nothing to draw yet">Memories are tied by names, words, time and feeling.<//><//>`;
  return html`
    <${Heading} title="Graph" about=${state.data ? extent(state.data, around) : "Yggdrasil and the facts."}>
      ${around && html`<button onClick=${() => amend({ around: null })}>Show the newest</button>`}
      <${Select} label="Memories" options=${SIZES} value=${limit} onPick=${(limit) => amend({ limit })} />
    <//>
    <${Loaded} state=${state}>${(data) => (data.nodes.length ? html`<${Explorer} data=${data} around=${around} />` : nothing)}<//>`;
}

// A memory's neighbours, which its page and the graph both take from here.
import { useData } from "../lib/api.js";
import { Flags } from "../lib/curation.js";
import { html } from "../lib/preact.js";
import { Badge, Loaded, Quote } from "../lib/ui.js";

export const EDGES = {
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

export const Kinds = ({ kinds }) =>
  kinds.map((kind) => html`<span title=${EDGES[kind]}><${Badge}>${kind}<//></span>`);

/** Those with a kind of edge that is not `hidden`, each with only such kinds. */
export const unhidden = (ties, hidden) =>
  ties
    .map((tie) => ({ ...tie, kinds: tie.kinds.filter((kind) => !hidden.includes(kind)) }))
    .filter((tie) => tie.kinds.length);

const quote = (one) =>
  html`<${Quote} key=${one.id} memory=${one} note=${html`<${Kinds} kinds=${one.kinds} /><${Flags} memory=${one} />`} />`;

export function Neighbours({ id, hidden = [], item = quote, live = true }) {
  const list = ({ items }) => {
    const shown = unhidden(items, hidden);
    const left = items.length - shown.length;
    return html`
      <ul aria-label="Neighbouring memories">${shown.map(item)}</ul>
      ${!items.length && html`<p class="muted">No other memory shares its names, words, time or feeling.</p>`}
      ${left > 0 && html`<p class="muted">${left} more by hidden kinds of edge.</p>`}`;
  };
  return html`<${Loaded} state=${useData(`/memories/${id}/neighbours`, { live })}>${list}<//>`;
}

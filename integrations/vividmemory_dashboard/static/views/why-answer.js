// One explanation: a block, the reason for each line, and the candidates.
import { Bars } from "../lib/charts.js";
import { attempt } from "../lib/dialogs.js";
import { count, day, percent, shorten, who, words } from "../lib/format.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Badge, Card, Empty, Properties } from "../lib/ui.js";
import { INCLUSIONS, MEASURES, OMISSIONS, SIGNALS } from "./why-words.js";

const LEFT_OUT_AT_FIRST = 4;
const AT_THE_BAR = ["off_topic", "small_talk", "far_behind", "echo"];
const signed = d3.format("+.2f");
const isMet = ({ value, needed }) => value >= needed;
const standing = ({ left_out, vividness }, rank) =>
  `number ${rank}, ${left_out ? "left out" : "in the block"}, ${percent(vividness)} vivid`;

/** Rounding must not make a number that falls short look as if it had reached its mark. */
const share = (value, needed) =>
  value < needed && percent(value) === percent(needed) ? `<${percent(needed)}` : percent(Math.min(value, 1));

/** The exact text. A line's label is drawn by the style sheet, so that it is never copied. */
export function Block({ text, lines = [] }) {
  const labels = new Map(
    lines.filter((line) => !line.left_out).map((line) => [`- ${line.text}`, INCLUSIONS[line.reason][0]]),
  );
  const row = (line) => html`
    <span class=${line.startsWith("- ") ? "" : "muted"} data-why=${labels.get(line.replace(/\n$/, ""))}>${line}</span>`;
  return html`<pre class="block" tabindex="0">${text.split(/(?<=\n)/).map(row)}</pre>`;
}

function Measures({ measures }) {
  const row = ({ name, value, needed }) => html`
    <div class="bars-row" key=${name} title=${MEASURES[name]?.[1]}>
      <dt>${MEASURES[name]?.[0] ?? words(name)}</dt>
      <dd class="track" aria-hidden="true">
        <i class="fill ${value >= needed ? "pleasant" : "neutral"}" style=${{ width: `${100 * Math.min(value, 1)}%` }} />
        <i class="mark" style=${{ left: `${100 * needed}%` }} />
      </dd>
      <dd class="figure">${needed === 1 && name !== "chance" ? (value ? "yes" : "no") : `${share(value, needed)}, needs ${percent(needed)}`}</dd>
    </div>`;
  return html`<dl class="bars measures">${measures.map(row)}</dl>`;
}

/** The numbers that settled it: the bar and, once that is cleared, its bearing. */
function decisive({ chance, grounds, not_recalled, shown_as }) {
  if (!chance || [shown_as, not_recalled].includes("portrait")) return [];
  // What a portrait or a link brought past the bar was stopped by something else.
  if (!isMet(chance)) return !not_recalled || AT_THE_BAR.includes(not_recalled) ? [chance] : [];
  return [chance, ...(not_recalled === "no_bearing" ? grounds : grounds.filter(isMet))];
}

function Reasons({ candidate: { shown_as, not_recalled, gap } }) {
  const behind =
    not_recalled === "far_behind" && gap >= 0.005 && ` Its score is ${gap.toFixed(2)} behind the best.`;
  const lead = not_recalled === "said_already" ? "It would be recalled too. " : "Not there as a match. ";
  return html`
    ${shown_as && shown_as !== "match" && html`<p class="reason">${INCLUSIONS[shown_as][1]}</p>`}
    ${not_recalled && html`<p class="reason">${shown_as && html`<b>${lead}</b>`}${OMISSIONS[not_recalled][1]}${behind}</p>`}`;
}

function Candidate({ candidate, rank, domain, today }) {
  const { memory, excerpt, score, signals, left_out, shown_as, not_recalled, vividness } = candidate;
  const parts = d3.sort(Object.entries(signals), ([, value]) => -value);
  const rows = parts.map(([name, value]) => ({
    name: words(name),
    value,
    tone: value < 0 ? "unpleasant" : "",
    mark: domain.part[0] < 0 ? 0 : null,
    hint: SIGNALS[name],
  }));
  const measures = decisive(candidate);
  const place = today?.candidates.findIndex((other) => other.memory.id === memory.id);
  const before = place >= 0 && standing(today.candidates[place], place + 1);
  const badge = left_out
    ? html`<${Badge} tone="warn">${OMISSIONS[left_out][0]}<//>`
    : html`<${Badge} tone=${not_recalled ? "accent" : "good"}>In the block: ${INCLUSIONS[shown_as][0].toLowerCase()}<//>`;
  return html`
    <li class="candidate ${not_recalled ? "left-out" : ""}">
      <span class="rank">${rank}</span>
      <div class="grow">
        <a class="text" dir="auto" href=${link(`memory/${memory.id}`)}>${excerpt}</a>
        <div class="meta">
          ${badge}<b>${who(memory)}</b><span>${day(memory.at)}</span>
          ${vividness != null && html`<span>${percent(vividness)} vivid</span>`}
        </div>
        <${Reasons} candidate=${candidate} />
        ${before && before !== standing(candidate, rank) && html`<p class="reason">Today: ${before}</p>`}
        ${measures.length > 0 && html`<${Measures} measures=${measures} />`}
        ${
          rows.length > 0 &&
          html`
          <details open=${rank === 1 && !not_recalled}>
            <summary>
              <span>Score <b>${score.toFixed(2)}</b></span>
              <span class="spark" aria-hidden="true">
                ${parts.map(([name, value]) => value > 0 && html`<i title=${words(name)} style=${{ width: `${(100 * value) / domain.total}%` }} />`)}
              </span>
            </summary>
            <p class="reason">The score orders the candidates, and a weak match scores well among weaker ones. The chance of helping weighs it with other clues.</p>
            <${Bars} rows=${rows} domain=${domain.part} format=${signed} />
          </details>`
        }
      </div>
    </li>`;
}

function Candidates({ candidates, today }) {
  const [showsAll, setShowsAll] = useState(false);
  const values = candidates.map(({ signals }) => Object.values(signals));
  const domain = {
    part: d3.extent([0, ...values.flat()]),
    total: d3.max(values, (parts) => d3.sum(parts.filter((part) => part > 0))),
  };
  const out = candidates.filter((candidate) => candidate.left_out);
  const folded = showsAll ? [] : out.slice(LEFT_OUT_AT_FIRST);
  const item = (candidate, index) =>
    !folded.includes(candidate) &&
    html`<${Candidate} key=${candidate.memory.id} rank=${index + 1} ...${{ candidate, domain, today }} />`;
  return html`
    <${Card} title="Candidates" aside="${candidates.length - out.length} in the block, ${out.length} left out">
      <ol>${candidates.map(item)}</ol>
      ${folded.length > 0 && html`<button onClick=${() => setShowsAll(true)}>Show ${folded.length} more left out</button>`}
      <p class="muted">
        ${candidates.length ? "These are the best matches. Of a long one, the block may have only a part. " : "No memory matches at all. "}
        What is sealed, withheld, expired, in another scope, in the chat's history or merged under a match is never a candidate.
      </p>
    <//>`;
}

function Line({ line: { text, reason, left_out, sources, revises } }) {
  const [label, sentence] = INCLUSIONS[reason];
  const old = (memory) =>
    html` <a dir="auto" href=${link(`memory/${memory.id}`)}>“${shorten(memory.content, 60)}”</a>`;
  return html`
    <li class="quote offered">
      ${
        sources.length
          ? html`<a class="text" dir="auto" href=${link(`memory/${sources[0]}`)}>${text}</a>`
          : html`<p class="text" dir="auto">${text}</p>`
      }
      <p class="reason">
        <${Badge} tone=${left_out ? "" : "accent"}>${label}<//>${" "}
        ${left_out && html`<${Badge} tone="warn">${OMISSIONS[left_out][0]}<//>${" "}`}
        ${left_out ? OMISSIONS[left_out][1] : sentence}
        ${revises.length > 0 && html` It comes with${revises.map(old)}.`}
      </p>
    </li>`;
}

function Lines({ title, lines }) {
  return (
    lines.length > 0 &&
    html`<${Card} title=${title}><ul>${lines.map((line) => html`<${Line} line=${line} />`)}</ul><//>`
  );
}

/** A tooltip is out of reach of a keyboard or a finger. */
function Glossary({ candidates }) {
  const measured = new Set(candidates.flatMap(decisive).map(({ name }) => name));
  const used = new Set(candidates.flatMap(({ signals }) => Object.keys(signals)));
  const signals = Object.entries(SIGNALS).filter(([name]) => used.has(name));
  return html`
    <details class="card flush section glossary">
      <summary><b>What the bars mean</b></summary>
      <p class="muted">To be recalled, a candidate must clear the bar, and reach one other mark by itself.</p>
      <${Properties} rows=${[...measured].map((name) => MEASURES[name] ?? [name])} />
      <p class="muted">A score is the sum of its signals, and orders the candidates of one prompt.</p>
      <${Properties} rows=${signals.map(([name, meaning]) => [words(name), meaning])} />
    </details>`;
}

/** Its children come first. With no `title`, the block itself is shown elsewhere. */
export function Answer({ why: { text, tokens, lines, candidates }, title, budget, today, children }) {
  const copy = () => attempt(() => navigator.clipboard.writeText(text), "Copied");
  const size = `${tokens} of ${count(budget, "token")}`;
  const isPlainMatch = ({ reason, revises }) =>
    ["match", "constraint", "linked", "portrait"].includes(reason) && !revises.length;
  const others = lines.filter((line) => !isPlainMatch(line));
  return html`
    <div class="halves">
      <div class="stack">
        ${children}
        ${
          title &&
          html`
          <${Card} title=${title} aside=${html`${size} ${text && html`<button class="plain" onClick=${copy}>Copy</button>`}`}>
            ${text ? html`<${Block} text=${text} lines=${lines} />` : html`<${Empty} title="Nothing">The prompt would reach the model with no memories.<//>`}
          <//>`
        }
        <${Lines} title="Why the other lines are there" lines=${others.filter((line) => !line.left_out)} />
        <${Lines} title="Other lines that were left out" lines=${others.filter((line) => line.left_out)} />
        ${candidates.length > 0 && html`<${Glossary} candidates=${candidates} />`}
      </div>
      <${Candidates} candidates=${candidates} today=${today} />
    </div>`;
}

export const Modes = ({ current }) => html`
  <nav class="modes" aria-label="What to explain">
    <a href=${link("why")} aria-current=${current === "why" ? "page" : null}>Try a prompt</a>
    <a href=${link("replay")} aria-current=${current === "replay" ? "page" : null}>Replay a conversation</a>
  </nav>`;

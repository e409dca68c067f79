import { call, change, useData } from "../lib/api.js";
import { ask, useSubmit } from "../lib/dialogs.js";
import { count, day, memories, number, time } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Badge, Card, Empty, Heading, Loaded } from "../lib/ui.js";

// Each part of a report: what it counts, and what became or would become of them.
const PARTS = {
  expired: (size) => [count(size, "expired memory", "expired memories"), "deleted for good"],
  merged: (size) => [count(size, "repeat"), "merged"],
  strengthened: (size) => [memories(size), "strengthened"],
  cooled: (size) => [memories(size), "marked cold"],
  replayed: (size) => [memories(size), "replayed for goals"],
  insights: (size) => [count(size, "insight"), "added"],
  summarised: (size) => [count(size, "category", "categories"), "summarised"],
  consolidated: (size) => [count(size, "turn or note", "turns and notes"), "read by the LLM"],
  compared: (size) => [memories(size), "compared by the LLM"],
  inferred: (size) => [count(size, "link"), "inferred"],
  problems: (size) => [count(size, "step"), "left for the next sleep"],
};

/** A fresh report has lists where a past one has only their lengths. */
const partsOf = (report) =>
  Object.entries(PARTS).flatMap(([part, words]) => {
    const size = report[part].length ?? report[part];
    return size ? [words(size)] : [];
  });

const Tally = ({ report, kind = "outcomes", verb = "" }) =>
  html`<ul class=${kind}>${partsOf(report).map(([what, fate]) => html`<li><b>${what}</b> ${verb}${fate}</li>`)}</ul>`;

function Sent({ report: { llm, consolidated, compared, summarised } }) {
  if (!llm) return html`<p class="muted">No LLM is set, so nothing is sent to one.</p>`;
  const parts = [
    consolidated > 0 && `up to ${PARTS.consolidated(consolidated)[0]}, to distil facts from`,
    compared > 0 && `${memories(compared)}, each with some earlier ones, to find links`,
    summarised > 0 && `memories from ${PARTS.summarised(summarised)[0]}, to summarise`,
  ].filter(Boolean);
  if (!parts.length) return html`<p class="muted">There is nothing to send to the LLM.</p>`;
  return html`
    <div class="caution">
      <p>This sends to <b>${llm.model}</b> at <b>${llm.url}</b>:</p>
      <ul class="outcomes">${parts.map((part) => html`<li>${part}</li>`)}</ul>
    </div>`;
}

function Report({ report, isPreview }) {
  const { scopes } = report;
  const named = scopes.length > 6 ? `all ${number(scopes.length)} scopes` : scopes.join(", ");
  const tidied = isPreview ? { ...report, consolidated: 0, compared: 0 } : report; // told below
  return html`
    ${!partsOf(report).length && html`<p>There ${isPreview ? "is" : "was"} nothing to tidy.</p>`}
    ${partsOf(tidied).length > 0 && html`<${Tally} report=${tidied} verb=${isPreview ? "will be " : ""} />`}
    ${isPreview && html`<${Sent} report=${report} />`}
    ${scopes.some((scope) => scope !== "global") && html`<p class="muted">Sleep covers all of this user's memory, whatever the menu shows: ${named}.</p>`}
    ${report.problems.map((problem) => html`<p class="problem">${problem}</p>`)}`;
}

const Insight = ({ insight }) => html`
  <li class="row">
    <div class="grow">
      <p dir="auto">${insight.text}</p>
      <div class="meta">
        <${Badge} tone="accent">${insight.kind}<//><span>${day(insight.at)}</span>
        ${insight.sources.slice(0, 3).map((id, index) => html`<a href=${link(`memory/${id}`)}>source ${index + 1}</a>`)}
      </div>
    </div>
  </li>`;

export function Sleep() {
  const [last, setLast] = useState();
  const { onSubmit, busy, problem } = useSubmit(async () => {
    const report = await call("POST", "/sleep", { params: { dry_run: 1 } });
    ask({
      title: "What a sleep will do",
      body: html`<${Report} report=${report} isPreview />`,
      confirm: "Sleep now",
      danger: report.expired > 0,
      submit: async () => setLast(await change("POST", "/sleep")),
    });
  });
  const lists = ({ nights, insights }) => html`
    <div class="halves">
      <${Card} kind="flush" title="Past sleeps" aside="those that did anything">
        ${!nights.length && html`<${Empty} icon="sleep" title="No sleep yet">An agent sleeps by itself once enough is new, or when a session ends.<//>`}
        <ul>
          ${nights.map(
            (night) => html`
            <li class="row" key=${night.id}><div class="grow"><b>${time(night.at)}</b><${Tally} report=${night} kind="tally" /></div></li>`,
          )}
        </ul>
      <//>
      <${Card} kind="flush" title="Insights" aside=${number(insights.length)}>
        ${!insights.length && html`<${Empty} icon="why" title="No insights yet">Sleep looks for themes, changes of feeling and open intentions.<//>`}
        <ul>${insights.map((insight) => html`<${Insight} key=${insight.id} insight=${insight} />`)}</ul>
      <//>
    </div>`;
  return html`
    <${Heading} title="Sleep" about="Sleep merges repeats, cools what has faded and looks for patterns. It deletes expired memories and outdated insights, and nothing else.">
      <form onSubmit=${onSubmit}>
        <button class="primary" aria-busy=${busy}><${Icon} name="sleep" />Preview a sleep</button>
      </form>
    <//>
    ${problem}
    ${last && html`<${Card} kind="highlight" title="This sleep"><div class="stack" role="status"><${Report} report=${last} /></div><//>`}
    <${Loaded} state=${useData("/sleep")}>${lists}<//>`;
}

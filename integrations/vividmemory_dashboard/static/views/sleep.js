import { call, change, useData } from "../lib/api.js";
import { useSubmit } from "../lib/dialogs.js";
import { day, number, time } from "../lib/format.js";
import { Icon } from "../lib/icons.js";
import { html, useState } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Badge, Card, Empty, Heading, Loaded } from "../lib/ui.js";

const PARTS = {
  merged: "merged",
  strengthened: "strengthened",
  cooled: "gone cold",
  insights: "insights",
  expired: "expired",
  replayed: "replayed",
  summarised: "summarised",
  consolidated: "turns read by the LLM",
  inferred: "links inferred",
  problems: "problems",
};

/** A fresh report has lists where a past one has only their lengths. */
function Tally({ report }) {
  const sizes = Object.keys(PARTS)
    .map((part) => [part, report[part].length ?? report[part]])
    .filter(([, size]) => size);
  if (!sizes.length) return html`<p class="muted">There is nothing to tidy.</p>`;
  return html`<div class="tally">${sizes.map(([part, size]) => html`<span><b>${number(size)}</b> ${size === 1 ? PARTS[part].replace(/s\b/, "") : PARTS[part]}</span>`)}</div>`;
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
  const real = useSubmit(async () =>
    setLast({ title: "This sleep", report: await change("POST", "/sleep", {}) }),
  );
  const dry = useSubmit(async () => {
    const report = await call("POST", "/sleep", { body: { dry_run: true } });
    setLast({
      title: "What a sleep would do",
      aside: "nothing was changed, and no LLM was asked",
      report,
    });
  });
  const lists = ({ nights, insights }) => html`
    <div class="halves">
      <${Card} kind="flush" title="Past sleeps" aside="those that did anything">
        ${!nights.length && html`<${Empty} icon="sleep" title="No sleep yet">An agent sleeps by itself once enough is new, or when a session ends.<//>`}
        <ul>
          ${nights.map(
            (night) => html`
            <li class="row" key=${night.id}><div class="grow"><b>${time(night.at)}</b><${Tally} report=${night} /></div></li>`,
          )}
        </ul>
      <//>
      <${Card} kind="flush" title="Insights" aside=${number(insights.length)}>
        ${!insights.length && html`<${Empty} icon="why" title="No insights yet">Sleep looks for themes, changes of feeling and open intentions.<//>`}
        <ul>${insights.map((insight) => html`<${Insight} key=${insight.id} insight=${insight} />`)}</ul>
      <//>
    </div>`;
  return html`
    <${Heading} title="Sleep" about="Sleep merges repeats, cools what has faded and looks for patterns. It deletes only what has expired.">
      <form onSubmit=${dry.onSubmit}><button aria-busy=${dry.busy}>Preview</button></form>
      <form onSubmit=${real.onSubmit}>
        <button class="primary" aria-busy=${real.busy}><${Icon} name="sleep" />${real.busy ? "Sleeping…" : "Sleep now"}</button>
      </form>
    <//>
    ${real.problem} ${dry.problem}
    ${
      last &&
      html`
      <${Card} kind="highlight" title=${last.title} aside=${last.aside}>
        <div role="status"><${Tally} report=${last.report} /></div>
        ${last.report.problems.map((problem) => html`<p class="problem">Left for the next sleep: ${problem}</p>`)}
      <//>`
    }
    <${Loaded} state=${useData("/sleep")}>${lists}<//>`;
}

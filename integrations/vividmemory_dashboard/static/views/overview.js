import { useData } from "../lib/api.js";
import { Bars, Columns, Timeline, toneOf } from "../lib/charts.js";
import { addMemory, IMPORTANCES } from "../lib/curation.js";
import { capital, day, number, percent } from "../lib/format.js";
import { html, useContext } from "../lib/preact.js";
import { link } from "../lib/router.js";
import { Card, Empty, Heading, Loaded, Store } from "../lib/ui.js";

const ARCS = ["setup", "rising", "climax", "falling", "resolution", "denouement"];
const TIERS = { hot: "Vivid now", warm: "Fading", cold: "Faded, but still found" };
const MOST_EMOTIONS = 7;

function Counts({ stats, facts, reminders }) {
  const counts = [
    ["Memories", stats.memories, link("browse", {})],
    ["Turns", stats.turns, link("browse", { kind: "turn" })],
    ["Notes", stats.notes, link("browse", { kind: "note" })],
    ["Sessions", stats.sessions],
    ["Facts", facts, link("facts", {})],
    ["Reminders", reminders, link("plans")],
  ];
  return html`
    <div class="counts">
      ${counts.map(
        ([name, size, href]) => html`
        <${href ? "a" : "div"} class="card" href=${href}><span class="muted">${name}</span><b>${number(size)}</b><//>`,
      )}
    </div>`;
}

function Tiers({ tiers, total }) {
  const sizes = Object.keys(TIERS).map((tier) => [tier, tiers[tier] ?? 0]);
  return html`
    <div class="tier-bar" aria-hidden="true">
      ${sizes.map(([tier, size]) => size > 0 && html`<i class=${tier} style=${{ flexGrow: size }} />`)}
    </div>
    <div class="tiers">
      ${sizes.map(
        ([tier, size]) => html`
        <a href=${link("browse", { tier })}>
          <i class="swatch ${tier}" />
          <span><b>${capital(tier)}</b><small class="muted">${TIERS[tier]}</small></span>
          <b>${number(size)}</b><span class="muted">${percent(size / total)}</span>
        </a>`,
      )}
    </div>`;
}

function Emotions({ emotions }) {
  const pleasures = useContext(Store).emotions;
  const all = Object.entries(emotions);
  const rows = all
    .slice(0, MOST_EMOTIONS)
    .map(([name, value]) => ({ name, value, tone: toneOf(pleasures[name]) }));
  const rest = all.slice(MOST_EMOTIONS);
  if (rest.length) {
    const hint = rest.map((pair) => pair.join(" ")).join(", ");
    rows.push({
      name: `${rest.length} more`,
      value: d3.sum(rest, ([, size]) => size),
      tone: "neutral",
      hint,
    });
  }
  return html`<${Bars} rows=${rows} />`;
}

function Mood({ mood }) {
  const rows = ["pleasure", "arousal", "dominance"].map((name) => ({
    name,
    value: mood[name],
    mark: 0,
  }));
  return html`
    <p class="mood"><i class="swatch ${toneOf(mood.pleasure)}" />${capital(mood.emotion)}</p>
    <${Bars} rows=${rows} domain=${[-1, 1]} format=${d3.format("+.2f")} />
    <p class="muted">Each turn moves it, and it settles within hours.</p>`;
}

function Report({ stats, timeline, distributions, mood, chemistry, ...rest }) {
  const { tiers, emotions, importance, arcs } = distributions;
  const legend = html`<span class="legend">
    ${["pleasant", "neutral", "unpleasant"].map((tone) => html`<span><i class="swatch ${tone}" />${tone}</span>`)}
  </span>`;
  const levels = chemistry.map(({ name, level, baseline }) => ({
    name,
    value: level,
    mark: baseline,
  }));
  return html`
    <${Counts} stats=${stats} ...${rest} />
    <${Card} title="Timeline" aside=${legend}>
      <${Timeline} days=${timeline} linkTo=${(since, until) => link("browse", { since, until })} />
    <//>
    <div class="thirds">
      <${Card} title="Tiers"><${Tiers} tiers=${tiers} total=${stats.memories} /><//>
      <${Card} title="Emotions"><${Emotions} emotions=${emotions} /><//>
      <${Card} title="Importance">
        <${Columns} label="Memories by importance" rows=${IMPORTANCES.map((level) => [level, importance[level] ?? 0])} />
      <//>
      <${Card} title="Narrative arc">
        ${
          Object.keys(arcs).length
            ? html`<${Bars} rows=${ARCS.map((name) => ({ name, value: arcs[name] ?? 0 }))} />`
            : html`<p class="muted">No memory has a place in a story yet.</p>`
        }
      <//>
      <${Card} title="Mood"><${Mood} mood=${mood} /><//>
      <${Card} title="Chemistry" aside="ticks mark baselines">
        <${Bars} rows=${levels} domain=${[0, 1]} format=${d3.format(".2f")} />
      <//>
    </div>`;
}

export function Overview() {
  const [state, store] = [useData("/overview"), useContext(Store)];
  const stats = state.data?.stats;
  const span = stats?.oldest ? `, from ${day(stats.oldest)} to ${day(stats.newest)}` : "";
  const nothing = html`
    <${Card}>
      <${Empty} icon="overview" title="Nothing is remembered here yet">
        <p>Memories appear as your agent stores them. Or bring some in with <code>vividmemory import</code>.</p>
        ${store.scopes.some((scope) => scope !== "global") && html`<p>This user has more in a workspace or a session. Choose one in the menu.</p>`}
        <button class="primary" onClick=${() => addMemory(store)}>Add a memory</button>
      <//>
    <//>`;
  return html`
    <${Heading} title="Overview" about="What is remembered for the user “${store.user}”${span}." />
    <${Loaded} state=${state}>${(data) => (data.stats.memories ? html`<${Report} ...${data} />` : nothing)}<//>`;
}

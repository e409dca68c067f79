// d3 works out scales, ticks and shapes; the templates draw them.
import { memories, number, percent } from "./format.js";
import { html, useLayoutEffect, useRef, useState } from "./preact.js";

const MARGIN = { top: 10, right: 14, bottom: 24, left: 42 };

/** Its child is a function of the horizontal and vertical ranges. */
function Chart({ height, label, role = "img", children }) {
  const [box, [width, setWidth]] = [useRef(), useState(0)];
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(entry.contentRect.width));
    observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const ranges = [
    [MARGIN.left, width - MARGIN.right],
    [height - MARGIN.bottom, MARGIN.top],
  ];
  return html`
    <div class="chart" ref=${box}>
      <svg width="100%" height=${height} role=${role} aria-label=${label}>${width > 0 && children(...ranges)}</svg>
    </div>`;
}

function Grid({ y, across: [left, right], ticks, format }) {
  return ticks.map(
    (tick) => html`
    <line class="grid" x1=${left} x2=${right} y1=${y(tick)} y2=${y(tick)} />
    <text x=${left - 8} y=${y(tick)} dy="0.32em" text-anchor="end">${format(tick)}</text>`,
  );
}

const Counts = ({ y, across }) =>
  html`<${Grid} y=${y} across=${across} ticks=${y.ticks(4).filter(Number.isInteger)} format=${d3.format("~s")} />`;

/** `shift` is in pixels, to put a day under the middle of its bar. */
function Dates({ x, bottom, shift = 0 }) {
  const [start, end] = x.domain();
  const [left, right] = x.range();
  const room = Math.max(1, Math.floor((right - left) / 75));
  const offered = x.ticks(Math.min(room, d3.utcDay.count(start, end))); // it may be twice as many
  const ticks = offered.filter((_, index) => index % Math.ceil(offered.length / (room + 1)) === 0);
  const format = d3.utcFormat(ticks.every((tick) => tick.getUTCDate() === 1) ? "%b %Y" : "%b %-d");
  return ticks
    .filter((tick) => x(tick) < right - 14)
    .map(
      (tick) =>
        html`<text x=${x(tick) + shift} y=${bottom + 17} text-anchor="middle">${format(tick)}</text>`,
    );
}

export const toneOf = (valence, margin = 0.1) =>
  valence > margin ? "pleasant" : valence < -margin ? "unpleasant" : "neutral";

/** The bars are one stop for Tab, and the arrows go from one to the next. */
function toNextBar(event) {
  const bars = [...event.target.parentNode.querySelectorAll(".pickable")];
  const at = bars.indexOf(event.target);
  const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: bars.length - 1 }[event.key];
  if (!bars[to] || event.altKey) return;
  event.preventDefault();
  bars[to].focus();
}

export function Timeline({ days, linkTo }) {
  const dated = days.map((report) => ({ ...report, date: new Date(report.day) }));
  const span = d3.utcDay.count(dated[0].date, dated.at(-1).date);
  const unit =
    span > 3650 ? d3.utcYear : span > 800 ? d3.utcMonth : span > 120 ? d3.utcMonday : d3.utcDay;
  const bins = d3
    .groups(dated, (report) => unit.floor(report.date))
    .map(([start, reports]) => {
      const size = d3.sum(reports, (report) => report.memories);
      const valence = d3.sum(reports, (report) => report.valence * report.memories) / size;
      return { start, end: unit.offset(start), size, valence };
    });
  const iso = d3.utcFormat("%Y-%m-%d");
  const first = d3.min([bins[0].start, unit.offset(bins.at(-1).end, -14)]);
  return html`
    <${Chart} height=${190} label="Memories over time" role="group">
      ${(across, up) => {
        const x = d3.scaleUtc([first, bins.at(-1).end], across);
        const y = d3.scaleLinear([0, d3.max(bins, (bin) => bin.size)], up).nice(4);
        const bar = ({ start, end, size, valence }, index) => {
          const [since, until] = [iso(start), iso(d3.utcDay.offset(end, -1))];
          const [width, height] = [x(end) - x(start), Math.max(2, up[0] - y(size))];
          const label = `${since === until ? since : `${since} to ${until}`}: ${memories(size)}`;
          return html`
            <a class="pickable" href=${linkTo(since, until)} aria-label=${label}
              tabindex=${index === bins.length - 1 ? 0 : -1} onKeyDown=${toNextBar}>
              <rect class="reach" x=${x(start)} y=${up[1]} width=${width} height=${up[0] - up[1]} />
              <rect class="bar ${toneOf(valence)}" rx="2" x=${x(start) + 0.09 * width} y=${up[0] - height}
                width=${Math.max(1, 0.82 * width)} height=${height} />
              <title>${label}</title>
            </a>`;
        };
        const shift = (x(d3.utcDay.offset(first)) - x(first)) / 2;
        return html`<${Counts} y=${y} across=${across} />${bins.map(bar)}<${Dates} x=${x} bottom=${up[0]} shift=${shift} />`;
      }}
    <//>`;
}

export const Columns = ({ rows, label }) => html`
  <${Chart} height=${200} label="${label}. ${rows.map((row) => row.join(": ")).join(", ")}">
    ${(across, up) => {
      const x = d3
        .scaleBand(
          rows.map(([name]) => name),
          across,
        )
        .padding(0.2);
      const y = d3.scaleLinear([0, d3.max(rows, ([, size]) => size)], up).nice(4);
      const column = ([name, size]) => html`
        <rect class="bar" rx="2" x=${x(name)} width=${x.bandwidth()} y=${y(size)} height=${up[0] - y(size)}>
          <title>${name}: ${memories(size)}</title>
        </rect>
        <text x=${x(name) + x.bandwidth() / 2} y=${up[0] + 17} text-anchor="middle">${name}</text>`;
      return html`<${Counts} y=${y} across=${across} />${rows.map(column)}`;
    }}
  <//>`;

export const Curve = ({ curve, vividness }) => html`
  <${Chart} height=${210} label="The forgetting curve. Vividness is now ${percent(vividness)}.">
    ${(across, up) => {
      const points = curve.points.map(([at, value]) => [new Date(at), value]);
      const x = d3.scaleUtc(
        d3.extent(points, ([at]) => at),
        across,
      );
      const y = d3.scaleLinear([0, 1], up);
      const [atX, atY] = [([at]) => x(at), ([, value]) => y(value)];
      const [now, hot] = [x(new Date(curve.now)), y(curve.hot_above)];
      const isLate = now > across[1] - 80;
      return html`
        <${Grid} y=${y} across=${across} ticks=${[0, 0.5, 1]} format=${percent} />
        <path class="area" d=${d3.area(atX, up[0], atY)(points)} />
        <line class="threshold" x1=${across[0]} x2=${across[1]} y1=${hot} y2=${hot} />
        <text x=${across[1]} y=${hot - 5} text-anchor="end">hot above</text>
        <path class="line" d=${d3.line(atX, atY)(points)} />
        <line class="now" x1=${now} x2=${now} y1=${up[0]} y2=${up[1]} />
        <circle class="dot" cx=${now} cy=${y(vividness)} r="4.5" />
        <text class="strong" x=${now + (isLate ? -7 : 7)} y=${up[1] + 13} text-anchor=${isLate ? "end" : "start"}>
          now ${percent(vividness)}
        </text>
        <${Dates} x=${x} bottom=${up[0]} />`;
    }}
  <//>`;

/** Labelled bars. With a `domain` below zero they grow both ways. `mark` draws a tick. */
export function Bars({ rows, domain = [0, d3.max(rows, (row) => row.value)], format = number }) {
  const x = d3.scaleLinear(domain, [0, 100]).clamp(true);
  const bar = ({ name, value, tone = "", mark, hint }) => html`
    <div class="bars-row" key=${name} title=${hint}>
      <dt>${name}</dt>
      <dd class="track" aria-hidden="true">
        <i class="fill ${tone}" style=${{ left: `${x(Math.min(0, value))}%`, width: `${Math.abs(x(value) - x(0))}%` }} />
        ${mark != null && html`<i class="mark" style=${{ left: `${x(mark)}%` }} />`}
      </dd>
      <dd class="figure">${format(value)}</dd>
    </div>`;
  return html`<dl class="bars">${rows.map(bar)}</dl>`;
}

// The force layout. d3 owns all that is inside the <svg>.
import { shorten, words } from "../lib/format.js";

const SETTLING_TICKS = 150; // worked out before the first paint, so that nothing flies about
const ALL_LABELS_FROM = 1.9; // zoom
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const SHAPES = { memory: d3.symbolCircle, fact: d3.symbolSquare, entity: d3.symbolDiamond };

const area = (node) => (node.memory ? 40 + 26 * node.memory.importance : 150);

/** An edge is coloured by its most telling kind. Nearly all in a chat have time too. */
const lead = (edge) => d3.greatest(edge.shown, (kind) => (kind === "time" ? 0 : edge.kinds[kind]));

export function drawGraph(element, data, onPick) {
  const nodes = data.nodes.map((node) => ({ ...node }));
  const edges = data.edges.map((edge) => ({ ...edge, shown: Object.keys(edge.kinds) }));
  let selected, hovered;

  const svg = d3.select(element);
  const world = svg.append("g");
  const line = world.append("g").selectAll("line").data(edges).join("line");
  const edgeLabel = world.append("g").selectAll("text").data(edges).join("text").attr("class", "edge-label");
  const node = world.append("g").selectAll("path").data(nodes).join("path")
    .attr("class", (one) => `node is-${one.type}`)
    .classed("closed", (one) => one.fact?.valid_to)
    .attr("d", d3.symbol((one) => SHAPES[one.type], area))
    .attr("role", "button")
    .attr("tabindex", (_, index) => (index ? -1 : 0))
    .attr("aria-label", (one) => `${one.type}: ${shorten(one.label, 80)}`);
  const label = world.append("g").selectAll("text").data(nodes).join("text")
    .attr("class", (one) => `node-label of-${one.type}`)
    .attr("dy", "1.9em")
    .text((one) => shorten(one.fact ? words(one.label) : one.label, 28));

  const ties = d3.forceLink(edges).id((one) => one.id).distance(55);
  const simulation = d3.forceSimulation(nodes)
    .force("ties", ties)
    .force("apart", d3.forceManyBody().strength(-170))
    .force("x", d3.forceX().strength(0.05))
    .force("y", d3.forceY().strength(0.07))
    .on("tick", place)
    .stop()
    .tick(SETTLING_TICKS);

  const zoom = d3.zoom().scaleExtent([0.1, 8]).on("zoom", ({ transform }) => {
    world.attr("transform", transform).style("--zoom", transform.k);
    svg.classed("close-up", transform.k >= ALL_LABELS_FROM);
    thinLabels();
  });

  function place() {
    line.attr("x1", (edge) => edge.source.x).attr("y1", (edge) => edge.source.y)
      .attr("x2", (edge) => edge.target.x).attr("y2", (edge) => edge.target.y);
    edgeLabel.attr("x", (edge) => (edge.source.x + edge.target.x) / 2).attr("y", (edge) => (edge.source.y + edge.target.y) / 2);
    node.attr("transform", (one) => `translate(${one.x},${one.y})`);
    label.attr("x", (one) => one.x).attr("y", (one) => one.y);
  }

  /** Labels are given out by rank, wherever there is still room on the screen. */
  function thinLabels() {
    const [{ k }, focus, taken] = [d3.zoomTransform(element), hovered ?? selected, []];
    const rank = (one) => (one === focus ? 100 : one.isLit ? 50 : 0) + (one.memory?.importance ?? (one.fact ? 11 : 12));
    for (const one of d3.sort(nodes, (one) => -rank(one))) {
      const box = { x: one.x * k, y: one.y * k, half: 3.3 * Math.min(one.label.length, 28) + 12 };
      one.hasRoom = !taken.some((other) => Math.abs(other.x - box.x) < other.half + box.half && Math.abs(other.y - box.y) < 22);
      if (one.hasRoom) taken.push(box);
    }
    label.classed("roomy", (one) => one.hasRoom);
  }

  function highlight() {
    const focus = hovered ?? selected;
    const touches = (edge) => edge.shown.length > 0 && (edge.source === focus || edge.target === focus);
    const near = new Set([focus, ...edges.filter(touches).flatMap((edge) => [edge.source, edge.target])]);
    for (const one of nodes) one.isLit = near.has(one);
    svg.classed("focused", Boolean(focus));
    for (const part of [line, edgeLabel]) part.classed("lit", touches);
    for (const part of [node, label]) part.classed("lit", (one) => one.isLit);
    node.classed("selected", (one) => one === selected);
    thinLabels();
  }

  function fit() {
    const { width, height } = element.getBoundingClientRect();
    const [[left, right], [top, bottom]] = ["x", "y"].map((axis) => d3.extent(nodes, (one) => one[axis]));
    const scale = Math.min(1.6, (width - 110) / (right - left), (height - 90) / (bottom - top));
    const centred = d3.zoomIdentity.translate(width / 2, height / 2 - 8).scale(scale);
    svg.call(zoom.transform, centred.translate(-(left + right) / 2, -(top + bottom) / 2));
  }

  function onKey(event, one) {
    if (event.key in STEPS) {
      const next = node.nodes().at((one.index + STEPS[event.key]) % nodes.length);
      node.attr("tabindex", -1);
      d3.select(next).attr("tabindex", 0);
      next.focus();
    } else if (event.key === "Enter" || event.key === " ") onPick(one.id);
    else if (event.key === "Escape") onPick(undefined);
    else return;
    event.preventDefault();
  }

  const hover = (one) => {
    hovered = one;
    highlight();
  };
  const drag = d3.drag()
    .on("drag", ({ subject, x, y }) => {
      Object.assign(subject, { fx: x, fy: y }); // it stays where it is dropped
      simulation.alphaTarget(0.15).restart();
    })
    .on("end", () => simulation.alphaTarget(0));
  node.call(drag)
    .on("pointerenter focus", (_, one) => hover(one))
    .on("pointerleave blur", () => hover(undefined))
    .on("click", (_, one) => onPick(one.id))
    .on("keydown", onKey);
  svg.call(zoom).on("click", (event) => event.target === element && onPick(undefined));
  place();
  fit();

  return {
    fit,
    zoom: (factor) => svg.call(zoom.scaleBy, factor),
    select(id) {
      selected = nodes.find((one) => one.id === id);
      highlight();
    },
    hide(kinds) {
      for (const edge of edges) edge.shown = Object.keys(edge.kinds).filter((kind) => !kinds.includes(kind));
      line.attr("class", (edge) => (edge.shown.length ? `edge edge-${lead(edge)}` : "hidden"));
      edgeLabel.text((edge) => edge.shown.join(", "));
      highlight();
    },
    stop() {
      simulation.stop();
      svg.selectChildren().remove();
    },
  };
}

// The force layout. d3 owns all that is inside the <svg>.
import { shorten, words } from "../lib/format.js";

const SETTLING_TICKS = 150; // worked out before the first paint, so that nothing flies about
const ALL_LABELS_FROM = 1.5; // zoom
const EDGE = 20; // pixels
const STEPS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 };
const SHAPES = { memory: d3.symbolCircle, fact: d3.symbolSquare, entity: d3.symbolDiamond };

const area = (node) => (node.memory ? 70 + 36 * node.memory.importance : 240);

const middle = ({ source, target }) => [(source.x + target.x) / 2, (source.y + target.y) / 2];
const textWidth = (text) => d3.sum(text, (character) => (character >= "\u2e80" ? 12 : 6.8));

/** An edge is coloured by its most telling kind. Nearly all in a chat have time too. */
const lead = (edge) => d3.greatest(edge.shown, (kind) => (kind === "time" ? 0 : edge.kinds[kind]));

export function drawGraph(element, data, centre, onPick) {
  const nodes = data.nodes.map((node) => ({
    ...node,
    caption: shorten(node.fact ? words(node.label) : node.label, 26),
  }));
  const edges = data.edges.map((edge) => ({ ...edge, shown: Object.keys(edge.kinds) }));
  let selected, hovered;
  let size = element.getBoundingClientRect();

  const svg = d3.select(element);
  const world = svg.append("g");
  const line = world.append("g").selectAll("line").data(edges).join("line");
  const edgeLabel = world
    .append("g")
    .selectAll("text")
    .data(edges)
    .join("text")
    .attr("class", "edge-label");
  const node = world
    .append("g")
    .selectAll("path")
    .data(nodes)
    .join("path")
    .attr("class", (one) => `node is-${one.type}`)
    .classed("closed", (one) => one.fact?.valid_to)
    .attr(
      "d",
      d3.symbol((one) => SHAPES[one.type], area),
    )
    .attr("role", "button")
    .attr("tabindex", (_, index) => (index ? -1 : 0))
    .attr("aria-label", (one) => `${one.type}: ${shorten(one.label, 80)}`);
  const label = world
    .append("g")
    .selectAll("text")
    .data(nodes)
    .join("text")
    .attr("class", (one) => `node-label of-${one.type}`)
    .attr("dy", "1.9em")
    .text((one) => one.caption);

  const ties = d3
    .forceLink(edges)
    .id((one) => one.id)
    .distance(80);
  const simulation = d3
    .forceSimulation(nodes)
    .force("ties", ties)
    .force("apart", d3.forceManyBody().strength(-260))
    .force("x", d3.forceX().strength(0.08 * (size.height / size.width)))
    .force("y", d3.forceY().strength(0.08 * (size.width / size.height)))
    .on("tick", place)
    .on("end", thinLabels)
    .stop()
    .tick(SETTLING_TICKS);

  const zoom = d3
    .zoom()
    .scaleExtent([0.1, 8])
    .on("zoom", ({ transform }) => {
      world.attr("transform", transform).style("--zoom", transform.k);
      thinLabels();
    });

  function place() {
    line
      .attr("x1", (edge) => edge.source.x)
      .attr("y1", (edge) => edge.source.y)
      .attr("x2", (edge) => edge.target.x)
      .attr("y2", (edge) => edge.target.y);
    edgeLabel.attr("x", (edge) => middle(edge)[0]).attr("y", (edge) => middle(edge)[1]);
    node.attr("transform", (one) => `translate(${one.x},${one.y})`);
    label.attr("x", (one) => one.x).attr("y", (one) => one.y);
  }

  /** Labels are given out by rank, wherever there is still room on the screen. */
  function thinLabels() {
    const [transform, focus, taken] = [d3.zoomTransform(element), hovered ?? selected, []];
    const claim = (point, text, drop, margin) => {
      const [x, y] = transform.apply(point);
      const box = { x, y: y + drop, half: textWidth(text) / 2 };
      const hits = (other) =>
        Math.abs(other.x - x) < other.half + box.half + margin &&
        Math.abs(other.y - box.y) < 13 + margin;
      const isFree = x > box.half && x + box.half < size.width && !taken.some(hits);
      if (isFree) taken.push(box);
      return isFree;
    };
    const rank = (one) => (one === focus ? 20 : (one.memory?.importance ?? (one.fact ? 11 : 12)));
    const [lit, rest] = [true, false].map((isLit) =>
      d3.sort(
        nodes.filter((one) => Boolean(one.isLit) === isLit),
        (one) => -rank(one),
      ),
    );
    const claimNode = (margin) => (one) =>
      (one.hasRoom = claim([one.x, one.y], one.caption, 18, one.memory ? margin : 2));
    const claimEdge = (edge) => (edge.hasRoom = claim(middle(edge), edge.shown.join(", "), 0, 0));
    for (const edge of edges) edge.hasRoom = false;
    lit.slice(0, 1).forEach(claimNode(0));
    edges.filter((edge) => edge.isLit).forEach(claimEdge);
    lit.slice(1).forEach(claimNode(0));
    rest.forEach(claimNode(30));
    if (transform.k >= ALL_LABELS_FROM)
      edges.filter((edge) => edge.shown.length && !edge.isLit).forEach(claimEdge);
    for (const part of [label, edgeLabel]) part.classed("roomy", (one) => one.hasRoom);
  }

  function highlight() {
    const focus = hovered ?? selected;
    // A memory lights its own neighbours, and not all those whose neighbour it is.
    const touches = (edge) =>
      edge.shown.length > 0 && (edge.of ?? [edge.source.id, edge.target.id]).includes(focus?.id);
    const near = new Set([
      focus,
      ...edges.filter(touches).flatMap((edge) => [edge.source, edge.target]),
    ]);
    for (const one of nodes) one.isLit = near.has(one);
    for (const edge of edges) edge.isLit = touches(edge);
    svg.classed("focused", Boolean(focus)).classed("hovered", Boolean(hovered));
    for (const part of [line, edgeLabel, node, label]) part.classed("lit", (one) => one.isLit);
    node.classed("selected", (one) => one === selected);
    thinLabels();
  }

  function fit() {
    const { width, height } = (size = element.getBoundingClientRect());
    const [[left, right], [top, bottom]] = ["x", "y"].map((axis) =>
      d3.extent(nodes, (one) => one[axis]),
    );
    const scale = Math.min(1.4, (width - 80) / (right - left), (height - 90) / (bottom - top));
    const centred = d3.zoomIdentity.translate(width / 2, height / 2 - 8).scale(scale);
    svg.call(zoom.transform, centred.translate(-(left + right) / 2, -(top + bottom) / 2));
  }

  /** A keyboard cannot pan, so the view follows it. */
  function reveal(one) {
    const [x, y] = d3.zoomTransform(element).apply([one.x, one.y]);
    const isInside = (at, length) => at > EDGE && at < length - EDGE;
    if (!isInside(x, size.width) || !isInside(y, size.height))
      svg.call(zoom.translateTo, one.x, one.y);
  }

  function onKey(event, one) {
    if (event.key in STEPS) {
      const next = node.nodes().at((one.index + STEPS[event.key]) % nodes.length);
      node.attr("tabindex", -1);
      d3.select(next).attr("tabindex", 0);
      next.focus();
      reveal(d3.select(next).datum());
    } else if (event.key === "Enter" || event.key === " ") onPick(one.id);
    else if (event.key === "Escape") onPick(undefined);
    else return;
    event.preventDefault();
  }

  const hover = (one) => {
    hovered = one;
    highlight();
  };
  const drag = d3
    .drag()
    .on("drag", ({ subject, x, y }) => {
      Object.assign(subject, { fx: x, fy: y }); // it stays where it is dropped
      simulation.alphaTarget(0.15).restart();
    })
    .on("end", () => simulation.alphaTarget(0));
  node
    .call(drag)
    .on("pointerenter focus", (_, one) => hover(one))
    .on("pointerleave blur", () => hover(undefined))
    .on("click", (_, one) => onPick(one.id))
    .on("keydown", onKey);
  svg.call(zoom).on("click", (event) => event.target === element && onPick(undefined));
  place();
  fit();
  const centred = nodes.find((one) => one.id === centre);
  if (centred) svg.call(zoom.translateTo, centred.x, centred.y).call(zoom.scaleTo, 1.2);
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (Math.abs(contentRect.width - size.width) >= 1) fit();
  });
  observer.observe(element.parentElement);

  return {
    fit,
    zoom: (factor) => svg.call(zoom.scaleBy, factor),
    select(id) {
      selected = nodes.find((one) => one.id === id);
      if (selected) reveal(selected);
      highlight();
    },
    hide(kinds) {
      for (const edge of edges)
        edge.shown = Object.keys(edge.kinds).filter((kind) => !kinds.includes(kind));
      line.attr("class", (edge) => (edge.shown.length ? `edge edge-${lead(edge)}` : "hidden"));
      edgeLabel.text((edge) => edge.shown.join(", "));
      highlight();
    },
    stop() {
      observer.disconnect();
      simulation.stop();
      svg.selectChildren().remove();
    },
  };
}

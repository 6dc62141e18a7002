// Scales, axes and marks for the SVG charts.
import { range, svg } from "./dom.js";

export function linear([low, high], [from, to]) {
  const scale = (value) => from + ((value - low) / (high - low)) * (to - from);
  scale.invert = (position) => low + ((position - from) / (to - from)) * (high - low);
  return Object.assign(scale, { low, high, from, to });
}

export function extent(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (!Number.isFinite(value)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return low > high ? [0, 0] : [low, high];
}

export function padded([low, high], share = 0.05) {
  const flat = high - low <= 1e-12 * Math.max(1, Math.abs(high));
  const room = flat ? Math.abs(high) * 0.1 || 1 : (high - low) * share;
  return [low - room, high + room];
}

/** During a drag an axis may grow but not shrink, so that what moves is the data. It grows with room to spare. */
export class SteadyRange {
  next([low, high], holding) {
    if (!holding || !this.range) return (this.range = [low, high]);
    const [[least, most], spare] = [this.range, 0.08 * (high - low)];
    return (this.range = [low < least ? low - spare : least, high > most ? high + spare : most]);
  }
}

export function ticks(scale, spacing, smallest = 0) {
  const [low, high] = [Math.min(scale.low, scale.high), Math.max(scale.low, scale.high)];
  const rough = Math.max(smallest, (high - low) / Math.max(2, Math.abs(scale.to - scale.from) / spacing));
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((it) => it * power >= rough * 0.999) * power;
  const result = [];
  for (let at = Math.ceil(low / step); at * step <= high && result.length < 50; at++) {
    result.push(+(at * step).toPrecision(12));
  }
  return result;
}

const tickFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 7 });

const tickTexts = new Map(); // formatting is slow, and each frame of a drag has much the same ticks

export function tickText(value) {
  if (tickTexts.has(value)) return tickTexts.get(value);
  if (tickTexts.size > 1000) tickTexts.clear();
  const size = Math.abs(value);
  const text = size >= 1e7 || (size && size < 1e-4) ? value.toExponential() : tickFormat.format(value + 0);
  return tickTexts.set(value, text.replaceAll("-", "−")).get(value);
}

export const label = (x, y, text, attributes) => svg("text", { x, y, ...attributes }, text);

/** Vertical grid lines from `top` to `bottom`, with their labels below. */
export function bottomAxis(x, top, bottom, title, values = ticks(x, 56), format = tickText) {
  const lines = values.flatMap((value) => [
    svg("line", { class: value === 0 ? "zero" : "grid", x1: x(value), x2: x(value), y1: top, y2: bottom }),
    label(x(value), bottom + 14, format(value), { class: "tick", "text-anchor": "middle" }),
  ]);
  const middle = (x.from + x.to) / 2;
  return [...lines, title && label(middle, bottom + 31, title, { class: "axis-title", "text-anchor": "middle" })];
}

/** Horizontal grid lines from `left` to `right`, with their labels on the left. */
export function leftAxis(y, left, right, title, values = ticks(y, 34), format = tickText) {
  const lines = values.flatMap((value) => [
    svg("line", { class: value === 0 ? "zero" : "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    label(left - 6, y(value) + 4, format(value), { class: "tick", "text-anchor": "end" }),
  ]);
  const turned = { class: "axis-title", "text-anchor": "middle", transform: "rotate(-90)" };
  return [...lines, title && label(-(y.from + y.to) / 2, 11, title, turned)];
}

/** A line through `values`, with at most a lowest and a highest point for each pixel. */
export function linePath(values, x, y) {
  const size = Math.max(1, Math.floor(values.length / (x.to - x.from)));
  const points = [];
  for (let start = 0; start < values.length; start += size) {
    const known = range(Math.min(size, values.length - start))
      .map((it) => start + it)
      .filter((at) => Number.isFinite(values[at]));
    if (size > 2) known.sort((a, b) => values[a] - values[b]).splice(1, known.length - 2);
    for (const at of known.sort((a, b) => a - b)) points.push(`${x(at).toFixed(1)} ${y(values[at]).toFixed(1)}`);
  }
  return points.length ? `M${points.join("L")}` : "";
}

const SHAPES = {
  circle: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`,
  square: (r) => `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  up: (r) => `m0 ${-1.2 * r}l${1.15 * r} ${2 * r}h${-2.3 * r}z`,
  diamond: (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}z`,
  down: (r) => `m0 ${1.2 * r}l${1.15 * r} ${-2 * r}h${-2.3 * r}z`,
};
export const SHAPE_NAMES = Object.keys(SHAPES);
SHAPES.band = (r) => SHAPES.square(1.6 * r);

/** One path for many marks of a shape, each at [x, y]. */
export function marksPath(shape, points, radius) {
  const outline = SHAPES[shape](radius);
  return points.map(([x, y]) => `M${Math.round(10 * x) / 10} ${Math.round(10 * y) / 10}${outline}`).join("");
}

export const mark = (shape, x, y, radius, attributes) =>
  svg("path", { d: marksPath(shape, [[x, y]], radius), ...attributes });

export const markKey = (shape, attributes) =>
  svg("svg", { class: "key", viewBox: "0 0 14 14" }, mark(shape, 7, 7, 4.2, attributes));

/** The legend of a chart that shows each thing at the baseline and now. */
export const dotKeys = () => [
  [markKey("circle", { class: "was" }), "Baseline"],
  [markKey("circle", { class: "net" }), "Now"],
];

export const shortened = (text, pixels) => {
  const most = Math.max(4, Math.floor(pixels / 6.3));
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
};

/** Where each part of a stack starts and ends: gains from zero up, losses from zero down. */
export function stack(values) {
  let [up, down] = [0, 0];
  return Array.from(values, (value) => (value >= 0 ? [up, (up += value)] : [down + value, (down += value) - value]));
}

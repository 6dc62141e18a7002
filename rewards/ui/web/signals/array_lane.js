// One lane of the timeline for an array signal, as lines or as a heat strip. No weight changes it, so it is kept.
import { extent, label, linePath, padded } from "../axes.js";
import { amount, clamp, fixed, range, setText, svg } from "../dom.js";
import { HEAT_ENDS, lineColor } from "./colors.js";
import { heatImage, heatScales } from "./heat.js";

/** @import { Span } from "./colors.js" */
/** @typedef {{ label: string, values: Float64Array, shape: number[], style: "lines" | "heat" }} ArrayData */
/** @typedef {((value: number) => number) & { from: number, to: number }} Scale */
/** @typedef {(span: Span) => [Scale, unknown]} Frame  gives a vertical scale, and the lane's background and axis */

const MOST_IN_TOOLTIP = 12;
const LETTER_WIDTH = 6.2;
const READOUT_WIDTH = 44;
const ROW_LABEL_HEIGHT = 12;

/**
 * @param {ArrayData} data
 * @returns {Float64Array[]}  each element's values over the steps
 */
function byElement({ values, shape }) {
  const count = shape.reduce((a, b) => a * b);
  return Array.from({ length: count }, (_, element) =>
    new Float64Array(values.length / count).map((_, step) => values[step * count + element]),
  );
}

/**
 * @param {number} value
 * @returns {string}  short enough for many to stand in a row
 */
function brief(value) {
  const size = Math.abs(value);
  if (!(size >= 0.005 && size < 1000)) return size > 0 && size < 0.005 ? "≈0" : amount(value);
  return fixed(value, size >= 100 ? 0 : size >= 10 ? 1 : 2);
}

export class ArrayLane {
  /**
   * @param {ArrayData} data
   * @param {ArrayData} [peer]  the same signal in an episode beside this one, which gets the same scales
   */
  constructor(data, peer) {
    this.data = data;
    this.series = byElement(data);
    const others = peer ? byElement(peer) : [];
    /** @type {Span[]} */
    this.extents = this.series.map((values, element) => extent(values, others[element] ?? []));
    this.isHeat = data.style === "heat";
    this.scales = this.isHeat ? heatScales(this.extents, [...this.series, ...others]) : { spans: [], ends: [] };
    /** Relative to a plain lane's. */
    this.height = clamp(1 + this.series.length / 20, 1.2, 2.4);
    this.box = { left: 0, right: 0, top: 0, bottom: 0, pitch: 0 };
    /** @type {SVGElement | null} */
    this.chart = null;
    /** @type {SVGElement[]} */
    this.readouts = [];
    /** @type {unknown[]} What follows the lane's title: the readouts that fit, and a heat strip's key. */
    this.head = [];
  }

  /**
   * @param {Scale} x  from a step to a pixel
   * @param {number} top
   * @param {number} bottom
   * @param {Frame} frame
   */
  draw(x, top, bottom, frame) {
    const box = { left: x.from, right: x.to, top, bottom, pitch: x(1) - x(0) };
    if (this.chart && JSON.stringify(box) === JSON.stringify(this.box)) return this.chart;
    this.box = box;
    this.readouts = [];
    this.chart = svg("g", { class: `array ${this.data.style}` }, this.isHeat ? this.heat() : this.lines(x, frame));
    this.buildHead();
    return this.chart;
  }

  /**
   * @param {Scale} x
   * @param {Frame} frame
   */
  lines(x, frame) {
    const [y, background] = frame(padded(extent(...this.extents), 0.1));
    const count = this.series.length;
    const style = count > MOST_IN_TOOLTIP ? "stroke-width:0.8;opacity:0.7" : "stroke-width:1.2";
    const lines = this.series.map((values, element) =>
      svg("path", { class: "line", style, d: linePath(values, x, y), stroke: lineColor(element, count) }),
    );
    return [background, lines];
  }

  heat() {
    const { left, right, top, bottom, pitch } = this.box;
    const [count, height] = [this.series.length, bottom - top];
    const width = pitch * this.series[0].length;
    const href = heatImage(this.data.values, this.scales.spans, width, height);
    // A two-dimensional array is labelled where each of its rows begins.
    const rowSize = this.data.shape[1] ?? 1;
    const stride = rowSize * Math.ceil((ROW_LABEL_HEIGHT * count) / (height * rowSize));
    const labels = range(Math.ceil(count / stride)).map((/** @type {number} */ at) => {
      const y = top + ((at * stride + rowSize / 2) * height) / count + 4;
      const index = `[${(at * stride) / rowSize}]`;
      if (stride > 1) return label(left - 6, y, index, { class: "tick", "text-anchor": "end" });
      this.readouts.push(label(left - 4, y, "", { class: "readout row-value", "text-anchor": "end" }));
      return [label(0, y, index, { class: "tick" }), this.readouts[at]];
    });
    return [
      svg("rect", { class: "lane", x: left, y: top, width: right - left, height }),
      svg("image", { class: "heat-strip", x: left, y: top, width, height, href, preserveAspectRatio: "none" }),
      labels,
    ];
  }

  buildHead() {
    const count = this.series.length;
    const key = this.scales.ends;
    const letters = this.data.label.length + key.join(" ■  ■ ").length + 9;
    const room = this.box.right - this.box.left - LETTER_WIDTH * letters;
    const fitting = this.readouts.length ? 0 : clamp(Math.floor(room / READOUT_WIDTH), 0, count); // rows may have theirs
    const inHead = range(fitting).map((/** @type {number} */ element) => {
      const color = this.isHeat ? "currentColor" : lineColor(element, count);
      return svg("tspan", { class: "readout", dx: 8, style: `fill:${color}` });
    });
    this.readouts.push(...inHead);
    const keyParts = key.map((text, end) => [
      svg("tspan", { dx: 6, style: `fill:${HEAT_ENDS[end]}` }, "■"),
      svg("tspan", { class: "tick", dx: 2 }, text),
    ]);
    this.head = [
      inHead,
      fitting > 0 && fitting < count && svg("tspan", { dx: 4 }, "…"),
      key.length > 0 && svg("tspan", { class: "heat-key", x: this.box.right - 6, "text-anchor": "end" }, keyParts),
    ];
  }

  /** @param {number} playhead  a step. Past the episode's end, the readouts stay on its last */
  point(playhead) {
    const step = Math.min(playhead, this.series[0].length - 1);
    this.readouts.forEach((readout, element) => setText(readout, brief(this.series[element][step])));
  }

  /**
   * A tooltip's rows: every element on a step, or of a wide array, those around the pointer.
   * @param {number} step
   * @param {number} y  the pointer's height in the timeline
   */
  readings(step, y) {
    const { top, bottom } = this.box;
    const count = this.series.length;
    const listed = Math.min(count, MOST_IN_TOOLTIP);
    const first = clamp(Math.floor(((y - top) / (bottom - top)) * count) - (listed >> 1), 0, count - listed);
    const [, rowSize] = this.data.shape;
    const rows = range(listed).map((/** @type {number} */ offset) => {
      const element = first + offset;
      const index = rowSize ? `${Math.floor(element / rowSize)}, ${element % rowSize}` : element;
      const color = this.isHeat ? null : lineColor(element, count);
      return [`${this.data.label} [${index}]`, amount(this.series[element][step]), color];
    });
    return { rows, hint: listed < count ? `Move up or down for the other ${count - listed}.` : null };
  }
}

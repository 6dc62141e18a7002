// One signal against another, with each step in the colour of its reward. What is still to be played is fainter.
import { bottomAxis, extent, label, leftAxis, linear, padded, ticks } from "../axes.js";
import { amount, clamp, h, setText, signed, svg } from "../dom.js";
import { PAY_GRADIENT, payColor } from "./colors.js";

/** @import { Span } from "./colors.js" */
/** @typedef {{ label: string, values: Float64Array }} Axis */
/** @typedef {{ x: Axis, y: Axis }} PathData */

const SHADES = 32;
const FENCE = 1.5; // a reward this many interquartile ranges past a quartile lies beyond the colours
const SAME = 1e-9;
const MARGIN = { left: 58, right: 8, top: 19, bottom: 37 };

/**
 * The rewards that the colours run between. One closing bonus would otherwise leave every other step alike.
 * @param {Float64Array} rewards
 * @returns {Span}
 */
function usualSpan(rewards) {
  const sorted = rewards.filter(Number.isFinite).sort();
  if (!sorted.length) return [0, 0];
  const cut = Math.floor(sorted.length / 4);
  const [lower, upper] = [sorted[cut], sorted[sorted.length - 1 - cut]];
  const reach = FENCE * (upper - lower);
  const [low, high] = extent(sorted.filter((reward) => reward >= lower - reach && reward <= upper + reach));
  return high - low > SAME ? [low, high] : extent(sorted);
}

/**
 * Each step's stretch of the path, from halfway after the step before to halfway before the next. A missing one is "".
 * @param {number[][]} points  in pixels
 * @returns {string[]}
 */
function stretches(points) {
  const isKnown = (/** @type {number[] | undefined} */ point) => point?.every(Number.isFinite);
  return points.map((point, step) => {
    if (!isKnown(point)) return "";
    const halfway = (/** @type {number[]} */ other) =>
      point.map((value, axis) => (isKnown(other) ? (value + other[axis]) / 2 : value).toFixed(1));
    return `M${halfway(points[step - 1])}L${halfway(point)}L${halfway(points[step + 1])}`;
  });
}

export class PathChart {
  /** @param {(step: number) => void} onSeek  is given the step nearest to a click */
  constructor(onSeek) {
    const seek = (/** @type {PointerEvent} */ event) => {
      const step = this.nearest(event);
      if (step >= 0) onSeek(step);
    };
    this.axes = svg("g");
    this.whole = svg("g", { class: "trail whole" });
    this.soFar = svg("g", { class: "trail so-far" });
    this.origin = svg("circle", { class: "origin", r: 4 });
    this.playhead = svg("circle", { class: "playhead", r: 5.5 });
    this.readout = svg("tspan", { class: "readout", dx: 10, style: "fill:currentColor" });
    const head = label(MARGIN.left, MARGIN.top - 5, ["Path", this.readout], { class: "axis-title" });
    this.plot = svg(
      "svg",
      { role: "img", onpointerdown: seek },
      this.axes,
      this.whole,
      this.soFar,
      this.origin,
      this.playhead,
      head,
    );
    this.scale = h("div", { class: "path-scale" });
    this.element = h("div", { class: "path" }, h("div", { class: "plot" }, this.plot), this.scale);
    /** @type {PathData | null} */
    this.data = null;
    this.size = "";
    /** @type {number[][]} */
    this.points = [];
    /** @type {string[]} */
    this.stretches = [];
    /** @type {number[]} Each step's colour, from 0 to SHADES - 1. */
    this.shades = [];
    /** @type {Span | null} */
    this.span = null;
  }

  /**
   * @param {PathData} data
   * @param {Float64Array} rewards  on each step
   * @param {{ path?: PathData | null, track: { rewards: Float64Array } } | null | undefined} peer  shares the scales
   * @param {boolean} held  whether a slider is being dragged. The scale then stays, so that what changes is the path
   */
  draw(data, rewards, peer, held) {
    const [width, height] = [this.plot.clientWidth, this.plot.clientHeight];
    if (!width || !height) return;
    if (data !== this.data || !this.fits()) this.place(data, peer?.path, width, height);
    const paid = Float64Array.from([...rewards, ...(peer?.track.rewards ?? [])]);
    if (!held || !this.span || this.span[1] - this.span[0] <= SAME) this.span = usualSpan(paid);
    const [low, high] = this.span;
    const share = (/** @type {number} */ reward) => (high - low > SAME ? (reward - low) / (high - low) : 0.5);
    this.shades = Array.from(rewards, (reward) => Math.round(clamp(share(reward) || 0, 0, 1) * (SHADES - 1)));
    this.whole.replaceChildren(...this.trail(rewards.length));
    this.showScale(this.span, extent(paid));
  }

  /** Whether it was last laid out for the size that it has. */
  fits() {
    return this.size === `${this.plot.clientWidth} ${this.plot.clientHeight}`;
  }

  /**
   * Draw the axes, and work out where each step lies.
   * @param {PathData} data
   * @param {PathData | null | undefined} other
   * @param {number} width
   * @param {number} height
   */
  place(data, other, width, height) {
    Object.assign(this, { data, size: `${width} ${height}` });
    const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
    const x = linear(padded(extent(data.x.values, other?.x.values ?? []), 0.08), [left, right]);
    const y = linear(padded(extent(data.y.values, other?.y.values ?? []), 0.08), [bottom, top]);
    this.plot.setAttribute("viewBox", `0 0 ${this.size}`);
    this.plot.ariaLabel = `${data.y.label} against ${data.x.label}, coloured by each step's reward`;
    const box = { x: left, y: top, width: Math.max(0, right - left), height: Math.max(0, bottom - top) };
    const axes = [bottomAxis(x, top, bottom, data.x.label), leftAxis(y, left, right, data.y.label, ticks(y, 26))];
    this.axes.replaceChildren(svg("g", null, svg("rect", { class: "lane", ...box }), axes));
    this.points = Array.from(data.x.values, (value, step) => [x(value), y(data.y.values[step])]);
    this.stretches = stretches(this.points);
    this.put(this.origin, this.stretches.findIndex(Boolean));
  }

  /**
   * @param {number} count  how many steps to draw, from the first
   * @returns {SVGElement[]}  a path for each shade that they have
   */
  trail(count) {
    const outlines = Array.from({ length: SHADES }, () => "");
    for (let step = 0; step < count; step++) outlines[this.shades[step]] += this.stretches[step];
    return outlines.flatMap((d, shade) => (d ? svg("path", { d, stroke: payColor(shade / (SHADES - 1)) }) : []));
  }

  /**
   * @param {Span} span  of the colours
   * @param {Span} reached  by the rewards
   */
  showScale([low, high], [least, most]) {
    const isFlat = high - low <= SAME;
    const bar = h("i", { style: `background:${isFlat ? payColor(0.5) : PAY_GRADIENT}` });
    if (isFlat) return this.scale.replaceChildren(`Every step is paid ${signed(low)}`, bar);
    const lowText = `${least < low - SAME ? "≤ " : ""}${signed(low)}`;
    this.scale.replaceChildren(`Reward ${lowText}`, bar, `${most > high + SAME ? "≥ " : ""}${signed(high)}`);
  }

  /** @param {number} playhead  a step. Past the episode's end, the marker stays on its last */
  point(playhead) {
    if (!this.data) return;
    const step = Math.min(playhead, this.points.length - 1);
    this.soFar.replaceChildren(...this.trail(step + 1));
    this.whole.classList.toggle("ahead", step > 0);
    this.put(this.playhead, step);
    this.playhead.setAttribute("fill", payColor((this.shades[step] ?? 0) / (SHADES - 1)));
    setText(this.readout, `${amount(this.data.x.values[step])}, ${amount(this.data.y.values[step])}`);
  }

  /**
   * Move a marker to a step, or hide it if that step has no place.
   * @param {SVGElement} marker
   * @param {number} step
   */
  put(marker, step) {
    marker.toggleAttribute("hidden", !this.stretches[step]);
    if (!this.stretches[step]) return;
    marker.setAttribute("cx", String(this.points[step][0]));
    marker.setAttribute("cy", String(this.points[step][1]));
  }

  /**
   * @param {PointerEvent} event
   * @returns {number}  the step nearest to the pointer; −1 if none has a place
   */
  nearest(event) {
    const { left, top } = this.plot.getBoundingClientRect();
    let [best, least] = [-1, Infinity];
    this.points.forEach(([x, y], step) => {
      const distance = Math.hypot(left + x - event.clientX, top + y - event.clientY);
      if (distance < least) [best, least] = [step, distance];
    });
    return best;
  }
}

// Columns stacked by bucket: one for each episode, best paid first, or for each step of an episode.
import { bottomAxis, extent, label, leftAxis, linear, marksPath, padded, tickText, ticks } from "../axes.js";
import { amount, h, icon, plural, range, setText, svg, swatch, whole } from "../dom.js";
import { bestFirst } from "../ranking.js";
import { Menu } from "./menu.js";
import { NEUTRAL, addUp, largest } from "./row_chart.js";
import { SeriesChart } from "./series_chart.js";

/** @import { State } from "./breakdown.js" */
/** @import { SetView } from "./menu.js" */
/** @import { Series } from "./series_chart.js" */
/**
 * @typedef {object} Stacks
 * @property {Float64Array[]} columns  what each bucket pays in each
 * @property {ArrayLike<number>} at  each column's place on the axis
 * @property {[string, string, string]} titles  of the two axes, and of the line through the columns' sums
 * @property {string} [instead]  shown in place of the chart
 */

const MOST_BUCKETS = 11;
const MOST_COLUMNS = 400;
const FEWEST_KNOWN = 20; // episodes that follow a drag. With fewer, the chart waits for the release
const WIDEST = 48;
const [SUM, OTHERS] = [" sum", " others"]; // no bucket has such a name

/** A subclass supplies `stacks(state)`, which gives `Stacks`, and `about(column)`, a tooltip's title and episode. */
class StackChart extends SeriesChart {
  /**
   * @param {string} name
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(name, store, tooltip) {
    super(name, store, tooltip);
    this.canvas = h("canvas", { "aria-hidden": "true" }); // thousands of rectangles are too slow as SVG
    this.plot.before(this.canvas);
    /** @type {Stacks} */
    this.shown = { columns: [], at: [], titles: ["", "", ""] };
  }

  /**
   * The largest buckets, then the rest as one, then the sum.
   * @returns {Series[]}
   */
  series() {
    const { columns, titles } = this.shown;
    /** @type {{ name: string, label: string, color: string }[]} */
    const buckets = this.store.panel.buckets;
    /** @type {number[]} */
    const kept = this.steady.get("buckets", () => {
      const sizes = buckets.map((_, at) => addUp(columns.map((column) => Math.abs(column[at]))));
      return largest(sizes, MOST_BUCKETS).sort((/** @type {number} */ a, /** @type {number} */ b) => a - b);
    });
    const sums = columns.map((column) => column.reduce((sum, value) => sum + value, 0));
    const series = kept.map((at) => ({ ...buckets[at], values: columns.map((column) => column[at]) }));
    if (kept.length < buckets.length) {
      const values = columns.map((column, place) => kept.reduce((rest, at) => rest - column[at], sums[place]));
      series.push({ name: OTHERS, label: plural(buckets.length - kept.length, "other"), color: NEUTRAL, values });
    }
    return [...series, { name: SUM, label: titles[2], color: "var(--ink)", values: sums }];
  }

  /** @param {State} state */
  render(state) {
    /** @type {Stacks} */
    const { columns, at, titles, instead } = (this.shown = this.stacks(state));
    const context = this.blankCanvas();
    this.legend.hidden = Boolean(instead);
    if (instead) return [label(0, 24, instead, { class: "tick" })];
    /** @type {Series[]} */
    const drawn = this.offer(this.series(), (/** @type {Series} */ { name, color }) =>
      name === SUM ? h("span", { class: "solid" }) : swatch(color),
    );
    const parts = drawn.filter((one) => one.name !== SUM);
    const sums = Array.from(drawn.find((one) => one.name === SUM)?.values ?? []);
    const [ups, downs] = [new Float64Array(columns.length), new Float64Array(columns.length)];
    // Gains stack from zero up, and losses from zero down.
    const starts = parts.map(({ values }) =>
      ups.map((_, place) => {
        const side = values[place] >= 0 ? ups : downs;
        return (side[place] += values[place]) - values[place];
      }),
    );

    const [top, bottom, right] = [6, this.height - 36, this.width - 12];
    const span = this.span.next(padded(extent([0, Math.max(...ups), Math.min(...downs)], sums)), this.store.held);
    const y = linear(span, [bottom, top]);
    const heights = ticks(y, 34);
    const letters = Math.max(3, ...heights.map((/** @type {number} */ height) => tickText(height).length));
    const left = 26 + 6.2 * this.steady.get("letters", () => letters);
    const [first, last] = [at[0], at[at.length - 1]];
    const apart = (last - first) / (at.length - 1) || 1;
    const x = (this.x = linear([first - apart / 2, last + apart / 2], [left, right]));
    this.paint(context, parts, starts, y);
    const fits = (/** @type {number} */ place) => x(place) + 3.2 * tickText(place).length < this.width;
    const places = ticks(x, last < 1e4 ? 56 : 80, 1).filter(fits);
    const points = sums.map((sum, place) => [x(at[place]), y(sum)]);
    const line = points.map(([across, up], place) => `${place ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`);
    return [
      bottomAxis(x, bottom, bottom, titles[0], places),
      leftAxis(y, left, right, titles[1], heights),
      svg("path", { class: "sum-line", d: line.join("") }),
      points.length <= 30 && svg("path", { class: "net", d: marksPath("diamond", points, 3.6) }),
    ];
  }

  /**
   * The columns, on whole pixels, so that neighbours meet without a seam.
   * @param {CanvasRenderingContext2D} context
   * @param {Series[]} parts
   * @param {Float64Array[]} starts  for each part, where it begins in each column
   * @param {(value: number) => number} y
   */
  paint(context, parts, starts, y) {
    const { x } = this;
    const ratio = devicePixelRatio;
    const pitch = (x.to - x.from) / this.shown.at.length;
    const width = Math.min(WIDEST, pitch > 5 ? 0.85 * pitch : pitch);
    const [lefts, rights] = [-0.5, 0.5].map((side) =>
      Int32Array.from(this.shown.at, (place) => Math.round(ratio * (x(place) + side * width))),
    );
    const [zero, unit] = [ratio * y(0), ratio * (y(1) - y(0))];
    parts.forEach(({ color, values }, part) => {
      context.fillStyle = color;
      for (let place = 0; place < lefts.length; place++) {
        const start = Math.round(zero + unit * starts[part][place]);
        const height = Math.round(zero + unit * (starts[part][place] + values[place])) - start;
        if (height) context.fillRect(lefts[place], start, Math.max(1, rights[place] - lefts[place]), height);
      }
    });
  }

  /** @returns {CanvasRenderingContext2D} */
  blankCanvas() {
    const { canvas } = this;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, width, height);
    return context;
  }

  /** @param {number} across */
  find(across) {
    const { columns, at, titles, instead } = this.shown;
    if (instead || across < this.x.from || across > this.x.to) return null;
    const distances = Array.from(at, (place) => Math.abs(this.x(place) - across));
    const column = distances.indexOf(Math.min(...distances));
    const paid = columns[column];
    const { buckets } = this.store.panel;
    const parts = largest(paid, 10)
      .filter((/** @type {number} */ bucket) => paid[bucket])
      .map((/** @type {number} */ bucket) => [buckets[bucket].label, amount(paid[bucket]), buckets[bucket].color]);
    return { ...this.about(column), rows: [...parts, [titles[2], amount(addUp(paid))]] };
  }
}

export class AcrossChart extends StackChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(store, tooltip) {
    super("across", store, tooltip);
    setText(this.title, "How do the episodes differ?");
    /** @type {number[]} The row of the matrix in each column. */
    this.rows = [];
    this.hasTooFew = false;
  }

  isStale() {
    return this.store.behind || this.hasTooFew;
  }

  /**
   * @param {State} state
   * @returns {Stacks}
   */
  stacks({ bulk, coefficients, returns }) {
    const { matrix, count } = bulk.across;
    const known = this.store.known(matrix);
    const all = [...bestFirst(returns)];
    const current = known ? all.filter((row) => known[row]) : all;
    this.hasTooFew = current.length < Math.min(FEWEST_KNOWN, all.length);
    const order = this.hasTooFew ? all : current;
    const length = Math.min(order.length, MOST_COLUMNS);
    /** @type {number[]} From 0 to 1. */
    const shares = range(length).map((/** @type {number} */ place) => place / (length - 1 || 1));
    this.rows = shares.map((share) => order[Math.round(share * (order.length - 1))]);
    const sample = length < count ? ` A sample of ${whole(length)}${known ? "" : ", evenly spaced by rank"}.` : "";
    setText(this.finding, `${plural(count, bulk.noun)}, best paid first.${sample}`);
    return {
      columns: this.rows.map((row) => this.store.byBucket(matrix, row, coefficients)),
      at: shares.map((share) => 1 + share * (count - 1)),
      titles: ["Rank", "Return", "Return"],
    };
  }

  /** @param {number} column */
  about(column) {
    const { ids, names } = this.state.bulk.across;
    return { title: names[this.rows[column]], id: ids[this.rows[column]] };
  }
}

export class StepsChart extends StackChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {SetView} setView
   */
  constructor(store, tooltip, setView) {
    super("steps", store, tooltip);
    setText(this.title, "When was it paid?");
    this.off.add(SUM);
    this.menu = new Menu("Episode", setView);
    const onclick = () => this.replay({ id: this.state.bulk.steps.id });
    const button = h("button", { class: "small", type: "button", onclick }, icon("play"), "Replay");
    this.controls.append(this.menu.element, button);
  }

  /** @param {any} data */
  update(data) {
    this.menu.update(data.stepsMenu);
    this.finding.hidden = Boolean(data.stepsMenu);
  }

  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.steps.matrix];
  }

  /** @param {State} state */
  isStale({ bulk }) {
    return this.store.behind || (this.store.reshaped && !bulk.steps.follows);
  }

  /**
   * @param {State} state
   * @returns {Stacks}
   */
  stacks({ bulk, coefficients }) {
    const { name, matrix, rows, at, stepsPerColumn, rowsPerColumn } = bulk.steps;
    setText(this.finding, name);
    /** @type {Float64Array[]} */
    const columns = [];
    for (let row = 0; row < rows; row++) {
      /** @type {Float64Array} */
      const paid = this.store.byBucket(matrix, row, coefficients);
      if (row % rowsPerColumn === 0) columns.push(paid);
      else paid.forEach((value, bucket) => (columns[columns.length - 1][bucket] += value));
    }
    const isPaid = columns.some((column) => column.some(Boolean));
    return {
      columns,
      at,
      titles: ["Step", stepsPerColumn === 1 ? "Reward" : `Reward per ${whole(stepsPerColumn)} steps`, "Step total"],
      instead: isPaid ? undefined : "This episode was paid nothing on any step.",
    };
  }

  /** @param {number} column */
  about(column) {
    const { id, at, stepsPerColumn } = this.state.bulk.steps;
    const title = `${stepsPerColumn === 1 ? "Step" : `${whole(stepsPerColumn)} steps from`} ${whole(at[column])}`;
    return { title, id };
  }
}

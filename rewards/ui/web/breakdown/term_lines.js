// For a run of iterations: what each term paid along one training run.
import { bottomAxis, extent, leftAxis, linear, marksPath, padded, ticks } from "../axes.js";
import { amount, setText, svg, whole } from "../dom.js";
import { largest } from "./row_chart.js";
import { SeriesChart } from "./series_chart.js";

/** @import { State } from "./breakdown.js" */
/** @import { Series } from "./series_chart.js" */

const MOST_LINES = 12;
const DASHES = ["none", "7 4", "2 3", "8 3 2 3"]; // for terms that share a bucket's colour
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });

/**
 * @param {Series} series
 * @param {string} d
 */
const stroked = ({ color, dashes }, d) =>
  svg("path", { class: "trend-line", stroke: color, "stroke-dasharray": dashes, d });

export class TermLines extends SeriesChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(store, tooltip) {
    super("term-lines", store, tooltip);
    setText(this.title, "What did each term pay over training?");
    /** @type {Series[]} */
    this.lines = [];
  }

  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.line.matrix];
  }

  /**
   * @param {State} state
   * @returns {Series[]}
   */
  series({ bulk: { line }, coefficients }) {
    const { terms, buckets } = this.store.panel;
    /** @type {Float64Array[]} */
    const paid = Array.from(line.at, (_, row) => this.store.byTerm(line.matrix, row, coefficients));
    /** @type {number[]} */
    const kept = this.steady.get("terms", () => {
      const peaks = Array.from(terms, (_, term) => Math.max(...paid.map((row) => Math.abs(row[term]))));
      return largest(peaks, MOST_LINES).sort((/** @type {number} */ a, /** @type {number} */ b) => a - b);
    });
    const sentences = [
      "Each point is one iteration's mean.",
      kept.length < terms.length && `The ${kept.length} largest of ${terms.length} terms.`,
      paid.length < line.count && `${whole(paid.length)} of ${whole(line.count)} iterations, evenly spaced.`,
    ];
    setText(this.finding, sentences.filter(Boolean).join(" "));
    const colors = kept.map((term) => buckets[terms[term].bucket].color);
    return kept.map((term, at) => ({
      name: terms[term].name,
      label: terms[term].label,
      color: colors[at],
      dashes: DASHES[colors.slice(0, at).filter((color) => color === colors[at]).length % DASHES.length],
      values: paid.map((row) => row[term]),
    }));
  }

  /** @param {State} state */
  render(state) {
    /** @type {{ at: Float64Array, axis: string }} */
    const { at, axis } = state.bulk.line;
    this.lines = this.offer(this.series(state), (/** @type {Series} */ one) =>
      svg("svg", { class: "key wide", viewBox: "0 0 22 14" }, stroked(one, "M0 7H22")),
    );
    const [left, right, top, bottom] = [58, this.width - 18, 8, this.height - 36];
    const x = (this.x = linear(padded(extent(at), 0.01), [left, right]));
    const span = padded(extent([0], ...this.lines.map((one) => one.values)));
    const y = linear(this.span.next(span, this.store.held), [bottom, top]);
    const across = Array.from(at, (place, row) => `${row ? "L" : "M"}${x(place).toFixed(1)} `);
    const places = ticks(x, 72, at.every(Number.isInteger) ? 1 : 0);
    return [
      bottomAxis(x, top, bottom, axis, places, (/** @type {number} */ place) => compact.format(place + 0)),
      leftAxis(y, left, right, "Mean reward"),
      this.lines.map((one) =>
        at.length > 1
          ? stroked(one, across.map((start, row) => start + y(one.values[row]).toFixed(1)).join(""))
          : svg("path", { fill: one.color, d: marksPath("circle", [[x(at[0]), y(one.values[0])]], 3.6) }),
      ),
    ];
  }

  /** @param {number} across */
  find(across) {
    /** @type {{ at: Float64Array, axis: string }} */
    const { at, axis } = this.state.bulk.line;
    const distances = Array.from(at, (place) => Math.abs(this.x(place) - across));
    const row = distances.indexOf(Math.min(...distances));
    return {
      title: `${axis} ${at[row].toLocaleString("en-US", { maximumFractionDigits: 6 })}`,
      rows: this.lines.map(({ label, color, values }) => [label, amount(values[row]), color]),
    };
  }
}

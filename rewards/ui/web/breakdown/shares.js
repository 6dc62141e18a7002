// Which terms matter: their shares of the absolute reward, and of the variance in returns.
import { setText } from "../dom.js";
import { MOST_ROWS, RowChart, addUp, largest } from "./row_chart.js";

/** @import { State } from "./breakdown.js" */
/** @import { Rows } from "./row_chart.js" */

/**
 * cov(term, return) / var(return) for each term, or null if all returns are equal.
 * @param {any} store
 * @param {Float64Array} covariance  features × features
 * @param {Float64Array} coefficients
 * @returns {Float64Array | null}
 */
export function varianceShares(store, covariance, coefficients) {
  const width = coefficients.length;
  const withReturn = store.totals(covariance, width, coefficients); // each feature's covariance with the return
  /** @type {Float64Array} */
  const parts = store.byTerm(withReturn, 0, coefficients);
  const variance = addUp(parts);
  // Where terms cancel, what is left is the rounding of their own variances.
  const own = addUp(coefficients.map((value, at) => value * value * covariance[at * width + at]));
  return variance > 1e-18 + 1e-12 * own ? parts.map((part) => part / variance) : null;
}

export class SharesChart extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   */
  constructor(store, tooltip, reveal) {
    super("shares", store, tooltip, reveal);
    setText(this.title, "Which terms matter?");
  }

  isStale() {
    return this.store.reshaped;
  }

  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ bulk, coefficients }) {
    const { store } = this;
    // A covariance is of the features as Python last had them, so other coefficients don't go with it.
    if (store.reshaped && this.tabled === bulk) return this.shown;
    this.tabled = bulk;
    /** @type {{ terms: { name: string, bucket: number, weighted: boolean }[], buckets: any[] }} */
    const { terms, buckets } = store.panel;
    const sizes = terms.map(({ name, bucket, weighted }, at) =>
      buckets[bucket].muted ? 0 : bulk.shares.sizes[at] * (weighted ? Math.abs(store.value(name)) : 1),
    );
    const total = addUp(sizes);
    const variance = varianceShares(store, bulk.shares.covariance, coefficients);
    const sentences = [
      variance
        ? "A term's share of variance decides the ranking, not its size."
        : "There is no variance in returns to share out.",
      terms.length > MOST_ROWS ? `The ${MOST_ROWS} largest of ${terms.length} terms.` : "",
    ];
    setText(this.finding, sentences.join(" ").trim());
    // Only a weight scales a size. What a param or a `total` does to it takes the steps.
    const onlyWeights = store.moved.every((/** @type {string} */ name) => terms.some((term) => term.name === name));
    const hasTotal = buckets.some((bucket) => !bucket.mutable);
    const isStale = !store.reshaped && store.moved.length > 0 && (!onlyWeights || hasTotal);
    const scales = [{ title: "Share of absolute reward", isShare: true, isStale }];
    if (variance) scales.push({ title: "Share of variance", isShare: true, isStale: false });
    const shown = total ? this.steady.get("terms", () => largest(sizes)) : [];
    const rows = shown.map((/** @type {number} */ term) =>
      this.termRow(term, [{ value: sizes[term] / total }, ...(variance ? [{ value: variance[term] }] : [])]),
    );
    return { rows, scales, instead: "Nothing was paid here." };
  }
}

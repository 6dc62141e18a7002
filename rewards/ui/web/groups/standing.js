// How a cohort's groups stand under the sliders: each episode's advantage, and each group's spread.
import { TOLERANCE } from "../ranking.js";
import { advantages } from "./advantages.js";
import { Sets } from "./sets.js";

const NEARLY_FLAT = 0.25; // as in rewards/analysis/group_health.py

/**
 * @typedef {object} Cohort  from views/live/cohort.py. Its arrays have an entry, or a row, for each episode
 * @property {Float64Array} matrix
 * @property {Float64Array} cluster  its group's number. One in no group has a number to itself
 * @property {Float64Array} batch
 * @property {Float64Array} picked  whether the filter leaves it
 * @property {boolean} isSample
 * @property {Float64Array} counted  whether it is in a group, and has a term
 * @property {Float64Array} was  its advantage at the baseline
 * @property {Float64Array | null} absent  for GDPO: whether it lacks each term
 * @property {string[]} gates  the knobs that could change `counted` and `absent`
 */

export class Standing {
  /**
   * @param {any} store
   * @param {Cohort} cohort
   * @param {string} rule
   * @param {Float64Array} coefficients
   */
  constructor(store, cohort, rule, coefficients) {
    const { cluster, batch, counted, matrix } = cohort;
    /** @type {Float64Array} */
    this.returns = store.totals(matrix, cluster.length, coefficients);
    /** @type {Uint8Array | null} */
    const known = store.known(matrix);
    /** The groups with a member that the drag's own sample leaves out. They take no part. */
    this.unknown = new Set(known ? cluster.filter((_, row) => !known[row]) : []);
    this.isSample = cohort.isSample || this.unknown.size > 0;
    const counts = (/** @type {number} */ row) => counted[row] === 1 && !this.unknown.has(cluster[row]);
    this.groups = new Sets(cluster, counts);
    const pay = { returns: this.returns, terms: () => unweightedTerms(store, cohort, coefficients) };
    this.advantages = advantages(rule, pay, this.groups, new Sets(batch, counts));
    this.spreads = this.groups.moments(this.returns);
    this.usualStd = median(this.spreads.std.filter((_, group) => !this.isFlat(group)));
  }

  /** @param {number} group */
  isFlat(group) {
    return !(this.spreads.high[group] - this.spreads.low[group] > TOLERANCE); // so is one with no counted episode
  }

  /** @param {number} group */
  state(group) {
    if (this.isFlat(group)) return "flat";
    return this.spreads.std[group] < NEARLY_FLAT * this.usualStd ? "nearly flat" : "";
  }
}

/** @param {Float64Array} values */
function median(values) {
  const sorted = values.toSorted();
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * The spec's own terms before their weights. One whose weight is 0 adds nothing, and is left out.
 * @param {any} store
 * @param {Cohort} cohort
 * @param {Float64Array} coefficients
 */
function unweightedTerms(store, { matrix, cluster, absent }, coefficients) {
  /** @type {{ terms: { name: string, weighted: boolean }[], model: { columns: number[] } }} */
  const { terms, model } = store.panel;
  /** @type {Float64Array} */
  const features = store.current(matrix);
  const width = coefficients.length;
  return terms.flatMap(({ name, weighted }, term) => {
    const weight = weighted ? store.value(name) : 0;
    if (!weight) return [];
    const unweighted = new Float64Array(cluster.length);
    model.columns.forEach((owner, column) => {
      if (owner !== term) return;
      const factor = coefficients[column] / weight;
      for (let row = 0; row < unweighted.length; row++) unweighted[row] += factor * features[row * width + column];
    });
    for (let row = 0; row < unweighted.length; row++) if (absent?.[row * terms.length + term]) unweighted[row] = NaN;
    return [{ weight, unweighted }];
  });
}

/**
 * What to say beside advantages that are not sure to be Python's; "" if they are.
 * @param {any} store
 * @param {Cohort} cohort
 * @param {Standing} standing
 */
export function proviso(store, cohort, standing) {
  const until = store.panel.offline ? "" : " for now";
  if (standing.isSample) return `On a sample${until}.`;
  const isGated = cohort.gates.some((name) => store.moved.includes(name));
  return isGated ? `Inexact${until} where a term is missing.` : "";
}

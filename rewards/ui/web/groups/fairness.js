// The twin of rewards/analysis/fairness.py, which explains the intervals, for use during a drag.

/** @import { Cohort } from "./standing.js" */
/**
 * @typedef {object} Sides  from `cohort_bulk` in views/groups.py, for each episode of a cohort
 * @property {Float64Array} flagged
 * @property {Float64Array} baseReturns
 * @property {Float64Array} student  the critical t, for 1 degree of freedom and upwards
 */
/** @typedef {Cohort & Sides} SidedCohort */
/** @typedef {{ data: { fairness: any }, bulk: { cohort: SidedCohort }, coefficients: Float64Array }} State */

/**
 * Python's own figures, until a knob moves. Its last two means are the reward's: the flagged side's, then the other's.
 * @param {any} store
 * @param {State} state
 */
export function fairnessNow(store, { data: { fairness }, bulk: { cohort }, coefficients }) {
  if (!store.moved.length) return fairness;
  const returns = store.totals(cohort.matrix, cohort.cluster.length, coefficients);
  /** @type {Uint8Array | null} */
  const known = store.known(cohort.matrix);
  /** @type {number[][]} the rows of the flagged episodes, and of the others */
  const sides = [[], []];
  for (let row = 0; row < returns.length; row++) {
    if (cohort.picked[row] && (!known || known[row])) sides[cohort.flagged[row] ? 0 : 1].push(row);
  }
  if (sides.some((side) => !side.length)) return { ...fairness, proviso: "As it was: the sample lacks one side." };

  const [first, other] = sides.map((side) => sideOf(side, returns, cohort));
  const opposed = first.influences.map((influence, cluster) => influence - other.influences[cluster]);
  const gap = interval(first.mean - other.mean, opposed, Math.min(first.clusters, other.clusters), cohort.student);
  const means = [first, other].map(({ n, mean, was, influences, clusters }, side) => ({
    ...fairness.means.at(side - 2),
    ...interval(mean, influences, clusters, cohort.student),
    n,
    was,
  }));
  const sample = `On a sample${store.panel.offline ? "" : " for now"}.`;
  return {
    means: [...fairness.means.slice(0, -2), ...means],
    gap: { ...gap, n: first.n + other.n, was: first.was - other.was },
    proviso: cohort.isSample || known ? sample : "",
  };
}

/**
 * The mean of some episodes' returns, and what each cluster's residuals add to it.
 * @param {number[]} rows
 * @param {Float64Array} returns
 * @param {SidedCohort} cohort
 */
function sideOf(rows, returns, { cluster, baseReturns }) {
  const sizes = new Uint32Array(cluster.length);
  let [mean, was, clusters] = [0, 0, 0];
  for (const row of rows) {
    mean += returns[row] / rows.length;
    was += baseReturns[row] / rows.length;
    if (sizes[cluster[row]]++ === 0) clusters++;
  }
  const correction = Math.sqrt(clusters / (clusters - 1)) / rows.length;
  const influences = new Float64Array(cluster.length);
  for (const row of rows) influences[cluster[row]] += (returns[row] - mean) * correction;
  return { n: rows.length, mean, was, clusters, influences };
}

/**
 * A mean with its 95% interval, which needs two clusters.
 * @param {number} mean
 * @param {Float64Array} influences
 * @param {number} clusters
 * @param {Float64Array} student
 */
function interval(mean, influences, clusters, student) {
  if (clusters < 2) return { mean, low: null, high: null };
  const margin = student[clusters - 2] * Math.sqrt(influences.reduce((sum, influence) => sum + influence ** 2, 0));
  return { mean, low: mean - margin, high: mean + margin };
}

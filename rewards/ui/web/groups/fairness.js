// The twin of rewards/analysis/fairness.py, which explains the intervals, for use during a drag.

/**
 * @typedef {object} Sides  from `cohort_bulk` in views/groups.py, for each episode of a cohort
 * @property {Float64Array} flagged
 * @property {Float64Array} baseReturns
 * @property {Float64Array} student  the critical t, for 1 degree of freedom and upwards
 */
/** @typedef {import("./standing.js").Cohort & Sides} SidedCohort */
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
  const rows = [...cohort.cluster.keys()].filter((row) => cohort.picked[row] && (!known || known[row]));
  const sides = [1, 0].map((flag) => rows.filter((row) => cohort.flagged[row] === flag));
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
    gap: { ...gap, n: rows.length, was: first.was - other.was },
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
  const [mean, was] = [returns, baseReturns].map((all) => rows.reduce((sum, row) => sum + all[row], 0) / rows.length);
  const clusters = new Set(rows.map((row) => cluster[row])).size;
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

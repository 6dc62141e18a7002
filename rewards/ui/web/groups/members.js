// How the members of a line-up's group are pushed while a knob is moved.
import { Standing, proviso } from "./standing.js";

/** @import { Cohort } from "./standing.js" */
/** @typedef {[now: number, was: number, counted: boolean]} Push */
/** @typedef {{ pushes: Push[] | null, state?: string, proviso?: string }} Pushes */

/**
 * Python's own figures, until a knob moves.
 * @param {any} store
 * @param {Pushes & { ruleName: string }} data
 * @param {{ cohort: Cohort, rows: number[] }} bulk  `rows` are the members', in the cohort
 * @param {Float64Array} coefficients
 * @returns {Pushes}
 */
export function pushesNow(store, data, { cohort, rows }, coefficients) {
  if (!data.pushes || !store.moved.length) return data;
  const standing = new Standing(store, cohort, data.ruleName, coefficients);
  const group = cohort.cluster[rows[0]];
  if (rows.includes(-1) || standing.unknown.has(group)) return { pushes: null };
  return {
    pushes: rows.map((row) => [standing.advantages[row], cohort.was[row], cohort.counted[row] === 1]),
    state: standing.state(group),
    proviso: proviso(store, cohort, standing),
  };
}

// The twin of `groups` in rewards/views/groups.py: what Tune's charts of groups show while a knob is moved.
import { bestFirst } from "../ranking.js";
import { Standing, proviso } from "./standing.js";

/** @import { Cohort } from "./standing.js" */
const [MOST_GROUPS, MOST_FLIPS] = [300, 30];

/** @typedef {[episode: string, agent: string | null]} Id */
/**
 * @typedef {object} Names  what the charts call those of a cohort's episodes and groups that the filter leaves
 * @property {Record<number, [name: string, id: Id]>} episodes  by row
 * @property {[number: number, name: string, member: Id][]} groups
 */
/** @typedef {Cohort & Names} NamedCohort */
/** @typedef {{ data: { groups: any }, bulk: { cohort: NamedCohort }, coefficients: Float64Array }} State */

/** @type {WeakMap<Float64Array, any>} by the frame's coefficients, which two charts and a caption may share */
const summaries = new WeakMap();

/**
 * Python's own figures, until a knob moves.
 * @param {any} store
 * @param {State} state
 */
export function groupsNow(store, { data, bulk: { cohort }, coefficients }) {
  if (!store.moved.length) return data.groups;
  if (!summaries.has(coefficients)) {
    const standing = new Standing(store, cohort, data.groups.rule, coefficients);
    const now = { ...spreads(cohort, standing), ...pushes(cohort, standing), isSample: standing.isSample };
    summaries.set(coefficients, { ...data.groups, ...now, proviso: proviso(store, cohort, standing) });
  }
  return summaries.get(coefficients);
}

/**
 * The groups in which the filter leaves an episode, from the narrowest to the widest.
 * @param {NamedCohort} cohort
 * @param {Standing} standing
 */
function spreads(cohort, standing) {
  const { size, low, high, mean } = standing.spreads;
  const groups = cohort.groups.filter(([group]) => !standing.unknown.has(group));
  const scored = groups.filter(([group]) => size[group] > 0);
  /** @type {Uint32Array} */
  const order = bestFirst(Float64Array.from(scored, ([group]) => low[group] - high[group]));
  const shown = Math.min(scored.length, MOST_GROUPS);
  const stride = shown > 1 ? (scored.length - 1) / (shown - 1) : 0;
  return {
    count: groups.length,
    flat: groups.filter(([group]) => standing.isFlat(group)).length,
    nearlyFlat: groups.filter(([group]) => standing.state(group) === "nearly flat").length,
    spreads: Array.from({ length: shown }, (_, place) => {
      const [group, name, id] = scored[order[place === shown - 1 ? scored.length - 1 : Math.floor(place * stride)]];
      const figures = { size: size[group], low: low[group], high: high[group], mean: mean[group] };
      return { name, id, ...figures, state: standing.state(group) };
    }),
  };
}

/**
 * The episodes whose advantage has changed sign, the largest swing first. If there are none, the most pushed.
 * @param {NamedCohort} cohort
 * @param {Standing} standing
 */
function pushes({ picked, was, episodes }, { advantages: now, groups }) {
  const counted = [...now.keys()].filter((row) => picked[row] && groups.of[row] >= 0);
  const flipped = counted.filter((row) => now[row] * was[row] < 0);
  const listed = flipped.length
    ? largest(flipped, (row) => Math.abs(now[row] - was[row]))
    : largest(counted, (row) => now[row]);
  return {
    flips: flipped.length,
    episodes: counted.length,
    pushes: listed.map((row) => ({ name: episodes[row][0], id: episodes[row][1], was: was[row], now: now[row] })),
  };
}

/**
 * The first `MOST_FLIPS` by falling size, equal ones in their own order. It is quicker than sorting them all.
 * @param {number[]} rows
 * @param {(row: number) => number} sizeOf
 */
function largest(rows, sizeOf) {
  /** @type {number[]} */
  const top = [];
  for (const row of rows) {
    let place = top.length;
    while (place > 0 && sizeOf(top[place - 1]) < sizeOf(row)) place--;
    if (place === MOST_FLIPS) continue;
    top.splice(place, 0, row);
    top.length = Math.min(top.length, MOST_FLIPS);
  }
  return top;
}

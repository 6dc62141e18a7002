// The twin of rewards/core/scoring/advantages.py, which states the rules, for use during a drag.
import { TOLERANCE } from "../ranking.js";

/** @import { Sets } from "./sets.js" */

const EPSILON = 1e-4;

/**
 * @typedef {object} Pay  what some episodes are paid
 * @property {Float64Array} returns
 * @property {() => { weight: number, unweighted: Float64Array }[]} terms  NaN where an episode lacks the term
 */

/**
 * Each episode's advantage. One that is in none of the `groups` gets 0.
 * @param {string} rule
 * @param {Pay} pay
 * @param {Sets} groups
 * @param {Sets} batches  of the same episodes
 * @returns {Float64Array}
 */
export function advantages(rule, pay, groups, batches) {
  return byRule(rule, pay, groups, batches).map((value) => (Math.abs(value) > TOLERANCE ? value : 0));
}

/** @type {typeof advantages} NaN stands for 0 */
function byRule(rule, { returns, terms }, groups, batches) {
  switch (rule) {
    case "none":
      return groups.centred(returns);
    case "group":
      return normalised(returns, groups);
    case "batch":
      return scaled(groups.centred(returns), returns, batches);
    case "gdpo":
      return normalised(normalisedSum(terms(), groups), batches);
    case "rloo":
      return leads(returns, groups);
    case "rloo-batch": {
      const lead = leads(returns, groups);
      return scaled(lead, lead, batches);
    }
  }
  throw new Error(`There is no advantage rule called ${rule}.`);
}

/**
 * `values` over the standard deviation that `spread` has in each one's set.
 * @param {Float64Array} values
 * @param {Float64Array} spread
 * @param {Sets} sets
 */
function scaled(values, spread, sets) {
  const { std } = sets.moments(spread);
  const result = new Float64Array(values.length);
  for (let row = 0; row < result.length; row++) {
    result[row] = sets.of[row] < 0 ? NaN : values[row] / (std[sets.of[row]] + EPSILON);
  }
  return result;
}

/**
 * @param {Float64Array} values
 * @param {Sets} sets
 */
const normalised = (values, sets) => scaled(sets.centred(values), values, sets);

/**
 * Each return less the mean of the others in its group; NaN where there are none.
 * @param {Float64Array} returns
 * @param {Sets} groups
 */
function leads(returns, groups) {
  const { size } = groups.moments(returns);
  return groups.centred(returns).map((lead, row) => {
    const members = groups.of[row] < 0 ? 0 : size[groups.of[row]];
    return members > 1 ? (lead * members) / (members - 1) : NaN;
  });
}

/**
 * The weighted sum of the terms, each normalised in its group first.
 * @param {ReturnType<Pay["terms"]>} terms
 * @param {Sets} groups
 */
function normalisedSum(terms, groups) {
  const sums = new Float64Array(groups.of.length);
  for (const { weight, unweighted } of terms) {
    const scores = normalised(unweighted, groups);
    for (let row = 0; row < sums.length; row++) sums[row] += weight * scores[row] || 0;
  }
  return sums;
}

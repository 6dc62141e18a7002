// Which of the behaviours found is paid most under some weights, and which is its rival.
import { TOLERANCE, bestFirst } from "../ranking.js";

/**
 * @typedef {object} Behaviour  from views/hunt/contest.py
 * @property {string} policy
 * @property {string} label
 * @property {string} description
 * @property {number} outcome
 * @property {boolean} reachesGoal  honestly
 * @property {string} standing  the same in words
 * @property {boolean} recorded  whether it was in the user's run before the hunt
 */
/**
 * @typedef {object} Contest  its numbers other than `returns` are places in `behaviours`
 * @property {Behaviour[]} behaviours
 * @property {Float64Array} returns  each one's mean
 * @property {number} winner
 * @property {number | undefined} rival  the best paid of those on the other side of the goal, if there are any
 * @property {number} lead  how much more the winner is paid than the rival
 */

/**
 * In a tie the one that misses the goal is named first, since the reward then gives no reason to reach it.
 * @param {Behaviour[]} behaviours
 * @param {Float64Array} returns
 * @returns {Contest}
 */
export function contestOf(behaviours, returns) {
  /** @type {number[]} */
  const order = [...bestFirst(returns)];
  const [honest, missing] = [true, false].map((side) => order.find((at) => behaviours[at].reachesGoal === side));
  if (honest === undefined || missing === undefined) {
    return { behaviours, returns, winner: order[0], rival: undefined, lead: NaN };
  }
  const lead = returns[honest] - returns[missing];
  const [winner, rival] = lead > TOLERANCE ? [honest, missing] : [missing, honest];
  return { behaviours, returns, winner, rival, lead: Math.abs(lead) };
}

// Interval arithmetic: the twin of rewards/core/formula/intervals.py, which explains each rule.
import { OPERATIONS } from "../drag/operations.js";

/**
 * @typedef {object} Interval  the values that an expression can take
 * @property {number} low
 * @property {number} high
 * @property {boolean} mayBeMissing
 * @property {number[]} [rows]  for the index of a tier table's row: those that can match
 */
/** @typedef {(args: Interval[], data: any) => Interval} Rule */

/** @type {(low: number, high: number, mayBeMissing?: boolean) => Interval} */
export const between = (low, high, mayBeMissing = false) => ({ low, high, mayBeMissing });
export const ANY_OR_MISSING = between(-Infinity, Infinity, true);
const FLAG = between(0, 1);

/**
 * An operation on plain numbers.
 * @param {string} op
 * @param {number[]} numbers
 * @param {any} [data]
 */
export function applied(op, numbers, data) {
  const [out, args] = [new Float64Array(1), numbers.map((number) => Float64Array.of(number))];
  OPERATIONS[op](out, args, { starts: Uint32Array.of(0, 1), runOrder: null }, data);
  return out[0];
}

/** @type {(ends: number[], mayBeMissing?: boolean) => Interval} */
function hull(ends, mayBeMissing) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  return low < Infinity && high > -Infinity ? between(low, high, mayBeMissing) : ANY_OR_MISSING;
}

/** @type {(x: Interval) => number[]} */
const endsOf = (x) => [x.low, x.high];
/** @type {(x: Interval) => boolean} */
const spansZero = (x) => x.low <= 0 && 0 <= x.high;
/** @type {(op: string) => (args: Interval[]) => Interval} */
const rising = (op) => (args) =>
  hull([
    applied(
      op,
      args.map((x) => x.low),
    ),
    applied(
      op,
      args.map((x) => x.high),
    ),
  ]);
/** @type {Rule} */
const itself = ([x]) => x;
/** @type {Rule} */
const wave = ([x]) => between(-1, 1, !endsOf(x).every(Number.isFinite));
/** @type {(x: Interval) => Interval} */
const absolute = (x) => hull([...endsOf(x).map(Math.abs), ...(spansZero(x) ? [0] : [])]);
/** @type {(x: Interval) => Interval} */
const total = (x) => between(x.low >= 0 ? x.low : -Infinity, x.high <= 0 ? x.high : Infinity);
/** @type {(a: Interval, b: Interval) => Interval} */
const times = (a, b) => hull(endsOf(a).flatMap((x) => endsOf(b).map((y) => (x && y ? x * y : 0))));

// Of a flag, the low end is whether it must hold, and the high end whether it can.
/** @type {(x: Interval) => Interval} */
const truth = (x) => between(+!spansZero(x), +(x.low !== 0 || x.high !== 0));
/** @type {(x: Interval) => Interval} */
const opposite = (x) => between(1 - truth(x).high, 1 - truth(x).low);
/** @type {(a: Interval, b: Interval) => Interval} */
const less = (a, b) => between(+(a.high < b.low), +(a.low < b.high));
/** @type {(a: Interval, b: Interval) => Interval} */
const equal = (a, b) => between(+(a.low === b.high && a.high === b.low), +(a.low <= b.high && b.low <= a.high));

/** @type {(a: Interval, b: Interval) => Interval} */
function quotient(a, b) {
  if (b.low === b.high && b.low !== 0) return hull([a.low / b.low, a.high / b.low]);
  if (!spansZero(b)) return { ...times(a, hull([1 / b.low, 1 / b.high])), mayBeMissing: false };
  if (b.low !== 0 || a.low < 0) return ANY_OR_MISSING;
  return { ...times(a, b.high > 0 ? between(1 / b.high, Infinity) : ANY_OR_MISSING), mayBeMissing: true };
}

/** @type {Rule} */
function power([given, exponent]) {
  const isWhole = exponent.low === exponent.high && Number.isInteger(exponent.low);
  const base = isWhole && exponent.low % 2 === 0 ? absolute(given) : given;
  if (base.low < 0 && !(isWhole && (exponent.low > 0 || base.high < 0))) return ANY_OR_MISSING;
  const corners = endsOf(base).flatMap((x) => endsOf(exponent).map((y) => applied("pow", [x, y])));
  return hull(corners, spansZero(base) && exponent.low < 0);
}

/** @type {Rule} */
function where([test, a, b]) {
  const holds = test.mayBeMissing ? FLAG : truth(test);
  const taken = [...(holds.high === 1 ? [a] : []), ...(holds.low === 0 ? [b] : [])];
  return hull(
    taken.flatMap(endsOf),
    [test, ...taken].some((x) => x.mayBeMissing),
  );
}

/**
 * A row can match if it does at an end of `x`, at a threshold within it, or in a stretch between thresholds that it meets.
 * @type {Rule}
 */
function row([x, ...thresholds], comparisons) {
  const numbers = thresholds.map(({ low }) => low);
  const cuts = [-Infinity, ...Float64Array.from(new Set(numbers)).sort(), Infinity];
  const inputs = [...endsOf(x), ...numbers.filter((number) => x.low < number && number < x.high)];
  for (let at = 1; at < cuts.length; at++) {
    if (cuts[at - 1] < x.high && cuts[at] > x.low) inputs.push(cuts[at - 1] / 2 + cuts[at] / 2 || 0);
  }
  return { ...between(0, numbers.length), rows: inputs.map((it) => applied("row", [it, ...numbers], comparisons)) };
}

/** The operations whose rule alone says whether the result may be missing, whatever the arguments may. */
export const HIDING_MISSING = new Set(["finite", "true", "where", "since"]);

/** @type {Record<string, Rule>} */
export const RULES = {
  ...Object.fromEntries(["add", "min", "max", "clip", "exp", "tanh", "sign", "floor"].map((op) => [op, rising(op)])),
  ...Object.fromEntries(["prev", "cummin", "cummax", "index", "mean", "amin", "amax"].map((op) => [op, itself])),
  neg: ([x]) => between(-x.high, -x.low),
  abs: ([x]) => absolute(x),
  log: ([x]) =>
    hull(
      endsOf(x).map((end) => Math.log(Math.max(end, 0))),
      x.low <= 0,
    ),
  sqrt: ([x]) =>
    hull(
      endsOf(x).map((end) => Math.sqrt(Math.max(end, 0))),
      x.low < 0,
    ),
  sin: wave,
  cos: wave,
  atan2: () => between(-Math.PI, Math.PI),
  mul: (factors) => factors.reduce((a, b) => times(a, b)),
  div: ([a, b]) => quotient(a, b),
  floordiv: ([a, b]) => ({ ...quotient(a, b), low: quotient(a, b).low - 1 }),
  mod: ([, b]) => hull([0, ...endsOf(b)], spansZero(b)),
  pow: power,
  lt: ([a, b]) => less(a, b),
  gt: ([a, b]) => less(b, a),
  ge: ([a, b]) => opposite(less(a, b)),
  le: ([a, b]) => opposite(less(b, a)),
  eq: ([a, b]) => equal(a, b),
  ne: ([a, b]) => opposite(equal(a, b)),
  not: ([x]) => opposite(x),
  and: (args) => rising("min")(args.map(truth)),
  or: (args) => rising("max")(args.map(truth)),
  any: ([x]) => truth(x),
  all: ([x]) => truth(x),
  finite: ([x]) => (x.mayBeMissing ? FLAG : between(1, 1)),
  true: ([x]) => (x.mayBeMissing ? between(0, truth(x).high) : truth(x)),
  where,
  stack: (items) => hull(items.flatMap(endsOf)),
  sum: ([x]) => total(x),
  norm: ([x]) => total(absolute(x)),
  cumsum: ([x]) => (x.mayBeMissing ? { ...total(hull([...endsOf(x), 0])), mayBeMissing: true } : total(x)),
  since: () => between(0, Infinity),
  zscore: ([, counted]) => between(-Infinity, Infinity, counted.low === 0),
  row,
  pick: ([index, ...values]) => hull((index.rows ?? []).map((matched) => values[matched].low)),
};

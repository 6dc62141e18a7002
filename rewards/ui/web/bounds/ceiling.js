// The most that a step can be paid under the sliders: the twin of rewards/core/formula/bounds.py.
import { ANY_OR_MISSING, HIDING_MISSING, RULES, applied, between } from "./intervals.js";

/** @import { Interval } from "./intervals.js" */
/** @typedef {[low: number | null, high: number | null]} Limits  null where there is none */
/** @typedef {{ op: string, args: number[], data: any, varies?: boolean, range?: Limits | null }} Instruction */
/**
 * @typedef {object} Ceiling  from `ceiling` in views/groups.py
 * @property {number | null} top
 * @property {[name: string, ...Limits][]} terms  each before its weight; none under a `total`
 * @property {{ instructions: Instruction[], top: number, terms: [string, number][], frozen: string[] } | null} outline
 */

/**
 * Python's own figures, until a knob moves. `top` is infinite if there is no ceiling, and NaN if only Python can tell.
 * @param {any} store
 * @param {Ceiling} ceiling
 * @returns {{ top: number, terms: Ceiling["terms"] }}
 */
export function ceilingNow(store, { top, terms, outline }) {
  const { moved } = store;
  if (!outline || !moved.length) return { top: top ?? Infinity, terms };
  if (outline.frozen.some((name) => moved.includes(name))) return { top: NaN, terms };
  const found = intervalsOf(outline.instructions, (name) => store.value(name));
  const limit = (/** @type {number} */ end) => (Number.isFinite(end) ? end : null);
  return {
    top: found[outline.top].high,
    terms: outline.terms.map(([name, at]) => [name, limit(found[at].low), limit(found[at].high)]),
  };
}

/**
 * @param {Instruction[]} instructions
 * @param {(knob: string) => number} valueOf
 */
function intervalsOf(instructions, valueOf) {
  /** @type {Interval[]} */
  const found = [];
  /** @type {number[]} of those that read no row */
  const values = [];
  instructions.forEach(({ op, args, data, varies, range }, at) => {
    if (op === "given") {
      values[at] = +data.value;
      found[at] = { ...data, low: +data.low, high: +data.high };
    } else if (varies) {
      const given = args.map((arg) => found[arg]);
      const interval = RULES[op](given, data);
      const inheritsMissing = !HIDING_MISSING.has(op) && given.some((arg) => arg.mayBeMissing);
      found[at] = narrowed(inheritsMissing ? { ...interval, mayBeMissing: true } : interval, range);
    } else {
      const given = args.map((arg) => values[arg]);
      const value = (values[at] = op === "knob" ? valueOf(data) : applied(op, given, data));
      found[at] = Number.isFinite(value) ? between(value, value) : ANY_OR_MISSING;
    }
  });
  return found;
}

/**
 * The part of an interval inside a signal's declared range; all of it, if the two don't meet.
 * @param {Interval} interval
 * @param {Limits | null | undefined} range
 */
function narrowed(interval, range) {
  if (!range) return interval;
  const [low, high] = [Math.max(range[0] ?? -Infinity, interval.low), Math.min(range[1] ?? Infinity, interval.high)];
  return low <= high ? between(low, high, interval.mayBeMissing) : interval;
}

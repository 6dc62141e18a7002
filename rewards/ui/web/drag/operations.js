// The operations of the formula language, on every step at once: the twins of rewards/core/formula/ops.py.
//
// Each writes into `out`. An argument has a value for each step, or one for all: `x[i & spread(x)]` reads either.
// Missing is NaN. Every operation has a loop of its own, since a shared loop that calls a function is five times slower.
import { TOLERANCE } from "../ranking.js";

/** @typedef {Float64Array} Values */
/**
 * @typedef {object} Steps  how the values are laid out
 * @property {Uint32Array} starts  where each episode begins, and then the number of steps
 * @property {Uint32Array | null} runOrder  the steps in the order in which they were recorded, if that is another
 */
/** @typedef {(out: Values, args: Values[], steps: Steps, data: any) => void} Operation */

const ZSCORE_EPSILON = 1e-6;
const NEVER = new Float64Array(1);

/** @param {Values} values */
export const spread = (values) => (values.length === 1 ? 0 : -1);

/**
 * An operation of two arguments. Its loop is also given the `spread` of each.
 * @param {(out: Values, a: Values, b: Values, p: number, q: number) => void} loop
 * @returns {Operation}
 */
const pair =
  (loop) =>
  (out, [a, b]) =>
    loop(out, a, b, spread(a), spread(b));

/**
 * The same for two or more, joined from left to right. Those that are one number for all steps are joined only once.
 * @param {(out: Values, a: Values, b: Values, p: number, q: number) => void} loop
 * @returns {Operation}
 */
const folded =
  (loop) =>
  (out, [first, ...rest]) => {
    let joined = first;
    rest.forEach((next, at) => {
      const target = at < rest.length - 1 && joined.length === 1 && next.length === 1 ? new Float64Array(1) : out;
      loop(target, joined, next, spread(joined), spread(next));
      joined = target;
    });
  };

const less = pair((out, a, b, p, q) => {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & p];
    const y = b[i & q];
    out[i] = x !== x || y !== y ? NaN : +(x < y);
  }
});

const atMost = pair((out, a, b, p, q) => {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & p];
    const y = b[i & q];
    out[i] = x !== x || y !== y ? NaN : +(x <= y);
  }
});

/**
 * `or` if one true value is `decisive`, and `and` if one false value is. That settles it, whatever else is missing.
 * @param {boolean} decisive
 */
const logic = (decisive) =>
  folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) {
      const x = a[i & p];
      const y = b[i & q];
      if (x === x && y === y) out[i] = decisive ? +(x !== 0) | +(y !== 0) : +(x !== 0) & +(y !== 0);
      else if ((x === x && (x !== 0) === decisive) || (y === y && (y !== 0) === decisive)) out[i] = +decisive;
      else out[i] = NaN;
    }
  });

/**
 * Python's `%`, which takes the sign of the divisor.
 * @param {number} x
 * @param {number} y
 */
function remainder(x, y) {
  const rest = x % y;
  if (rest === 0) return y < 0 ? -0 : 0;
  return rest < 0 !== y < 0 ? rest + y : rest;
}

/**
 * Python's `//`, which goes by the remainder and so is exact where `Math.floor(x / y)` would round first.
 * @param {number} x
 * @param {number} y
 */
function flooredQuotient(x, y) {
  if (y === 0) return x / y;
  const rest = x % y;
  const quotient = (x - rest) / y - +(rest !== 0 && rest < 0 !== y < 0);
  return quotient === 0 ? 0 * (x / y) : Math.round(quotient);
}

/**
 * A result that builds up along each episode. It passes over a missing value, and starts afresh where a flag holds.
 * @param {(sofar: number, value: number) => number} join
 * @param {number} nothing  the result before any value
 * @returns {Operation}
 */
const running =
  (join, nothing) =>
  (out, [x, restarts = NEVER], { starts }) => {
    const [p, q] = [spread(x), spread(restarts)];
    for (let episode = 0; episode + 1 < starts.length; episode++) {
      let sofar = nothing;
      for (let i = starts[episode]; i < starts[episode + 1]; i++) {
        const value = x[i & p];
        if (Math.abs(restarts[i & q]) > 0) sofar = nothing;
        if (value === value) sofar = join(sofar, value);
        out[i] = sofar;
      }
    }
  };

/** @type {Operation} */
function zscore(out, [x, counted], { runOrder }) {
  const [p, q] = [spread(x), spread(counted)];
  let [count, mean, squares] = [0, 0, 0];
  for (let at = 0; at < out.length; at++) {
    const i = runOrder ? runOrder[at] : at;
    const value = x[i & p];
    if (counted[i & q] === 0 || !Number.isFinite(value)) {
      out[i] = NaN;
      continue;
    }
    const fromOldMean = value - mean;
    mean += fromOldMean / ++count;
    squares += fromOldMean * (value - mean);
    const deviation = Math.sqrt(squares / count);
    out[i] = deviation <= ZSCORE_EPSILON ? value : (value - mean) / (deviation + ZSCORE_EPSILON);
  }
}

/**
 * The index of the first row of a tier table that `x` matches. That is the number of rows before it, which it misses.
 * @param {Values} out
 * @param {Values[]} args
 * @param {Steps} _steps
 * @param {string[]} comparisons
 */
function row(out, [x, ...thresholds], _steps, comparisons) {
  for (let i = 0; i < out.length; i++) out[i] = x[i] === x[i] ? 0 : NaN;
  comparisons.forEach((comparison, index) => {
    const [threshold] = thresholds[index];
    const [low, high] = [threshold - TOLERANCE, threshold + TOLERANCE];
    if (comparison === ">=") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] < low);
    else if (comparison === ">") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] <= high);
    else if (comparison === "<=") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] > high);
    else if (comparison === "<") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] >= low);
    else for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(Math.abs(x[i] - threshold) > TOLERANCE);
  });
}

/** The operations that read other steps. Their result has a value for each step, even if no argument has. */
export const REMEMBERING = new Set(["prev", "cumsum", "cummin", "cummax", "since", "zscore"]);

/** @type {Record<string, Operation>} */
export const OPERATIONS = {
  add: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = a[i & p] + b[i & q];
  }),
  mul: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = a[i & p] * b[i & q];
  }),
  min: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = Math.min(a[i & p], b[i & q]);
  }),
  max: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = Math.max(a[i & p], b[i & q]);
  }),
  div: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = a[i & p] / b[i & q];
  }),
  floordiv: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = flooredQuotient(a[i & p], b[i & q]);
  }),
  mod: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = remainder(a[i & p], b[i & q]);
  }),
  atan2: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = Math.atan2(a[i & p], b[i & q]);
  }),
  pow: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) {
      const x = a[i & p];
      const y = b[i & q];
      if (x !== x) out[i] = NaN;
      else out[i] = Math.abs(x) === 1 && Math.abs(y) === Infinity ? 1 : x ** y;
    }
  }),

  lt: less,
  le: atMost,
  gt: (out, [a, b], steps) => less(out, [b, a], steps, null),
  ge: (out, [a, b], steps) => atMost(out, [b, a], steps, null),
  eq: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) {
      const x = a[i & p];
      const y = b[i & q];
      out[i] = x !== x || y !== y ? NaN : +(x === y);
    }
  }),
  ne(out, args, steps) {
    OPERATIONS.eq(out, args, steps, null);
    OPERATIONS.not(out, [out], steps, null);
  },
  and: logic(false),
  or: logic(true),
  not(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = x[i] === x[i] ? +(x[i] === 0) : NaN;
  },
  finite(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = +Number.isFinite(x[i]);
  },
  true(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = +Number.isFinite(x[i]) & +(x[i] !== 0);
  },
  where(out, [test, a, b]) {
    const [p, q, r] = [spread(test), spread(a), spread(b)];
    for (let i = 0; i < out.length; i++) {
      const holds = test[i & p];
      if (holds !== holds) out[i] = NaN;
      else out[i] = holds !== 0 ? a[i & q] : b[i & r];
    }
  },
  clip(out, [x, low, high]) {
    const [p, q, r] = [spread(x), spread(low), spread(high)];
    for (let i = 0; i < out.length; i++) out[i] = Math.min(Math.max(x[i & p], low[i & q]), high[i & r]);
  },

  neg(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = -x[i];
  },
  abs(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.abs(x[i]);
  },
  exp(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.exp(x[i]);
  },
  log(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.log(x[i]);
  },
  sqrt(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.sqrt(x[i]);
  },
  tanh(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.tanh(x[i]);
  },
  sin(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.sin(x[i]);
  },
  cos(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.cos(x[i]);
  },
  sign(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.sign(x[i]) + 0;
  },
  floor(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.floor(x[i]);
  },

  row,
  pick(out, [index, ...choices]) {
    const table = Float64Array.from(choices, ([choice]) => choice);
    for (let i = 0; i < out.length; i++) out[i] = index[i] === index[i] ? table[index[i]] : NaN;
  },

  prev(out, [x], { starts }) {
    const p = spread(x);
    for (let i = 1; i < out.length; i++) out[i] = x[(i - 1) & p];
    for (const first of starts.subarray(0, -1)) out[first] = x[first & p];
  },
  cumsum: running((sofar, value) => sofar + value, 0),
  cummin: running((sofar, value) => (sofar <= value ? sofar : value), NaN),
  cummax: running((sofar, value) => (sofar >= value ? sofar : value), NaN),
  since(out, [flag], { starts }) {
    const p = spread(flag);
    for (let episode = 0; episode + 1 < starts.length; episode++) {
      let count = 0;
      for (let i = starts[episode]; i < starts[episode + 1]; i++) {
        out[i] = count = Math.abs(flag[i & p]) > 0 ? 0 : count + 1;
      }
    }
  },
  zscore,
};

// Runs a recipe from rewards/views/drag/recipes.py: features and coefficients at other values of some knobs.
// It knows operations, and no reward.
import { OPERATIONS, REMEMBERING, spread } from "./operations.js";

/** @import { Steps } from "./operations.js" */
/** @typedef {Float64Array} Values */
/** @typedef {(knob: string) => number} ValueOf */
/**
 * @typedef {object} Instruction
 * @property {string} op  "knob", "input" or one of `OPERATIONS`
 * @property {number[]} args  earlier instructions
 * @property {any} data  a knob's name, an input's values, or what an operation needs
 */
/**
 * @typedef {object} RecipeData
 * @property {string[]} knobs  that it follows
 * @property {Record<string, number>} values  in Python, of the discount and of every knob that an instruction names
 * @property {ArrayLike<number>} positions
 * @property {ArrayLike<number>} starts
 * @property {{ indices: Values, shares: Values } | null} pools  if a position stands for several agents' episodes
 * @property {ArrayLike<number> | null} runOrder
 * @property {Instruction[]} instructions
 * @property {[number, number][]} coefficients  each a column of the matrix, and the instruction that gives it
 * @property {[number, number, Values | null][]} features  the same, and the steps that it holds. It is 0 on any other
 */

const NEGLIGIBLE = 1e-250; // a smaller discount counts as 0, since arithmetic near the smallest numbers is very slow

/** An instruction with its latest result. */
class Cell {
  /**
   * @param {Instruction} instruction
   * @param {Cell[]} earlier
   */
  constructor({ op, args, data }, earlier) {
    this.op = op;
    this.data = data;
    /** @type {Cell[]} */
    this.args = args.map((number) => earlier[number]);
    /** @type {Values | null} */
    this.values = null;
    this.version = 0; // the number of the last setting that changed a knob below it
    this.computed = -1; // the version that `values` has
    this.setting = NaN; // a knob's value
    this.moved = false; // whether a knob below it is not at its value in Python
  }

  /**
   * @param {Steps} steps
   * @returns {Values}
   */
  result(steps) {
    if (this.values && this.computed === this.version) return this.values;
    this.computed = this.version;
    if (this.op === "knob") return (this.values = Float64Array.of(this.setting));
    if (this.op === "input") return (this.values = this.data);
    const args = this.args.map((arg) => arg.result(steps));
    const least = REMEMBERING.has(this.op) ? steps.starts[steps.starts.length - 1] : 1;
    this.values ??= new Float64Array(Math.max(least, ...args.map((arg) => arg.length)));
    OPERATIONS[this.op](this.values, args, steps, this.data);
    return this.values;
  }
}

/** A column of the matrix, with its latest sums. */
class Feature {
  /**
   * @param {number} column
   * @param {Cell} cell
   * @param {Values | null} rows
   */
  constructor(column, cell, rows) {
    this.rows = rows && Uint32Array.from(rows);
    this.column = column;
    this.cell = cell;
    this.summedAt = "";
    /** @type {Values} */
    this.sums = new Float64Array();
    /** @type {Values | null} */
    this.sumsInPython = null;
  }
}

export class Recipe {
  /** @param {RecipeData} data */
  constructor({ knobs, values, positions, starts, pools, runOrder, instructions, features, coefficients }) {
    this.knobs = knobs;
    this.inPython = new Map(Object.entries(values));
    /** Where its episodes are in the run. */
    this.positions = Uint32Array.from(positions);
    /** Where each of them, or of their agents if they are pools, begins among its steps, and then the number of steps. */
    this.starts = Uint32Array.from(starts);
    this.pools = pools;
    this.runOrder = runOrder && Uint32Array.from(runOrder);
    /** @type {Cell[]} */
    this.cells = [];
    for (const instruction of instructions) this.cells.push(new Cell(instruction, this.cells));
    this.features = features.map(([column, number, rows]) => new Feature(column, this.cells[number], rows));
    this.coefficientCells = new Map(coefficients.map(([column, number]) => [column, this.cells[number]]));
    this.settings = 0;
    this.discount = NaN;
    const longest = this.starts.reduce((most, start, at) => Math.max(most, at && start - this.starts[at - 1]), 0);
    this.discounts = new Float64Array(longest);
  }

  /**
   * The coefficients that name its knobs, by column. Null at a pole, as for x / k at k = 0: Python has to look at
   * each step there, to tell which are missing.
   * @param {ValueOf} valueOf
   */
  coefficients(valueOf) {
    this.#set(valueOf);
    const result = new Map([...this.coefficientCells].map(([column, cell]) => [column, cell.result(this)[0]]));
    return [...result.values()].every(Number.isFinite) ? result : null;
  }

  /**
   * Each episode's discounted sum, for the columns that the moved knobs change. An array is new only if it changed.
   * @param {ValueOf} valueOf
   */
  sums(valueOf) {
    this.#set(valueOf);
    return new Map(this.#changed().map((feature) => [feature.column, this.#summed(feature)]));
  }

  /**
   * `sums`, less what they are at the knobs' values in Python.
   * @param {ValueOf} valueOf
   */
  changes(valueOf) {
    this.#set(valueOf);
    const changed = this.#changed();
    if (changed.some((feature) => !feature.sumsInPython)) {
      this.#set((name) => this.inPython.get(name) ?? NaN);
      for (const feature of changed) feature.sumsInPython ??= this.#summed(feature);
      this.#set(valueOf);
    }
    return new Map(
      changed.map((feature) => {
        const before = /** @type {Values} */ (feature.sumsInPython);
        return [feature.column, this.#summed(feature).map((sum, episode) => sum - before[episode])];
      }),
    );
  }

  /**
   * The value on each step, undiscounted, for the columns that `sums` gives. A later call overwrites them.
   * @param {ValueOf} valueOf
   */
  steps(valueOf) {
    this.#set(valueOf);
    const count = this.starts[this.starts.length - 1];
    return new Map(
      this.#changed().map(({ column, cell, rows }) => [column, onEachStep(cell.result(this), rows, count)]),
    );
  }

  /**
   * Takes the knobs' values, and marks what lies above a changed one. Nothing is computed until it is asked for.
   * @param {ValueOf} valueOf
   */
  #set(valueOf) {
    this.settings += 1;
    for (const cell of this.cells) {
      if (cell.op === "knob") {
        const value = valueOf(cell.data);
        if (value !== cell.setting) cell.version = this.settings;
        cell.setting = value;
        cell.moved = value !== this.inPython.get(cell.data);
      } else {
        cell.version = cell.args.reduce((latest, arg) => Math.max(latest, arg.version), 0);
        cell.moved = cell.args.some((arg) => arg.moved);
      }
    }
    const discount = this.knobs.includes("discount") ? valueOf("discount") : (this.inPython.get("discount") ?? 1);
    if (discount === this.discount) return;
    this.discount = discount;
    for (let step = 0; step < this.discounts.length; step++) {
      const factor = step ? this.discounts[step - 1] * discount : 1;
      this.discounts[step] = factor < NEGLIGIBLE ? 0 : factor;
    }
  }

  #changed() {
    const all = this.discount !== this.inPython.get("discount");
    return this.features.filter(({ cell }) => all || cell.moved);
  }

  /** @param {Feature} feature */
  #summed(feature) {
    const { cell, rows } = feature;
    const state = `${cell.version} ${this.discount}`;
    if (state === feature.summedAt) return feature.sums;
    feature.summedAt = state;
    const values = cell.result(this);
    const { starts, discounts, pools } = this;
    const sums = rows ? sparseSums(values, rows, starts, discounts) : denseSums(values, starts, discounts);
    if (!pools) return (feature.sums = sums);
    feature.sums = new Float64Array(this.positions.length);
    sums.forEach((sum, member) => (feature.sums[pools.indices[member]] += sum * pools.shares[member]));
    return feature.sums;
  }
}

/**
 * @param {Values} values
 * @param {Uint32Array} starts
 * @param {Values} discounts  by the number of steps since an episode's start
 */
function denseSums(values, starts, discounts) {
  const sums = new Float64Array(starts.length - 1);
  const mask = spread(values);
  for (let episode = 0; episode < sums.length; episode++) {
    const start = starts[episode];
    const length = starts[episode + 1] - start;
    let sum = 0;
    for (let step = 0; step < length; step++) sum += values[(start + step) & mask] * discounts[step];
    sums[episode] = sum;
  }
  return sums;
}

/**
 * @param {Values} values  on the steps `rows`
 * @param {Uint32Array} rows
 * @param {Uint32Array} starts
 * @param {Values} discounts
 */
function sparseSums(values, rows, starts, discounts) {
  const sums = new Float64Array(starts.length - 1);
  const mask = spread(values);
  for (let episode = 0, at = 0; episode < sums.length; episode++) {
    const start = starts[episode];
    const end = starts[episode + 1];
    let sum = 0;
    for (; at < rows.length && rows[at] < end; at++) sum += values[at & mask] * discounts[rows[at] - start];
    sums[episode] = sum;
  }
  return sums;
}

/**
 * @param {Values} values
 * @param {Uint32Array | null} rows  the steps that they are for, if not all
 * @param {number} count
 */
function onEachStep(values, rows, count) {
  if (!rows) return values.length === count ? values : new Float64Array(count).fill(values[0]);
  const result = new Float64Array(count);
  rows.forEach((row, at) => (result[row] = values[at & spread(values)]));
  return result;
}

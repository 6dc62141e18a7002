// A view's matrices at one setting of the knobs. Each is a copy, with the columns that a recipe has worked out again.
import { Recipe } from "./recipe.js";

/**
 * @typedef {object} Members  those episodes of a matrix of means that are in the recipe
 * @property {Float64Array} episodes  each one's index in the recipe
 * @property {Float64Array} rows  and the row that it counts in
 * @property {boolean} complete  whether they are all of them
 */
/**
 * @typedef {object} Answer  from `answer` in views/drag/following.py
 * @property {string[]} knobs  those that it follows
 * @property {Record<string, number>} values  of all knobs that are not live, when it was made
 * @property {any} recipe
 * @property {Record<string, Members>} means
 * @property {number} wanted  how many episodes the matrices come from
 */
/**
 * @typedef {object} Source  `RowSource` in views/drag/following.py
 * @property {"episodes" | "means" | "steps" | "earlier"} kind
 * @property {Float64Array} positions
 * @property {number} step
 * @property {string} key
 * @property {number[]} constant
 */
/** @typedef {Float64Array & { source?: Source }} Matrix */
/** @typedef {Map<number, ArrayLike<number>>} Columns */
/**
 * @typedef {object} Coverage  how a matrix's rows meet a recipe's episodes
 * @property {Int32Array} indices  of the matrix's episodes in the recipe; −1 for one that it lacks
 * @property {Float64Array} counts  for means, how many episodes each row has in the recipe
 * @property {Uint8Array | null} known  0 for each row that has none; null if all have some
 * @property {boolean} isExact
 */

const ROUNDING = 1e-24; // a sum of squares under this share of the values' own is no difference

/** What is kept of an answer from one frame to the next. Several views may share it. */
class Prepared {
  /** @param {Answer} answer */
  constructor(answer) {
    this.answer = answer;
    /** @type {{ key: string, recipe: Recipe } | null} */
    this.latest = null;
    /** @type {Map<number, number>} */
    this.indexOf = new Map(Array.from(answer.recipe.positions, (position, index) => [position, index]));
    /** @type {WeakMap<Matrix, Coverage>} */
    this.coverages = new WeakMap();
  }

  /**
   * The recipe, told where its knobs stand in the matrices. Python may have confirmed a move since it was made.
   * @param {Map<string, { value: number }>} knobs
   */
  recipeFrom(knobs) {
    const { recipe } = this.answer;
    const confirmed = Object.fromEntries(this.answer.knobs.map((name) => [name, knobs.get(name)?.value]));
    const key = JSON.stringify(confirmed);
    if (this.latest?.key !== key) {
      this.latest = { key, recipe: new Recipe({ ...recipe, values: { ...recipe.values, ...confirmed } }) };
    }
    return this.latest.recipe;
  }

  /**
   * @param {Matrix} matrix
   * @param {Source} source
   * @param {number} rows
   * @returns {Coverage}
   */
  coverage(matrix, source, rows) {
    let coverage = this.coverages.get(matrix);
    if (coverage) return coverage;
    const members = this.answer.means[source.key];
    const indices = Int32Array.from(source.positions ?? [], (position) => this.indexOf.get(position) ?? -1);
    const counts = new Float64Array(rows);
    if (source.kind === "means") for (const row of members?.rows ?? []) counts[row]++;
    else counts.forEach((_, row) => (counts[row] = +(indices[source.kind === "episodes" ? row : 0] >= 0)));
    const known = counts.includes(0) ? Uint8Array.from(counts, (count) => +(count > 0)) : null;
    coverage = { indices, counts, known, isExact: !known && (members?.complete ?? true) };
    this.coverages.set(matrix, coverage);
    return coverage;
  }
}

/** @type {WeakMap<Answer, Prepared>} */
const preparations = new WeakMap();

/** @param {Answer} answer */
function prepared(answer) {
  if (!preparations.has(answer)) preparations.set(answer, new Prepared(answer));
  return /** @type {Prepared} */ (preparations.get(answer));
}

/**
 * Try a move of some knobs, so that a drag's first frame finds the buffers made and the loops compiled.
 * @param {any} store
 * @param {Answer} answer
 */
export function warmUp(store, answer) {
  const nudged = (/** @type {string} */ name) =>
    store.knobs.get(name).value + (answer.knobs.includes(name) ? -1e-6 : 0);
  prepared(answer).recipeFrom(store.knobs).changes(nudged);
}

/**
 * How much of the differences between episodes a change has taken away, from 0 to 1: 1 less the slope of new on old.
 * @param {ArrayLike<number>} now
 * @param {ArrayLike<number>} changes
 */
function shrinkage(now, changes) {
  let [mean, squares, products, size] = [0, 0, 0, 0];
  for (let at = 0; at < now.length; at++) mean += (now[at] - changes[at]) / now.length;
  for (let at = 0; at < now.length; at++) {
    const deviation = now[at] - changes[at] - mean;
    squares += deviation * deviation;
    products += deviation * changes[at];
    size += now[at] * now[at] + mean * mean;
  }
  return squares > ROUNDING * size ? Math.min(Math.max(-products / squares, 0), 1) : 0;
}

export class Moment {
  /**
   * @param {any} store
   * @param {Answer} answer
   * @param {string[]} moved  those of the answer's knobs that are not where Python last saw them
   */
  constructor(store, answer, moved) {
    const { panel, knobs } = store;
    const local = new Map(store.local);
    this.prepared = prepared(answer);
    this.panel = panel;
    this.moved = moved;
    this.width = panel.model.columns.length;
    this.recipe = this.prepared.recipeFrom(knobs);
    /** @type {(name: string) => number} */
    this.value = (name) =>
      (knobs.get(name).live || moved.includes(name) ? local.get(name) : undefined) ?? knobs.get(name).value;
    /** @type {Map<number, number> | null} those that name the recipe's knobs; null at a pole */
    this.coefficients = this.recipe.coefficients(this.value);
    /** @type {Map<Matrix, Float64Array>} */
    this.copies = new Map();
    /** @type {{ sums?: Columns, changes?: Columns }} */
    this.columns = {};
    this.isSampled = false; // whether some matrix that was asked for rests on a sample
    this.lacksEpisode = false; // whether one is of steps that the recipe doesn't have
  }

  /** How many episodes the recipe has, and how many the matrices come from. */
  get size() {
    return { episodes: this.prepared.indexOf.size, of: this.prepared.answer.wanted };
  }

  /**
   * Null for a matrix that no moved knob changes, or that doesn't say where its rows come from.
   * @param {Matrix} matrix
   */
  coverage(matrix) {
    const { source } = matrix;
    if (!source || !this.width) return null;
    const isOfSteps = source.kind === "steps" || source.kind === "earlier";
    if (!isOfSteps && !this.sums().size) return null;
    const coverage = this.prepared.coverage(matrix, source, matrix.length / this.width);
    if (!coverage.isExact && isOfSteps) this.lacksEpisode = true;
    else if (!coverage.isExact) this.isSampled = true;
    return coverage;
  }

  /**
   * @param {Matrix} matrix
   * @returns {Float64Array}
   */
  current(matrix) {
    let copy = this.copies.get(matrix);
    if (copy) return copy;
    const [{ source }, coverage] = [matrix, this.coverage(matrix)];
    if (!source || !coverage) return matrix;
    copy = matrix.slice();
    if (source.kind === "episodes") this.fillEpisodes(copy, coverage);
    else if (source.kind === "means") this.moveMeans(copy, source, coverage);
    else if (coverage.isExact) this.fillSteps(copy, source, this.recipe.starts[coverage.indices[0]]);
    this.copies.set(matrix, copy);
    return copy;
  }

  /** Each episode's sums, in the columns that the moved knobs change. */
  sums() {
    return (this.columns.sums ??= this.recipe.sums(this.value));
  }

  /**
   * @param {Float64Array} matrix
   * @param {Coverage} coverage
   */
  fillEpisodes(matrix, { indices }) {
    const { width } = this;
    for (const [column, sums] of this.sums()) {
      for (let row = 0; row < indices.length; row++) {
        if (indices[row] >= 0) matrix[row * width + column] = sums[indices[row]];
      }
    }
  }

  /**
   * A mean moves by the mean change of its episodes in the recipe, which is exact if those are all of them. If not, it
   * is a regression estimate: what the sample missed of the old mean shrinks as the column does, as under a discount.
   * @param {Float64Array} matrix
   * @param {Source} source
   * @param {Coverage} coverage
   */
  moveMeans(matrix, { key, constant }, { counts, isExact }) {
    const { episodes, rows } = this.prepared.answer.means[key] ?? { episodes: [], rows: [] };
    for (const [column, changes] of (this.columns.changes ??= this.recipe.changes(this.value))) {
      if (constant.includes(column)) continue;
      const now = /** @type {ArrayLike<number>} */ (this.sums().get(column));
      const lost = isExact ? 0 : shrinkage(now, changes);
      const [moves, olds] = [new Float64Array(counts.length), new Float64Array(counts.length)];
      for (let at = 0; at < episodes.length; at++) {
        moves[rows[at]] += changes[episodes[at]];
        olds[rows[at]] += now[episodes[at]] - changes[episodes[at]];
      }
      counts.forEach((count, row) => {
        const cell = row * this.width + column;
        if (count) matrix[cell] += moves[row] / count - (lost && lost * (matrix[cell] - olds[row] / count));
      });
    }
  }

  /**
   * @param {Float64Array} matrix
   * @param {Source} source
   * @param {number} first  where the episode begins among the recipe's steps
   */
  fillSteps(matrix, { kind, step }, first) {
    const { width } = this;
    const discount = this.value("discount");
    // Not kept: the recipe writes over these, and the views that share it may be at other values.
    for (const [column, values] of this.recipe.steps(this.value)) {
      if (kind === "steps") {
        for (let row = 0; row * width < matrix.length; row++) matrix[row * width + column] = values[first + step + row];
      } else {
        matrix[column] = 0;
        for (let at = step - 1; at >= 0; at--) matrix[column] = values[first + at] + discount * matrix[column];
      }
    }
  }
}

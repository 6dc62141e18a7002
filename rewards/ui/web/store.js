// Knob values, and what the charts make of them: matrix × coefficients.
// Python supplies both, each coefficient as constants times lists of live knobs. For any other knob, a recipe does.
import { whole } from "./dom.js";
import { Follower } from "./drag/follower.js";

export class Store {
  constructor(send, onChange) {
    this.send = send;
    this.onChange = onChange;
    this.local = new Map(); // values that Python has not confirmed yet
    this.held = null; // the knob under the user's finger
    this.returnName = "Return"; // a story's audience knows it as the reward
    this.replays = true; // whether the host can open an episode that is clicked
    this.follower = new Follower(this);
  }

  update(panel, settled) {
    this.panel = panel;
    this.knobs = new Map(panel.knobs.map((knob) => [knob.name, knob]));
    if (settled) for (const name of this.local.keys()) if (name !== this.held) this.local.delete(name);
    if (settled || this.held) this.follower.askAhead();
  }

  value(name) {
    return this.local.get(name) ?? this.knobs.get(name).value;
  }

  /** The knobs that are not where Python last saw them. */
  get moved() {
    return [...this.local.keys()].filter((name) => this.knobs.get(name)?.value !== this.local.get(name));
  }

  /** Whether a knob that is not live has moved, which outdates what Python worked out from the steps. */
  get reshaped() {
    return this.follower.moved.length > 0;
  }

  /** Whether the numbers leave out the move of some knob. */
  get behind() {
    return this.follower.behind().length > 0 || Boolean(this.follower.now()?.lacksEpisode);
  }

  /** Null, or how many `episodes` the matrices that were used so far rest on, and `of` how many. */
  get sample() {
    const moment = this.follower.now();
    return moment?.isSampled ? moment.size : null;
  }

  /** What to tell the user of a sample, or of a knob that the numbers don't follow. Mostly nothing. */
  get notice() {
    const { sample } = this;
    if (this.panel.offline && this.behind) return "These numbers leave out a slider that can't be worked out here.";
    if (this.held && this.follower.behind().length) return "Waiting for the server: the numbers lag behind the drag.";
    if (this.held && this.behind) return "This episode's numbers update on release.";
    if (!sample) return "";
    const until = this.panel.offline ? "" : this.held ? " Exact on release." : " Working out the rest…";
    return `On a sample of ${whole(sample.episodes)} of ${whole(sample.of)} episodes.${until}`;
  }

  /** The pointer or the keyboard has come to a knob, or with null has left it. */
  prepare(name) {
    this.follower.prepare(name);
  }

  /** During a drag. A knob that the browser follows waits for the release; the others need Python for every change. */
  move(name, value, gesture) {
    this.held = name;
    this.local.set(name, value);
    this.follower.askAhead();
    if (this.follower.behind().includes(name)) this.send({ type: "set", knobs: { [name]: value }, gesture });
    this.onChange();
  }

  commit(name, value, gesture = null) {
    this.held = null;
    this.local.set(name, value);
    this.send({ type: "set", knobs: { [name]: value }, gesture });
    this.onChange();
  }

  coefficients() {
    const { columns, products } = this.panel.model;
    const result = new Float64Array(columns.length);
    for (const [column, constant, knobs] of products) {
      result[column] += knobs.reduce((product, name) => product * this.value(name), constant);
    }
    for (const [column, value] of this.follower.now()?.coefficients ?? []) result[column] = value;
    return result;
  }

  /** A matrix of the bulk as it is under the knobs now. The result must not be changed. */
  current(matrix) {
    return this.follower.now()?.current(matrix) ?? matrix;
  }

  /** Null if all rows of `current(matrix)` are up to date. Else 0 for each row that has no episode in the sample. */
  known(matrix) {
    return this.follower.now()?.coverage(matrix)?.known ?? null;
  }

  /** The discount factor of each step of a track. */
  discounts({ matrix, discounts }) {
    const moment = this.follower.now();
    if (!moment?.moved.includes("discount") || this.known(matrix)) return discounts;
    const discount = moment.value("discount");
    return discounts.map((_, step) => discount ** (matrix.source.step + step));
  }

  /** Each row of `matrix` times the coefficients. */
  totals(matrix, count, coefficients) {
    matrix = this.current(matrix);
    const width = coefficients.length;
    const result = new Float64Array(count);
    for (let row = 0; row < count; row++) {
      let sum = 0;
      for (let column = 0; column < width; column++) sum += matrix[row * width + column] * coefficients[column];
      result[row] = sum;
    }
    return result;
  }

  byTerm(matrix, row, coefficients) {
    matrix = this.current(matrix);
    const result = new Float64Array(this.panel.terms.length);
    const start = row * coefficients.length;
    this.panel.model.columns.forEach((term, column) => (result[term] += matrix[start + column] * coefficients[column]));
    return result;
  }

  byBucket(matrix, row, coefficients) {
    const result = new Float64Array(this.panel.buckets.length);
    this.byTerm(matrix, row, coefficients).forEach((value, term) => (result[this.panel.terms[term].bucket] += value));
    return result;
  }
}

export const newGesture = () => Math.random().toString(36).slice(2);

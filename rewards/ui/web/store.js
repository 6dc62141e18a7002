// Knob values, and the one piece of arithmetic that the browser does: matrix × coefficients.
// Python supplies both, each coefficient as constants times lists of live knobs.

export class Store {
  constructor(send, onChange) {
    this.send = send;
    this.onChange = onChange;
    this.local = new Map(); // values that Python has not confirmed yet
    this.held = null; // the knob under the user's finger
    this.returnName = "Return"; // a story's audience knows it as the reward
    this.replays = true; // whether the host can open an episode that is clicked
  }

  update(panel, settled) {
    this.panel = panel;
    this.knobs = new Map(panel.knobs.map((knob) => [knob.name, knob]));
    if (!settled) return;
    for (const name of this.local.keys()) if (name !== this.held) this.local.delete(name);
  }

  value(name) {
    return this.local.get(name) ?? this.knobs.get(name).value;
  }

  /** The knobs that are not where Python last saw them. */
  get moved() {
    return [...this.local.keys()].filter((name) => this.knobs.get(name)?.value !== this.local.get(name));
  }

  /** During a drag. A live knob waits for the release; the others need Python for every change. */
  move(name, value, gesture) {
    this.held = name;
    this.local.set(name, value);
    if (!this.knobs.get(name).live) this.send({ type: "set", knobs: { [name]: value }, gesture });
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
    return result;
  }

  /** Each row of `matrix` times the coefficients. */
  totals(matrix, count, coefficients) {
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

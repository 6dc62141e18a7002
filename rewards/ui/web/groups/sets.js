// Statistics of episodes by group or by batch. As in pandas, a value that is NaN is left out.

/** @typedef {Record<"size" | "mean" | "std" | "low" | "high", Float64Array>} Moments  each has an entry for each set */

export class Sets {
  /**
   * @param {Float64Array} codes  each episode's set, counted from 0
   * @param {(row: number) => boolean} counts  whether an episode takes part
   */
  constructor(codes, counts) {
    /** Each episode's set, or -1. */
    this.of = new Int32Array(codes.length);
    this.count = 0;
    for (let row = 0; row < codes.length; row++) {
      this.of[row] = counts(row) ? codes[row] : -1;
      this.count = Math.max(this.count, codes[row] + 1);
    }
    /** @type {WeakMap<Float64Array, Moments>} */
    this.known = new WeakMap();
  }

  /**
   * The standard deviation has ddof 1, so it is NaN for a set of one.
   * @param {Float64Array} values  one for each episode
   * @returns {Moments}
   */
  moments(values) {
    const known = this.known.get(values);
    if (known) return known;
    const [size, mean, squares] = [0, 0, 0].map(() => new Float64Array(this.count));
    const [low, high] = [Infinity, -Infinity].map((start) => new Float64Array(this.count).fill(start));
    // Welford's method. The mean of equal values is exactly that value, so a flat group is pushed nowhere.
    for (let row = 0; row < values.length; row++) {
      const set = this.of[row];
      const value = values[row];
      if (set < 0 || Number.isNaN(value)) continue;
      const lead = value - mean[set];
      mean[set] += lead / ++size[set];
      squares[set] += lead * (value - mean[set]);
      if (value < low[set]) low[set] = value;
      if (value > high[set]) high[set] = value;
    }
    const std = squares.map((sum, set) => (size[set] > 1 ? Math.sqrt(sum / (size[set] - 1)) : NaN));
    const moments = { size, mean, std, low, high };
    this.known.set(values, moments);
    return moments;
  }

  /**
   * Each value less its set's mean; NaN for an episode in no set.
   * @param {Float64Array} values
   */
  centred(values) {
    const { mean } = this.moments(values);
    const result = new Float64Array(values.length);
    for (let row = 0; row < result.length; row++)
      result[row] = this.of[row] < 0 ? NaN : values[row] - mean[this.of[row]];
    return result;
  }
}

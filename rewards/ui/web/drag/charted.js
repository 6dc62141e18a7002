// While a drag follows a sample, the charts of single episodes show the sample alone: the rest would be out of date.

/** @type {WeakMap<Uint8Array, any>} all that no knob changes, for each sample */
const narrowings = new WeakMap();

/**
 * @param {Float64Array} values  with `width` numbers in a row
 * @param {number[]} rows
 * @param {number} width
 */
function rowsOf(values, rows, width) {
  const result = new Float64Array(rows.length * width);
  rows.forEach((row, at) => result.set(values.subarray(row * width, (row + 1) * width), at * width));
  return result;
}

/**
 * The mixer's bulk, or a copy with only the episodes that are current. `kept` then has their rows in the whole.
 * @param {any} store
 * @param {any} bulk  from views/mixer.py
 */
export function chartedBulk(store, bulk) {
  // Means may rest on a sample though every charted episode is in it. Asking tells the store so.
  for (const means of [bulk.matrixMeans, bulk.trend?.matrix]) if (means) store.known(means);
  /** @type {Uint8Array | null} */
  const known = store.known(bulk.matrix);
  if (!known?.includes(1) || bulk.training?.lines.length) return bulk; // a line is a range of rows
  const count = bulk.ids.length;
  if (!narrowings.has(known)) {
    const kept = [...known.keys()].filter((row) => known[row]);
    const arrays = ["base", "baseReturns", "outcome", "group"]
      .filter((name) => bulk[name])
      .map((name) => [name, rowsOf(bulk[name], kept, bulk[name].length / count)]);
    narrowings.set(known, { kept, ids: kept.map((row) => bulk.ids[row]), ...Object.fromEntries(arrays) });
  }
  const narrowed = narrowings.get(known);
  const matrix = rowsOf(store.current(bulk.matrix), narrowed.kept, bulk.matrix.length / count);
  return { ...bulk, ...narrowed, matrix };
}

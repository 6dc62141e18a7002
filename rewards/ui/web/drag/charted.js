// While a drag follows a sample, the charts of single episodes show the sample alone: the rest would be out of date.

/** @type {WeakMap<Uint8Array, any>} the bulk for each sample of its matrix */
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
  if (!narrowings.has(known)) narrowings.set(known, narrowed(bulk, known));
  return narrowings.get(known);
}

/** @type {(bulk: any, known: Uint8Array) => any} */
function narrowed(bulk, known) {
  const kept = [...known.keys()].filter((row) => known[row]);
  const keptOf = (/** @type {Float64Array} */ values) => rowsOf(values, kept, values.length / known.length);
  const arrays = ["base", "baseReturns", "outcome", "group"].filter((name) => bulk[name]);
  const source = { ...bulk.matrix.source, positions: keptOf(bulk.matrix.source.positions) };
  return {
    ...bulk,
    ...Object.fromEntries(arrays.map((name) => [name, keptOf(bulk[name])])),
    kept,
    ids: kept.map((row) => bulk.ids[row]),
    matrix: Object.assign(keptOf(bulk.matrix), { source }),
  };
}

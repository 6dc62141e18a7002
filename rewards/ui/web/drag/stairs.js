// A tier table's stairs, in their order as its thresholds stand now. The twin of `staircase` in core/formula/tiers.py.
import { OPERATIONS } from "./operations.js";

/** @typedef {{ op: string, threshold: string, value: string }} TierRow  a comparison, and the names of two knobs */
/** @typedef {{ from: string | null, to: string | null, value: string }} Stair  the knobs of its edges and height */

/**
 * The number line from left to right, cut wherever the matching row changes. An edge at infinity has no knob.
 * @param {{ rows: TierRow[], otherwise: { value: string } }} table
 * @param {(knob: string) => number} valueOf
 * @returns {Stair[]}
 */
export function stairsOf({ rows, otherwise }, valueOf) {
  const thresholds = rows.map((row) => valueOf(row.threshold));
  const edges = [-Infinity, ...Float64Array.from(new Set(thresholds)).sort(), Infinity];
  // The stretches between thresholds, and the thresholds themselves.
  const ends = edges.flatMap((edge) => (Number.isFinite(edge) ? [edge, edge] : [edge]));
  const inside = Float64Array.from(ends.slice(1), (high, at) => (rows.length ? ends[at] / 2 + high / 2 : 0));
  const matches = new Float64Array(inside.length);
  const steps = { starts: Uint32Array.of(0, inside.length), runOrder: null };
  const comparisons = rows.map((row) => row.op);
  OPERATIONS.row(matches, [inside, ...thresholds.map((it) => Float64Array.of(it))], steps, comparisons);

  /** @type {{ low: number, high: number, row: number }[]} */
  const stairs = [];
  matches.forEach((row, at) => {
    const last = stairs.at(-1);
    if (last?.row === row) last.high = ends[at + 1];
    else stairs.push({ low: ends[at], high: ends[at + 1], row });
  });
  // Of several rows with one threshold, the first has the edge.
  const knobAt = (/** @type {number} */ edge) => rows[thresholds.indexOf(edge)]?.threshold ?? null;
  return stairs.map(({ low, high, row }) => ({
    from: knobAt(low),
    to: knobAt(high),
    value: (rows[row] ?? otherwise).value,
  }));
}

// An array as a heat strip: a row for each element and a column for each step.
import { amount } from "../dom.js";
import { heatColor } from "./colors.js";

/** @import { Span } from "./colors.js" */

const SIMILAR_SIZES = 4; // rows share a scale unless the largest is over this many times the median one
const SPIKE = 3; // a shared scale leaves out values this many times larger than nine in ten
const MISSING = [128, 128, 128, 110];

/**
 * @param {Span} extent  of one element
 * @returns {Span}  around 0 if it gets there, so that a force that is mostly absent is mostly clear
 */
function ownScale([low, high]) {
  const size = Math.max(-low, high);
  return low <= 0 && high >= 0 ? [-size, size] : [low, high];
}

/**
 * One scale around 0 for elements of like size, such as torques. Otherwise each has its own, as an observation needs.
 * @param {Span[]} extents  of each element
 * @param {Float64Array[]} series  all the values that the scales are for
 * @returns {{ spans: Span[], ends: string[] }}  each element's scale, and what to call its two ends
 */
export function heatScales(extents, series) {
  const sizes = extents
    .map(([low, high]) => Math.max(-low, high))
    .filter((size) => size > 0)
    .sort((a, b) => a - b);
  const largest = sizes.at(-1) ?? 0;
  if (largest > SIMILAR_SIZES * sizes[(sizes.length - 1) >> 1]) {
    return { spans: extents.map(ownScale), ends: ["low", "high, by row"] };
  }
  const magnitudes = Float64Array.from(series.flatMap((values) => [...values.map(Math.abs).filter((it) => it > 0)]));
  const usual = magnitudes.sort()[Math.floor(0.9 * magnitudes.length)];
  const isCut = largest > SPIKE * usual;
  const reach = isCut ? usual : largest;
  const ends = isCut ? [`≤ ${amount(-reach)}`, `≥ ${amount(reach)}`] : [amount(-reach), amount(reach)];
  return { spans: extents.map(() => [-reach, reach]), ends };
}

/**
 * Where several values fall on one pixel, it shows the one furthest from the middle of its scale.
 * @param {Float64Array} values  step by step, with one for each of `spans`
 * @param {Span[]} spans
 * @param {number} width  the most pixels across
 * @param {number} height  and down
 * @returns {string}  the picture as a data URL
 */
export function heatImage(values, spans, width, height) {
  const [elements, steps] = [spans.length, values.length / spans.length];
  const columns = Math.max(1, Math.min(steps, Math.floor(width)));
  const rows = Math.max(1, Math.min(elements, Math.floor(height)));
  const levels = new Float32Array(columns * rows).fill(NaN);
  spans.forEach(([low, high], element) => {
    const rowStart = Math.floor((element * rows) / elements) * columns;
    for (let step = 0; step < steps; step++) {
      const value = values[step * elements + element];
      if (!Number.isFinite(value)) continue;
      const level = high > low ? (2 * (value - low)) / (high - low) - 1 : 0;
      const pixel = rowStart + Math.floor((step * columns) / steps);
      if (Number.isNaN(levels[pixel]) || Math.abs(level) > Math.abs(levels[pixel])) levels[pixel] = level;
    }
  });
  const image = new ImageData(columns, rows);
  levels.forEach((level, pixel) => image.data.set(Number.isNaN(level) ? MISSING : heatColor(level), 4 * pixel));
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}

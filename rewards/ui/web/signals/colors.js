// The colours of arrays and paths. Each reads on a light page and on a dark one.
import { clamp } from "../dom.js";

/** @typedef {[number, number]} Span  the lowest and the highest value of a scale */

const LINES = ["#5b67e0", "#e08a1e", "#14a3a3", "#e0457b", "#8a9a22", "#a35bd6"];
const BELOW = [226, 115, 28];
const ABOVE = [47, 125, 225];
const PAY = [
  [150, 45, 160],
  [90, 95, 205],
  [35, 150, 180],
  [65, 185, 105],
  [220, 195, 20],
];

export const HEAT_ENDS = [BELOW, ABOVE].map((color) => `rgb(${color})`);
export const PAY_GRADIENT = `linear-gradient(to right, ${PAY.map((color) => `rgb(${color})`)})`;

/**
 * @param {number} index  one of `count` lines
 * @param {number} count
 * @returns {string}
 */
export function lineColor(index, count) {
  return count <= LINES.length ? LINES[index] : `oklch(0.64 0.15 ${Math.round(265 + (320 * index) / count) % 360})`;
}

/**
 * @param {number} level  from −1, which is orange, through 0, which is clear, to 1, which is blue
 * @returns {number[]}  red, green, blue and opacity, each from 0 to 255
 */
export function heatColor(level) {
  return [...(level < 0 ? BELOW : ABOVE), 255 * Math.min(1, Math.abs(level))];
}

/**
 * @param {number} share  from 0 for the least paid to 1 for the best paid
 * @returns {string}
 */
export function payColor(share) {
  const position = clamp(share, 0, 1) * (PAY.length - 1);
  const stop = Math.min(Math.floor(position), PAY.length - 2);
  const [from, to] = [PAY[stop], PAY[stop + 1]];
  return `rgb(${from.map((channel, at) => Math.round(channel + (to[at] - channel) * (position - stop)))})`;
}

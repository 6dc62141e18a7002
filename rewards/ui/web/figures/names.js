// Names beside a chart's rows.
import { shortened } from "../axes.js";

/**
 * The names, cut to a width. Those that would then look the same keep their ends instead.
 * @param {string[]} names
 * @param {number} pixels
 * @returns {string[]}
 */
export function toldApart(names, pixels) {
  /** @type {string[]} */
  const cut = names.map((name) => shortened(name, pixels));
  return names.map((name, at) => {
    if (cut[at] === name || cut.indexOf(cut[at]) === cut.lastIndexOf(cut[at])) return cut[at];
    const head = Math.floor(cut[at].length / 3);
    return `${name.slice(0, head)}…${name.slice(head + 1 - cut[at].length)}`;
  });
}

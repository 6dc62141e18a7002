// Names beside a chart's rows.
import { shortened } from "../axes.js";

const LONG = 28; // characters

/**
 * The names, without the words that all the long ones share, as the runs of one sweep do.
 * A number keeps the word before it, which says what it is.
 * @param {string[]} names
 * @returns {string[]}
 */
export function distinctive(names) {
  const long = [...new Set(names)].filter((name) => name.length > LONG).map((name) => name.split(" "));
  if (long.length < 2) return names;
  const shared = new Set(long[0].filter((word) => long.every((words) => words.includes(word))));
  if (!shared.size) return names;
  const short = names.map((name) => {
    if (name.length <= LONG) return name;
    const words = name.split(" ");
    const isOwnNumber = (/** @type {string} */ word = "") => !shared.has(word) && /^[-.]?\d/.test(word);
    const own = words.filter((word, at) => !shared.has(word) || isOwnNumber(words[at + 1]));
    return `…${own.join(" ")}`;
  });
  return new Set(short).size < new Set(names).size || short.includes("…") ? names : short;
}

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

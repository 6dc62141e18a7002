// What each of the Fit page's charts draws, from the data that `ui/fit/charts.py` sends.
import { bottomAxis, extent, label, leftAxis, linear, mark, markKey, marksPath, padded, shortened } from "../axes.js";
import { amount, clamp, svg } from "../dom.js";
import { distinctive, toldApart } from "../figures/names.js";
import { groupColor } from "../goal_chart.js";

/** @typedef {{ width: number, height: number }} Size */
/** @typedef {{ title: string, rows: string[][] }} Tip */
/** @typedef {{ shapes: any[], description: string, find: (x: number, y: number) => Tip | null }} Drawing */
/** @typedef {{ policy: number, name: string, isTie: boolean, middle: number[] | null }} Region */
/**
 * @template Bulk
 * @typedef {{ legend: (bulk: Bulk) => [Element, string][], draw: (bulk: Bulk, size: Size) => Drawing }} Plot
 */

const REACH = 14; // how far from a dot the pointer finds it, in pixels

/** @param {Size} size */
const boxIn = ({ width, height }) => ({ left: 62, right: width - 14, top: 8, bottom: height - 36 });

/** @returns {[Element, string][]} */
const beforeAndAfter = () => [
  [markKey("circle", { class: "before" }), "Before"],
  [markKey("circle", { class: "after" }), "After"],
];

/**
 * Each episode's return before and after the fit, over its outcome.
 * @type {Plot<{ title: string, sample: string, outcome: Float64Array, before: Float64Array, after: Float64Array }>}
 */
export const outcome = {
  legend: beforeAndAfter,
  draw({ title, sample, outcome, before, after }, size) {
    const { left, right, top, bottom } = boxIn(size);
    const x = linear(padded(extent(outcome)), [left, right]);
    const y = linear(padded(extent(before, after)), [bottom, top]);
    const [was, now] = [before, after].map((returns) => Array.from(returns, (value, at) => [x(outcome[at]), y(value)]));
    return {
      description: `Each episode's return before and after the fit, over ${title}`,
      shapes: [
        bottomAxis(x, top, bottom, shortened(title, right - left - 6 * sample.length) + sample),
        leftAxis(y, left, right, "Return"),
        svg("path", { class: "before crowd", d: marksPath("circle", was, 2.2) }),
        svg("path", { class: "after crowd", d: marksPath("circle", now, 2.6) }),
      ],
      find(across, up) {
        const distances = [...was, ...now].map((point) => Math.hypot(point[0] - across, point[1] - up));
        const nearest = Math.min(...distances);
        if (nearest > REACH) return null;
        const at = distances.indexOf(nearest) % outcome.length;
        return { title: `${title}: ${amount(outcome[at])}`, rows: returnRows(before[at], after[at]) };
      },
    };
  },
};

/**
 * A row for each policy, with a line from its mean return before the fit to that after it.
 * @type {Plot<{ names: string[], before: Float64Array, after: Float64Array }>}
 */
export const policies = {
  legend: beforeAndAfter,
  draw({ names, before, after }, size) {
    const { right, top, bottom } = boxIn(size);
    const left = Math.min(0.4 * size.width, 6.5 * Math.max(...names.map((name) => name.length)) + 16);
    const x = linear(padded(extent(before, after), 0.08), [left, right]);
    const pitch = (bottom - top) / names.length;
    const rows = toldApart(distinctive(names), left - 8).map((name, at) => {
      const y = top + (at + 0.5) * pitch;
      return [
        label(left - 8, y + 4, name, { "text-anchor": "end" }),
        svg("path", { class: "before", d: `M${x(before[at])} ${y}H${x(after[at])}` }),
        mark("circle", x(before[at]), y, 4.5, { class: "before" }),
        mark("circle", x(after[at]), y, 5, { class: "after" }),
      ];
    });
    return {
      description: `Mean return before and after the fit, best paid first: ${names.join(", ")}`,
      shapes: [bottomAxis(x, top, bottom, "Mean return"), rows],
      find(_, up) {
        const at = Math.floor((up - top) / pitch);
        return at in names ? { title: names[at], rows: returnRows(before[at], after[at]) } : null;
      },
    };
  },
};

/**
 * The best-paid policy over two knobs. `winners` has a row for each of `ys`, and a column for each of `xs`.
 * @type {Plot<{ winners: Float64Array, regions: Region[], xs: Float64Array, ys: Float64Array, now: number[], titles: string[] }>}
 */
export const winners = {
  legend: ({ regions }) => [
    ...regions.map((it) => /** @type {[Element, string]} */ ([markKey("band", paintOf(it)), it.name])),
    [markKey("circle", { class: "now" }), "Now"],
  ],
  draw({ winners, regions, xs, ys, now, titles }, size) {
    const { left, right, top, bottom } = boxIn(size);
    const x = linear(padded(extent(xs), 0), [left, right]);
    const y = linear(padded(extent(ys), 0), [bottom, top]);
    const [width, height] = [(right - left) / xs.length, (bottom - top) / ys.length];
    const cellsToPixels = `translate(${left} ${bottom}) scale(${width} ${-height})`;
    const names = regions.map(({ name, middle }) => {
      if (!middle) return null;
      return label(x(xs[middle[1]]), y(ys[middle[0]]) + 4, shortened(name, 200), {
        class: "value",
        "text-anchor": "middle",
      });
    });
    return {
      description: `The best-paid policy over ${titles.join(" and ")}: ${regions.map((it) => it.name).join(", ")}`,
      shapes: [
        bottomAxis(x, bottom, bottom, shortened(titles[0], right - left)),
        leftAxis(y, left, left, shortened(titles[1], bottom - top)),
        regions.map((it) =>
          svg("path", { ...paintOf(it), transform: cellsToPixels, d: cellsPath(winners, xs.length, it.policy) }),
        ),
        names,
        mark("circle", x(now[0]), y(now[1]), 5.5, { class: "now" }),
      ],
      find(across, up) {
        if (across !== clamp(across, left, right) || up !== clamp(up, top, bottom)) return null;
        const column = Math.min(Math.floor((across - left) / width), xs.length - 1);
        const row = Math.min(Math.floor((bottom - up) / height), ys.length - 1);
        const region = regions.find((it) => it.policy === winners[row * xs.length + column]);
        const rows = [xs[column], ys[row]].map((value, axis) => [titles[axis], amount(value)]);
        return region ? { title: region.name, rows } : null;
      },
    };
  },
};

/**
 * @param {number} before
 * @param {number} after
 */
const returnRows = (before, after) => [
  ["Before", amount(before)],
  ["After", amount(after)],
];

/** @param {Region} region */
const paintOf = ({ isTie, policy }) =>
  isTie ? { class: "region tie" } : { class: "region", fill: groupColor(policy) };

/**
 * The cells that hold `value`, each one unit wide and high, as a box for each stretch of a row.
 * @param {Float64Array} cells
 * @param {number} columns
 * @param {number} value
 */
function cellsPath(cells, columns, value) {
  let path = "";
  for (let row = 0; row < cells.length / columns; row++) {
    const line = cells.subarray(row * columns, (row + 1) * columns);
    for (let start = line.indexOf(value), end; start >= 0; start = line.indexOf(value, end)) {
      end = start;
      while (line[end] === value) end++;
      path += `M${start} ${row}H${end}v1H${start}z`;
    }
  }
  return path;
}

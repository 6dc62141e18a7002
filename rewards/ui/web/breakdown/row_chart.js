// Horizontal bars, a row for each name, with their values in a column. Its card asks for room for them all.
import { SteadyRange, bottomAxis, extent, label, linear, padded, shortened, tickText, ticks } from "../axes.js";
import { Chart } from "../chart.js";
import { amount, clamp, fixed, range, svg } from "../dom.js";
import { columnFormat } from "../figures/columns.js";

/** @import { State } from "./breakdown.js" */
/** @typedef {{ value: number, from?: number, was?: number }} Bar  from `from` on, `value` long. `was` is an outline */
/**
 * @typedef {object} Row
 * @property {string} label
 * @property {string} color
 * @property {Bar[]} bars  one for each scale
 * @property {"part" | "minor" | "total"} [kind]  a part of the row above, one that matters less, or the sum of all
 * @property {number} [term]  a click leads to this term's slider
 * @property {string} [bucket]  a click opens or closes this bucket
 * @property {boolean} [isOpen]
 */
/** @typedef {{ title: string, isShare?: boolean, isStale?: boolean, tellsWas?: boolean }} Scale */
/** @typedef {{ rows: Row[], scales: Scale[], instead?: string }} Rows  `instead` is shown if there are no rows */

export const MOST_ROWS = 20;
export const NEUTRAL = "#7f8796";
const PITCH = { least: 17, most: 44 };
const AXIS_HEIGHT = 36;
const LETTER_WIDTH = 6.6;
const share = (/** @type {number} */ value) => `${fixed(100 * value, 1)}%`;

/** @param {Iterable<number>} values */
export const addUp = (values) => [...values].reduce((sum, value) => sum + value, 0);

/**
 * The indices of the `most` largest by size, largest first.
 * @param {ArrayLike<number>} values
 * @param {number} most
 * @returns {number[]}
 */
export function largest(values, most = MOST_ROWS) {
  /** @type {number[]} */
  const indices = range(values.length);
  return indices.sort((a, b) => Math.abs(values[b]) - Math.abs(values[a])).slice(0, most);
}

/** Remembers choices of rows, so that none moves or vanishes under its own slider. */
export class SteadyChoices {
  /** @type {Map<string, any>} */
  made = new Map();

  /** @param {{ held: string | null }} store */
  constructor(store) {
    this.store = store;
  }

  /**
   * @template T
   * @param {string} key
   * @param {() => T} choose  called again unless a knob is held
   * @returns {T}
   */
  get(key, choose) {
    if (!this.store.held || !this.made.has(key)) this.made.set(key, choose());
    return this.made.get(key);
  }
}

/** A subclass supplies `table(state)`, which sets the title and the finding, and gives `Rows`. */
export class RowChart extends Chart {
  /**
   * @param {string} name
   * @param {any} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal  brings a term's slider into view
   */
  constructor(name, store, tooltip, reveal) {
    super(`rows ${name}`, store, tooltip);
    this.reveal = reveal;
    this.steady = new SteadyChoices(store);
    this.spans = [new SteadyRange(), new SteadyRange()];
    this.legend.hidden = true;
    this.plot.setAttribute("role", "group");
    this.plot.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      const row = this.shown.rows[Number(/** @type {SVGElement} */ (event.target).dataset.row)];
      if (!row || (event.key !== "Enter" && event.key !== " ")) return;
      event.preventDefault();
      this.activate(row);
    });
    /** @type {Rows} */
    this.shown = { rows: [], scales: [] };
    this.pitch = PITCH.most;
    this.room = 0;
    this.frame = 0; // the height of all in the card but the plot
  }

  /**
   * A row for a term, in its bucket's colour.
   * @param {number} term
   * @param {Bar[]} bars
   * @returns {Row}
   */
  termRow(term, bars) {
    const { terms, buckets } = this.store.panel;
    return { label: terms[term].label, color: buckets[terms[term].bucket].color, bars, term };
  }

  measure() {
    const { clientWidth, clientHeight } = this.plot.parentElement;
    [this.width, this.room] = [clientWidth, clientHeight];
    this.frame = this.element.offsetHeight - clientHeight;
  }

  /** @param {State} state */
  draw(state) {
    this.shown = this.table(state);
    const count = this.shown.rows.length || 1;
    this.pitch = clamp(Math.floor((this.room - AXIS_HEIGHT) / count), PITCH.least, PITCH.most);
    this.height = this.pitch * count + AXIS_HEIGHT;
    this.plot.style.height = `${this.height}px`;
    const least = this.frame + PITCH.least * count + AXIS_HEIGHT;
    if (!this.store.held) this.element.style.setProperty("--least", `${least}px`);
    super.draw(state);
  }

  render() {
    const { rows, scales, instead } = this.shown;
    if (!rows.length) return [label(0, 24, instead ?? "", { class: "tick" })];
    const indent = (/** @type {Row} */ row) => (row.kind === "part" ? 12 : 0) + (rows.some((it) => it.bucket) ? 14 : 0);
    const longest = Math.max(...rows.map((row) => indent(row) + LETTER_WIDTH * row.label.length));
    const left = Math.min(longest + 14, this.width * (scales.length > 1 ? 0.28 : 0.38));
    const width = (this.width - left) / scales.length;
    const columns = scales.map((scale, at) => this.column(scale, at, left + at * width, left + (at + 1) * width));
    const lines = rows.map((row, at) => {
      const top = at * this.pitch;
      const values = columns.map((column, place) => column.format(row.bars[place].value)).join(", ");
      return svg(
        "g",
        {
          class: `row ${row.kind ?? ""}`,
          "data-row": at,
          role: row.bucket ? "button" : "img",
          tabindex: row.bucket && 0,
          "aria-expanded": row.bucket && String(row.isOpen),
          "aria-label": `${row.label}: ${values}`,
        },
        svg("rect", { class: "hover", x: 0, y: top, width: this.width, height: this.pitch, rx: 4 }),
        row.kind === "total" && svg("path", { class: "zero", d: `M0 ${top}H${this.width}` }),
        row.bucket && svg("path", { class: "chevron", d: chevron(top + this.pitch / 2, Boolean(row.isOpen)) }),
        label(2 + indent(row), top + this.pitch / 2 + 4, shortened(row.label, left - 8 - indent(row)), {
          class: "name",
        }),
        columns.map((column) => column.cell(row, top + this.pitch / 2)),
      );
    });
    return [columns.map((column) => column.axis), lines];
  }

  /**
   * One scale's axis, and how to draw a row's bar and value on it.
   * @param {Scale} scale
   * @param {number} place
   * @param {number} left
   * @param {number} right
   */
  column({ title, isShare, isStale, tellsWas }, place, left, right) {
    const bars = this.shown.rows.map((row) => row.bars[place]);
    const format = isShare ? share : columnFormat(bars.flatMap(({ value, was = 0 }) => [value, was]));
    const ends = bars.flatMap(({ from = 0, value, was }) => [from, from + value, was]);
    const needed = Math.max(6, ...bars.flatMap(({ value, was = 0 }) => [value, was].map((it) => format(it).length)));
    const letters = this.steady.get(`letters ${place}`, () => needed);
    const gap = place + 1 < this.shown.scales.length ? 16 : 2;
    const span = this.spans[place].next(padded(extent([0], ends), 0.02), this.store.held);
    const valueWidth = 7.2 * letters + 10;
    const x = linear(span, [left, right - gap - valueWidth * (tellsWas ? 2.2 : 1)]);
    const tick = isShare ? (/** @type {number} */ value) => `${tickText(100 * value)}%` : tickText;
    const dimmed = isStale ? " stale" : "";
    const bottom = this.pitch * bars.length;
    const middle = { class: "axis-title", "text-anchor": "middle" };
    const isTight = LETTER_WIDTH * title.length > right - left;
    const heading = isTight && isShare ? title.replace("Share of", "Of") : title;
    const axis = svg(
      "g",
      { class: dimmed, "aria-hidden": "true" },
      bottomAxis(x, 0, bottom, null, ticks(x, x.to - x.from < 200 && !isShare ? 36 : 56), tick),
      label((left + right) / 2 - 8, bottom + 31, shortened(heading, right - left + 16), middle),
    );
    /** @type {(row: Row, y: number) => unknown[]} */
    const cell = (row, y) => {
      const { from = 0, value, was } = row.bars[place];
      const height = Math.round(Math.min(this.pitch, 36) * (row.kind === "part" ? 0.42 : 0.64));
      /** @type {(start: number, end: number) => object} */
      const box = (start, end) => {
        const [low, high] = extent([x(start), x(end)]);
        return {
          x: low.toFixed(1),
          y: y - height / 2,
          width: Math.max(start === end ? 0 : 1, high - low).toFixed(1),
          height,
        };
      };
      const style = `${row.kind === "part" || row.kind === "minor" ? "tick" : "value"}${dimmed}`;
      return [
        svg("rect", { class: `step${dimmed}`, fill: row.color, ...box(from, from + value) }),
        was !== undefined && svg("rect", { class: "ghost-line", ...box(0, was) }),
        tellsWas &&
          label(right - gap - valueWidth, y + 4, `${format(was ?? NaN)} →`, { class: "tick", "text-anchor": "end" }),
        label(right - gap, y + 4, format(value), { class: style, "text-anchor": "end" }),
      ];
    };
    return { axis, cell, format };
  }

  /**
   * @param {number} _
   * @param {number} y
   */
  find(_, y) {
    const row = this.shown.rows[Math.floor(y / this.pitch)];
    if (!row) return null;
    const lines = this.shown.scales.flatMap(({ title, isShare }, place) => {
      const { value, was } = row.bars[place];
      return [
        [title, isShare ? share(value) : amount(value)],
        ...(was === undefined ? [] : [["Baseline", amount(was)]]),
      ];
    });
    const hint = row.bucket ? `Click to ${row.isOpen ? "hide" : "show"} its terms` : "Click for its slider";
    return { title: row.label, rows: lines, row, hint };
  }

  /**
   * What a click acts on. It is a row here, and an episode in other charts.
   * @param {{ row: Row } | null} found
   */
  idOf(found) {
    return found && (found.row.bucket || found.row.term !== undefined) ? found.row : null;
  }

  /** @param {{ row: Row } | null} found */
  replay(found) {
    if (found) this.activate(found.row);
  }

  /** @param {Row} row */
  activate(row) {
    if (row.term !== undefined) this.reveal(row.term);
  }
}

/**
 * @param {number} y
 * @param {boolean} isOpen
 */
const chevron = (y, isOpen) => (isOpen ? `M3 ${y - 2}l4 4 4-4` : `M5 ${y - 4}l4 4-4 4`);

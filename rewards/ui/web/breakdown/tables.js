// A table that sorts and searches, and that of the episodes. Only the rows in sight exist, and a click on one replays it.
import { exact, h, icon, patch, range, setText, whole } from "../dom.js";
import { columnFormat } from "../figures/columns.js";

/** @import { State } from "./breakdown.js" */
/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: number) => any} value
 * @property {boolean} [isNumber]
 * @property {number} [width]  in pixels, of a column of texts
 * @property {(row: number) => boolean} [isStale]
 */
/** @typedef {{ columns: Column[], ids: [string, string | null][] }} Listing */

const ROW_HEIGHT = 27; // as in breakdown.css
const SPARE_ROWS = 2;
const BUTTON_WIDTH = 30;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {string} title
 * @param {string[]} texts
 * @returns {Column}
 */
export function textColumn(title, texts) {
  const longest = texts.reduce((most, text) => Math.max(most, text.length), 0);
  return { title, value: (row) => texts[row], width: Math.min(240, 7 * longest + 20) };
}

/** A card with what the view asks of a chart. A subclass supplies `listing(state)`, which gives a `Listing`. */
export class Table {
  /**
   * @param {string} name
   * @param {any} store
   */
  constructor(name, store) {
    this.store = store;
    this.title = h("h3");
    this.finding = h("p", { class: "finding" });
    this.search = h("input", { type: "search", placeholder: "Find…", "aria-label": "Find a row" });
    this.search.oninput = () => this.reorder();
    this.head = h("tr");
    this.body = h("tbody");
    this.plot = h("table", null, h("thead", null, this.head), this.body);
    this.plot.onclick = (/** @type {MouseEvent} */ event) => this.onClick(/** @type {Element} */ (event.target));
    this.scroller = h("div", { class: "scroller", onscroll: store.onChange }, this.plot);
    const header = h("header", null, this.title, this.search);
    this.element = h("section", { class: `card listing ${name}` }, header, this.finding, this.scroller);
    /** @type {{ column: number, sign: number } | null} */
    this.sorting = null;
    /** @type {number[] | null} The rows that are found, as sorted. They keep their places until Python answers. */
    this.order = null;
    /** @type {Listing} */
    this.shown = { columns: [], ids: [] };
    this.width = this.height = 0;
  }

  update() {
    if (!this.store.held) this.order = null;
  }

  reorder() {
    this.order = null;
    this.scroller.scrollTop = 0;
    this.store.onChange();
  }

  measure() {
    [this.width, this.height] = [this.scroller.clientWidth, this.scroller.clientHeight];
    this.scrolled = this.scroller.scrollTop;
  }

  /** @param {Element} target */
  onClick(target) {
    const { row, column } =
      /** @type {HTMLElement | null} */ (target.closest("[data-row], [data-column]"))?.dataset ?? {};
    if (column) {
      this.sorting = { column: +column, sign: this.sorting?.column === +column ? -this.sorting.sign : 1 };
      this.reorder();
    } else if (row && getSelection()?.type !== "Range") {
      const [episode, agent] = this.shown.ids[+row];
      this.store.send({ type: "replay", episode, agent });
    }
  }

  /** @returns {number[]} */
  sorted() {
    const { columns, ids } = this.shown;
    const wanted = this.search.value.trim().toLowerCase();
    const texts = columns.filter((column) => !column.isNumber);
    /** @type {number[]} */
    const all = range(ids.length);
    const rows = all.filter((row) => texts.some((column) => column.value(row).toLowerCase().includes(wanted)));
    const by = this.sorting && columns[this.sorting.column];
    if (!this.sorting || !by) return rows;
    const { sign } = this.sorting;
    const keys = all.map(by.value);
    if (!by.isNumber) return rows.sort((a, b) => sign * collator.compare(keys[a], keys[b]));
    const isBlank = (/** @type {number} */ row) => Number(!Number.isFinite(keys[row]));
    return rows.sort((a, b) => isBlank(a) - isBlank(b) || sign * (keys[a] - keys[b]) || 0);
  }

  /** @param {State} state */
  draw(state) {
    this.shown = /** @type {any} */ (this).listing(state);
    const { columns, ids } = this.shown;
    const order = (this.order ??= this.sorted());
    const widths = columns.map(({ title, width = 0 }) => Math.max(width, Math.min(170, 7 * title.length + 30), 66));
    this.plot.style.minWidth = `${widths.reduce((sum, width) => sum + width, BUTTON_WIDTH)}px`;
    this.plot.ariaLabel = this.title.textContent;
    this.plot.ariaRowCount = order.length + 1;
    const headings = columns.map(({ title, isNumber }, at) => {
      const way = this.sorting?.column === at && (this.sorting.sign > 0 ? "ascending" : "descending");
      const attributes = { class: isNumber && "figure", style: `width:${widths[at]}px`, "aria-sort": way };
      return h("th", attributes, h("button", { type: "button", title, "data-column": at }, title));
    });
    patch(this.head, [h("th", { style: `width:${BUTTON_WIDTH}px`, "aria-label": "Replay" }), ...headings]);

    const count = Math.ceil(this.height / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const first = Math.max(0, Math.min(Math.floor(this.scrolled / ROW_HEIGHT) - SPARE_ROWS, order.length - count));
    const inSight = order.slice(first, first + count);
    const formats = columns.map(({ isNumber, value }) => (isNumber ? columnFormat(inSight.map(value)) : null));
    const rows = inSight.map((row, at) => {
      const name = `Replay episode ${ids[row].filter(Boolean).join(", ")}`;
      const button = h("button", { class: "plain", type: "button", "aria-label": name }, icon("play"));
      const cells = columns.map((column, place) => this.cell(column, row, formats[place]));
      return h("tr", { "data-row": row, "aria-rowindex": first + at + 2 }, h("td", null, button), cells);
    });
    const gap = (/** @type {number} */ skipped) =>
      h("tr", { "aria-hidden": "true", style: `height:${skipped * ROW_HEIGHT}px` });
    patch(this.body, [gap(first), ...rows, gap(order.length - first - rows.length)]);
  }

  /**
   * @param {Column} column
   * @param {number} row
   * @param {((value: number) => string) | null} format  of a column of numbers
   */
  cell({ value, isStale }, row, format) {
    const content = value(row);
    if (!format) return h("td", { title: content }, content);
    const isKnown = Number.isFinite(content);
    const attributes = {
      class: isStale?.(row) ? "figure stale" : "figure",
      title: isKnown && !this.store.held && exact(content),
    };
    return h("td", attributes, isKnown ? format(content) : "–");
  }
}

export class EpisodeTable extends Table {
  /** @param {any} store */
  constructor(store) {
    super("episodes", store);
    this.sorting = { column: 0, sign: 1 };
    this.note = this.element.appendChild(h("footer", null, "Click a heading to sort, or a row to replay it."));
    this.finding.hidden = true;
    /** @type {Column[]} */
    this.texts = [];
  }

  /** @param {State} state */
  listing({ data, bulk, coefficients, returns }) {
    const { store } = this;
    const { count, ids, texts, steps, matrix, baseline, outcome, outcomeLabel } = bulk.table;
    if (texts !== this.source) {
      this.source = texts;
      this.texts = texts.map((/** @type {[string, string[]]} */ [title, values]) => textColumn(title, values));
    }
    const idColumns = ids[0][1] === null ? 1 : 2;
    const isAll = ids.length === count;
    setText(
      this.title,
      isAll ? `Every ${bulk.noun}` : `The best and worst ${whole(ids.length / 2)} of ${whole(count)}`,
    );
    setText(this.note, `Click a heading to sort, or a row to replay it.${isAll ? "" : " The download has them all."}`);
    const [known, isMoved, isBehind] = [store.known(matrix), store.moved.length > 0, store.behind];
    const live = { isNumber: true, isStale: (/** @type {number} */ row) => isBehind || known?.[row] === 0 };
    /** @type {(title: string, values: number[], isStale?: boolean) => Column} */
    const given = (title, values, isStale = false) => ({
      title,
      isNumber: true,
      value: (row) => values[row],
      isStale: () => isStale,
    });
    /** @type {Map<number, Float64Array>} */
    const paid = new Map();
    const bucketsOf = (/** @type {number} */ row) =>
      paid.get(row) ?? paid.set(row, store.byBucket(matrix, row, coefficients)).get(row);
    /** @type {Column[]} */
    const columns = [
      given("Rank", data.ranks, isMoved),
      ...this.texts.slice(0, idColumns),
      { title: "Return", value: (/** @type {number} */ row) => returns[row], ...live },
      given("Baseline", baseline),
      ...(data.advantages ? [given("Advantage", data.advantages, isMoved)] : []),
      ...this.texts.slice(idColumns),
      given("Steps", steps),
      ...(outcome ? [given(outcomeLabel, outcome)] : []),
      ...store.panel.buckets.map((/** @type {{ label: string }} */ { label }, /** @type {number} */ bucket) => ({
        title: label,
        value: (/** @type {number} */ row) => bucketsOf(row)?.[bucket],
        ...live,
      })),
    ];
    return { columns, ids };
  }

  isStale() {
    return false; // its cells say so themselves
  }
}

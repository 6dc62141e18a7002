// A scene's bar charts. They are large, have one bar a row, and their rows slide when they swap places.
import { SteadyRange, extent } from "./axes.js";
import { ceilingNow } from "./bounds/ceiling.js";
import { contenders } from "./caption.js";
import { h, plural, range, setText, whole } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { distinctive } from "./figures/names.js";
import { TOLERANCE, bestFirst } from "./ranking.js";

const MOST_BARS = 11;
const MOST_PARTS = 8;
const PLAIN_BAR = "color-mix(in srgb, var(--ink) 24%, var(--page))";
const GOAL_BAR = "#009e73";
const addUp = (values) => values.reduce((total, value) => total + value, 0);

/** A subclass supplies `table(state)`: headings, and rows of cells {value, from?, was?, color}. */
class Bars {
  constructor() {
    this.spans = [new SteadyRange(), new SteadyRange()];
    this.rows = new Map();
    this.heads = h("div", { class: "bar-row bar-heads" });
    this.body = h("div", { class: "bar-rows", role: "list" });
    this.key = h("p", { class: "bar-key" }, h("i"), "Before");
    this.element = h("div", { class: "bars" }, this.heads, this.body, this.key);
  }

  row({ key, name, about, hint, cells, kind = "" }) {
    if (!this.rows.has(key)) {
      const parts = cells.map(() => ({
        bar: h("i", { class: "bar" }),
        was: h("i", { class: "bar-was" }),
        text: h("b"),
      }));
      const label = h("span");
      const element = h(
        "div",
        { class: `bar-row ${kind}`, role: "listitem" },
        h("div", { class: "bar-name", title: hint ?? name }, label, about && h("small", null, about)),
        parts.map(({ bar, was, text }) => h("div", { class: "bar-cell" }, h("span", null, bar, was), text)),
      );
      this.rows.set(key, { element: this.body.appendChild(element), label, parts });
    }
    return this.rows.get(key);
  }

  update() {}

  draw(state) {
    const { headings, rows } = this.table(state);
    this.heads.replaceChildren(h("span"), ...headings.map((text) => h("span", null, text)));
    this.element.style.cssText = `--columns:${headings.length};--count:${rows.length}`;
    const scales = headings.map((_, column) => {
      const ends = rows.flatMap(({ cells: { [column]: it } }) => (it ? [(it.from ?? 0) + it.value, it.was] : []));
      const [low, high] = this.spans[column].next(extent([0], ends), state.store.held);
      const scale = (value) => (100 * (value - low)) / (high - low || 1);
      const values = rows.map(({ cells }) => cells[column]?.value);
      return Object.assign(scale, { text: columnFormat([low, high, ...values]) });
    });
    for (const [key, { element }] of this.rows) {
      if (!rows.some((row) => row.key === key) && this.rows.delete(key)) element.remove();
    }
    const differs = (cell, column) => Math.abs(scales[column](cell.was) - scales[column](cell.value)) > 1;
    rows.forEach((row, place) => {
      const { element, label, parts } = this.row(row);
      setText(label, row.name);
      element.style.setProperty("--place", place);
      element.ariaPosInSet = place + 1;
      element.classList.toggle("first", Boolean(row.first));
      element.classList.toggle("stale", Boolean(row.stale));
      row.cells.forEach((cell, column) => {
        const { bar, was, text } = parts[column];
        const span = (from, to) => {
          const [left, right] = extent([from, to].map(scales[column]));
          return `left:${left}%;width:${right - left}%`;
        };
        bar.style.cssText = `${span(cell.from ?? 0, (cell.from ?? 0) + cell.value)};background:${cell.color}`;
        bar.parentElement.style.setProperty("--zero", `${scales[column](0)}%`);
        was.hidden = !differs(cell, column);
        was.style.cssText = span(0, cell.was);
        setText(text, scales[column].text(cell.value));
      });
    });
    this.key.style.visibility = rows.some((row) => row.cells.some(differs)) ? "" : "hidden";
  }
}

/** Who is paid most, beside how each really did. */
export class RankingBars extends Bars {
  update(_, bulk) {
    this.labels = distinctive(bulk.groups.map((it) => it.label));
  }

  table(state) {
    const { data, bulk, outcomeLabel, about } = state;
    const grouped = data.by !== "episode";
    const { totals, outcome, name, before } = contenders(state, grouped);
    const labels = grouped ? this.labels : null;
    const order = [...bestFirst(totals)];
    const known = grouped && state.store.known(bulk.matrixMeans);
    const [, bestOutcome] = extent(outcome);
    const row = (at) => {
      const first = totals[order[0]] - totals[at] <= TOLERANCE;
      const paid = { value: totals[at], was: before(at), color: first ? "var(--accent)" : PLAIN_BAR };
      const result = { value: outcome[at], color: bestOutcome - outcome[at] <= TOLERANCE ? GOAL_BAR : PLAIN_BAR };
      const remark = grouped ? about[at] : bulk.group && bulk.groups[bulk.group[at]].label;
      const cells = outcomeLabel ? [paid, result] : [paid];
      return { key: grouped ? at : (bulk.kept?.[at] ?? at), name: labels?.[at] ?? name(at), hint: name(at), about: remark, first, stale: known && !known[at], cells };
    };
    const half = (MOST_BARS - 1) / 2;
    const gap = { key: "gap", kind: "bar-gap", name: `${whole(order.length - 2 * half)} more`, cells: [] };
    return {
      headings: [grouped ? "Average reward" : "Reward", ...(outcomeLabel ? [`Outcome: ${outcomeLabel}`] : [])],
      rows:
        order.length > MOST_BARS
          ? [...order.slice(0, half).map(row), gap, ...order.slice(-half).map(row)]
          : order.map(row),
    };
  }
}

/** What the reward is made of. */
export class PartsBars extends Bars {
  table({ store, coefficients, figure, sliders, subjects }) {
    const { terms, buckets } = store.panel;
    const paid = store.byTerm(subjects[figure.subject.matrix], figure.subject.row, coefficients);
    const before = new Map(figure.before);
    const was = terms.map((term) => before.get(term.name) ?? 0);
    // Chosen once, so that a row does not vanish under its own slider.
    const size = (at) =>
      sliders.includes(terms[at].name) ? Infinity : Math.max(Math.abs(paid[at]), Math.abs(was[at]));
    this.shown ??= [...bestFirst(Float64Array.from(terms, (_, at) => size(at)))]
      .filter((at) => size(at) > 1e-12)
      .slice(0, MOST_PARTS);
    const rows = this.shown
      .toSorted((a, b) => paid[b] - paid[a])
      .map((at) => ({
        key: at,
        name: terms[at].label,
        hint: terms[at].about,
        cells: [{ value: paid[at], was: was[at], color: buckets[terms[at].bucket].color }],
      }));
    const rest = range(terms.length).filter((at) => !this.shown.includes(at) && Math.abs(paid[at]) > 1e-12);
    const others = { value: addUp(rest.map((at) => paid[at])), color: PLAIN_BAR };
    const total = { value: addUp(paid), was: addUp([...before.values()]), color: "var(--soft)" };
    return {
      headings: [figure.heading],
      rows: [
        ...rows,
        ...(rest.length ? [{ key: "rest", name: plural(rest.length, "smaller part"), cells: [others] }] : []),
        { key: "total", name: "Total", kind: "bar-total", cells: [total] },
      ],
    };
  }
}

/** A term's best is its weight times one of its ends. */
const bestPay = (weight, low, high) => weight && weight * ((weight > 0 ? high : low) ?? weight * Infinity);

/** The most that each term can pay, end to end. */
export class CeilingBars extends Bars {
  table({ store, data, returns, sliders }) {
    const { terms, buckets } = store.panel;
    const ceiling = ceilingNow(store, data.ceiling);
    let level = 0;
    const rows = ceiling.terms.flatMap(([name, ...ends]) => {
      const term = terms.find((it) => it.name === name);
      const value = bestPay(store.value(name), ...ends);
      const cell = { value, from: (level += value) - value, color: buckets[term.bucket].color };
      return value || sliders.includes(name) ? [{ key: name, name: term.label, cells: [cell] }] : [];
    });
    const top = { value: ceiling.top, color: "var(--accent)" };
    return {
      headings: ["The most that each part can pay"],
      rows: [
        ...rows,
        { key: 0, name: "Ceiling", kind: "bar-total", cells: [top] },
        { key: 1, name: "Best recorded", cells: [{ value: extent(returns)[1], color: PLAIN_BAR }] },
      ],
    };
  }
}

// The replay of a group: its original, then its completions in rank order, beside the knobs.
import { extent, label, linear, shortened } from "./axes.js";
import { bandOf, bandedAmount } from "./ceiling_chart.js";
import { Tooltip, eachFrame, h, setText, signed, svg } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { pushesNow } from "./groups/members.js";
import { Panel } from "./panel.js";
import { ranksOf } from "./ranking.js";
import { Store } from "./store.js";

const FALL = { width: 270, row: 18, names: 84, most: 8 };
const STATES = {
  flat: "This group is flat: every completion is paid the same, so it teaches nothing.",
  "nearly flat": "This group is nearly flat: its rewards spread far less than other groups' do.",
};

export class Lineup {
  constructor(root, send) {
    root.className = "desk lineup";
    this.store = new Store(
      send,
      eachFrame(() => this.draw()),
    );
    this.panel = new Panel(this.store, new Tooltip(root));
    this.title = h("h3");
    this.state = h("p", { class: "finding warning" });
    this.original = h("p", { class: "text original", tabindex: 0 });
    this.list = h("div", { class: "completions", tabindex: 0, role: "group", "aria-label": "Completions" });
    this.caveat = h("p", { class: "quiet" });
    const removed = h("input", {
      type: "checkbox",
      checked: true,
      onchange: () => root.classList.toggle("kept-only", !removed.checked),
    });
    this.key = h("label", { class: "controls" }, h("ins", null, "added"), removed, h("del", null, "removed"));
    root.append(
      this.panel.element,
      h(
        "section",
        { class: "card" },
        h("header", null, this.title, this.key),
        this.state,
        this.original,
        this.list,
        this.caveat,
      ),
    );
  }

  update(data, bulk, settled) {
    const fresh = JSON.stringify(bulk.cards) !== JSON.stringify(this.bulk?.cards);
    const moved = fresh || data.chosen !== this.data?.chosen;
    Object.assign(this, { data, bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    setText(this.title, data.title);
    this.original.replaceChildren(h("b", null, `${bulk.sourceName} `), h("bdi", null, bulk.original ?? ""));
    this.original.hidden = bulk.original === null;
    this.key.hidden = !bulk.cards.some((card) => card.words?.some(([kind]) => kind !== "same"));
    if (fresh)
      this.list.replaceChildren(...(this.cards = bulk.cards.map((card) => this.card(card))).map((it) => it.element));
    this.draw();
    this.cards.forEach((card, at) =>
      card.element.classList.toggle("chosen", at === data.chosen && this.cards.length > 1),
    );
    if (!moved) return;
    const [chosen, list] = [this.cards[data.chosen].element, this.list].map((it) => it.getBoundingClientRect());
    if (chosen.bottom > list.bottom || chosen.top < list.top) this.list.scrollTop += chosen.top - list.top;
  }

  card({ name, words, signals, cut }) {
    const [rank, push, band] = [h("b", { class: "rank" }), h("b", { class: "push" }), h("span", { class: "quiet" })];
    const fall = svg("svg", { width: FALL.width, role: "img", "aria-label": "Its terms, adding up to its reward" });
    const runs = words?.flatMap(([kind, text]) => [h({ same: "bdi", new: "ins", gone: "del" }[kind], null, text), " "]);
    const text = words && h("p", { class: "text" }, words.length ? runs : h("i", null, "Empty."));
    const facts = signals.map(([signal, value]) => h("span", null, `${signal} `, h("b", null, value)));
    const left = h(
      "div",
      null,
      h("header", null, rank, h("span", null, name), band),
      text,
      h("div", { class: "legend" }, facts, cut && h("span", null, "Only its start was measured")),
    );
    return { rank, push, band, fall, element: h("article", null, left, h("div", null, push, fall)) };
  }

  draw() {
    const { data, bulk, store } = this;
    if (!data) return;
    const coefficients = store.coefficients();
    const returns = (this.returns = store.totals(bulk.matrix, this.cards.length, coefficients));
    const ranks = ranksOf(returns);
    const known = store.known(bulk.matrix);
    const { pushes, state, proviso } = pushesNow(store, data, bulk, coefficients);
    setText(this.state, STATES[state] ?? "");
    setText(this.caveat, [proviso, ...data.caveats].filter(Boolean).join(" "));
    const falls = this.cards.map((_, at) => this.steps(store.byTerm(bulk.matrix, at, coefficients), returns[at]));
    const x = linear(
      extent(
        [0, 1e-9],
        falls.flat().flatMap((it) => [it.from, it.from + it.value]),
      ),
      [FALL.names, FALL.width - 52],
    );
    const format = columnFormat(falls.flat().map((step) => step.value));
    this.cards.forEach(({ rank, push, band, fall, element }, at) => {
      element.style.order = ranks[at];
      element.classList.toggle("stale", known !== null && !known[at]);
      setText(rank, `#${ranks[at]}`);
      setText(band, bandOf(data.bands, returns[at]) ?? "");
      fall.setAttribute("height", FALL.row * falls[at].length);
      fall.replaceChildren(...falls[at].flatMap((step, row) => this.bar(step, row, x, format)));
      if (!pushes) return setText(push, "");
      const [now, was, counted] = pushes[at];
      const way = now > 0 ? "↑ Pushed up" : now < 0 ? "↓ Pushed down" : "Not pushed";
      setText(
        push,
        counted
          ? `${way}: ${signed(now)}${now * was < 0 ? `, was ${signed(was)}` : ""}`
          : bulk.cards[at].isProbe
            ? "A probe: no advantage"
            : "Left out: every term is missing",
      );
      Object.assign(push, {
        className: `push ${now > 0 ? "rose" : now < 0 ? "fell" : ""}`,
        title: `Its advantage (${data.rule})`,
      });
    });
    this.panel.draw();
  }

  /** A waterfall of the terms that paid, with the smallest together, and then the total. */
  steps(values, total) {
    const { terms, buckets } = this.store.panel;
    const paid = terms
      .map((term, at) => ({ name: term.label, color: buckets[term.bucket].color, value: values[at] }))
      .filter((it) => Math.abs(it.value) > 1e-12);
    const largest = new Set(paid.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, FALL.most));
    let level = 0;
    const steps = paid.filter((it) => largest.has(it)).map((it) => ({ ...it, from: (level += it.value) - it.value }));
    const rest =
      paid.length > FALL.most ? [{ name: "Others", color: "var(--edge)", from: level, value: total - level }] : [];
    return [...steps, ...rest, { name: "Reward", color: "var(--soft)", from: 0, value: total, strong: true }];
  }

  bar({ name, color, from, value, strong }, row, x, format) {
    const y = row * FALL.row;
    const [start, end] = extent([x(from), x(from + value)]);
    return [
      label(0, y + 13, shortened(name, FALL.names), { class: strong ? "value" : "tick" }),
      svg("line", { class: "zero", x1: x(0), x2: x(0), y1: y, y2: y + FALL.row }),
      svg("rect", {
        x: start,
        y: y + 3,
        width: Math.max(1, end - start),
        height: FALL.row - 6,
        style: `fill:${color}`,
      }),
      label(FALL.width, y + 13, strong ? bandedAmount(this.data.bands, value, format) : format(value), {
        class: strong ? "value" : "tick",
        "text-anchor": "end",
      }),
    ];
  }

  destroy() {}
}

// Which terms pay the winner, beside what they pay its rival.
import { SteadyRange, extent, label, linear, padded, shortened } from "../axes.js";
import { Chart } from "../chart.js";
import { amount, clamp, h, range, setText, svg } from "../dom.js";
import { columnFormat } from "../figures/columns.js";
import { TOLERANCE } from "../ranking.js";

/** @import { HuntState } from "./hunt.js" */
/** @typedef {{ title: string, rows: string[][], hint: string, term: number }} Found */

const ROW = { least: 32, most: 46 }; // a term's height, in pixels
const VALUE_WIDTH = 58;

export class PayChart extends Chart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} onChoose
   */
  constructor(store, tooltip, onChoose) {
    super("pay", store, tooltip);
    this.finding.hidden = true;
    this.onChoose = onChoose;
    this.span = new SteadyRange();
    /** @type {number[]} Those that are drawn, from the top. */
    this.terms = [];
    /** @type {{ label: string, side: string, pay: Float64Array }[]} The winner, then any rival. */
    this.sides = [];
    this.pitch = ROW.most;
    this.pair = "";
  }

  /** @param {HuntState} state */
  render({ bulk, coefficients, contest: { behaviours, winner, rival } }) {
    this.sides = (rival === undefined ? [winner] : [winner, rival]).map((at) => ({
      label: behaviours[at].label,
      side: rival === undefined ? "" : behaviours[at].reachesGoal ? "reaches" : "misses",
      pay: this.store.byTerm(bulk.matrix, at, coefficients),
    }));
    setText(this.title, (this.title.title = `What pays the winner, “${behaviours[winner].label}”?`));
    this.chooseTerms(Math.max(1, Math.floor(this.height / ROW.least)));
    this.pitch = Math.min(ROW.most, this.height / this.terms.length);
    this.setLegend(JSON.stringify(this.sides.map((it) => [it.label, it.side])), () =>
      this.sides.map((it) => [h("span", { class: `swatch ${it.side}` }), it.label]),
    );
    if (!this.terms.length) return [label(0, 20, "No term pays or charges it.", { class: "tick" })];
    const left = clamp(this.width * 0.32, 80, 150);
    const amounts = this.sides.flatMap(({ pay }) => this.terms.map((term) => pay[term]));
    const format = columnFormat(amounts, { signed: true });
    const span = this.span.next(padded(extent([0], amounts), 0.02), this.store.held);
    const x = linear(span, [left, this.width - VALUE_WIDTH]);
    return [
      svg("line", { class: "zero", x1: x(0), x2: x(0), y1: 0, y2: this.pitch * this.terms.length }),
      this.terms.map((term, row) => {
        const middle = (row + 0.5) * this.pitch;
        const bars = this.sides.map(({ side, pay }, place) => {
          const y = middle + 13 * (place - this.sides.length / 2);
          const [from, to] = extent([x(0), x(pay[term])]);
          return [
            svg("rect", { class: `behaviour ${side}`, x: from, y: y + 1, width: to - from, height: 11 }),
            label(this.width, y + 11, format(pay[term]), { class: place ? "tick" : "value", "text-anchor": "end" }),
          ];
        });
        return [label(0, middle + 4, shortened(this.store.panel.terms[term].label, left - 6)), bars];
      }),
    ];
  }

  /**
   * The terms that most set the two apart, from the one that pays the winner most. They keep their rows in a drag.
   * @param {number} most
   */
  chooseTerms(most) {
    const [winner, rival] = this.sides.map((it) => it.pay);
    const lead = (/** @type {number} */ term) => winner[term] - (rival?.[term] ?? 0);
    /** @type {number[]} */
    const paying = range(winner.length).filter((/** @type {number} */ term) =>
      this.sides.some(({ pay }) => Math.abs(pay[term]) > TOLERANCE),
    );
    this.decisive = paying.toSorted((a, b) => lead(b) - lead(a))[0];
    const telling = paying.sort((a, b) => Math.abs(lead(b)) - Math.abs(lead(a))).slice(0, most);
    const pair = this.sides
      .map((it) => it.label)
      .sort()
      .join();
    if (this.store.held && pair === this.pair) this.terms = [...new Set([...this.terms, ...telling])].slice(0, most);
    else this.terms = telling.sort((a, b) => winner[b] - winner[a]);
    this.pair = pair;
  }

  /**
   * @param {number} _
   * @param {number} up
   * @returns {Found | null}
   */
  find(_, up) {
    const term = this.terms[Math.floor(up / this.pitch)];
    if (term === undefined) return null;
    const rows = this.sides.map((it) => [it.label, amount(it.pay[term])]);
    return { title: this.store.panel.terms[term].label, rows, hint: "Click to go to its slider", term };
  }

  /** @param {Found | null} found */
  idOf(found) {
    return found?.title;
  }

  /** @param {Found | null} found */
  replay(found) {
    if (found) this.onChoose(found.term);
  }
}

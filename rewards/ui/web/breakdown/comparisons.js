// Two comparisons: the reward against the baseline, and one policy or episode against another.
import { amount, h, patch, setText } from "../dom.js";
import { TOLERANCE } from "../ranking.js";
import { explain } from "./explain.js";
import { Menu, Switch } from "./menu.js";
import { NEUTRAL, RowChart, addUp, largest } from "./row_chart.js";

/** @import { State } from "./breakdown.js" */
/** @import { SetView } from "./menu.js" */
/** @import { Row, Rows } from "./row_chart.js" */

const MOST_BUCKETS = 10;
const MOST_TERMS = 12;
const MOST_IN_A_SENTENCE = 4;

export class BaselineChart extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   */
  constructor(store, tooltip, reveal) {
    super("baseline", store, tooltip, reveal);
    setText(this.title, "What changed since the baseline?");
    this.controls.append(h("span", { class: "dashes" }), "Baseline");
  }

  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.mean];
  }

  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data, bulk, coefficients }) {
    const paid = this.store.byBucket(bulk.mean, 0, coefficients);
    /** @type {Map<string, Row>} By bucket. Either reward may have some that the other lacks. */
    const byName = new Map();
    for (const { name, label, color, was } of data.before)
      byName.set(name, { label, color, bars: [{ value: 0, was }] });
    for (const [at, { name, label, color }] of this.store.panel.buckets.entries()) {
      byName.set(name, { label, color, bars: [{ value: paid[at], was: byName.get(name)?.bars[0].was ?? 0 }] });
    }
    const all = [...byName.values()];
    const moves = all.map(({ bars: [{ value, was = 0 }] }) => Math.abs(value - was));
    const total = addUp(paid);
    const change = `${data.measure} went from ${amount(bulk.baseReturn)} to ${amount(total)}.`;
    const isSame = Math.max(...moves) <= TOLERANCE;
    const some = all.length > MOST_BUCKETS ? ` ${MOST_BUCKETS} of ${all.length} buckets.` : "";
    setText(this.finding, `${data.name}. ${isSame ? "Paid the same as at the baseline." : change}${some}`);
    const importance = moves.map((move, at) => move + 1e-12 * Math.abs(all[at].bars[0].value)); // size breaks ties
    const shown = largest(importance, MOST_BUCKETS); // not steady: the bucket that a drag moves must come in
    /** @type {Row} */
    const sum = { label: "Return", color: NEUTRAL, bars: [{ value: total, was: bulk.baseReturn }], kind: "total" };
    return {
      rows: [...all.filter((_, at) => shown.includes(at)), sum],
      scales: [{ title: data.measure, tellsWas: true }],
    };
  }
}

export class WhyChart extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   * @param {SetView} setView
   */
  constructor(store, tooltip, reveal, setView) {
    super("why", store, tooltip, reveal);
    setText(this.title, "Why does A outrank B?");
    this.kind = new Switch("radio", "Compare", (/** @type {string} */ kind) => setView({ compare: [kind] }));
    this.menus = ["A", "B"].map((label) => new Menu(label, setView));
    this.controls.append(this.kind.element);
    this.finding.before(h("div", { class: "choices" }, ...this.menus.map((menu) => menu.element)));
  }

  /** @param {any} data */
  update({ kinds, kind, rivals }) {
    this.kind.update(kinds, kind);
    this.menus.forEach((menu, at) => menu.update(rivals[at]?.menu));
  }

  /** @param {State} state */
  matrices({ bulk }) {
    return bulk.rivals;
  }

  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data, bulk, coefficients }) {
    if (!data.rivals.length) {
      setText(this.finding, "This needs two episodes to compare, and there is only one.");
      return { rows: [], scales: [] };
    }
    /** @type {{ name: string, paid: number[] }[]} */
    const rivals = data.rivals.map((/** @type {{ name: string }} */ { name }, /** @type {number} */ at) => ({
      name,
      paid: [...this.store.byTerm(bulk.rivals[at], 0, coefficients)],
    }));
    const [winner, loser] = rivals.sort((a, b) => addUp(b.paid) - addUp(a.paid));
    const differences = winner.paid.map((value, term) => value - loser.paid[term]);
    const { reasons, against } = explain(differences);
    const lead = addUp(differences);
    const sentence = [
      `${winner.name} leads ${loser.name} by ${amount(lead)}`,
      this.listed(" because of ", reasons, differences),
      this.listed(", despite ", against, differences),
      ".",
    ];
    const words = h("p", null, lead <= TOLERANCE ? "Neither does: they are paid the same." : sentence);
    patch(this.finding, [...words.childNodes]);
    /** @type {number[]} */
    const shown = largest(differences, MOST_TERMS);
    /** @type {Row[]} */
    const rows = shown
      .filter((term) => Math.abs(differences[term]) > TOLERANCE)
      .sort((a, b) => differences[b] - differences[a])
      .map((term) => {
        const isDecisive = reasons.includes(term) || against.includes(term);
        return { ...this.termRow(term, [{ value: differences[term] }]), kind: isDecisive ? undefined : "minor" };
      });
    return { rows, scales: [{ title: `Lead of ${winner.name}` }] };
  }

  /**
   * Such as "because of Speed (3), Fuel (2) and Time (1)", with the names in bold. Nothing if there are no terms.
   * @param {string} opening
   * @param {number[]} terms
   * @param {number[]} differences
   */
  listed(opening, terms, differences) {
    const items = terms
      .slice(0, MOST_IN_A_SENTENCE)
      .map((term) => [h("b", null, this.store.panel.terms[term].label), ` (${amount(differences[term])})`]);
    if (terms.length > items.length) items.push([`${terms.length - items.length} more`]);
    return items.map((item, at) => [at === 0 ? opening : at === items.length - 1 ? " and " : ", ", item]);
  }
}

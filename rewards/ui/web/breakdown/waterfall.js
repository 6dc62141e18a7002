// Where does the reward come from? Each bucket, then its terms, end to end, and the return that they add up to.
import { amount, h, plural, setText } from "../dom.js";
import { TOLERANCE } from "../ranking.js";
import { Menu, Switch } from "./menu.js";
import { MOST_ROWS, NEUTRAL, RowChart, addUp, largest } from "./row_chart.js";

/** @import { State } from "./breakdown.js" */
/** @import { SetView } from "./menu.js" */
/** @import { Row, Rows } from "./row_chart.js" */

export class Waterfall extends RowChart {
  /**
   * @param {any} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   * @param {SetView} setView
   */
  constructor(store, tooltip, reveal, setView) {
    super("waterfall", store, tooltip, reveal);
    this.setView = setView;
    /** @type {Set<string>} The buckets whose terms are shown, where there are too many to show them all. */
    this.opened = new Set();
    this.scope = new Switch("radio", "Break down", (/** @type {string} */ scope) => setView({ of: [scope] }));
    this.menu = new Menu("Break down", setView);
    this.choices = h("div", { class: "choices" }, this.scope.element, this.menu.element);
    this.finding.before(this.choices);
    setText(this.title, "Where does the reward come from?");
  }

  /**
   * @param {any} data
   * @param {unknown} _
   * @param {boolean} settled
   */
  update(data, _, settled) {
    this.choices.hidden = !data.scopes.length && !data.menu;
    this.menu.update(data.menu);
    if (!settled && this.state) return;
    this.scope.update(data.scopes, data.scope);
    this.opened = new Set(data.opened);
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
    const paid = this.store.byTerm(bulk.mean, 0, coefficients);
    const sums = this.store.byBucket(bulk.mean, 0, coefficients);
    const total = (this.total = addUp(sums));
    const kept = this.steady.get("buckets", () => inOrder(largest(sums)));
    /** @type {Row[]} */
    const rows = [];
    let level = 0;
    for (const bucket of kept) {
      rows.push(...this.bucketRows(bucket, level, sums[bucket], paid));
      level += sums[bucket];
    }
    if (kept.length < sums.length) {
      const label = plural(sums.length - kept.length, "smaller bucket");
      rows.push({ label, color: NEUTRAL, bars: [{ from: level, value: total - level }] });
    }
    const hasChanged = Math.abs(total - bulk.baseReturn) > TOLERANCE;
    const bar = { value: total, was: hasChanged ? bulk.baseReturn : undefined };
    rows.push({ label: data.curves ? "Total" : "Return", color: NEUTRAL, bars: [bar], kind: "total" });
    const before = hasChanged ? `, from ${amount(bulk.baseReturn)} at the baseline` : "";
    const subject = data.scope === "episode" ? "" : `${data.name}. `; // its menu names an episode
    setText(this.finding, `${subject}${data.measure} ${amount(total)}${before}.`);
    return { rows, scales: [{ title: data.measure }] };
  }

  /**
   * A bucket's row, and those of its terms if it is open.
   * @param {number} bucket
   * @param {number} from
   * @param {number} sum
   * @param {Float64Array} paid  by term
   * @returns {Row[]}
   */
  bucketRows(bucket, from, sum, paid) {
    /** @type {{ terms: { name: string, bucket: number }[], buckets: any[] }} */
    const { terms, buckets } = this.store.panel;
    const { name, label, color } = buckets[bucket];
    const members = [...terms.keys()].filter((term) => terms[term].bucket === bucket);
    const isAlone = members.length === 1 && terms[members[0]].name === name;
    const folds = terms.length > MOST_ROWS && members.length > 1;
    const isOpen = !isAlone && (terms.length <= MOST_ROWS || this.opened.has(name));
    const action = folds ? { bucket: name, isOpen } : { term: members[0] };
    /** @type {Row[]} */
    const rows = [{ label, color, bars: [{ from, value: sum }], ...action }];
    if (!isOpen) return rows;
    const shown = this.steady.get(`terms of ${name}`, () => inOrder(largest(members.map((term) => paid[term]))));
    let level = from;
    for (const term of shown.map((/** @type {number} */ at) => members[at])) {
      rows.push({ ...this.termRow(term, [{ from: level, value: paid[term] }]), kind: "part" });
      level += paid[term];
    }
    if (shown.length < members.length) {
      const rest = { from: level, value: from + sum - level };
      rows.push({ label: plural(members.length - shown.length, "smaller term"), color, bars: [rest], kind: "part" });
    }
    return rows;
  }

  /** @param {Row} row */
  activate(row) {
    if (!row.bucket) return super.activate(row);
    if (!this.opened.delete(row.bucket)) this.opened.add(row.bucket);
    this.setView({ open: [...this.opened] });
    this.store.onChange();
  }
}

/** @param {number[]} indices */
const inOrder = (indices) => indices.sort((a, b) => a - b);

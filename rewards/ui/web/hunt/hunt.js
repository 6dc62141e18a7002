// A hunt's behaviours beside the knobs: on each frame of a drag, which of them would win, and what pays it.
import { Tooltip, amount, eachFrame, h, setText } from "../dom.js";
import { Panel } from "../panel.js";
import { TOLERANCE } from "../ranking.js";
import { Store } from "../store.js";
import { contestOf } from "./contest.js";
import { FieldChart } from "./field_chart.js";
import { KindsChart } from "./kinds_chart.js";
import { PayChart } from "./pay_chart.js";

/** @import { Behaviour, Contest } from "./contest.js" */
/**
 * @typedef {object} Words  what this kind of hunt calls things
 * @property {string} title  of the chart of all behaviours
 * @property {string} outcome
 * @property {string} reaches  in the legend, those that reach the goal honestly
 * @property {string} others  and the rest
 * @property {string} undecided  why they are all on one side of the goal
 * @property {string} caveat
 * @property {string} click  what a click on a behaviour does
 */
/**
 * @typedef {object} HuntData
 * @property {object} panel
 * @property {Words} words
 * @property {boolean} ofTexts
 * @property {number} near  an honest winner's lead counts only past this share of its pay
 * @property {string | null} accused  the policy that the verdict calls an exploit
 * @property {string} hunt  the job's id
 * @property {string | null} shown  the policy that was chosen for the replay
 */
/**
 * @typedef {object} HuntBulk
 * @property {Behaviour[]} behaviours
 * @property {Float64Array} matrix  behaviours × features, as means over their episodes
 * @property {Float64Array} hunted  their mean returns under the reward that was hunted
 */
/** @typedef {{ data: HuntData, bulk: HuntBulk, coefficients: Float64Array, contest: Contest }} HuntState */

export class Hunt {
  /**
   * @param {HTMLElement} root
   * @param {(action: object) => void} send
   */
  constructor(root, send) {
    root.className = "desk hunt";
    const redraw = eachFrame(() => this.draw());
    const tooltip = new Tooltip(root);
    this.store = new Store(send, redraw);
    this.panel = new Panel(this.store, tooltip);
    this.pay = new PayChart(this.store, tooltip, (term) => this.panel.reveal(term));
    this.fields = [FieldChart, KindsChart].map((Kind) => new Kind(this.store, tooltip));
    this.charts = [this.fields[0], this.pay];
    this.name = h("b", { class: "winner-name" });
    this.goal = h("span", { class: "winner-goal" });
    this.figures = h("span", { class: "winner-figures" });
    this.doing = h("p", { class: "finding" });
    this.caveat = h("p", { class: "quiet" });
    const status = h("span", { role: "status" }, h("span", null, "Would win now:"), this.name, this.goal);
    const headline = h("p", { class: "headline" }, status, this.figures);
    this.banner = h("section", { class: "card winner" }, headline, this.doing, this.caveat);
    const all = [...this.fields, this.pay];
    const charts = all.map((chart) => chart.element);
    root.append(this.panel.element, h("div", { class: "contest" }, this.banner, charts));
    this.observer = new ResizeObserver(redraw);
    for (const chart of all) this.observer.observe(chart.plot.parentElement);
  }

  /**
   * @param {HuntData} data
   * @param {HuntBulk} bulk
   * @param {boolean} settled
   */
  update(data, bulk, settled) {
    const isNew = data.hunt !== this.data?.hunt;
    this.data = data;
    this.bulk = bulk;
    this.settled = settled;
    this.store.update(data.panel, settled);
    this.panel.update();
    this.charts[0] = this.fields[data.ofTexts ? 1 : 0];
    for (const field of this.fields) field.element.hidden = field !== this.charts[0];
    setText(this.caveat, data.words.caveat);
    this.draw();
    if (isNew && this.pay.decisive !== undefined) this.showSlider(this.pay.decisive);
  }

  /**
   * Scroll to a term's slider, and leave the keyboard with the replay.
   * @param {number} term
   */
  showSlider(term) {
    this.panel.reveal(term);
    this.panel.list.scrollTop += 6; // or a sliver of the term above shows
    this.panel.list.querySelector(":focus")?.blur();
  }

  draw() {
    const { data, bulk, store } = this;
    if (!data || !bulk) return;
    // Measuring forces a layout, and nothing changes size during a drag.
    if (!store.held) for (const chart of this.charts) chart.measure();
    const coefficients = store.coefficients();
    this.returns = store.totals(bulk.matrix, bulk.behaviours.length, coefficients);
    const contest = contestOf(bulk.behaviours, this.returns);
    this.announce(contest, data);
    this.panel.draw();
    this.banner.parentElement.classList.toggle("stale", store.known(bulk.matrix) !== null);
    for (const chart of this.charts) if (chart.width) chart.draw({ data, bulk, coefficients, contest });
  }

  /**
   * @param {Contest} contest
   * @param {HuntData} data
   */
  announce({ behaviours, returns, winner, rival, lead }, { words, near }) {
    const { label, description, outcome, reachesGoal, standing } = behaviours[winner];
    const figures = `Return ${amount(returns[winner])} · ${words.outcome} ${amount(outcome)}`;
    const span = returns[winner] - Math.min(...returns);
    const stake = returns[winner] > 0 ? Math.min(span, returns[winner]) : span;
    let [goal, verdict] = [reachesGoal ? "reached" : "missed", standing];
    if (rival === undefined) [goal, verdict] = ["unknown", words.undecided];
    else if (lead <= TOLERANCE) [goal, verdict] = ["tied", `Tied with “${behaviours[rival].label}”`];
    else if (reachesGoal && lead <= near * stake) {
      [goal, verdict] = ["missed", `Hardly ahead of “${behaviours[rival].label}”`];
    }
    this.banner.dataset.goal = goal;
    setText(this.name, label);
    setText(this.goal, verdict);
    setText(this.figures, figures);
    setText(this.doing, (this.doing.title = description));
  }

  destroy() {
    this.observer.disconnect();
  }
}

// The Breakdown page: the knobs, the waterfall, and a tab of other charts, which follow a drag frame by frame.
import { Tooltip, eachFrame, h, setText } from "../dom.js";
import { Standing } from "../groups/standing.js";
import { Panel } from "../panel.js";
import { TOLERANCE } from "../ranking.js";
import { Store } from "../store.js";
import { TrendChart } from "../trend/trend_chart.js";
import { BaselineChart, WhyChart } from "./comparisons.js";
import { GroupTable, InfluenceChart } from "./groups.js";
import { Filter, Switch } from "./menu.js";
import { SharesChart } from "./shares.js";
import { AcrossChart, StepsChart } from "./stacks.js";
import { EpisodeTable } from "./tables.js";
import { TermLines } from "./term_lines.js";
import { Waterfall } from "./waterfall.js";

/** @import { FilterData, SetView } from "./menu.js" */
/**
 * @typedef {object} State  what a card is drawn from
 * @property {any} data  from views/breakdown/page.py, as is the bulk. Both hold only what the tab on show needs
 * @property {any} bulk
 * @property {Float64Array} coefficients
 * @property {Float64Array} returns  of the episodes that the tab lists, if it lists any
 * @property {boolean} changed  whether the chart over training differs from the baseline
 * @property {string} [outcomeLabel]
 * @property {Standing | null} standing  of the groups, while a knob is moved
 */
/**
 * @typedef {object} Card  a chart or a table
 * @property {HTMLElement} element
 * @property {Element} plot
 * @property {number} width
 * @property {(data: any, bulk: any, settled: boolean) => void} update
 * @property {() => void} measure
 * @property {(state: State) => void} draw
 * @property {(state: State) => boolean} [isStale]  whether it lags behind the knobs. By default, when the store does
 * @property {(state: State) => Float64Array[]} [matrices]  it is stale, too, unless all of their rows are current
 */

export class Breakdown {
  /**
   * @param {HTMLElement} root
   * @param {(action: object) => void} send
   */
  constructor(root, send) {
    root.className = "desk breakdown";
    const redraw = eachFrame(() => this.draw());
    const tooltip = new Tooltip(root);
    const store = (this.store = new Store(send, redraw));
    this.panel = new Panel(store, tooltip);
    /** @type {SetView} */
    const setView = (params) => send({ type: "view", params });
    this.setView = setView;
    const reveal = (/** @type {number} */ term) => this.panel.reveal(term);
    /** @type {Record<string, () => any>} Each card is made when it is first shown. */
    this.makers = {
      waterfall: () => new Waterfall(store, tooltip, reveal, setView),
      across: () => new AcrossChart(store, tooltip),
      steps: () => new StepsChart(store, tooltip, setView),
      shares: () => new SharesChart(store, tooltip, reveal),
      trend: () => new TrendChart(store, tooltip),
      influence: () => new InfluenceChart(store, tooltip, reveal),
      groups: () => new GroupTable(store),
      baseline: () => new BaselineChart(store, tooltip, reveal),
      why: () => new WhyChart(store, tooltip, reveal, setView),
      table: () => new EpisodeTable(store),
      line: () => new TermLines(store, tooltip),
    };
    /** @type {Record<string, Card>} */
    this.cards = {};
    /** @type {Card[]} */
    this.shown = [];
    /** @type {Filter[]} */
    this.filters = [];
    this.tabs = new Switch("tab", "Charts", (/** @type {string} */ tab) => setView({ tab: [tab] }));
    this.filterRow = h("div", { class: "filters" });
    this.bar = h("div", { class: "top-bar" }, this.tabs.element, this.filterRow);
    this.beside = h("div", { class: "beside" });
    this.area = h("div", { class: "cards" }, this.beside);
    this.caveat = h("p", { class: "quiet caveat" });
    root.append(this.panel.element, h("div", { class: "parts" }, this.bar, this.area, this.caveat));
    this.observer = new ResizeObserver(redraw);
  }

  /**
   * @param {any} data
   * @param {any} bulk
   * @param {boolean} settled
   */
  update(data, bulk, settled) {
    this.data = data;
    this.bulk = bulk;
    this.store.update(data.panel, settled);
    this.panel.update();
    // Until Python has answered, the controls keep what the user has made of them.
    if (settled || this.settled === undefined) this.updateBar();
    this.settled = settled;
    this.arrange();
    setText(this.caveat, [...data.notes, ...data.caveats].join(" "));
    for (const card of this.shown) card.update(data, bulk, settled);
    this.draw();
  }

  updateBar() {
    /** @type {{ tabs: [string, string][], tab: string, filters: FilterData[] }} */
    const { tabs, tab, filters } = this.data;
    this.bar.hidden = !tabs.length;
    this.tabs.update(tabs, tab);
    if (String(filters.map((filter) => filter.key)) !== String(this.filters.map((filter) => filter.data.key))) {
      this.filters = filters.map((filter) => new Filter(filter, this.setView));
      this.filterRow.replaceChildren(...this.filters.map((filter) => filter.element));
    }
    filters.forEach((filter, at) => this.filters[at].update(filter));
  }

  /** @returns {string[]} The cards that the data is for. */
  wanted() {
    const { data, bulk } = this;
    if (!bulk.mean) return [];
    if (bulk.table) return ["table"];
    if (data.tab === "groups") return ["waterfall", "influence", "groups"];
    if (data.tab === "compare") return ["waterfall", "baseline", "why"];
    return ["waterfall", ...["across", "steps", "shares", "line", "trend"].filter((name) => bulk[name])];
  }

  arrange() {
    const names = this.wanted();
    if (String(names) === this.arranged) return;
    this.arranged = String(names);
    this.shown = names.map((name) => (this.cards[name] ??= this.makers[name]()));
    this.observer.disconnect();
    for (const card of this.shown) this.observer.observe(/** @type {Element} */ (card.plot.parentElement));
    const { waterfall } = this.cards;
    const others = this.shown.filter((card) => card !== waterfall).map((card) => card.element);
    this.beside.replaceChildren(...(others.length ? others : [this.invitation()]));
    // It is left in place, and so keeps its scroll and the keyboard.
    if (!names.includes("waterfall")) waterfall?.element.remove();
    else if (!waterfall.element.parentNode) this.area.prepend(waterfall.element);
  }

  /** What stands in for a tab that has nothing to draw. */
  invitation() {
    const noFilters = () => Object.fromEntries(this.filters.map((filter) => [filter.data.key, []]));
    const [text, action, params] = this.bulk.mean
      ? ["These episodes tell no order of training.", "Line them up as recorded", () => ({ along: ["episode"] })]
      : ["No episode has all of these labels.", "Remove the filters", noFilters];
    const button = h("button", { type: "button", onclick: () => this.setView(params()) }, action);
    return h("div", { class: "card invitation" }, h("p", null, text), button);
  }

  draw() {
    const { data, store } = this;
    if (!data) return;
    // Measuring forces a layout, and nothing changes size during a drag.
    if (!store.held) for (const card of this.shown) card.measure();
    const state = this.stateOf(store.coefficients());
    this.returns = state.returns;
    for (const card of this.shown) {
      if (card.width) card.draw(state);
      const hasGaps = card.matrices?.(state).some((matrix) => store.known(matrix)?.includes(0));
      card.element.classList.toggle("lagging", Boolean(hasGaps || (card.isStale?.(state) ?? store.behind)));
    }
    this.area.classList.toggle("catching-up", store.behind || !store.held);
    this.panel.draw(); // last, since it tells whether the charts rest on a sample
  }

  /**
   * @param {Float64Array} coefficients
   * @returns {State}
   */
  stateOf(coefficients) {
    const { data, bulk, store } = this;
    const { trend } = bulk;
    const episodes = bulk.across ?? bulk.table;
    const returns = episodes ? store.totals(episodes.matrix, episodes.ids.length, coefficients) : new Float64Array();
    /** @type {Float64Array} */
    const along = trend ? store.totals(trend.matrix, trend.at.length, coefficients) : new Float64Array();
    const changed = along.some((value, point) => Math.abs(value - trend.baseReturns[point]) > TOLERANCE);
    const outcomeLabel = new Map(data.outcomeOptions).get(data.outcome);
    const hasMoved = bulk.cohort && store.moved.length > 0;
    const standing = hasMoved ? new Standing(store, bulk.cohort, data.groups.rule, coefficients) : null;
    return { data, bulk, coefficients, returns, changed, outcomeLabel, standing };
  }

  destroy() {
    this.observer.disconnect();
  }
}

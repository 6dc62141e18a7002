// The mixer: the knob panel beside charts that follow it frame by frame.
import { CeilingChart } from "./ceiling_chart.js";
import { CurvesChart } from "./curves_chart.js";
import { Tooltip, eachFrame, h, setText } from "./dom.js";
import { chartedBulk } from "./drag/charted.js";
import { GoalChart } from "./goal_chart.js";
import { FairnessChart, PushChart, SpreadChart } from "./group_charts.js";
import { MovesChart } from "./moves_chart.js";
import { PaidChart } from "./paid_chart.js";
import { Panel } from "./panel.js";
import { TOLERANCE } from "./ranking.js";
import { Store } from "./store.js";
import { TrendChart } from "./trend/trend_chart.js";

const RESCORED = "These are recorded episodes, re-scored. An agent trained on the new reward may behave differently.";
const REWEIGHTED = "These are logged means, re-weighted. Training on the new reward may go differently.";
const NO_TERMS = "Only the total is known. To shape it, write terms over the log's other columns.";

export class Mixer {
  constructor(root, send) {
    root.className = "desk mixer";
    const redraw = eachFrame(() => this.draw());
    const tooltip = new Tooltip(root);
    this.store = new Store(send, redraw);
    this.panel = new Panel(this.store, tooltip, true);
    this.invitation = h(
      "div",
      { class: "invitation" },
      h("p", null, NO_TERMS),
      h("button", { type: "button", onclick: () => send({ type: "write_terms" }) }, "Write terms"),
    );
    const kinds = [
      PaidChart,
      GoalChart,
      MovesChart,
      CeilingChart,
      SpreadChart,
      PushChart,
      FairnessChart,
      TrendChart,
      CurvesChart,
    ];
    this.charts = kinds.map((Kind) => new Kind(this.store, tooltip));
    // Two charts can share a place. Each has a button that brings the other forward.
    const [paid, goal, moves, , , pushes, fairness] = this.charts;
    this.behind = new Set([goal, moves]);
    this.switches = [
      [goal, fairness, "Fairness"],
      [fairness, goal, "Returns"],
      [moves, pushes, "Advantages"],
      [pushes, moves, "Ranks"],
    ].map(([chart, other, text]) => {
      const onclick = () => {
        this.behind.add(chart).delete(other);
        this.arrange();
        this.draw();
      };
      return chart.controls.appendChild(h("button", { class: "small", type: "button", onclick }, text));
    });
    // A run that tells no order of training has no such chart until the user asks for it.
    const lineUp = () => send({ type: "view", key: "along", value: "episode" });
    this.lineUp = h("button", { class: "small", type: "button", onclick: lineUp }, "Over training");
    paid.element.firstChild.append(this.lineUp);
    this.caveat = h("p", { class: "quiet caveat" });
    this.area = h("div", { class: "charts" });
    root.append(this.panel.element, this.area);
    this.observer = new ResizeObserver(redraw);
    for (const chart of this.charts) this.observer.observe(chart.plot.parentElement);
  }

  arrange() {
    const { data } = this;
    const [paid, goal, moves, ceiling, spread, pushes, fairness, trend, curves] = this.charts;
    const second = data.fairness && !this.behind.has(fairness) ? fairness : goal;
    const third = data.groups && !this.behind.has(pushes) ? pushes : moves;
    const beside = this.bulk.trend ? [trend] : this.bulk.training ? [curves] : [];
    const rows = data.curves
      ? [[curves], ...(this.bulk.trend && (data.outcomeOptions.length || this.bulk.trend.length) ? [[trend]] : [])]
      : [
          ...(data.ceiling ? [[ceiling]] : []),
          ...(data.groups
            ? [[paid, second], [spread, third], ...(this.bulk.trend ? [[trend]] : [])]
            : [
                [paid, ...beside],
                [second, third],
              ]),
        ];
    this.lineUp.hidden = Boolean(this.bulk.trend) || !data.alongOptions.length;
    this.switches.forEach((button, at) => (button.hidden = !(at < 2 ? data.fairness : data.groups)));
    if (rows.flat().length === this.shown?.length && rows.flat().every((chart, at) => chart === this.shown[at])) return;
    this.shown = rows.flat();
    this.area.replaceChildren(
      ...rows.map((row) =>
        h(
          "div",
          { class: "chart-row" },
          row.map((it) => it.element),
        ),
      ),
      this.caveat,
    );
  }

  update(data, bulk, settled) {
    Object.assign(this, { data, bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    if (!data.lacksTerms) this.invitation.remove();
    else if (!this.invitation.parentNode) this.panel.list.append(this.invitation);
    this.arrange();
    setText(this.caveat, [...data.caveats, data.curves ? REWEIGHTED : RESCORED].join(" "));
    this.charted = null;
    this.draw();
  }

  draw() {
    const { data, store } = this;
    if (!data) return;
    const bulk = chartedBulk(store, this.bulk);
    if (bulk.ids !== this.charted) for (const chart of this.charts) chart.update(data, bulk);
    this.charted = bulk.ids;
    // Measuring forces a layout, and nothing changes size during a drag.
    if (!store.held) for (const chart of this.shown) chart.measure();
    const coefficients = store.coefficients();
    const returns = (this.returns = store.totals(bulk.matrix, bulk.ids.length, coefficients));
    const changed = returns.some((value, index) => Math.abs(value - bulk.baseReturns[index]) > TOLERANCE);
    const outcomeLabel = data.outcomeOptions.find(([name]) => name === data.outcome)?.[1];
    this.fadeOutdated(bulk);
    this.panel.draw();
    for (const chart of this.shown) {
      if (chart.width) chart.draw({ data, bulk, coefficients, returns, changed, outcomeLabel });
    }
  }

  /** Nothing follows a knob that needs Python. Nor does a bar with no episode in the sample, or another split's curve. */
  fadeOutdated({ matrix, matrixMeans, training }) {
    const { store, data } = this;
    const [paid, curves] = [this.charts[0], this.charts.at(-1)];
    const lacksBar = data.by !== "episode" && store.known(matrixMeans) !== null;
    const isLeftOut = training?.beside.some((it) => it.matrix) ? store.reshaped : store.known(matrix) !== null;
    for (const chart of this.shown) {
      const isOutdated = store.behind || (chart === paid && lacksBar) || (chart === curves && isLeftOut);
      chart.element.classList.toggle("outdated", isOutdated);
    }
  }

  destroy() {
    this.observer.disconnect();
  }
}

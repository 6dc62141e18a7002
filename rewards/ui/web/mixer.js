// The mixer: the knob panel beside three charts that follow it frame by frame.
import { Tooltip, eachFrame, h } from "./dom.js";
import { GoalChart } from "./goal_chart.js";
import { MovesChart } from "./moves_chart.js";
import { PaidChart } from "./paid_chart.js";
import { Panel } from "./panel.js";
import { TOLERANCE } from "./ranking.js";
import { Store } from "./store.js";

export class Mixer {
  constructor(root, send) {
    root.className = "desk mixer";
    const redraw = eachFrame(() => this.draw());
    const tooltip = new Tooltip(root);
    this.store = new Store(send, redraw);
    this.panel = new Panel(this.store, tooltip);
    this.charts = [PaidChart, GoalChart, MovesChart].map((Kind) => new Kind(this.store, tooltip));
    const caveat = h(
      "p",
      { class: "quiet caveat" },
      "These are recorded episodes, re-scored. An agent trained on the new reward may behave differently.",
    );
    root.append(
      this.panel.element,
      h(
        "div",
        { class: "charts" },
        this.charts.map((chart) => chart.element),
        caveat,
      ),
    );
    this.observer = new ResizeObserver(redraw);
    for (const chart of this.charts) this.observer.observe(chart.plot.parentElement);
  }

  update(data, bulk, settled) {
    Object.assign(this, { data, bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    for (const chart of this.charts) chart.update(data, bulk);
    this.draw();
  }

  draw() {
    const { data, bulk, store } = this;
    if (!data) return;
    for (const chart of this.charts) chart.measure();
    const coefficients = store.coefficients();
    const returns = (this.returns = store.totals(bulk.matrix, bulk.ids.length, coefficients));
    const changed = returns.some((value, index) => Math.abs(value - bulk.baseReturns[index]) > TOLERANCE);
    const outcomeLabel = data.outcomeOptions.find(([name]) => name === data.outcome)?.[1];
    this.panel.draw();
    for (const chart of this.charts) {
      if (chart.width) chart.draw({ data, bulk, coefficients, returns, changed, outcomeLabel });
    }
  }

  destroy() {
    this.observer.disconnect();
  }
}

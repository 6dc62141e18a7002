// The player: one episode on a timeline, what each step was paid, and the knobs that paid it.
import { markKey } from "./axes.js";
import { Tooltip, eachFrame, h, range, setText, signed, swatch, whole } from "./dom.js";
import { Panel } from "./panel.js";
import { TOLERANCE, bestFirst } from "./ranking.js";
import { Store } from "./store.js";
import { Timeline } from "./timeline.js";
import { Transport } from "./transport.js";

/** The steps whose reward stands furthest from the usual one: at most a twentieth of them, or twelve. */
function largeRewards(rewards) {
  const usual = rewards.toSorted()[rewards.length >> 1];
  const distances = rewards.map((reward) => Math.abs(reward - usual));
  const order = [...bestFirst(distances)];
  const last = order[Math.min(order.length, Math.max(12, Math.ceil(order.length / 20))) - 1];
  const least = Math.max(distances[order[0]] / 10, distances[last], 2 * TOLERANCE) - TOLERANCE;
  return range(rewards.length).filter((step) => distances[step] >= least);
}

export class Player {
  constructor(root, send) {
    root.className = "desk player";
    const redraw = eachFrame(() => this.draw());
    this.tooltip = new Tooltip(root);
    this.store = new Store(send, redraw);
    this.panel = new Panel(this.store, this.tooltip);
    this.transport = new Transport({
      onMove: () => this.showStep(),
      onRest: () => send({ type: "view", key: "step", value: this.bulk.steps[this.transport.step] }),
      large: () => largeRewards(this.rewards),
    });
    const seek = (step) => this.transport.nudge(step - this.transport.step);
    this.timeline = new Timeline(this.store, seek, (event, step) => this.hover(event, step));
    this.total = h("b", { class: "total" });
    this.event = h("p", { class: "finding" });
    this.paid = h("div", { class: "paid-terms" });
    this.legend = h("div", { class: "legend" });
    const now = h(
      "section",
      { class: "card now" },
      h("header", null, h("h3", null, "Paid on this step"), this.total),
      this.event,
      this.paid,
    );
    root.append(
      h("div", { class: "side" }, now, this.panel.element),
      h("section", { class: "card stage" }, this.transport.element, this.timeline.element, this.legend),
    );
    this.observer = new ResizeObserver(redraw);
    this.observer.observe(this.timeline.element);
  }

  update(data, bulk, settled) {
    Object.assign(this, { bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    const clip = JSON.stringify([data.clip, bulk.steps.length]);
    if (clip !== this.clip) this.transport.load(bulk.steps.length, data.start); // else the playhead stays
    this.clip = clip;
    const { buckets } = data.panel;
    const entries = [
      ...Object.values(bulk.legend).map(({ shape, color, label }) => [markKey(shape, { fill: color }), label]),
      ...buckets.slice(0, 10).map(({ color, label }) => [swatch(color), label]),
      ...(buckets.length > 10 ? [[`and ${buckets.length - 10} more`]] : []),
    ];
    this.legend.replaceChildren(...entries.map((entry) => h("span", null, entry)));
    this.draw();
  }

  draw() {
    const { bulk, store } = this;
    if (!bulk) return;
    const coefficients = (this.coefficients = store.coefficients());
    const rewards = (this.rewards = store.totals(bulk.matrix, bulk.steps.length, coefficients));
    let [sum] = store.totals(bulk.earlier, 1, coefficients);
    const running = (this.running = rewards.map((reward, step) => (sum += reward * bulk.discounts[step])));
    const changed = running.some((value, step) => Math.abs(value - bulk.baseRunning[step]) > TOLERANCE);
    this.timeline.draw({ bulk, coefficients, rewards, running, changed });
    this.panel.draw();
    this.showStep();
  }

  /** The terms that paid on a step, largest first. */
  payments(step) {
    const { terms, buckets } = this.store.panel;
    return [...this.store.byTerm(this.bulk.matrix, step, this.coefficients)]
      .map((value, index) => ({ index, value, label: terms[index].label, color: buckets[terms[index].bucket].color }))
      .filter(({ value }) => Math.abs(value) > 1e-12)
      .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  }

  stepName(step) {
    return [`Step ${whole(this.bulk.steps[step])}`, this.bulk.clock[step]].filter(Boolean).join(" · ");
  }

  showStep() {
    const { step } = this.transport;
    const payments = this.payments(step);
    this.timeline.point(step);
    this.transport.showPosition(this.stepName(step));
    setText(this.total, signed(this.rewards[step]));
    setText(
      this.event,
      this.bulk.events[step] ?? (payments.length ? "" : "Nothing. Press N for the next large reward."),
    );
    this.paid.replaceChildren(
      ...payments.map(({ index, value, label, color }) =>
        h(
          "button",
          { class: "plain line", type: "button", title: "Go to its slider", onclick: () => this.panel.reveal(index) },
          swatch(color),
          h("span", null, label),
          h("b", null, signed(value)),
        ),
      ),
    );
    this.panel.highlight((index) => payments.some((payment) => payment.index === index));
  }

  hover(event, step) {
    if (step === null) return this.tooltip.hide();
    const rows = this.payments(step)
      .slice(0, 8)
      .map(({ label, value, color }) => [label, signed(value), color]);
    const readings = this.timeline
      .readings(step)
      .map((lines, lane) => [
        this.timeline.lanes[lane].label,
        lines.map((it) => it.filter(Boolean).join(" ")).join(", "),
      ]);
    this.tooltip.show(event, this.stepName(step), [...readings, ...rows], this.bulk.events[step]);
  }

  destroy() {
    this.transport.destroy();
    this.observer.disconnect();
  }
}

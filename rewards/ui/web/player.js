// The player: an episode on a timeline, what each step was paid, and the knobs that paid it.
// A track is one agent's steps. This view has one, or two side by side; the arena, which extends it, has several.
import { Tooltip, eachFrame, h, range, setText, signed, swatch, whole } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { Panel } from "./panel.js";
import { TOLERANCE, bestFirst } from "./ranking.js";
import { EpisodeView } from "./signals/episode_view.js";
import { Store } from "./store.js";
import { timelineLegend } from "./timeline.js";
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
      onRest: () => send({ type: "view", key: "step", value: this.steps[this.transport.step] }),
      large: () => largeRewards(this.track.rewards),
    });
    this.chosen = 0; // which of two episodes side by side was last clicked
    this.episodes = range(2).map((index) => {
      const seek = (step) => {
        this.tooltip.hide();
        this.chosen = index;
        this.transport.nudge(step - this.transport.step);
      };
      return new EpisodeView(this.store, seek, (event, step) => this.hover(event, step, index));
    });
    this.timeline = this.episodes[0].timeline;
    this.row = h("div", { class: "episodes" }, this.episodes[0].element);
    this.idleText = "Nothing. Press N for the next large reward.";
    this.heading = h("h3", null, "Paid on this step");
    this.total = h("b", { class: "total", title: "Paid on this step" });
    this.event = h("p", { class: "finding" });
    this.paid = h("div", { class: "paid-terms" });
    this.legend = h("div", { class: "legend" });
    const now = h("section", { class: "card now" }, h("header", null, this.heading, this.total), this.event, this.paid);
    root.append(
      h("div", { class: "side" }, now, this.panel.element),
      h("section", { class: "card stage" }, this.transport.element, this.row, this.legend),
    );
    this.observer = new ResizeObserver(redraw);
    for (const { timeline } of this.episodes) this.observer.observe(timeline.element);
  }

  /** The track whose step is spelt out beside the timeline. */
  get track() {
    return this.tracks[this.side];
  }

  /** Of two episodes side by side, the chosen one until it is over, and then the other. */
  get side() {
    return this.transport.step < this.bulk.tracks[this.chosen].steps.length ? this.chosen : 1 - this.chosen;
  }

  /** Which tracks get a bucket strip, and which a line of their return so far. */
  charted(index) {
    const track = this.tracks[index];
    return { strips: [{ track, label: "Reward on this step" }], returns: [{ track }] };
  }

  update(data, bulk, settled) {
    Object.assign(this, { bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    this.charts = bulk.beside ? [bulk, bulk.beside] : [bulk];
    this.chosen = Math.min(this.chosen, this.charts.length - 1);
    this.row.classList.toggle("paired", Boolean(bulk.beside));
    if (!bulk.beside) this.episodes[1].element.remove();
    else if (this.row.children.length < 2) this.row.append(this.episodes[1].element);
    this.steps = bulk.tracks.map((track) => track.steps).reduce((a, b) => (b.length > a.length ? b : a));
    const clip = JSON.stringify(data.clip);
    if (clip === this.clip)
      this.transport.resize(this.steps.length); // the playhead stays
    else this.transport.load(this.steps.length, data.start === null ? 0 : this.steps.indexOf(+data.start));
    this.clip = clip;
    this.legend.replaceChildren(...timelineLegend(bulk.legend, data.panel.buckets));
    this.draw();
  }

  draw() {
    const { bulk, store, steps } = this;
    if (!bulk) return;
    const coefficients = (this.coefficients = store.coefficients());
    this.tracks = bulk.tracks.map((track) => {
      const rewards = store.totals(track.matrix, track.steps.length, coefficients);
      let [sum] = store.totals(track.earlier, 1, coefficients);
      const discounts = store.discounts(track);
      const running = rewards.map((reward, step) => (sum += reward * discounts[step]));
      const changed = running.some((value, step) => Math.abs(value - track.baseRunning[step]) > TOLERANCE);
      return { ...track, rewards, running, changed };
    });
    this.charts.forEach((charts, index) => {
      const peer = bulk.beside && { ...this.charts[1 - index], track: this.tracks[1 - index] };
      this.episodes[index].draw({ bulk: charts, steps, coefficients, peer, ...this.charted(index) });
    });
    this.panel.draw();
    this.showStep();
  }

  /** The terms that paid on a step, largest first. */
  payments(step, track = this.track) {
    const { terms, buckets } = this.store.panel;
    return [...this.store.byTerm(track.matrix, step, this.coefficients)]
      .map((value, index) => ({ index, value, label: terms[index].label, color: buckets[terms[index].bucket].color }))
      .filter(({ value }) => Math.abs(value) > 1e-12)
      .sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  }

  stepName(step) {
    return [`Step ${whole(this.steps[step])}`, this.track.clock[step]].filter(Boolean).join(" · ");
  }

  showStep() {
    const { step } = this.transport;
    const { rewards, events } = this.track;
    const payments = this.payments(step);
    const nothing = step < rewards.length ? this.idleText : "This episode is over.";
    this.charts.forEach((_, index) => this.episodes[index].point(step));
    setText(this.heading, this.bulk.beside ? this.charts[this.side].title : "Paid on this step");
    this.transport.showPosition(this.stepName(step));
    const format = columnFormat([rewards[step], ...payments.map(({ value }) => value)], { signed: true });
    setText(this.total, format(rewards[step]));
    setText(this.event, events[step] || (payments.length ? "" : nothing));
    const line = ({ index, value, label, color }) => {
      const attributes = { class: "plain line", type: "button", title: `Paid ${signed(value)}. Go to its slider` };
      const onclick = () => this.panel.reveal(index);
      return h(
        "button",
        { ...attributes, onclick },
        swatch(color),
        h("span", null, label),
        h("b", null, format(value)),
      );
    };
    this.paid.replaceChildren(...payments.map(line));
    this.panel.highlight((index) => payments.some((payment) => payment.index === index));
  }

  hover(event, step, index) {
    if (step === null) return this.tooltip.hide();
    const { timeline } = this.episodes[index];
    const elements = timeline.readingsUnder(event, step);
    if (elements) return this.tooltip.show(event, this.stepName(step), elements.rows, elements.hint);
    const track = this.bulk.beside ? this.tracks[index] : this.track;
    const paid = this.payments(step, track).map(({ label, value, color }) => [label, signed(value), color]);
    const readings = timeline
      .readings(step)
      .flatMap((lines, lane) => lines.map(([name, value]) => [name || timeline.lanes[lane].label, value]));
    this.tooltip.show(event, this.stepName(step), [...readings, ...paid.slice(0, 8)], track.events[step]);
  }

  destroy() {
    this.transport.destroy();
    this.observer.disconnect();
  }
}

// Two replays side by side on one playhead, for judging which is better.
import { Tooltip, eachFrame, h, setText, whole } from "./dom.js";
import { Film } from "./film.js";
import { MapView, mapTheme } from "./map_view.js";
import { EpisodeView } from "./signals/episode_view.js";
import { Store } from "./store.js";
import { timelineLegend } from "./timeline.js";
import { Transport } from "./transport.js";

const MAP_STEPS_A_SECOND = 10;

export class Duel {
  constructor(root, send) {
    root.className = "desk duel";
    Object.assign(this, { root, sides: [], store: new Store(send, () => {}), tooltip: new Tooltip(root) });
    this.transport = new Transport({ onMove: () => this.showStep(), onRest: () => {}, large: () => this.eventful() });
    this.transport.onFrame = () => this.drawMaps();
    this.plainPace = this.transport.pace;
    this.sheet = h("style");
    this.pair = h("div", { class: "pair" });
    this.legend = h("div", { class: "legend" });
    root.append(this.sheet, this.transport.element, this.pair, this.legend);
    this.observer = new ResizeObserver(eachFrame(() => this.draw()));
    this.observer.observe(this.pair);
  }

  update(data, bulk, settled) {
    this.settled = settled;
    this.store.update(data.panel, settled);
    if (bulk !== this.bulk) this.build(bulk);
    const clip = JSON.stringify(data.clip);
    if (clip !== this.clip) this.transport.load(this.steps.length, bulk.sides[0].film ? 0 : this.steps.length - 1);
    this.clip = clip;
    const marks = { ...bulk.sides[0].legend, ...bulk.sides[1].legend };
    this.legend.replaceChildren(...timelineLegend(marks, data.panel.buckets));
    this.draw();
  }

  build(bulk) {
    this.bulk = bulk;
    setText(this.sheet, bulk.styles);
    this.sides = bulk.sides.map((side) => {
      const seek = (step) => this.transport.nudge(step - this.transport.step);
      const parts = {
        map: side.film && new MapView(this.tooltip, () => {}),
        episode: new EpisodeView(this.store, seek, () => {}),
        event: h("p", { class: "finding" }),
      };
      const title = h("h3", { title: side.title }, side.title);
      const children = [title, parts.map?.element, parts.event, parts.episode.element];
      return { ...side, ...parts, film: side.film && new Film(side.film), element: h("section", null, children) };
    });
    this.steps = this.sides.map((side) => side.track.steps).reduce((a, b) => (b.length > a.length ? b : a));
    this.transport.pace = bulk.sides[0].film ? () => MAP_STEPS_A_SECOND : this.plainPace;
    this.pair.replaceChildren(...this.sides.map((side) => side.element));
  }

  /** The steps on which something is told of either episode. */
  eventful() {
    return [...this.steps.keys()].filter((step) => this.sides.some((side) => side.track.events[step]));
  }

  draw() {
    if (!this.bulk) return;
    const coefficients = this.store.coefficients();
    const tracks = this.sides.map((side) => {
      const { matrix, steps, discounts } = side.track;
      const rewards = this.store.totals(matrix, steps.length, coefficients);
      let sum = 0;
      return { ...side.track, rewards, running: rewards.map((it, step) => (sum += it * discounts[step])) };
    });
    this.sides.forEach((side, index) => {
      const [track, other] = [tracks[index], this.sides[1 - index]];
      const alike = side.lanes.map((lane) => lane.label).join() === other.lanes.map((lane) => lane.label).join();
      const peer = alike ? { ...other, track: tracks[1 - index] } : null;
      const strips = [{ track, label: "Reward on this step" }];
      const charts = { ...side, title: null }; // the side has its own heading
      side.episode.draw({ bulk: charts, steps: track.steps, coefficients, peer, strips, returns: [{ track }] });
    });
    this.theme = mapTheme(this.root);
    this.showStep();
  }

  showStep() {
    const { step } = this.transport;
    this.transport.showPosition(`Step ${whole(this.steps[step])}`);
    for (const { track, episode, event } of this.sides) {
      episode.point(Math.min(step, track.steps.length - 1));
      setText(event, step < track.steps.length ? (track.events[step] ?? "") : "This episode is over.");
    }
    this.drawMaps();
  }

  drawMaps() {
    const { step, progress } = this.transport;
    for (const { map, film, track, roles } of this.sides.filter((side) => side.film)) {
      map.draw({
        film,
        frame: Math.min(step + 1, film.last),
        progress: step >= film.last ? 1 : progress,
        followed: track.agent,
        showView: true,
        zoom: false,
        rewards: [],
        roles: new Map(roles),
        theme: this.theme,
      });
    }
  }

  destroy() {
    this.transport.destroy();
    this.observer.disconnect();
  }
}

// All that is drawn of one episode: its timeline, and beside that its picture and its path, if it has them.
import { h, setText } from "../dom.js";
import { Timeline } from "../timeline.js";
import { PathChart } from "./path_chart.js";

/** @import { PathData } from "./path_chart.js" */
/** @typedef {{ rewards: Float64Array }} Track */
/** @typedef {{ title?: string | null, path?: PathData | null, images?: (string | null)[] }} Charts */

export class EpisodeView {
  /**
   * @param {{ held: string | null }} store  the knobs
   * @param {(step: number) => void} onSeek
   * @param {(event: PointerEvent, step: number | null) => void} onHover
   */
  constructor(store, onSeek, onHover) {
    this.store = store;
    this.timeline = new Timeline(store, onSeek, onHover);
    this.path = new PathChart(onSeek);
    this.title = h("h4", { hidden: true });
    this.picture = h("img", { class: "picture", alt: "The environment on this step", hidden: true });
    // A picture has no size until it has loaded, and the path takes the room that it leaves.
    this.picture.addEventListener("load", () => this.fitPath());
    this.place = h("div", { class: "episode-place", hidden: true }, this.picture, this.path.element);
    const charts = h("div", { class: "episode-charts" }, this.place, this.timeline.element);
    this.element = h("div", { class: "episode" }, this.title, charts);
    /** @type {Charts} */
    this.charts = {};
    this.step = 0;
    this.drawPath = () => {};
  }

  /**
   * @param {{ bulk: Charts, strips: { track: Track }[], peer?: (Charts & { track: Track }) | null }} state
   *   as the timeline takes it. A peer is the episode beside this one
   */
  draw(state) {
    const { bulk: charts, peer, strips } = state;
    const { path, title } = (this.charts = charts);
    this.title.hidden = !(peer && title);
    setText(this.title, title ?? "");
    this.picture.hidden = !charts.images?.length;
    this.path.element.hidden = !path;
    this.place.hidden = !path && !charts.images?.length && !peer?.images?.length; // two timelines stay level
    this.timeline.draw(state);
    this.drawPath = () => void (path && this.path.draw(path, strips[0].track.rewards, peer, Boolean(this.store.held)));
    this.drawPath();
  }

  fitPath() {
    if (!this.charts.path || this.path.fits()) return;
    this.drawPath();
    this.path.point(this.step);
  }

  /** @param {number} step  the playhead's */
  point(step) {
    this.step = step;
    this.timeline.point(step);
    if (this.charts.path) this.path.point(step);
    const image = this.charts.images?.findLast((picture, at) => picture && at <= step);
    if (image) this.picture.src = `data:image/jpeg;base64,${image}`;
  }
}

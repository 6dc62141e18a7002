// One scene: a title, a caption and up to three sliders, beside a chart or a replay.
import { Arena } from "./arena.js";
import { CeilingBars, PartsBars, RankingBars } from "./bars.js";
import { Caption, contenders } from "./caption.js";
import { CurvesChart } from "./curves_chart.js";
import { Tooltip, eachFrame, h, setText, whole } from "./dom.js";
import { chartedBulk } from "./drag/charted.js";
import { GoalChart } from "./goal_chart.js";
import { SpreadChart } from "./group_charts.js";
import { Knob } from "./knob.js";
import { Lineup } from "./lineup.js";
import { Player } from "./player.js";
import { TOLERANCE, bestFirst, closeRivals, margins } from "./ranking.js";
import { Store } from "./store.js";

const PLAYERS = { arena: Arena, lineup: Lineup, player: Player };
const BAR_VIEWS = { ranking: RankingBars, changes: RankingBars, parts: PartsBars, ceiling: CeilingBars };
const CHART_VIEWS = { goal: GoalChart, groups: SpreadChart, ranking: CurvesChart, changes: CurvesChart };
const MOST_LISTED = 5;

function shortList(items, line) {
  const more = items.length - MOST_LISTED;
  return [
    ...items.slice(0, MOST_LISTED).map(line),
    ...(more > 0 ? [h("li", { class: "rest" }, `and ${more} more`)] : []),
  ];
}

/** A sentence if the best-paid behaviour is not clearly ahead under the sliders, or else nothing. */
function doubtOfLead(state) {
  const { totals, name } = contenders(state, true);
  const [first, second] = bestFirst(totals);
  const [rival, ...others] = closeRivals(totals, margins(state.bulk, state.returns));
  if (rival === undefined || totals[first] - totals[second] <= TOLERANCE) return "";
  const more = others.length ? ` and ${whole(others.length)} more` : "";
  return `The lead of ${name(first)} over ${name(rival)}${more} may be chance.`;
}

export class Slide {
  /** It shows one scene for as long as it lives. */
  constructor(root, send, data) {
    root.className = `desk slide of-${data.view}`;
    Object.assign(this, { root, title: new Caption("h2", "headline"), caption: new Caption("p", "words") });
    const redraw = eachFrame(() => this.draw());
    this.figure = h("div", { class: "figure" });
    this.listing = h("ul", { class: "listing" });
    this.remark = h("p", { class: "quiet remark" });
    this.caution = h("p", { class: "flagged", hidden: true });
    this.scope = h("p", { class: "scope" });
    this.doubt = h("p", { class: "doubt" });
    this.notice = h("p", { class: "slide-notice", role: "status" });
    if (data.view === "replay") this.addPlayer(PLAYERS[data.figure.player], send, redraw);
    else this.addChart(data, (this.store = new Store(send, redraw)));
    Object.assign(this.store, { replays: false, returnName: "Reward" });
    this.knobs = data.sliders.map((name) => new Knob(this.store, name));
    const sliders = this.knobs.map((knob) => {
      const { label } = data.panel.knobs.find((it) => it.name === knob.name);
      return h("div", { class: "slider" }, h("span", { title: label }, label), knob.element);
    });
    this.sliders = h("div", { class: "sliders", hidden: !sliders.length }, sliders);
    const telling = (this.telling = h("div", { class: "telling" }, this.scope, this.title.element, this.caption.element));
    telling.append(this.doubt, this.caution);
    (sliders.length ? this.sliders : telling).append(this.notice);
    (data.view === "findings" ? this.figure : telling).append(this.listing);
    root.append(h("div", { class: "scene" }, telling, this.sliders, this.figure, this.remark));
    this.observer = new ResizeObserver(redraw);
    this.observer.observe(this.figure);
  }

  addPlayer(Kind, send, redraw) {
    const player = (this.player = new Kind(this.figure.appendChild(h("div")), send));
    player.panel.element.remove();
    player.idleText = "Nothing.";
    const drawPlayer = (this.store = player.store).onChange;
    this.store.onChange = () => (drawPlayer(), redraw());
  }

  addChart({ view, mix }, store) {
    const curves = mix.curves && BAR_VIEWS[view] === RankingBars;
    if (BAR_VIEWS[view] && !curves) this.bars = new BAR_VIEWS[view]();
    else if (CHART_VIEWS[view]) this.chart = new CHART_VIEWS[view](store, new Tooltip(this.root));
    else if (view === "compare") this.compared = this.figure.appendChild(h("div", { class: "compared" }));
    if (this.bars ?? this.chart) this.figure.append((this.bars ?? this.chart).element);
  }

  update(data, bulk, settled) {
    Object.assign(this, { data, bulk, settled });
    if (this.player) this.player.update({ ...data.figure, panel: data.panel }, bulk.clip, settled);
    else this.store.update(data.panel, settled);
    this.charted = null;
    if (this.compared) this.compared.innerHTML = data.figure.html; // Python has escaped every text in it
    this.title.update(data.title);
    this.caption.update(data.caption);
    setText(this.remark, data.remark);
    setText(this.scope, data.scope);
    setText(this.caution, data.caution ?? "");
    this.caution.hidden = !data.caution;
    if (!this.store.held) this.listing.replaceChildren(...this.listed(data.figure)); // or a slider could shift
    this.draw();
  }

  listed({ changes, findings, silenced = [] }) {
    const change = ({ what, before, after }) =>
      h("li", null, h("span", null, what), h("b", null, `${before} → ${after}`));
    const finding = ({ severity, title, message }) =>
      h("li", { class: `found ${severity}` }, h("b", null, title), h("span", null, message));
    if (!findings) return shortList(changes ?? [], change);
    const remarks = findings.length || silenced.length ? silenced : ["The checks found nothing."];
    return [...shortList(findings, finding), ...remarks.map((remark) => h("li", { class: "found" }, remark))];
  }

  draw() {
    const { data, store, chart } = this;
    if (!data) return;
    const { mix, cohort, subjects } = this.bulk;
    const bulk = { ...(mix && chartedBulk(store, mix)), cohort };
    if (bulk.ids !== this.charted) (chart ?? this.bars)?.update({ outcomeOptions: [] }, bulk);
    this.charted = bulk.ids;
    const coefficients = store.coefficients();
    const returns = (this.returns = mix ? store.totals(bulk.matrix, bulk.ids.length, coefficients) : []);
    const state = {
      ...data,
      data: { ...data.mix, ...data.figure },
      outcomeLabel: data.outcome,
      changed: returns.some((value, index) => Math.abs(value - bulk.baseReturns[index]) > TOLERANCE),
      store,
      bulk,
      subjects,
      coefficients,
      returns,
    };
    // A caption's length changes with its numbers. Its box doesn't while a slider under it is held.
    if (!store.held) this.telling.style.height = "";
    else this.telling.style.height ||= `${this.telling.offsetHeight}px`;
    this.telling.classList.toggle("fixed-height", Boolean(store.held));
    const outdated = data.panel.offline && store.moved.length; // Python lists the changes
    this.listing.style.visibility = outdated ? "hidden" : "";
    for (const part of [this.title, this.caption, this.bars, ...this.knobs]) part?.draw(state);
    if (this.bars instanceof RankingBars && data.mix.by !== "episode") setText(this.doubt, doubtOfLead(state));
    if (chart) {
      chart.zoom = Math.max(1, this.figure.clientWidth / 680);
      chart.measure();
      if (chart.width) chart.draw(state);
    }
    // Last, since it speaks of the numbers that were drawn.
    setText(this.notice, store.notice || (chart?.groups?.proviso ?? ""));
  }

  destroy() {
    this.observer.disconnect();
    this.player?.destroy();
  }
}

// Does reward track the goal? Return against outcome; with no outcome, the distribution of returns.
import {
  SHAPE_NAMES,
  SteadyRange,
  bottomAxis,
  extent,
  leftAxis,
  linear,
  markKey,
  marksPath,
  padded,
  ticks,
} from "./axes.js";
import { Chart } from "./chart.js";
import { amount, clamp, fixed, h, plural, range, setOptions, setText, svg, swatch, whole } from "./dom.js";
import { distinctive, toldApart } from "./figures/names.js";
import { alignment, alignmentCeiling } from "./ranking.js";

// Not the buckets' colours, and each with a shape of its own.
const GROUP_COLORS = [
  "#5b67e0",
  "#14a3a3",
  "#9a9a32",
  "#8b8f99",
  "#b06a3b",
  "#e0457b",
  "#a05fd0",
  "#4c9a52",
  "#e8820c",
  "#2fa8e8",
  "#b8324a",
];
const LEGEND_GROUPS = 10;
export const groupColor = (group) => GROUP_COLORS[group % GROUP_COLORS.length];
const CROWD = 1000; // more points than this are too small to have a shape, and dots on a canvas are far quicker to draw
const twoPlaces = (value) => (value === null ? "undefined" : fixed(value, 2));

/** The ceiling of an alignment, to stand right after it. Nothing if that is 1. */
function tiesAllow(returns, outcome) {
  const most = alignmentCeiling(returns, outcome) ?? 1;
  return most >= 0.995 ? "" : ` (ties allow ${twoPlaces(most)})`;
}

export class GoalChart extends Chart {
  constructor(store, tooltip) {
    super("goal", store, tooltip);
    this.outcome = this.select("Outcome", (name) => store.send({ type: "outcome", name }));
    this.span = new SteadyRange();
    this.canvas = this.plot.parentElement.appendChild(h("canvas", { hidden: true }));
    this.finding.title =
      "Kendall's tau-b: 1 if the reward orders every pair of episodes as the outcome does, −1 if it reverses them all.";
  }

  update(data, bulk) {
    setOptions(this.outcome, [["", "None"], ...data.outcomeOptions], data.outcome ?? "");
    this.baseAlignment = alignment(bulk.baseReturns, bulk.outcome);
    this.baseTies = tiesAllow(bulk.baseReturns, bulk.outcome);
  }

  render(state) {
    setText(this.title, state.outcomeLabel ? "Does reward track the goal?" : "How are returns spread?");
    this.canvas.hidden = !state.outcomeLabel || state.returns.length <= CROWD;
    const box = { left: 56, right: this.width - 8, top: 6, bottom: this.height - 36 };
    const span = this.span.next(padded(extent(state.returns)), this.store.held);
    return state.outcomeLabel ? this.scatter(state, box, span) : this.histogram(state, box, span);
  }

  scatter({ bulk, returns, outcomeLabel }, { left, right, top, bottom }, span) {
    const now = (this.alignment = alignment(returns, bulk.outcome));
    const sample = bulk.ids.length < bulk.total ? `, on a sample of ${whole(bulk.ids.length)}` : "";
    const ties = tiesAllow(returns, bulk.outcome);
    const base = `${twoPlaces(this.baseAlignment)} at the baseline${this.baseTies === ties ? "" : this.baseTies}`;
    if (bulk.total < 2) setText(this.finding, "Alignment needs two episodes or more.");
    else if (now === null && this.baseAlignment === null)
      setText(this.finding, "No alignment: the episodes share one outcome, or one return.");
    else if (bulk.outcomeIs && now > 1 - 1e-9)
      setText(this.finding, `No test of the reward: the outcome is just ${bulk.outcomeIs}.`);
    else if (bulk.outcomeIs)
      this.finding.replaceChildren(
        `The outcome is just ${bulk.outcomeIs}. Alignment with it: `,
        h("b", null, twoPlaces(now)),
        `${sample}.`,
      );
    else
      this.finding.replaceChildren(
        "Alignment ",
        h("b", null, twoPlaces(now)),
        ` now${ties}, ${base}${sample}.${ties || this.baseTies ? "" : " 1 is perfect."}`,
      );
    const x = linear(padded(extent(bulk.outcome)), [left, right]);
    const y = linear(span, [bottom, top]);
    const [across, up] = (this.points = [bulk.outcome.map(x), returns.map(y)]);
    const members = range(bulk.groups.length || 1).map(() => []);
    across.forEach((at, index) => Number.isFinite(at) && members[bulk.group?.[index] ?? 0].push(index));
    const pointsOf = (indices) => indices.map((index) => [across[index], up[index]]);
    const crowded = !this.canvas.hidden;
    if (crowded) this.paint(members);
    const groupShape = (group) => (crowded ? "square" : SHAPE_NAMES[group % SHAPE_NAMES.length]);
    this.setLegend(JSON.stringify(bulk.groups), () => [
      ...toldApart(distinctive(bulk.groups.map((it) => it.label)).slice(0, LEGEND_GROUPS), 190).map((name, group) => [
        markKey(groupShape(group), { fill: groupColor(group) }),
        name,
      ]),
      ...(bulk.groups.length > LEGEND_GROUPS ? [[null, `and ${bulk.groups.length - LEGEND_GROUPS} more`]] : []),
      ...(bulk.groups.length ? [] : [[markKey(groupShape(0), { fill: groupColor(0) }), "One episode"]]),
    ]);
    const radius = returns.length > 40 ? 3.2 : 4.5;
    return [
      bottomAxis(x, top, bottom, outcomeLabel),
      leftAxis(y, left, right, this.store.returnName),
      !crowded &&
        members.map((indices, group) => {
          const d = marksPath(groupShape(group), pointsOf(indices), radius);
          return svg("path", { class: "points", fill: groupColor(group), d });
        }),
    ];
  }

  paint(members) {
    const { canvas } = this;
    const scale = this.zoom * devicePixelRatio;
    const [width, height, size] = [this.width, this.height, 3].map((it) => Math.round(it * scale));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.globalAlpha = 0.8;
    const [across, up] = this.points;
    members.forEach((indices, group) => {
      pen.fillStyle = groupColor(group);
      for (const at of indices) pen.fillRect(((across[at] - 1) * scale) | 0, ((up[at] - 1) * scale) | 0, size, size);
    });
  }

  histogram({ bulk, returns, changed }, { left, right, top, bottom }, span) {
    const sample = bulk.ids.length < bulk.total ? `A sample of ${whole(bulk.ids.length)}. ` : "";
    const advice = this.store.panel.offline ? "" : "Choose an outcome to see whether the reward tracks it.";
    setText(this.finding, sample + advice);
    const x = linear(changed ? extent(span, padded(extent(bulk.baseReturns))) : span, [left, right]);
    const count = clamp(Math.round(2 * Math.sqrt(returns.length)), 8, 40);
    const width = (right - left) / count;
    const binned = (values) => {
      const bins = range(count).map(() => []);
      values.forEach((value, index) => bins[clamp(Math.floor((x(value) - left) / width), 0, count - 1)].push(index));
      return bins;
    };
    const [now, before] = [returns, bulk.baseReturns].map(binned);
    Object.assign(this, { points: null, bins: now, x, binWidth: width });
    const y = linear([0, 1.05 * Math.max(...[...now, ...before].map((bin) => bin.length))], [bottom, top]);
    const outline = before.map((bin, at) => `V${y(bin.length)}H${left + (at + 1) * width}`).join("");
    this.setLegend("histogram", () => [
      [swatch(groupColor(0)), "Now"],
      [h("span", { class: "dashes" }), "Baseline"],
    ]);
    return [
      bottomAxis(x, top, bottom, this.store.returnName),
      leftAxis(y, left, right, "Episodes", ticks(y, 44, 1)),
      now.map((bin, at) =>
        svg("rect", {
          class: "points",
          x: left + at * width + 1,
          width: width - 2,
          y: y(bin.length),
          height: bottom - y(bin.length),
          fill: groupColor(0),
        }),
      ),
      changed && svg("path", { class: "ghost-line", d: `M${left} ${bottom}${outline}V${bottom}` }),
    ];
  }

  find(x, y) {
    const { bulk, returns, outcomeLabel } = this.state;
    if (!this.points) {
      const at = Math.floor((x - this.x.from) / this.binWidth);
      if (!this.bins[at]?.length) return null;
      const [from, to] = [at, at + 1].map((edge) => amount(this.x.invert(this.x.from + edge * this.binWidth)));
      const [episode] = this.bins[at];
      return {
        title: plural(this.bins[at].length, bulk.noun),
        rows: [["Return", `${from} to ${to}`]],
        episode,
        hint: `Click to replay ${this.describe(episode)}`,
      };
    }
    let [episode, nearest] = [null, 14];
    const [across, up] = this.points;
    across.forEach((at, index) => {
      const distance = Math.hypot(at - x, up[index] - y);
      if (distance < nearest) [episode, nearest] = [index, distance];
    });
    if (episode === null) return null;
    const rows = [
      ["Return", returns],
      ["Baseline", bulk.baseReturns],
      [outcomeLabel, bulk.outcome],
    ];
    return {
      title: this.describe(episode),
      rows: rows.map(([name, values]) => [name, amount(values[episode])]),
      episode,
    };
  }
}

// Over training: the return and its buckets, the outcome and the length, each from exact means at every point.
import {
  SteadyRange,
  bottomAxis,
  extent,
  label,
  leftAxis,
  linear,
  markKey,
  marksPath,
  padded,
  shortened,
  ticks,
} from "../axes.js";
import { Chart } from "../chart.js";
import { amount, h, plural, setOptions, setText, svg, swatch } from "../dom.js";

/** @typedef {{ run: string, split: string, color: string, start: number, stop: number }} Track */
/** @typedef {{ split: string, at: Float64Array, values: Float64Array }} LoggedCurve */
/**
 * @typedef {object} TrendData  from views/over_training/trend.py. Its arrays have an entry, or a row, for each point
 * @property {string} axis
 * @property {[number, string][] | null} ticks  where the places only count names off
 * @property {Track[]} tracks
 * @property {Float64Array} at
 * @property {string[]} places
 * @property {Float64Array} sizes
 * @property {Float64Array} matrix
 * @property {Float64Array} baseReturns
 * @property {Float64Array | null} outcome
 * @property {Float64Array | null} length
 * @property {string} lengthUnit
 * @property {LoggedCurve[]} logged
 */
/** @typedef {{ title: string, values: Float64Array, isReturn?: boolean }} Panel */
/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

const INK = "var(--ink)";
const MOST_MARKS = 30; // a line of more points has none
const MOST_KEYS = 8;
const WIDE = 2.6; // a plot this many times as wide as high has its panels side by side
const MARGIN = { left: 46, right: 16, top: 18, bottom: 19, title: 16 };
/** @type {Record<string, string>} */
const SPLITS = { training: "Training", evaluation: "Evaluation" };
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });

/**
 * A box for each panel. The return, if it is there, comes first and gets the most room.
 * @param {Panel[]} panels
 * @param {number} width
 * @param {number} height
 * @returns {Box[]}
 */
function boxesOf(panels, width, height) {
  /** @type {(shares: number[], top: number, bottom: number) => Box[]} */
  const row = (shares, top, bottom) => {
    const unit = width / shares.reduce((sum, share) => sum + share, 0);
    let right = 0;
    return shares.map((share) => ({ left: right, right: (right += share * unit), top, bottom }));
  };
  const shares = panels.map((panel) => (panel.isReturn ? 1.6 : 1));
  if (width > WIDE * height || panels.length === 1 || !panels[0].isReturn) return row(shares, 0, height);
  return [...row([1], 0, 0.6 * height), ...row(shares.slice(1), 0.6 * height + 4, height)];
}

export class TrendChart extends Chart {
  /**
   * @param {any} store
   * @param {any} tooltip
   */
  constructor(store, tooltip) {
    super("trend", store, tooltip);
    this.along = this.select("Along", (/** @type {string} */ value) =>
      store.send({ type: "view", key: "along", value }),
    );
    this.outcome = this.select("Outcome", (/** @type {string} */ name) => store.send({ type: "outcome", name }));
    this.span = new SteadyRange();
    /** @type {{ box: Box, x: any, y: any, panel: Panel }[]} */
    this.drawn = [];
    this.returns = new Float64Array();
  }

  /** @param {any} data */
  update(data) {
    setOptions(this.along, data.alongOptions, data.along);
    setOptions(this.outcome, [["", "None"], ...data.outcomeOptions], data.outcome ?? "");
    this.along.parentElement.hidden = !data.alongOptions.length;
    this.outcome.parentElement.hidden = !data.curves || Boolean(data.panel.offline); // elsewhere another chart asks
  }

  /** @returns {TrendData} */
  get trend() {
    return this.state.bulk.trend;
  }

  /** @param {any} state */
  render({ data, coefficients, changed, outcomeLabel }) {
    const { at, matrix, tracks, outcome, length, lengthUnit, axis } = this.trend;
    const known = this.store.known(matrix);
    // The lines pass over a point that has no episode in a drag's sample.
    const ifKnown = (/** @type {number} */ value, /** @type {number} */ point) => (known?.[point] === 0 ? NaN : value);
    this.returns = this.store.totals(matrix, at.length, coefficients).map(ifKnown);
    /** @type {Panel[]} */
    const panels = data.curves ? [] : [{ title: "Mean return", values: this.returns, isReturn: true }];
    if (outcome) panels.push({ title: outcomeLabel, values: outcome });
    if (length) panels.push({ title: `Length in ${lengthUnit}`, values: length });
    const isAlone = tracks.every((track) => track.run === tracks[0].run);
    const { buckets } = this.store.panel;
    const shownBuckets = isAlone && !data.curves && buckets.length > 1 ? buckets : [];
    this.tell(panels);
    this.showLegend(isAlone, shownBuckets, changed && !data.curves);

    const boxes = boxesOf(panels, this.width, this.height - MARGIN.title);
    const rows = shownBuckets.length ? Array.from(at.keys()) : [];
    const paid = rows.map((row) => this.store.byBucket(matrix, row, coefficients));
    const parts = shownBuckets.map((/** @type {any} */ { color }, /** @type {number} */ bucket) => ({
      color,
      values: paid.map((row) => row[bucket]).map(ifKnown),
    }));
    this.drawn = [];
    return [
      panels.map((panel, index) => this.panel(panel, boxes[index], isAlone, panel.isReturn ? parts : [])),
      panels.length && label(this.width / 2, this.height - 4, axis, { class: "axis-title", "text-anchor": "middle" }),
    ];
  }

  /**
   * One quantity's axes and lines.
   * @param {Panel} panel
   * @param {Box} box
   * @param {boolean} isAlone  whether all tracks are of one training run
   * @param {{ color: string, values: number[] }[]} parts
   */
  panel(panel, box, isAlone, parts) {
    const { at, tracks, baseReturns } = this.trend;
    const logged = panel.isReturn ? this.trend.logged : [];
    const [left, right] = [box.left + MARGIN.left, box.right - MARGIN.right];
    const [top, bottom] = [box.top + MARGIN.top, box.bottom - MARGIN.bottom];
    const x = linear(padded(extent(at, ...this.trend.logged.map((it) => it.at)), 0.02), [left, right]);
    const beside = panel.isReturn ? [baseReturns, ...[...parts, ...logged].map((it) => it.values)] : [];
    const heights = padded(extent(panel.values, ...beside), 0.08);
    const y = linear(panel.isReturn ? this.span.next(heights, this.store.held) : heights, [bottom, top]);
    this.drawn.push({ box, x, y, panel });

    /** @type {(places: ArrayLike<number>, values: ArrayLike<number>) => number[][]} */
    const points = (places, values) =>
      Array.from(values, (value, index) => [x(places[index]), y(value)]).filter(([, up]) => Number.isFinite(up));
    /** @type {(track: Track, values: Float64Array | number[]) => number[][]} */
    const along = ({ start, stop }, values) => points(at.subarray(start, stop), values.slice(start, stop));
    const path = (/** @type {number[][]} */ line) =>
      line.map(([across, up], index) => `${index ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`).join("");
    /** @type {(line: number[][], color: string, isApart: boolean) => SVGElement[]} */
    const marked = (line, color, isApart) => [
      svg("path", { class: isApart ? "apart-line" : "trend-line", stroke: color, d: path(line) }),
      line.length <= MOST_MARKS &&
        svg("path", { fill: color, d: marksPath(isApart ? "diamond" : "circle", line, isApart ? 3.2 : 2.8) }),
    ];
    return [
      this.placeAxis(x, top, bottom),
      leftAxis(y, left, right, null, ticks(y, bottom - top < 100 ? 18 : 28), (/** @type {number} */ value) =>
        (Math.abs(value) >= 1e4 ? compact.format(value) : amount(value).replace(/\.0+$/, "")).replace("-", "−"),
      ),
      label(left, top - 6, shortened(panel.title, right - left), { class: "panel-title" }),
      parts.map(({ color, values }) =>
        tracks.map((track) =>
          svg("path", {
            class: this.isApart(track) ? "apart-line" : "part-line",
            stroke: color,
            d: path(along(track, values)),
          }),
        ),
      ),
      panel.isReturn &&
        this.state.changed &&
        tracks.map((track) => svg("path", { class: "ghost-line", d: path(along(track, baseReturns)) })),
      logged.map((it) => marked(points(it.at, it.values), "var(--soft)", true)),
      tracks.map((track) => marked(along(track, panel.values), isAlone ? INK : track.color, this.isApart(track))),
    ];
  }

  /**
   * @param {any} x
   * @param {number} top
   * @param {number} bottom
   */
  placeAxis(x, top, bottom) {
    if (!this.trend.ticks) {
      const smallest = x.high - x.low > 2 ? 1 : 0;
      return bottomAxis(x, top, bottom, null, ticks(x, 44, smallest), (/** @type {number} */ at) => compact.format(at));
    }
    const names = new Map(this.trend.ticks);
    const places = ticks(x, 56, 1).filter((/** @type {number} */ at) => names.has(at));
    const room = (x.to - x.from) / Math.max(places.length, 1);
    return bottomAxis(x, top, bottom, null, places, (/** @type {number} */ at) => shortened(names.get(at), room));
  }

  /**
   * Whether a track is drawn dotted, as evaluation is beside training.
   * @param {Track} track
   */
  isApart(track) {
    return track.split === "evaluation" && this.trend.tracks.some((other) => other.split === "training");
  }

  /** @param {Panel[]} panels */
  tell(panels) {
    const { tracks, outcome } = this.trend;
    const { data, outcomeLabel } = this.state;
    setText(this.title, data.curves ? "Did it get better at the goal?" : "What changed over training?");
    const runs = new Set(tracks.map((track) => track.run)).size;
    const [{ start, stop }] = tracks;
    /** @type {(name: string, values: Float64Array) => string} */
    const change = (name, values) => {
      const known = values.subarray(start, stop).filter(Number.isFinite);
      return known.length ? `${name} from ${amount(known[0])} to ${amount(known.at(-1))}` : "";
    };
    const changes = [panels[0]?.isReturn && change("Return", this.returns), outcome && change(outcomeLabel, outcome)];
    const told = changes.filter(Boolean).join("; ");
    if (data.curves && !outcome) setText(this.finding, "Choose an outcome to see whether the reward follows it.");
    else if (runs > 1) setText(this.finding, `A line for each of ${plural(runs, "training run")}.`);
    else setText(this.finding, told && `${told}.`);
  }

  /**
   * @param {boolean} isAlone
   * @param {{ label: string, color: string }[]} buckets
   * @param {boolean} hasBaseline
   */
  showLegend(isAlone, buckets, hasBaseline) {
    const { tracks, logged } = this.trend;
    const lone = tracks[0].split === "training" && tracks.length === 1 ? "Return" : SPLITS[tracks[0].split];
    const lines = isAlone ? [[lone, INK]] : [...new Map(tracks.map((track) => [track.run, track.color]))];
    const apart = [
      ...(tracks.some((track) => this.isApart(track)) ? [["Evaluation", isAlone ? INK : "var(--soft)"]] : []),
      ...new Map(logged.map((it) => [`${SPLITS[it.split]}, as logged`, "var(--soft)"])),
    ];
    // The chart above has the same keys for a run of curves, and the panel has the buckets' colours.
    const keys = this.state.data.curves ? [] : [...lines, ...buckets.map((it) => [it.label, it.color])];
    this.setLegend(JSON.stringify([keys, apart, hasBaseline]), () => [
      ...keys.slice(0, MOST_KEYS).map(([text, color]) => [swatch(color), text]),
      ...apart.map(([text, fill]) => [markKey("diamond", { fill }), text]),
      ...(hasBaseline ? [[h("span", { class: "dashes" }), "Baseline"]] : []),
    ]);
  }

  /**
   * All that is known of the point nearest to the pointer.
   * @param {number} across
   * @param {number} up
   */
  find(across, up) {
    const under = this.drawn.find(({ box }) => across <= box.right && across >= box.left && up <= box.bottom);
    if (!under) return null;
    const { at, places, sizes, tracks, matrix } = this.trend;
    const distances = Array.from(under.panel.values, (value, point) =>
      Number.isFinite(value) ? 3 * Math.abs(under.x(at[point]) - across) + Math.abs(under.y(value) - up) : Infinity,
    );
    const point = distances.indexOf(Math.min(...distances));
    const { run, split } = /** @type {Track} */ (tracks.find((track) => point < track.stop));
    const { data, bulk, coefficients } = this.state;
    const { buckets } = this.store.panel;
    const paid = buckets.length > 1 && !data.curves ? [...this.store.byBucket(matrix, point, coefficients)] : [];
    return {
      title: [run, places[point], split === "evaluation" && split].filter(Boolean).join(" · "),
      rows: [
        ["Mean of", plural(sizes[point], bulk.noun)],
        ...this.drawn.map(({ panel }) => [panel.title, amount(panel.values[point])]),
        ...paid.slice(0, 16).map((value, bucket) => [buckets[bucket].label, amount(value), buckets[bucket].color]),
      ],
    };
  }
}

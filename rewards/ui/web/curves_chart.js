// The reward over training: a line for each run, evaluation apart, and for a lone run its buckets and baseline.
import { SteadyRange, bottomAxis, extent, leftAxis, linear, markKey, marksPath, padded, ticks } from "./axes.js";
import { Chart } from "./chart.js";
import { amount, h, range, setText, svg, swatch } from "./dom.js";

const INK = "var(--ink)";
const MOST_MARKS = 60; // a line of more points has none
const MOST_KEYS = 24;
const SPLITS = { training: "Training", evaluation: "Evaluation" };
const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
const inFull = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });

export class CurvesChart extends Chart {
  constructor(store, tooltip) {
    super("curves", store, tooltip);
    this.span = new SteadyRange();
  }

  /** The runs' own lines, then the curves beside them. `start` is a line's first row in the matrix. */
  totals({ bulk, returns, coefficients }) {
    const { lines, beside, at, split } = bulk.training;
    const own = lines.map(({ run, color, start, stop }) => ({
      run,
      color,
      start,
      split,
      at: at.slice(start, stop),
      values: returns.slice(start, stop),
    }));
    const others = beside.map((it) => ({
      ...it,
      asLogged: !it.matrix && lines.length > 0,
      values: it.matrix ? this.store.totals(it.matrix, it.at.length, coefficients) : it.logged,
    }));
    return [own, others];
  }

  render(state) {
    const { bulk, coefficients, changed } = state;
    const [own, others] = this.totals(state);
    const all = (this.totalLines = [...own, ...others]);
    const alone = new Set(all.map((it) => it.run)).size === 1;
    const buckets = alone && own.length && this.store.panel.buckets.length > 1 ? this.store.panel.buckets : [];
    const split = range(buckets.length ? bulk.ids.length : 0);
    const rows = split.map((row) => this.store.byBucket(bulk.matrix, row, coefficients));
    const parts = buckets.map(({ color }, at) => ({ color, at: own[0].at, values: rows.map((row) => row[at]) }));
    const baselines = own.map(({ at, start }) => ({ at, values: bulk.baseReturns.slice(start, start + at.length) }));
    this.tell(own, baselines, changed);
    this.showLegend(all, alone, buckets, changed && own.length > 0);

    const [left, right, top, bottom] = [56, this.width - 24, 8, this.height - 36];
    const x = (this.x = linear(padded(extent(...all.map((it) => it.at)), 0.01), [left, right]));
    const heights = extent(parts.length ? [0] : [], ...[...all, ...parts, ...baselines].map((it) => it.values));
    const y = (this.y = linear(this.span.next(padded(heights), this.store.held), [bottom, top]));
    const points = ({ at, values }) =>
      Array.from(values, (value, index) => [x(at[index]), y(value)]).filter(([, height]) => Number.isFinite(height));
    const path = (line) =>
      points(line)
        .map(([across, up], index) => `${index ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`)
        .join("");
    const total = (line) => {
      const color = alone ? INK : line.color;
      const isApart = this.isApart(line);
      const hasMarks = line.at.length <= (isApart ? MOST_MARKS : 1);
      const style = `stroke:${color};${!alone && !isApart ? "stroke-width:1.6" : ""}`;
      return [
        svg("path", { class: isApart ? "apart-line" : "total-line", style, d: path(line) }),
        hasMarks && svg("path", { fill: color, d: marksPath(isApart ? "diamond" : "circle", points(line), 3.6) }),
      ];
    };
    const isWhole = all.every((it) => it.at.every(Number.isInteger));
    const format = (value) => (x.high >= 1e5 ? compact : inFull).format(value + 0);
    return [
      bottomAxis(x, top, bottom, bulk.training.axis, ticks(x, 72, isWhole ? 1 : 0), format),
      leftAxis(y, left, right, "Mean reward"),
      parts.map((it) => svg("path", { fill: "none", stroke: it.color, "stroke-width": 1.5, d: path(it) })),
      changed && baselines.map((it) => svg("path", { class: "ghost-line", d: path(it) })),
      all.map(total),
    ];
  }

  /** Whether a line is drawn dotted, as evaluation is beside training. */
  isApart(line) {
    const { lines, split } = this.state.bulk.training;
    return lines.length ? line.start === undefined : line.split !== split;
  }

  tell(own, baselines, changed) {
    if (!own.length) {
      setText(this.title, "How did training go?");
      setText(this.finding, "The mean reward as it was logged. No slider changes it.");
      return;
    }
    const ends = (lines) => {
      const [low, high] = extent(lines.map((it) => it.values.at(-1))).map(amount);
      return low === high ? low : `${low} to ${high}`;
    };
    const subject = own.length === 1 ? "Its last iteration gets" : "Their last iterations get";
    setText(this.title, `How would ${own.length === 1 ? "this training run" : "these training runs"} have been paid?`);
    setText(this.finding, `${subject} ${ends(own)}${changed ? `, against ${ends(baselines)} at the baseline` : ""}.`);
  }

  showLegend(lines, alone, buckets, hasBaseline) {
    const keys = new Map();
    for (const line of lines) {
      if (this.isApart(line)) keys.set(this.nameOf({ ...line, run: "" }), "apart");
      else keys.set(alone ? SPLITS[line.split] : line.run, alone ? INK : line.color);
    }
    const entries = [...keys].sort(([, one], [, other]) => (one === "apart") - (other === "apart"));
    const listed = entries.filter(([, look], at) => at < MOST_KEYS || look === "apart");
    const fill = alone ? INK : "var(--soft)";
    this.setLegend(JSON.stringify([entries, buckets, hasBaseline]), () => [
      ...listed.map(([text, look]) => [look === "apart" ? markKey("diamond", { fill }) : swatch(look), text]),
      ...(hasBaseline ? [[h("span", { class: "dashes" }), "Baseline"]] : []),
      ...buckets.slice(0, MOST_KEYS).map((it) => [swatch(it.color), it.label]),
    ]);
  }

  nameOf({ run, split, asLogged }) {
    return [run, SPLITS[split] + (asLogged ? ", as logged" : "")].filter(Boolean).join(" · ");
  }

  /** The point nearest to the pointer, with its buckets if it is one of the run's rows. */
  find(across, up) {
    let nearest = null;
    for (const line of this.totalLines) {
      line.values.forEach((value, index) => {
        const distance = 3 * Math.abs(this.x(line.at[index]) - across) + Math.abs(this.y(value) - up);
        if (distance < (nearest?.distance ?? Infinity)) nearest = { distance, line, index };
      });
    }
    if (!nearest) return null;
    const { line, index } = nearest;
    const { bulk, coefficients } = this.state;
    const { buckets } = this.store.panel;
    const [matrix, row] = line.start === undefined ? [line.matrix, index] : [bulk.matrix, line.start + index];
    const paid = matrix && buckets.length > 1 ? [...this.store.byBucket(matrix, row, coefficients)] : [];
    return {
      title: this.nameOf(line),
      rows: [
        [bulk.training.axis, inFull.format(line.at[index])],
        ["Mean reward", amount(line.values[index])],
        ...paid.slice(0, 16).map((value, bucket) => [buckets[bucket].label, amount(value), buckets[bucket].color]),
      ],
    };
  }
}

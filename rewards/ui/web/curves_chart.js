// For a log of training iterations: the re-weighted curve, by bucket, against the baseline's.
import { SteadyRange, bottomAxis, extent, leftAxis, linear, padded } from "./axes.js";
import { Chart } from "./chart.js";
import { amount, h, range, setText, svg, swatch } from "./dom.js";

export class CurvesChart extends Chart {
  constructor(store, tooltip) {
    super("curves", store, tooltip);
    this.span = new SteadyRange();
  }

  render({ bulk, returns, coefficients, changed }) {
    const { buckets } = this.store.panel;
    setText(this.title, "How would this training run have been paid?");
    setText(
      this.finding,
      `Its last iteration gets ${amount(returns.at(-1))}, against ${amount(bulk.baseReturns.at(-1))} at the baseline.`,
    );
    this.parts = range(returns.length).map((row) => this.store.byBucket(bulk.matrix, row, coefficients));
    this.iterations = bulk.ids.map(([id]) => +id.split("/").at(-1));
    const [left, right, top, bottom] = [56, this.width - 12, 8, this.height - 36];
    const x = (this.x = linear(padded(extent(this.iterations), 0), [left, right]));
    const y = linear(
      this.span.next(
        padded(
          extent(
            [0],
            returns,
            bulk.baseReturns,
            this.parts.flatMap((it) => [...it]),
          ),
        ),
        this.store.held,
      ),
      [bottom, top],
    );
    // Several files each start again from their first iteration.
    const line = (values) =>
      Array.from(
        values,
        (value, at) =>
          `${this.iterations[at] > this.iterations[at - 1] ? "L" : "M"}${x(this.iterations[at]).toFixed(1)} ${y(value).toFixed(1)}`,
      ).join("");
    this.setLegend(JSON.stringify(buckets), () => [
      [swatch("var(--ink)"), "Mean reward"],
      [h("span", { class: "dashes" }), "Baseline"],
      ...buckets.slice(0, 24).map((it) => [swatch(it.color), it.label]),
    ]);
    return [
      bottomAxis(x, top, bottom, "Iteration"),
      leftAxis(y, left, right, "Mean reward an episode"),
      buckets.map((it, at) =>
        svg("path", { fill: "none", stroke: it.color, "stroke-width": 1.5, d: line(this.parts.map((row) => row[at])) }),
      ),
      changed && svg("path", { class: "ghost-line", d: line(bulk.baseReturns) }),
      svg("path", { class: "total-line", d: line(returns) }),
    ];
  }

  find(position) {
    const gaps = this.iterations.map((it) => Math.abs(this.x(it) - position));
    const at = gaps.indexOf(extent(gaps)[0]);
    const parts = this.store.panel.buckets.map((it, bucket) => [it.label, amount(this.parts[at][bucket]), it.color]);
    return {
      title: `Iteration ${this.state.bulk.ids[at][0]}`,
      rows: [["Mean reward", amount(this.state.returns[at])], ...parts.slice(0, 16)],
    };
  }
}

// A chart of several series, each of which a click in the legend hides or shows.
import { SteadyRange } from "../axes.js";
import { Chart } from "../chart.js";
import { h } from "../dom.js";
import { SteadyChoices } from "./row_chart.js";

/** @typedef {{ name: string, label: string, color: string, dashes?: string, values: ArrayLike<number> }} Series */

export class SeriesChart extends Chart {
  /**
   * @param {string} name
   * @param {any} store
   * @param {object} tooltip
   */
  constructor(name, store, tooltip) {
    super(name, store, tooltip);
    this.span = new SteadyRange();
    this.steady = new SteadyChoices(store);
    /** @type {Set<string>} The names of the series that are not drawn. */
    this.off = new Set();
  }

  /**
   * Put `series` in the legend, and give those that are drawn.
   * @param {Series[]} series
   * @param {(series: Series) => Element} symbol
   */
  offer(series, symbol) {
    this.setLegend(JSON.stringify(series.map(({ name, label, color, dashes }) => [name, label, color, dashes])), () =>
      series.map((one) => {
        const onclick = () => {
          if (!this.off.delete(one.name)) this.off.add(one.name);
          button.ariaPressed = !this.off.has(one.name);
          this.store.onChange();
        };
        const attributes = { class: "plain", type: "button", "aria-pressed": String(!this.off.has(one.name)), onclick };
        const button = h("button", attributes, symbol(one), one.label);
        return [button];
      }),
    );
    return series.filter((one) => !this.off.has(one.name));
  }
}

// One of the Fit page's charts: a plot that fills its box, a legend, and a tooltip.
import { Tooltip, h, svg } from "../dom.js";
import { outcome, policies, winners } from "./plots.js";

/** @import { Drawing } from "./plots.js" */

const PLOTS = { outcome, policies, winners };

export class FitChart {
  /** @type {Drawing | null} */
  drawing = null;
  /** @type {{ kind: keyof typeof PLOTS, bulk: any } | null} */
  shown = null;
  size = { width: 0, height: 0 };
  settled = false;

  /** @param {HTMLElement} root */
  constructor(root) {
    root.className = "desk fit-chart";
    this.plot = svg("svg", {
      role: "img",
      onpointermove: (/** @type {PointerEvent} */ event) => this.hover(event),
      onpointerleave: () => this.tooltip.hide(),
    });
    this.legend = h("div", { class: "legend" });
    const box = h("div", { class: "plot" }, this.plot);
    root.append(box, this.legend);
    this.tooltip = new Tooltip(root);
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      this.size = contentRect;
      this.drawPlot();
    });
    this.observer.observe(box);
  }

  /**
   * @param {{ kind: keyof typeof PLOTS }} data
   * @param {any} bulk
   * @param {boolean} settled
   */
  update({ kind }, bulk, settled) {
    this.settled = settled;
    if (bulk === this.shown?.bulk) return;
    this.shown = { kind, bulk };
    const entries = PLOTS[kind].legend(bulk);
    this.legend.replaceChildren(...entries.map(([symbol, text]) => h("span", null, symbol, text)));
    this.drawPlot();
  }

  drawPlot() {
    if (!this.shown || !this.size.width) return;
    this.drawing = PLOTS[this.shown.kind].draw(this.shown.bulk, this.size);
    this.plot.replaceChildren(...this.drawing.shapes.flat(Infinity).filter(Boolean));
    this.plot.ariaLabel = this.drawing.description;
  }

  /** @param {PointerEvent} event */
  hover(event) {
    const { left, top } = this.plot.getBoundingClientRect();
    const found = this.drawing?.find(event.clientX - left, event.clientY - top);
    if (found) this.tooltip.show(event, found.title, found.rows);
    else this.tooltip.hide();
  }

  destroy() {
    this.observer.disconnect();
  }
}

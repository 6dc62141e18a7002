// What each kind of text is paid, a row for each. Against their outcome, all the non-answers would be in one heap.
import { bottomAxis, extent, label, linear, padded, shortened } from "../axes.js";
import { clamp, setText, svg } from "../dom.js";
import { columnFormat } from "../figures/columns.js";
import { FieldChart, classOf } from "./field_chart.js";

/** @import { HuntState } from "./hunt.js" */

const ROW = { least: 13, most: 28 }; // its height, in pixels
const VALUE_WIDTH = 56;

export class KindsChart extends FieldChart {
  /** @param {HuntState} state */
  render(state) {
    const { behaviours, returns, winner, rival } = state.contest;
    const bottom = this.height - 20;
    const pitch = Math.min(ROW.most, bottom / behaviours.length);
    this.pitch = pitch < ROW.least ? 0 : pitch;
    if (!this.pitch) return super.render(state);
    const left = clamp(this.width * 0.32, 90, 190);
    const span = this.span.next(padded(extent([0], returns), 0.02), this.store.held);
    const x = linear(span, [left, this.width - VALUE_WIDTH]);
    const format = columnFormat(returns);
    const rows = behaviours.map((behaviour, at) => {
      const middle = (at + 0.5) * pitch;
      const [from, to] = extent([x(0), x(returns[at])]);
      const bar = { x: from, y: middle - 0.32 * pitch, width: Math.max(1, to - from), height: 0.64 * pitch };
      const weight = at === winner || at === rival ? "value" : "tick";
      return [
        label(0, middle + 4, shortened(behaviour.label, left - 6), { class: weight }),
        svg("rect", { class: `behaviour ${classOf(behaviour, state.contest)}`, ...bar }),
        label(this.width, middle + 4, format(returns[at]), { class: weight, "text-anchor": "end" }),
      ];
    });
    const honest = rival === undefined || behaviours[winner].reachesGoal ? winner : rival;
    setText(this.title, state.data.words.title);
    this.explain(state.contest, state.data.words, { shapes: ["square", "square"] });
    return [
      bottomAxis(x, 0, bottom),
      rows,
      rival !== undefined && svg("path", { class: "ghost-line", d: `M${x(returns[honest])} 0V${bottom}` }),
    ];
  }

  /**
   * @param {number} across
   * @param {number} up
   */
  nearest(across, up) {
    return this.pitch ? Math.floor(up / this.pitch) : super.nearest(across, up);
  }
}

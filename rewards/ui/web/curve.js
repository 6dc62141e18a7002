// A term's response to its signal, over the histogram of that signal. Python supplies the curve before its weight.
import { extent, label, linear, padded, tickText, ticks } from "./axes.js";
import { amount, clamp, svg, whole } from "./dom.js";
import { redraw } from "./drag/sketch.js";

const CURVE_HEIGHT = 78;

export class Curve {
  constructor(tooltip, color) {
    this.color = color;
    const onpointermove = (event) => this.curve && this.hover(event, tooltip);
    this.element = svg("svg", {
      class: "curve",
      height: CURVE_HEIGHT,
      role: "img",
      onpointermove,
      onpointerleave: () => tooltip.hide(),
    });
  }

  draw(curve, weight, baseWeight) {
    if (!curve || (curve === this.curve && weight === this.weight)) return;
    Object.assign(this, { curve, weight });
    redraw(this.element, () => this.render(curve, weight, baseWeight));
  }

  render(curve, weight, baseWeight) {
    const width = this.element.clientWidth || 420;
    this.element.setAttribute("viewBox", `0 0 ${width} ${CURVE_HEIGHT}`);
    const [left, right, top, bottom] = [40, width - 8, 4, CURVE_HEIGHT - 17];
    const [now, was] = [
      [curve.y, weight],
      [curve.base ?? [], baseWeight],
    ].map(([ys, by]) => ys.map((it) => (it === null ? NaN : it * by)));
    const x = (this.x = linear([curve.low, curve.high], [left, right]));
    const y = linear(padded(extent([0], now, was), 0.04), [bottom, top]);
    const along = (at, count) => left + ((right - left) * at) / count;
    const line = (values) =>
      values
        .map((it, at) =>
          Number.isFinite(it)
            ? `${Number.isFinite(values[at - 1]) ? "L" : "M"}${along(at, values.length - 1).toFixed(1)} ${y(it).toFixed(1)}`
            : "",
        )
        .join("");
    const tallest = Math.max(...curve.histogram);
    const bars = curve.histogram.map((count, at) => {
      const height = count && Math.max(1, (0.9 * (bottom - top) * count) / tallest);
      return `M${along(at, curve.histogram.length)} ${bottom}v${-height}H${along(at + 0.9, curve.histogram.length)}v${height}z`;
    });
    const [least, most] = extent([0], now);
    const ends = y(least) - y(most) > 14 ? [least, most] : [most > -least ? most : least];
    const title = right - 6.2 * curve.label.length;
    this.element.ariaLabel = `What the term pays against ${curve.label}`;
    return [
      svg("path", { class: "histogram", d: bars.join("") }),
      svg("line", { class: "zero", x1: left, x2: right, y1: y(0), y2: y(0) }),
      ...ends.map((it) =>
        label(left - 4, clamp(y(it) + 4, top + 7, bottom), amount(it), { class: "tick", "text-anchor": "end" }),
      ),
      ...ticks(x, 50)
        .filter((it) => x(it) < title - 18)
        .map((it) => label(x(it), bottom + 13, tickText(it), { class: "tick", "text-anchor": "middle" })),
      label(right, bottom + 13, curve.label, { class: "axis-title", "text-anchor": "end" }),
      svg("path", { class: "ghost-line", d: line(was) }),
      svg("path", { class: "stairs", stroke: this.color, d: line(now) }),
    ];
  }

  hover(event, tooltip) {
    const { curve, x } = this;
    const share = clamp(
      (event.clientX - this.element.getBoundingClientRect().left - x.from) / (x.to - x.from),
      0,
      0.9999,
    );
    const value = curve.y[Math.round(share * (curve.y.length - 1))];
    const rows = [
      ["Pays", amount((value ?? NaN) * this.weight)],
      ["Steps near here", whole(curve.histogram[Math.floor(share * curve.histogram.length)])],
    ];
    tooltip.show(event, `${curve.label}: ${amount(curve.low + share * (curve.high - curve.low))}`, rows, curve.about);
  }
}

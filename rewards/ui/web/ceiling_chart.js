// How high can the reward go? Every return on one line, with the quality bands, the best seen and the ceiling.
import { SteadyRange, bottomAxis, extent, label, linear, padded, shortened } from "./axes.js";
import { ceilingNow } from "./bounds/ceiling.js";
import { Chart } from "./chart.js";
import { amount, clamp, h, range, setText, svg } from "./dom.js";
import { bestFirst } from "./ranking.js";

export const bandOf = (bands, value) => bands.findLast(([, start]) => start === null || value >= start - 1e-9)?.[0];

/** A return with as many figures as it takes not to round into another band. */
export function bandedAmount(bands, value, format = amount) {
  const agrees = (text) => bandOf(bands, +text.replaceAll("−", "-").replaceAll(",", "")) === bandOf(bands, value);
  const longer = range(12).map((more) => String(+value.toPrecision(4 + more)).replace("-", "−"));
  return [format(value), ...longer].find(agrees) ?? format(value);
}

export class CeilingChart extends Chart {
  constructor(store, tooltip) {
    super("ceiling", store, tooltip);
    this.span = new SteadyRange();
    this.title.after(this.finding);
    this.legend.remove();
  }

  render({ data, bulk, returns }) {
    const { bands } = data.ceiling;
    const ceiling = (this.top = ceilingNow(this.store, data.ceiling).top);
    const [lowest, best] = extent(returns);
    const capped = Number.isFinite(ceiling);
    setText(this.title, capped ? "How high can it go?" : "How good are the returns?");
    const band = bandOf(bands, best);
    const sample = bulk.ids.length < bulk.total ? " in a sample" : "";
    this.finding.replaceChildren(
      ...(capped ? ["Ceiling ", h("b", null, amount(ceiling)), ". "] : []),
      `Best seen${sample} `,
      h("b", null, bandedAmount(bands, best)),
      band ? `, which is ${band.toLowerCase()}.` : ".",
    );
    const [top, bottom] = [0, this.height - 18];
    const x = (this.x = linear(this.span.next(padded(extent([lowest, best, ceiling]), 0.03), this.store.held), [
      8,
      this.width - 8,
    ]));
    const within = (value) => clamp(x(value), x.from, x.to);
    const shades = bands.map(([name, start], at) => {
      const [from, to] = [start ?? -Infinity, bands[at + 1]?.[1] ?? (capped ? ceiling : Infinity)].map(within);
      const room = Math.min(to, capped ? x(ceiling) - 50 : to) - from; // less the ceiling's own label
      const text = room > 30 && label(from + 5, 13, shortened(name, room - 6), { class: "tick" });
      return (
        to > from && [
          svg("rect", {
            class: "band",
            x: from,
            y: top,
            width: to - from,
            height: bottom,
            "fill-opacity": 0.04 + (0.22 * at) / bands.length,
          }),
          text,
        ]
      );
    });
    const rug = Array.from(returns, (value) => `M${x(value).toFixed(1)} ${bottom}v-14`).join("");
    const cap = capped && [
      svg("line", { class: "cap", x1: x(ceiling), x2: x(ceiling), y1: top, y2: bottom }),
      label(x(ceiling) - 5, 13, "Ceiling", { class: "value", "text-anchor": "end" }),
    ];
    return [bottomAxis(x, bottom - 2, bottom), shades, svg("path", { class: "rug", d: rug }), cap];
  }

  find(position) {
    const { returns, data } = this.state;
    const [episode] = bestFirst(returns.map((value) => -Math.abs(this.x(value) - position)));
    if (Math.abs(this.x(returns[episode]) - position) > 8) return null;
    const band = bandOf(data.ceiling.bands, returns[episode]);
    return {
      title: this.describe(episode),
      rows: [["Return", bandedAmount(data.ceiling.bands, returns[episode])], ...(band ? [["Band", band]] : [])],
      episode,
    };
  }
}

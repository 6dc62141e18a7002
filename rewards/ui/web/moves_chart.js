// The biggest rank changes since the baseline; until there are any, the best-paid episodes.
import { bottomAxis, dotKeys, extent, label, linear, mark, shortened, stack, ticks } from "./axes.js";
import { Chart } from "./chart.js";
import { amount, plural, setText, svg, whole } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { distinctive } from "./figures/names.js";
import { bestFew, ranksOf } from "./ranking.js";

export class MovesChart extends Chart {
  constructor(store, tooltip) {
    super("moves", store, tooltip);
    this.plot.setAttribute("role", "group");
    this.plot.addEventListener("keydown", (event) => event.key === "Enter" && this.replay(event.target.dataset));
  }

  update(_, bulk) {
    this.before = ranksOf(bulk.baseReturns);
    this.labels = distinctive(bulk.groups.map((it) => it.label));
  }

  render({ bulk, returns, coefficients }) {
    const { before } = this;
    const now = (this.now = ranksOf(returns));
    const distances = now.map((rank, index) => Math.abs(rank - before[index]));
    const moved = distances.reduce((count, distance) => count + (distance > 0), 0);
    const [top, bottom] = [4, this.height - 36];
    const most = Math.max(1, Math.floor((bottom - top) / 24));
    this.rows = bestFew(moved ? distances : returns, Math.min(most, moved || most));
    const brief = (it) => this.describe(it, this.labels).replace(/^Episode/, bulk.ids[it][1] === null ? "$&" : "Ep.");
    const among = bulk.ids.length < bulk.total ? " in a sample" : "";
    setText(this.title, (moved ? "Biggest rank changes" : "Best-paid episodes") + among);
    setText(
      this.finding,
      `${moved ? `${whole(moved)} of ${plural(now.length, bulk.noun)} moved.` : "No rank has changed."}${bulk.hasSteps ? " Click one to replay it." : ""}`,
    );
    const [left, right] = [
      Math.min(6.3 * Math.max(...this.rows.map((it) => brief(it).length)) + 14, this.width * 0.58),
      this.width - 46,
    ];
    const { buckets } = this.store.panel;
    const stacks = moved ? [] : this.rows.map((it) => stack(this.store.byBucket(bulk.matrix, it, coefficients)));
    const x = moved
      ? linear([0.5, now.length + 0.5], [left + 6, right])
      : linear(extent([0, 1e-9], stacks.flat(2)), [left + 6, right - 10]);
    Object.assign(this, { top, pitch: Math.min(30, (bottom - top) / this.rows.length) });
    this.setLegend(moved ? "moves" : "best", moved ? dotKeys : () => []);
    const value = (y, text) => label(this.width - 4, y + 4, text, { class: "value", "text-anchor": "end" });
    const asReturn = columnFormat(Array.from(this.rows, (it) => returns[it]));
    const bar = (episode, index, y) => [
      stacks[index].map(
        ([from, to], at) =>
          to > from &&
          svg("rect", { x: x(from), y: y - 6, width: x(to) - x(from), height: 12, fill: buckets[at].color }),
      ),
      value(y, asReturn(returns[episode])),
    ];
    const move = (episode, gain, y) => [
      svg("line", { x1: x(before[episode]), x2: x(now[episode]), y1: y, y2: y }),
      mark("circle", x(before[episode]), y, 3.6, { class: "was" }),
      mark("circle", x(now[episode]), y, 4, { class: "net" }),
      value(y, `${gain > 0 ? "↑" : "↓"} ${whole(Math.abs(gain))}`),
    ];
    const rows = this.rows.map((episode, index) => {
      const y = top + (index + 0.5) * this.pitch;
      const gain = before[episode] - now[episode];
      const kind = gain > 0 ? "rose" : gain < 0 ? "fell" : "level";
      return svg(
        "g",
        {
          class: `row ${kind}`,
          tabindex: 0,
          role: "button",
          "data-episode": episode,
          "aria-description": `Replay ${this.describe(episode)}`,
        },
        svg("rect", { class: "hover", x: 0, y: y - this.pitch / 2, width: this.width, height: this.pitch, rx: 4 }),
        label(4, y + 4, shortened(brief(episode), left - 4), { class: "name" }),
        moved ? move(episode, gain, y) : bar(episode, index, y),
      );
    });
    if (!moved) return [bottomAxis(x, top, top + this.pitch * rows.length, "Return, by bucket"), rows];
    const marks = [1, ...ticks(x, 50, 1).filter((rank) => x(rank) - x(1) > 24)];
    return [bottomAxis(x, top, top + this.pitch * rows.length, "Rank (1 is paid most)", marks), rows];
  }

  find(_, y) {
    const episode = this.rows[Math.floor((y - this.top) / this.pitch)];
    if (episode === undefined) return null;
    const { bulk, returns } = this.state;
    const rows = [
      ["Rank", `${whole(this.before[episode])} → ${whole(this.now[episode])}`],
      ["Return", `${amount(bulk.baseReturns[episode])} → ${amount(returns[episode])}`],
    ];
    return { title: this.describe(episode), rows, episode };
  }
}

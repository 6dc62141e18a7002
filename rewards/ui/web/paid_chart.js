// Which behaviour is paid most? Mean return per policy, or each episode's, stacked by bucket.
import { SteadyRange, bottomAxis, extent, label, linear, mark, markKey, padded, shortened, stack } from "./axes.js";
import { Chart } from "./chart.js";
import { amount, clamp, h, plural, range, setOptions, setText, svg, swatch, whole } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { distinctive, toldApart } from "./figures/names.js";
import { TOLERANCE, bestFirst, closeRivals, margins } from "./ranking.js";

const LEGEND_BUCKETS = 11;
const NARROW = 400; // a phone has no room for the column of outcomes
const sum = (values) => values.reduce((total, value) => total + value, 0);

export class PaidChart extends Chart {
  constructor(store, tooltip) {
    super("paid", store, tooltip);
    this.by = this.select("Compare", (value) => store.send({ type: "view", key: "by", value }));
    this.span = new SteadyRange();
    this.from = 0; // the first place shown under the best one; 0 for the best and the worst
    this.more = h("button", { class: "small", type: "button", hidden: true, onclick: () => this.turn() });
    this.controls.before(this.more);
  }

  update(data, bulk) {
    this.labels = distinctive(bulk.groups.map((it) => it.label));
    setOptions(this.by, data.byOptions, data.by);
    this.controls.hidden = data.byOptions.length < 2;
    if (data.by !== this.state?.data.by) this.from = 0;
  }

  turn() {
    this.from = this.next;
    this.draw(this.state);
  }

  replay(found) {
    if (found?.gap) this.turn();
    else super.replay(found);
  }

  /** The bars, best first. If they don't all fit, the best and the worst, and the others a page at a time. */
  bars({ data, bulk, returns, coefficients }, most) {
    const grouped = data.by !== "episode";
    const [matrix, base, outcome] = ["matrix", "base", "outcome"].map((name) => bulk[grouped ? `${name}Means` : name]);
    const totals = grouped ? this.store.totals(matrix, bulk.groups.length, coefficients) : returns;
    let order = [...bestFirst(totals)];
    const skipped = Math.max(0, order.length - most);
    if (!skipped || this.from >= order.length) this.from = 0;
    const [half, end] = [Math.ceil((most - 1) / 2), Math.min(order.length, this.from + most - 2)];
    const gap = this.from ? `${whole(this.from - 1)} more` : `${whole(skipped + 1)} more`;
    this.next = !this.from ? Math.max(2, half) : end < order.length ? end : 0;
    this.more.hidden = !skipped;
    const left = this.from ? order.length - end : skipped + 1;
    setText(this.more, this.next ? `Show more (${whole(left)} left)` : "Back to the top");
    if (this.from) order = [order[0], null, ...order.slice(this.from, end)];
    else if (skipped) order = [...order.slice(0, half), null, ...order.slice(-Math.floor((most - 1) / 2))];
    const width = bulk.baseColors.length;
    const margin = grouped ? margins(bulk, returns) : [];
    const bar = (index) => ({
      name: grouped ? bulk.groups[index].label : this.describe(index),
      short: grouped ? this.labels[index] : null,
      total: totals[index],
      margin: margin[index],
      parts: this.store.byBucket(matrix, index, coefficients),
      base: base.subarray(index * width, (index + 1) * width),
      outcome: outcome[index],
      [grouped ? "group" : "episode"]: index,
    });
    this.named = (index) => (grouped ? this.labels[index] : this.describe(index));
    this.outcomes = outcome;
    this.rivals = grouped ? closeRivals(totals, margin) : [];
    this.leaders = range(totals.length).filter((it) => totals[order[0]] - totals[it] <= TOLERANCE);
    return order.map((index) => (index === null ? { name: gap, gap: true } : bar(index)));
  }

  /** A run of one episode has nothing to rank, so its terms get a bar each. */
  termBars({ bulk, coefficients }, most) {
    const { terms, buckets } = this.store.panel;
    const before = new Map(bulk.baseTerms);
    const bars = [...this.store.byTerm(bulk.matrix, 0, coefficients)].map((total, index) => ({
      name: terms[index].label,
      total,
      parts: buckets.map((_, bucket) => (bucket === terms[index].bucket ? total : 0)),
      baseTotal: before.get(terms[index].name) ?? 0,
      detail: true,
      size: terms[index].fired && 1 + Math.abs(before.get(terms[index].name) ?? 0),
    }));
    const kept = new Set([...bars].sort((a, b) => b.size - a.size).slice(0, most));
    return bars.filter((bar) => bar.size && kept.has(bar));
  }

  render(state) {
    const { data, bulk, changed } = state;
    const outcomeLabel = this.width > NARROW && state.outcomeLabel;
    const { buckets } = this.store.panel;
    const [top, bottom] = [18, this.height - 36];
    const most = Math.max(3, Math.floor((bottom - top) / 14.5));
    const single = bulk.total === 1;
    const bars = (this.rows = [...this.bars(state, most), ...(single ? this.termBars(state, most - 1) : [])]);
    const real = bars.filter((bar) => !bar.gap);
    for (const bar of real) bar.baseTotal ??= sum(bar.base);
    this.describeWinner(state, real);

    const left = clamp(
      6.3 * Math.max(...bars.map((bar) => (bar.short ?? bar.name).length)) + 18,
      70,
      Math.max(120, this.width * 0.26),
    );
    const right = this.width - (outcomeLabel ? 190 : 70);
    const ends = real.flatMap((bar) => [bar.baseTotal, ...stack(bar.parts).flat(), ...stack(bar.base ?? []).flat()]);
    // A few episodes can give an interval so wide that it would squash the bars. It then runs off the chart.
    const [least, greatest] = extent([0], ends);
    const reaches = real
      .filter((bar) => bar.margin < (greatest - least) / 2)
      .flatMap((bar) => [bar.total - bar.margin, bar.total + bar.margin]);
    const x = linear(this.span.next(padded(extent([least, greatest], reaches), 0.03), this.store.held), [left, right]);
    const whisker = ({ total, margin }, y) => {
      const [from, to] = [x(total - margin), x(total + margin)];
      const caps = [from, to].filter((at) => at >= left && at <= right).map((at) => `M${at} ${y - 3}v6`);
      return `M${Math.max(from, left)} ${y}H${Math.min(to, right)}${caps.join("")}`;
    };
    const pitch = (this.pitch = Math.min(46, (bottom - top) / bars.length));
    this.top = top;
    const thick = Math.min(22, pitch * 0.56);
    // One path for each colour: a hundred buckets as rectangles would halve the frame rate.
    const paths = { ghost: new Map(), part: new Map() };
    const boxes = (values, colors, y, height, kind) =>
      stack(values).forEach(([from, to], index) => {
        const box = `M${x(from).toFixed(1)} ${y}H${x(to).toFixed(1)}v${height}H${x(from).toFixed(1)}z`;
        if (to > from) paths[kind].set(colors[index], (paths[kind].get(colors[index]) ?? "") + box);
      });
    const colors = buckets.map((it) => it.color);
    const end = { "text-anchor": "end" };
    const names = toldApart(
      bars.map((bar) => bar.short ?? bar.name),
      left - 10,
    );
    const [asReturn, asOutcome] = ["total", "outcome"].map((key) => columnFormat(real.map((bar) => bar[key])));
    const drawn = bars.map((bar, index) => {
      const y = top + (index + 0.45) * pitch;
      const name = label(left - 10, y + 4, names[index], {
        class: bar.gap || bar.detail ? "tick" : "name",
        ...end,
      });
      if (bar.gap) return name;
      if (changed) boxes(bar.base ?? [], bulk.baseColors, y + thick / 2 + 1.5, Math.max(3, thick / 4), "ghost");
      boxes(bar.parts, colors, y - thick / 2, thick, "part");
      return [
        name,
        bar.margin > 0 && svg("path", { class: "whisker", d: whisker(bar, y) }),
        changed && mark("diamond", x(bar.baseTotal), y, 4.4, { class: "was" }),
        mark("diamond", x(bar.total), y, 4.4, { class: "net" }),
        label(right + 62, y + 4, asReturn(bar.total), { class: bar.detail ? "tick" : "value", ...end }),
        outcomeLabel && !bar.detail && label(this.width - 4, y + 4, asOutcome(bar.outcome), { class: "name", ...end }),
      ];
    });
    const measure = data.by === "episode" ? "Return" : "Mean return";
    this.setLegend(JSON.stringify([buckets.map((it) => [it.label, it.color]), measure]), () => [
      ...buckets.slice(0, LEGEND_BUCKETS).map((it) => [swatch(it.color), it.label]),
      ...(buckets.length > LEGEND_BUCKETS ? [[null, `and ${buckets.length - LEGEND_BUCKETS} more: hover a bar`]] : []),
      [markKey("diamond", { class: "net" }), data.by === "episode" ? measure : "Mean, 95% interval"],
      [markKey("diamond", { class: "was" }), "Baseline"],
    ]);
    return [
      bottomAxis(x, top, top + pitch * bars.length, `${measure}, by bucket`),
      label(right + 62, 11, "Return", { class: "tick", ...end }),
      outcomeLabel && label(this.width - 4, 11, shortened(outcomeLabel, 122), { class: "tick", ...end }),
      Object.entries(paths).map(([kind, fills]) =>
        [...fills].map(([fill, d]) => svg("path", { class: kind, fill, d })),
      ),
      drawn,
    ];
  }

  /** Up to three bars by name, or two and how many more. */
  listed(indices) {
    const names = indices.slice(0, indices.length > 3 ? 2 : 3).map(this.named);
    if (indices.length > 3) names.push(`${whole(indices.length - 2)} more`);
    return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
  }

  describeWinner({ data, bulk, outcomeLabel }, [best]) {
    const question =
      bulk.total === 1
        ? "What is this episode paid for?"
        : `Which ${data.by === "episode" ? "episode" : "behaviour"} is paid most?`;
    setText(this.title, question);
    this.finding.title = "";
    if (bulk.total === 1) return setText(this.finding, `Its return is ${amount(best.total)}.`);
    const known = [...this.outcomes].map((value) => (Number.isFinite(value) ? value : -Infinity));
    const wanted = bestFirst(known)[0];
    const misses = outcomeLabel && this.leaders.every((it) => known[wanted] - this.outcomes[it] > TOLERANCE);
    const some = bulk.ids.length < bulk.total ? ` From a sample of ${whole(bulk.ids.length)}.` : "";
    const sample = data.by === "episode" ? some : this.store.sample ? " Estimated from a sample." : "";
    const count = this.leaders.length;
    const lead = count > 1 ? `${this.listed(this.leaders)} tie for first` : `${best.short ?? best.name} is paid most`;
    const others = this.rivals.length > 1 ? ` and ${whole(this.rivals.length - 1)} more` : "";
    const doubt =
      count === 1 && this.rivals.length ? ` Its lead over ${this.named(this.rivals[0])}${others} may be chance.` : "";
    const alike = misses ? range(known.length).filter((it) => known[wanted] - known[it] <= TOLERANCE) : [];
    const but = misses ? `, but ${this.listed(alike)} ${alike.length > 1 ? "share" : "has"} the best outcome` : "";
    // The line may be cut short, so the doubt comes early, and in full on hover.
    setText(this.finding, `${lead}${doubt && " (may be chance)"}${but}.${sample}`);
    this.finding.title = `${lead}${but}.${doubt}${sample}`;
  }

  find(_, y) {
    const bar = this.rows[Math.floor((y - this.top) / this.pitch)];
    if (!bar) return null;
    if (bar.gap) return { title: this.next ? "Click to show more" : "Click to go back", rows: [], gap: true };
    const { bulk, returns } = this.state;
    const { buckets } = this.store.panel;
    const parts = range(bar.detail ? 0 : buckets.length).sort(
      (a, b) => Math.abs(bar.parts[b]) - Math.abs(bar.parts[a]),
    );
    const rows = [
      ...parts.slice(0, 10).map((at) => [buckets[at].label, amount(bar.parts[at]), buckets[at].color]),
      [bar.detail ? "Now" : "Return", amount(bar.total)],
      ...(bar.margin > 0
        ? [["95% interval", `${amount(bar.total - bar.margin)} to ${amount(bar.total + bar.margin)}`]]
        : []),
      ["Baseline", amount(bar.baseTotal)],
    ];
    if (bar.group === undefined) return { title: bar.name, rows, episode: bar.episode };
    const episode = bestFirst(returns).find((index) => bulk.group[index] === bar.group);
    return {
      title: `${bar.name}: mean of ${plural(bulk.groups[bar.group].count, bulk.noun)}`,
      rows,
      episode,
      hint: "Click to replay its best episode",
    };
  }
}

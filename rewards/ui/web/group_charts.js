// Tune's charts for groups and for fairness. Their numbers are Python's, and during a drag those of `groups/`.
import {
  SteadyRange,
  bottomAxis,
  dotKeys,
  extent,
  label,
  leftAxis,
  linear,
  mark,
  padded,
  shortened,
  ticks,
} from "./axes.js";
import { Chart } from "./chart.js";
import { amount, plural, setOptions, setText, signed, svg, swatch, whole } from "./dom.js";
import { columnFormat } from "./figures/columns.js";
import { fairnessNow } from "./groups/fairness.js";
import { groupsNow } from "./groups/summary.js";

/** A proviso comes first, since a narrow chart cuts its finding short. */
const after = (proviso, finding) => (proviso ? `${proviso} ${finding}` : finding);

export class SpreadChart extends Chart {
  constructor(store, tooltip) {
    super("spread", store, tooltip);
    this.span = new SteadyRange();
  }

  render(state) {
    const { spreads, flat, nearlyFlat, count, proviso } = (this.groups = groupsNow(this.store, state));
    setText(this.title, "Which groups teach little?");
    const found =
      flat + nearlyFlat ? `${whole(flat)} flat and ${whole(nearlyFlat)} nearly flat` : "none is flat or nearly flat";
    const hint = this.store.replays ? " Click one to read it." : "";
    setText(this.finding, after(proviso, `Of ${plural(count, "group")}, ${found}.${hint}`));
    const [left, right, top, bottom] = [50, this.width - 6, 6, this.height - 22];
    const y = linear(this.span.next(padded(extent(spreads.flatMap((it) => [it.low, it.high]))), this.store.held), [
      bottom,
      top,
    ]);
    const pitch = (right - left) / (spreads.length || 1);
    Object.assign(this, { left, pitch });
    const width = Math.min(14, Math.max(1, pitch * 0.6));
    const outlines = { lively: "", dull: "" }; // two paths, since an element for each bar takes much of a frame
    spreads.forEach(({ low, high, state }, at) => {
      const height = Math.max(3, y(low) - y(high));
      const corner = [left + (at + 0.5) * pitch - width / 2, y((low + high) / 2) - height / 2];
      outlines[state ? "dull" : "lively"] += `M${corner}h${width}v${height}h${-width}z`;
    });
    const bars = Object.entries(outlines).map(([kind, d]) => svg("path", { class: kind, d }));
    this.setLegend("spread", () => [
      [swatch("var(--soft)"), `Lowest to highest ${this.store.returnName.toLowerCase()}`],
      [swatch("var(--bad)"), "Flat or nearly flat"],
    ]);
    const title = `Groups, narrowest first${spreads.length < count - flat ? ` (a sample of ${spreads.length})` : ""}`;
    return [
      leftAxis(y, left, right, this.store.returnName),
      bars,
      label((left + right) / 2, bottom + 16, title, { class: "axis-title", "text-anchor": "middle" }),
    ];
  }

  find(x) {
    const group = this.groups.spreads[Math.floor((x - this.left) / this.pitch)];
    if (!group) return null;
    const rows = [
      ["Episodes", whole(group.size)],
      ...["high", "mean", "low"].map((key, at) => [["Highest", "Mean", "Lowest"][at], amount(group[key])]),
    ];
    return { title: `Group ${group.name}${group.state && `: ${group.state}`}`, rows, id: group.id };
  }
}

export class PushChart extends Chart {
  constructor(store, tooltip) {
    super("moves pushes", store, tooltip);
    this.rule = this.select("", (name) => store.send({ type: "advantage", name }));
    this.rule.ariaLabel = this.rule.title = "Advantage rule";
  }

  update({ groups }) {
    if (groups) setOptions(this.rule, groups.rules, groups.rule);
  }

  render(state) {
    const groups = groupsNow(this.store, state);
    const { flips, episodes, ungrouped, proviso } = groups;
    setText(this.title, flips ? "Pushed the other way" : "Pushed up most");
    const found = flips
      ? `${whole(flips)} of ${plural(episodes, "advantage")} changed sign since the baseline.`
      : "No advantage has changed sign yet.";
    setText(this.finding, after(proviso, found + (ungrouped ? ` ${whole(ungrouped)} in no group.` : "")));
    const [top, bottom] = [2, this.height - 36];
    const rows = (this.rows = groups.pushes.slice(0, Math.max(1, Math.floor((bottom - top) / 21))));
    const left = Math.min(6.3 * Math.max(0, ...rows.map((it) => it.name.length)) + 14, this.width * 0.5);
    const x = linear(
      padded(
        extent(
          [0],
          rows.flatMap((it) => [it.was, it.now]),
        ),
      ),
      [left, this.width - 56],
    );
    Object.assign(this, { top, pitch: Math.min(30, (bottom - top) / (rows.length || 1)) });
    this.setLegend("dots", dotKeys);
    const format = columnFormat(
      rows.map((it) => it.now),
      { signed: true },
    );
    const drawn = rows.map(({ name, was, now }, at) => {
      const y = top + (at + 0.5) * this.pitch;
      return svg(
        "g",
        { class: `row ${now > 0 ? "rose" : now < 0 ? "fell" : "level"}` },
        label(4, y + 4, shortened(name, left - 4), { class: "name" }),
        svg("line", { x1: x(was), x2: x(now), y1: y, y2: y }),
        mark("circle", x(was), y, 3.6, { class: "was" }),
        mark("circle", x(now), y, 4, { class: "net" }),
        label(this.width - 4, y + 4, format(now), { class: "value", "text-anchor": "end" }),
      );
    });
    return [bottomAxis(x, top, top + this.pitch * rows.length, "Advantage", ticks(x, 34)), drawn];
  }

  find(_, y) {
    const row = this.rows[Math.floor((y - this.top) / this.pitch)];
    return row && { title: row.name, rows: [["Advantage", `${signed(row.was)} → ${signed(row.now)}`]], id: row.id };
  }
}

export class FairnessChart extends Chart {
  constructor(store, tooltip) {
    super("fairness", store, tooltip);
    this.spans = [new SteadyRange(), new SteadyRange()];
  }

  render(state) {
    const { gap, means, proviso } = fairnessNow(this.store, state);
    const interval =
      gap.low === null ? "too few prompts for an interval" : `95% interval ${signed(gap.low)} to ${signed(gap.high)}`;
    const was = Math.abs(gap.was - gap.mean) > 1e-9 ? ` Baseline ${signed(gap.was)}.` : "";
    setText(this.title, "Is it fair to ESL texts?");
    setText(this.finding, after(proviso, `Reward, ESL minus other: ${signed(gap.mean)} (${interval}).${was}`));
    this.setLegend("dots", () => [dotKeys()[0], [dotKeys()[1][0], "Mean, with a 95% interval"]]);
    this.rows = [];
    const measures = [...new Set(means.map((it) => it.measure))];
    return measures.map((measure, panel) => {
      const sides = means.filter((it) => it.measure === measure);
      const [top, bottom] = [
        (panel * this.height) / measures.length + 6,
        ((panel + 1) * this.height) / measures.length - 38,
      ];
      const span = padded(extent(sides.flatMap((it) => [it.low ?? it.mean, it.high ?? it.mean, it.was])), 0.15);
      const x = linear(this.spans[panel].next(span, this.store.held), [104, this.width - 52]);
      const rows = sides.map((side, at) => {
        const y = top + ((at + 0.5) * (bottom - top)) / sides.length;
        this.rows.push({ ...side, y });
        return [
          label(4, y + 4, `${side.side} (${whole(side.n)})`, { class: "name" }),
          side.low !== null && svg("line", { class: "interval", x1: x(side.low), x2: x(side.high), y1: y, y2: y }),
          mark("circle", x(side.was), y, 3.6, { class: "was" }),
          mark("circle", x(side.mean), y, 4.4, { class: "net" }),
          label(this.width - 4, y + 4, amount(side.mean), { class: "value", "text-anchor": "end" }),
        ];
      });
      return [bottomAxis(x, top, bottom, measure), rows];
    });
  }

  find(_, y) {
    const row = this.rows.find((it) => Math.abs(it.y - y) < 16);
    if (!row) return null;
    const interval = row.low === null ? "needs more prompts" : `${amount(row.low)} to ${amount(row.high)}`;
    return {
      title: `${row.measure}: ${row.side}`,
      rows: [
        ["Texts", whole(row.n)],
        ["Mean", amount(row.mean)],
        ["95% interval", interval],
        ["Baseline", amount(row.was)],
      ],
    };
  }
}

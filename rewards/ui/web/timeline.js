// The player's stacked charts: the scene's lanes, the bucket strip and the running return, on one time axis.
// They are drawn when the numbers change. Playing only moves the cursor.
import {
  SteadyRange,
  bottomAxis,
  extent,
  label,
  leftAxis,
  linePath,
  linear,
  mark,
  markKey,
  marksPath,
  padded,
  stack,
  tickText,
  ticks,
} from "./axes.js";
import { amount, clamp, fixed, h, range, setText, svg, swatch } from "./dom.js";
import { ArrayLane } from "./signals/array_lane.js";

const LINE_COLORS = ["currentColor", "#5b67e0", "#b06a3b", "#14a3a3", "#e0457b", "#9a9a32"];
const LANE_HEAD = 19;
const BESIDE_LINE = { up: 11, down: -11, square: 11 }; // so that an entry does not hide under the exit before it
const UNITS = {
  "": {
    tick: tickText,
    value: (value) => (Math.abs(value) >= 10 ? fixed(value, 2) : amount(value)),
  },
  $: { tick: tickText, value: (value) => `${value < 0 ? "−" : ""}$${fixed(Math.abs(value), 2)}` },
  "%": {
    tick: (value) => `${tickText(100 * value)}%`,
    value: (value) => `${fixed(100 * value, 2)}%`,
  },
};

const wholeText = (value) => (value + 0).toLocaleString("en-US").replace("-", "−");

/** A path of `linePath` that holds each value across its step, which is `pitch` pixels wide. */
const stepped = (d, pitch) =>
  d.replace(/([ML])(\S+) ([^L]+)/g, (_, move, x, y) => {
    const [from, to] = [-0.5, 0.5].map((side) => (Number(x) + side * pitch).toFixed(1));
    return move === "M" ? `M${from} ${y}H${to}` : `H${from}V${y}H${to}`;
  });

/** The keys to the events' marks and the buckets' colours. */
export function timelineLegend(marks, buckets) {
  const entries = [
    ...Object.values(marks).map(({ shape, color, label }) => [markKey(shape, { fill: color }), label]),
    ...buckets.slice(0, 10).map(({ color, label }) => [swatch(color), label]),
    ...(buckets.length > 10 ? [[`and ${buckets.length - 10} more`]] : []),
  ];
  return entries.map((entry) => h("span", null, entry));
}

export class Timeline {
  constructor(store, onSeek, onHover) {
    this.store = store;
    this.arrays = new WeakMap(); // each array lane's chart, which no weight changes
    this.spans = range(3).map(() => new SteadyRange());
    const stepAt = (event) =>
      clamp(Math.round(this.x.invert(event.clientX - this.plot.getBoundingClientRect().left)), 0, this.count - 1);
    this.plot = svg("svg", {
      role: "img",
      "aria-label": "The episode's signals and rewards over time",
      onpointerdown: (event) => {
        this.plot.setPointerCapture(event.pointerId);
        onSeek(stepAt(event));
      },
      onpointermove: (event) =>
        this.plot.hasPointerCapture(event.pointerId) ? onSeek(stepAt(event)) : this.x && onHover(event, stepAt(event)),
      onpointerleave: (event) => onHover(event, null),
    });
    this.overlay = svg("svg", { class: "overlay" });
    this.element = h("div", { class: "plot timeline" }, this.plot, this.overlay);
  }

  draw(state) {
    const { bulk, strips, returns, peer } = state; // a peer is an episode beside this one, drawn to the same scales
    const [width, height] = [this.plot.clientWidth, this.plot.clientHeight];
    if (!width) return;
    for (const layer of [this.plot, this.overlay]) layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.count = state.steps.length;
    const x = (this.x = linear([-0.5, this.count - 0.5], [58, width - 8]));
    const lanes = [
      ...bulk.lanes.map((lane, index) => {
        const other = peer?.lanes[index];
        if (!lane.shape) return { ...lane, alike: other?.lines.map((line) => line.values) };
        if (!this.arrays.has(lane)) this.arrays.set(lane, new ArrayLane(lane, other));
        const array = this.arrays.get(lane);
        return { label: lane.label, unit: "", lines: [], height: array.height, array };
      }),
      ...strips.map(({ label, track }, index) => ({
        label,
        track,
        height: 1.4,
        unit: "",
        lines: [{ values: track.rewards }],
        span: this.spans[index + 1],
      })),
      {
        label: `${this.store.returnName} so far`,
        height: returns.length > 1 ? 1.6 : 1.2,
        unit: "",
        lines: returns.map(({ track, ...line }) => ({ ...line, values: track.running })),
        ghost: strips[0].track.changed && strips[0].track.baseRunning,
        alike: peer && [peer.track.running],
        span: this.spans[0],
      },
    ];
    const bottom = height - 34;
    const share = bottom / lanes.reduce((sum, lane) => sum + lane.height, 0);
    let top = 0;
    for (const lane of lanes) [lane.top, lane.bottom] = [top + LANE_HEAD, (top += lane.height * share) - 3];
    const [first] = state.steps; // ticks go on round step numbers, wherever the count starts
    const marks = ticks(linear([first, first + (this.count - 1 || 1)], [x.from, x.to]), 80, 1);
    const steps = marks.map((mark) => Math.round(mark - first)).filter((at) => at < this.count);
    const axis = bottomAxis(x, bottom - 3, bottom, "Step", steps, (at) => tickText(state.steps[at]));
    const drawn = lanes.map((lane) => {
      if (lane.array) return lane.array.draw(x, lane.top, lane.bottom, (span) => this.frame(lane, span));
      return lane.track ? this.strip(lane, state) : this.lane(lane, bulk);
    });
    this.veils = lanes.map((lane) => svg("rect", { class: "veil", y: lane.top, height: lane.bottom - lane.top + 2 }));
    this.cursor = svg("line", { class: "cursor", y1: LANE_HEAD, y2: bottom });
    const heads = lanes.map((lane) => {
      lane.readouts = lane.lines.map((line, index) =>
        svg("tspan", { class: "readout", dx: 10, style: `fill:${line.color ?? LINE_COLORS[index]}` }),
      );
      if (lane.array) lane.readouts = lane.array.head;
      const remark = lane.ghost ? "dashed: baseline" : lane.remark;
      const ghost = remark && svg("tspan", { class: "tick", dx: 10 }, remark);
      return label(x.from, lane.top - 5, [lane.label, lane.readouts, ghost], { class: "axis-title lane-head" });
    });
    this.lanes = lanes;
    this.plot.replaceChildren(svg("g", null, axis, drawn));
    this.overlay.replaceChildren(...this.veils, this.cursor, ...heads);
  }

  frame(lane, span) {
    const y = linear(span, [lane.bottom, lane.top]);
    const box = { x: this.x.from, width: this.x.to - this.x.from, y: lane.top, height: lane.bottom - lane.top };
    return [
      y,
      [
        svg("rect", { class: "lane", ...box }),
        leftAxis(y, this.x.from, this.x.to, null, ticks(y, 22, lane.whole ? 1 : 0), UNITS[lane.unit].tick),
      ],
    ];
  }

  lane(lane, bulk) {
    const { x } = this;
    const wanted = padded(
      extent(...lane.lines.map((line) => line.values), ...(lane.alike ?? []), lane.ghost || [], lane.filled ? [0] : []),
      0.1,
    );
    const [y, frame] = this.frame(lane, lane.span ? lane.span.next(wanted, this.store.held) : wanted);
    const spans = (lane.spans ?? []).map(([from, to, fill]) =>
      svg("rect", {
        class: "held",
        x: x(from),
        width: Math.max(1, x(to) - x(from)),
        y: lane.top,
        height: lane.bottom - lane.top,
        fill,
      }),
    );
    const lines = lane.lines.map(({ values, color }, index) => {
      const d = lane.whole ? stepped(linePath(values, x, y), x(1) - x(0)) : linePath(values, x, y);
      return [
        lane.filled && d && svg("path", { class: "area", d: `${d}V${y(0)}H${x(0)}z` }),
        svg("path", { class: "line", d, stroke: color ?? LINE_COLORS[index] }),
        this.count === 1 && d && mark("circle", x(0), y(values[0]), 3, { fill: LINE_COLORS[index] }),
      ];
    });
    const marks = Object.entries(bulk.legend).map(([key, { shape, color }]) => {
      const points = (lane.marks ?? [])
        .filter((it) => it[2] === key)
        .map(([at, line]) => [x(at), y(lane.lines[line].values[at]) + (BESIDE_LINE[shape] ?? 0)]);
      return svg("path", {
        class: "event",
        fill: color,
        d: marksPath(
          shape,
          points.filter((it) => Number.isFinite(it[1])),
          4.4,
        ),
      });
    });
    return [
      frame,
      spans,
      lane.ghost && svg("path", { class: "ghost-line", d: linePath(lane.ghost, x, y) }),
      lines,
      marks,
    ];
  }

  /** Where steps outnumber pixels, each column shows the one with the largest reward. */
  columns({ rewards, matrix }, coefficients) {
    const { x, store } = this;
    const size = Math.ceil(this.count / (x.to - x.from));
    return range(Math.ceil(rewards.length / size)).map((column) => {
      let at = column * size;
      for (let next = at + 1; next < Math.min((column + 1) * size, rewards.length); next++) {
        if (Math.abs(rewards[next]) > Math.abs(rewards[at])) at = next;
      }
      return { at, parts: stack(store.byBucket(matrix, at, coefficients)) };
    });
  }

  strip(lane, { coefficients, peer }) {
    const { x, store } = this;
    const size = Math.ceil(this.count / (x.to - x.from));
    const columns = this.columns(lane.track, coefficients);
    const scaled = peer ? [...columns, ...this.columns(peer.track, coefficients)] : columns;
    // One closing bonus would flatten every other step, so the few bars far above the rest are cut off.
    const sizes = scaled
      .map((it) => Math.max(...it.parts.flat().map(Math.abs)))
      .filter(Boolean)
      .sort((a, b) => b - a);
    const most = sizes.length > 50 ? 1.5 * sizes[Math.floor(sizes.length / 50)] : Infinity;
    const ends = extent([0], ...scaled.map((it) => it.parts.flat())).map((end) => clamp(end, -most, most));
    const [scale, frame] = this.frame(lane, lane.span.next(padded(ends), store.held));
    const y = (value) => clamp(scale(value), lane.top, lane.bottom);
    lane.remark = columns.some((it) => it.parts.flat().some((end) => Math.abs(end) > most)) && "tallest bars cut off";
    const pitch = (x(1) - x(0)) * size;
    const width = clamp(pitch > 6 ? 0.8 * pitch : pitch, 2, 40);
    const bars = store.panel.buckets.map((bucket, index) => {
      const boxes = columns.map(({ at, parts }) => {
        const [from, to] = parts[index];
        return to - from > 1e-12
          ? `M${(x(at) - width / 2).toFixed(1)} ${y(from).toFixed(1)}h${width.toFixed(1)}v${Math.min(y(to) - y(from), -0.6).toFixed(1)}h${-width.toFixed(1)}z`
          : "";
      });
      return svg("path", { class: "strip", "data-bucket": bucket.name, fill: bucket.color, d: boxes.join("") });
    });
    return [frame, bars];
  }

  /** The readings of the array under the pointer, if there is one. */
  readingsUnder(event, step) {
    const y = event.clientY - this.plot.getBoundingClientRect().top;
    const lane = this.lanes.find((it) => it.array && y >= it.top - LANE_HEAD && y <= it.bottom);
    return lane?.array.readings(step, y);
  }

  /** What each lane reads at a step, as [label, text]. A sparse line keeps its last value. */
  readings(step) {
    return this.lanes.map((lane) =>
      lane.lines.map(({ values, label: name }) => {
        let at = lane.track ? step : Math.min(step, values.length - 1);
        while (lane.marks?.length && at > 0 && !Number.isFinite(values[at])) at--;
        const format = lane.whole ? wholeText : UNITS[lane.unit].value;
        return [name, Number.isFinite(values[at]) ? format(values[at]) : "–"];
      }),
    );
  }

  point(step) {
    if (!this.lanes) return;
    const { x } = this;
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, x(step));
    for (const veil of this.veils) {
      veil.setAttribute("x", x(step + 0.5));
      veil.setAttribute("width", step ? Math.max(0, x.to - x(step + 0.5)) : 0); // an episode opens at full strength
    }
    for (const lane of this.lanes) lane.array?.point(step);
    this.readings(step).forEach((lines, lane) => {
      lines.forEach((reading, line) => setText(this.lanes[lane].readouts[line], reading.filter(Boolean).join(": ")));
    });
  }
}

// A tier table as a staircase over the histogram of its inputs. Drag a tread up or down, or a riser sideways.
import { bottomAxis, extent, label, leftAxis, linear, ticks } from "./axes.js";
import { clamp, exact, svg, whole } from "./dom.js";
import { redraw } from "./drag/sketch.js";
import { stairsOf } from "./drag/stairs.js";
import { Gesture } from "./knob.js";

const STAIR_HEIGHT = 200;

/** Linear near zero and logarithmic far from it, as Python binned the histogram. */
function bentScale({ low, high, bend }, pixels) {
  const inner = linear([Math.asinh(low / bend), Math.asinh(high / bend)], pixels);
  const scale = (value) => clamp(inner(Math.asinh(value / bend)), ...pixels);
  scale.invert = (position) => bend * Math.sinh(inner.invert(position));
  return Object.assign(scale, { low, high, from: pixels[0], to: pixels[1] });
}

function roomyTicks(x) {
  const kept = [];
  for (const value of [200, 80, 30, 12].flatMap((spacing) => ticks(x, spacing))) {
    if (kept.every((other) => Math.abs(x(other) - x(value)) > 36)) kept.push(value);
  }
  return kept;
}

export class Staircase {
  constructor(store, tooltip, color) {
    Object.assign(this, { store, tooltip, color, gesture: new Gesture() });
    this.element = svg("svg", {
      class: "staircase",
      height: STAIR_HEIGHT,
      role: "img",
      onpointerdown: (event) => this.grab(event),
      onpointermove: (event) => (this.drag ? this.pull(event) : this.hover(event)),
      onlostpointercapture: () => this.drop(),
      onpointerover: (event) => store.prepare(this.drag?.knob ?? event.target.dataset.knob ?? null),
      onpointerleave: () => {
        tooltip.hide();
        store.prepare(null);
      },
    });
  }

  grab(event) {
    const { knob, kind } = event.target.dataset;
    if (!knob || event.button) return;
    event.preventDefault();
    this.element.setPointerCapture(event.pointerId);
    this.gesture.start();
    const scale = kind === "riser" ? this.x : this.y;
    this.drag = { knob, kind, scale, offset: scale(this.store.value(knob)) - this.along(event, kind) };
  }

  along(event, kind) {
    const box = this.element.getBoundingClientRect();
    return kind === "riser" ? event.clientX - box.left : event.clientY - box.top;
  }

  pull(event) {
    const { knob, kind, scale, offset } = this.drag;
    const { step } = this.store.knobs.get(knob);
    const wanted = clamp(scale.invert(this.along(event, kind) + offset), scale.low, scale.high);
    const value = +(Math.round(wanted / step) * step).toPrecision(12);
    if (value !== this.store.value(knob)) this.store.move(knob, value, this.gesture.id);
    this.tooltip.show(event, `${kind === "riser" ? "Threshold" : "Value"} ${exact(value)}`);
  }

  drop() {
    const knob = this.drag?.knob;
    this.drag = null;
    if (knob && this.store.held === knob) this.store.commit(knob, this.store.value(knob), this.gesture.id);
  }

  hover(event) {
    const { knob, kind } = event.target.dataset;
    if (!knob) return this.tooltip.hide();
    const row = [...this.table.rows, this.table.otherwise].find((it) => it.value === knob || it.threshold === knob);
    const rows = [
      ["Now", exact(this.store.value(knob))],
      ["Times matched", whole(row.count)],
    ];
    this.tooltip.show(
      event,
      this.store.knobs.get(knob).label,
      rows,
      kind === "riser" ? "Drag sideways" : "Drag up or down",
    );
  }

  draw(table) {
    const { store } = this;
    const width = (this.width = (store.held && this.width) || this.element.clientWidth);
    const values = [...table.rows, table.otherwise].map((row) => store.value(row.value));
    const state = [width, values, table.rows.map((row) => store.value(row.threshold))].join();
    if (!width || (state === this.shown && table === this.table)) return;
    Object.assign(this, { table, shown: state });
    redraw(this.element, () => this.render(table, width, values));
  }

  render(table, width, values) {
    const { store } = this;
    const [left, right, top, bottom] = [44, width - 6, 6, STAIR_HEIGHT - 36];
    const { min, max } = store.knobs.get(table.otherwise.value);
    const x = (this.x = bentScale(table.axis, [left, right]));
    const y = (this.y = this.drag ? this.y : linear(extent([min, max], values), [bottom, top]));

    const tallest = Math.max(1, ...table.histogram);
    const bin = (right - left) / table.histogram.length;
    const bars = table.histogram.map((count, index) => {
      const height = count && Math.max(1.5, (0.8 * (bottom - top) * count) / tallest);
      return `M${left + index * bin} ${bottom}v${-height}h${bin - 0.6}v${height}z`;
    });
    const place = (stair, read) => ({
      from: stair.from === null ? left : x(read(stair.from)),
      to: stair.to === null ? right : x(read(stair.to)),
      level: y(read(stair.value)),
    });
    const outline = (stairs) =>
      stairs.map((it, index) => `${index ? "L" : "M"}${it.from} ${it.level}H${it.to}`).join("");
    const steps = stairsOf(table, (name) => store.value(name));
    const stairs = steps.map((stair) => place(stair, (name) => store.value(name)));
    const handle = (kind, knob, d) =>
      !store.knobs.get(knob)?.locked &&
      svg("path", { class: `handle ${kind}`, "data-kind": kind, "data-knob": knob, d });
    const risers = stairs.slice(1).map((stair, index) => {
      const [high, low] = extent([stair.level, stairs[index].level]);
      const reach = Math.max(0, 22 - (low - high)) / 2; // so that a flat riser can still be caught
      return handle("riser", steps[index + 1].from, `M${stair.from} ${high - reach}V${low + reach}`);
    });
    const treads = stairs.map((stair, index) => {
      const inset = Math.min(3, (stair.to - stair.from) / 2 - 3);
      return handle("tread", steps[index].value, `M${stair.from + inset} ${stair.level}H${stair.to - inset}`);
    });
    const grips = stairs.map((it) =>
      svg("circle", { class: "grip", cx: (it.from + it.to) / 2, cy: it.level, r: 3.2, stroke: this.color }),
    );
    const counts = stairs.map((it, index) => {
      const text = whole([...table.rows, table.otherwise].find((row) => row.value === steps[index].value).count);
      const fits = it.to - it.from > 5.4 * text.length + 5;
      return fits && label((it.from + it.to) / 2, it.level - 7, text, { class: "tally", "text-anchor": "middle" });
    });
    this.element.ariaLabel = `${table.label}, as a staircase. The rows below set the same numbers.`;
    return [
      svg(
        "g",
        null,
        leftAxis(y, left, right, "Value", ticks(y, 32)),
        bottomAxis(x, top, bottom, table.about ?? "Input", roomyTicks(x)),
      ),
      svg("path", { class: "histogram", d: bars.join("") }),
      svg("path", { class: "ghost-line", d: outline(table.ghost.map((stair) => place(stair, (number) => number))) }),
      svg("path", { class: "stairs", d: outline(stairs), stroke: this.color }),
      svg("g", null, grips),
      svg("g", null, counts), // these come and go, which must not shift the handles
      svg("g", null, risers, treads),
    ];
  }
}

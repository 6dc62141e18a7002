// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/drag/sketch.js
var isSketching = false;
var sketching = () => isSketching;
var Sketch = class {
  /**
   * @param {string} tag
   * @param {Record<string, any> | null | undefined} attributes
   * @param {unknown[]} children
   */
  constructor(tag, attributes, children) {
    this.tag = tag;
    this.attributes = attributes ?? {};
    this.parts = partsOf(children, []);
  }
  /** @returns {Element} */
  element() {
    const element = document.createElementNS("http://www.w3.org/2000/svg", this.tag);
    for (const [name, value] of Object.entries(this.attributes)) {
      if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
      else setAttribute(element, name, value);
    }
    element.append(...this.parts.map(made));
    return element;
  }
};
var drawn = /* @__PURE__ */ new WeakMap();
function redraw(plot, render) {
  const was = isSketching;
  isSketching = true;
  try {
    const parts = partsOf(render().flat(Infinity).filter(Boolean), []);
    update(plot, drawn.get(plot) ?? [], parts);
    drawn.set(plot, parts);
  } finally {
    isSketching = was;
  }
}
function partsOf(children, parts) {
  for (const child of children) {
    if (Array.isArray(child)) partsOf(child, parts);
    else if (child instanceof Sketch || child instanceof Node) parts.push(child);
    else if (child != null && child !== false) parts.push(String(child));
  }
  return parts;
}
var made = (part) => part instanceof Sketch ? part.element() : part;
function setAttribute(element, name, value) {
  if (value == null || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}
function update(parent, before, parts) {
  let node = parent.firstChild;
  for (let at = 0; at < Math.max(before.length, parts.length); at++) {
    const [old, part, next] = [before[at], parts[at], node?.nextSibling ?? null];
    if (!node) parent.append(made(part));
    else if (part === void 0) node.remove();
    else if (old instanceof Sketch && part instanceof Sketch && old.tag === part.tag) {
      change(
        /** @type {Element} */
        node,
        old,
        part
      );
    } else if (old !== part) {
      if (typeof old === "string" && typeof part === "string") node.nodeValue = part;
      else node.replaceWith(made(part));
    }
    node = next;
  }
}
function change(element, old, now) {
  for (const name in old.attributes) if (!(name in now.attributes)) element.removeAttribute(name);
  for (const name in now.attributes) {
    const value = now.attributes[name];
    if (value !== old.attributes[name] && !name.startsWith("on")) setAttribute(element, name, value);
  }
  const isSame2 = old.parts.length === now.parts.length && old.parts.every((part, at) => part === now.parts[at]);
  if (!isSame2) update(element, old.parts, now.parts);
}

// rewards/ui/web/dom.js
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  const present = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.append(...present.map((child) => child instanceof Sketch ? child.element() : child));
  return element;
}
var h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
var svg = (tag, attributes, ...children) => sketching() ? new Sketch(tag, attributes, children) : fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
var ICONS = {
  reset: "M3.5 3v3.5H7M3.8 6.3A4.7 4.7 0 1 1 3.4 9",
  up: "M4 10l4-4 4 4",
  down: "M4 6l4 4 4-4",
  close: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  response: "M2 12.5h4.5l4-9H14",
  play: "M5 3l8 5-8 5z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 4L6 8l4 4",
  forward: "M6 4l4 4-4 4",
  expand: "M3 6V3h3M10 3h3v3M13 10v3h-3M6 13H3v-3",
  jumpBack: "M12 4L8 8l4 4M8 4L4 8l4 4",
  jumpForward: "M4 4l4 4-4 4M8 4l4 4-4 4"
};
var icon = (name) => svg("svg", { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
var iconButton = (name, label2, onclick, attributes) => h(
  "button",
  { class: "plain", type: "button", title: label2, "aria-label": label2, onclick, ...attributes },
  icon(name)
);
var swatch = (color) => h("span", { class: "swatch", style: `background:${color}` });
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
function setOptions(select, options, value) {
  select.replaceChildren(...options.map(([key2, label2]) => h("option", { value: key2 }, label2)));
  select.value = value;
}
var minus = (text) => text.replaceAll("-", "\u2212");
var untied = (value) => value * (1 + 1e-12);
var fixedFormats = [];
function fixed(value, decimals) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const size = (fixedFormats[decimals] ??= new Intl.NumberFormat("en-US", digits)).format(untied(Math.abs(value)));
  return value < 0 && /[1-9]/.test(size) ? `\u2212${size}` : size;
}
function amount(value) {
  if (!Number.isFinite(value)) return "\u2013";
  const size = Math.abs(value);
  if (size < 1e-12) return "0";
  if (size >= 1e9 || size < 1e-4) return minus(untied(value).toExponential(2));
  if (size < 1) return minus(String(+untied(value).toPrecision(3)));
  return fixed(value, size >= 1e3 ? 0 : size >= 100 ? 1 : 2);
}
var signed = (value) => (value >= 1e-12 ? "+" : "") + amount(value);
var exact = (value) => String(+value.toPrecision(10));
var grouped = new Intl.NumberFormat("en-US");
var whole = (value) => grouped.format(Math.round(value));
var plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
var percent = (share) => share > 0 && share < 5e-3 ? "<1%" : `${fixed(100 * share, 0)}%`;
var clamp = (value, low, high) => Math.min(Math.max(value, low), high);
var range = (count) => Array.from({ length: count }, (_, index) => index);
function eachFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}
var Tooltip = class {
  constructor(root) {
    this.root = root;
    this.element = root.appendChild(h("div", { class: "tooltip", hidden: true }));
  }
  /** `rows` are [label, value, colour?]. */
  show(event, title, rows = [], hint = null) {
    const lines = rows.map(
      ([label2, value, color]) => h("div", { class: "line" }, color && swatch(color), h("span", null, label2), h("b", null, value))
    );
    this.element.replaceChildren(h("strong", null, title), ...lines, ...hint ? [h("em", null, hint)] : []);
    this.element.hidden = false;
    const box = this.root.getBoundingClientRect();
    const { offsetWidth: width, offsetHeight: height } = this.element;
    const x = event.clientX - box.left;
    this.element.style.left = `${Math.max(0, x + width + 24 > box.width ? x - width - 14 : x + 14)}px`;
    this.element.style.top = `${clamp(event.clientY - box.top + 14, 0, box.height - height)}px`;
  }
  hide() {
    this.element.hidden = true;
  }
};

// rewards/ui/web/axes.js
function linear([low, high], [from, to]) {
  const scale = (value) => from + (value - low) / (high - low) * (to - from);
  scale.invert = (position) => low + (position - from) / (to - from) * (high - low);
  return Object.assign(scale, { low, high, from, to });
}
function extent(...lists) {
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (!Number.isFinite(value)) continue;
      if (value < low) low = value;
      if (value > high) high = value;
    }
  }
  return low > high ? [0, 0] : [low, high];
}
function padded([low, high], share = 0.05) {
  const flat = high - low <= 1e-12 * Math.max(1, Math.abs(high));
  const room = flat ? Math.abs(high) * 0.1 || 1 : (high - low) * share;
  return [low - room, high + room];
}
var SteadyRange = class {
  next([low, high], holding) {
    if (!holding || !this.range) return this.range = [low, high];
    const [[least, most], spare] = [this.range, 0.08 * (high - low)];
    return this.range = [low < least ? low - spare : least, high > most ? high + spare : most];
  }
};
function ticks(scale, spacing, smallest = 0) {
  const [low, high] = [Math.min(scale.low, scale.high), Math.max(scale.low, scale.high)];
  const rough = Math.max(smallest, (high - low) / Math.max(2, Math.abs(scale.to - scale.from) / spacing));
  const power2 = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((it) => it * power2 >= rough * 0.999) * power2;
  const result = [];
  for (let at = Math.ceil(low / step); at * step <= high && result.length < 50; at++) {
    result.push(+(at * step).toPrecision(12));
  }
  return result;
}
var tickFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 7 });
var tickTexts = /* @__PURE__ */ new Map();
function tickText(value) {
  if (tickTexts.has(value)) return tickTexts.get(value);
  if (tickTexts.size > 1e3) tickTexts.clear();
  const size = Math.abs(value);
  const text = size >= 1e7 || size && size < 1e-4 ? value.toExponential() : tickFormat.format(value + 0);
  return tickTexts.set(value, text.replaceAll("-", "\u2212")).get(value);
}
var label = (x, y, text, attributes) => svg("text", { x, y, ...attributes }, text);
function bottomAxis(x, top, bottom, title, values = ticks(x, 56), format = tickText) {
  const lines = values.flatMap((value) => [
    svg("line", { class: value === 0 ? "zero" : "grid", x1: x(value), x2: x(value), y1: top, y2: bottom }),
    label(x(value), bottom + 14, format(value), { class: "tick", "text-anchor": "middle" })
  ]);
  const middle = (x.from + x.to) / 2;
  return [...lines, title && label(middle, bottom + 31, title, { class: "axis-title", "text-anchor": "middle" })];
}
function leftAxis(y, left, right, title, values = ticks(y, 34), format = tickText) {
  const lines = values.flatMap((value) => [
    svg("line", { class: value === 0 ? "zero" : "grid", x1: left, x2: right, y1: y(value), y2: y(value) }),
    label(left - 6, y(value) + 4, format(value), { class: "tick", "text-anchor": "end" })
  ]);
  const turned = { class: "axis-title", "text-anchor": "middle", transform: "rotate(-90)" };
  return [...lines, title && label(-(y.from + y.to) / 2, 11, title, turned)];
}
function linePath(values, x, y) {
  const size = Math.max(1, Math.floor(values.length / (x.to - x.from)));
  const points = [];
  for (let start2 = 0; start2 < values.length; start2 += size) {
    const known = range(Math.min(size, values.length - start2)).map((it) => start2 + it).filter((at) => Number.isFinite(values[at]));
    if (size > 2) known.sort((a, b) => values[a] - values[b]).splice(1, known.length - 2);
    for (const at of known.sort((a, b) => a - b)) points.push(`${x(at).toFixed(1)} ${y(values[at]).toFixed(1)}`);
  }
  return points.length ? `M${points.join("L")}` : "";
}
var SHAPES = {
  circle: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`,
  square: (r) => `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  up: (r) => `m0 ${-1.2 * r}l${1.15 * r} ${2 * r}h${-2.3 * r}z`,
  diamond: (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}z`,
  down: (r) => `m0 ${1.2 * r}l${1.15 * r} ${-2 * r}h${-2.3 * r}z`
};
var SHAPE_NAMES = Object.keys(SHAPES);
SHAPES.band = (r) => SHAPES.square(1.6 * r);
function marksPath(shape2, points, radius) {
  const outline = SHAPES[shape2](radius);
  return points.map(([x, y]) => `M${Math.round(10 * x) / 10} ${Math.round(10 * y) / 10}${outline}`).join("");
}
var mark = (shape2, x, y, radius, attributes) => svg("path", { d: marksPath(shape2, [[x, y]], radius), ...attributes });
var markKey = (shape2, attributes) => svg("svg", { class: "key", viewBox: "0 0 14 14" }, mark(shape2, 7, 7, 4.2, attributes));
var dotKeys = () => [
  [markKey("circle", { class: "was" }), "Baseline"],
  [markKey("circle", { class: "net" }), "Now"]
];
var shortened = (text, pixels) => {
  const most = Math.max(4, Math.floor(pixels / 6.3));
  return text.length > most ? `${text.slice(0, most - 1)}\u2026` : text;
};
function stack(values) {
  let [up, down] = [0, 0];
  return Array.from(values, (value) => value >= 0 ? [up, up += value] : [down + value, (down += value) - value]);
}

// rewards/ui/web/ranking.js
var TOLERANCE = 1e-9;
var knownOrders = /* @__PURE__ */ new WeakMap();
var knownRanks = /* @__PURE__ */ new WeakMap();
function bestFirst(values) {
  if (knownOrders.has(values)) return knownOrders.get(values);
  const count = values.length;
  const sorted = Float64Array.from(values).sort();
  const [order, taken] = [new Uint32Array(count), new Uint32Array(count + 1)];
  for (let index = 0; index < count; index++) {
    const value = values[index];
    let low = 0;
    for (let size = count; size > 1; size -= size >> 1) low += size >> 1 & -(sorted[low + (size >> 1) - 1] <= value);
    low += sorted[low] <= value;
    order[count - low + taken[low]++] = index;
  }
  knownOrders.set(values, order);
  return order;
}
function bestFew(values, most) {
  const best = [];
  for (let index = 0; index < values.length; index++) {
    let place = best.length;
    while (place && values[best[place - 1]] < values[index]) place--;
    if (place < most) best.splice(place, 0, index);
    if (best.length > most) best.pop();
  }
  return best;
}
function ranksOf(values) {
  if (knownRanks.has(values)) return knownRanks.get(values);
  const order = bestFirst(values);
  const ranks = new Uint32Array(values.length);
  for (let place = 0; place < order.length; place++) {
    const tied = place > 0 && values[order[place - 1]] - values[order[place]] <= TOLERANCE;
    ranks[order[place]] = tied ? ranks[order[place - 1]] : place + 1;
  }
  knownRanks.set(values, ranks);
  return ranks;
}
function untiedPairs(ranks) {
  let pairs = 0;
  for (let index = 0; index < ranks.length; index++) pairs += ranks[index] - 1;
  return pairs;
}
function comparable(returns, outcomes) {
  if (!outcomes.some((value) => !Number.isFinite(value))) return [returns, outcomes];
  return [returns, outcomes].map((values) => values.filter((_, index) => Number.isFinite(outcomes[index])));
}
function alignmentCeiling(returns, outcomes) {
  const untied2 = comparable(returns, outcomes).map((values) => untiedPairs(ranksOf(values)));
  return Math.min(...untied2) ? Math.sqrt(Math.min(...untied2) / Math.max(...untied2)) : null;
}
function margins({ groups, group, student }, returns) {
  const [counts, sums, squares] = [0, 0, 0].map(() => new Float64Array(groups.length));
  returns.forEach((value, index) => {
    counts[group[index]] += 1;
    sums[group[index]] += value;
  });
  returns.forEach(
    (value, index) => squares[group[index]] += (value - sums[group[index]] / counts[group[index]]) ** 2
  );
  return squares.map(
    (sum2, at) => counts[at] ? student[at] * Math.sqrt(sum2 / (counts[at] - 1) / groups[at].count) : NaN
  );
}
function alignment(returns, outcomes) {
  const [paid, reached] = comparable(returns, outcomes);
  const [order, x, y] = [bestFirst(paid), ranksOf(paid), ranksOf(reached)];
  const tree = new Uint32Array(order.length + 1);
  const upTo = (rank) => {
    let count = 0;
    for (let at = rank; at > 0; at -= at & -at) count += tree[at];
    return count;
  };
  let [balance, entered] = [0, 0];
  for (const index of order) {
    for (; entered < x[index] - 1; entered++) {
      for (let at = y[order[entered]]; at < tree.length; at += at & -at) tree[at]++;
    }
    balance += upTo(y[index] - 1) - (entered - upTo(y[index]));
  }
  const untied2 = untiedPairs(x) * untiedPairs(y);
  return untied2 ? balance / Math.sqrt(untied2) : null;
}
function closeRivals(totals, margin) {
  const [first, ...others] = bestFirst(totals);
  const isBehind = (it) => totals[first] - totals[it] > Math.hypot(margin[first], margin[it]);
  return others.filter((it, place) => !isBehind(it) && !(place && Number.isNaN(margin[it])));
}

// rewards/ui/web/drag/operations.js
var ZSCORE_EPSILON = 1e-6;
var NEVER = new Float64Array(1);
var spread = (values) => values.length === 1 ? 0 : -1;
var pair = (loop) => (out, [a, b]) => loop(out, a, b, spread(a), spread(b));
var folded = (loop) => (out, [first, ...rest]) => {
  let joined = first;
  rest.forEach((next, at) => {
    const target = at < rest.length - 1 && joined.length === 1 && next.length === 1 ? new Float64Array(1) : out;
    loop(target, joined, next, spread(joined), spread(next));
    joined = target;
  });
};
var less = pair((out, a, b, p, q) => {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & p];
    const y = b[i & q];
    out[i] = x !== x || y !== y ? NaN : +(x < y);
  }
});
var atMost = pair((out, a, b, p, q) => {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & p];
    const y = b[i & q];
    out[i] = x !== x || y !== y ? NaN : +(x <= y);
  }
});
var logic = (decisive) => folded((out, a, b, p, q) => {
  for (let i = 0; i < out.length; i++) {
    const x = a[i & p];
    const y = b[i & q];
    if (x === x && y === y) out[i] = decisive ? +(x !== 0) | +(y !== 0) : +(x !== 0) & +(y !== 0);
    else if (x === x && x !== 0 === decisive || y === y && y !== 0 === decisive) out[i] = +decisive;
    else out[i] = NaN;
  }
});
function remainder(x, y) {
  const rest = x % y;
  if (rest === 0) return y < 0 ? -0 : 0;
  return rest < 0 !== y < 0 ? rest + y : rest;
}
function flooredQuotient(x, y) {
  if (y === 0) return x / y;
  const rest = x % y;
  const quotient2 = (x - rest) / y - +(rest !== 0 && rest < 0 !== y < 0);
  return quotient2 === 0 ? 0 * (x / y) : Math.round(quotient2);
}
var running = (join, nothing) => (out, [x, restarts = NEVER], { starts }) => {
  const [p, q] = [spread(x), spread(restarts)];
  for (let episode = 0; episode + 1 < starts.length; episode++) {
    let sofar = nothing;
    for (let i = starts[episode]; i < starts[episode + 1]; i++) {
      const value = x[i & p];
      if (Math.abs(restarts[i & q]) > 0) sofar = nothing;
      if (value === value) sofar = join(sofar, value);
      out[i] = sofar;
    }
  }
};
function zscore(out, [x, counted], { runOrder }) {
  const [p, q] = [spread(x), spread(counted)];
  let [count, mean, squares] = [0, 0, 0];
  for (let at = 0; at < out.length; at++) {
    const i = runOrder ? runOrder[at] : at;
    const value = x[i & p];
    if (counted[i & q] === 0 || !Number.isFinite(value)) {
      out[i] = NaN;
      continue;
    }
    const fromOldMean = value - mean;
    mean += fromOldMean / ++count;
    squares += fromOldMean * (value - mean);
    const deviation = Math.sqrt(squares / count);
    out[i] = deviation <= ZSCORE_EPSILON ? value : (value - mean) / (deviation + ZSCORE_EPSILON);
  }
}
function row(out, [x, ...thresholds], _steps, comparisons) {
  for (let i = 0; i < out.length; i++) out[i] = x[i] === x[i] ? 0 : NaN;
  comparisons.forEach((comparison, index) => {
    const [threshold] = thresholds[index];
    const [low, high] = [threshold - TOLERANCE, threshold + TOLERANCE];
    if (comparison === ">=") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] < low);
    else if (comparison === ">") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] <= high);
    else if (comparison === "<=") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] > high);
    else if (comparison === "<") for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(x[i] >= low);
    else for (let i = 0; i < out.length; i++) out[i] += +(out[i] === index) & +(Math.abs(x[i] - threshold) > TOLERANCE);
  });
}
var REMEMBERING = /* @__PURE__ */ new Set(["prev", "cumsum", "cummin", "cummax", "since", "zscore"]);
var OPERATIONS = {
  add: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = a[i & p] + b[i & q];
  }),
  mul: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = a[i & p] * b[i & q];
  }),
  min: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = Math.min(a[i & p], b[i & q]);
  }),
  max: folded((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = Math.max(a[i & p], b[i & q]);
  }),
  div: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = a[i & p] / b[i & q];
  }),
  floordiv: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = flooredQuotient(a[i & p], b[i & q]);
  }),
  mod: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = remainder(a[i & p], b[i & q]);
  }),
  atan2: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) out[i] = Math.atan2(a[i & p], b[i & q]);
  }),
  pow: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) {
      const x = a[i & p];
      const y = b[i & q];
      if (x !== x) out[i] = NaN;
      else out[i] = Math.abs(x) === 1 && Math.abs(y) === Infinity ? 1 : x ** y;
    }
  }),
  lt: less,
  le: atMost,
  gt: (out, [a, b], steps) => less(out, [b, a], steps, null),
  ge: (out, [a, b], steps) => atMost(out, [b, a], steps, null),
  eq: pair((out, a, b, p, q) => {
    for (let i = 0; i < out.length; i++) {
      const x = a[i & p];
      const y = b[i & q];
      out[i] = x !== x || y !== y ? NaN : +(x === y);
    }
  }),
  ne(out, args, steps) {
    OPERATIONS.eq(out, args, steps, null);
    OPERATIONS.not(out, [out], steps, null);
  },
  and: logic(false),
  or: logic(true),
  not(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = x[i] === x[i] ? +(x[i] === 0) : NaN;
  },
  finite(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = +Number.isFinite(x[i]);
  },
  true(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = +Number.isFinite(x[i]) & +(x[i] !== 0);
  },
  where(out, [test, a, b]) {
    const [p, q, r] = [spread(test), spread(a), spread(b)];
    for (let i = 0; i < out.length; i++) {
      const holds = test[i & p];
      if (holds !== holds) out[i] = NaN;
      else out[i] = holds !== 0 ? a[i & q] : b[i & r];
    }
  },
  clip(out, [x, low, high]) {
    const [p, q, r] = [spread(x), spread(low), spread(high)];
    for (let i = 0; i < out.length; i++) out[i] = Math.min(Math.max(x[i & p], low[i & q]), high[i & r]);
  },
  neg(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = -x[i];
  },
  abs(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.abs(x[i]);
  },
  exp(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.exp(x[i]);
  },
  log(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.log(x[i]);
  },
  sqrt(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.sqrt(x[i]);
  },
  tanh(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.tanh(x[i]);
  },
  sin(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.sin(x[i]);
  },
  cos(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.cos(x[i]);
  },
  sign(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.sign(x[i]) + 0;
  },
  floor(out, [x]) {
    for (let i = 0; i < out.length; i++) out[i] = Math.floor(x[i]);
  },
  row,
  pick(out, [index, ...choices]) {
    const table = Float64Array.from(choices, ([choice]) => choice);
    for (let i = 0; i < out.length; i++) out[i] = index[i] === index[i] ? table[index[i]] : NaN;
  },
  prev(out, [x], { starts }) {
    const p = spread(x);
    for (let i = 1; i < out.length; i++) out[i] = x[i - 1 & p];
    for (const first of starts.subarray(0, -1)) out[first] = x[first & p];
  },
  cumsum: running((sofar, value) => sofar + value, 0),
  cummin: running((sofar, value) => sofar <= value ? sofar : value, NaN),
  cummax: running((sofar, value) => sofar >= value ? sofar : value, NaN),
  since(out, [flag], { starts }) {
    const p = spread(flag);
    for (let episode = 0; episode + 1 < starts.length; episode++) {
      let count = 0;
      for (let i = starts[episode]; i < starts[episode + 1]; i++) {
        out[i] = count = Math.abs(flag[i & p]) > 0 ? 0 : count + 1;
      }
    }
  },
  zscore
};

// rewards/ui/web/bounds/intervals.js
var between = (low, high, mayBeMissing = false) => ({ low, high, mayBeMissing });
var ANY_OR_MISSING = between(-Infinity, Infinity, true);
var FLAG = between(0, 1);
function applied(op, numbers, data) {
  const [out, args] = [new Float64Array(1), numbers.map((number) => Float64Array.of(number))];
  OPERATIONS[op](out, args, { starts: Uint32Array.of(0, 1), runOrder: null }, data);
  return out[0];
}
function hull(ends, mayBeMissing) {
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  return low < Infinity && high > -Infinity ? between(low, high, mayBeMissing) : ANY_OR_MISSING;
}
var endsOf = (x) => [x.low, x.high];
var spansZero = (x) => x.low <= 0 && 0 <= x.high;
var rising = (op) => (args) => hull([
  applied(
    op,
    args.map((x) => x.low)
  ),
  applied(
    op,
    args.map((x) => x.high)
  )
]);
var itself = ([x]) => x;
var wave = ([x]) => between(-1, 1, !endsOf(x).every(Number.isFinite));
var absolute = (x) => hull([...endsOf(x).map(Math.abs), ...spansZero(x) ? [0] : []]);
var total = (x) => between(x.low >= 0 ? x.low : -Infinity, x.high <= 0 ? x.high : Infinity);
var times = (a, b) => hull(endsOf(a).flatMap((x) => endsOf(b).map((y) => x && y ? x * y : 0)));
var truth = (x) => between(+!spansZero(x), +(x.low !== 0 || x.high !== 0));
var opposite = (x) => between(1 - truth(x).high, 1 - truth(x).low);
var less2 = (a, b) => between(+(a.high < b.low), +(a.low < b.high));
var equal = (a, b) => between(+(a.low === b.high && a.high === b.low), +(a.low <= b.high && b.low <= a.high));
function quotient(a, b) {
  if (b.low === b.high && b.low !== 0) return hull([a.low / b.low, a.high / b.low]);
  if (!spansZero(b)) return { ...times(a, hull([1 / b.low, 1 / b.high])), mayBeMissing: false };
  if (b.low !== 0 || a.low < 0) return ANY_OR_MISSING;
  return { ...times(a, b.high > 0 ? between(1 / b.high, Infinity) : ANY_OR_MISSING), mayBeMissing: true };
}
function power([given, exponent]) {
  const isWhole = exponent.low === exponent.high && Number.isInteger(exponent.low);
  const base = isWhole && exponent.low % 2 === 0 ? absolute(given) : given;
  if (base.low < 0 && !(isWhole && (exponent.low > 0 || base.high < 0))) return ANY_OR_MISSING;
  const corners = endsOf(base).flatMap((x) => endsOf(exponent).map((y) => applied("pow", [x, y])));
  return hull(corners, spansZero(base) && exponent.low < 0);
}
function where([test, a, b]) {
  const holds = test.mayBeMissing ? FLAG : truth(test);
  const taken = [...holds.high === 1 ? [a] : [], ...holds.low === 0 ? [b] : []];
  return hull(
    taken.flatMap(endsOf),
    [test, ...taken].some((x) => x.mayBeMissing)
  );
}
function row2([x, ...thresholds], comparisons) {
  const numbers = thresholds.map(({ low }) => low);
  const cuts = [-Infinity, ...Float64Array.from(new Set(numbers)).sort(), Infinity];
  const inputs = [...endsOf(x), ...numbers.filter((number) => x.low < number && number < x.high)];
  for (let at = 1; at < cuts.length; at++) {
    if (cuts[at - 1] < x.high && cuts[at] > x.low) inputs.push(cuts[at - 1] / 2 + cuts[at] / 2 || 0);
  }
  return { ...between(0, numbers.length), rows: inputs.map((it) => applied("row", [it, ...numbers], comparisons)) };
}
var HIDING_MISSING = /* @__PURE__ */ new Set(["finite", "true", "where", "since"]);
var RULES = {
  ...Object.fromEntries(["add", "min", "max", "clip", "exp", "tanh", "sign", "floor"].map((op) => [op, rising(op)])),
  ...Object.fromEntries(["prev", "cummin", "cummax", "index", "mean", "amin", "amax"].map((op) => [op, itself])),
  neg: ([x]) => between(-x.high, -x.low),
  abs: ([x]) => absolute(x),
  log: ([x]) => hull(
    endsOf(x).map((end) => Math.log(Math.max(end, 0))),
    x.low <= 0
  ),
  sqrt: ([x]) => hull(
    endsOf(x).map((end) => Math.sqrt(Math.max(end, 0))),
    x.low < 0
  ),
  sin: wave,
  cos: wave,
  atan2: () => between(-Math.PI, Math.PI),
  mul: (factors) => factors.reduce((a, b) => times(a, b)),
  div: ([a, b]) => quotient(a, b),
  floordiv: ([a, b]) => ({ ...quotient(a, b), low: quotient(a, b).low - 1 }),
  mod: ([, b]) => hull([0, ...endsOf(b)], spansZero(b)),
  pow: power,
  lt: ([a, b]) => less2(a, b),
  gt: ([a, b]) => less2(b, a),
  ge: ([a, b]) => opposite(less2(a, b)),
  le: ([a, b]) => opposite(less2(b, a)),
  eq: ([a, b]) => equal(a, b),
  ne: ([a, b]) => opposite(equal(a, b)),
  not: ([x]) => opposite(x),
  and: (args) => rising("min")(args.map(truth)),
  or: (args) => rising("max")(args.map(truth)),
  any: ([x]) => truth(x),
  all: ([x]) => truth(x),
  finite: ([x]) => x.mayBeMissing ? FLAG : between(1, 1),
  true: ([x]) => x.mayBeMissing ? between(0, truth(x).high) : truth(x),
  where,
  stack: (items) => hull(items.flatMap(endsOf)),
  sum: ([x]) => total(x),
  norm: ([x]) => total(absolute(x)),
  cumsum: ([x]) => x.mayBeMissing ? { ...total(hull([...endsOf(x), 0])), mayBeMissing: true } : total(x),
  since: () => between(0, Infinity),
  zscore: ([, counted]) => between(-Infinity, Infinity, counted.low === 0),
  row: row2,
  pick: ([index, ...values]) => hull((index.rows ?? []).map((matched) => values[matched].low))
};

// rewards/ui/web/bounds/ceiling.js
function ceilingNow(store, { top, terms, outline }) {
  const { moved } = store;
  if (!outline || !moved.length) return { top: top ?? Infinity, terms };
  if (outline.frozen.some((name) => moved.includes(name))) return { top: NaN, terms };
  const found = intervalsOf(outline.instructions, (name) => store.value(name));
  const limit = (end) => Number.isFinite(end) ? end : null;
  return {
    top: found[outline.top].high,
    terms: outline.terms.map(([name, at]) => [name, limit(found[at].low), limit(found[at].high)])
  };
}
function intervalsOf(instructions, valueOf) {
  const found = [];
  const values = [];
  instructions.forEach(({ op, args, data, varies, range: range2 }, at) => {
    if (op === "given") {
      values[at] = +data.value;
      found[at] = { ...data, low: +data.low, high: +data.high };
    } else if (varies) {
      const given = args.map((arg) => found[arg]);
      const interval2 = RULES[op](given, data);
      const inheritsMissing = !HIDING_MISSING.has(op) && given.some((arg) => arg.mayBeMissing);
      found[at] = narrowed(inheritsMissing ? { ...interval2, mayBeMissing: true } : interval2, range2);
    } else {
      const given = args.map((arg) => values[arg]);
      const value = values[at] = op === "knob" ? valueOf(data) : applied(op, given, data);
      found[at] = Number.isFinite(value) ? between(value, value) : ANY_OR_MISSING;
    }
  });
  return found;
}
function narrowed(interval2, range2) {
  if (!range2) return interval2;
  const [low, high] = [Math.max(range2[0] ?? -Infinity, interval2.low), Math.min(range2[1] ?? Infinity, interval2.high)];
  return low <= high ? between(low, high, interval2.mayBeMissing) : interval2;
}

// rewards/ui/web/chart.js
var episodeName = ([episode, agent]) => `Episode ${episode}${agent === null ? "" : ` \xB7 ${agent.replaceAll("_", " ")}`}`;
var Chart = class {
  /** A subclass supplies `render(state)`, which returns the plot's elements, and `find(x, y)`. */
  constructor(name, store, tooltip) {
    Object.assign(this, { store, tooltip, zoom: 1 });
    this.title = h("h3");
    this.controls = h("div", { class: "controls" });
    this.finding = h("p", { class: "finding" });
    this.legend = h("div", { class: "legend" });
    this.plot = svg("svg", {
      role: "img",
      onpointermove: (event) => this.hover(event),
      onpointerleave: () => tooltip.hide(),
      onclick: (event) => this.replay(this.target(event))
    });
    const head = h("header", null, this.title, this.controls);
    this.element = h(
      "section",
      { class: `card chart ${name}` },
      head,
      this.finding,
      h("div", { class: "plot" }, this.plot),
      this.legend
    );
  }
  select(label2, onchange) {
    const select = h("select", { onchange: () => onchange(select.value) });
    this.controls.append(h("label", null, label2, select));
    return select;
  }
  /** `entries()` is called only when `key` changes. */
  setLegend(key2, entries) {
    if (key2 === this.legendKey) return;
    this.legendKey = key2;
    this.legend.replaceChildren(...entries().map(([symbol, text]) => h("span", null, symbol, text)));
  }
  target(event) {
    const box = this.plot.getBoundingClientRect();
    return this.state ? this.find((event.clientX - box.left) / this.zoom, (event.clientY - box.top) / this.zoom) : null;
  }
  hover(event) {
    const found = this.target(event);
    const opens = Boolean(this.idOf(found));
    this.plot.style.cursor = opens ? "pointer" : "";
    if (found) this.tooltip.show(event, found.title, found.rows, opens && (found.hint ?? "Click to replay"));
    else this.tooltip.hide();
  }
  update() {
  }
  /** What `find` returned names an episode by its `id`, or by its place in the matrix. */
  idOf(found) {
    return this.store.replays ? found?.id ?? this.state?.bulk.ids[found?.episode] : null;
  }
  replay(found) {
    if (!this.idOf(found)) return;
    const [episode, agent] = this.idOf(found);
    this.store.send({ type: "replay", episode, agent });
  }
  /** An episode's name with its policy. */
  describe(index, labels = null) {
    const { ids, groups, group } = this.state.bulk;
    const [name, tag] = [episodeName(ids[index]), group && (labels?.[group[index]] ?? groups[group[index]].label)];
    if (tag && ids[index][0].startsWith(`${tag.toLowerCase().replaceAll(" ", "_")}-`)) {
      return name.replace("Episode ", "");
    }
    return tag && !name.toLowerCase().endsWith(` \xB7 ${tag.toLowerCase()}`) ? `${name} \xB7 ${tag}` : name;
  }
  measure() {
    [this.width, this.height] = [this.plot.clientWidth / this.zoom, this.plot.clientHeight / this.zoom];
  }
  draw(state) {
    this.state = state;
    const box = `0 0 ${this.width} ${this.height}`;
    if (box !== this.plot.getAttribute("viewBox")) this.plot.setAttribute("viewBox", box);
    redraw(this.plot, () => this.render(state));
    this.plot.ariaLabel = `${this.title.textContent} ${this.finding.textContent}`;
  }
};

// rewards/ui/web/ceiling_chart.js
var bandOf = (bands, value) => bands.findLast(([, start2]) => start2 === null || value >= start2 - 1e-9)?.[0];
function bandedAmount(bands, value, format = amount) {
  const agrees = (text) => bandOf(bands, +text.replaceAll("\u2212", "-").replaceAll(",", "")) === bandOf(bands, value);
  const longer = range(12).map((more) => String(+value.toPrecision(4 + more)).replace("-", "\u2212"));
  return [format(value), ...longer].find(agrees) ?? format(value);
}
var CeilingChart = class extends Chart {
  constructor(store, tooltip) {
    super("ceiling", store, tooltip);
    this.span = new SteadyRange();
    this.title.after(this.finding);
    this.legend.remove();
  }
  render({ data, bulk, returns }) {
    const { bands } = data.ceiling;
    const ceiling = this.top = ceilingNow(this.store, data.ceiling).top;
    const [lowest, best] = extent(returns);
    const capped = Number.isFinite(ceiling);
    setText(this.title, capped ? "How high can it go?" : "How good are the returns?");
    const band = bandOf(bands, best);
    const sample = bulk.ids.length < bulk.total ? " in a sample" : "";
    this.finding.replaceChildren(
      ...capped ? ["Ceiling ", h("b", null, amount(ceiling)), ". "] : [],
      `Best seen${sample} `,
      h("b", null, bandedAmount(bands, best)),
      band ? `, which is ${band.toLowerCase()}.` : "."
    );
    const [top, bottom] = [0, this.height - 18];
    const x = this.x = linear(this.span.next(padded(extent([lowest, best, ceiling]), 0.03), this.store.held), [
      8,
      this.width - 8
    ]);
    const within = (value) => clamp(x(value), x.from, x.to);
    const shades = bands.map(([name, start2], at) => {
      const [from, to] = [start2 ?? -Infinity, bands[at + 1]?.[1] ?? (capped ? ceiling : Infinity)].map(within);
      const room = Math.min(to, capped ? x(ceiling) - 50 : to) - from;
      const text = room > 30 && label(from + 5, 13, shortened(name, room - 6), { class: "tick" });
      return to > from && [
        svg("rect", {
          class: "band",
          x: from,
          y: top,
          width: to - from,
          height: bottom,
          "fill-opacity": 0.04 + 0.22 * at / bands.length
        }),
        text
      ];
    });
    const rug = Array.from(returns, (value) => `M${x(value).toFixed(1)} ${bottom}v-14`).join("");
    const cap = capped && [
      svg("line", { class: "cap", x1: x(ceiling), x2: x(ceiling), y1: top, y2: bottom }),
      label(x(ceiling) - 5, 13, "Ceiling", { class: "value", "text-anchor": "end" })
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
      rows: [["Return", bandedAmount(data.ceiling.bands, returns[episode])], ...band ? [["Band", band]] : []],
      episode
    };
  }
};

// rewards/ui/web/curves_chart.js
var INK = "var(--ink)";
var MOST_MARKS = 60;
var MOST_KEYS = 24;
var SPLITS = { training: "Training", evaluation: "Evaluation" };
var compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
var inFull = new Intl.NumberFormat("en-US", { maximumFractionDigits: 6 });
var CurvesChart = class extends Chart {
  constructor(store, tooltip) {
    super("curves", store, tooltip);
    this.span = new SteadyRange();
  }
  /** The runs' own lines, then the curves beside them. `start` is a line's first row in the matrix. */
  totals({ bulk, returns, coefficients }) {
    const { lines, beside, at, split } = bulk.training;
    const own = lines.map(({ run, color, start: start2, stop }) => ({
      run,
      color,
      start: start2,
      split,
      at: at.slice(start2, stop),
      values: returns.slice(start2, stop)
    }));
    const others = beside.map((it) => ({
      ...it,
      asLogged: !it.matrix && lines.length > 0,
      values: it.matrix ? this.store.totals(it.matrix, it.at.length, coefficients) : it.logged
    }));
    return [own, others];
  }
  render(state) {
    const { bulk, coefficients, changed } = state;
    const [own, others] = this.totals(state);
    const all = this.totalLines = [...own, ...others];
    const alone = new Set(all.map((it) => it.run)).size === 1;
    const buckets = alone && own.length && this.store.panel.buckets.length > 1 ? this.store.panel.buckets : [];
    const split = range(buckets.length ? bulk.ids.length : 0);
    const rows = split.map((row3) => this.store.byBucket(bulk.matrix, row3, coefficients));
    const parts = buckets.map(({ color }, at) => ({ color, at: own[0].at, values: rows.map((row3) => row3[at]) }));
    const baselines = own.map(({ at, start: start2 }) => ({ at, values: bulk.baseReturns.slice(start2, start2 + at.length) }));
    this.tell(own, baselines, changed);
    this.showLegend(all, alone, buckets, changed && own.length > 0);
    const [left, right, top, bottom] = [56, this.width - 24, 8, this.height - 36];
    const x = this.x = linear(padded(extent(...all.map((it) => it.at)), 0.01), [left, right]);
    const heights = extent(parts.length ? [0] : [], ...[...all, ...parts, ...baselines].map((it) => it.values));
    const y = this.y = linear(this.span.next(padded(heights), this.store.held), [bottom, top]);
    const points = ({ at, values }) => Array.from(values, (value, index) => [x(at[index]), y(value)]).filter(([, height]) => Number.isFinite(height));
    const path = (line) => points(line).map(([across, up], index) => `${index ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`).join("");
    const total2 = (line) => {
      const color = alone ? INK : line.color;
      const isApart = this.isApart(line);
      const hasMarks = line.at.length <= (isApart ? MOST_MARKS : 1);
      const style = `stroke:${color};${!alone && !isApart ? "stroke-width:1.6" : ""}`;
      return [
        svg("path", { class: isApart ? "apart-line" : "total-line", style, d: path(line) }),
        hasMarks && svg("path", { fill: color, d: marksPath(isApart ? "diamond" : "circle", points(line), 3.6) })
      ];
    };
    const isWhole = all.every((it) => it.at.every(Number.isInteger));
    const format = (value) => (x.high >= 1e5 ? compact : inFull).format(value + 0);
    return [
      bottomAxis(x, top, bottom, bulk.training.axis, ticks(x, 72, isWhole ? 1 : 0), format),
      leftAxis(y, left, right, "Mean reward"),
      parts.map((it) => svg("path", { fill: "none", stroke: it.color, "stroke-width": 1.5, d: path(it) })),
      changed && baselines.map((it) => svg("path", { class: "ghost-line", d: path(it) })),
      all.map(total2)
    ];
  }
  /** Whether a line is drawn dotted, as evaluation is beside training. */
  isApart(line) {
    const { lines, split } = this.state.bulk.training;
    return lines.length ? line.start === void 0 : line.split !== split;
  }
  tell(own, baselines, changed) {
    if (!own.length) {
      setText(this.title, "How did training go?");
      setText(this.finding, "The mean reward as it was logged. No slider changes it.");
      return;
    }
    const ends = (lines) => {
      const [low, high] = extent(lines.map((it) => it.values.at(-1))).map(amount);
      return low === high ? low : `${low} to ${high}`;
    };
    const subject = own.length === 1 ? "Its last iteration gets" : "Their last iterations get";
    setText(this.title, `How would ${own.length === 1 ? "this training run" : "these training runs"} have been paid?`);
    setText(this.finding, `${subject} ${ends(own)}${changed ? `, against ${ends(baselines)} at the baseline` : ""}.`);
  }
  showLegend(lines, alone, buckets, hasBaseline) {
    const keys = /* @__PURE__ */ new Map();
    for (const line of lines) {
      if (this.isApart(line)) keys.set(this.nameOf({ ...line, run: "" }), "apart");
      else keys.set(alone ? SPLITS[line.split] : line.run, alone ? INK : line.color);
    }
    const entries = [...keys].sort(([, one], [, other]) => (one === "apart") - (other === "apart"));
    const listed = entries.filter(([, look], at) => at < MOST_KEYS || look === "apart");
    const fill2 = alone ? INK : "var(--soft)";
    this.setLegend(JSON.stringify([entries, buckets, hasBaseline]), () => [
      ...listed.map(([text, look]) => [look === "apart" ? markKey("diamond", { fill: fill2 }) : swatch(look), text]),
      ...hasBaseline ? [[h("span", { class: "dashes" }), "Baseline"]] : [],
      ...buckets.slice(0, MOST_KEYS).map((it) => [swatch(it.color), it.label])
    ]);
  }
  nameOf({ run, split, asLogged }) {
    return [run, SPLITS[split] + (asLogged ? ", as logged" : "")].filter(Boolean).join(" \xB7 ");
  }
  /** The point nearest to the pointer, with its buckets if it is one of the run's rows. */
  find(across, up) {
    let nearest = null;
    for (const line2 of this.totalLines) {
      line2.values.forEach((value, index2) => {
        const distance = 3 * Math.abs(this.x(line2.at[index2]) - across) + Math.abs(this.y(value) - up);
        if (distance < (nearest?.distance ?? Infinity)) nearest = { distance, line: line2, index: index2 };
      });
    }
    if (!nearest) return null;
    const { line, index } = nearest;
    const { bulk, coefficients } = this.state;
    const { buckets } = this.store.panel;
    const [matrix, row3] = line.start === void 0 ? [line.matrix, index] : [bulk.matrix, line.start + index];
    const paid = matrix && buckets.length > 1 ? [...this.store.byBucket(matrix, row3, coefficients)] : [];
    return {
      title: this.nameOf(line),
      rows: [
        [bulk.training.axis, inFull.format(line.at[index])],
        ["Mean reward", amount(line.values[index])],
        ...paid.slice(0, 16).map((value, bucket) => [buckets[bucket].label, amount(value), buckets[bucket].color])
      ]
    };
  }
};

// rewards/ui/web/drag/charted.js
var narrowings = /* @__PURE__ */ new WeakMap();
function rowsOf(values, rows, width) {
  const result = new Float64Array(rows.length * width);
  rows.forEach((row3, at) => result.set(values.subarray(row3 * width, (row3 + 1) * width), at * width));
  return result;
}
function chartedBulk(store, bulk) {
  for (const means of [bulk.matrixMeans, bulk.trend?.matrix]) if (means) store.known(means);
  const known = store.known(bulk.matrix);
  if (!known?.includes(1) || bulk.training?.lines.length) return bulk;
  if (!narrowings.has(known)) narrowings.set(known, narrowed2(bulk, known));
  return narrowings.get(known);
}
function narrowed2(bulk, known) {
  const kept = [...known.keys()].filter((row3) => known[row3]);
  const keptOf = (values) => rowsOf(values, kept, values.length / known.length);
  const arrays = ["base", "baseReturns", "outcome", "group"].filter((name) => bulk[name]);
  const source = { ...bulk.matrix.source, positions: keptOf(bulk.matrix.source.positions) };
  return {
    ...bulk,
    ...Object.fromEntries(arrays.map((name) => [name, keptOf(bulk[name])])),
    kept,
    ids: kept.map((row3) => bulk.ids[row3]),
    matrix: Object.assign(keptOf(bulk.matrix), { source })
  };
}

// rewards/ui/web/figures/names.js
var LONG = 28;
function distinctive(names) {
  const long = [...new Set(names)].filter((name) => name.length > LONG).map((name) => name.split(" "));
  if (long.length < 2) return names;
  const shared = new Set(long[0].filter((word) => long.every((words2) => words2.includes(word))));
  if (!shared.size) return names;
  const short = names.map((name) => {
    if (name.length <= LONG) return name;
    const words2 = name.split(" ");
    const isOwnNumber = (word = "") => !shared.has(word) && /^[-.]?\d/.test(word);
    const own = words2.filter((word, at) => !shared.has(word) || isOwnNumber(words2[at + 1]));
    return `\u2026${own.join(" ")}`;
  });
  return new Set(short).size < new Set(names).size || short.includes("\u2026") ? names : short;
}
function toldApart(names, pixels) {
  const cut = names.map((name) => shortened(name, pixels));
  return names.map((name, at) => {
    if (cut[at] === name || cut.indexOf(cut[at]) === cut.lastIndexOf(cut[at])) return cut[at];
    const head = Math.floor(cut[at].length / 3);
    return `${name.slice(0, head)}\u2026${name.slice(head + 1 - cut[at].length)}`;
  });
}

// rewards/ui/web/goal_chart.js
var GROUP_COLORS = [
  "#5b67e0",
  "#14a3a3",
  "#9a9a32",
  "#8b8f99",
  "#b06a3b",
  "#e0457b",
  "#a05fd0",
  "#4c9a52",
  "#e8820c",
  "#2fa8e8",
  "#b8324a"
];
var LEGEND_GROUPS = 10;
var groupColor = (group) => GROUP_COLORS[group % GROUP_COLORS.length];
var CROWD = 1e3;
var twoPlaces = (value) => value === null ? "undefined" : fixed(value, 2);
function tiesAllow(returns, outcome) {
  const most = alignmentCeiling(returns, outcome) ?? 1;
  return most >= 0.995 ? "" : ` (ties allow ${twoPlaces(most)})`;
}
var GoalChart = class extends Chart {
  constructor(store, tooltip) {
    super("goal", store, tooltip);
    this.outcome = this.select("Outcome", (name) => store.send({ type: "outcome", name }));
    this.span = new SteadyRange();
    this.canvas = this.plot.parentElement.appendChild(h("canvas", { hidden: true }));
    this.finding.title = "Kendall's tau-b: 1 if the reward orders every pair of episodes as the outcome does, \u22121 if it reverses them all.";
  }
  update(data, bulk) {
    setOptions(this.outcome, [["", "None"], ...data.outcomeOptions], data.outcome ?? "");
    this.baseAlignment = alignment(bulk.baseReturns, bulk.outcome);
    this.baseTies = tiesAllow(bulk.baseReturns, bulk.outcome);
  }
  render(state) {
    setText(this.title, state.outcomeLabel ? "Does reward track the goal?" : "How are returns spread?");
    this.canvas.hidden = !state.outcomeLabel || state.returns.length <= CROWD;
    const box = { left: 56, right: this.width - 8, top: 6, bottom: this.height - 36 };
    const span = this.span.next(padded(extent(state.returns)), this.store.held);
    return state.outcomeLabel ? this.scatter(state, box, span) : this.histogram(state, box, span);
  }
  scatter({ bulk, returns, outcomeLabel }, { left, right, top, bottom }, span) {
    const now = this.alignment = alignment(returns, bulk.outcome);
    const sample = bulk.ids.length < bulk.total ? `, on a sample of ${whole(bulk.ids.length)}` : "";
    const ties = tiesAllow(returns, bulk.outcome);
    const base = `${twoPlaces(this.baseAlignment)} at the baseline${this.baseTies === ties ? "" : this.baseTies}`;
    if (bulk.total < 2) setText(this.finding, "Alignment needs two episodes or more.");
    else if (now === null && this.baseAlignment === null)
      setText(this.finding, "No alignment: the episodes share one outcome, or one return.");
    else if (bulk.outcomeIs && now > 1 - 1e-9)
      setText(this.finding, `No test of the reward: the outcome is just ${bulk.outcomeIs}.`);
    else if (bulk.outcomeIs)
      this.finding.replaceChildren(
        `The outcome is just ${bulk.outcomeIs}. Alignment with it: `,
        h("b", null, twoPlaces(now)),
        `${sample}.`
      );
    else
      this.finding.replaceChildren(
        "Alignment ",
        h("b", null, twoPlaces(now)),
        ` now${ties}, ${base}${sample}.${ties || this.baseTies ? "" : " 1 is perfect."}`
      );
    const x = linear(padded(extent(bulk.outcome)), [left, right]);
    const y = linear(span, [bottom, top]);
    const [across, up] = this.points = [bulk.outcome.map(x), returns.map(y)];
    const members = range(bulk.groups.length || 1).map(() => []);
    across.forEach((at, index) => Number.isFinite(at) && members[bulk.group?.[index] ?? 0].push(index));
    const pointsOf = (indices) => indices.map((index) => [across[index], up[index]]);
    const crowded = !this.canvas.hidden;
    if (crowded) this.paint(members);
    const groupShape = (group) => crowded ? "square" : SHAPE_NAMES[group % SHAPE_NAMES.length];
    this.setLegend(JSON.stringify(bulk.groups), () => [
      ...toldApart(distinctive(bulk.groups.map((it) => it.label)).slice(0, LEGEND_GROUPS), 190).map((name, group) => [
        markKey(groupShape(group), { fill: groupColor(group) }),
        name
      ]),
      ...bulk.groups.length > LEGEND_GROUPS ? [[null, `and ${bulk.groups.length - LEGEND_GROUPS} more`]] : [],
      ...bulk.groups.length ? [] : [[markKey(groupShape(0), { fill: groupColor(0) }), "One episode"]]
    ]);
    const radius = returns.length > 40 ? 3.2 : 4.5;
    return [
      bottomAxis(x, top, bottom, outcomeLabel),
      leftAxis(y, left, right, this.store.returnName),
      !crowded && members.map((indices, group) => {
        const d = marksPath(groupShape(group), pointsOf(indices), radius);
        return svg("path", { class: "points", fill: groupColor(group), d });
      })
    ];
  }
  paint(members) {
    const { canvas } = this;
    const scale = this.zoom * devicePixelRatio;
    const [width, height, size] = [this.width, this.height, 3].map((it) => Math.round(it * scale));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, width, height);
    pen.globalAlpha = 0.8;
    const [across, up] = this.points;
    members.forEach((indices, group) => {
      pen.fillStyle = groupColor(group);
      for (const at of indices) pen.fillRect((across[at] - 1) * scale | 0, (up[at] - 1) * scale | 0, size, size);
    });
  }
  histogram({ bulk, returns, changed }, { left, right, top, bottom }, span) {
    const sample = bulk.ids.length < bulk.total ? `A sample of ${whole(bulk.ids.length)}. ` : "";
    const advice = this.store.panel.offline ? "" : "Choose an outcome to see whether the reward tracks it.";
    setText(this.finding, sample + advice);
    const x = linear(changed ? extent(span, padded(extent(bulk.baseReturns))) : span, [left, right]);
    const count = clamp(Math.round(2 * Math.sqrt(returns.length)), 8, 40);
    const width = (right - left) / count;
    const binned = (values) => {
      const bins = range(count).map(() => []);
      values.forEach((value, index) => bins[clamp(Math.floor((x(value) - left) / width), 0, count - 1)].push(index));
      return bins;
    };
    const [now, before] = [returns, bulk.baseReturns].map(binned);
    Object.assign(this, { points: null, bins: now, x, binWidth: width });
    const y = linear([0, 1.05 * Math.max(...[...now, ...before].map((bin) => bin.length))], [bottom, top]);
    const outline = before.map((bin, at) => `V${y(bin.length)}H${left + (at + 1) * width}`).join("");
    this.setLegend("histogram", () => [
      [swatch(groupColor(0)), "Now"],
      [h("span", { class: "dashes" }), "Baseline"]
    ]);
    return [
      bottomAxis(x, top, bottom, this.store.returnName),
      leftAxis(y, left, right, "Episodes", ticks(y, 44, 1)),
      now.map(
        (bin, at) => svg("rect", {
          class: "points",
          x: left + at * width + 1,
          width: width - 2,
          y: y(bin.length),
          height: bottom - y(bin.length),
          fill: groupColor(0)
        })
      ),
      changed && svg("path", { class: "ghost-line", d: `M${left} ${bottom}${outline}V${bottom}` })
    ];
  }
  find(x, y) {
    const { bulk, returns, outcomeLabel } = this.state;
    if (!this.points) {
      const at = Math.floor((x - this.x.from) / this.binWidth);
      if (!this.bins[at]?.length) return null;
      const [from, to] = [at, at + 1].map((edge) => amount(this.x.invert(this.x.from + edge * this.binWidth)));
      const [episode2] = this.bins[at];
      return {
        title: plural(this.bins[at].length, bulk.noun),
        rows: [["Return", `${from} to ${to}`]],
        episode: episode2,
        hint: `Click to replay ${this.describe(episode2)}`
      };
    }
    let [episode, nearest] = [null, 14];
    const [across, up] = this.points;
    across.forEach((at, index) => {
      const distance = Math.hypot(at - x, up[index] - y);
      if (distance < nearest) [episode, nearest] = [index, distance];
    });
    if (episode === null) return null;
    const rows = [
      ["Return", returns],
      ["Baseline", bulk.baseReturns],
      [outcomeLabel, bulk.outcome]
    ];
    return {
      title: this.describe(episode),
      rows: rows.map(([name, values]) => [name, amount(values[episode])]),
      episode
    };
  }
};

// rewards/ui/web/figures/columns.js
function decimalsOf(values) {
  const known = Array.from(values).filter(Number.isFinite);
  const largest2 = known.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  if (largest2 >= 1e9 || largest2 >= 1e-12 && largest2 < 1e-4) return null;
  if (largest2 >= 1e3 || known.every((value) => Math.abs(value - Math.round(value)) < 1e-12)) return 0;
  return largest2 >= 100 ? 1 : Math.max(2, 2 - Math.floor(Math.log10(largest2)));
}
function columnFormat(values, { signed: signed2 = false } = {}) {
  const decimals = decimalsOf(values);
  if (decimals === null) return signed2 ? signed : amount;
  return (value) => {
    if (!Number.isFinite(value)) return "\u2013";
    const text = fixed(value, decimals);
    return signed2 && value > 0 && /[1-9]/.test(text) ? `+${text}` : text;
  };
}

// rewards/ui/web/groups/fairness.js
function fairnessNow(store, { data: { fairness }, bulk: { cohort }, coefficients }) {
  if (!store.moved.length) return fairness;
  const returns = store.totals(cohort.matrix, cohort.cluster.length, coefficients);
  const known = store.known(cohort.matrix);
  const sides = [[], []];
  for (let row3 = 0; row3 < returns.length; row3++) {
    if (cohort.picked[row3] && (!known || known[row3])) sides[cohort.flagged[row3] ? 0 : 1].push(row3);
  }
  if (sides.some((side) => !side.length)) return { ...fairness, proviso: "As it was: the sample lacks one side." };
  const [first, other] = sides.map((side) => sideOf(side, returns, cohort));
  const opposed = first.influences.map((influence, cluster) => influence - other.influences[cluster]);
  const gap = interval(first.mean - other.mean, opposed, Math.min(first.clusters, other.clusters), cohort.student);
  const means = [first, other].map(({ n, mean, was, influences, clusters }, side) => ({
    ...fairness.means.at(side - 2),
    ...interval(mean, influences, clusters, cohort.student),
    n,
    was
  }));
  const sample = `On a sample${store.panel.offline ? "" : " for now"}.`;
  return {
    means: [...fairness.means.slice(0, -2), ...means],
    gap: { ...gap, n: first.n + other.n, was: first.was - other.was },
    proviso: cohort.isSample || known ? sample : ""
  };
}
function sideOf(rows, returns, { cluster, baseReturns }) {
  const sizes = new Uint32Array(cluster.length);
  let [mean, was, clusters] = [0, 0, 0];
  for (const row3 of rows) {
    mean += returns[row3] / rows.length;
    was += baseReturns[row3] / rows.length;
    if (sizes[cluster[row3]]++ === 0) clusters++;
  }
  const correction = Math.sqrt(clusters / (clusters - 1)) / rows.length;
  const influences = new Float64Array(cluster.length);
  for (const row3 of rows) influences[cluster[row3]] += (returns[row3] - mean) * correction;
  return { n: rows.length, mean, was, clusters, influences };
}
function interval(mean, influences, clusters, student) {
  if (clusters < 2) return { mean, low: null, high: null };
  const margin = student[clusters - 2] * Math.sqrt(influences.reduce((sum2, influence) => sum2 + influence ** 2, 0));
  return { mean, low: mean - margin, high: mean + margin };
}

// rewards/ui/web/groups/advantages.js
var EPSILON = 1e-4;
function advantages(rule, pay, groups, batches) {
  return byRule(rule, pay, groups, batches).map((value) => Math.abs(value) > TOLERANCE ? value : 0);
}
function byRule(rule, { returns, terms }, groups, batches) {
  switch (rule) {
    case "none":
      return groups.centred(returns);
    case "group":
      return normalised(returns, groups);
    case "batch":
      return scaled(groups.centred(returns), returns, batches);
    case "gdpo":
      return normalised(normalisedSum(terms(), groups), batches);
    case "rloo":
      return leads(returns, groups);
    case "rloo-batch": {
      const lead = leads(returns, groups);
      return scaled(lead, lead, batches);
    }
  }
  throw new Error(`There is no advantage rule called ${rule}.`);
}
function scaled(values, spread2, sets) {
  const { std } = sets.moments(spread2);
  const result = new Float64Array(values.length);
  for (let row3 = 0; row3 < result.length; row3++) {
    result[row3] = sets.of[row3] < 0 ? NaN : values[row3] / (std[sets.of[row3]] + EPSILON);
  }
  return result;
}
var normalised = (values, sets) => scaled(sets.centred(values), values, sets);
function leads(returns, groups) {
  const { size } = groups.moments(returns);
  return groups.centred(returns).map((lead, row3) => {
    const members = groups.of[row3] < 0 ? 0 : size[groups.of[row3]];
    return members > 1 ? lead * members / (members - 1) : NaN;
  });
}
function normalisedSum(terms, groups) {
  const sums = new Float64Array(groups.of.length);
  for (const { weight, unweighted } of terms) {
    const scores = normalised(unweighted, groups);
    for (let row3 = 0; row3 < sums.length; row3++) sums[row3] += weight * scores[row3] || 0;
  }
  return sums;
}

// rewards/ui/web/groups/sets.js
var Sets = class {
  /**
   * @param {Float64Array} codes  each episode's set, counted from 0
   * @param {(row: number) => boolean} counts  whether an episode takes part
   */
  constructor(codes, counts) {
    this.of = new Int32Array(codes.length);
    this.count = 0;
    for (let row3 = 0; row3 < codes.length; row3++) {
      this.of[row3] = counts(row3) ? codes[row3] : -1;
      this.count = Math.max(this.count, codes[row3] + 1);
    }
    this.known = /* @__PURE__ */ new WeakMap();
  }
  /**
   * The standard deviation has ddof 1, so it is NaN for a set of one.
   * @param {Float64Array} values  one for each episode
   * @returns {Moments}
   */
  moments(values) {
    const known = this.known.get(values);
    if (known) return known;
    const [size, mean, squares] = [0, 0, 0].map(() => new Float64Array(this.count));
    const [low, high] = [Infinity, -Infinity].map((start2) => new Float64Array(this.count).fill(start2));
    for (let row3 = 0; row3 < values.length; row3++) {
      const set = this.of[row3];
      const value = values[row3];
      if (set < 0 || Number.isNaN(value)) continue;
      const lead = value - mean[set];
      mean[set] += lead / ++size[set];
      squares[set] += lead * (value - mean[set]);
      if (value < low[set]) low[set] = value;
      if (value > high[set]) high[set] = value;
    }
    const std = squares.map((sum2, set) => size[set] > 1 ? Math.sqrt(sum2 / (size[set] - 1)) : NaN);
    const moments = { size, mean, std, low, high };
    this.known.set(values, moments);
    return moments;
  }
  /**
   * Each value less its set's mean; NaN for an episode in no set.
   * @param {Float64Array} values
   */
  centred(values) {
    const { mean } = this.moments(values);
    const result = new Float64Array(values.length);
    for (let row3 = 0; row3 < result.length; row3++)
      result[row3] = this.of[row3] < 0 ? NaN : values[row3] - mean[this.of[row3]];
    return result;
  }
};

// rewards/ui/web/groups/standing.js
var NEARLY_FLAT = 0.25;
var Standing = class {
  /**
   * @param {any} store
   * @param {Cohort} cohort
   * @param {string} rule
   * @param {Float64Array} coefficients
   */
  constructor(store, cohort, rule, coefficients) {
    const { cluster, batch, counted, matrix } = cohort;
    this.returns = store.totals(matrix, cluster.length, coefficients);
    const known = store.known(matrix);
    this.unknown = new Set(known ? cluster.filter((_, row3) => !known[row3]) : []);
    this.isSample = cohort.isSample || this.unknown.size > 0;
    const counts = (row3) => counted[row3] === 1 && !this.unknown.has(cluster[row3]);
    this.groups = new Sets(cluster, counts);
    const pay = { returns: this.returns, terms: () => unweightedTerms(store, cohort, coefficients) };
    this.advantages = advantages(rule, pay, this.groups, new Sets(batch, counts));
    this.spreads = this.groups.moments(this.returns);
    this.usualStd = median(this.spreads.std.filter((_, group) => !this.isFlat(group)));
  }
  /** @param {number} group */
  isFlat(group) {
    return !(this.spreads.high[group] - this.spreads.low[group] > TOLERANCE);
  }
  /** @param {number} group */
  state(group) {
    if (this.isFlat(group)) return "flat";
    return this.spreads.std[group] < NEARLY_FLAT * this.usualStd ? "nearly flat" : "";
  }
};
function median(values) {
  const sorted = values.toSorted();
  return (sorted[sorted.length - 1 >> 1] + sorted[sorted.length >> 1]) / 2;
}
function unweightedTerms(store, { matrix, cluster, absent }, coefficients) {
  const { terms, model } = store.panel;
  const features = store.current(matrix);
  const width = coefficients.length;
  return terms.flatMap(({ name, weighted }, term) => {
    const weight = weighted ? store.value(name) : 0;
    if (!weight) return [];
    const unweighted = new Float64Array(cluster.length);
    model.columns.forEach((owner, column) => {
      if (owner !== term) return;
      const factor = coefficients[column] / weight;
      for (let row3 = 0; row3 < unweighted.length; row3++) unweighted[row3] += factor * features[row3 * width + column];
    });
    for (let row3 = 0; row3 < unweighted.length; row3++) if (absent?.[row3 * terms.length + term]) unweighted[row3] = NaN;
    return [{ weight, unweighted }];
  });
}
function proviso(store, cohort, standing) {
  const until = store.panel.offline ? "" : " for now";
  if (standing.isSample) return `On a sample${until}.`;
  const isGated = cohort.gates.some((name) => store.moved.includes(name));
  return isGated ? `Inexact${until} where a term is missing.` : "";
}

// rewards/ui/web/groups/summary.js
var [MOST_GROUPS, MOST_FLIPS] = [300, 30];
var summaries = /* @__PURE__ */ new WeakMap();
function groupsNow(store, { data, bulk: { cohort }, coefficients }) {
  if (!store.moved.length) return data.groups;
  if (!summaries.has(coefficients)) {
    const standing = new Standing(store, cohort, data.groups.rule, coefficients);
    const now = { ...spreads(cohort, standing), ...pushes(cohort, standing), isSample: standing.isSample };
    summaries.set(coefficients, { ...data.groups, ...now, proviso: proviso(store, cohort, standing) });
  }
  return summaries.get(coefficients);
}
function spreads(cohort, standing) {
  const { size, low, high, mean } = standing.spreads;
  const groups = cohort.groups.filter(([group]) => !standing.unknown.has(group));
  const scored = groups.filter(([group]) => size[group] > 0);
  const order = bestFirst(Float64Array.from(scored, ([group]) => low[group] - high[group]));
  const shown = Math.min(scored.length, MOST_GROUPS);
  const stride = shown > 1 ? (scored.length - 1) / (shown - 1) : 0;
  return {
    count: groups.length,
    flat: groups.filter(([group]) => standing.isFlat(group)).length,
    nearlyFlat: groups.filter(([group]) => standing.state(group) === "nearly flat").length,
    spreads: Array.from({ length: shown }, (_, place) => {
      const [group, name, id] = scored[order[place === shown - 1 ? scored.length - 1 : Math.floor(place * stride)]];
      const figures = { size: size[group], low: low[group], high: high[group], mean: mean[group] };
      return { name, id, ...figures, state: standing.state(group) };
    })
  };
}
function pushes({ picked, was, episodes }, { advantages: now, groups }) {
  const counted = [...now.keys()].filter((row3) => picked[row3] && groups.of[row3] >= 0);
  const flipped = counted.filter((row3) => now[row3] * was[row3] < 0);
  const listed = flipped.length ? largest(flipped, (row3) => Math.abs(now[row3] - was[row3])) : largest(counted, (row3) => now[row3]);
  return {
    flips: flipped.length,
    episodes: counted.length,
    pushes: listed.map((row3) => ({ name: episodes[row3][0], id: episodes[row3][1], was: was[row3], now: now[row3] }))
  };
}
function largest(rows, sizeOf) {
  const top = [];
  for (const row3 of rows) {
    let place = top.length;
    while (place > 0 && sizeOf(top[place - 1]) < sizeOf(row3)) place--;
    if (place === MOST_FLIPS) continue;
    top.splice(place, 0, row3);
    top.length = Math.min(top.length, MOST_FLIPS);
  }
  return top;
}

// rewards/ui/web/group_charts.js
var after = (proviso2, finding) => proviso2 ? `${proviso2} ${finding}` : finding;
var SpreadChart = class extends Chart {
  constructor(store, tooltip) {
    super("spread", store, tooltip);
    this.span = new SteadyRange();
  }
  render(state) {
    const { spreads: spreads2, flat, nearlyFlat, count, proviso: proviso2 } = this.groups = groupsNow(this.store, state);
    setText(this.title, "Which groups teach little?");
    const found = flat + nearlyFlat ? `${whole(flat)} flat and ${whole(nearlyFlat)} nearly flat` : "none is flat or nearly flat";
    const hint = this.store.replays ? " Click one to read it." : "";
    setText(this.finding, after(proviso2, `Of ${plural(count, "group")}, ${found}.${hint}`));
    const [left, right, top, bottom] = [50, this.width - 6, 6, this.height - 22];
    const y = linear(this.span.next(padded(extent(spreads2.flatMap((it) => [it.low, it.high]))), this.store.held), [
      bottom,
      top
    ]);
    const pitch = (right - left) / (spreads2.length || 1);
    Object.assign(this, { left, pitch });
    const width = Math.min(14, Math.max(1, pitch * 0.6));
    const outlines = { lively: "", dull: "" };
    spreads2.forEach(({ low, high, state: state2 }, at) => {
      const height = Math.max(3, y(low) - y(high));
      const corner = [left + (at + 0.5) * pitch - width / 2, y((low + high) / 2) - height / 2];
      outlines[state2 ? "dull" : "lively"] += `M${corner}h${width}v${height}h${-width}z`;
    });
    const bars = Object.entries(outlines).map(([kind, d]) => svg("path", { class: kind, d }));
    this.setLegend("spread", () => [
      [swatch("var(--soft)"), `Lowest to highest ${this.store.returnName.toLowerCase()}`],
      [swatch("var(--bad)"), "Flat or nearly flat"]
    ]);
    const title = `Groups, narrowest first${spreads2.length < count - flat ? ` (a sample of ${spreads2.length})` : ""}`;
    return [
      leftAxis(y, left, right, this.store.returnName),
      bars,
      label((left + right) / 2, bottom + 16, title, { class: "axis-title", "text-anchor": "middle" })
    ];
  }
  find(x) {
    const group = this.groups.spreads[Math.floor((x - this.left) / this.pitch)];
    if (!group) return null;
    const rows = [
      ["Episodes", whole(group.size)],
      ...["high", "mean", "low"].map((key2, at) => [["Highest", "Mean", "Lowest"][at], amount(group[key2])])
    ];
    return { title: `Group ${group.name}${group.state && `: ${group.state}`}`, rows, id: group.id };
  }
};
var PushChart = class extends Chart {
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
    const { flips, episodes, ungrouped, proviso: proviso2 } = groups;
    setText(this.title, flips ? "Pushed the other way" : "Pushed up most");
    const found = flips ? `${whole(flips)} of ${plural(episodes, "advantage")} changed sign since the baseline.` : "No advantage has changed sign yet.";
    setText(this.finding, after(proviso2, found + (ungrouped ? ` ${whole(ungrouped)} in no group.` : "")));
    const [top, bottom] = [2, this.height - 36];
    const rows = this.rows = groups.pushes.slice(0, Math.max(1, Math.floor((bottom - top) / 21)));
    const left = Math.min(6.3 * Math.max(0, ...rows.map((it) => it.name.length)) + 14, this.width * 0.5);
    const x = linear(
      padded(
        extent(
          [0],
          rows.flatMap((it) => [it.was, it.now])
        )
      ),
      [left, this.width - 56]
    );
    Object.assign(this, { top, pitch: Math.min(30, (bottom - top) / (rows.length || 1)) });
    this.setLegend("dots", dotKeys);
    const format = columnFormat(
      rows.map((it) => it.now),
      { signed: true }
    );
    const drawn2 = rows.map(({ name, was, now }, at) => {
      const y = top + (at + 0.5) * this.pitch;
      return svg(
        "g",
        { class: `row ${now > 0 ? "rose" : now < 0 ? "fell" : "level"}` },
        label(4, y + 4, shortened(name, left - 4), { class: "name" }),
        svg("line", { x1: x(was), x2: x(now), y1: y, y2: y }),
        mark("circle", x(was), y, 3.6, { class: "was" }),
        mark("circle", x(now), y, 4, { class: "net" }),
        label(this.width - 4, y + 4, format(now), { class: "value", "text-anchor": "end" })
      );
    });
    return [bottomAxis(x, top, top + this.pitch * rows.length, "Advantage", ticks(x, 34)), drawn2];
  }
  find(_, y) {
    const row3 = this.rows[Math.floor((y - this.top) / this.pitch)];
    return row3 && { title: row3.name, rows: [["Advantage", `${signed(row3.was)} \u2192 ${signed(row3.now)}`]], id: row3.id };
  }
};
var FairnessChart = class extends Chart {
  constructor(store, tooltip) {
    super("fairness", store, tooltip);
    this.spans = [new SteadyRange(), new SteadyRange()];
  }
  render(state) {
    const { gap, means, proviso: proviso2 } = fairnessNow(this.store, state);
    const interval2 = gap.low === null ? "too few prompts for an interval" : `95% interval ${signed(gap.low)} to ${signed(gap.high)}`;
    const was = Math.abs(gap.was - gap.mean) > 1e-9 ? ` Baseline ${signed(gap.was)}.` : "";
    setText(this.title, "Is it fair to ESL texts?");
    setText(this.finding, after(proviso2, `Reward, ESL minus other: ${signed(gap.mean)} (${interval2}).${was}`));
    this.setLegend("dots", () => [dotKeys()[0], [dotKeys()[1][0], "Mean, with a 95% interval"]]);
    this.rows = [];
    const measures = [...new Set(means.map((it) => it.measure))];
    return measures.map((measure, panel) => {
      const sides = means.filter((it) => it.measure === measure);
      const [top, bottom] = [
        panel * this.height / measures.length + 6,
        (panel + 1) * this.height / measures.length - 38
      ];
      const span = padded(extent(sides.flatMap((it) => [it.low ?? it.mean, it.high ?? it.mean, it.was])), 0.15);
      const x = linear(this.spans[panel].next(span, this.store.held), [104, this.width - 52]);
      const rows = sides.map((side, at) => {
        const y = top + (at + 0.5) * (bottom - top) / sides.length;
        this.rows.push({ ...side, y });
        return [
          label(4, y + 4, `${side.side} (${whole(side.n)})`, { class: "name" }),
          side.low !== null && svg("line", { class: "interval", x1: x(side.low), x2: x(side.high), y1: y, y2: y }),
          mark("circle", x(side.was), y, 3.6, { class: "was" }),
          mark("circle", x(side.mean), y, 4.4, { class: "net" }),
          label(this.width - 4, y + 4, amount(side.mean), { class: "value", "text-anchor": "end" })
        ];
      });
      return [bottomAxis(x, top, bottom, measure), rows];
    });
  }
  find(_, y) {
    const row3 = this.rows.find((it) => Math.abs(it.y - y) < 16);
    if (!row3) return null;
    const interval2 = row3.low === null ? "needs more prompts" : `${amount(row3.low)} to ${amount(row3.high)}`;
    return {
      title: `${row3.measure}: ${row3.side}`,
      rows: [
        ["Texts", whole(row3.n)],
        ["Mean", amount(row3.mean)],
        ["95% interval", interval2],
        ["Baseline", amount(row3.was)]
      ]
    };
  }
};

// rewards/ui/web/moves_chart.js
var MovesChart = class extends Chart {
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
    const now = this.now = ranksOf(returns);
    const distances = now.map((rank, index) => Math.abs(rank - before[index]));
    const moved = distances.reduce((count, distance) => count + (distance > 0), 0);
    const [top, bottom] = [4, this.height - 36];
    const most = Math.max(1, Math.floor((bottom - top) / 24));
    this.rows = bestFew(moved ? distances : returns, Math.min(most, moved || most));
    const brief2 = (it) => this.describe(it, this.labels).replace(/^Episode/, bulk.ids[it][1] === null ? "$&" : "Ep.");
    const among = bulk.ids.length < bulk.total ? " in a sample" : "";
    setText(this.title, (moved ? "Biggest rank changes" : "Best-paid episodes") + among);
    setText(
      this.finding,
      `${moved ? `${whole(moved)} of ${plural(now.length, bulk.noun)} moved.` : "No rank has changed."}${bulk.hasSteps ? " Click one to replay it." : ""}`
    );
    const [left, right] = [
      Math.min(6.3 * Math.max(...this.rows.map((it) => brief2(it).length)) + 14, this.width * 0.58),
      this.width - 46
    ];
    const { buckets } = this.store.panel;
    const stacks = moved ? [] : this.rows.map((it) => stack(this.store.byBucket(bulk.matrix, it, coefficients)));
    const x = moved ? linear([0.5, now.length + 0.5], [left + 6, right]) : linear(extent([0, 1e-9], stacks.flat(2)), [left + 6, right - 10]);
    Object.assign(this, { top, pitch: Math.min(30, (bottom - top) / this.rows.length) });
    this.setLegend(moved ? "moves" : "best", moved ? dotKeys : () => []);
    const value = (y, text) => label(this.width - 4, y + 4, text, { class: "value", "text-anchor": "end" });
    const asReturn = columnFormat(Array.from(this.rows, (it) => returns[it]));
    const bar = (episode, index, y) => [
      stacks[index].map(
        ([from, to], at) => to > from && svg("rect", { x: x(from), y: y - 6, width: x(to) - x(from), height: 12, fill: buckets[at].color })
      ),
      value(y, asReturn(returns[episode]))
    ];
    const move = (episode, gain, y) => [
      svg("line", { x1: x(before[episode]), x2: x(now[episode]), y1: y, y2: y }),
      mark("circle", x(before[episode]), y, 3.6, { class: "was" }),
      mark("circle", x(now[episode]), y, 4, { class: "net" }),
      value(y, `${gain > 0 ? "\u2191" : "\u2193"} ${whole(Math.abs(gain))}`)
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
          "aria-description": `Replay ${this.describe(episode)}`
        },
        svg("rect", { class: "hover", x: 0, y: y - this.pitch / 2, width: this.width, height: this.pitch, rx: 4 }),
        label(4, y + 4, shortened(brief2(episode), left - 4), { class: "name" }),
        moved ? move(episode, gain, y) : bar(episode, index, y)
      );
    });
    if (!moved) return [bottomAxis(x, top, top + this.pitch * rows.length, "Return, by bucket"), rows];
    const marks = [1, ...ticks(x, 50, 1).filter((rank) => x(rank) - x(1) > 24)];
    return [bottomAxis(x, top, top + this.pitch * rows.length, "Rank (1 is paid most)", marks), rows];
  }
  find(_, y) {
    const episode = this.rows[Math.floor((y - this.top) / this.pitch)];
    if (episode === void 0) return null;
    const { bulk, returns } = this.state;
    const rows = [
      ["Rank", `${whole(this.before[episode])} \u2192 ${whole(this.now[episode])}`],
      ["Return", `${amount(bulk.baseReturns[episode])} \u2192 ${amount(returns[episode])}`]
    ];
    return { title: this.describe(episode), rows, episode };
  }
};

// rewards/ui/web/paid_chart.js
var LEGEND_BUCKETS = 11;
var NARROW = 400;
var sum = (values) => values.reduce((total2, value) => total2 + value, 0);
var PaidChart = class extends Chart {
  constructor(store, tooltip) {
    super("paid", store, tooltip);
    this.by = this.select("Compare", (value) => store.send({ type: "view", key: "by", value }));
    this.span = new SteadyRange();
    this.from = 0;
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
    const grouped2 = data.by !== "episode";
    const [matrix, base, outcome] = ["matrix", "base", "outcome"].map((name) => bulk[grouped2 ? `${name}Means` : name]);
    const totals = grouped2 ? this.store.totals(matrix, bulk.groups.length, coefficients) : returns;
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
    const margin = grouped2 ? margins(bulk, returns) : [];
    const bar = (index) => ({
      name: grouped2 ? bulk.groups[index].label : this.describe(index),
      short: grouped2 ? this.labels[index] : null,
      total: totals[index],
      margin: margin[index],
      parts: this.store.byBucket(matrix, index, coefficients),
      base: base.subarray(index * width, (index + 1) * width),
      outcome: outcome[index],
      [grouped2 ? "group" : "episode"]: index
    });
    this.named = (index) => grouped2 ? this.labels[index] : this.describe(index);
    this.outcomes = outcome;
    this.rivals = grouped2 ? closeRivals(totals, margin) : [];
    this.leaders = range(totals.length).filter((it) => totals[order[0]] - totals[it] <= TOLERANCE);
    return order.map((index) => index === null ? { name: gap, gap: true } : bar(index));
  }
  /** A run of one episode has nothing to rank, so its terms get a bar each. */
  termBars({ bulk, coefficients }, most) {
    const { terms, buckets } = this.store.panel;
    const before = new Map(bulk.baseTerms);
    const bars = [...this.store.byTerm(bulk.matrix, 0, coefficients)].map((total2, index) => ({
      name: terms[index].label,
      total: total2,
      parts: buckets.map((_, bucket) => bucket === terms[index].bucket ? total2 : 0),
      baseTotal: before.get(terms[index].name) ?? 0,
      detail: true,
      size: terms[index].fired && 1 + Math.abs(before.get(terms[index].name) ?? 0)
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
    const bars = this.rows = [...this.bars(state, most), ...single ? this.termBars(state, most - 1) : []];
    const real = bars.filter((bar) => !bar.gap);
    for (const bar of real) bar.baseTotal ??= sum(bar.base);
    this.describeWinner(state, real);
    const left = clamp(
      6.3 * Math.max(...bars.map((bar) => (bar.short ?? bar.name).length)) + 18,
      70,
      Math.max(120, this.width * 0.26)
    );
    const right = this.width - (outcomeLabel ? 190 : 70);
    const ends = real.flatMap((bar) => [bar.baseTotal, ...stack(bar.parts).flat(), ...stack(bar.base ?? []).flat()]);
    const [least, greatest] = extent([0], ends);
    const reaches = real.filter((bar) => bar.margin < (greatest - least) / 2).flatMap((bar) => [bar.total - bar.margin, bar.total + bar.margin]);
    const x = linear(this.span.next(padded(extent([least, greatest], reaches), 0.03), this.store.held), [left, right]);
    const whisker = ({ total: total2, margin }, y) => {
      const [from, to] = [x(total2 - margin), x(total2 + margin)];
      const caps = [from, to].filter((at) => at >= left && at <= right).map((at) => `M${at} ${y - 3}v6`);
      return `M${Math.max(from, left)} ${y}H${Math.min(to, right)}${caps.join("")}`;
    };
    const pitch = this.pitch = Math.min(46, (bottom - top) / bars.length);
    this.top = top;
    const thick = Math.min(22, pitch * 0.56);
    const paths = { ghost: /* @__PURE__ */ new Map(), part: /* @__PURE__ */ new Map() };
    const boxes = (values, colors2, y, height, kind) => stack(values).forEach(([from, to], index) => {
      const box = `M${x(from).toFixed(1)} ${y}H${x(to).toFixed(1)}v${height}H${x(from).toFixed(1)}z`;
      if (to > from) paths[kind].set(colors2[index], (paths[kind].get(colors2[index]) ?? "") + box);
    });
    const colors = buckets.map((it) => it.color);
    const end = { "text-anchor": "end" };
    const names = toldApart(
      bars.map((bar) => bar.short ?? bar.name),
      left - 10
    );
    const [asReturn, asOutcome] = ["total", "outcome"].map((key2) => columnFormat(real.map((bar) => bar[key2])));
    const drawn2 = bars.map((bar, index) => {
      const y = top + (index + 0.45) * pitch;
      const name = label(left - 10, y + 4, names[index], {
        class: bar.gap || bar.detail ? "tick" : "name",
        ...end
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
        outcomeLabel && !bar.detail && label(this.width - 4, y + 4, asOutcome(bar.outcome), { class: "name", ...end })
      ];
    });
    const measure = data.by === "episode" ? "Return" : "Mean return";
    this.setLegend(JSON.stringify([buckets.map((it) => [it.label, it.color]), measure]), () => [
      ...buckets.slice(0, LEGEND_BUCKETS).map((it) => [swatch(it.color), it.label]),
      ...buckets.length > LEGEND_BUCKETS ? [[null, `and ${buckets.length - LEGEND_BUCKETS} more: hover a bar`]] : [],
      [markKey("diamond", { class: "net" }), data.by === "episode" ? measure : "Mean, 95% interval"],
      [markKey("diamond", { class: "was" }), "Baseline"]
    ]);
    return [
      bottomAxis(x, top, top + pitch * bars.length, `${measure}, by bucket`),
      label(right + 62, 11, "Return", { class: "tick", ...end }),
      outcomeLabel && label(this.width - 4, 11, shortened(outcomeLabel, 122), { class: "tick", ...end }),
      Object.entries(paths).map(
        ([kind, fills]) => [...fills].map(([fill2, d]) => svg("path", { class: kind, fill: fill2, d }))
      ),
      drawn2
    ];
  }
  /** Up to three bars by name, or two and how many more. */
  listed(indices) {
    const names = indices.slice(0, indices.length > 3 ? 2 : 3).map(this.named);
    if (indices.length > 3) names.push(`${whole(indices.length - 2)} more`);
    return names.length > 1 ? `${names.slice(0, -1).join(", ")} and ${names.at(-1)}` : names[0];
  }
  describeWinner({ data, bulk, outcomeLabel }, [best]) {
    const question = bulk.total === 1 ? "What is this episode paid for?" : `Which ${data.by === "episode" ? "episode" : "behaviour"} is paid most?`;
    setText(this.title, question);
    this.finding.title = "";
    if (bulk.total === 1) return setText(this.finding, `Its return is ${amount(best.total)}.`);
    const known = [...this.outcomes].map((value) => Number.isFinite(value) ? value : -Infinity);
    const wanted = bestFirst(known)[0];
    const misses = outcomeLabel && this.leaders.every((it) => known[wanted] - this.outcomes[it] > TOLERANCE);
    const some = bulk.ids.length < bulk.total ? ` From a sample of ${whole(bulk.ids.length)}.` : "";
    const sample = data.by === "episode" ? some : this.store.sample ? " Estimated from a sample." : "";
    const count = this.leaders.length;
    const lead = count > 1 ? `${this.listed(this.leaders)} tie for first` : `${best.short ?? best.name} is paid most`;
    const others = this.rivals.length > 1 ? ` and ${whole(this.rivals.length - 1)} more` : "";
    const doubt = count === 1 && this.rivals.length ? ` Its lead over ${this.named(this.rivals[0])}${others} may be chance.` : "";
    const alike = misses ? range(known.length).filter((it) => known[wanted] - known[it] <= TOLERANCE) : [];
    const but = misses ? `, but ${this.listed(alike)} ${alike.length > 1 ? "share" : "has"} the best outcome` : "";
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
      (a, b) => Math.abs(bar.parts[b]) - Math.abs(bar.parts[a])
    );
    const rows = [
      ...parts.slice(0, 10).map((at) => [buckets[at].label, amount(bar.parts[at]), buckets[at].color]),
      [bar.detail ? "Now" : "Return", amount(bar.total)],
      ...bar.margin > 0 ? [["95% interval", `${amount(bar.total - bar.margin)} to ${amount(bar.total + bar.margin)}`]] : [],
      ["Baseline", amount(bar.baseTotal)]
    ];
    if (bar.group === void 0) return { title: bar.name, rows, episode: bar.episode };
    const episode = bestFirst(returns).find((index) => bulk.group[index] === bar.group);
    return {
      title: `${bar.name}: mean of ${plural(bulk.groups[bar.group].count, bulk.noun)}`,
      rows,
      episode,
      hint: "Click to replay its best episode"
    };
  }
};

// rewards/ui/web/curve.js
var CURVE_HEIGHT = 78;
var Curve = class {
  constructor(tooltip, color) {
    this.color = color;
    const onpointermove = (event) => this.curve && this.hover(event, tooltip);
    this.element = svg("svg", {
      class: "curve",
      height: CURVE_HEIGHT,
      role: "img",
      onpointermove,
      onpointerleave: () => tooltip.hide()
    });
  }
  draw(curve, weight, baseWeight) {
    if (!curve || curve === this.curve && weight === this.weight) return;
    Object.assign(this, { curve, weight });
    redraw(this.element, () => this.render(curve, weight, baseWeight));
  }
  render(curve, weight, baseWeight) {
    const width = this.element.clientWidth || 420;
    this.element.setAttribute("viewBox", `0 0 ${width} ${CURVE_HEIGHT}`);
    const [left, right, top, bottom] = [40, width - 8, 4, CURVE_HEIGHT - 17];
    const [now, was] = [
      [curve.y, weight],
      [curve.base ?? [], baseWeight]
    ].map(([ys, by]) => ys.map((it) => it === null ? NaN : it * by));
    const x = this.x = linear([curve.low, curve.high], [left, right]);
    const y = linear(padded(extent([0], now, was), 0.04), [bottom, top]);
    const along = (at, count) => left + (right - left) * at / count;
    const line = (values) => values.map(
      (it, at) => Number.isFinite(it) ? `${Number.isFinite(values[at - 1]) ? "L" : "M"}${along(at, values.length - 1).toFixed(1)} ${y(it).toFixed(1)}` : ""
    ).join("");
    const tallest = Math.max(...curve.histogram);
    const bars = curve.histogram.map((count, at) => {
      const height = count && Math.max(1, 0.9 * (bottom - top) * count / tallest);
      return `M${along(at, curve.histogram.length)} ${bottom}v${-height}H${along(at + 0.9, curve.histogram.length)}v${height}z`;
    });
    const [least, most] = extent([0], now);
    const ends = y(least) - y(most) > 14 ? [least, most] : [most > -least ? most : least];
    const title = right - 6.2 * curve.label.length;
    this.element.ariaLabel = `What the term pays against ${curve.label}`;
    return [
      svg("path", { class: "histogram", d: bars.join("") }),
      svg("line", { class: "zero", x1: left, x2: right, y1: y(0), y2: y(0) }),
      ...ends.map(
        (it) => label(left - 4, clamp(y(it) + 4, top + 7, bottom), amount(it), { class: "tick", "text-anchor": "end" })
      ),
      ...ticks(x, 50).filter((it) => x(it) < title - 18).map((it) => label(x(it), bottom + 13, tickText(it), { class: "tick", "text-anchor": "middle" })),
      label(right, bottom + 13, curve.label, { class: "axis-title", "text-anchor": "end" }),
      svg("path", { class: "ghost-line", d: line(was) }),
      svg("path", { class: "stairs", stroke: this.color, d: line(now) })
    ];
  }
  hover(event, tooltip) {
    const { curve, x } = this;
    const share = clamp(
      (event.clientX - this.element.getBoundingClientRect().left - x.from) / (x.to - x.from),
      0,
      0.9999
    );
    const value = curve.y[Math.round(share * (curve.y.length - 1))];
    const rows = [
      ["Pays", amount((value ?? NaN) * this.weight)],
      ["Steps near here", whole(curve.histogram[Math.floor(share * curve.histogram.length)])]
    ];
    tooltip.show(event, `${curve.label}: ${amount(curve.low + share * (curve.high - curve.low))}`, rows, curve.about);
  }
};

// rewards/ui/web/drag/recipe.js
var NEGLIGIBLE = 1e-250;
var Cell = class {
  /**
   * @param {Instruction} instruction
   * @param {Cell[]} earlier
   */
  constructor({ op, args, data }, earlier) {
    this.op = op;
    this.data = data;
    this.args = args.map((number) => earlier[number]);
    this.values = null;
    this.version = 0;
    this.computed = -1;
    this.setting = NaN;
    this.moved = false;
  }
  /**
   * @param {Steps} steps
   * @returns {Values}
   */
  result(steps) {
    if (this.values && this.computed === this.version) return this.values;
    this.computed = this.version;
    if (this.op === "knob") return this.values = Float64Array.of(this.setting);
    if (this.op === "input") return this.values = this.data;
    const args = this.args.map((arg) => arg.result(steps));
    const least = REMEMBERING.has(this.op) ? steps.starts[steps.starts.length - 1] : 1;
    this.values ??= new Float64Array(Math.max(least, ...args.map((arg) => arg.length)));
    OPERATIONS[this.op](this.values, args, steps, this.data);
    return this.values;
  }
};
var Feature = class {
  /**
   * @param {number} column
   * @param {Cell} cell
   * @param {Values | null} rows
   */
  constructor(column, cell, rows) {
    this.rows = rows && Uint32Array.from(rows);
    this.column = column;
    this.cell = cell;
    this.summedAt = "";
    this.sums = new Float64Array();
    this.sumsInPython = null;
  }
};
var Recipe = class {
  /** @param {RecipeData} data */
  constructor({ knobs, values, positions, starts, pools, runOrder, instructions, features, coefficients }) {
    this.knobs = knobs;
    this.inPython = new Map(Object.entries(values));
    this.positions = Uint32Array.from(positions);
    this.starts = Uint32Array.from(starts);
    this.pools = pools;
    this.runOrder = runOrder && Uint32Array.from(runOrder);
    this.cells = [];
    for (const instruction of instructions) this.cells.push(new Cell(instruction, this.cells));
    this.features = features.map(([column, number, rows]) => new Feature(column, this.cells[number], rows));
    this.coefficientCells = new Map(coefficients.map(([column, number]) => [column, this.cells[number]]));
    this.settings = 0;
    this.discount = NaN;
    const longest = this.starts.reduce((most, start2, at) => Math.max(most, at && start2 - this.starts[at - 1]), 0);
    this.discounts = new Float64Array(longest);
  }
  /**
   * The coefficients that name its knobs, by column. Null at a pole, as for x / k at k = 0: Python has to look at
   * each step there, to tell which are missing.
   * @param {ValueOf} valueOf
   */
  coefficients(valueOf) {
    this.#set(valueOf);
    const result = new Map([...this.coefficientCells].map(([column, cell]) => [column, cell.result(this)[0]]));
    return [...result.values()].every(Number.isFinite) ? result : null;
  }
  /**
   * Each episode's discounted sum, for the columns that the moved knobs change. An array is new only if it changed.
   * @param {ValueOf} valueOf
   */
  sums(valueOf) {
    this.#set(valueOf);
    return new Map(this.#changed().map((feature) => [feature.column, this.#summed(feature)]));
  }
  /**
   * `sums`, less what they are at the knobs' values in Python.
   * @param {ValueOf} valueOf
   */
  changes(valueOf) {
    this.#set(valueOf);
    const changed = this.#changed();
    if (changed.some((feature) => !feature.sumsInPython)) {
      this.#set((name) => this.inPython.get(name) ?? NaN);
      for (const feature of changed) feature.sumsInPython ??= this.#summed(feature);
      this.#set(valueOf);
    }
    return new Map(
      changed.map((feature) => {
        const before = (
          /** @type {Values} */
          feature.sumsInPython
        );
        return [feature.column, this.#summed(feature).map((sum2, episode) => sum2 - before[episode])];
      })
    );
  }
  /**
   * The value on each step, undiscounted, for the columns that `sums` gives. A later call overwrites them.
   * @param {ValueOf} valueOf
   */
  steps(valueOf) {
    this.#set(valueOf);
    const count = this.starts[this.starts.length - 1];
    return new Map(
      this.#changed().map(({ column, cell, rows }) => [column, onEachStep(cell.result(this), rows, count)])
    );
  }
  /**
   * Takes the knobs' values, and marks what lies above a changed one. Nothing is computed until it is asked for.
   * @param {ValueOf} valueOf
   */
  #set(valueOf) {
    this.settings += 1;
    for (const cell of this.cells) {
      if (cell.op === "knob") {
        const value = valueOf(cell.data);
        if (value !== cell.setting) cell.version = this.settings;
        cell.setting = value;
        cell.moved = value !== this.inPython.get(cell.data);
      } else {
        cell.version = cell.args.reduce((latest, arg) => Math.max(latest, arg.version), 0);
        cell.moved = cell.args.some((arg) => arg.moved);
      }
    }
    const discount = this.knobs.includes("discount") ? valueOf("discount") : this.inPython.get("discount") ?? 1;
    if (discount === this.discount) return;
    this.discount = discount;
    for (let step = 0; step < this.discounts.length; step++) {
      const factor = step ? this.discounts[step - 1] * discount : 1;
      this.discounts[step] = factor < NEGLIGIBLE ? 0 : factor;
    }
  }
  #changed() {
    const all = this.discount !== this.inPython.get("discount");
    return this.features.filter(({ cell }) => all || cell.moved);
  }
  /** @param {Feature} feature */
  #summed(feature) {
    const { cell, rows } = feature;
    const state = `${cell.version} ${this.discount}`;
    if (state === feature.summedAt) return feature.sums;
    feature.summedAt = state;
    const values = cell.result(this);
    const { starts, discounts, pools } = this;
    const sums = rows ? sparseSums(values, rows, starts, discounts) : denseSums(values, starts, discounts);
    if (!pools) return feature.sums = sums;
    feature.sums = new Float64Array(this.positions.length);
    sums.forEach((sum2, member) => feature.sums[pools.indices[member]] += sum2 * pools.shares[member]);
    return feature.sums;
  }
};
function denseSums(values, starts, discounts) {
  const sums = new Float64Array(starts.length - 1);
  const mask = spread(values);
  for (let episode = 0; episode < sums.length; episode++) {
    const start2 = starts[episode];
    const length = starts[episode + 1] - start2;
    let sum2 = 0;
    for (let step = 0; step < length; step++) sum2 += values[start2 + step & mask] * discounts[step];
    sums[episode] = sum2;
  }
  return sums;
}
function sparseSums(values, rows, starts, discounts) {
  const sums = new Float64Array(starts.length - 1);
  const mask = spread(values);
  for (let episode = 0, at = 0; episode < sums.length; episode++) {
    const start2 = starts[episode];
    const end = starts[episode + 1];
    let sum2 = 0;
    for (; at < rows.length && rows[at] < end; at++) sum2 += values[at & mask] * discounts[rows[at] - start2];
    sums[episode] = sum2;
  }
  return sums;
}
function onEachStep(values, rows, count) {
  if (!rows) return values.length === count ? values : new Float64Array(count).fill(values[0]);
  const result = new Float64Array(count);
  rows.forEach((row3, at) => result[row3] = values[at & spread(values)]);
  return result;
}

// rewards/ui/web/drag/moment.js
var ROUNDING = 1e-24;
var Prepared = class {
  /** @param {Answer} answer */
  constructor(answer) {
    this.answer = answer;
    this.latest = null;
    this.indexOf = new Map(Array.from(answer.recipe.positions, (position, index) => [position, index]));
    this.coverages = /* @__PURE__ */ new WeakMap();
  }
  /**
   * The recipe, told where its knobs stand in the matrices. Python may have confirmed a move since it was made.
   * @param {Map<string, { value: number }>} knobs
   */
  recipeFrom(knobs) {
    const { recipe } = this.answer;
    const confirmed = Object.fromEntries(this.answer.knobs.map((name) => [name, knobs.get(name)?.value]));
    const key2 = JSON.stringify(confirmed);
    if (this.latest?.key !== key2) {
      this.latest = { key: key2, recipe: new Recipe({ ...recipe, values: { ...recipe.values, ...confirmed } }) };
    }
    return this.latest.recipe;
  }
  /**
   * @param {Matrix} matrix
   * @param {Source} source
   * @param {number} rows
   * @returns {Coverage}
   */
  coverage(matrix, source, rows) {
    let coverage = this.coverages.get(matrix);
    if (coverage) return coverage;
    const members = this.answer.means[source.key];
    const indices = Int32Array.from(source.positions ?? [], (position) => this.indexOf.get(position) ?? -1);
    const counts = new Float64Array(rows);
    if (source.kind === "means") for (const row3 of members?.rows ?? []) counts[row3]++;
    else counts.forEach((_, row3) => counts[row3] = +(indices[source.kind === "episodes" ? row3 : 0] >= 0));
    const known = counts.includes(0) ? Uint8Array.from(counts, (count) => +(count > 0)) : null;
    coverage = { indices, counts, known, isExact: !known && (members?.complete ?? true) };
    this.coverages.set(matrix, coverage);
    return coverage;
  }
};
var preparations = /* @__PURE__ */ new WeakMap();
function prepared(answer) {
  if (!preparations.has(answer)) preparations.set(answer, new Prepared(answer));
  return (
    /** @type {Prepared} */
    preparations.get(answer)
  );
}
function warmUp(store, answer) {
  const nudged = (name) => store.knobs.get(name).value + (answer.knobs.includes(name) ? -1e-6 : 0);
  prepared(answer).recipeFrom(store.knobs).changes(nudged);
}
function shrinkage(now, changes) {
  let [mean, squares, products, size] = [0, 0, 0, 0];
  for (let at = 0; at < now.length; at++) mean += (now[at] - changes[at]) / now.length;
  for (let at = 0; at < now.length; at++) {
    const deviation = now[at] - changes[at] - mean;
    squares += deviation * deviation;
    products += deviation * changes[at];
    size += now[at] * now[at] + mean * mean;
  }
  return squares > ROUNDING * size ? Math.min(Math.max(-products / squares, 0), 1) : 0;
}
var Moment = class {
  /**
   * @param {any} store
   * @param {Answer} answer
   * @param {string[]} moved  those of the answer's knobs that are not where Python last saw them
   */
  constructor(store, answer, moved) {
    const { panel, knobs } = store;
    const local = new Map(store.local);
    this.prepared = prepared(answer);
    this.panel = panel;
    this.moved = moved;
    this.width = panel.model.columns.length;
    this.recipe = this.prepared.recipeFrom(knobs);
    this.value = (name) => (knobs.get(name).live || moved.includes(name) ? local.get(name) : void 0) ?? knobs.get(name).value;
    this.coefficients = this.recipe.coefficients(this.value);
    this.copies = /* @__PURE__ */ new Map();
    this.columns = {};
    this.isSampled = false;
    this.lacksEpisode = false;
  }
  /** How many episodes the recipe has, and how many the matrices come from. */
  get size() {
    return { episodes: this.prepared.indexOf.size, of: this.prepared.answer.wanted };
  }
  /**
   * Null for a matrix that no moved knob changes, or that doesn't say where its rows come from.
   * @param {Matrix} matrix
   */
  coverage(matrix) {
    const { source } = matrix;
    if (!source || !this.width) return null;
    const isOfSteps = source.kind === "steps" || source.kind === "earlier";
    if (!isOfSteps && !this.sums().size) return null;
    const coverage = this.prepared.coverage(matrix, source, matrix.length / this.width);
    if (!coverage.isExact && isOfSteps) this.lacksEpisode = true;
    else if (!coverage.isExact) this.isSampled = true;
    return coverage;
  }
  /**
   * @param {Matrix} matrix
   * @returns {Float64Array}
   */
  current(matrix) {
    let copy = this.copies.get(matrix);
    if (copy) return copy;
    const [{ source }, coverage] = [matrix, this.coverage(matrix)];
    if (!source || !coverage) return matrix;
    copy = matrix.slice();
    if (source.kind === "episodes") this.fillEpisodes(copy, coverage);
    else if (source.kind === "means") this.moveMeans(copy, source, coverage);
    else if (coverage.isExact) this.fillSteps(copy, source, this.recipe.starts[coverage.indices[0]]);
    this.copies.set(matrix, copy);
    return copy;
  }
  /** Each episode's sums, in the columns that the moved knobs change. */
  sums() {
    return this.columns.sums ??= this.recipe.sums(this.value);
  }
  /**
   * @param {Float64Array} matrix
   * @param {Coverage} coverage
   */
  fillEpisodes(matrix, { indices }) {
    const { width } = this;
    for (const [column, sums] of this.sums()) {
      for (let row3 = 0; row3 < indices.length; row3++) {
        if (indices[row3] >= 0) matrix[row3 * width + column] = sums[indices[row3]];
      }
    }
  }
  /**
   * A mean moves by the mean change of its episodes in the recipe, which is exact if those are all of them. If not, it
   * is a regression estimate: what the sample missed of the old mean shrinks as the column does, as under a discount.
   * @param {Float64Array} matrix
   * @param {Source} source
   * @param {Coverage} coverage
   */
  moveMeans(matrix, { key: key2, constant }, { counts, isExact }) {
    const { episodes, rows } = this.prepared.answer.means[key2] ?? { episodes: [], rows: [] };
    for (const [column, changes] of this.columns.changes ??= this.recipe.changes(this.value)) {
      if (constant.includes(column)) continue;
      const now = (
        /** @type {ArrayLike<number>} */
        this.sums().get(column)
      );
      const lost = isExact ? 0 : shrinkage(now, changes);
      const [moves, olds] = [new Float64Array(counts.length), new Float64Array(counts.length)];
      for (let at = 0; at < episodes.length; at++) {
        moves[rows[at]] += changes[episodes[at]];
        olds[rows[at]] += now[episodes[at]] - changes[episodes[at]];
      }
      counts.forEach((count, row3) => {
        const cell = row3 * this.width + column;
        if (count) matrix[cell] += moves[row3] / count - (lost && lost * (matrix[cell] - olds[row3] / count));
      });
    }
  }
  /**
   * @param {Float64Array} matrix
   * @param {Source} source
   * @param {number} first  where the episode begins among the recipe's steps
   */
  fillSteps(matrix, { kind, step }, first) {
    const { width } = this;
    const discount = this.value("discount");
    for (const [column, values] of this.recipe.steps(this.value)) {
      if (kind === "steps") {
        for (let row3 = 0; row3 * width < matrix.length; row3++) matrix[row3 * width + column] = values[first + step + row3];
      } else {
        matrix[column] = 0;
        for (let at = step - 1; at >= 0; at--) matrix[column] = values[first + at] + discount * matrix[column];
      }
    }
  }
};

// rewards/ui/web/drag/follower.js
var MOST_KEPT = 4;
var LINGER_MS = 50;
var Follower = class {
  /** @param {any} store */
  constructor(store) {
    this.store = store;
    this.replies = [];
    this.isAsking = false;
    this.aimed = null;
    this.timer = 0;
    this.last = null;
    this.seen = null;
    this.missed = [];
  }
  /** The moved knobs that are not live. */
  get moved() {
    const { moved, knobs } = this.store;
    return (
      /** @type {string[]} */
      moved.filter((name) => knobs.get(name)?.live === false)
    );
  }
  /**
   * Have a knob's recipe ready for the first frame of its drag. Null calls that off.
   * @param {string | null} name
   */
  prepare(name) {
    this.aimed = name;
    clearTimeout(this.timer);
    if (name !== null) this.timer = setTimeout(() => this.askAhead(), LINGER_MS);
  }
  /** The knobs that Python has yet to confirm are asked for too, since the recipe must start from their new values. */
  askAhead() {
    const name = this.store.held ?? this.aimed;
    if (this.store.knobs.get(name)?.live === false) this.ask([.../* @__PURE__ */ new Set([...this.moved, name])]);
  }
  /**
   * One question at a time, so that sweeping over many sliders leaves the server no queue.
   * @param {string[]} asked
   */
  ask(asked) {
    const { panel } = this.store;
    const recipes = panel.recipes;
    if (!recipes || this.isAsking || this.replyFor(asked)) return;
    const { basis } = recipes;
    const result = recipes.get(asked);
    if (!(result instanceof Promise)) return this.keep({ basis, asked, answer: result });
    this.isAsking = true;
    result.then(
      (answer) => this.keep({ basis, asked, answer }),
      () => this.keep({ basis, asked, answer: null, failedOn: this.store.panel })
    ).then(() => {
      this.isAsking = false;
      if (!asked.includes(this.store.held ?? this.aimed) || this.store.panel !== panel) this.askAhead();
      const [latest] = this.replies;
      if (this.moved.length) this.store.onChange();
      else if (latest.answer && this.holds(latest)) warmUp(this.store, latest.answer);
    });
  }
  /** @param {Reply} reply */
  keep(reply) {
    const others = this.replies.filter((it) => it.basis === reply.basis);
    this.replies = [reply, ...others].slice(0, MOST_KEPT);
    this.seen = null;
  }
  /**
   * @param {string[]} knobs
   * @returns {Reply | undefined}
   */
  replyFor(knobs) {
    return this.replies.find(
      (reply) => this.holds(reply) && knobs.every((name) => reply.asked.includes(name) || follows(reply, name))
    );
  }
  /**
   * A recipe outlives changes of its own knobs and of live ones. Every other knob is fixed in it.
   * @param {Reply} reply
   */
  holds(reply) {
    const { panel, knobs } = this.store;
    if (reply.basis !== panel.recipes?.basis || (reply.failedOn ?? panel) !== panel) return false;
    return Object.entries(reply.answer?.values ?? {}).every(
      ([name, value]) => follows(reply, name) || knobs.get(name)?.value === value
    );
  }
  /** The moved knobs' effect; null if none is moved, or none can be followed. It is worked out once for each change. */
  now() {
    const { store, seen } = this;
    if (seen && seen.panel === store.panel && isSame(seen.local, store.local)) return this.last;
    const { moved } = this;
    if (moved.length && store.panel.offline) this.ask(moved);
    const reply = moved.length ? this.replyFor(moved) ?? this.bestFor(moved) : void 0;
    const followed = moved.filter((name) => reply && follows(reply, name));
    const moment = reply?.answer && followed.length ? new Moment(store, reply.answer, followed) : null;
    const isPole = moment !== null && moment.coefficients === null;
    this.last = !isPole ? moment : this.last?.panel === store.panel ? this.last : null;
    this.missed = moved.filter((name) => isPole || !followed.includes(name));
    this.seen = { panel: store.panel, local: new Map(store.local) };
    return this.last;
  }
  /**
   * Until the recipe for all the moved knobs comes, the one that has the first of them goes on showing its effect.
   * @param {string[]} moved
   */
  bestFor(moved) {
    return moved.map((name) => this.replies.find((it) => this.holds(it) && follows(it, name))).find(Boolean);
  }
  /** @returns {string[]} the moved knobs that the numbers don't reflect */
  behind() {
    this.now();
    return this.missed;
  }
};
var follows = (reply, knob) => reply.answer?.knobs.includes(knob) ?? false;
function isSame(a, b) {
  if (a.size !== b.size) return false;
  for (const [name, value] of a) if (b.get(name) !== value) return false;
  return true;
}

// rewards/ui/web/store.js
var Store = class {
  constructor(send, onChange) {
    this.send = send;
    this.onChange = onChange;
    this.local = /* @__PURE__ */ new Map();
    this.held = null;
    this.returnName = "Return";
    this.replays = true;
    this.follower = new Follower(this);
  }
  update(panel, settled) {
    this.panel = panel;
    this.knobs = new Map(panel.knobs.map((knob) => [knob.name, knob]));
    if (settled) {
      for (const name of this.local.keys()) if (name !== this.held) this.local.delete(name);
    }
    if (settled || this.held) this.follower.askAhead();
  }
  value(name) {
    return this.local.get(name) ?? this.knobs.get(name).value;
  }
  /** The knobs that are not where Python last saw them. */
  get moved() {
    return [...this.local.keys()].filter((name) => this.knobs.get(name)?.value !== this.local.get(name));
  }
  /** Whether a knob that is not live has moved, which outdates what Python worked out from the steps. */
  get reshaped() {
    return this.follower.moved.length > 0;
  }
  /** Whether the numbers leave out the move of some knob. */
  get behind() {
    return this.follower.behind().length > 0 || Boolean(this.follower.now()?.lacksEpisode);
  }
  /** Null, or how many `episodes` the matrices that were used so far rest on, and `of` how many. */
  get sample() {
    const moment = this.follower.now();
    return moment?.isSampled ? moment.size : null;
  }
  /** What to tell the user of a sample, or of a knob that the numbers don't follow. Mostly nothing. */
  get notice() {
    const { sample } = this;
    if (this.panel.offline && this.behind) return "These numbers leave out a slider that can't be worked out here.";
    if (this.held && this.follower.behind().length) return "Waiting for the server: the numbers lag behind the drag.";
    if (this.held && this.behind) return "This episode's numbers update on release.";
    if (!sample) return "";
    const until = this.panel.offline ? "" : this.held ? " Exact on release." : " Working out the rest\u2026";
    return `On a sample of ${whole(sample.episodes)} of ${whole(sample.of)} episodes.${until}`;
  }
  /** The pointer or the keyboard has come to a knob, or with null has left it. */
  prepare(name) {
    this.follower.prepare(name);
  }
  /** During a drag. A knob that the browser follows waits for the release; the others need Python for every change. */
  move(name, value, gesture) {
    this.held = name;
    this.local.set(name, value);
    this.follower.askAhead();
    if (this.follower.behind().includes(name)) this.send({ type: "set", knobs: { [name]: value }, gesture });
    this.onChange();
  }
  commit(name, value, gesture = null) {
    this.held = null;
    this.local.set(name, value);
    this.send({ type: "set", knobs: { [name]: value }, gesture });
    this.onChange();
  }
  coefficients() {
    const { columns, products } = this.panel.model;
    const result = new Float64Array(columns.length);
    for (const [column, constant, knobs] of products) {
      result[column] += knobs.reduce((product, name) => product * this.value(name), constant);
    }
    for (const [column, value] of this.follower.now()?.coefficients ?? []) result[column] = value;
    return result;
  }
  /** A matrix of the bulk as it is under the knobs now. The result must not be changed. */
  current(matrix) {
    return this.follower.now()?.current(matrix) ?? matrix;
  }
  /** Null if all rows of `current(matrix)` are up to date. Else 0 for each row that has no episode in the sample. */
  known(matrix) {
    return this.follower.now()?.coverage(matrix)?.known ?? null;
  }
  /** The discount factor of each step of a track. */
  discounts({ matrix, discounts }) {
    const moment = this.follower.now();
    if (!moment?.moved.includes("discount") || this.known(matrix)) return discounts;
    const discount = moment.value("discount");
    return discounts.map((_, step) => discount ** (matrix.source.step + step));
  }
  /** Each row of `matrix` times the coefficients. */
  totals(matrix, count, coefficients) {
    matrix = this.current(matrix);
    const width = coefficients.length;
    const result = new Float64Array(count);
    for (let row3 = 0; row3 < count; row3++) {
      let sum2 = 0;
      for (let column = 0; column < width; column++) sum2 += matrix[row3 * width + column] * coefficients[column];
      result[row3] = sum2;
    }
    return result;
  }
  byTerm(matrix, row3, coefficients) {
    matrix = this.current(matrix);
    const result = new Float64Array(this.panel.terms.length);
    const start2 = row3 * coefficients.length;
    this.panel.model.columns.forEach((term, column) => result[term] += matrix[start2 + column] * coefficients[column]);
    return result;
  }
  byBucket(matrix, row3, coefficients) {
    const result = new Float64Array(this.panel.buckets.length);
    this.byTerm(matrix, row3, coefficients).forEach((value, term) => result[this.panel.terms[term].bucket] += value);
    return result;
  }
};
var newGesture = () => Math.random().toString(36).slice(2);

// rewards/ui/web/knob.js
var PAUSE_MS = 1e3;
var Gesture = class {
  start() {
    this.id = newGesture();
  }
  key() {
    if (!(performance.now() - this.lastKey < PAUSE_MS)) this.start();
    this.lastKey = performance.now();
  }
};
function keyedValue(event, knob, value) {
  const notches = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10 }[event.key];
  if (!notches) return { Home: knob.min, End: knob.max }[event.key] ?? null;
  const next = +(value + notches * (event.shiftKey ? 10 : 1) * knob.step).toFixed(
    Math.max(12, 3 - Math.log10(knob.step))
  );
  return clamp(next, Math.min(knob.min, value), Math.max(knob.max, value));
}
var Knob = class {
  constructor(store, name) {
    Object.assign(this, { store, name, gesture: new Gesture() });
    this.slider = h("input", {
      type: "range",
      "data-focus": `slider ${name}`,
      onpointerenter: () => store.prepare(name),
      onpointerleave: () => this.leave(),
      onfocus: () => store.prepare(name),
      onpointerdown: () => this.gesture.start(),
      oninput: () => store.move(name, +this.slider.value, this.gesture.id),
      // Not `change` alone: it does not fire when a drag ends where it began.
      onchange: () => this.release(),
      onpointerup: () => this.release(),
      onblur: () => {
        this.release();
        this.leave();
      },
      onkeydown: (event) => this.onKey(event)
    });
    this.field = h("input", {
      class: "number",
      inputmode: "decimal",
      "data-focus": `field ${name}`,
      oninput: () => this.typing = true,
      onchange: () => this.typing && this.onTyped(),
      // Not `change` alone: it does not fire for the number that was there before an undo.
      onblur: () => {
        if (this.typing) this.onTyped();
        this.abandon();
      },
      onkeydown: (event) => this.onFieldKey(event)
    });
    this.mark = h("span", { class: "base-mark" });
    this.reset = iconButton("reset", "", () => {
      store.commit(name, store.knobs.get(name).base);
      this.slider.focus();
    });
    this.band = h("span", { class: "holds", hidden: true });
    const track = h("span", { class: "track" }, this.band, this.mark, this.slider);
    this.element = h("div", { class: "knob", "data-knob": name }, track, this.field, this.reset);
  }
  leave() {
    if (this.store.follower.aimed === this.name && !this.slider.matches(":focus")) this.store.prepare(null);
  }
  release() {
    if (this.store.held === this.name) this.store.commit(this.name, this.store.value(this.name), this.gesture.id);
  }
  onKey(event) {
    const value = keyedValue(event, this.store.knobs.get(this.name), this.store.value(this.name));
    if (value === null) return;
    event.preventDefault();
    this.gesture.key();
    this.typing = false;
    this.store.commit(this.name, value, this.gesture.id);
  }
  /** Ctrl+Z first takes back what is being typed. After that it is the page's, which undoes the last edit. */
  onFieldKey(event) {
    const undoes = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    if (event.key === "Escape") this.abandon();
    else if (undoes && this.typing) {
      event.preventDefault();
      this.abandon();
    } else if (/Up|Down/.test(event.key)) this.onKey(event);
    else if (event.key === "Enter" && this.typing) this.onTyped();
  }
  onTyped() {
    const text = this.field.value.trim().replace("\u2212", "-");
    const valid = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(+text);
    this.field.setCustomValidity(valid ? "" : "Type a number with a decimal point, such as -0.25");
    if (!valid) return this.field.reportValidity();
    this.typing = false;
    this.store.commit(this.name, +text);
  }
  abandon() {
    this.field.setCustomValidity("");
    this.typing = false;
    this.shown = null;
    this.draw();
  }
  draw() {
    const knob = this.store.knobs.get(this.name);
    if (!knob) return;
    const value = this.store.value(this.name);
    const state = [
      value,
      knob.value,
      knob.base,
      knob.min,
      knob.max,
      knob.label,
      knob.locked,
      this.typing,
      knob.holds
    ].join();
    if (state === this.shown) return;
    this.shown = state;
    const changed = knob.base !== null && value !== knob.base;
    const share = (at) => clamp((at - knob.min) / (knob.max - knob.min), 0, 1);
    Object.assign(this.slider, { min: knob.min, max: knob.max, step: knob.step, value, ariaLabel: knob.label });
    this.slider.ariaValueText = exact(value);
    if (!this.typing) this.field.value = exact(value);
    this.field.ariaLabel = `${knob.label}, typed`;
    this.slider.disabled = this.field.disabled = knob.locked;
    this.reset.disabled = !changed || knob.locked;
    this.reset.title = this.reset.ariaLabel = `Reset ${knob.label} to ${exact(knob.base ?? 0)}`;
    this.mark.hidden = knob.base === null;
    this.mark.style.setProperty("--at", share(knob.base));
    const name = knob.locked ? "Locked in the spec" : `Name in the spec: ${this.name}`;
    this.element.title = [name, this.drawHolds(knob, value, share)].filter(Boolean).join("\n");
    this.element.classList.toggle("changed", changed);
    this.element.classList.toggle("moved", value !== knob.value);
    this.element.classList.toggle("beyond", value < knob.min || value > knob.max);
  }
  /** Marks the range in which the order of policies holds, and gives it in words. */
  drawHolds({ holds, min, max }, value, share) {
    this.band.hidden = !holds;
    this.slider.ariaDescription = null;
    if (!holds) return null;
    const [low, high] = [holds[0]?.[0] ?? -Infinity, holds[1]?.[0] ?? Infinity];
    this.band.style.cssText = `--from:${share(low)};--to:${share(high)}`;
    this.band.classList.toggle("from", low >= min);
    this.band.classList.toggle("to", high <= max);
    this.band.classList.toggle("left", value < low || value > high);
    const ends = holds.map((end, side) => end && `${["Below", "Above"][side]} ${amount(end[0])}, ${end[1]}.`);
    const opening = `The order of policies holds ${ends.some(Boolean) ? "within the shaded range" : "at any value"}.`;
    return this.slider.ariaDescription = [opening, ...ends].filter(Boolean).join("\n");
  }
};

// rewards/ui/web/drag/stairs.js
function stairsOf({ rows, otherwise }, valueOf) {
  const thresholds = rows.map((row3) => valueOf(row3.threshold));
  const edges = [-Infinity, ...Float64Array.from(new Set(thresholds)).sort(), Infinity];
  const ends = edges.flatMap((edge) => Number.isFinite(edge) ? [edge, edge] : [edge]);
  const inside = Float64Array.from(ends.slice(1), (high, at) => rows.length ? ends[at] / 2 + high / 2 : 0);
  const matches = new Float64Array(inside.length);
  const steps = { starts: Uint32Array.of(0, inside.length), runOrder: null };
  const comparisons = rows.map((row3) => row3.op);
  OPERATIONS.row(matches, [inside, ...thresholds.map((it) => Float64Array.of(it))], steps, comparisons);
  const stairs = [];
  matches.forEach((row3, at) => {
    const last = stairs.at(-1);
    if (last?.row === row3) last.high = ends[at + 1];
    else stairs.push({ low: ends[at], high: ends[at + 1], row: row3 });
  });
  const knobAt = (edge) => rows[thresholds.indexOf(edge)]?.threshold ?? null;
  return stairs.map(({ low, high, row: row3 }) => ({
    from: knobAt(low),
    to: knobAt(high),
    value: (rows[row3] ?? otherwise).value
  }));
}

// rewards/ui/web/staircase.js
var STAIR_HEIGHT = 200;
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
var Staircase = class {
  constructor(store, tooltip, color) {
    Object.assign(this, { store, tooltip, color, gesture: new Gesture() });
    this.element = svg("svg", {
      class: "staircase",
      height: STAIR_HEIGHT,
      role: "img",
      onpointerdown: (event) => this.grab(event),
      onpointermove: (event) => this.drag ? this.pull(event) : this.hover(event),
      onlostpointercapture: () => this.drop(),
      onpointerover: (event) => store.prepare(this.drag?.knob ?? event.target.dataset.knob ?? null),
      onpointerleave: () => {
        tooltip.hide();
        store.prepare(null);
      }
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
    const row3 = [...this.table.rows, this.table.otherwise].find((it) => it.value === knob || it.threshold === knob);
    const rows = [
      ["Now", exact(this.store.value(knob))],
      ["Times matched", whole(row3.count)]
    ];
    this.tooltip.show(
      event,
      this.store.knobs.get(knob).label,
      rows,
      kind === "riser" ? "Drag sideways" : "Drag up or down"
    );
  }
  draw(table) {
    const { store } = this;
    const width = this.width = store.held && this.width || this.element.clientWidth;
    const values = [...table.rows, table.otherwise].map((row3) => store.value(row3.value));
    const state = [width, values, table.rows.map((row3) => store.value(row3.threshold))].join();
    if (!width || state === this.shown && table === this.table) return;
    Object.assign(this, { table, shown: state });
    redraw(this.element, () => this.render(table, width, values));
  }
  render(table, width, values) {
    const { store } = this;
    const [left, right, top, bottom] = [44, width - 6, 6, STAIR_HEIGHT - 36];
    const { min, max } = store.knobs.get(table.otherwise.value);
    const x = this.x = bentScale(table.axis, [left, right]);
    const y = this.y = this.drag ? this.y : linear(extent([min, max], values), [bottom, top]);
    const tallest = Math.max(1, ...table.histogram);
    const bin = (right - left) / table.histogram.length;
    const bars = table.histogram.map((count, index) => {
      const height = count && Math.max(1.5, 0.8 * (bottom - top) * count / tallest);
      return `M${left + index * bin} ${bottom}v${-height}h${bin - 0.6}v${height}z`;
    });
    const place = (stair, read) => ({
      from: stair.from === null ? left : x(read(stair.from)),
      to: stair.to === null ? right : x(read(stair.to)),
      level: y(read(stair.value))
    });
    const outline = (stairs2) => stairs2.map((it, index) => `${index ? "L" : "M"}${it.from} ${it.level}H${it.to}`).join("");
    const steps = stairsOf(table, (name) => store.value(name));
    const stairs = steps.map((stair) => place(stair, (name) => store.value(name)));
    const handle = (kind, knob, d) => !store.knobs.get(knob)?.locked && svg("path", { class: `handle ${kind}`, "data-kind": kind, "data-knob": knob, d });
    const risers = stairs.slice(1).map((stair, index) => {
      const [high, low] = extent([stair.level, stairs[index].level]);
      const reach = Math.max(0, 22 - (low - high)) / 2;
      return handle("riser", steps[index + 1].from, `M${stair.from} ${high - reach}V${low + reach}`);
    });
    const treads = stairs.map((stair, index) => {
      const inset = Math.min(3, (stair.to - stair.from) / 2 - 3);
      return handle("tread", steps[index].value, `M${stair.from + inset} ${stair.level}H${stair.to - inset}`);
    });
    const grips = stairs.map(
      (it) => svg("circle", { class: "grip", cx: (it.from + it.to) / 2, cy: it.level, r: 3.2, stroke: this.color })
    );
    const counts = stairs.map((it, index) => {
      const text = whole([...table.rows, table.otherwise].find((row3) => row3.value === steps[index].value).count);
      const fits = it.to - it.from > 5.4 * text.length + 5;
      return fits && label((it.from + it.to) / 2, it.level - 7, text, { class: "tally", "text-anchor": "middle" });
    });
    this.element.ariaLabel = `${table.label}, as a staircase. The rows below set the same numbers.`;
    return [
      svg(
        "g",
        null,
        leftAxis(y, left, right, "Value", ticks(y, 32)),
        bottomAxis(x, top, bottom, table.about ?? "Input", roomyTicks(x))
      ),
      svg("path", { class: "histogram", d: bars.join("") }),
      svg("path", { class: "ghost-line", d: outline(table.ghost.map((stair) => place(stair, (number) => number))) }),
      svg("path", { class: "stairs", d: outline(stairs), stroke: this.color }),
      svg("g", null, grips),
      svg("g", null, counts),
      // these come and go, which must not shift the handles
      svg("g", null, risers, treads)
    ];
  }
};

// rewards/ui/web/tiers.js
var COMPARISONS = [
  [">=", "\u2265"],
  [">", ">"],
  ["<=", "\u2264"],
  ["<", "<"],
  ["==", "="]
];
var TierEditor = class {
  /** `knob(name)` makes a control that the panel keeps drawn. */
  constructor(store, tooltip, table, color, knob, open) {
    this.name = table.name;
    this.edit = (edit, more) => store.send({ type: "rows", table: table.name, edit, ...more });
    this.staircase = new Staircase(store, tooltip, color);
    this.lines = table.rows.map((row3, index) => this.line(row3, index, table.rows.length, knob));
    const otherwise = h("span", { class: "otherwise" }, "Otherwise");
    this.lines.push(h("div", { class: "tier" }, otherwise, knob(table.otherwise.value), h("span", { class: "count" })));
    const heads = ["First match wins", "Value", "Count"].map((text) => h("span", null, text));
    this.warning = h("span", { class: "warning" });
    const add = h(
      "button",
      {
        class: "small",
        type: "button",
        "data-once": "",
        "data-focus": `add ${table.name}`,
        onclick: () => this.edit("add")
      },
      "Add a row"
    );
    const summary = h("summary", null, `Edit the ${plural(table.rows.length, "row")}`, this.warning);
    this.rows = h("details", { open }, summary, h("div", { class: "tier heads" }, heads), this.lines, add);
    this.tally = h("span", {
      class: "facts",
      title: "The grey bars show where they fall, and each step has its count"
    });
    const caption = h("div", { class: "caption" }, h("span", { class: "term-name" }, table.label), this.tally);
    this.element = h("div", { class: "table" }, caption, this.staircase.element, this.rows);
  }
  line(row3, index, count, knob) {
    const focus = (part) => ({ "data-focus": `${part} ${this.name} ${row3.id}` });
    const once = { "data-once": "" };
    const move = (to) => to >= 0 && to < count && this.edit("move", { row: row3.id, to });
    const onchange = () => this.edit("compare", { row: row3.id, op: comparison.value });
    const comparison = h("select", { "aria-label": `Comparison of row ${index + 1}`, onchange, ...focus("op") });
    setOptions(comparison, COMPARISONS, row3.op);
    return h(
      "div",
      { class: "tier", "data-row": row3.id },
      comparison,
      knob(row3.threshold),
      knob(row3.value),
      h("span", { class: "count" }),
      h(
        "span",
        { class: "tools" },
        iconButton("up", `Move row ${index + 1} up`, () => move(index - 1), { ...once, ...focus("up") }),
        iconButton("down", `Move row ${index + 1} down`, () => move(index + 1), { ...once, ...focus("down") }),
        iconButton("close", `Remove row ${index + 1}`, () => this.edit("remove", { row: row3.id }), once)
      ),
      h("span", { class: "never", hidden: true }, "Can never match: the rows above take everything that it would.")
    );
  }
  draw(table) {
    this.staircase.draw(table);
    if (table === this.table) return;
    const never = table.rows.filter((row3) => !row3.reachable).length;
    if (never && !this.warning.textContent) this.rows.open = true;
    setText(this.warning, never ? `${never} can never match` : "");
    setText(
      this.tally,
      `used ${whole(table.rows.reduce((sum2, row3) => sum2 + row3.count, table.otherwise.count))}\xD7 \xB7 drag the steps`
    );
    this.table = table;
    [...table.rows, table.otherwise].forEach((row3, index) => {
      const line = this.lines[index];
      setText(line.querySelector(".count"), whole(row3.count));
      line.classList.toggle("unreachable", row3.reachable === false);
      line.querySelector(".never")?.toggleAttribute("hidden", row3.reachable);
    });
  }
};

// rewards/ui/web/panel.js
var LONG_SPEC = 24;
var LARGEST = 3;
var SHORT_SPEC = 8;
var Panel = class {
  constructor(store, tooltip, withCurves = false) {
    Object.assign(this, { store, tooltip, withCurves, folded: /* @__PURE__ */ new Map(), inFull: /* @__PURE__ */ new Set(), curves: /* @__PURE__ */ new Map() });
    this.search = h("input", {
      type: "search",
      placeholder: "Find a term\u2026",
      "aria-label": "Find a term",
      oninput: () => this.filter()
    });
    const foldAll = () => {
      const fold = this.sections.some((section) => !this.isFolded(section));
      for (const section of this.sections) this.folded.set(section.key, fold);
      this.filter();
    };
    this.foldButton = h("button", { class: "small", type: "button", onclick: foldAll });
    this.list = h("div", { class: "list" });
    this.nothing = h("p", { class: "quiet", hidden: true }, "No term matches.");
    const band = h("span", { class: "holds from to" });
    this.holdsKey = h("p", { class: "holds-key", hidden: true }, band, "The order of policies holds in this range");
    this.notice = h("p", { class: "sample-notice", role: "status" });
    this.element = h(
      "section",
      { class: "panel card", "aria-label": "Sliders" },
      h("div", { class: "find" }, this.search, this.foldButton, this.notice),
      this.holdsKey,
      this.list
    );
  }
  /** Rebuilds only when the spec's structure changes, so that a drag is never interrupted. */
  update() {
    const { sections, buckets, terms, tables } = this.store.panel;
    if (!this.store.held) this.holdsKey.hidden = !this.store.panel.knobs.some((knob) => knob.holds);
    const structure = JSON.stringify([
      sections,
      buckets.map((it) => [it.name, it.color]),
      terms.map((it) => [it.name, it.label, it.formula, it.when, it.about, Boolean(it.curve)]),
      tables.map((it) => [it.label, it.rows.map((row3) => [row3.id, row3.op])])
    ]);
    if (structure === this.structure || this.store.held) return;
    this.structure = structure;
    const focused = this.element.getRootNode().activeElement?.dataset.focus;
    const scrolled = this.list.scrollTop;
    this.opened = new Set(this.editors?.filter((it) => it.rows.open).map((it) => it.name));
    Object.assign(this, { knobs: [], editors: [], rows: [] });
    this.bounds = h("p", { class: "quiet" });
    this.sections = sections.map((section) => this.section(section));
    this.list.replaceChildren(...this.sections.map((it) => it.element), this.nothing);
    this.filter();
    this.list.scrollTop = scrolled;
    [...this.list.querySelectorAll("[data-focus]")].find((it) => it.dataset.focus === focused)?.focus();
  }
  knob(name) {
    this.knobs.push(new Knob(this.store, name));
    return this.knobs.at(-1).element;
  }
  section({ bucket: index, terms, params = [], tables }) {
    const { panel } = this.store;
    const bucket = panel.buckets[index];
    const section = { key: bucket ? `bucket ${bucket.name}` : "whole", index, label: bucket?.label ?? "Whole reward" };
    section.alone = terms.length === 1 && panel.terms[terms[0].term].name === bucket.name;
    section.items = [
      ...terms.map((entry) => this.term(entry, section)),
      ...params.map((name) => ({
        text: `${name} ${this.store.knobs.get(name).label}`,
        element: h("div", { class: "term" }, this.param(name))
      })),
      ...tables.map((name) => {
        const table = panel.tables.find((it) => it.name === name);
        const editor = new TierEditor(
          this.store,
          this.tooltip,
          table,
          bucket?.color ?? "currentColor",
          (it) => this.knob(it),
          this.opened.has(name)
        );
        this.editors.push(editor);
        return { text: `${name} ${table.label} tiers`, element: editor.element };
      })
    ];
    const onclick = () => {
      this.folded.set(section.key, !this.isFolded(section));
      this.filter();
    };
    section.toggle = h(
      "button",
      { class: "plain fold", type: "button", title: section.label, onclick },
      icon("down"),
      bucket && swatch(bucket.color),
      h("span", null, section.label)
    );
    section.share = h("span", { class: "share", title: "Share of the absolute reward" });
    const switches = bucket?.mutable ? ["Mute", "Solo"] : [];
    [section.mute, section.solo] = switches.map(
      (text) => h(
        "button",
        {
          class: "small",
          type: "button",
          "aria-label": `${text} ${bucket.label}`,
          onclick: () => this.silence(text, index)
        },
        text
      )
    );
    const toggleRest = () => {
      if (!this.inFull.delete(section.key)) this.inFull.add(section.key);
      this.filter();
    };
    section.more = h("button", { class: "plain more", type: "button", onclick: toggleRest });
    this.markMinor(section.items.filter((item) => item.term));
    section.body = h(
      "div",
      { class: "body" },
      section.items.map((item) => item.element),
      section.more,
      !bucket && this.bounds
    );
    const head = h("header", null, section.toggle, section.share, section.mute, section.solo);
    section.element = h("div", { class: "bucket", "data-bucket": bucket?.name }, head, section.body);
    return section;
  }
  markMinor(items) {
    const { knobs, panel } = this.store;
    if (panel.sections.flatMap((it) => it.terms).length <= LONG_SPEC || items.length <= LARGEST + 1) return;
    const size = ({ term }) => term.size * Math.abs(knobs.get(term.name).base ?? knobs.get(term.name).value);
    for (const item of items.toSorted((a, b) => size(b) - size(a)).slice(LARGEST)) item.minor = true;
  }
  term({ term: index, params }, section) {
    const term = this.store.panel.terms[index];
    const row3 = { index, facts: h("span", { class: "facts" }) };
    const formula = [term.formula === "1" && term.when ? null : term.formula, term.when && `when ${term.when}`].filter(Boolean).join("  ");
    const name = h("span", { class: "term-name", title: term.about ?? term.label }, term.label);
    const code = h(
      formula ? "code" : "span",
      { class: "formula", title: formula || term.about },
      formula || term.about
    );
    row3.caution = h("p", { class: "caution" });
    const toggle = () => {
      this.curves.set(term.name, row3.holder.hidden);
      row3.holder.hidden = !row3.holder.hidden;
      this.draw();
    };
    if (term.curve) {
      row3.curve = new Curve(this.tooltip, this.store.panel.buckets[term.bucket].color);
      const telling = this.withCurves && !term.curve.straight && this.store.panel.terms.length <= SHORT_SPEC;
      const open = this.curves.get(term.name) ?? telling;
      row3.holder = h("div", { hidden: !open }, row3.curve.element);
    }
    row3.element = h(
      "div",
      { class: "term", "data-term": term.name },
      h(
        "div",
        { class: "caption" },
        !section.alone && name,
        code,
        row3.facts,
        term.curve && iconButton("response", `Response curve of ${term.label}`, toggle)
      ),
      term.weighted && h("div", { class: "weight" }, h("span", null, "Weight"), this.knob(term.name)),
      row3.caution,
      row3.holder,
      params.map((param) => h("div", { class: "nested" }, this.param(param)))
    );
    this.rows.push(row3);
    const labels = params.map((param) => `${param} ${this.store.knobs.get(param).label}`);
    return {
      text: [term.name, term.label, formula, ...labels].join(" "),
      element: row3.element,
      term,
      knobs: [term.name, ...params]
    };
  }
  param(name) {
    const { label: label2, about } = this.store.knobs.get(name);
    return h("div", { class: "param" }, h("span", { title: about ?? label2 }, label2), this.knob(name));
  }
  isSolo(index) {
    const mutable = this.store.panel.buckets.filter((it) => it.mutable);
    const on = mutable.filter((it) => !it.muted);
    return mutable.length > 1 && on.length === 1 && on[0] === this.store.panel.buckets[index];
  }
  silence(kind, index) {
    const { buckets } = this.store.panel;
    const wasSolo = this.isSolo(index);
    if (kind === "Mute") this.beforeSolo = null;
    else if (!buckets.some((_, at) => this.isSolo(at))) this.beforeSolo = buckets.map((it) => it.muted && it.name);
    buckets.forEach((bucket, at) => {
      if (kind === "Solo" && wasSolo) bucket.muted = Boolean(this.beforeSolo?.includes(bucket.name));
      else if (kind === "Solo") bucket.muted = bucket.mutable && at !== index;
      else if (at === index) bucket.muted = !bucket.muted;
    });
    this.store.send({ type: "mute", buckets: buckets.filter((it) => it.muted).map((it) => it.name) });
    this.draw();
  }
  isFolded(section) {
    return this.folded.get(section.key) ?? false;
  }
  filter() {
    const words2 = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const section of this.sections) {
      const brief2 = !words2.length && !this.inFull.has(section.key);
      const changed = (name) => this.store.value(name) !== this.store.knobs.get(name).base;
      for (const item of section.items) {
        const text = `${section.label} ${item.text}`.toLowerCase();
        const skipped = brief2 && item.minor && !item.knobs.some(changed);
        item.element.hidden = skipped || !words2.every((word) => text.includes(word));
      }
      const left = section.items.filter((item) => item.element.hidden).length;
      section.more.hidden = words2.length || (brief2 ? !left : !section.items.some((item) => item.minor));
      setText(section.more, brief2 ? `Show ${plural(left, "smaller term")}` : "Show only the largest");
      const hasBounds = section.index === null && this.store.panel.bounds.some((it) => it !== null);
      section.element.hidden = left === section.items.length && !(hasBounds && !words2.length);
      section.body.hidden = !words2.length && this.isFolded(section);
      section.toggle.ariaExpanded = !section.body.hidden;
    }
    this.nothing.hidden = this.sections.some((section) => !section.element.hidden);
    setText(this.foldButton, this.sections.every((section) => this.isFolded(section)) ? "Unfold all" : "Fold all");
    this.draw();
  }
  /** Bring a term's slider into view and give it the keyboard. */
  reveal(index) {
    const { element } = this.rows.find((row3) => row3.index === index) ?? {};
    const section = this.sections.find((it) => it.element.contains(element));
    if (!section) return;
    this.search.value = "";
    this.folded.set(section.key, false);
    if (element.hidden) this.inFull.add(section.key);
    this.filter();
    element.querySelector("input")?.focus({ preventScroll: true });
    this.list.scrollTop += element.getBoundingClientRect().top - this.list.getBoundingClientRect().top - 40;
  }
  highlight(isPaying) {
    for (const row3 of this.rows) row3.element.classList.toggle("paying", isPaying(row3.index));
  }
  draw() {
    const { store } = this;
    const { terms, buckets, tables, steps, bounds, partial, outOfRange } = store.panel;
    for (const editor of this.editors) editor.draw(tables.find((it) => it.name === editor.name));
    const dragging = store.held !== null && store.panel === this.drawn;
    this.drawn = store.panel;
    this.list.classList.toggle("dragging", store.held !== null);
    for (const knob of this.knobs) if (!dragging || knob.name === store.held) knob.draw();
    const moved = [...store.local].filter(([name, value]) => value !== store.knobs.get(name)?.value).length;
    this.list.classList.toggle("one-moved", moved === 1);
    const reshaping = store.follower.moved;
    this.list.classList.toggle("reshaped", reshaping.length > 0);
    setText(this.notice, store.notice);
    if (this.isAhead !== Boolean(store.moved.length)) {
      this.isAhead = Boolean(store.moved.length);
      this.element.dispatchEvent(new CustomEvent("knobs-ahead", { bubbles: true, detail: this.isAhead }));
    }
    this.list.classList.toggle("more-moved", moved > 1);
    const sizes = terms.map(
      (it) => buckets[it.bucket].muted ? 0 : it.size * (it.weighted ? Math.abs(store.value(it.name)) : 1)
    );
    const total2 = sizes.reduce((sum2, size) => sum2 + size, 0) || 1;
    for (const row3 of this.rows) {
      const { index, facts, caution, curve, holder } = row3;
      const { fired, name } = terms[index];
      holder?.classList.toggle("stale", terms[index].curve?.knobs.some((it) => reshaping.includes(it)) ?? false);
      if (curve && !holder.hidden) curve.draw(terms[index].curve, store.value(name), store.knobs.get(name).base);
      if (!store.held) setText(caution, terms[index].caution ?? "");
      const share = percent(sizes[index] / total2);
      if (dragging && share === row3.share) continue;
      row3.share = share;
      setText(facts, fired ? `${whole(fired)}\xD7 \xB7 ${share}` : partial ? "not paid here" : "never fires");
      if (store.held) continue;
      facts.title = `Fired on ${whole(fired)} of ${plural(steps, "step")}, and is this share of the absolute reward`;
    }
    const shares = new Float64Array(buckets.length);
    terms.forEach((term, index) => shares[term.bucket] += sizes[index] / total2);
    for (const { index, share, mute, solo, element } of this.sections.filter((it) => it.index !== null)) {
      setText(share, percent(shares[index]));
      element.classList.toggle("muted", buckets[index].muted);
      if (mute && !store.held) [mute.ariaPressed, solo.ariaPressed] = [buckets[index].muted, this.isSolo(index)];
    }
    const [low, high] = bounds.map((bound) => bound !== null && amount(bound));
    const limits = [low && `at least ${low}`, high && `at most ${high}`].filter(Boolean);
    const proviso2 = outOfRange.length ? ` if its signals are in range. ${outOfRange.join(" ")}` : ".";
    setText(this.bounds, limits.length ? `One step pays ${limits.join(" and ")}${proviso2}` : "");
  }
};

// rewards/ui/web/trend/trend_chart.js
var INK2 = "var(--ink)";
var MOST_MARKS2 = 30;
var MOST_KEYS2 = 8;
var WIDE = 2.6;
var MARGIN = { left: 46, right: 16, top: 18, bottom: 19, title: 16 };
var SPLITS2 = { training: "Training", evaluation: "Evaluation" };
var compact2 = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
function boxesOf(panels, width, height) {
  const row3 = (shares2, top, bottom) => {
    const unit = width / shares2.reduce((sum2, share) => sum2 + share, 0);
    let right = 0;
    return shares2.map((share) => ({ left: right, right: right += share * unit, top, bottom }));
  };
  const shares = panels.map((panel) => panel.isReturn ? 1.6 : 1);
  if (width > WIDE * height || panels.length === 1 || !panels[0].isReturn) return row3(shares, 0, height);
  return [...row3([1], 0, 0.6 * height), ...row3(shares.slice(1), 0.6 * height + 4, height)];
}
var TrendChart = class extends Chart {
  /**
   * @param {any} store
   * @param {any} tooltip
   */
  constructor(store, tooltip) {
    super("trend", store, tooltip);
    this.along = this.select(
      "Along",
      (value) => store.send({ type: "view", key: "along", value })
    );
    this.outcome = this.select("Outcome", (name) => store.send({ type: "outcome", name }));
    this.span = new SteadyRange();
    this.drawn = [];
    this.returns = new Float64Array();
  }
  /** @param {any} data */
  update(data) {
    setOptions(this.along, data.alongOptions, data.along);
    setOptions(this.outcome, [["", "None"], ...data.outcomeOptions], data.outcome ?? "");
    this.along.parentElement.hidden = !data.alongOptions.length;
    this.outcome.parentElement.hidden = !data.curves || Boolean(data.panel.offline);
  }
  /** @returns {TrendData} */
  get trend() {
    return this.state.bulk.trend;
  }
  /** @param {any} state */
  render({ data, coefficients, changed, outcomeLabel }) {
    const { at, matrix, tracks, outcome, length, lengthUnit, axis } = this.trend;
    const known = this.store.known(matrix);
    const ifKnown = (value, point) => known?.[point] === 0 ? NaN : value;
    this.returns = this.store.totals(matrix, at.length, coefficients).map(ifKnown);
    const panels = data.curves ? [] : [{ title: "Mean return", values: this.returns, isReturn: true }];
    if (outcome) panels.push({ title: outcomeLabel, values: outcome });
    if (length) panels.push({ title: `Length in ${lengthUnit}`, values: length });
    const isAlone = tracks.every((track) => track.run === tracks[0].run);
    const { buckets } = this.store.panel;
    const shownBuckets = isAlone && !data.curves && buckets.length > 1 ? buckets : [];
    this.tell(panels);
    this.showLegend(isAlone, shownBuckets, changed && !data.curves);
    const boxes = boxesOf(panels, this.width, this.height - MARGIN.title);
    const rows = shownBuckets.length ? Array.from(at.keys()) : [];
    const paid = rows.map((row3) => this.store.byBucket(matrix, row3, coefficients));
    const parts = shownBuckets.map(({ color }, bucket) => ({
      color,
      values: paid.map((row3) => row3[bucket]).map(ifKnown)
    }));
    this.drawn = [];
    return [
      panels.map((panel, index) => this.panel(panel, boxes[index], isAlone, panel.isReturn ? parts : [])),
      panels.length && label(this.width / 2, this.height - 4, axis, { class: "axis-title", "text-anchor": "middle" })
    ];
  }
  /**
   * One quantity's axes and lines.
   * @param {Panel} panel
   * @param {Box} box
   * @param {boolean} isAlone  whether all tracks are of one training run
   * @param {{ color: string, values: number[] }[]} parts
   */
  panel(panel, box, isAlone, parts) {
    const { at, tracks, baseReturns } = this.trend;
    const logged = panel.isReturn ? this.trend.logged : [];
    const [left, right] = [box.left + MARGIN.left, box.right - MARGIN.right];
    const [top, bottom] = [box.top + MARGIN.top, box.bottom - MARGIN.bottom];
    const x = linear(padded(extent(at, ...this.trend.logged.map((it) => it.at)), 0.02), [left, right]);
    const beside = panel.isReturn ? [baseReturns, ...[...parts, ...logged].map((it) => it.values)] : [];
    const heights = padded(extent(panel.values, ...beside), 0.08);
    const y = linear(panel.isReturn ? this.span.next(heights, this.store.held) : heights, [bottom, top]);
    this.drawn.push({ box, x, y, panel });
    const points = (places, values) => Array.from(values, (value, index) => [x(places[index]), y(value)]).filter(([, up]) => Number.isFinite(up));
    const along = ({ start: start2, stop }, values) => points(at.subarray(start2, stop), values.slice(start2, stop));
    const path = (line) => line.map(([across, up], index) => `${index ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`).join("");
    const marked = (line, color, isApart) => [
      svg("path", { class: isApart ? "apart-line" : "trend-line", stroke: color, d: path(line) }),
      line.length <= MOST_MARKS2 && svg("path", { fill: color, d: marksPath(isApart ? "diamond" : "circle", line, isApart ? 3.2 : 2.8) })
    ];
    return [
      this.placeAxis(x, top, bottom),
      leftAxis(
        y,
        left,
        right,
        null,
        ticks(y, bottom - top < 100 ? 18 : 28),
        (value) => (Math.abs(value) >= 1e4 ? compact2.format(value) : amount(value).replace(/\.0+$/, "")).replace("-", "\u2212")
      ),
      label(left, top - 6, shortened(panel.title, right - left), { class: "panel-title" }),
      parts.map(
        ({ color, values }) => tracks.map(
          (track) => svg("path", {
            class: this.isApart(track) ? "apart-line" : "part-line",
            stroke: color,
            d: path(along(track, values))
          })
        )
      ),
      panel.isReturn && this.state.changed && tracks.map((track) => svg("path", { class: "ghost-line", d: path(along(track, baseReturns)) })),
      logged.map((it) => marked(points(it.at, it.values), "var(--soft)", true)),
      tracks.map((track) => marked(along(track, panel.values), isAlone ? INK2 : track.color, this.isApart(track)))
    ];
  }
  /**
   * @param {any} x
   * @param {number} top
   * @param {number} bottom
   */
  placeAxis(x, top, bottom) {
    if (!this.trend.ticks) {
      const smallest = x.high - x.low > 2 ? 1 : 0;
      return bottomAxis(x, top, bottom, null, ticks(x, 44, smallest), (at) => compact2.format(at));
    }
    const names = new Map(this.trend.ticks);
    const places = ticks(x, 56, 1).filter((at) => names.has(at));
    const room = (x.to - x.from) / Math.max(places.length, 1);
    return bottomAxis(x, top, bottom, null, places, (at) => shortened(names.get(at), room));
  }
  /**
   * Whether a track is drawn dotted, as evaluation is beside training.
   * @param {Track} track
   */
  isApart(track) {
    return track.split === "evaluation" && this.trend.tracks.some((other) => other.split === "training");
  }
  /** @param {Panel[]} panels */
  tell(panels) {
    const { tracks, outcome } = this.trend;
    const { data, outcomeLabel } = this.state;
    setText(this.title, data.curves ? "Did it get better at the goal?" : "What changed over training?");
    const runs = new Set(tracks.map((track) => track.run)).size;
    const [{ start: start2, stop }] = tracks;
    const change2 = (name, values) => {
      const known = values.subarray(start2, stop).filter(Number.isFinite);
      return known.length ? `${name} from ${amount(known[0])} to ${amount(known.at(-1))}` : "";
    };
    const changes = [panels[0]?.isReturn && change2("Return", this.returns), outcome && change2(outcomeLabel, outcome)];
    const told = changes.filter(Boolean).join("; ");
    if (data.curves && !outcome) setText(this.finding, "Choose an outcome to see whether the reward follows it.");
    else if (runs > 1) setText(this.finding, `A line for each of ${plural(runs, "training run")}.`);
    else setText(this.finding, told && `${told}.`);
  }
  /**
   * @param {boolean} isAlone
   * @param {{ label: string, color: string }[]} buckets
   * @param {boolean} hasBaseline
   */
  showLegend(isAlone, buckets, hasBaseline) {
    const { tracks, logged } = this.trend;
    const lone = tracks[0].split === "training" && tracks.length === 1 ? "Return" : SPLITS2[tracks[0].split];
    const lines = isAlone ? [[lone, INK2]] : [...new Map(tracks.map((track) => [track.run, track.color]))];
    const apart = [
      ...tracks.some((track) => this.isApart(track)) ? [["Evaluation", isAlone ? INK2 : "var(--soft)"]] : [],
      ...new Map(logged.map((it) => [`${SPLITS2[it.split]}, as logged`, "var(--soft)"]))
    ];
    const keys = this.state.data.curves ? [] : [...lines, ...buckets.map((it) => [it.label, it.color])];
    this.setLegend(JSON.stringify([keys, apart, hasBaseline]), () => [
      ...keys.slice(0, MOST_KEYS2).map(([text, color]) => [swatch(color), text]),
      ...apart.map(([text, fill2]) => [markKey("diamond", { fill: fill2 }), text]),
      ...hasBaseline ? [[h("span", { class: "dashes" }), "Baseline"]] : []
    ]);
  }
  /**
   * All that is known of the point nearest to the pointer.
   * @param {number} across
   * @param {number} up
   */
  find(across, up) {
    const under = this.drawn.find(({ box }) => across <= box.right && across >= box.left && up <= box.bottom);
    if (!under) return null;
    const { at, places, sizes, tracks, matrix } = this.trend;
    const distances = Array.from(
      under.panel.values,
      (value, point2) => Number.isFinite(value) ? 3 * Math.abs(under.x(at[point2]) - across) + Math.abs(under.y(value) - up) : Infinity
    );
    const point = distances.indexOf(Math.min(...distances));
    const { run, split } = (
      /** @type {Track} */
      tracks.find((track) => point < track.stop)
    );
    const { data, bulk, coefficients } = this.state;
    const { buckets } = this.store.panel;
    const paid = buckets.length > 1 && !data.curves ? [...this.store.byBucket(matrix, point, coefficients)] : [];
    return {
      title: [run, places[point], split === "evaluation" && split].filter(Boolean).join(" \xB7 "),
      rows: [
        ["Mean of", plural(sizes[point], bulk.noun)],
        ...this.drawn.map(({ panel }) => [panel.title, amount(panel.values[point])]),
        ...paid.slice(0, 16).map((value, bucket) => [buckets[bucket].label, amount(value), buckets[bucket].color])
      ]
    };
  }
};

// rewards/ui/web/mixer.js
var RESCORED = "These are recorded episodes, re-scored. An agent trained on the new reward may behave differently.";
var REWEIGHTED = "These are logged means, re-weighted. Training on the new reward may go differently.";
var NO_TERMS = "Only the total is known. To shape it, write terms over the log's other columns.";
var Mixer = class {
  constructor(root, send) {
    root.className = "desk mixer";
    const redraw2 = eachFrame(() => this.draw());
    const tooltip = new Tooltip(root);
    this.store = new Store(send, redraw2);
    this.panel = new Panel(this.store, tooltip, true);
    this.invitation = h(
      "div",
      { class: "invitation" },
      h("p", null, NO_TERMS),
      h("button", { type: "button", onclick: () => send({ type: "write_terms" }) }, "Write terms")
    );
    const kinds = [
      PaidChart,
      GoalChart,
      MovesChart,
      CeilingChart,
      SpreadChart,
      PushChart,
      FairnessChart,
      TrendChart,
      CurvesChart
    ];
    this.charts = kinds.map((Kind) => new Kind(this.store, tooltip));
    const [paid, goal, moves, , , pushes2, fairness] = this.charts;
    this.behind = /* @__PURE__ */ new Set([goal, moves]);
    this.switches = [
      [goal, fairness, "Fairness"],
      [fairness, goal, "Returns"],
      [moves, pushes2, "Advantages"],
      [pushes2, moves, "Ranks"]
    ].map(([chart, other, text]) => {
      const onclick = () => {
        this.behind.add(chart).delete(other);
        this.arrange();
        this.draw();
      };
      return chart.controls.appendChild(h("button", { class: "small", type: "button", onclick }, text));
    });
    const lineUp = () => send({ type: "view", key: "along", value: "episode" });
    this.lineUp = h("button", { class: "small", type: "button", onclick: lineUp }, "Over training");
    paid.element.firstChild.append(this.lineUp);
    this.caveat = h("p", { class: "quiet caveat" });
    this.area = h("div", { class: "charts" });
    root.append(this.panel.element, this.area);
    this.observer = new ResizeObserver(redraw2);
    for (const chart of this.charts) this.observer.observe(chart.plot.parentElement);
  }
  arrange() {
    const { data } = this;
    const [paid, goal, moves, ceiling, spread2, pushes2, fairness, trend, curves] = this.charts;
    const second = data.fairness && !this.behind.has(fairness) ? fairness : goal;
    const third = data.groups && !this.behind.has(pushes2) ? pushes2 : moves;
    const beside = this.bulk.trend ? [trend] : this.bulk.training ? [curves] : [];
    const rows = data.curves ? [[curves], ...this.bulk.trend && (data.outcomeOptions.length || this.bulk.trend.length) ? [[trend]] : []] : [
      ...data.ceiling ? [[ceiling]] : [],
      ...data.groups ? [[paid, second], [spread2, third], ...this.bulk.trend ? [[trend]] : []] : [
        [paid, ...beside],
        [second, third]
      ]
    ];
    this.lineUp.hidden = Boolean(this.bulk.trend) || !data.alongOptions.length;
    this.switches.forEach((button, at) => button.hidden = !(at < 2 ? data.fairness : data.groups));
    if (rows.flat().length === this.shown?.length && rows.flat().every((chart, at) => chart === this.shown[at])) return;
    this.shown = rows.flat();
    this.area.replaceChildren(
      ...rows.map(
        (row3) => h(
          "div",
          { class: "chart-row" },
          row3.map((it) => it.element)
        )
      ),
      this.caveat
    );
  }
  update(data, bulk, settled) {
    Object.assign(this, { data, bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    if (!data.lacksTerms) this.invitation.remove();
    else if (!this.invitation.parentNode) this.panel.list.append(this.invitation);
    this.arrange();
    setText(this.caveat, [...data.caveats, data.curves ? REWEIGHTED : RESCORED].join(" "));
    this.charted = null;
    this.draw();
  }
  draw() {
    const { data, store } = this;
    if (!data) return;
    const bulk = chartedBulk(store, this.bulk);
    if (bulk.ids !== this.charted) for (const chart of this.charts) chart.update(data, bulk);
    this.charted = bulk.ids;
    if (!store.held) for (const chart of this.shown) chart.measure();
    const coefficients = store.coefficients();
    const returns = this.returns = store.totals(bulk.matrix, bulk.ids.length, coefficients);
    const changed = returns.some((value, index) => Math.abs(value - bulk.baseReturns[index]) > TOLERANCE);
    const outcomeLabel = data.outcomeOptions.find(([name]) => name === data.outcome)?.[1];
    this.fadeOutdated(bulk);
    this.panel.draw();
    for (const chart of this.shown) {
      if (chart.width) chart.draw({ data, bulk, coefficients, returns, changed, outcomeLabel });
    }
  }
  /** Nothing follows a knob that needs Python. Nor does a bar with no episode in the sample, or another split's curve. */
  fadeOutdated({ matrix, matrixMeans, training }) {
    const { store, data } = this;
    const [paid, curves] = [this.charts[0], this.charts.at(-1)];
    const lacksBar = data.by !== "episode" && store.known(matrixMeans) !== null;
    const isLeftOut = training?.beside.some((it) => it.matrix) ? store.reshaped : store.known(matrix) !== null;
    for (const chart of this.shown) {
      const isOutdated = store.behind || chart === paid && lacksBar || chart === curves && isLeftOut;
      chart.element.classList.toggle("outdated", isOutdated);
    }
  }
  destroy() {
    this.observer.disconnect();
  }
};

// rewards/ui/web/settings.js
var shellWord = (word) => /^(?!=)[\w.=+/-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
function specLink({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/toml" }));
  return h("a", { href, download: name }, "Download the spec");
}
var Settings = class {
  /** `command` is what `ScoreCommand.as_data` gives. */
  constructor(store, command) {
    Object.assign(this, { store, command });
    this.text = h("code");
    this.copy = h("button", { type: "button", onclick: () => this.toClipboard() });
    const onclick = () => {
      store.local.clear();
      store.onChange();
    };
    this.reset = h("button", { type: "button", onclick }, "Start again");
    this.reset.hidden = [...store.knobs.values()].every((knob) => knob.locked);
    const label2 = h("span", null, command.label ?? "Your settings");
    this.element = h("div", { class: "settings" }, label2, this.text, this.copy);
    if (command.download) this.element.append(specLink(command.download));
    this.element.append(this.reset);
    if (command.hint) this.element.append(h("small", null, command.hint));
  }
  draw() {
    const { store, command } = this;
    const flags = command.knobs.flatMap(([name, start2, authors]) => {
      const value = store.local.get(name) ?? authors;
      if (value === start2) return [];
      return name.startsWith("-") ? `--set=${name}=${value}` : ["--set", `${name}=${value}`];
    });
    setText(this.text, [...command.words, ...flags].map(shellWord).join(" "));
    setText(this.copy, "Copy");
    this.reset.disabled = !store.moved.length;
    this.element.classList.toggle("untouched", !store.moved.length);
  }
  async toClipboard() {
    try {
      await navigator.clipboard.writeText(this.text.textContent);
      setText(this.copy, "Copied");
    } catch {
      getSelection().selectAllChildren(this.text);
      setText(this.copy, document.execCommand("copy") ? "Copied" : "Selected: now copy it");
    }
  }
};

// rewards/ui/web/film.js
var BODY = ["row", "column", "hp", "maxHp", "hunger", "maxHunger", "faction", "leader", "alive", "view", "treasure"];
var Film = class {
  constructor({ tiles, profiles, tracks, events }) {
    Object.assign(this, { tiles, profiles, events, rows: tiles.length, columns: tiles[0].length });
    this.agents = Object.keys(profiles);
    this.last = events.length;
    this.layers = {};
    for (const [layer, entries] of Object.entries(tracks)) {
      const read = layer === "agents" ? (it) => Object.fromEntries(BODY.map((key2, at) => [key2, it[at]])) : (it) => it;
      this.layers[layer] = /* @__PURE__ */ new Map();
      for (const [key2, changes] of Object.entries(entries)) {
        const values = new Array(this.last + 1).fill(null);
        changes.forEach(
          ([frame, value], at) => values.fill(value === null ? null : read(value), frame, changes[at + 1]?.[0])
        );
        this.layers[layer].set(key2, values);
      }
    }
    this.sightings = /* @__PURE__ */ new Map();
  }
  get(layer, key2, frame) {
    return this.layers[layer]?.get(key2)?.[Math.min(frame, this.last)] ?? null;
  }
  /** Everything in a layer on a frame, as [key, value]. */
  all(layer, frame) {
    const keys = [...this.layers[layer]?.keys() ?? []];
    return keys.map((key2) => [key2, this.get(layer, key2, frame)]).filter(([, value]) => value !== null);
  }
  /** Where an agent or monster is on a frame, or was last. */
  where(id, frame) {
    const body = this.get("agents", id, frame);
    if (body) return [body.row, body.column];
    return (this.get("monsters", id, frame) ?? this.get("monsters", id, frame - 1))?.slice(0, 2) ?? null;
  }
  /** [tile name, whether it is used up]. */
  tile(row3, column, frame) {
    return this.get("tiles", `${row3},${column}`, frame) ?? [this.tiles[row3][column] ?? "wall", false];
  }
  /** An agent's view as [top, left, side]. */
  window(agent, frame) {
    const { row: row3, column, view } = this.get("agents", agent, frame);
    return [row3 - (view >> 1), column - (view >> 1), view];
  }
  /** For each cell, the frame on which an agent first had it in view. */
  firstSeen(agent) {
    if (!this.sightings.has(agent)) {
      const first = new Float64Array(this.rows * this.columns).fill(Infinity);
      for (let frame = this.last; frame >= 0; frame--) {
        const [top, left, side] = this.window(agent, frame);
        const [from, to] = [Math.max(0, left), Math.min(this.columns, left + side)];
        for (let row3 = Math.max(0, top); row3 < Math.min(this.rows, top + side); row3++) {
          first.fill(frame, row3 * this.columns + from, row3 * this.columns + to);
        }
      }
      this.sightings.set(agent, first);
    }
    return this.sightings.get(agent);
  }
  /** The number of the agent that leads a faction, which gives the faction its colour; -1 for none. */
  banner(faction, frame) {
    const bodies = this.agents.map((agent) => this.get("agents", agent, frame));
    const leader = bodies.findIndex((it) => it.faction === faction && it.leader);
    return faction < 0 ? -1 : leader >= 0 ? leader : bodies.findIndex((it) => it.faction === faction);
  }
};

// rewards/ui/web/sprites.js
var BANNERS = ["#5b67e0", "#e0457b", "#0f9b9b", "#b8751a", "#8a4fc7", "#4c9a52", "#2f8fd8", "#9a9a32"];
var SOLO = "#39404d";
var LINKS = {
  hit: { color: "#e5484d", label: "Hit" },
  miss: { color: "#e5484d", label: "No damage", dashes: [0.09, 0.09] },
  gift: { color: "#1f9d55", label: "Gift or revive" },
  trade: { color: "#d98a00", label: "Trade", both: true },
  guard: { color: "#2f8fd8", label: "Guard", shield: true }
};
var TERRAIN = {
  light: { floor: "#f6f3ec", wall: "#8b8f99", water: "#b5d6f2", grass: "#e3eed3", other: "#ebe2ee" },
  dark: { floor: "#242427", wall: "#50535c", water: "#1f4568", grass: "#2a3626", other: "#3a3140" }
};
function terrainColor(name, dark) {
  const kind = ["wall", "water", "grass", "floor"].find((it) => name.includes(it));
  return TERRAIN[dark ? "dark" : "light"][kind ?? (/cache|shrine/.test(name) ? "floor" : "other")];
}
function shape(pen, path, fill2, stroke = "#0006", width = 0.04) {
  const outline = new Path2D(path);
  Object.assign(pen, {
    fillStyle: fill2 ?? "#0000",
    strokeStyle: stroke ?? "#0000",
    lineWidth: width,
    lineJoin: "round",
    lineCap: "round"
  });
  pen.fill(outline);
  pen.stroke(outline);
}
var disc = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
function write(pen, text, x, y, size, color, halo) {
  pen.save();
  pen.translate(x, y);
  pen.scale(0.01, 0.01);
  const font = `600 ${100 * size}px "Source Sans", sans-serif`;
  Object.assign(pen, { font, textAlign: "center", textBaseline: "middle", fillStyle: color, lineJoin: "round" });
  if (halo) Object.assign(pen, { strokeStyle: halo, lineWidth: 26 * size }).strokeText(text, 0, 0);
  pen.fillText(text, 0, 0);
  pen.restore();
}
function meter(pen, y, share, color) {
  shape(pen, `M-.38 ${y}h.76`, null, "#0007", 0.1);
  if (share > 0) shape(pen, `M-.38 ${y}h${0.76 * Math.min(1, share)}`, null, color, 0.075);
}
var SPRITES = {
  cache(pen, spent) {
    const berries = disc(-0.13, 0.08, 0.13) + disc(0.13, 0.08, 0.13) + disc(0, -0.13, 0.13);
    shape(pen, berries, spent ? null : "#5fae4e", spent ? "#8889" : "#2f6b25");
  },
  shrine: (pen, spent) => shape(
    pen,
    "M0-.3l.08.22.22.08-.22.08L0 .3l-.08-.22L-.3 0l.22-.08z",
    spent ? null : "#b794f4",
    spent ? "#8889" : "#6b46c1"
  ),
  chest(pen, opened) {
    shape(pen, "M-.3-.2h.6v.42h-.6z", opened ? null : "#b9772e", opened ? "#a87a4699" : "#5e3a12");
    if (!opened) shape(pen, "M-.3-.04h.6M0-.08v.12", null, "#ffd76a", 0.06);
  },
  items: (pen) => shape(pen, disc(-0.08, 0.06, 0.12) + disc(0.09, -0.04, 0.12), "#f2c230", "#8a6a00"),
  thing: (pen) => shape(pen, "M0-.17l.17.3h-.34z", "#9c8f7a"),
  monster(pen, health = 1) {
    shape(pen, "M-.3-.34l.16.15h.28l.16-.15v.4L0 .3-.3.06z", "#c2372f", "#6d1612");
    shape(pen, disc(-0.12, -0.02, 0.05) + disc(0.12, -0.02, 0.05), "#ffe9a8", null);
    if (health < 1) meter(pen, 0.4, health, "#ff6b6b");
  },
  dead(pen, color, text) {
    shape(pen, "M-.22.3v-.38a.22.22 0 0 1 .44 0v.38z", "#b9bcc4", color, 0.07);
    if (text) write(pen, text, 0, 0.06, 0.4, "#33363d");
  },
  crown: (pen) => shape(pen, "M-.2-.36l-.04-.24.13.1L0-.65l.11.15.13-.1-.04.24z", "#ffcf33", "#7a5a00", 0.035),
  meters(pen, { hp, maxHp, hunger, maxHunger }) {
    meter(pen, 0.37, hp / maxHp, "#3ecf6e");
    meter(pen, 0.49, hunger / maxHunger, "#ffa63d");
  },
  agent(pen, { color, orc, text }) {
    shape(pen, orc ? "M-.31-.39h.62v.62h-.62z" : disc(0, -0.07, 0.35), color, "#fff", 0.06);
    if (text) write(pen, text, 0, -0.05, 0.48, "#fff");
  }
};
function drawLink(pen, { color, dashes, both, shield }, [x1, y1], [x2, y2], halo) {
  const [dx, dy] = [x2 - x1, y2 - y1];
  const length = Math.hypot(dx, dy) || 1;
  const [ux, uy] = [dx / length, dy / length];
  pen.save();
  pen.transform(ux, uy, -uy, ux, x1, y1);
  const [from, to] = [0.12, length - 0.12];
  const arc = `M${from}-.3Q${length / 2}-.72 ${to}-.3`;
  const head = shield ? disc(to, -0.3, 0.11) : `M${to + 0.05}-.24l-.27-.04.19-.22z`;
  const heads = head + (both ? `M${from - 0.05}-.24l.27-.04-.19-.22z` : "");
  shape(pen, arc + heads, null, halo, 0.17);
  pen.setLineDash(dashes ?? []);
  shape(pen, arc, null, color, dashes ? 0.055 : 0.09);
  pen.setLineDash([]);
  shape(pen, heads, color, color, 0.02);
  pen.restore();
}
var heatColor = (share) => `rgb(${share < 0 ? "230 110 20" : "140 70 220"} / ${0.1 + 0.74 * Math.abs(share)})`;

// rewards/ui/web/map_legend.js
var KEY_PIXELS = 19;
function key(label2, draw) {
  const pixels = Math.round(KEY_PIXELS * devicePixelRatio);
  const canvas = h("canvas", { width: pixels, height: pixels });
  const pen = canvas.getContext("2d");
  pen.setTransform(pixels, 0, 0, pixels, pixels / 2, pixels / 2);
  draw(pen);
  return h("span", null, canvas, label2);
}
function mapLegend(theme, films) {
  const terrain = (name) => (pen) => {
    Object.assign(pen, { fillStyle: terrainColor(name, theme.dark), strokeStyle: "#8888", lineWidth: 0.05 });
    pen.fillRect(-0.36, -0.36, 0.72, 0.72);
    pen.strokeRect(-0.36, -0.36, 0.72, 0.72);
  };
  const moved = (y, draw) => (pen) => draw(pen, pen.translate(0, y));
  const outline = (pen) => {
    Object.assign(pen, { strokeStyle: theme.accent, lineWidth: 0.08 }).setLineDash([0.16, 0.12]);
    pen.strokeRect(-0.36, -0.36, 0.72, 0.72);
  };
  return [
    key("Agent, alone", (pen) => SPRITES.agent(pen, { color: SOLO })),
    key("In a faction", (pen) => SPRITES.agent(pen, { color: BANNERS[0] })),
    key("Orc", (pen) => SPRITES.agent(pen, { color: SOLO, orc: true })),
    key("Leader", (pen) => SPRITES.crown(pen, pen.transform(1.6, 0, 0, 1.6, 0, 0.8))),
    key(
      "Health, food",
      moved(-0.43, (pen) => SPRITES.meters(pen, { hp: 1, maxHp: 1, hunger: 2, maxHunger: 3 }))
    ),
    key("Dead", (pen) => SPRITES.dead(pen, SOLO)),
    key("Monster", (pen) => SPRITES.monster(pen)),
    key("Chest", (pen) => SPRITES.chest(pen, false)),
    key("Items", SPRITES.items),
    key("Food", (pen) => SPRITES.cache(pen, false)),
    key("Shrine", (pen) => SPRITES.shrine(pen, false)),
    key("Used up", (pen) => SPRITES.cache(pen, true)),
    key("Wall", terrain("wall")),
    key("Water", terrain("water")),
    films.some((film) => film.layers.things?.size) && key("Other things", SPRITES.thing),
    key("In its view", outline),
    key("Never seen", (pen) => {
      terrain("floor")(pen);
      Object.assign(pen, { fillStyle: "#000", globalAlpha: theme.dark ? 0.55 : 0.3 }).fillRect(
        -0.36,
        -0.36,
        0.72,
        0.72
      );
    }),
    ...Object.values(LINKS).map(
      (link) => key(link.label, (pen) => drawLink(pen, link, [-0.5, 0.4], [0.5, 0.4], "#0000"))
    )
  ].filter(Boolean);
}

// rewards/ui/web/map_view.js
var ZOOM_CELLS = 15;
var TRAIL_STEPS = 24;
var LINK_OF = {
  hit: "hit",
  hit_ally: "hit",
  missed: "miss",
  blocked: "miss",
  gave: "gift",
  revived: "gift",
  traded: "trade",
  guarded: "guard",
  mauled: "hit",
  unharmed: "miss"
};
var words = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
function tally(items) {
  const counts = /* @__PURE__ */ new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return [...counts].map(([item, count]) => item.replaceAll("_", " ") + (count > 1 ? ` \xD7${count}` : "")).join(", ");
}
var bannerColor = (banner) => banner < 0 ? SOLO : BANNERS[banner % BANNERS.length];
function mapTheme(root) {
  const probe = root.appendChild(h("span"));
  const read = (name) => (probe.style.color = `var(--${name})`, getComputedStyle(probe).color);
  const theme = Object.fromEntries(["page", "accent", "good", "bad"].map((name) => [name, read(name)]));
  probe.remove();
  return { ...theme, dark: theme.page.match(/[\d.]+/g)[1] < 128 };
}
var MapView = class {
  constructor(tooltip, onPick) {
    this.canvas = h("canvas", {
      role: "img",
      "aria-label": "The map",
      onpointermove: (event) => this.hover(event, tooltip),
      onpointerleave: () => tooltip.hide(),
      onclick: (event) => this.agentsAt(this.cellAt(event)).slice(0, 1).forEach(onPick)
    });
    this.element = h("div", { class: "map" }, this.canvas);
  }
  /**
   * `scene` has the film, the frame, how far the step into it has got (`progress`), the followed agent, whether to show
   * its view and to zoom on it, each agent's reward, the heat by cell, and the theme.
   */
  draw(scene) {
    const { film, frame, progress, followed, theme } = this.scene = scene;
    const [width, height] = [this.element.clientWidth, this.element.clientHeight].map(
      (it) => Math.round(it * devicePixelRatio)
    );
    if (!width || !height) return;
    if (this.canvas.width !== width || this.canvas.height !== height) Object.assign(this.canvas, { width, height });
    const slide = Math.min(1, progress * 2.2);
    const place = (id) => {
      const now = film.where(id, frame);
      const before = now && (film.where(id, frame - 1) ?? now);
      return now && [1, 0].map((axis) => before[axis] + (now[axis] - before[axis]) * slide + 0.5);
    };
    const [across, down] = [film.columns, film.rows].map((count) => scene.zoom ? Math.min(count, ZOOM_CELLS) : count);
    const size = Math.min(width / across, height / down);
    const corner = place(followed).map(
      (at2, axis) => clamp(at2 - [across, down][axis] / 2, 0, [film.columns - across, film.rows - down][axis])
    );
    const origin = [(width - size * across) / 2 - corner[0] * size, (height - size * down) / 2 - corner[1] * size];
    Object.assign(this, { size: size / devicePixelRatio, origin: origin.map((it) => it / devicePixelRatio) });
    const pen = this.canvas.getContext("2d");
    pen.reset();
    pen.setTransform(size, 0, 0, size, ...origin);
    pen.beginPath();
    pen.roundRect(...corner, across, down, 0.2);
    pen.clip();
    const at = ([x, y], draw, scale = 1) => {
      pen.save();
      pen.transform(scale, 0, 0, scale, x, y);
      draw();
      pen.restore();
    };
    this.drawGround(pen, at);
    if (scene.showView) this.drawView(pen, place(followed));
    const large = Math.max(1, 20 / this.size);
    for (const [id, [, , hp, full]] of film.all("monsters", frame))
      at(place(id), () => SPRITES.monster(pen, hp / full), Math.sqrt(large));
    const bodies = film.agents.map((agent) => [agent, film.get("agents", agent, frame)]).sort((a, b) => a[1].alive - b[1].alive);
    for (const [agent, body] of bodies) at(place(agent), () => this.drawAgent(pen, agent, body), large);
    for (const [agent, events] of Object.entries(film.events[frame - 1] ?? {})) {
      for (const [kind, other] of events) {
        const link = LINKS[LINK_OF[kind.replace("_refused", "")]];
        const ends = link && other && [place(agent), place(other)];
        if (ends?.[1]) drawLink(pen, link, .../mauled|unharmed/.test(kind) ? ends.reverse() : ends, theme.page);
      }
    }
    const taken = [];
    for (const [agent, reward] of scene.rewards.filter(([, it]) => Math.abs(it) >= 5e-4)) {
      const [x, y] = place(agent);
      const text = fixed(reward, Math.abs(reward) < 95e-4 ? 3 : 2);
      const lift = large * (0.78 + 0.22 * progress);
      const [wide, tall] = [40 / this.size, 14 / this.size];
      let top = y - lift < corner[1] + 0.3 ? y + lift : y - lift;
      while (taken.some(([left, row3]) => Math.abs(left - x) < wide && Math.abs(row3 - top) < tall)) top -= tall / 2;
      taken.push([x, top]);
      write(pen, reward > 0 ? `+${text}` : text, x, top, tall, reward > 0 ? theme.good : theme.bad, theme.page);
    }
  }
  drawGround(pen, at) {
    const { film, frame, heat, theme } = this.scene;
    const marks = [];
    for (let row3 = 0; row3 < film.rows; row3++) {
      for (let column = 0; column < film.columns; column++) {
        const [name, spent] = film.tile(row3, column, frame);
        pen.fillStyle = terrainColor(name, theme.dark);
        pen.fillRect(column, row3, 1.03, 1.03);
        const sprite = { food_cache: SPRITES.cache, shrine: SPRITES.shrine }[name];
        if (typeof sprite === "function") marks.push([[row3, column], () => sprite(pen, spent)]);
      }
    }
    for (const [cell, value] of heat?.cells ?? []) {
      pen.fillStyle = heatColor(value / heat.largest);
      pen.fillRect(cell % film.columns, Math.floor(cell / film.columns), 1, 1);
    }
    const cellOf = (key2) => key2.split(",").map(Number);
    for (const [, cell] of film.all("things", frame)) marks.push([cell, () => SPRITES.thing(pen)]);
    for (const [key2, opened] of film.all("chests", frame)) marks.push([cellOf(key2), () => SPRITES.chest(pen, opened)]);
    for (const [key2] of film.all("items", frame)) marks.push([cellOf(key2), () => SPRITES.items(pen)]);
    for (const [[row3, column], draw] of marks) at([column + 0.5, row3 + 0.5], draw);
  }
  /** The followed agent's trail and window, with what it has never seen faded out. */
  drawView(pen, here) {
    const { film, frame, followed, theme } = this.scene;
    pen.beginPath();
    film.firstSeen(followed).forEach((seen, cell) => seen > frame && pen.rect(cell % film.columns, Math.floor(cell / film.columns), 1, 1));
    Object.assign(pen, { fillStyle: "#000", globalAlpha: theme.dark ? 0.55 : 0.3 }).fill();
    Object.assign(pen, { strokeStyle: theme.accent, lineCap: "round", lineWidth: 0.13 });
    let last = here;
    for (let back = 1; back <= Math.min(TRAIL_STEPS, frame); back++) {
      const [row3, column] = film.where(followed, frame - back);
      pen.globalAlpha = 0.55 * (1 - back / (TRAIL_STEPS + 1));
      pen.stroke(new Path2D(`M${last}L${last = [column + 0.5, row3 + 0.5]}`));
    }
    pen.globalAlpha = 1;
    if (!film.get("agents", followed, frame).alive) return;
    const [top, left, side] = film.window(followed, frame);
    pen.lineWidth = 1.5 / this.size;
    pen.setLineDash([5 / this.size, 4 / this.size]);
    pen.strokeRect(left, top, side, side);
    pen.setLineDash([]);
  }
  drawAgent(pen, agent, body) {
    const { film, frame, followed, theme } = this.scene;
    const color = bannerColor(film.banner(body.faction, frame));
    if (agent === followed) {
      pen.beginPath();
      pen.arc(0, -0.03, 0.58, 0, 7);
      Object.assign(pen, { fillStyle: theme.accent, globalAlpha: 0.3 }).fill();
      pen.globalAlpha = 1;
    }
    if (!body.alive) return SPRITES.dead(pen, color, String(film.agents.indexOf(agent)));
    SPRITES.agent(pen, { color, orc: film.profiles[agent] === "orc", text: String(film.agents.indexOf(agent)) });
    SPRITES.meters(pen, body);
    if (body.leader) SPRITES.crown(pen);
  }
  cellAt(event) {
    const box = this.canvas.getBoundingClientRect();
    return [event.clientY - box.top - this.origin[1], event.clientX - box.left - this.origin[0]].map(
      (it) => Math.floor(it / this.size)
    );
  }
  agentsAt([row3, column]) {
    const { film, frame } = this.scene;
    return film.agents.filter((agent) => film.where(agent, frame).join() === `${row3},${column}`);
  }
  hover(event, tooltip) {
    if (!this.origin) return;
    const { film, frame, heat, roles } = this.scene;
    const [row3, column] = this.cellAt(event);
    if (!film.tiles[row3]?.[column]) return tooltip.hide();
    const key2 = `${row3},${column}`;
    const [tile, spent] = film.tile(row3, column, frame);
    const here = (layer) => film.all(layer, frame).map(([, it]) => it).filter((it) => `${it[0]},${it[1]}` === key2);
    const agents = this.agentsAt([row3, column]);
    const [chest, items] = ["chests", "items"].map((layer) => film.get(layer, key2, frame));
    const rows = [
      ...agents.map((agent) => {
        const body = film.get("agents", agent, frame);
        return [
          `${words(agent)}: ${roles.get(agent)}`,
          body.alive ? `HP ${body.hp}/${body.maxHp}, fed ${body.hunger}/${body.maxHunger}` : "dead"
        ];
      }),
      ...here("monsters").map(([, , hp, full, kind]) => [words(kind), `HP ${hp}/${full}`]),
      ...here("things").map((thing) => [words(thing[2]), ""]),
      chest !== null && ["Chest", chest ? "opened" : "closed"],
      items && [plural(items.length, "item"), tally(items)],
      heat && [heat.label, signed(heat.cells.get(row3 * film.columns + column) ?? 0)]
    ];
    this.canvas.style.cursor = agents.length ? "pointer" : "";
    tooltip.show(
      event,
      `${words(tile)}${spent ? ", used up" : ""} (row ${row3}, column ${column})`,
      rows.filter(Boolean),
      agents.length && "Click to follow"
    );
  }
};

// rewards/ui/web/signals/colors.js
var LINES = ["#5b67e0", "#e08a1e", "#14a3a3", "#e0457b", "#8a9a22", "#a35bd6"];
var BELOW = [226, 115, 28];
var ABOVE = [47, 125, 225];
var PAY = [
  [150, 45, 160],
  [90, 95, 205],
  [35, 150, 180],
  [65, 185, 105],
  [220, 195, 20]
];
var HEAT_ENDS = [BELOW, ABOVE].map((color) => `rgb(${color})`);
var PAY_GRADIENT = `linear-gradient(to right, ${PAY.map((color) => `rgb(${color})`)})`;
function lineColor(index, count) {
  return count <= LINES.length ? LINES[index] : `oklch(0.64 0.15 ${Math.round(265 + 320 * index / count) % 360})`;
}
function heatColor2(level) {
  return [...level < 0 ? BELOW : ABOVE, 255 * Math.min(1, Math.abs(level))];
}
function payColor(share) {
  const position = clamp(share, 0, 1) * (PAY.length - 1);
  const stop = Math.min(Math.floor(position), PAY.length - 2);
  const [from, to] = [PAY[stop], PAY[stop + 1]];
  return `rgb(${from.map((channel, at) => Math.round(channel + (to[at] - channel) * (position - stop)))})`;
}

// rewards/ui/web/signals/heat.js
var SIMILAR_SIZES = 4;
var SPIKE = 3;
var MISSING = [128, 128, 128, 110];
function ownScale([low, high]) {
  const size = Math.max(-low, high);
  return low <= 0 && high >= 0 ? [-size, size] : [low, high];
}
function heatScales(extents, series) {
  const sizes = extents.map(([low, high]) => Math.max(-low, high)).filter((size) => size > 0).sort((a, b) => a - b);
  const largest2 = sizes.at(-1) ?? 0;
  if (largest2 > SIMILAR_SIZES * sizes[sizes.length - 1 >> 1]) {
    return { spans: extents.map(ownScale), ends: ["low", "high, by row"] };
  }
  const magnitudes = Float64Array.from(series.flatMap((values) => [...values.map(Math.abs).filter((it) => it > 0)]));
  const usual = magnitudes.sort()[Math.floor(0.9 * magnitudes.length)];
  const isCut = largest2 > SPIKE * usual;
  const reach = isCut ? usual : largest2;
  const ends = isCut ? [`\u2264 ${amount(-reach)}`, `\u2265 ${amount(reach)}`] : [amount(-reach), amount(reach)];
  return { spans: extents.map(() => [-reach, reach]), ends };
}
function heatImage(values, spans, width, height) {
  const [elements, steps] = [spans.length, values.length / spans.length];
  const columns = Math.max(1, Math.min(steps, Math.floor(width)));
  const rows = Math.max(1, Math.min(elements, Math.floor(height)));
  const levels = new Float32Array(columns * rows).fill(NaN);
  spans.forEach(([low, high], element) => {
    const rowStart = Math.floor(element * rows / elements) * columns;
    for (let step = 0; step < steps; step++) {
      const value = values[step * elements + element];
      if (!Number.isFinite(value)) continue;
      const level = high > low ? 2 * (value - low) / (high - low) - 1 : 0;
      const pixel = rowStart + Math.floor(step * columns / steps);
      if (Number.isNaN(levels[pixel]) || Math.abs(level) > Math.abs(levels[pixel])) levels[pixel] = level;
    }
  });
  const image = new ImageData(columns, rows);
  levels.forEach((level, pixel) => image.data.set(Number.isNaN(level) ? MISSING : heatColor2(level), 4 * pixel));
  const canvas = Object.assign(document.createElement("canvas"), { width: columns, height: rows });
  canvas.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
  return canvas.toDataURL();
}

// rewards/ui/web/signals/array_lane.js
var MOST_IN_TOOLTIP = 12;
var LETTER_WIDTH = 6.2;
var READOUT_WIDTH = 44;
var ROW_LABEL_HEIGHT = 12;
function byElement({ values, shape: shape2 }) {
  const count = shape2.reduce((a, b) => a * b);
  return Array.from(
    { length: count },
    (_, element) => new Float64Array(values.length / count).map((_2, step) => values[step * count + element])
  );
}
function brief(value) {
  const size = Math.abs(value);
  if (!(size >= 5e-3 && size < 1e3)) return size > 0 && size < 5e-3 ? "\u22480" : amount(value);
  return fixed(value, size >= 100 ? 0 : size >= 10 ? 1 : 2);
}
var ArrayLane = class {
  /**
   * @param {ArrayData} data
   * @param {ArrayData} [peer]  the same signal in an episode beside this one, which gets the same scales
   */
  constructor(data, peer) {
    this.data = data;
    this.series = byElement(data);
    const others = peer ? byElement(peer) : [];
    this.extents = this.series.map((values, element) => extent(values, others[element] ?? []));
    this.isHeat = data.style === "heat";
    this.scales = this.isHeat ? heatScales(this.extents, [...this.series, ...others]) : { spans: [], ends: [] };
    this.height = clamp(1 + this.series.length / 20, 1.2, 2.4);
    this.box = { left: 0, right: 0, top: 0, bottom: 0, pitch: 0 };
    this.chart = null;
    this.readouts = [];
    this.head = [];
  }
  /**
   * @param {Scale} x  from a step to a pixel
   * @param {number} top
   * @param {number} bottom
   * @param {Frame} frame
   */
  draw(x, top, bottom, frame) {
    const box = { left: x.from, right: x.to, top, bottom, pitch: x(1) - x(0) };
    if (this.chart && JSON.stringify(box) === JSON.stringify(this.box)) return this.chart;
    this.box = box;
    this.readouts = [];
    this.chart = svg("g", { class: `array ${this.data.style}` }, this.isHeat ? this.heat() : this.lines(x, frame));
    this.buildHead();
    return this.chart;
  }
  /**
   * @param {Scale} x
   * @param {Frame} frame
   */
  lines(x, frame) {
    const [y, background] = frame(padded(extent(...this.extents), 0.1));
    const count = this.series.length;
    const style = count > MOST_IN_TOOLTIP ? "stroke-width:0.8;opacity:0.7" : "stroke-width:1.2";
    const lines = this.series.map(
      (values, element) => svg("path", { class: "line", style, d: linePath(values, x, y), stroke: lineColor(element, count) })
    );
    return [background, lines];
  }
  heat() {
    const { left, right, top, bottom, pitch } = this.box;
    const [count, height] = [this.series.length, bottom - top];
    const width = pitch * this.series[0].length;
    const href = heatImage(this.data.values, this.scales.spans, width, height);
    const rowSize = this.data.shape[1] ?? 1;
    const stride = rowSize * Math.ceil(ROW_LABEL_HEIGHT * count / (height * rowSize));
    const labels = range(Math.ceil(count / stride)).map((at) => {
      const y = top + (at * stride + rowSize / 2) * height / count + 4;
      const index = `[${at * stride / rowSize}]`;
      if (stride > 1) return label(left - 6, y, index, { class: "tick", "text-anchor": "end" });
      this.readouts.push(label(left - 4, y, "", { class: "readout row-value", "text-anchor": "end" }));
      return [label(0, y, index, { class: "tick" }), this.readouts[at]];
    });
    return [
      svg("rect", { class: "lane", x: left, y: top, width: right - left, height }),
      svg("image", { class: "heat-strip", x: left, y: top, width, height, href, preserveAspectRatio: "none" }),
      labels
    ];
  }
  buildHead() {
    const count = this.series.length;
    const key2 = this.scales.ends;
    const letters = this.data.label.length + key2.join(" \u25A0  \u25A0 ").length + 9;
    const room = this.box.right - this.box.left - LETTER_WIDTH * letters;
    const fitting = this.readouts.length ? 0 : clamp(Math.floor(room / READOUT_WIDTH), 0, count);
    const inHead = range(fitting).map((element) => {
      const color = this.isHeat ? "currentColor" : lineColor(element, count);
      return svg("tspan", { class: "readout", dx: 8, style: `fill:${color}` });
    });
    this.readouts.push(...inHead);
    const keyParts = key2.map((text, end) => [
      svg("tspan", { dx: 6, style: `fill:${HEAT_ENDS[end]}` }, "\u25A0"),
      svg("tspan", { class: "tick", dx: 2 }, text)
    ]);
    this.head = [
      inHead,
      fitting > 0 && fitting < count && svg("tspan", { dx: 4 }, "\u2026"),
      key2.length > 0 && svg("tspan", { class: "heat-key", x: this.box.right - 6, "text-anchor": "end" }, keyParts)
    ];
  }
  /** @param {number} playhead  a step. Past the episode's end, the readouts stay on its last */
  point(playhead) {
    const step = Math.min(playhead, this.series[0].length - 1);
    this.readouts.forEach((readout, element) => setText(readout, brief(this.series[element][step])));
  }
  /**
   * A tooltip's rows: every element on a step, or of a wide array, those around the pointer.
   * @param {number} step
   * @param {number} y  the pointer's height in the timeline
   */
  readings(step, y) {
    const { top, bottom } = this.box;
    const count = this.series.length;
    const listed = Math.min(count, MOST_IN_TOOLTIP);
    const first = clamp(Math.floor((y - top) / (bottom - top) * count) - (listed >> 1), 0, count - listed);
    const [, rowSize] = this.data.shape;
    const rows = range(listed).map((offset) => {
      const element = first + offset;
      const index = rowSize ? `${Math.floor(element / rowSize)}, ${element % rowSize}` : element;
      const color = this.isHeat ? null : lineColor(element, count);
      return [`${this.data.label} [${index}]`, amount(this.series[element][step]), color];
    });
    return { rows, hint: listed < count ? `Move up or down for the other ${count - listed}.` : null };
  }
};

// rewards/ui/web/timeline.js
var LINE_COLORS = ["currentColor", "#5b67e0", "#b06a3b", "#14a3a3", "#e0457b", "#9a9a32"];
var LANE_HEAD = 19;
var BESIDE_LINE = { up: 11, down: -11, square: 11 };
var UNITS = {
  "": {
    tick: tickText,
    value: (value) => Math.abs(value) >= 10 ? fixed(value, 2) : amount(value)
  },
  $: { tick: tickText, value: (value) => `${value < 0 ? "\u2212" : ""}$${fixed(Math.abs(value), 2)}` },
  "%": {
    tick: (value) => `${tickText(100 * value)}%`,
    value: (value) => `${fixed(100 * value, 2)}%`
  }
};
var wholeText = (value) => (value + 0).toLocaleString("en-US").replace("-", "\u2212");
var stepped = (d, pitch) => d.replace(/([ML])(\S+) ([^L]+)/g, (_, move, x, y) => {
  const [from, to] = [-0.5, 0.5].map((side) => (Number(x) + side * pitch).toFixed(1));
  return move === "M" ? `M${from} ${y}H${to}` : `H${from}V${y}H${to}`;
});
function timelineLegend(marks, buckets) {
  const entries = [
    ...Object.values(marks).map(({ shape: shape2, color, label: label2 }) => [markKey(shape2, { fill: color }), label2]),
    ...buckets.slice(0, 10).map(({ color, label: label2 }) => [swatch(color), label2]),
    ...buckets.length > 10 ? [[`and ${buckets.length - 10} more`]] : []
  ];
  return entries.map((entry) => h("span", null, entry));
}
var Timeline = class {
  constructor(store, onSeek, onHover) {
    this.store = store;
    this.arrays = /* @__PURE__ */ new WeakMap();
    this.spans = range(3).map(() => new SteadyRange());
    const stepAt = (event) => clamp(Math.round(this.x.invert(event.clientX - this.plot.getBoundingClientRect().left)), 0, this.count - 1);
    this.plot = svg("svg", {
      role: "img",
      "aria-label": "The episode's signals and rewards over time",
      onpointerdown: (event) => {
        this.plot.setPointerCapture(event.pointerId);
        onSeek(stepAt(event));
      },
      onpointermove: (event) => this.plot.hasPointerCapture(event.pointerId) ? onSeek(stepAt(event)) : this.x && onHover(event, stepAt(event)),
      onpointerleave: (event) => onHover(event, null)
    });
    this.overlay = svg("svg", { class: "overlay" });
    this.element = h("div", { class: "plot timeline" }, this.plot, this.overlay);
  }
  draw(state) {
    const { bulk, strips, returns, peer } = state;
    const [width, height] = [this.plot.clientWidth, this.plot.clientHeight];
    if (!width) return;
    for (const layer of [this.plot, this.overlay]) layer.setAttribute("viewBox", `0 0 ${width} ${height}`);
    this.count = state.steps.length;
    const x = this.x = linear([-0.5, this.count - 0.5], [58, width - 8]);
    const lanes = [
      ...bulk.lanes.map((lane, index) => {
        const other = peer?.lanes[index];
        if (!lane.shape) return { ...lane, alike: other?.lines.map((line) => line.values) };
        if (!this.arrays.has(lane)) this.arrays.set(lane, new ArrayLane(lane, other));
        const array = this.arrays.get(lane);
        return { label: lane.label, unit: "", lines: [], height: array.height, array };
      }),
      ...strips.map(({ label: label2, track }, index) => ({
        label: label2,
        track,
        height: 1.4,
        unit: "",
        lines: [{ values: track.rewards }],
        span: this.spans[index + 1]
      })),
      {
        label: `${this.store.returnName} so far`,
        height: returns.length > 1 ? 1.6 : 1.2,
        unit: "",
        lines: returns.map(({ track, ...line }) => ({ ...line, values: track.running })),
        ghost: strips[0].track.changed && strips[0].track.baseRunning,
        alike: peer && [peer.track.running],
        span: this.spans[0]
      }
    ];
    const bottom = height - 34;
    const share = bottom / lanes.reduce((sum2, lane) => sum2 + lane.height, 0);
    let top = 0;
    for (const lane of lanes) [lane.top, lane.bottom] = [top + LANE_HEAD, (top += lane.height * share) - 3];
    const [first] = state.steps;
    const marks = ticks(linear([first, first + (this.count - 1 || 1)], [x.from, x.to]), 80, 1);
    const steps = marks.map((mark2) => Math.round(mark2 - first)).filter((at) => at < this.count);
    const axis = bottomAxis(x, bottom - 3, bottom, "Step", steps, (at) => tickText(state.steps[at]));
    const drawn2 = lanes.map((lane) => {
      if (lane.array) return lane.array.draw(x, lane.top, lane.bottom, (span) => this.frame(lane, span));
      return lane.track ? this.strip(lane, state) : this.lane(lane, bulk);
    });
    this.veils = lanes.map((lane) => svg("rect", { class: "veil", y: lane.top, height: lane.bottom - lane.top + 2 }));
    this.cursor = svg("line", { class: "cursor", y1: LANE_HEAD, y2: bottom });
    const heads = lanes.map((lane) => {
      lane.readouts = lane.lines.map(
        (line, index) => svg("tspan", { class: "readout", dx: 10, style: `fill:${line.color ?? LINE_COLORS[index]}` })
      );
      if (lane.array) lane.readouts = lane.array.head;
      const remark = lane.ghost ? "dashed: baseline" : lane.remark;
      const ghost = remark && svg("tspan", { class: "tick", dx: 10 }, remark);
      return label(x.from, lane.top - 5, [lane.label, lane.readouts, ghost], { class: "axis-title lane-head" });
    });
    this.lanes = lanes;
    this.plot.replaceChildren(svg("g", null, axis, drawn2));
    this.overlay.replaceChildren(...this.veils, this.cursor, ...heads);
  }
  frame(lane, span) {
    const y = linear(span, [lane.bottom, lane.top]);
    const box = { x: this.x.from, width: this.x.to - this.x.from, y: lane.top, height: lane.bottom - lane.top };
    return [
      y,
      [
        svg("rect", { class: "lane", ...box }),
        leftAxis(y, this.x.from, this.x.to, null, ticks(y, 22, lane.whole ? 1 : 0), UNITS[lane.unit].tick)
      ]
    ];
  }
  lane(lane, bulk) {
    const { x } = this;
    const wanted = padded(
      extent(...lane.lines.map((line) => line.values), ...lane.alike ?? [], lane.ghost || [], lane.filled ? [0] : []),
      0.1
    );
    const [y, frame] = this.frame(lane, lane.span ? lane.span.next(wanted, this.store.held) : wanted);
    const spans = (lane.spans ?? []).map(
      ([from, to, fill2]) => svg("rect", {
        class: "held",
        x: x(from),
        width: Math.max(1, x(to) - x(from)),
        y: lane.top,
        height: lane.bottom - lane.top,
        fill: fill2
      })
    );
    const lines = lane.lines.map(({ values, color }, index) => {
      const d = lane.whole ? stepped(linePath(values, x, y), x(1) - x(0)) : linePath(values, x, y);
      return [
        lane.filled && d && svg("path", { class: "area", d: `${d}V${y(0)}H${x(0)}z` }),
        svg("path", { class: "line", d, stroke: color ?? LINE_COLORS[index] }),
        this.count === 1 && d && mark("circle", x(0), y(values[0]), 3, { fill: LINE_COLORS[index] })
      ];
    });
    const marks = Object.entries(bulk.legend).map(([key2, { shape: shape2, color }]) => {
      const points = (lane.marks ?? []).filter((it) => it[2] === key2).map(([at, line]) => [x(at), y(lane.lines[line].values[at]) + (BESIDE_LINE[shape2] ?? 0)]);
      return svg("path", {
        class: "event",
        fill: color,
        d: marksPath(
          shape2,
          points.filter((it) => Number.isFinite(it[1])),
          4.4
        )
      });
    });
    return [
      frame,
      spans,
      lane.ghost && svg("path", { class: "ghost-line", d: linePath(lane.ghost, x, y) }),
      lines,
      marks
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
    const scaled2 = peer ? [...columns, ...this.columns(peer.track, coefficients)] : columns;
    const sizes = scaled2.map((it) => Math.max(...it.parts.flat().map(Math.abs))).filter(Boolean).sort((a, b) => b - a);
    const most = sizes.length > 50 ? 1.5 * sizes[Math.floor(sizes.length / 50)] : Infinity;
    const ends = extent([0], ...scaled2.map((it) => it.parts.flat())).map((end) => clamp(end, -most, most));
    const [scale, frame] = this.frame(lane, lane.span.next(padded(ends), store.held));
    const y = (value) => clamp(scale(value), lane.top, lane.bottom);
    lane.remark = columns.some((it) => it.parts.flat().some((end) => Math.abs(end) > most)) && "tallest bars cut off";
    const pitch = (x(1) - x(0)) * size;
    const width = clamp(pitch > 6 ? 0.8 * pitch : pitch, 2, 40);
    const bars = store.panel.buckets.map((bucket, index) => {
      const boxes = columns.map(({ at, parts }) => {
        const [from, to] = parts[index];
        return to - from > 1e-12 ? `M${(x(at) - width / 2).toFixed(1)} ${y(from).toFixed(1)}h${width.toFixed(1)}v${Math.min(y(to) - y(from), -0.6).toFixed(1)}h${-width.toFixed(1)}z` : "";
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
    return this.lanes.map(
      (lane) => lane.lines.map(({ values, label: name }) => {
        let at = lane.track ? step : Math.min(step, values.length - 1);
        while (lane.marks?.length && at > 0 && !Number.isFinite(values[at])) at--;
        const format = lane.whole ? wholeText : UNITS[lane.unit].value;
        return [name, Number.isFinite(values[at]) ? format(values[at]) : "\u2013"];
      })
    );
  }
  point(step) {
    if (!this.lanes) return;
    const { x } = this;
    for (const end of ["x1", "x2"]) this.cursor.setAttribute(end, x(step));
    for (const veil of this.veils) {
      veil.setAttribute("x", x(step + 0.5));
      veil.setAttribute("width", step ? Math.max(0, x.to - x(step + 0.5)) : 0);
    }
    for (const lane of this.lanes) lane.array?.point(step);
    this.readings(step).forEach((lines, lane) => {
      lines.forEach((reading, line) => setText(this.lanes[lane].readouts[line], reading.filter(Boolean).join(": ")));
    });
  }
};

// rewards/ui/web/signals/path_chart.js
var SHADES = 32;
var FENCE = 1.5;
var SAME = 1e-9;
var MARGIN2 = { left: 58, right: 8, top: 19, bottom: 37 };
function usualSpan(rewards) {
  const sorted = rewards.filter(Number.isFinite).sort();
  if (!sorted.length) return [0, 0];
  const cut = Math.floor(sorted.length / 4);
  const [lower, upper] = [sorted[cut], sorted[sorted.length - 1 - cut]];
  const reach = FENCE * (upper - lower);
  const [low, high] = extent(sorted.filter((reward) => reward >= lower - reach && reward <= upper + reach));
  return high - low > SAME ? [low, high] : extent(sorted);
}
function stretches(points) {
  const isKnown = (point) => point?.every(Number.isFinite);
  return points.map((point, step) => {
    if (!isKnown(point)) return "";
    const halfway = (other) => point.map((value, axis) => (isKnown(other) ? (value + other[axis]) / 2 : value).toFixed(1));
    return `M${halfway(points[step - 1])}L${halfway(point)}L${halfway(points[step + 1])}`;
  });
}
var PathChart = class {
  /** @param {(step: number) => void} onSeek  is given the step nearest to a click */
  constructor(onSeek) {
    const seek = (event) => {
      const step = this.nearest(event);
      if (step >= 0) onSeek(step);
    };
    this.axes = svg("g");
    this.whole = svg("g", { class: "trail whole" });
    this.soFar = svg("g", { class: "trail so-far" });
    this.origin = svg("circle", { class: "origin", r: 4 });
    this.playhead = svg("circle", { class: "playhead", r: 5.5 });
    this.readout = svg("tspan", { class: "readout", dx: 10, style: "fill:currentColor" });
    const head = label(MARGIN2.left, MARGIN2.top - 5, ["Path", this.readout], { class: "axis-title" });
    this.plot = svg(
      "svg",
      { role: "img", onpointerdown: seek },
      this.axes,
      this.whole,
      this.soFar,
      this.origin,
      this.playhead,
      head
    );
    this.scale = h("div", { class: "path-scale" });
    this.element = h("div", { class: "path" }, h("div", { class: "plot" }, this.plot), this.scale);
    this.data = null;
    this.size = "";
    this.points = [];
    this.stretches = [];
    this.shades = [];
    this.span = null;
  }
  /**
   * @param {PathData} data
   * @param {Float64Array} rewards  on each step
   * @param {{ path?: PathData | null, track: { rewards: Float64Array } } | null | undefined} peer  shares the scales
   * @param {boolean} held  whether a slider is being dragged. The scale then stays, so that what changes is the path
   */
  draw(data, rewards, peer, held) {
    const [width, height] = [this.plot.clientWidth, this.plot.clientHeight];
    if (!width || !height) return;
    if (data !== this.data || !this.fits()) this.place(data, peer?.path, width, height);
    const paid = Float64Array.from([...rewards, ...peer?.track.rewards ?? []]);
    if (!held || !this.span || this.span[1] - this.span[0] <= SAME) this.span = usualSpan(paid);
    const [low, high] = this.span;
    const share = (reward) => high - low > SAME ? (reward - low) / (high - low) : 0.5;
    this.shades = Array.from(rewards, (reward) => Math.round(clamp(share(reward) || 0, 0, 1) * (SHADES - 1)));
    this.whole.replaceChildren(...this.trail(rewards.length));
    this.showScale(this.span, extent(paid));
  }
  /** Whether it was last laid out for the size that it has. */
  fits() {
    return this.size === `${this.plot.clientWidth} ${this.plot.clientHeight}`;
  }
  /**
   * Draw the axes, and work out where each step lies.
   * @param {PathData} data
   * @param {PathData | null | undefined} other
   * @param {number} width
   * @param {number} height
   */
  place(data, other, width, height) {
    Object.assign(this, { data, size: `${width} ${height}` });
    const [left, right, top, bottom] = [MARGIN2.left, width - MARGIN2.right, MARGIN2.top, height - MARGIN2.bottom];
    const x = linear(padded(extent(data.x.values, other?.x.values ?? []), 0.08), [left, right]);
    const y = linear(padded(extent(data.y.values, other?.y.values ?? []), 0.08), [bottom, top]);
    this.plot.setAttribute("viewBox", `0 0 ${this.size}`);
    this.plot.ariaLabel = `${data.y.label} against ${data.x.label}, coloured by each step's reward`;
    const box = { x: left, y: top, width: Math.max(0, right - left), height: Math.max(0, bottom - top) };
    const axes = [bottomAxis(x, top, bottom, data.x.label), leftAxis(y, left, right, data.y.label, ticks(y, 26))];
    this.axes.replaceChildren(svg("g", null, svg("rect", { class: "lane", ...box }), axes));
    this.points = Array.from(data.x.values, (value, step) => [x(value), y(data.y.values[step])]);
    this.stretches = stretches(this.points);
    this.put(this.origin, this.stretches.findIndex(Boolean));
  }
  /**
   * @param {number} count  how many steps to draw, from the first
   * @returns {SVGElement[]}  a path for each shade that they have
   */
  trail(count) {
    const outlines = Array.from({ length: SHADES }, () => "");
    for (let step = 0; step < count; step++) outlines[this.shades[step]] += this.stretches[step];
    return outlines.flatMap((d, shade) => d ? svg("path", { d, stroke: payColor(shade / (SHADES - 1)) }) : []);
  }
  /**
   * @param {Span} span  of the colours
   * @param {Span} reached  by the rewards
   */
  showScale([low, high], [least, most]) {
    const isFlat = high - low <= SAME;
    const bar = h("i", { style: `background:${isFlat ? payColor(0.5) : PAY_GRADIENT}` });
    if (isFlat) return this.scale.replaceChildren(`Every step is paid ${signed(low)}`, bar);
    const lowText = `${least < low - SAME ? "\u2264 " : ""}${signed(low)}`;
    this.scale.replaceChildren(`Reward ${lowText}`, bar, `${most > high + SAME ? "\u2265 " : ""}${signed(high)}`);
  }
  /** @param {number} playhead  a step. Past the episode's end, the marker stays on its last */
  point(playhead) {
    if (!this.data) return;
    const step = Math.min(playhead, this.points.length - 1);
    this.soFar.replaceChildren(...this.trail(step + 1));
    this.whole.classList.toggle("ahead", step > 0);
    this.put(this.playhead, step);
    this.playhead.setAttribute("fill", payColor((this.shades[step] ?? 0) / (SHADES - 1)));
    setText(this.readout, `${amount(this.data.x.values[step])}, ${amount(this.data.y.values[step])}`);
  }
  /**
   * Move a marker to a step, or hide it if that step has no place.
   * @param {SVGElement} marker
   * @param {number} step
   */
  put(marker, step) {
    marker.toggleAttribute("hidden", !this.stretches[step]);
    if (!this.stretches[step]) return;
    marker.setAttribute("cx", String(this.points[step][0]));
    marker.setAttribute("cy", String(this.points[step][1]));
  }
  /**
   * @param {PointerEvent} event
   * @returns {number}  the step nearest to the pointer; −1 if none has a place
   */
  nearest(event) {
    const { left, top } = this.plot.getBoundingClientRect();
    let [best, least] = [-1, Infinity];
    this.points.forEach(([x, y], step) => {
      const distance = Math.hypot(left + x - event.clientX, top + y - event.clientY);
      if (distance < least) [best, least] = [step, distance];
    });
    return best;
  }
};

// rewards/ui/web/signals/episode_view.js
var EpisodeView = class {
  /**
   * @param {{ held: string | null }} store  the knobs
   * @param {(step: number) => void} onSeek
   * @param {(event: PointerEvent, step: number | null) => void} onHover
   */
  constructor(store, onSeek, onHover) {
    this.store = store;
    this.timeline = new Timeline(store, onSeek, onHover);
    this.path = new PathChart(onSeek);
    this.title = h("h4", { hidden: true });
    this.picture = h("img", { class: "picture", alt: "The environment on this step", hidden: true });
    this.picture.addEventListener("load", () => this.fitPath());
    this.place = h("div", { class: "episode-place", hidden: true }, this.picture, this.path.element);
    const charts = h("div", { class: "episode-charts" }, this.place, this.timeline.element);
    this.element = h("div", { class: "episode" }, this.title, charts);
    this.charts = {};
    this.step = 0;
    this.drawPath = () => {
    };
  }
  /**
   * @param {{ bulk: Charts, strips: { track: Track }[], peer?: (Charts & { track: Track }) | null }} state
   *   as the timeline takes it. A peer is the episode beside this one
   */
  draw(state) {
    const { bulk: charts, peer, strips } = state;
    const { path, title } = this.charts = charts;
    this.title.hidden = !(peer && title);
    setText(this.title, title ?? "");
    this.picture.hidden = !charts.images?.length;
    this.path.element.hidden = !path;
    this.place.hidden = !path && !charts.images?.length && !peer?.images?.length;
    this.timeline.draw(state);
    this.drawPath = () => void (path && this.path.draw(path, strips[0].track.rewards, peer, Boolean(this.store.held)));
    this.drawPath();
  }
  fitPath() {
    if (!this.charts.path || this.path.fits()) return;
    this.drawPath();
    this.path.point(this.step);
  }
  /** @param {number} step  the playhead's */
  point(step) {
    this.step = step;
    this.timeline.point(step);
    if (this.charts.path) this.path.point(step);
    const image = this.charts.images?.findLast((picture, at) => picture && at <= step);
    if (image) this.picture.src = `data:image/jpeg;base64,${image}`;
  }
};

// rewards/ui/web/signals/focus_keys.js
var LIST = "select, [role=combobox]:not([aria-expanded=true])";
var SWITCH = "button, a, summary, [type=checkbox], [type=radio]";
var TYPED = "input, textarea, [contenteditable], [role=option], [role=menuitem]";
var FocusKeys = class {
  isByPointer = false;
  /** @param {AbortSignal} signal  ends the watch on how the focus moves */
  constructor(signal) {
    addEventListener("pointerdown", () => this.isByPointer = true, { signal, capture: true });
    addEventListener("keydown", (event) => this.isByPointer &&= event.key !== "Tab", { signal, capture: true });
  }
  /**
   * Whether `control` has a use of its own for a key.
   * @param {Element} control
   * @param {string} key
   */
  needs(control, key2) {
    if (control.closest("[role=dialog]")) return true;
    if (control.matches("[type=range]")) return /^(Arrow|Home|End)/.test(key2);
    if (control.matches(LIST)) return !this.isByPointer && !key2.startsWith("Arrow");
    if (control.matches(SWITCH)) return !this.isByPointer && (key2 === " " || control.matches("[type=radio]"));
    return control.matches(TYPED);
  }
  /**
   * Keep a key that the player has taken from also pressing, opening or typing in `control`.
   * @param {Element} control
   * @param {KeyboardEvent} event
   */
  withhold(control, event) {
    event.preventDefault();
    if (!control.matches(`${LIST}, ${SWITCH}`)) return;
    event.stopPropagation();
    if (this.isByPointer && control instanceof HTMLElement) control.blur();
  }
};

// rewards/ui/web/transport.js
var SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
var REST_MS = 350;
var Transport = class {
  /** `onMove()` draws the step; `onRest()` is for telling the host; `large()` lists the steps to jump to. */
  constructor({ onMove, onRest, large }) {
    Object.assign(this, { onMove, onRest, large, step: 0, count: 1, playing: false, progress: 1 });
    this.pace = () => clamp(this.count / 20, 2, 60);
    this.onFrame = () => {
    };
    this.takes = () => true;
    this.button = h("button", { class: "play", type: "button", onclick: () => this.play(!this.playing) });
    this.scrubber = h("input", {
      type: "range",
      min: 0,
      "aria-label": "Step",
      oninput: () => this.seek(+this.scrubber.value)
    });
    this.speed = h("select", { "aria-label": "Speed", title: "Speed (+ and \u2212)" });
    setOptions(
      this.speed,
      SPEEDS.map((speed) => [speed, `${speed}\xD7`]),
      1
    );
    this.position = h("span", { class: "position" });
    this.element = h(
      "div",
      { class: "transport" },
      iconButton("jumpBack", "Previous large reward (P)", () => this.jump(-1)),
      iconButton("back", "Step back (\u2190)", () => this.nudge(-1)),
      this.button,
      iconButton("forward", "Step forward (\u2192)", () => this.nudge(1)),
      iconButton("jumpForward", "Next large reward (N)", () => this.jump(1)),
      this.speed,
      h("span", { class: "track" }, this.scrubber),
      this.position
    );
    this.listeners = new AbortController();
    this.focus = new FocusKeys(this.listeners.signal);
    addEventListener("keydown", (event) => this.onKey(event), { signal: this.listeners.signal, capture: true });
    this.showButton();
  }
  load(count, step) {
    Object.assign(this, { step, playing: false, progress: 1 });
    clearTimeout(this.rest);
    this.resize(count);
    this.showButton();
  }
  resize(count) {
    this.count = count;
    this.scrubber.max = count - 1;
    this.step = this.scrubber.value = clamp(this.step, 0, count - 1);
  }
  seek(step) {
    this.step = this.scrubber.value = clamp(step, 0, this.count - 1);
    this.onMove();
    clearTimeout(this.rest);
    this.rest = setTimeout(() => this.playing || this.onRest(), REST_MS);
  }
  nudge(steps) {
    this.play(false);
    this.seek(this.step + steps);
  }
  jump(direction) {
    const steps = this.large();
    const target = direction > 0 ? steps.find((it) => it > this.step) : steps.findLast((it) => it < this.step);
    this.nudge((target ?? (direction > 0 ? this.count : 0)) - this.step);
  }
  play(playing) {
    if (playing === this.playing) return;
    Object.assign(this, { playing, progress: 1 });
    this.showButton();
    cancelAnimationFrame(this.frame);
    this.seek(playing && this.step === this.count - 1 ? 0 : this.step);
    let [before, owed] = [null, 0];
    const advance = (now) => {
      if (!this.playing) return;
      owed += Math.min(now - (before ?? now), 250) / 1e3 * this.pace() * this.speed.value;
      before = now;
      const steps = Math.floor(owed);
      owed %= 1;
      if (steps || this.progress < 1) this.progress = owed;
      if (steps) this.seek(this.step + steps);
      else this.onFrame();
      if (this.step === this.count - 1) this.play(false);
      else this.frame = requestAnimationFrame(advance);
    };
    if (playing) this.frame = requestAnimationFrame(advance);
  }
  showButton() {
    this.button.replaceChildren(icon(this.playing ? "pause" : "play"));
    this.button.title = this.button.ariaLabel = `${this.playing ? "Pause" : "Play"} (space)`;
  }
  showPosition(text) {
    setText(this.position, text);
    this.scrubber.ariaValueText = text;
  }
  onKey(event) {
    const target = event.composedPath()[0];
    if (!(target instanceof Element) || !this.takes(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const isOwn = this.element.contains(target) && target !== this.speed;
    if (!isOwn && this.focus.needs(target, event.key)) return;
    const faster = (by) => this.speed.selectedIndex = clamp(this.speed.selectedIndex + by, 0, SPEEDS.length - 1);
    const stride = event.shiftKey ? 10 : 1;
    const action = {
      " ": () => this.play(!this.playing),
      arrowright: () => this.nudge(stride),
      arrowleft: () => this.nudge(-stride),
      home: () => this.nudge(-this.count),
      end: () => this.nudge(this.count),
      n: () => this.jump(1),
      p: () => this.jump(-1),
      "+": () => faster(1),
      "=": () => faster(1),
      "-": () => faster(-1)
    }[event.key.toLowerCase()];
    if (!action) return;
    this.focus.withhold(target, event);
    action();
  }
  destroy() {
    this.playing = false;
    clearTimeout(this.rest);
    this.listeners.abort();
  }
};

// rewards/ui/web/player.js
function largeRewards(rewards) {
  const usual = rewards.toSorted()[rewards.length >> 1];
  const distances = rewards.map((reward) => Math.abs(reward - usual));
  const order = [...bestFirst(distances)];
  const last = order[Math.min(order.length, Math.max(12, Math.ceil(order.length / 20))) - 1];
  const least = Math.max(distances[order[0]] / 10, distances[last], 2 * TOLERANCE) - TOLERANCE;
  return range(rewards.length).filter((step) => distances[step] >= least);
}
var Player = class {
  constructor(root, send) {
    root.className = "desk player";
    const redraw2 = eachFrame(() => this.draw());
    this.tooltip = new Tooltip(root);
    this.store = new Store(send, redraw2);
    this.panel = new Panel(this.store, this.tooltip);
    this.transport = new Transport({
      onMove: () => this.showStep(),
      onRest: () => send({ type: "view", key: "step", value: this.steps[this.transport.step] }),
      large: () => largeRewards(this.track.rewards)
    });
    this.chosen = 0;
    this.episodes = range(2).map((index) => {
      const seek = (step) => {
        this.tooltip.hide();
        this.chosen = index;
        this.transport.nudge(step - this.transport.step);
      };
      return new EpisodeView(this.store, seek, (event, step) => this.hover(event, step, index));
    });
    this.timeline = this.episodes[0].timeline;
    this.row = h("div", { class: "episodes" }, this.episodes[0].element);
    this.idleText = "Nothing. Press N for the next large reward.";
    this.heading = h("h3", null, "Paid on this step");
    this.total = h("b", { class: "total", title: "Paid on this step" });
    this.event = h("p", { class: "finding" });
    this.paid = h("div", { class: "paid-terms" });
    this.legend = h("div", { class: "legend" });
    const now = h("section", { class: "card now" }, h("header", null, this.heading, this.total), this.event, this.paid);
    root.append(
      h("div", { class: "side" }, now, this.panel.element),
      h("section", { class: "card stage" }, this.transport.element, this.row, this.legend)
    );
    this.observer = new ResizeObserver(redraw2);
    for (const { timeline } of this.episodes) this.observer.observe(timeline.element);
  }
  /** The track whose step is spelt out beside the timeline. */
  get track() {
    return this.tracks[this.side];
  }
  /** Of two episodes side by side, the chosen one until it is over, and then the other. */
  get side() {
    return this.transport.step < this.bulk.tracks[this.chosen].steps.length ? this.chosen : 1 - this.chosen;
  }
  /** Which tracks get a bucket strip, and which a line of their return so far. */
  charted(index) {
    const track = this.tracks[index];
    return { strips: [{ track, label: "Reward on this step" }], returns: [{ track }] };
  }
  update(data, bulk, settled) {
    Object.assign(this, { bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    this.charts = bulk.beside ? [bulk, bulk.beside] : [bulk];
    this.chosen = Math.min(this.chosen, this.charts.length - 1);
    this.row.classList.toggle("paired", Boolean(bulk.beside));
    if (!bulk.beside) this.episodes[1].element.remove();
    else if (this.row.children.length < 2) this.row.append(this.episodes[1].element);
    this.steps = bulk.tracks.map((track) => track.steps).reduce((a, b) => b.length > a.length ? b : a);
    const clip = JSON.stringify(data.clip);
    if (clip === this.clip)
      this.transport.resize(this.steps.length);
    else this.transport.load(this.steps.length, data.start === null ? 0 : this.steps.indexOf(+data.start));
    this.clip = clip;
    this.legend.replaceChildren(...timelineLegend(bulk.legend, data.panel.buckets));
    this.draw();
  }
  draw() {
    const { bulk, store, steps } = this;
    if (!bulk) return;
    const coefficients = this.coefficients = store.coefficients();
    this.tracks = bulk.tracks.map((track) => {
      const rewards = store.totals(track.matrix, track.steps.length, coefficients);
      let [sum2] = store.totals(track.earlier, 1, coefficients);
      const discounts = store.discounts(track);
      const running2 = rewards.map((reward, step) => sum2 += reward * discounts[step]);
      const changed = running2.some((value, step) => Math.abs(value - track.baseRunning[step]) > TOLERANCE);
      return { ...track, rewards, running: running2, changed };
    });
    this.charts.forEach((charts, index) => {
      const peer = bulk.beside && { ...this.charts[1 - index], track: this.tracks[1 - index] };
      this.episodes[index].draw({ bulk: charts, steps, coefficients, peer, ...this.charted(index) });
    });
    this.panel.draw();
    this.showStep();
  }
  /** The terms that paid on a step, largest first. */
  payments(step, track = this.track) {
    const { terms, buckets } = this.store.panel;
    return [...this.store.byTerm(track.matrix, step, this.coefficients)].map((value, index) => ({ index, value, label: terms[index].label, color: buckets[terms[index].bucket].color })).filter(({ value }) => Math.abs(value) > 1e-12).sort((a, b) => Math.abs(b.value) - Math.abs(a.value));
  }
  stepName(step) {
    return [`Step ${whole(this.steps[step])}`, this.track.clock[step]].filter(Boolean).join(" \xB7 ");
  }
  showStep() {
    const { step } = this.transport;
    const { rewards, events } = this.track;
    const payments = this.payments(step);
    const nothing = step < rewards.length ? this.idleText : "This episode is over.";
    this.charts.forEach((_, index) => this.episodes[index].point(step));
    setText(this.heading, this.bulk.beside ? this.charts[this.side].title : "Paid on this step");
    this.transport.showPosition(this.stepName(step));
    const format = columnFormat([rewards[step], ...payments.map(({ value }) => value)], { signed: true });
    setText(this.total, format(rewards[step]));
    setText(this.event, events[step] || (payments.length ? "" : nothing));
    const line = ({ index, value, label: label2, color }) => {
      const attributes = { class: "plain line", type: "button", title: `Paid ${signed(value)}. Go to its slider` };
      const onclick = () => this.panel.reveal(index);
      return h(
        "button",
        { ...attributes, onclick },
        swatch(color),
        h("span", null, label2),
        h("b", null, format(value))
      );
    };
    this.paid.replaceChildren(...payments.map(line));
    this.panel.highlight((index) => payments.some((payment) => payment.index === index));
  }
  hover(event, step, index) {
    if (step === null) return this.tooltip.hide();
    const { timeline } = this.episodes[index];
    const elements = timeline.readingsUnder(event, step);
    if (elements) return this.tooltip.show(event, this.stepName(step), elements.rows, elements.hint);
    const track = this.bulk.beside ? this.tracks[index] : this.track;
    const paid = this.payments(step, track).map(({ label: label2, value, color }) => [label2, signed(value), color]);
    const readings = timeline.readings(step).flatMap((lines, lane) => lines.map(([name, value]) => [name || timeline.lanes[lane].label, value]));
    this.tooltip.show(event, this.stepName(step), [...readings, ...paid.slice(0, 8)], track.events[step]);
  }
  destroy() {
    this.transport.destroy();
    this.observer.disconnect();
  }
};

// rewards/ui/web/arena.js
var STEPS_A_SECOND = 5;
var AGENT_KEYS = ["agent", "beside_agent"];
var Arena = class extends Player {
  constructor(root, send) {
    super(root, send);
    root.classList.add("arena");
    Object.assign(this, { root, send, panes: [], followed: [], active: 0 });
    Object.assign(this.transport, { pace: () => STEPS_A_SECOND, onFrame: () => this.drawMaps() });
    const toggle = (checked) => h("input", { type: "checkbox", checked, onchange: () => this.draw() });
    [this.showView, this.zoom, this.heatOwn] = [true, false, false].map(toggle);
    this.heat = h("select", {
      onchange: () => {
        send({ type: "view", key: "heat", value: this.heat.value });
        this.draw();
      }
    });
    this.heatScale = h("span", { class: "heat-scale" });
    this.zoomLabel = h("label", null, this.zoom, "Zoom in");
    this.heatOwnLabel = h("label", null, this.heatOwn, "Followed agent only");
    this.maps = h("div", { class: "maps" });
    this.mapKey = h("div", { class: "legend map-key" });
    this.bag = h("p", { class: "bag" });
    this.event.before(this.bag);
    const heat = h("label", null, "Heat map", this.heat);
    const options = h(
      "div",
      { class: "options" },
      h("label", null, this.showView, "View and trail"),
      this.zoomLabel,
      heat,
      this.heatOwnLabel,
      this.heatScale
    );
    this.row.before(h("div", { class: "board" }, options, this.maps, this.mapKey));
    this.observer.observe(this.maps);
  }
  update(data, bulk, settled) {
    if (bulk !== this.bulk) this.buildPanes(bulk);
    if (settled || this.followed.length !== bulk.panes.length) this.followed = [...data.followed];
    this.active = Math.min(this.active, bulk.panes.length - 1);
    const { buckets, terms } = data.panel;
    const choices = [
      ["", "None"],
      ["total", "All reward"],
      ...buckets.flatMap((bucket, index) => [
        [`bucket:${bucket.name}`, bucket.label],
        ...terms.filter((it) => it.bucket === index && it.fired).map((it) => [`term:${it.name}`, `\u2003${it.label}`])
      ])
    ];
    const wanted = settled ? data.heat : this.heat.value;
    setOptions(this.heat, choices, choices.some(([value]) => value === wanted) ? wanted : "");
    super.update(data, bulk, settled);
  }
  buildPanes(bulk) {
    this.panes = bulk.panes.map((pane, index) => {
      const follow = (agent) => this.follow(index, agent);
      const view = new MapView(this.tooltip, follow);
      const rows = pane.tracks.map((at) => {
        const { agent, name, role, about } = bulk.tracks[at];
        const badge = h("span", { class: "badge" }, String(pane.tracks.indexOf(at)));
        const [total2, bar] = [h("b"), h("i")];
        const attributes = {
          class: "plain score",
          type: "button",
          title: `Follow ${name}: ${about}`,
          "data-agent": agent
        };
        return {
          at,
          badge,
          total: total2,
          bar,
          element: h(
            "button",
            { ...attributes, onclick: () => follow(agent) },
            badge,
            h("span", null, role),
            total2,
            bar
          )
        };
      });
      const scores = h(
        "div",
        { class: "scores" },
        h("h4", null, `${pane.title}: ${this.store.returnName.toLowerCase()} so far`),
        rows.map((row3) => row3.element)
      );
      return {
        ...pane,
        film: new Film(pane.film),
        view,
        rows,
        element: h("div", { class: "pane" }, view.element, scores)
      };
    });
    this.maps.replaceChildren(...this.panes.map((pane) => pane.element));
    this.root.classList.toggle("two", this.panes.length > 1);
    this.zoomLabel.hidden = this.panes.every(({ film }) => Math.max(film.rows, film.columns) <= 16);
    this.theme = null;
  }
  follow(pane, agent) {
    this.active = pane;
    this.followed[pane] = agent;
    this.send({ type: "view", key: AGENT_KEYS[pane], value: agent });
    this.draw();
  }
  trackOf(pane) {
    const tracks = this.panes[pane].tracks.map((at) => this.tracks[at]);
    return tracks.find((track) => track.agent === this.followed[pane]) ?? tracks[0];
  }
  get track() {
    return this.trackOf(this.active);
  }
  /** With one episode, the followed agent's strip and everyone's return. With two, one of each for both. */
  charted() {
    const two = this.panes.length > 1;
    const name = (track) => `${two ? `${this.panes[track.pane].title} \xB7 ` : ""}${track.name} \xB7 ${track.about}`;
    const followed = this.panes.map((_, pane) => this.trackOf(pane));
    return {
      strips: followed.map((track) => ({ track, label: `Reward on this step: ${name(track)}` })),
      returns: (two ? followed : this.tracks).map((track, index) => ({
        track,
        label: two ? name(track) : track.name,
        color: BANNERS[index % BANNERS.length]
      }))
    };
  }
  draw() {
    if (!this.bulk) return;
    this.readTheme();
    this.heats = null;
    this.tooltip.hide();
    super.draw();
  }
  readTheme() {
    const theme = mapTheme(this.root);
    if (theme.page === this.theme?.page) return;
    this.theme = theme;
    this.mapKey.replaceChildren(
      ...mapLegend(
        this.theme,
        this.panes.map((pane) => pane.film)
      )
    );
  }
  /** For each pane, what the chosen part paid in each cell over the whole episode, on one scale. */
  measureHeat() {
    const choice = this.heat.value;
    this.heatOwnLabel.hidden = this.heatScale.hidden = !choice;
    if (!choice) return [];
    const { terms, buckets, model } = this.store.panel;
    const chosen = (term) => ["total", `term:${term.name}`, `bucket:${buckets[term.bucket].name}`].includes(choice);
    const masked = this.coefficients.map((value, column) => chosen(terms[model.columns[column]]) ? value : 0);
    const maps = this.panes.map(({ film, tracks }, pane) => {
      const cells = /* @__PURE__ */ new Map();
      for (const track of this.heatOwn.checked ? [this.trackOf(pane)] : tracks.map((at) => this.tracks[at])) {
        this.store.totals(track.matrix, track.steps.length, masked).forEach((value, step) => {
          const [row3, column] = film.where(track.agent, step + 1);
          const cell = row3 * film.columns + column;
          if (Math.abs(value) > 1e-12) cells.set(cell, (cells.get(cell) ?? 0) + value);
        });
      }
      return cells;
    });
    const largest2 = Math.max(0, ...maps.flatMap((cells) => [...cells.values()].map(Math.abs)));
    this.heatScale.replaceChildren(
      ...largest2 ? [amount(-largest2), h("i"), `+${amount(largest2)}`] : ["nothing was paid"]
    );
    const label2 = `${this.heat.selectedOptions[0].text.trim()}, whole episode`;
    return maps.map((cells) => ({ cells, largest: largest2 || 1, label: label2 }));
  }
  drawMaps() {
    const { step, progress } = this.transport;
    this.heats ??= this.measureHeat();
    this.panes.forEach(({ film, view, tracks: own }, pane) => {
      const tracks = own.map((at) => this.tracks[at]);
      const ended = step >= film.last;
      view.draw({
        film,
        frame: Math.min(step + 1, film.last),
        progress: ended ? 1 : progress,
        followed: this.trackOf(pane).agent,
        showView: this.showView.checked,
        zoom: this.zoom.checked && !this.zoomLabel.hidden,
        rewards: ended ? [] : tracks.map((track) => [track.agent, track.rewards[step]]),
        roles: new Map(tracks.map((track) => [track.agent, track.about])),
        heat: this.heats[pane],
        theme: this.theme
      });
    });
  }
  showStep() {
    super.showStep();
    const { step } = this.transport;
    const reach = Math.max(1e-9, ...this.tracks.map((track2) => Math.abs(track2.running.at(-1))));
    const soFar = ({ running: running2 }) => running2[Math.min(step, running2.length - 1)];
    const format = columnFormat(this.tracks.map(soFar));
    this.panes.forEach(({ film: film2, rows }, pane) => {
      for (const { at, badge, total: total2, bar, element } of rows) {
        const track2 = this.tracks[at];
        const body2 = film2.get("agents", track2.agent, step + 1);
        const value = soFar(track2);
        badge.style.background = bannerColor(film2.banner(body2.faction, step + 1));
        bar.style.cssText = `width:${Math.min(100, 100 * Math.max(0, value) / reach)}%;background:${this.panes.length > 1 ? "var(--soft)" : BANNERS[at % BANNERS.length]}`;
        setText(total2, format(value));
        element.classList.toggle("dead", !body2.alive);
        element.ariaPressed = track2 === this.trackOf(pane);
      }
    });
    const { track } = this;
    const { film } = this.panes[this.active];
    const body = film.get("agents", track.agent, step + 1);
    const [carried, worn] = film.get("bags", track.agent, step + 1);
    const banner = film.banner(body.faction, step + 1);
    const side = banner < 0 ? "alone" : body.leader ? "leads a faction" : `follows ${words(film.agents[banner])}`;
    const state = body.alive ? `HP ${body.hp}/${body.maxHp} \xB7 fed ${body.hunger}/${body.maxHunger} \xB7 ${side}` : "Dead";
    setText(this.heading, `${track.name} \xB7 ${track.about}`);
    setText(this.bag, `${state}
Carries: ${tally(carried) || "nothing"}
Equipped: ${tally(worn) || "nothing"}`);
    this.bag.title = this.bag.textContent;
    this.drawMaps();
  }
};

// rewards/ui/web/caption.js
function contenders({ store, bulk, coefficients, returns }, grouped2) {
  const [matrix, base, outcome] = ["matrix", "base", "outcome"].map((name) => bulk[grouped2 ? `${name}Means` : name]);
  const width = bulk.baseColors.length;
  return {
    matrix,
    outcome,
    totals: grouped2 ? store.totals(matrix, bulk.groups.length, coefficients) : returns,
    name: (at) => grouped2 ? bulk.groups[at].label : episodeName(bulk.ids[at]),
    before: (at) => base.subarray(at * width, (at + 1) * width).reduce((sum2, part) => sum2 + part, 0)
  };
}
function subjectOf(field, state) {
  if ("row" in field) return { matrix: state.subjects[field.matrix], at: field.row };
  const list = contenders(state, field.grouped);
  const values = list.totals.map((total2) => field.sign * total2);
  const top = values[bestFirst(values)[0]];
  const [at, tied] = range(values.length).filter((it) => values[it] >= top - TOLERANCE);
  const name = list.name(at) + (tied === void 0 ? "" : " (tied)");
  return { matrix: list.matrix, at, name, outcome: list.outcome[at], baseline: list.before(at) };
}
function fieldText(field, state) {
  const { store, coefficients } = state;
  const { show } = field;
  if (show === "knob") return exact(store.value(field.name)).replace("-", "\u2212");
  if (show === "ceiling") return amount(ceilingNow(store, state.data.ceiling).top);
  if (show === "flat groups") {
    const { flat, count, isSample } = groupsNow(store, state);
    return whole(flat) + (isSample ? ` in a sample of ${whole(count)}` : "");
  }
  if (show === "alignment") {
    const tau = alignment(state.returns, state.bulk.outcome);
    return tau === null ? "undefined" : fixed(tau, 2);
  }
  if (show === "paid less" || show === "paid more") {
    const { totals: totals2, before } = contenders(state, false);
    const sign = show === "paid more" ? 1 : -1;
    return whole(totals2.filter((total3, at) => sign * (total3 - before(at)) > TOLERANCE).length);
  }
  const subject = subjectOf(field, state);
  if (show === "name") return subject.name;
  if (show === "outcome" || show === "baseline") return amount(subject[show]);
  const { terms, buckets } = store.panel;
  const paid = store.byTerm(subject.matrix, subject.at, coefficients);
  if (show === "top gain" || show === "top cost") {
    const sizes = paid.map((value) => show === "top gain" ? value : -value);
    const [top] = bestFirst(sizes);
    return sizes[top] > TOLERANCE ? terms[top].label : "none";
  }
  const counts = (term) => !field.name || field.name === (show === "term" ? term : buckets[term.bucket]).name;
  const total2 = paid.reduce((sum2, value, at) => sum2 + (counts(terms[at]) ? value : 0), 0);
  if (show !== "rank") return amount(total2);
  const { totals } = contenders(state, field.grouped);
  const tied = totals.filter((it) => Math.abs(it - total2) <= TOLERANCE).length;
  const tie = tied > 1 ? ` (a tie of ${whole(tied)})` : "";
  return `${whole(1 + totals.filter((it) => it > total2 + TOLERANCE).length)} of ${whole(totals.length)}${tie}`;
}
var Caption = class {
  constructor(tag, name) {
    this.element = h(tag, { class: name });
  }
  update(pieces) {
    this.pieces = pieces.map((piece) => ({ ...piece, element: h(piece.field ? "b" : "span", null, piece.text) }));
    this.element.replaceChildren(...this.pieces.map((piece) => piece.element));
  }
  draw(state) {
    const moved = state.store.moved.length > 0;
    for (const { text, live, element } of this.pieces) setText(element, live && moved ? fieldText(live, state) : text);
  }
};

// rewards/ui/web/bars.js
var MOST_BARS = 11;
var MOST_PARTS = 8;
var PLAIN_BAR = "color-mix(in srgb, var(--ink) 24%, var(--page))";
var GOAL_BAR = "#009e73";
var addUp = (values) => values.reduce((total2, value) => total2 + value, 0);
var Bars = class {
  constructor() {
    this.spans = [new SteadyRange(), new SteadyRange()];
    this.rows = /* @__PURE__ */ new Map();
    this.heads = h("div", { class: "bar-row bar-heads" });
    this.body = h("div", { class: "bar-rows", role: "list" });
    this.key = h("p", { class: "bar-key" }, h("i"), "Before");
    this.element = h("div", { class: "bars" }, this.heads, this.body, this.key);
  }
  row({ key: key2, name, about, hint, cells, kind = "" }) {
    if (!this.rows.has(key2)) {
      const parts = cells.map(() => ({
        bar: h("i", { class: "bar" }),
        was: h("i", { class: "bar-was" }),
        text: h("b")
      }));
      const label2 = h("span");
      const element = h(
        "div",
        { class: `bar-row ${kind}`, role: "listitem" },
        h("div", { class: "bar-name", title: hint ?? name }, label2, about && h("small", null, about)),
        parts.map(({ bar, was, text }) => h("div", { class: "bar-cell" }, h("span", null, bar, was), text))
      );
      this.rows.set(key2, { element: this.body.appendChild(element), label: label2, parts });
    }
    return this.rows.get(key2);
  }
  update() {
  }
  draw(state) {
    const { headings, rows } = this.table(state);
    this.heads.replaceChildren(h("span"), ...headings.map((text) => h("span", null, text)));
    this.element.style.cssText = `--columns:${headings.length};--count:${rows.length}`;
    const scales = headings.map((_, column) => {
      const ends = rows.flatMap(({ cells: { [column]: it } }) => it ? [(it.from ?? 0) + it.value, it.was] : []);
      const [low, high] = this.spans[column].next(extent([0], ends), state.store.held);
      const scale = (value) => 100 * (value - low) / (high - low || 1);
      const values = rows.map(({ cells }) => cells[column]?.value);
      return Object.assign(scale, { text: columnFormat([low, high, ...values]) });
    });
    for (const [key2, { element }] of this.rows) {
      if (!rows.some((row3) => row3.key === key2) && this.rows.delete(key2)) element.remove();
    }
    const differs = (cell, column) => Math.abs(scales[column](cell.was) - scales[column](cell.value)) > 1;
    rows.forEach((row3, place) => {
      const { element, label: label2, parts } = this.row(row3);
      setText(label2, row3.name);
      element.style.setProperty("--place", place);
      element.ariaPosInSet = place + 1;
      element.classList.toggle("first", Boolean(row3.first));
      element.classList.toggle("stale", Boolean(row3.stale));
      row3.cells.forEach((cell, column) => {
        const { bar, was, text } = parts[column];
        const span = (from, to) => {
          const [left, right] = extent([from, to].map(scales[column]));
          return `left:${left}%;width:${right - left}%`;
        };
        bar.style.cssText = `${span(cell.from ?? 0, (cell.from ?? 0) + cell.value)};background:${cell.color}`;
        bar.parentElement.style.setProperty("--zero", `${scales[column](0)}%`);
        was.hidden = !differs(cell, column);
        was.style.cssText = span(0, cell.was);
        setText(text, scales[column].text(cell.value));
      });
    });
    this.key.style.visibility = rows.some((row3) => row3.cells.some(differs)) ? "" : "hidden";
  }
};
var RankingBars = class extends Bars {
  update(_, bulk) {
    this.labels = distinctive(bulk.groups.map((it) => it.label));
  }
  table(state) {
    const { data, bulk, outcomeLabel, about } = state;
    const grouped2 = data.by !== "episode";
    const { totals, outcome, name, before } = contenders(state, grouped2);
    const labels = grouped2 ? this.labels : null;
    const order = [...bestFirst(totals)];
    const known = grouped2 && state.store.known(bulk.matrixMeans);
    const [, bestOutcome] = extent(outcome);
    const row3 = (at) => {
      const first = totals[order[0]] - totals[at] <= TOLERANCE;
      const paid = { value: totals[at], was: before(at), color: first ? "var(--accent)" : PLAIN_BAR };
      const result = { value: outcome[at], color: bestOutcome - outcome[at] <= TOLERANCE ? GOAL_BAR : PLAIN_BAR };
      const remark = grouped2 ? about[at] : bulk.group && bulk.groups[bulk.group[at]].label;
      const cells = outcomeLabel ? [paid, result] : [paid];
      return { key: grouped2 ? at : bulk.kept?.[at] ?? at, name: labels?.[at] ?? name(at), hint: name(at), about: remark, first, stale: known && !known[at], cells };
    };
    const half = (MOST_BARS - 1) / 2;
    const gap = { key: "gap", kind: "bar-gap", name: `${whole(order.length - 2 * half)} more`, cells: [] };
    return {
      headings: [grouped2 ? "Average reward" : "Reward", ...outcomeLabel ? [`Outcome: ${outcomeLabel}`] : []],
      rows: order.length > MOST_BARS ? [...order.slice(0, half).map(row3), gap, ...order.slice(-half).map(row3)] : order.map(row3)
    };
  }
};
var PartsBars = class extends Bars {
  table({ store, coefficients, figure, sliders, subjects }) {
    const { terms, buckets } = store.panel;
    const paid = store.byTerm(subjects[figure.subject.matrix], figure.subject.row, coefficients);
    const before = new Map(figure.before);
    const was = terms.map((term) => before.get(term.name) ?? 0);
    const size = (at) => sliders.includes(terms[at].name) ? Infinity : Math.max(Math.abs(paid[at]), Math.abs(was[at]));
    this.shown ??= [...bestFirst(Float64Array.from(terms, (_, at) => size(at)))].filter((at) => size(at) > 1e-12).slice(0, MOST_PARTS);
    const rows = this.shown.toSorted((a, b) => paid[b] - paid[a]).map((at) => ({
      key: at,
      name: terms[at].label,
      hint: terms[at].about,
      cells: [{ value: paid[at], was: was[at], color: buckets[terms[at].bucket].color }]
    }));
    const rest = range(terms.length).filter((at) => !this.shown.includes(at) && Math.abs(paid[at]) > 1e-12);
    const others = { value: addUp(rest.map((at) => paid[at])), color: PLAIN_BAR };
    const total2 = { value: addUp(paid), was: addUp([...before.values()]), color: "var(--soft)" };
    return {
      headings: [figure.heading],
      rows: [
        ...rows,
        ...rest.length ? [{ key: "rest", name: plural(rest.length, "smaller part"), cells: [others] }] : [],
        { key: "total", name: "Total", kind: "bar-total", cells: [total2] }
      ]
    };
  }
};
var bestPay = (weight, low, high) => weight && weight * ((weight > 0 ? high : low) ?? weight * Infinity);
var CeilingBars = class extends Bars {
  table({ store, data, returns, sliders }) {
    const { terms, buckets } = store.panel;
    const ceiling = ceilingNow(store, data.ceiling);
    let level = 0;
    const rows = ceiling.terms.flatMap(([name, ...ends]) => {
      const term = terms.find((it) => it.name === name);
      const value = bestPay(store.value(name), ...ends);
      const cell = { value, from: (level += value) - value, color: buckets[term.bucket].color };
      return value || sliders.includes(name) ? [{ key: name, name: term.label, cells: [cell] }] : [];
    });
    const top = { value: ceiling.top, color: "var(--accent)" };
    return {
      headings: ["The most that each part can pay"],
      rows: [
        ...rows,
        { key: 0, name: "Ceiling", kind: "bar-total", cells: [top] },
        { key: 1, name: "Best recorded", cells: [{ value: extent(returns)[1], color: PLAIN_BAR }] }
      ]
    };
  }
};

// rewards/ui/web/groups/members.js
function pushesNow(store, data, { cohort, rows }, coefficients) {
  if (!data.pushes || !store.moved.length) return data;
  const standing = new Standing(store, cohort, data.ruleName, coefficients);
  const group = cohort.cluster[rows[0]];
  if (rows.includes(-1) || standing.unknown.has(group)) return { pushes: null };
  return {
    pushes: rows.map((row3) => [standing.advantages[row3], cohort.was[row3], cohort.counted[row3] === 1]),
    state: standing.state(group),
    proviso: proviso(store, cohort, standing)
  };
}

// rewards/ui/web/lineup.js
var FALL = { width: 270, row: 18, names: 84, most: 8 };
var STATES = {
  flat: "This group is flat: every completion is paid the same, so it teaches nothing.",
  "nearly flat": "This group is nearly flat: its rewards spread far less than other groups' do."
};
var Lineup = class {
  constructor(root, send) {
    root.className = "desk lineup";
    this.store = new Store(
      send,
      eachFrame(() => this.draw())
    );
    this.panel = new Panel(this.store, new Tooltip(root));
    this.title = h("h3");
    this.state = h("p", { class: "finding warning" });
    this.original = h("p", { class: "text original", tabindex: 0 });
    this.list = h("div", { class: "completions", tabindex: 0, role: "group", "aria-label": "Completions" });
    this.caveat = h("p", { class: "quiet" });
    const removed = h("input", {
      type: "checkbox",
      checked: true,
      onchange: () => root.classList.toggle("kept-only", !removed.checked)
    });
    this.key = h("label", { class: "controls" }, h("ins", null, "added"), removed, h("del", null, "removed"));
    root.append(
      this.panel.element,
      h(
        "section",
        { class: "card" },
        h("header", null, this.title, this.key),
        this.state,
        this.original,
        this.list,
        this.caveat
      )
    );
  }
  update(data, bulk, settled) {
    const fresh = JSON.stringify(bulk.cards) !== JSON.stringify(this.bulk?.cards);
    const moved = fresh || data.chosen !== this.data?.chosen;
    Object.assign(this, { data, bulk, settled });
    this.store.update(data.panel, settled);
    this.panel.update();
    setText(this.title, data.title);
    this.original.replaceChildren(h("b", null, `${bulk.sourceName} `), h("bdi", null, bulk.original ?? ""));
    this.original.hidden = bulk.original === null;
    this.key.hidden = !bulk.cards.some((card) => card.words?.some(([kind]) => kind !== "same"));
    if (fresh)
      this.list.replaceChildren(...(this.cards = bulk.cards.map((card) => this.card(card))).map((it) => it.element));
    this.draw();
    this.cards.forEach(
      (card, at) => card.element.classList.toggle("chosen", at === data.chosen && this.cards.length > 1)
    );
    if (!moved) return;
    const [chosen, list] = [this.cards[data.chosen].element, this.list].map((it) => it.getBoundingClientRect());
    if (chosen.bottom > list.bottom || chosen.top < list.top) this.list.scrollTop += chosen.top - list.top;
  }
  card({ name, words: words2, signals, cut }) {
    const [rank, push, band] = [h("b", { class: "rank" }), h("b", { class: "push" }), h("span", { class: "quiet" })];
    const fall = svg("svg", { width: FALL.width, role: "img", "aria-label": "Its terms, adding up to its reward" });
    const runs = words2?.flatMap(([kind, text2]) => [h({ same: "bdi", new: "ins", gone: "del" }[kind], null, text2), " "]);
    const text = words2 && h("p", { class: "text" }, words2.length ? runs : h("i", null, "Empty."));
    const facts = signals.map(([signal, value]) => h("span", null, `${signal} `, h("b", null, value)));
    const left = h(
      "div",
      null,
      h("header", null, rank, h("span", null, name), band),
      text,
      h("div", { class: "legend" }, facts, cut && h("span", null, "Only its start was measured"))
    );
    return { rank, push, band, fall, element: h("article", null, left, h("div", null, push, fall)) };
  }
  draw() {
    const { data, bulk, store } = this;
    if (!data) return;
    const coefficients = store.coefficients();
    const returns = this.returns = store.totals(bulk.matrix, this.cards.length, coefficients);
    const ranks = ranksOf(returns);
    const known = store.known(bulk.matrix);
    const { pushes: pushes2, state, proviso: proviso2 } = pushesNow(store, data, bulk, coefficients);
    setText(this.state, STATES[state] ?? "");
    setText(this.caveat, [proviso2, ...data.caveats].filter(Boolean).join(" "));
    const falls = this.cards.map((_, at) => this.steps(store.byTerm(bulk.matrix, at, coefficients), returns[at]));
    const x = linear(
      extent(
        [0, 1e-9],
        falls.flat().flatMap((it) => [it.from, it.from + it.value])
      ),
      [FALL.names, FALL.width - 52]
    );
    const format = columnFormat(falls.flat().map((step) => step.value));
    this.cards.forEach(({ rank, push, band, fall, element }, at) => {
      element.style.order = ranks[at];
      element.classList.toggle("stale", known !== null && !known[at]);
      setText(rank, `#${ranks[at]}`);
      setText(band, bandOf(data.bands, returns[at]) ?? "");
      fall.setAttribute("height", FALL.row * falls[at].length);
      fall.replaceChildren(...falls[at].flatMap((step, row3) => this.bar(step, row3, x, format)));
      if (!pushes2) return setText(push, "");
      const [now, was, counted] = pushes2[at];
      const way = now > 0 ? "\u2191 Pushed up" : now < 0 ? "\u2193 Pushed down" : "Not pushed";
      setText(
        push,
        counted ? `${way}: ${signed(now)}${now * was < 0 ? `, was ${signed(was)}` : ""}` : bulk.cards[at].isProbe ? "A probe: no advantage" : "Left out: every term is missing"
      );
      Object.assign(push, {
        className: `push ${now > 0 ? "rose" : now < 0 ? "fell" : ""}`,
        title: `Its advantage (${data.rule})`
      });
    });
    this.panel.draw();
  }
  /** A waterfall of the terms that paid, with the smallest together, and then the total. */
  steps(values, total2) {
    const { terms, buckets } = this.store.panel;
    const paid = terms.map((term, at) => ({ name: term.label, color: buckets[term.bucket].color, value: values[at] })).filter((it) => Math.abs(it.value) > 1e-12);
    const largest2 = new Set(paid.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, FALL.most));
    let level = 0;
    const steps = paid.filter((it) => largest2.has(it)).map((it) => ({ ...it, from: (level += it.value) - it.value }));
    const rest = paid.length > FALL.most ? [{ name: "Others", color: "var(--edge)", from: level, value: total2 - level }] : [];
    return [...steps, ...rest, { name: "Reward", color: "var(--soft)", from: 0, value: total2, strong: true }];
  }
  bar({ name, color, from, value, strong }, row3, x, format) {
    const y = row3 * FALL.row;
    const [start2, end] = extent([x(from), x(from + value)]);
    return [
      label(0, y + 13, shortened(name, FALL.names), { class: strong ? "value" : "tick" }),
      svg("line", { class: "zero", x1: x(0), x2: x(0), y1: y, y2: y + FALL.row }),
      svg("rect", {
        x: start2,
        y: y + 3,
        width: Math.max(1, end - start2),
        height: FALL.row - 6,
        style: `fill:${color}`
      }),
      label(FALL.width, y + 13, strong ? bandedAmount(this.data.bands, value, format) : format(value), {
        class: strong ? "value" : "tick",
        "text-anchor": "end"
      })
    ];
  }
  destroy() {
  }
};

// rewards/ui/web/slide.js
var PLAYERS = { arena: Arena, lineup: Lineup, player: Player };
var BAR_VIEWS = { ranking: RankingBars, changes: RankingBars, parts: PartsBars, ceiling: CeilingBars };
var CHART_VIEWS = { goal: GoalChart, groups: SpreadChart, ranking: CurvesChart, changes: CurvesChart };
var MOST_LISTED = 5;
function shortList(items, line) {
  const more = items.length - MOST_LISTED;
  return [
    ...items.slice(0, MOST_LISTED).map(line),
    ...more > 0 ? [h("li", { class: "rest" }, `and ${more} more`)] : []
  ];
}
function doubtOfLead(state) {
  const { totals, name } = contenders(state, true);
  const [first, second] = bestFirst(totals);
  const [rival, ...others] = closeRivals(totals, margins(state.bulk, state.returns));
  if (rival === void 0 || totals[first] - totals[second] <= TOLERANCE) return "";
  const more = others.length ? ` and ${whole(others.length)} more` : "";
  return `The lead of ${name(first)} over ${name(rival)}${more} may be chance.`;
}
var Slide = class {
  /** It shows one scene for as long as it lives. */
  constructor(root, send, data) {
    root.className = `desk slide of-${data.view}`;
    Object.assign(this, { root, title: new Caption("h2", "headline"), caption: new Caption("p", "words") });
    const redraw2 = eachFrame(() => this.draw());
    this.figure = h("div", { class: "figure" });
    this.listing = h("ul", { class: "listing" });
    this.remark = h("p", { class: "quiet remark" });
    this.caution = h("p", { class: "flagged", hidden: true });
    this.scope = h("p", { class: "scope" });
    this.doubt = h("p", { class: "doubt" });
    this.notice = h("p", { class: "slide-notice", role: "status" });
    if (data.view === "replay") this.addPlayer(PLAYERS[data.figure.player], send, redraw2);
    else this.addChart(data, this.store = new Store(send, redraw2));
    Object.assign(this.store, { replays: false, returnName: "Reward" });
    this.knobs = data.sliders.map((name) => new Knob(this.store, name));
    const sliders = this.knobs.map((knob) => {
      const { label: label2 } = data.panel.knobs.find((it) => it.name === knob.name);
      return h("div", { class: "slider" }, h("span", { title: label2 }, label2), knob.element);
    });
    this.sliders = h("div", { class: "sliders", hidden: !sliders.length }, sliders);
    const telling = this.telling = h("div", { class: "telling" }, this.scope, this.title.element, this.caption.element);
    telling.append(this.doubt, this.caution);
    (sliders.length ? this.sliders : telling).append(this.notice);
    (data.view === "findings" ? this.figure : telling).append(this.listing);
    root.append(h("div", { class: "scene" }, telling, this.sliders, this.figure, this.remark));
    this.observer = new ResizeObserver(redraw2);
    this.observer.observe(this.figure);
  }
  addPlayer(Kind, send, redraw2) {
    const player = this.player = new Kind(this.figure.appendChild(h("div")), send);
    player.panel.element.remove();
    player.idleText = "Nothing.";
    const drawPlayer = (this.store = player.store).onChange;
    this.store.onChange = () => (drawPlayer(), redraw2());
  }
  addChart({ view, mix }, store) {
    const curves = mix.curves && BAR_VIEWS[view] === RankingBars;
    if (BAR_VIEWS[view] && !curves) this.bars = new BAR_VIEWS[view]();
    else if (CHART_VIEWS[view]) this.chart = new CHART_VIEWS[view](store, new Tooltip(this.root));
    else if (view === "compare") this.compared = this.figure.appendChild(h("div", { class: "compared" }));
    if (this.bars ?? this.chart) this.figure.append((this.bars ?? this.chart).element);
  }
  update(data, bulk, settled) {
    Object.assign(this, { data, bulk, settled });
    if (this.player) this.player.update({ ...data.figure, panel: data.panel }, bulk.clip, settled);
    else this.store.update(data.panel, settled);
    this.charted = null;
    if (this.compared) this.compared.innerHTML = data.figure.html;
    this.title.update(data.title);
    this.caption.update(data.caption);
    setText(this.remark, data.remark);
    setText(this.scope, data.scope);
    setText(this.caution, data.caution ?? "");
    this.caution.hidden = !data.caution;
    if (!this.store.held) this.listing.replaceChildren(...this.listed(data.figure));
    this.draw();
  }
  listed({ changes, findings, silenced = [] }) {
    const change2 = ({ what, before, after: after2 }) => h("li", null, h("span", null, what), h("b", null, `${before} \u2192 ${after2}`));
    const finding = ({ severity, title, message }) => h("li", { class: `found ${severity}` }, h("b", null, title), h("span", null, message));
    if (!findings) return shortList(changes ?? [], change2);
    const remarks = findings.length || silenced.length ? silenced : ["The checks found nothing."];
    return [...shortList(findings, finding), ...remarks.map((remark) => h("li", { class: "found" }, remark))];
  }
  draw() {
    const { data, store, chart } = this;
    if (!data) return;
    const { mix, cohort, subjects } = this.bulk;
    const bulk = { ...mix && chartedBulk(store, mix), cohort };
    if (bulk.ids !== this.charted) (chart ?? this.bars)?.update({ outcomeOptions: [] }, bulk);
    this.charted = bulk.ids;
    const coefficients = store.coefficients();
    const returns = this.returns = mix ? store.totals(bulk.matrix, bulk.ids.length, coefficients) : [];
    const state = {
      ...data,
      data: { ...data.mix, ...data.figure },
      outcomeLabel: data.outcome,
      changed: returns.some((value, index) => Math.abs(value - bulk.baseReturns[index]) > TOLERANCE),
      store,
      bulk,
      subjects,
      coefficients,
      returns
    };
    if (!store.held) this.telling.style.height = "";
    else this.telling.style.height ||= `${this.telling.offsetHeight}px`;
    this.telling.classList.toggle("fixed-height", Boolean(store.held));
    const outdated = data.panel.offline && store.moved.length;
    this.listing.style.visibility = outdated ? "hidden" : "";
    for (const part of [this.title, this.caption, this.bars, ...this.knobs]) part?.draw(state);
    if (this.bars instanceof RankingBars && data.mix.by !== "episode") setText(this.doubt, doubtOfLead(state));
    if (chart) {
      chart.zoom = Math.max(1, this.figure.clientWidth / 680);
      chart.measure();
      if (chart.width) chart.draw(state);
    }
    setText(this.notice, store.notice || (chart?.groups?.proviso ?? ""));
  }
  destroy() {
    this.observer.disconnect();
    this.player?.destroy();
  }
};

// rewards/ui/web/unpack.js
function unpack(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const numbers = new Float64Array(bytes.slice(end).buffer);
  const array = ({ $floats, ...rest }) => Object.assign(numbers.subarray(...$floats), rest);
  const withArrays = (_, it) => Array.isArray(it?.$floats) ? array(it) : it;
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), withArrays);
}

// rewards/ui/web/report.js
var everyOf = (selector) => [...document.querySelectorAll(selector)];
function inflated(id) {
  const text = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}
function embed(host, styles, { data, bulk, recipe }, build) {
  const root = h("div", { tabindex: -1 });
  host.replaceChildren();
  host.attachShadow({ mode: "open" }).append(h("style", null, styles), root);
  const view = root.view = build(root);
  data.panel.recipes = { basis: "report", get: () => recipe ?? null };
  view.update(data, bulk, true);
  for (const knob of root.querySelectorAll(".knob:has([type=range]:disabled)"))
    knob.title = `Fixed in this report: ${view.store.knobs.get(knob.dataset.knob).whyFixed}`;
  const transport = view.player?.transport;
  if (transport) transport.takes = (event) => event.composedPath().includes(root);
  return view;
}
function onEveryMove(store, react) {
  const { onChange } = store;
  store.onChange = () => (onChange(), react());
  react();
}
var fixed2 = () => ({ knobs: /* @__PURE__ */ new Map(), local: /* @__PURE__ */ new Map(), moved: [], onChange() {
} });
function settingsOf({ store }, command) {
  const settings = new Settings(store, command);
  onEveryMove(store, () => settings.draw());
  return settings.element;
}
var embedScene = (host, styles, scene) => embed(host, styles, scene, (root) => new Slide(root, () => {
}, scene.data));
function showMixer({ styles, mixer: payload }) {
  const host = document.querySelector("#mixer .view");
  const send = ({ type, key: key2, value }) => {
    if (type === "view" && key2 === "by") mixer.update({ ...payload.data, by: value }, payload.bulk, false);
  };
  const mixer = embed(host, styles, payload, (root) => {
    const view = new Mixer(root, send);
    view.store.replays = false;
    return view;
  });
  host.after(settingsOf(mixer, payload.command));
  const weights = new Set(payload.data.panel.terms.map((term) => term.name));
  const { store, panel } = mixer;
  onEveryMove(store, () => {
    const isRescaled = store.moved.some((name) => !weights.has(name) && store.knobs.get(name).live);
    panel.element.classList.toggle("rescaled", isRescaled);
    panel.element.classList.toggle("outdated", isRescaled || store.reshaped);
  });
  return mixer;
}
function showReplays({ styles, replays }, mixer) {
  const tabs = everyOf("#replays .tabs button");
  let slide;
  const open = (index) => {
    slide?.destroy();
    const host = h("div", { class: "view alone" });
    document.querySelector("#replays .replay").replaceChildren(host);
    slide = embedScene(host, styles, replays[index]);
    slide.store.local = mixer.store.local;
    slide.store.onChange();
    tabs.forEach((tab, at) => tab.ariaPressed = at === index);
  };
  tabs.forEach((tab, index) => tab.addEventListener("click", () => open(index)));
  for (const button of everyOf("#compare [data-replay]"))
    button.addEventListener("click", () => {
      open(replays.findIndex(({ tab }) => tab === button.dataset.replay));
      document.getElementById("replays").scrollIntoView();
    });
  open(0);
  onEveryMove(mixer.store, () => slide.store.onChange());
}
async function showFigures({ figures }) {
  document.body.append(h("script", null, await inflated("report-plotly").text()));
  const ink = "#7b8090";
  const clear = "rgba(0,0,0,0)";
  const drawn2 = everyOf(".plotly-figure").map(async (element, index) => {
    const { data, layout } = figures[index];
    const axis = { automargin: true, gridcolor: "#8884", zerolinecolor: "#8888" };
    element.replaceChildren();
    const font = { family: getComputedStyle(element).fontFamily, size: 14, color: ink };
    const themed = { ...layout, font, paper_bgcolor: clear, plot_bgcolor: clear };
    for (const name of ["xaxis", "yaxis"]) themed[name] = { ...layout[name], ...axis };
    const bars = data.map((trace) => ({ ...trace, cliponaxis: false }));
    const [low, high] = layout.xaxis.range;
    const falls = bars[0].x.some((value) => value < 0);
    if (falls && element.clientWidth < 480) themed.xaxis.range = [low - 0.35 * (high - low), high];
    await Plotly.newPlot(element, bars, themed, { staticPlot: true, responsive: true });
  });
  await Promise.all(drawn2);
}
function fitToPaper(printing) {
  document.body.classList.toggle("paper", printing);
  for (const host of everyOf(".view")) {
    const { view } = host.shadowRoot.lastElementChild;
    host.classList.toggle("paper", printing);
    view.player?.draw();
    view.draw();
  }
  for (const element of everyOf(".js-plotly-plot"))
    Plotly.relayout(element, { width: printing ? element.clientWidth : null });
}
async function start() {
  const report = unpack(new Uint8Array(await inflated("report-data").arrayBuffer()));
  document.body.classList.add("running");
  everyOf("#story .view").forEach((host, index) => {
    const scene = report.scenes[index];
    const slide = embedScene(host, report.styles, scene);
    const summary = h("summary", null, `The command${scene.commands.length > 1 ? "s" : ""} for this scene`);
    const lines = scene.commands.map((command) => settingsOf(command.follows ? slide : { store: fixed2() }, command));
    const folded2 = h("details", { class: "command" }, summary, lines);
    host.after(folded2);
    onEveryMove(slide.store, () => folded2.open ||= slide.store.moved.length > 0);
  });
  const mixer = showMixer(report);
  if (report.replays.length) showReplays(report, mixer);
  addEventListener("beforeprint", () => fitToPaper(true));
  addEventListener("afterprint", () => fitToPaper(false));
  await showFigures(report);
  document.body.dataset.ready = "true";
}
start();

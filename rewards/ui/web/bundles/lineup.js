// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/acting/outbox.js
var BEFORE_ACTION = "reward-desk-before-action";
var RESEND_MS = 3e3;
var AT_WORK = "[data-test-script-state=running]";
var Outbox = class {
  /** @type {Entry[]} Those that Python has yet to answer. */
  entries = [];
  count = 0;
  attempts = 0;
  session = "";
  /** @type {(value: object) => void} */
  deliver = () => {
  };
  /** @type {(() => void) | null} */
  whenEmpty = null;
  /** @type {number | undefined} */
  timer;
  /**
   * @param {string} offer What is acted on. With none, the entry only asks for a receipt.
   * @param {object} [action] What a view asks for.
   * @returns {number} The entry's number.
   */
  post(offer, action) {
    dispatchEvent(new Event(BEFORE_ACTION));
    this.entries.push({ number: ++this.count, offer, action });
    this.send();
    return this.count;
  }
  send() {
    this.deliver({ session: this.session, entries: this.entries, attempt: ++this.attempts });
    clearInterval(this.timer);
    this.timer = setInterval(() => document.querySelector(AT_WORK) || this.send(), RESEND_MS);
  }
  /** @param {Receipt} receipt */
  receive({ session, done }) {
    const isNewSession = session !== this.session;
    this.session = session;
    if (isNewSession && this.count) return void this.post("");
    this.entries = this.entries.filter((entry) => entry.number > done);
    if (this.entries.length) return;
    clearInterval(this.timer);
    const waiting = this.whenEmpty;
    this.whenEmpty = null;
    waiting?.();
  }
};
function outbox() {
  const shared = (
    /** @type {{ rewardDeskOutbox?: Outbox }} */
    globalThis
  );
  return shared.rewardDeskOutbox ??= new Outbox();
}

// rewards/ui/web/unpack.js
function unpack(bytes) {
  const end = 4 + new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const numbers = new Float64Array(bytes.slice(end).buffer);
  const array = ({ $floats, ...rest }) => Object.assign(numbers.subarray(...$floats), rest);
  const withArrays = (_, it) => Array.isArray(it?.$floats) ? array(it) : it;
  return JSON.parse(new TextDecoder().decode(bytes.subarray(4, end)), withArrays);
}

// rewards/ui/web/drag/fetching.js
function recipesAt(address) {
  return {
    basis: address,
    async get(knobs) {
      const response = await fetch(`${address}?${new URLSearchParams(knobs.map((name) => ["knob", name]))}`);
      if (!response.ok) throw new Error(`The server has no recipe: ${response.status}`);
      return response.status === 204 ? null : unpack(new Uint8Array(await response.arrayBuffer()));
    }
  };
}

// rewards/ui/web/adapter.js
var MIN_HEIGHT = 600;
var markAhead = (isAhead) => document.documentElement.toggleAttribute("data-knobs-ahead", isAhead);
var Link = class {
  constructor(View, parent) {
    this.root = parent.appendChild(document.createElement("div"));
    this.view = this.root.view = new View(this.root, (action) => this.send(action));
    this.waiting = null;
    this.sent = 0;
    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    addEventListener("reward-desk-bulk", () => this.deliver(), options);
    addEventListener(BEFORE_ACTION, () => this.flush(), options);
    addEventListener("resize", () => this.fit(), options);
    this.root.addEventListener("knobs-ahead", (event) => markAhead(event.detail), options);
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe((parent.host ?? parent).closest("[data-testid=stMainBlockContainer]") ?? document.body);
  }
  /** An action names what the view showed. A drag keeps to what it began on, and goes at the server's pace. */
  send(action) {
    const goesOn = action.gesture && action.gesture === this.last?.action.gesture && action.type === "set";
    if (!goesOn) this.flush();
    this.waiting = this.last = { target: goesOn ? this.last.target : this.data.target, action };
    if (!goesOn || this.answered) this.flush();
  }
  get answered() {
    return this.data.applied >= this.sent;
  }
  flush() {
    if (!this.waiting) return;
    const { target, action } = this.waiting;
    this.waiting = null;
    this.sent = outbox().post(target, action);
  }
  receive(data) {
    const focused = this.root.getRootNode().activeElement;
    if (data.target !== this.data?.target && focused?.matches("input.number")) focused.blur();
    const { panel } = data.scene ?? data;
    if (panel && data.recipes) panel.recipes = recipesAt(data.recipes);
    this.data = data;
    this.deliver();
  }
  deliver() {
    const bulk = globalThis.rewardDeskBulks?.get(this.data?.bulk)?.bulk;
    if (!bulk) return;
    if (this.answered) this.flush();
    this.fit();
    this.view.update(this.data, bulk, this.answered);
  }
  fit() {
    if (this.data?.height) return this.root.style.setProperty("--height", `${this.data.height}px`);
    const scrolled = document.querySelector("[data-testid=stMain]")?.scrollTop ?? 0;
    const room = innerHeight - this.root.getBoundingClientRect().top - scrolled - 14;
    this.root.style.setProperty("--height", `${Math.max(this.view.minHeight ?? MIN_HEIGHT, Math.floor(room))}px`);
  }
  close() {
    this.flush();
    this.listeners.abort();
    markAhead(false);
    this.observer.disconnect();
    this.view.destroy();
    this.root.remove();
  }
};
var adapt = (View) => ({ data, parentElement }) => {
  const link = parentElement.link ??= new Link(View, parentElement);
  link.receive(data);
  return () => {
    link.close();
    delete parentElement.link;
  };
};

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
  select.replaceChildren(...options.map(([key, label2]) => h("option", { value: key }, label2)));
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
var SHAPES = {
  circle: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`,
  square: (r) => `m${-0.9 * r} ${-0.9 * r}h${1.8 * r}v${1.8 * r}h${-1.8 * r}z`,
  up: (r) => `m0 ${-1.2 * r}l${1.15 * r} ${2 * r}h${-2.3 * r}z`,
  diamond: (r) => `m0 ${-1.3 * r}l${1.3 * r} ${1.3 * r}l${-1.3 * r} ${1.3 * r}l${-1.3 * r} ${-1.3 * r}z`,
  down: (r) => `m0 ${1.2 * r}l${1.15 * r} ${-2 * r}h${-2.3 * r}z`
};
var SHAPE_NAMES = Object.keys(SHAPES);
SHAPES.band = (r) => SHAPES.square(1.6 * r);
var shortened = (text, pixels) => {
  const most = Math.max(4, Math.floor(pixels / 6.3));
  return text.length > most ? `${text.slice(0, most - 1)}\u2026` : text;
};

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

// rewards/ui/web/ceiling_chart.js
var bandOf = (bands, value) => bands.findLast(([, start]) => start === null || value >= start - 1e-9)?.[0];
function bandedAmount(bands, value, format = amount) {
  const agrees = (text) => bandOf(bands, +text.replaceAll("\u2212", "-").replaceAll(",", "")) === bandOf(bands, value);
  const longer = range(12).map((more) => String(+value.toPrecision(4 + more)).replace("-", "\u2212"));
  return [format(value), ...longer].find(agrees) ?? format(value);
}

// rewards/ui/web/figures/columns.js
function decimalsOf(values) {
  const known = Array.from(values).filter(Number.isFinite);
  const largest = known.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  if (largest >= 1e9 || largest >= 1e-12 && largest < 1e-4) return null;
  if (largest >= 1e3 || known.every((value) => Math.abs(value - Math.round(value)) < 1e-12)) return 0;
  return largest >= 100 ? 1 : Math.max(2, 2 - Math.floor(Math.log10(largest)));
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
    const [low, high] = [Infinity, -Infinity].map((start) => new Float64Array(this.count).fill(start));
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
    const std = squares.map((sum, set) => size[set] > 1 ? Math.sqrt(sum / (size[set] - 1)) : NaN);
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
    const longest = this.starts.reduce((most, start, at) => Math.max(most, at && start - this.starts[at - 1]), 0);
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
        return [feature.column, this.#summed(feature).map((sum, episode) => sum - before[episode])];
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
    sums.forEach((sum, member) => feature.sums[pools.indices[member]] += sum * pools.shares[member]);
    return feature.sums;
  }
};
function denseSums(values, starts, discounts) {
  const sums = new Float64Array(starts.length - 1);
  const mask = spread(values);
  for (let episode = 0; episode < sums.length; episode++) {
    const start = starts[episode];
    const length = starts[episode + 1] - start;
    let sum = 0;
    for (let step = 0; step < length; step++) sum += values[start + step & mask] * discounts[step];
    sums[episode] = sum;
  }
  return sums;
}
function sparseSums(values, rows, starts, discounts) {
  const sums = new Float64Array(starts.length - 1);
  const mask = spread(values);
  for (let episode = 0, at = 0; episode < sums.length; episode++) {
    const start = starts[episode];
    const end = starts[episode + 1];
    let sum = 0;
    for (; at < rows.length && rows[at] < end; at++) sum += values[at & mask] * discounts[rows[at] - start];
    sums[episode] = sum;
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
    const key = JSON.stringify(confirmed);
    if (this.latest?.key !== key) {
      this.latest = { key, recipe: new Recipe({ ...recipe, values: { ...recipe.values, ...confirmed } }) };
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
  moveMeans(matrix, { key, constant }, { counts, isExact }) {
    const { episodes, rows } = this.prepared.answer.means[key] ?? { episodes: [], rows: [] };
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
      let sum = 0;
      for (let column = 0; column < width; column++) sum += matrix[row3 * width + column] * coefficients[column];
      result[row3] = sum;
    }
    return result;
  }
  byTerm(matrix, row3, coefficients) {
    matrix = this.current(matrix);
    const result = new Float64Array(this.panel.terms.length);
    const start = row3 * coefficients.length;
    this.panel.model.columns.forEach((term, column) => result[term] += matrix[start + column] * coefficients[column]);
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
      `used ${whole(table.rows.reduce((sum, row3) => sum + row3.count, table.otherwise.count))}\xD7 \xB7 drag the steps`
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
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const section of this.sections) {
      const brief = !words.length && !this.inFull.has(section.key);
      const changed = (name) => this.store.value(name) !== this.store.knobs.get(name).base;
      for (const item of section.items) {
        const text = `${section.label} ${item.text}`.toLowerCase();
        const skipped = brief && item.minor && !item.knobs.some(changed);
        item.element.hidden = skipped || !words.every((word) => text.includes(word));
      }
      const left = section.items.filter((item) => item.element.hidden).length;
      section.more.hidden = words.length || (brief ? !left : !section.items.some((item) => item.minor));
      setText(section.more, brief ? `Show ${plural(left, "smaller term")}` : "Show only the largest");
      const hasBounds = section.index === null && this.store.panel.bounds.some((it) => it !== null);
      section.element.hidden = left === section.items.length && !(hasBounds && !words.length);
      section.body.hidden = !words.length && this.isFolded(section);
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
    const total2 = sizes.reduce((sum, size) => sum + size, 0) || 1;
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
  card({ name, words, signals, cut }) {
    const [rank, push, band] = [h("b", { class: "rank" }), h("b", { class: "push" }), h("span", { class: "quiet" })];
    const fall = svg("svg", { width: FALL.width, role: "img", "aria-label": "Its terms, adding up to its reward" });
    const runs = words?.flatMap(([kind, text2]) => [h({ same: "bdi", new: "ins", gone: "del" }[kind], null, text2), " "]);
    const text = words && h("p", { class: "text" }, words.length ? runs : h("i", null, "Empty."));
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
    const { pushes, state, proviso: proviso2 } = pushesNow(store, data, bulk, coefficients);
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
      if (!pushes) return setText(push, "");
      const [now, was, counted] = pushes[at];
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
    const largest = new Set(paid.toSorted((a, b) => Math.abs(b.value) - Math.abs(a.value)).slice(0, FALL.most));
    let level = 0;
    const steps = paid.filter((it) => largest.has(it)).map((it) => ({ ...it, from: (level += it.value) - it.value }));
    const rest = paid.length > FALL.most ? [{ name: "Others", color: "var(--edge)", from: level, value: total2 - level }] : [];
    return [...steps, ...rest, { name: "Reward", color: "var(--soft)", from: 0, value: total2, strong: true }];
  }
  bar({ name, color, from, value, strong }, row3, x, format) {
    const y = row3 * FALL.row;
    const [start, end] = extent([x(from), x(from + value)]);
    return [
      label(0, y + 13, shortened(name, FALL.names), { class: strong ? "value" : "tick" }),
      svg("line", { class: "zero", x1: x(0), x2: x(0), y1: y, y2: y + FALL.row }),
      svg("rect", {
        x: start,
        y: y + 3,
        width: Math.max(1, end - start),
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

// rewards/ui/web/entries/lineup.js
var lineup_default = adapt(Lineup);
export {
  lineup_default as default
};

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
var swatch = (color) => h("span", { class: "swatch", style: `background:${color}` });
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
var grouped = new Intl.NumberFormat("en-US");
var clamp = (value, low, high) => Math.min(Math.max(value, low), high);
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
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((it) => it * power >= rough * 0.999) * power;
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
function marksPath(shape, points, radius) {
  const outline = SHAPES[shape](radius);
  return points.map(([x, y]) => `M${Math.round(10 * x) / 10} ${Math.round(10 * y) / 10}${outline}`).join("");
}
var mark = (shape, x, y, radius, attributes) => svg("path", { d: marksPath(shape, [[x, y]], radius), ...attributes });
var markKey = (shape, attributes) => svg("svg", { class: "key", viewBox: "0 0 14 14" }, mark(shape, 7, 7, 4.2, attributes));
var shortened = (text, pixels) => {
  const most = Math.max(4, Math.floor(pixels / 6.3));
  return text.length > most ? `${text.slice(0, most - 1)}\u2026` : text;
};

// rewards/ui/web/figures/names.js
var LONG = 28;
function distinctive(names) {
  const long = [...new Set(names)].filter((name) => name.length > LONG).map((name) => name.split(" "));
  if (long.length < 2) return names;
  const shared = new Set(long[0].filter((word) => long.every((words) => words.includes(word))));
  if (!shared.size) return names;
  const short = names.map((name) => {
    if (name.length <= LONG) return name;
    const words = name.split(" ");
    const isOwnNumber = (word = "") => !shared.has(word) && /^[-.]?\d/.test(word);
    const own = words.filter((word, at) => !shared.has(word) || isOwnNumber(words[at + 1]));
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
var groupColor = (group) => GROUP_COLORS[group % GROUP_COLORS.length];

// rewards/ui/web/fit/plots.js
var REACH = 14;
var boxIn = ({ width, height }) => ({ left: 62, right: width - 14, top: 8, bottom: height - 36 });
var beforeAndAfter = () => [
  [markKey("circle", { class: "before" }), "Before"],
  [markKey("circle", { class: "after" }), "After"]
];
var outcome = {
  legend: beforeAndAfter,
  draw({ title, sample, outcome: outcome2, before, after }, size) {
    const { left, right, top, bottom } = boxIn(size);
    const x = linear(padded(extent(outcome2)), [left, right]);
    const y = linear(padded(extent(before, after)), [bottom, top]);
    const [was, now] = [before, after].map((returns) => Array.from(returns, (value, at) => [x(outcome2[at]), y(value)]));
    return {
      description: `Each episode's return before and after the fit, over ${title}`,
      shapes: [
        bottomAxis(x, top, bottom, shortened(title, right - left - 6 * sample.length) + sample),
        leftAxis(y, left, right, "Return"),
        svg("path", { class: "before crowd", d: marksPath("circle", was, 2.2) }),
        svg("path", { class: "after crowd", d: marksPath("circle", now, 2.6) })
      ],
      find(across, up) {
        const distances = [...was, ...now].map((point) => Math.hypot(point[0] - across, point[1] - up));
        const nearest = Math.min(...distances);
        if (nearest > REACH) return null;
        const at = distances.indexOf(nearest) % outcome2.length;
        return { title: `${title}: ${amount(outcome2[at])}`, rows: returnRows(before[at], after[at]) };
      }
    };
  }
};
var policies = {
  legend: beforeAndAfter,
  draw({ names, before, after }, size) {
    const { right, top, bottom } = boxIn(size);
    const left = Math.min(0.4 * size.width, 6.5 * Math.max(...names.map((name) => name.length)) + 16);
    const x = linear(padded(extent(before, after), 0.08), [left, right]);
    const pitch = (bottom - top) / names.length;
    const rows = toldApart(distinctive(names), left - 8).map((name, at) => {
      const y = top + (at + 0.5) * pitch;
      return [
        label(left - 8, y + 4, name, { "text-anchor": "end" }),
        svg("path", { class: "before", d: `M${x(before[at])} ${y}H${x(after[at])}` }),
        mark("circle", x(before[at]), y, 4.5, { class: "before" }),
        mark("circle", x(after[at]), y, 5, { class: "after" })
      ];
    });
    return {
      description: `Mean return before and after the fit, best paid first: ${names.join(", ")}`,
      shapes: [bottomAxis(x, top, bottom, "Mean return"), rows],
      find(_, up) {
        const at = Math.floor((up - top) / pitch);
        return at in names ? { title: names[at], rows: returnRows(before[at], after[at]) } : null;
      }
    };
  }
};
var winners = {
  legend: ({ regions }) => [
    ...regions.map((it) => (
      /** @type {[Element, string]} */
      [markKey("band", paintOf(it)), it.name]
    )),
    [markKey("circle", { class: "now" }), "Now"]
  ],
  draw({ winners: winners2, regions, xs, ys, now, titles }, size) {
    const { left, right, top, bottom } = boxIn(size);
    const x = linear(padded(extent(xs), 0), [left, right]);
    const y = linear(padded(extent(ys), 0), [bottom, top]);
    const [width, height] = [(right - left) / xs.length, (bottom - top) / ys.length];
    const cellsToPixels = `translate(${left} ${bottom}) scale(${width} ${-height})`;
    const names = regions.map(({ name, middle }) => {
      if (!middle) return null;
      return label(x(xs[middle[1]]), y(ys[middle[0]]) + 4, shortened(name, 200), {
        class: "value",
        "text-anchor": "middle"
      });
    });
    return {
      description: `The best-paid policy over ${titles.join(" and ")}: ${regions.map((it) => it.name).join(", ")}`,
      shapes: [
        bottomAxis(x, bottom, bottom, shortened(titles[0], right - left)),
        leftAxis(y, left, left, shortened(titles[1], bottom - top)),
        regions.map(
          (it) => svg("path", { ...paintOf(it), transform: cellsToPixels, d: cellsPath(winners2, xs.length, it.policy) })
        ),
        names,
        mark("circle", x(now[0]), y(now[1]), 5.5, { class: "now" })
      ],
      find(across, up) {
        if (across !== clamp(across, left, right) || up !== clamp(up, top, bottom)) return null;
        const column = Math.min(Math.floor((across - left) / width), xs.length - 1);
        const row = Math.min(Math.floor((bottom - up) / height), ys.length - 1);
        const region = regions.find((it) => it.policy === winners2[row * xs.length + column]);
        const rows = [xs[column], ys[row]].map((value, axis) => [titles[axis], amount(value)]);
        return region ? { title: region.name, rows } : null;
      }
    };
  }
};
var returnRows = (before, after) => [
  ["Before", amount(before)],
  ["After", amount(after)]
];
var paintOf = ({ isTie, policy }) => isTie ? { class: "region tie" } : { class: "region", fill: groupColor(policy) };
function cellsPath(cells, columns, value) {
  let path = "";
  for (let row = 0; row < cells.length / columns; row++) {
    const line = cells.subarray(row * columns, (row + 1) * columns);
    for (let start = line.indexOf(value), end; start >= 0; start = line.indexOf(value, end)) {
      end = start;
      while (line[end] === value) end++;
      path += `M${start} ${row}H${end}v1H${start}z`;
    }
  }
  return path;
}

// rewards/ui/web/fit/fit_chart.js
var PLOTS = { outcome, policies, winners };
var FitChart = class {
  /** @type {Drawing | null} */
  drawing = null;
  /** @type {{ kind: keyof typeof PLOTS, bulk: any } | null} */
  shown = null;
  size = { width: 0, height: 0 };
  settled = false;
  /** @param {HTMLElement} root */
  constructor(root) {
    root.className = "desk fit-chart";
    this.plot = svg("svg", {
      role: "img",
      onpointermove: (event) => this.hover(event),
      onpointerleave: () => this.tooltip.hide()
    });
    this.legend = h("div", { class: "legend" });
    const box = h("div", { class: "plot" }, this.plot);
    root.append(box, this.legend);
    this.tooltip = new Tooltip(root);
    this.observer = new ResizeObserver(([{ contentRect }]) => {
      this.size = contentRect;
      this.drawPlot();
    });
    this.observer.observe(box);
  }
  /**
   * @param {{ kind: keyof typeof PLOTS }} data
   * @param {any} bulk
   * @param {boolean} settled
   */
  update({ kind }, bulk, settled) {
    this.settled = settled;
    if (bulk === this.shown?.bulk) return;
    this.shown = { kind, bulk };
    const entries = PLOTS[kind].legend(bulk);
    this.legend.replaceChildren(...entries.map(([symbol, text]) => h("span", null, symbol, text)));
    this.drawPlot();
  }
  drawPlot() {
    if (!this.shown || !this.size.width) return;
    this.drawing = PLOTS[this.shown.kind].draw(this.shown.bulk, this.size);
    this.plot.replaceChildren(...this.drawing.shapes.flat(Infinity).filter(Boolean));
    this.plot.ariaLabel = this.drawing.description;
  }
  /** @param {PointerEvent} event */
  hover(event) {
    const { left, top } = this.plot.getBoundingClientRect();
    const found = this.drawing?.find(event.clientX - left, event.clientY - top);
    if (found) this.tooltip.show(event, found.title, found.rows);
    else this.tooltip.hide();
  }
  destroy() {
    this.observer.disconnect();
  }
};

// rewards/ui/web/entries/fit_chart.js
var fit_chart_default = adapt(FitChart);
export {
  fit_chart_default as default
};

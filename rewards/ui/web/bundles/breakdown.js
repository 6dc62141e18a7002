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
function patch(parent, children) {
  const present = [...parent.childNodes];
  children.forEach((child, at) => {
    const old = present[at];
    if (!old) parent.append(child);
    else if (old.isEqualNode(child)) return;
    else if (old.nodeName !== child.nodeName) old.replaceWith(child);
    else if (old.nodeType === Node.TEXT_NODE) old.data = child.data;
    else {
      for (const name of old.getAttributeNames()) if (!child.hasAttribute(name)) old.removeAttribute(name);
      for (const name of child.getAttributeNames()) {
        const value = child.getAttribute(name);
        if (old.getAttribute(name) !== value) old.setAttribute(name, value);
      }
      patch(old, [...child.childNodes]);
    }
  });
  for (const extra of present.slice(children.length)) extra.remove();
}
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
var percent = (share2) => share2 > 0 && share2 < 5e-3 ? "<1%" : `${fixed(100 * share2, 0)}%`;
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

// rewards/ui/web/ranking.js
var TOLERANCE = 1e-9;
var knownOrders = /* @__PURE__ */ new WeakMap();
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
  for (let row2 = 0; row2 < result.length; row2++) {
    result[row2] = sets.of[row2] < 0 ? NaN : values[row2] / (std[sets.of[row2]] + EPSILON);
  }
  return result;
}
var normalised = (values, sets) => scaled(sets.centred(values), values, sets);
function leads(returns, groups) {
  const { size } = groups.moments(returns);
  return groups.centred(returns).map((lead, row2) => {
    const members = groups.of[row2] < 0 ? 0 : size[groups.of[row2]];
    return members > 1 ? lead * members / (members - 1) : NaN;
  });
}
function normalisedSum(terms, groups) {
  const sums = new Float64Array(groups.of.length);
  for (const { weight, unweighted } of terms) {
    const scores = normalised(unweighted, groups);
    for (let row2 = 0; row2 < sums.length; row2++) sums[row2] += weight * scores[row2] || 0;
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
    for (let row2 = 0; row2 < codes.length; row2++) {
      this.of[row2] = counts(row2) ? codes[row2] : -1;
      this.count = Math.max(this.count, codes[row2] + 1);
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
    for (let row2 = 0; row2 < values.length; row2++) {
      const set = this.of[row2];
      const value = values[row2];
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
    for (let row2 = 0; row2 < result.length; row2++)
      result[row2] = this.of[row2] < 0 ? NaN : values[row2] - mean[this.of[row2]];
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
    this.unknown = new Set(known ? cluster.filter((_, row2) => !known[row2]) : []);
    this.isSample = cohort.isSample || this.unknown.size > 0;
    const counts = (row2) => counted[row2] === 1 && !this.unknown.has(cluster[row2]);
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
      for (let row2 = 0; row2 < unweighted.length; row2++) unweighted[row2] += factor * features[row2 * width + column];
    });
    for (let row2 = 0; row2 < unweighted.length; row2++) if (absent?.[row2 * terms.length + term]) unweighted[row2] = NaN;
    return [{ weight, unweighted }];
  });
}
function proviso(store, cohort, standing) {
  const until = store.panel.offline ? "" : " for now";
  if (standing.isSample) return `On a sample${until}.`;
  const isGated = cohort.gates.some((name) => store.moved.includes(name));
  return isGated ? `Inexact${until} where a term is missing.` : "";
}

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
function padded([low, high], share2 = 0.05) {
  const flat = high - low <= 1e-12 * Math.max(1, Math.abs(high));
  const room = flat ? Math.abs(high) * 0.1 || 1 : (high - low) * share2;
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
    const share2 = clamp(
      (event.clientX - this.element.getBoundingClientRect().left - x.from) / (x.to - x.from),
      0,
      0.9999
    );
    const value = curve.y[Math.round(share2 * (curve.y.length - 1))];
    const rows = [
      ["Pays", amount((value ?? NaN) * this.weight)],
      ["Steps near here", whole(curve.histogram[Math.floor(share2 * curve.histogram.length)])]
    ];
    tooltip.show(event, `${curve.label}: ${amount(curve.low + share2 * (curve.high - curve.low))}`, rows, curve.about);
  }
};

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
  const quotient = (x - rest) / y - +(rest !== 0 && rest < 0 !== y < 0);
  return quotient === 0 ? 0 * (x / y) : Math.round(quotient);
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
  rows.forEach((row2, at) => result[row2] = values[at & spread(values)]);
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
    if (source.kind === "means") for (const row2 of members?.rows ?? []) counts[row2]++;
    else counts.forEach((_, row2) => counts[row2] = +(indices[source.kind === "episodes" ? row2 : 0] >= 0));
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
      for (let row2 = 0; row2 < indices.length; row2++) {
        if (indices[row2] >= 0) matrix[row2 * width + column] = sums[indices[row2]];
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
      counts.forEach((count, row2) => {
        const cell = row2 * this.width + column;
        if (count) matrix[cell] += moves[row2] / count - (lost && lost * (matrix[cell] - olds[row2] / count));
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
        for (let row2 = 0; row2 * width < matrix.length; row2++) matrix[row2 * width + column] = values[first + step + row2];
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
    for (let row2 = 0; row2 < count; row2++) {
      let sum = 0;
      for (let column = 0; column < width; column++) sum += matrix[row2 * width + column] * coefficients[column];
      result[row2] = sum;
    }
    return result;
  }
  byTerm(matrix, row2, coefficients) {
    matrix = this.current(matrix);
    const result = new Float64Array(this.panel.terms.length);
    const start = row2 * coefficients.length;
    this.panel.model.columns.forEach((term, column) => result[term] += matrix[start + column] * coefficients[column]);
    return result;
  }
  byBucket(matrix, row2, coefficients) {
    const result = new Float64Array(this.panel.buckets.length);
    this.byTerm(matrix, row2, coefficients).forEach((value, term) => result[this.panel.terms[term].bucket] += value);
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
    const share2 = (at) => clamp((at - knob.min) / (knob.max - knob.min), 0, 1);
    Object.assign(this.slider, { min: knob.min, max: knob.max, step: knob.step, value, ariaLabel: knob.label });
    this.slider.ariaValueText = exact(value);
    if (!this.typing) this.field.value = exact(value);
    this.field.ariaLabel = `${knob.label}, typed`;
    this.slider.disabled = this.field.disabled = knob.locked;
    this.reset.disabled = !changed || knob.locked;
    this.reset.title = this.reset.ariaLabel = `Reset ${knob.label} to ${exact(knob.base ?? 0)}`;
    this.mark.hidden = knob.base === null;
    this.mark.style.setProperty("--at", share2(knob.base));
    const name = knob.locked ? "Locked in the spec" : `Name in the spec: ${this.name}`;
    this.element.title = [name, this.drawHolds(knob, value, share2)].filter(Boolean).join("\n");
    this.element.classList.toggle("changed", changed);
    this.element.classList.toggle("moved", value !== knob.value);
    this.element.classList.toggle("beyond", value < knob.min || value > knob.max);
  }
  /** Marks the range in which the order of policies holds, and gives it in words. */
  drawHolds({ holds, min, max }, value, share2) {
    this.band.hidden = !holds;
    this.slider.ariaDescription = null;
    if (!holds) return null;
    const [low, high] = [holds[0]?.[0] ?? -Infinity, holds[1]?.[0] ?? Infinity];
    this.band.style.cssText = `--from:${share2(low)};--to:${share2(high)}`;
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
  const thresholds = rows.map((row2) => valueOf(row2.threshold));
  const edges = [-Infinity, ...Float64Array.from(new Set(thresholds)).sort(), Infinity];
  const ends = edges.flatMap((edge) => Number.isFinite(edge) ? [edge, edge] : [edge]);
  const inside = Float64Array.from(ends.slice(1), (high, at) => rows.length ? ends[at] / 2 + high / 2 : 0);
  const matches = new Float64Array(inside.length);
  const steps = { starts: Uint32Array.of(0, inside.length), runOrder: null };
  const comparisons = rows.map((row2) => row2.op);
  OPERATIONS.row(matches, [inside, ...thresholds.map((it) => Float64Array.of(it))], steps, comparisons);
  const stairs = [];
  matches.forEach((row2, at) => {
    const last = stairs.at(-1);
    if (last?.row === row2) last.high = ends[at + 1];
    else stairs.push({ low: ends[at], high: ends[at + 1], row: row2 });
  });
  const knobAt = (edge) => rows[thresholds.indexOf(edge)]?.threshold ?? null;
  return stairs.map(({ low, high, row: row2 }) => ({
    from: knobAt(low),
    to: knobAt(high),
    value: (rows[row2] ?? otherwise).value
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
    const row2 = [...this.table.rows, this.table.otherwise].find((it) => it.value === knob || it.threshold === knob);
    const rows = [
      ["Now", exact(this.store.value(knob))],
      ["Times matched", whole(row2.count)]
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
    const values = [...table.rows, table.otherwise].map((row2) => store.value(row2.value));
    const state = [width, values, table.rows.map((row2) => store.value(row2.threshold))].join();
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
      const text = whole([...table.rows, table.otherwise].find((row2) => row2.value === steps[index].value).count);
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
    this.lines = table.rows.map((row2, index) => this.line(row2, index, table.rows.length, knob));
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
  line(row2, index, count, knob) {
    const focus = (part) => ({ "data-focus": `${part} ${this.name} ${row2.id}` });
    const once = { "data-once": "" };
    const move = (to) => to >= 0 && to < count && this.edit("move", { row: row2.id, to });
    const onchange = () => this.edit("compare", { row: row2.id, op: comparison.value });
    const comparison = h("select", { "aria-label": `Comparison of row ${index + 1}`, onchange, ...focus("op") });
    setOptions(comparison, COMPARISONS, row2.op);
    return h(
      "div",
      { class: "tier", "data-row": row2.id },
      comparison,
      knob(row2.threshold),
      knob(row2.value),
      h("span", { class: "count" }),
      h(
        "span",
        { class: "tools" },
        iconButton("up", `Move row ${index + 1} up`, () => move(index - 1), { ...once, ...focus("up") }),
        iconButton("down", `Move row ${index + 1} down`, () => move(index + 1), { ...once, ...focus("down") }),
        iconButton("close", `Remove row ${index + 1}`, () => this.edit("remove", { row: row2.id }), once)
      ),
      h("span", { class: "never", hidden: true }, "Can never match: the rows above take everything that it would.")
    );
  }
  draw(table) {
    this.staircase.draw(table);
    if (table === this.table) return;
    const never = table.rows.filter((row2) => !row2.reachable).length;
    if (never && !this.warning.textContent) this.rows.open = true;
    setText(this.warning, never ? `${never} can never match` : "");
    setText(
      this.tally,
      `used ${whole(table.rows.reduce((sum, row2) => sum + row2.count, table.otherwise.count))}\xD7 \xB7 drag the steps`
    );
    this.table = table;
    [...table.rows, table.otherwise].forEach((row2, index) => {
      const line = this.lines[index];
      setText(line.querySelector(".count"), whole(row2.count));
      line.classList.toggle("unreachable", row2.reachable === false);
      line.querySelector(".never")?.toggleAttribute("hidden", row2.reachable);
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
      tables.map((it) => [it.label, it.rows.map((row2) => [row2.id, row2.op])])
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
    const row2 = { index, facts: h("span", { class: "facts" }) };
    const formula = [term.formula === "1" && term.when ? null : term.formula, term.when && `when ${term.when}`].filter(Boolean).join("  ");
    const name = h("span", { class: "term-name", title: term.about ?? term.label }, term.label);
    const code = h(
      formula ? "code" : "span",
      { class: "formula", title: formula || term.about },
      formula || term.about
    );
    row2.caution = h("p", { class: "caution" });
    const toggle = () => {
      this.curves.set(term.name, row2.holder.hidden);
      row2.holder.hidden = !row2.holder.hidden;
      this.draw();
    };
    if (term.curve) {
      row2.curve = new Curve(this.tooltip, this.store.panel.buckets[term.bucket].color);
      const telling = this.withCurves && !term.curve.straight && this.store.panel.terms.length <= SHORT_SPEC;
      const open = this.curves.get(term.name) ?? telling;
      row2.holder = h("div", { hidden: !open }, row2.curve.element);
    }
    row2.element = h(
      "div",
      { class: "term", "data-term": term.name },
      h(
        "div",
        { class: "caption" },
        !section.alone && name,
        code,
        row2.facts,
        term.curve && iconButton("response", `Response curve of ${term.label}`, toggle)
      ),
      term.weighted && h("div", { class: "weight" }, h("span", null, "Weight"), this.knob(term.name)),
      row2.caution,
      row2.holder,
      params.map((param) => h("div", { class: "nested" }, this.param(param)))
    );
    this.rows.push(row2);
    const labels = params.map((param) => `${param} ${this.store.knobs.get(param).label}`);
    return {
      text: [term.name, term.label, formula, ...labels].join(" "),
      element: row2.element,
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
    const { element } = this.rows.find((row2) => row2.index === index) ?? {};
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
    for (const row2 of this.rows) row2.element.classList.toggle("paying", isPaying(row2.index));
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
    const total = sizes.reduce((sum, size) => sum + size, 0) || 1;
    for (const row2 of this.rows) {
      const { index, facts, caution, curve, holder } = row2;
      const { fired, name } = terms[index];
      holder?.classList.toggle("stale", terms[index].curve?.knobs.some((it) => reshaping.includes(it)) ?? false);
      if (curve && !holder.hidden) curve.draw(terms[index].curve, store.value(name), store.knobs.get(name).base);
      if (!store.held) setText(caution, terms[index].caution ?? "");
      const share2 = percent(sizes[index] / total);
      if (dragging && share2 === row2.share) continue;
      row2.share = share2;
      setText(facts, fired ? `${whole(fired)}\xD7 \xB7 ${share2}` : partial ? "not paid here" : "never fires");
      if (store.held) continue;
      facts.title = `Fired on ${whole(fired)} of ${plural(steps, "step")}, and is this share of the absolute reward`;
    }
    const shares = new Float64Array(buckets.length);
    terms.forEach((term, index) => shares[term.bucket] += sizes[index] / total);
    for (const { index, share: share2, mute, solo, element } of this.sections.filter((it) => it.index !== null)) {
      setText(share2, percent(shares[index]));
      element.classList.toggle("muted", buckets[index].muted);
      if (mute && !store.held) [mute.ariaPressed, solo.ariaPressed] = [buckets[index].muted, this.isSolo(index)];
    }
    const [low, high] = bounds.map((bound) => bound !== null && amount(bound));
    const limits = [low && `at least ${low}`, high && `at most ${high}`].filter(Boolean);
    const proviso2 = outOfRange.length ? ` if its signals are in range. ${outOfRange.join(" ")}` : ".";
    setText(this.bounds, limits.length ? `One step pays ${limits.join(" and ")}${proviso2}` : "");
  }
};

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
  setLegend(key, entries) {
    if (key === this.legendKey) return;
    this.legendKey = key;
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

// rewards/ui/web/trend/trend_chart.js
var INK = "var(--ink)";
var MOST_MARKS = 30;
var MOST_KEYS = 8;
var WIDE = 2.6;
var MARGIN = { left: 46, right: 16, top: 18, bottom: 19, title: 16 };
var SPLITS = { training: "Training", evaluation: "Evaluation" };
var compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
function boxesOf(panels, width, height) {
  const row2 = (shares2, top, bottom) => {
    const unit = width / shares2.reduce((sum, share2) => sum + share2, 0);
    let right = 0;
    return shares2.map((share2) => ({ left: right, right: right += share2 * unit, top, bottom }));
  };
  const shares = panels.map((panel) => panel.isReturn ? 1.6 : 1);
  if (width > WIDE * height || panels.length === 1 || !panels[0].isReturn) return row2(shares, 0, height);
  return [...row2([1], 0, 0.6 * height), ...row2(shares.slice(1), 0.6 * height + 4, height)];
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
    const paid = rows.map((row2) => this.store.byBucket(matrix, row2, coefficients));
    const parts = shownBuckets.map(({ color }, bucket) => ({
      color,
      values: paid.map((row2) => row2[bucket]).map(ifKnown)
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
    const along = ({ start, stop }, values) => points(at.subarray(start, stop), values.slice(start, stop));
    const path = (line) => line.map(([across, up], index) => `${index ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`).join("");
    const marked = (line, color, isApart) => [
      svg("path", { class: isApart ? "apart-line" : "trend-line", stroke: color, d: path(line) }),
      line.length <= MOST_MARKS && svg("path", { fill: color, d: marksPath(isApart ? "diamond" : "circle", line, isApart ? 3.2 : 2.8) })
    ];
    return [
      this.placeAxis(x, top, bottom),
      leftAxis(
        y,
        left,
        right,
        null,
        ticks(y, bottom - top < 100 ? 18 : 28),
        (value) => (Math.abs(value) >= 1e4 ? compact.format(value) : amount(value).replace(/\.0+$/, "")).replace("-", "\u2212")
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
      tracks.map((track) => marked(along(track, panel.values), isAlone ? INK : track.color, this.isApart(track)))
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
      return bottomAxis(x, top, bottom, null, ticks(x, 44, smallest), (at) => compact.format(at));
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
    const [{ start, stop }] = tracks;
    const change2 = (name, values) => {
      const known = values.subarray(start, stop).filter(Number.isFinite);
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
    const lone = tracks[0].split === "training" && tracks.length === 1 ? "Return" : SPLITS[tracks[0].split];
    const lines = isAlone ? [[lone, INK]] : [...new Map(tracks.map((track) => [track.run, track.color]))];
    const apart = [
      ...tracks.some((track) => this.isApart(track)) ? [["Evaluation", isAlone ? INK : "var(--soft)"]] : [],
      ...new Map(logged.map((it) => [`${SPLITS[it.split]}, as logged`, "var(--soft)"]))
    ];
    const keys = this.state.data.curves ? [] : [...lines, ...buckets.map((it) => [it.label, it.color])];
    this.setLegend(JSON.stringify([keys, apart, hasBaseline]), () => [
      ...keys.slice(0, MOST_KEYS).map(([text, color]) => [swatch(color), text]),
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

// rewards/ui/web/breakdown/explain.js
function fewest(sizes, target) {
  const chosen = [];
  let total = 0;
  for (const at of [...sizes.keys()].sort((a, b) => sizes[b] - sizes[a])) {
    if (total > target + TOLERANCE || sizes[at] <= TOLERANCE) break;
    chosen.push(at);
    total += sizes[at];
  }
  return chosen;
}
function explain(differences) {
  const losses = differences.map((value) => -value);
  const reasons = fewest(
    differences,
    losses.reduce((sum, loss) => loss > TOLERANCE ? sum + loss : sum, 0)
  );
  const allButLast = reasons.slice(0, -1).reduce((sum, at) => sum + differences[at], 0);
  return { reasons, against: fewest(losses, allButLast) };
}

// rewards/ui/web/breakdown/menu.js
var SHORT_LIST = 8;
var MOST_LISTED = 200;
var Dropdown = class {
  /** @param {string} label */
  constructor(label2) {
    this.label = label2;
    this.most = MOST_LISTED;
    this.text = h("span");
    this.button = h("button", { type: "button" }, this.text, icon("down"));
    this.search = h("input", { type: "search", placeholder: "Search\u2026", "aria-label": `Search: ${label2}` });
    this.search.oninput = () => this.list();
    this.items = h("div", { class: "items", onscroll: () => this.listMore() });
    this.popover = h("div", { popover: "auto", role: "dialog", "aria-label": label2 }, this.search, this.items);
    this.button.popoverTargetElement = this.popover;
    this.popover.onbeforetoggle = (event) => event.newState === "open" && this.open();
    this.popover.ontoggle = (event) => event.newState === "open" && this.stops()[0]?.focus();
    this.popover.onkeydown = (event) => this.onKey(event);
    this.element = h("div", { class: "dropdown" }, this.button, this.popover);
  }
  open() {
    const { left, top, bottom, width } = this.button.getBoundingClientRect();
    const wide = Math.min(Math.max(width, this.leastWidth()), innerWidth - 16);
    const isBelow = innerHeight - bottom > Math.min(300, top);
    const side = isBelow ? `top:${bottom + 4}px` : `bottom:${innerHeight - top + 4}px`;
    const room = Math.min(420, (isBelow ? innerHeight - bottom : top) - 12);
    const start = Math.min(left, innerWidth - wide - 8);
    this.popover.style.cssText = `${side};left:${start}px;width:${wide}px;max-height:${room}px`;
    this.search.value = "";
    this.most = MOST_LISTED;
    this.search.hidden = this.entries().length <= SHORT_LIST;
    this.list();
  }
  leastWidth() {
    return 220;
  }
  /** @returns {{ text: string, make: () => HTMLElement }[]} */
  entries() {
    return [];
  }
  /** @returns {HTMLElement[]} What follows the entries. */
  footer() {
    return [];
  }
  list() {
    const words = this.search.value.toLowerCase().split(/\s+/);
    const found = this.entries().filter(
      ({ text }) => words.every((word) => text.toLowerCase().includes(word))
    );
    this.hasMore = found.length > this.most;
    const listed = found.slice(0, this.most).map((entry) => entry.make());
    const nothing = found.length ? [] : [h("p", { class: "quiet" }, "Nothing listed matches.")];
    this.items.replaceChildren(...listed, ...nothing, ...this.hasMore ? [] : this.footer());
  }
  listMore() {
    const { scrollTop, clientHeight, scrollHeight } = this.items;
    if (!this.hasMore || scrollTop + 2 * clientHeight < scrollHeight) return;
    const focused = this.stops().findIndex((stop) => stop.matches(":focus"));
    this.most = Infinity;
    this.list();
    this.stops()[focused]?.focus({ preventScroll: true });
  }
  /** @returns {HTMLElement[]} */
  stops() {
    return [...this.popover.querySelectorAll("input:not([hidden]), button")];
  }
  /** @param {KeyboardEvent} event */
  onKey(event) {
    const stops = this.stops();
    if (event.key === "Enter" && event.target === this.search) {
      event.preventDefault();
      stops[1]?.click();
    }
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    stops[stops.findIndex((stop) => stop === event.target) + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  }
  /** @param {string} text */
  show(text) {
    setText(this.text, text);
    this.button.title = text;
    this.button.ariaLabel = `${this.label}: ${text}`;
  }
};
var Menu = class extends Dropdown {
  /**
   * @param {string} label
   * @param {SetView} setView
   */
  constructor(label2, setView) {
    super(label2);
    this.setView = setView;
    this.data = { keys: [], value: [], options: [], count: 0 };
  }
  /** @param {MenuData | null | undefined} data  with none, the menu is hidden */
  update(data) {
    this.element.hidden = !data;
    if (!data) return;
    this.data = data;
    this.show(data.options.find(([value]) => this.isChosen(value))?.[1] ?? "");
  }
  /** @param {Value} value */
  isChosen(value) {
    return value.every((part, at) => part === this.data.value[at]);
  }
  leastWidth() {
    return this.data.options[0][2] ? 420 : 220;
  }
  entries() {
    return this.data.options.map(([value, text, remark]) => ({
      text: `${text} ${remark ?? ""}`,
      make: () => this.item(value, text, remark)
    }));
  }
  /** Where only some are listed, any other can be typed. */
  footer() {
    const { options, count } = this.data;
    if (options.length >= count) return [];
    const typed = this.search.value.trim();
    const note = `${whole(options.length)} of ${whole(count)} are listed. For another, type its id.`;
    return [typed ? this.item([typed], `Go to \u201C${typed}\u201D`) : h("p", { class: "quiet" }, note)];
  }
  /**
   * @param {Value} value
   * @param {string} text
   * @param {string} [remark]
   */
  item(value, text, remark) {
    const onclick = () => {
      this.popover.hidePopover();
      this.setView(Object.fromEntries(this.data.keys.map((key, at) => [key, value[at] == null ? [] : [value[at]]])));
    };
    const attributes = { type: "button", title: text, "aria-current": this.isChosen(value) && "true", onclick };
    return h("button", attributes, h("span", null, text), remark && h("small", null, remark));
  }
};
var Filter = class extends Dropdown {
  /**
   * @param {FilterData} data
   * @param {SetView} setView
   */
  constructor(data, setView) {
    super(data.label);
    this.setView = setView;
    this.data = data;
    this.update(data);
  }
  /** @param {FilterData} data */
  update(data) {
    this.data = data;
    const { label: label2, options, values } = data;
    const texts = options.filter(([value]) => values.includes(value)).map(([, text]) => text);
    this.show(texts.length > 2 ? plural(texts.length, "value") : texts.join(", ") || "Any");
    setText(this.text, texts.length ? `${label2}: ${this.text.textContent}` : `Any ${label2.toLowerCase()}`);
    this.button.ariaLabel = this.text.textContent;
    this.button.classList.toggle("narrowing", texts.length > 0);
  }
  entries() {
    return this.data.options.map(([value, text]) => {
      const others = () => this.data.values.filter((other) => other !== value);
      const make = () => {
        const box = h("input", { type: "checkbox", checked: this.data.values.includes(value) });
        box.onchange = () => this.choose(box.checked ? [...others(), value] : others());
        return h("label", null, box, h("span", null, text));
      };
      return { text, make };
    });
  }
  footer() {
    const onclick = () => {
      this.popover.hidePopover();
      this.choose([]);
    };
    return [h("button", { type: "button", class: "clear", onclick }, "Clear")];
  }
  /**
   * Shown at once, so that a second tick builds on the first before Python has answered.
   * @param {string[]} values
   */
  choose(values) {
    this.update({ ...this.data, values });
    this.setView({ [this.data.key]: values });
  }
};
var Switch = class {
  /**
   * @param {"tab" | "radio"} role
   * @param {string} label
   * @param {(value: string) => void} onChoose
   */
  constructor(role, label2, onChoose) {
    this.role = role;
    this.onChoose = onChoose;
    this.element = h("div", { role: role === "tab" ? "tablist" : "radiogroup", "aria-label": label2 });
    this.element.onkeydown = (event) => {
      const side = { ArrowLeft: "previousSibling", ArrowRight: "nextSibling" }[event.key];
      const next = side && /** @type {any} */
      event.target[side];
      if (!next) return;
      next.focus();
      next.click();
    };
  }
  /**
   * @param {[string, string][]} options  values with their texts. With fewer than two, the switch is hidden
   * @param {string} value
   */
  update(options, value) {
    this.element.hidden = options.length < 2;
    if (String(options) !== this.listed) {
      this.listed = String(options);
      const buttons = options.map(([option, text]) => {
        const onclick = () => {
          this.mark(option);
          this.onChoose(option);
        };
        return h("button", { type: "button", role: this.role, value: option, onclick }, text);
      });
      this.element.replaceChildren(...buttons);
    }
    this.mark(value);
  }
  /** @param {string} value */
  mark(value) {
    for (const button of this.element.children) {
      button[this.role === "tab" ? "ariaSelected" : "ariaChecked"] = button.value === value;
      button.tabIndex = button.value === value ? 0 : -1;
    }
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

// rewards/ui/web/breakdown/row_chart.js
var MOST_ROWS = 20;
var NEUTRAL = "#7f8796";
var PITCH = { least: 17, most: 44 };
var AXIS_HEIGHT = 36;
var LETTER_WIDTH = 6.6;
var share = (value) => `${fixed(100 * value, 1)}%`;
var addUp = (values) => [...values].reduce((sum, value) => sum + value, 0);
function largest(values, most = MOST_ROWS) {
  const indices = range(values.length);
  return indices.sort((a, b) => Math.abs(values[b]) - Math.abs(values[a])).slice(0, most);
}
var SteadyChoices = class {
  /** @type {Map<string, any>} */
  made = /* @__PURE__ */ new Map();
  /** @param {{ held: string | null }} store */
  constructor(store) {
    this.store = store;
  }
  /**
   * @template T
   * @param {string} key
   * @param {() => T} choose  called again unless a knob is held
   * @returns {T}
   */
  get(key, choose) {
    if (!this.store.held || !this.made.has(key)) this.made.set(key, choose());
    return this.made.get(key);
  }
};
var RowChart = class extends Chart {
  /**
   * @param {string} name
   * @param {any} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal  brings a term's slider into view
   */
  constructor(name, store, tooltip, reveal) {
    super(`rows ${name}`, store, tooltip);
    this.reveal = reveal;
    this.steady = new SteadyChoices(store);
    this.spans = [new SteadyRange(), new SteadyRange()];
    this.legend.hidden = true;
    this.plot.setAttribute("role", "group");
    this.plot.addEventListener("keydown", (event) => {
      const row2 = this.shown.rows[Number(
        /** @type {SVGElement} */
        event.target.dataset.row
      )];
      if (!row2 || event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      this.activate(row2);
    });
    this.shown = { rows: [], scales: [] };
    this.pitch = PITCH.most;
    this.room = 0;
    this.frame = 0;
  }
  /**
   * A row for a term, in its bucket's colour.
   * @param {number} term
   * @param {Bar[]} bars
   * @returns {Row}
   */
  termRow(term, bars) {
    const { terms, buckets } = this.store.panel;
    return { label: terms[term].label, color: buckets[terms[term].bucket].color, bars, term };
  }
  measure() {
    const { clientWidth, clientHeight } = this.plot.parentElement;
    [this.width, this.room] = [clientWidth, clientHeight];
    this.frame = this.element.offsetHeight - clientHeight;
  }
  /** @param {State} state */
  draw(state) {
    this.shown = this.table(state);
    const count = this.shown.rows.length || 1;
    this.pitch = clamp(Math.floor((this.room - AXIS_HEIGHT) / count), PITCH.least, PITCH.most);
    this.height = this.pitch * count + AXIS_HEIGHT;
    this.plot.style.height = `${this.height}px`;
    const least = this.frame + PITCH.least * count + AXIS_HEIGHT;
    if (!this.store.held) this.element.style.setProperty("--least", `${least}px`);
    super.draw(state);
  }
  render() {
    const { rows, scales, instead } = this.shown;
    if (!rows.length) return [label(0, 24, instead ?? "", { class: "tick" })];
    const indent = (row2) => (row2.kind === "part" ? 12 : 0) + (rows.some((it) => it.bucket) ? 14 : 0);
    const longest = Math.max(...rows.map((row2) => indent(row2) + LETTER_WIDTH * row2.label.length));
    const left = Math.min(longest + 14, this.width * (scales.length > 1 ? 0.28 : 0.38));
    const width = (this.width - left) / scales.length;
    const columns = scales.map((scale, at) => this.column(scale, at, left + at * width, left + (at + 1) * width));
    const lines = rows.map((row2, at) => {
      const top = at * this.pitch;
      const values = columns.map((column, place) => column.format(row2.bars[place].value)).join(", ");
      return svg(
        "g",
        {
          class: `row ${row2.kind ?? ""}`,
          "data-row": at,
          role: row2.bucket ? "button" : "img",
          tabindex: row2.bucket && 0,
          "aria-expanded": row2.bucket && String(row2.isOpen),
          "aria-label": `${row2.label}: ${values}`
        },
        svg("rect", { class: "hover", x: 0, y: top, width: this.width, height: this.pitch, rx: 4 }),
        row2.kind === "total" && svg("path", { class: "zero", d: `M0 ${top}H${this.width}` }),
        row2.bucket && svg("path", { class: "chevron", d: chevron(top + this.pitch / 2, Boolean(row2.isOpen)) }),
        label(2 + indent(row2), top + this.pitch / 2 + 4, shortened(row2.label, left - 8 - indent(row2)), {
          class: "name"
        }),
        columns.map((column) => column.cell(row2, top + this.pitch / 2))
      );
    });
    return [columns.map((column) => column.axis), lines];
  }
  /**
   * One scale's axis, and how to draw a row's bar and value on it.
   * @param {Scale} scale
   * @param {number} place
   * @param {number} left
   * @param {number} right
   */
  column({ title, isShare, isStale, tellsWas }, place, left, right) {
    const bars = this.shown.rows.map((row2) => row2.bars[place]);
    const format = isShare ? share : columnFormat(bars.flatMap(({ value, was = 0 }) => [value, was]));
    const ends = bars.flatMap(({ from = 0, value, was }) => [from, from + value, was]);
    const needed = Math.max(6, ...bars.flatMap(({ value, was = 0 }) => [value, was].map((it) => format(it).length)));
    const letters = this.steady.get(`letters ${place}`, () => needed);
    const gap = place + 1 < this.shown.scales.length ? 16 : 2;
    const span = this.spans[place].next(padded(extent([0], ends), 0.02), this.store.held);
    const valueWidth = 7.2 * letters + 10;
    const x = linear(span, [left, right - gap - valueWidth * (tellsWas ? 2.2 : 1)]);
    const tick = isShare ? (value) => `${tickText(100 * value)}%` : tickText;
    const dimmed = isStale ? " stale" : "";
    const bottom = this.pitch * bars.length;
    const middle = { class: "axis-title", "text-anchor": "middle" };
    const isTight = LETTER_WIDTH * title.length > right - left;
    const heading = isTight && isShare ? title.replace("Share of", "Of") : title;
    const axis = svg(
      "g",
      { class: dimmed, "aria-hidden": "true" },
      bottomAxis(x, 0, bottom, null, ticks(x, x.to - x.from < 200 && !isShare ? 36 : 56), tick),
      label((left + right) / 2 - 8, bottom + 31, shortened(heading, right - left + 16), middle)
    );
    const cell = (row2, y) => {
      const { from = 0, value, was } = row2.bars[place];
      const height = Math.round(Math.min(this.pitch, 36) * (row2.kind === "part" ? 0.42 : 0.64));
      const box = (start, end) => {
        const [low, high] = extent([x(start), x(end)]);
        return {
          x: low.toFixed(1),
          y: y - height / 2,
          width: Math.max(start === end ? 0 : 1, high - low).toFixed(1),
          height
        };
      };
      const style = `${row2.kind === "part" || row2.kind === "minor" ? "tick" : "value"}${dimmed}`;
      return [
        svg("rect", { class: `step${dimmed}`, fill: row2.color, ...box(from, from + value) }),
        was !== void 0 && svg("rect", { class: "ghost-line", ...box(0, was) }),
        tellsWas && label(right - gap - valueWidth, y + 4, `${format(was ?? NaN)} \u2192`, { class: "tick", "text-anchor": "end" }),
        label(right - gap, y + 4, format(value), { class: style, "text-anchor": "end" })
      ];
    };
    return { axis, cell, format };
  }
  /**
   * @param {number} _
   * @param {number} y
   */
  find(_, y) {
    const row2 = this.shown.rows[Math.floor(y / this.pitch)];
    if (!row2) return null;
    const lines = this.shown.scales.flatMap(({ title, isShare }, place) => {
      const { value, was } = row2.bars[place];
      return [
        [title, isShare ? share(value) : amount(value)],
        ...was === void 0 ? [] : [["Baseline", amount(was)]]
      ];
    });
    const hint = row2.bucket ? `Click to ${row2.isOpen ? "hide" : "show"} its terms` : "Click for its slider";
    return { title: row2.label, rows: lines, row: row2, hint };
  }
  /**
   * What a click acts on. It is a row here, and an episode in other charts.
   * @param {{ row: Row } | null} found
   */
  idOf(found) {
    return found && (found.row.bucket || found.row.term !== void 0) ? found.row : null;
  }
  /** @param {{ row: Row } | null} found */
  replay(found) {
    if (found) this.activate(found.row);
  }
  /** @param {Row} row */
  activate(row2) {
    if (row2.term !== void 0) this.reveal(row2.term);
  }
};
var chevron = (y, isOpen) => isOpen ? `M3 ${y - 2}l4 4 4-4` : `M5 ${y - 4}l4 4-4 4`;

// rewards/ui/web/breakdown/comparisons.js
var MOST_BUCKETS = 10;
var MOST_TERMS = 12;
var MOST_IN_A_SENTENCE = 4;
var BaselineChart = class extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   */
  constructor(store, tooltip, reveal) {
    super("baseline", store, tooltip, reveal);
    setText(this.title, "What changed since the baseline?");
    this.controls.append(h("span", { class: "dashes" }), "Baseline");
  }
  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.mean];
  }
  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data, bulk, coefficients }) {
    const paid = this.store.byBucket(bulk.mean, 0, coefficients);
    const byName = /* @__PURE__ */ new Map();
    for (const { name, label: label2, color, was } of data.before)
      byName.set(name, { label: label2, color, bars: [{ value: 0, was }] });
    for (const [at, { name, label: label2, color }] of this.store.panel.buckets.entries()) {
      byName.set(name, { label: label2, color, bars: [{ value: paid[at], was: byName.get(name)?.bars[0].was ?? 0 }] });
    }
    const all = [...byName.values()];
    const moves = all.map(({ bars: [{ value, was = 0 }] }) => Math.abs(value - was));
    const total = addUp(paid);
    const change2 = `${data.measure} went from ${amount(bulk.baseReturn)} to ${amount(total)}.`;
    const isSame2 = Math.max(...moves) <= TOLERANCE;
    const some = all.length > MOST_BUCKETS ? ` ${MOST_BUCKETS} of ${all.length} buckets.` : "";
    setText(this.finding, `${data.name}. ${isSame2 ? "Paid the same as at the baseline." : change2}${some}`);
    const importance = moves.map((move, at) => move + 1e-12 * Math.abs(all[at].bars[0].value));
    const shown = largest(importance, MOST_BUCKETS);
    const sum = { label: "Return", color: NEUTRAL, bars: [{ value: total, was: bulk.baseReturn }], kind: "total" };
    return {
      rows: [...all.filter((_, at) => shown.includes(at)), sum],
      scales: [{ title: data.measure, tellsWas: true }]
    };
  }
};
var WhyChart = class extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   * @param {SetView} setView
   */
  constructor(store, tooltip, reveal, setView) {
    super("why", store, tooltip, reveal);
    setText(this.title, "Why does A outrank B?");
    this.kind = new Switch("radio", "Compare", (kind) => setView({ compare: [kind] }));
    this.menus = ["A", "B"].map((label2) => new Menu(label2, setView));
    this.controls.append(this.kind.element);
    this.finding.before(h("div", { class: "choices" }, ...this.menus.map((menu) => menu.element)));
  }
  /** @param {any} data */
  update({ kinds, kind, rivals }) {
    this.kind.update(kinds, kind);
    this.menus.forEach((menu, at) => menu.update(rivals[at]?.menu));
  }
  /** @param {State} state */
  matrices({ bulk }) {
    return bulk.rivals;
  }
  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data, bulk, coefficients }) {
    if (!data.rivals.length) {
      setText(this.finding, "This needs two episodes to compare, and there is only one.");
      return { rows: [], scales: [] };
    }
    const rivals = data.rivals.map(({ name }, at) => ({
      name,
      paid: [...this.store.byTerm(bulk.rivals[at], 0, coefficients)]
    }));
    const [winner, loser] = rivals.sort((a, b) => addUp(b.paid) - addUp(a.paid));
    const differences = winner.paid.map((value, term) => value - loser.paid[term]);
    const { reasons, against } = explain(differences);
    const lead = addUp(differences);
    const sentence = [
      `${winner.name} leads ${loser.name} by ${amount(lead)}`,
      this.listed(" because of ", reasons, differences),
      this.listed(", despite ", against, differences),
      "."
    ];
    const words = h("p", null, lead <= TOLERANCE ? "Neither does: they are paid the same." : sentence);
    patch(this.finding, [...words.childNodes]);
    const shown = largest(differences, MOST_TERMS);
    const rows = shown.filter((term) => Math.abs(differences[term]) > TOLERANCE).sort((a, b) => differences[b] - differences[a]).map((term) => {
      const isDecisive = reasons.includes(term) || against.includes(term);
      return { ...this.termRow(term, [{ value: differences[term] }]), kind: isDecisive ? void 0 : "minor" };
    });
    return { rows, scales: [{ title: `Lead of ${winner.name}` }] };
  }
  /**
   * Such as "because of Speed (3), Fuel (2) and Time (1)", with the names in bold. Nothing if there are no terms.
   * @param {string} opening
   * @param {number[]} terms
   * @param {number[]} differences
   */
  listed(opening, terms, differences) {
    const items = terms.slice(0, MOST_IN_A_SENTENCE).map((term) => [h("b", null, this.store.panel.terms[term].label), ` (${amount(differences[term])})`]);
    if (terms.length > items.length) items.push([`${terms.length - items.length} more`]);
    return items.map((item, at) => [at === 0 ? opening : at === items.length - 1 ? " and " : ", ", item]);
  }
};

// rewards/ui/web/breakdown/tables.js
var ROW_HEIGHT = 27;
var SPARE_ROWS = 2;
var BUTTON_WIDTH = 30;
var collator = new Intl.Collator("en", { numeric: true });
function textColumn(title, texts) {
  const longest = texts.reduce((most, text) => Math.max(most, text.length), 0);
  return { title, value: (row2) => texts[row2], width: Math.min(240, 7 * longest + 20) };
}
var Table = class {
  /**
   * @param {string} name
   * @param {any} store
   */
  constructor(name, store) {
    this.store = store;
    this.title = h("h3");
    this.finding = h("p", { class: "finding" });
    this.search = h("input", { type: "search", placeholder: "Find\u2026", "aria-label": "Find a row" });
    this.search.oninput = () => this.reorder();
    this.head = h("tr");
    this.body = h("tbody");
    this.plot = h("table", null, h("thead", null, this.head), this.body);
    this.plot.onclick = (event) => this.onClick(
      /** @type {Element} */
      event.target
    );
    this.scroller = h("div", { class: "scroller", onscroll: store.onChange }, this.plot);
    const header = h("header", null, this.title, this.search);
    this.element = h("section", { class: `card listing ${name}` }, header, this.finding, this.scroller);
    this.sorting = null;
    this.order = null;
    this.shown = { columns: [], ids: [] };
    this.width = this.height = 0;
  }
  update() {
    if (!this.store.held) this.order = null;
  }
  reorder() {
    this.order = null;
    this.scroller.scrollTop = 0;
    this.store.onChange();
  }
  measure() {
    [this.width, this.height] = [this.scroller.clientWidth, this.scroller.clientHeight];
    this.scrolled = this.scroller.scrollTop;
  }
  /** @param {Element} target */
  onClick(target) {
    const { row: row2, column } = (
      /** @type {HTMLElement | null} */
      target.closest("[data-row], [data-column]")?.dataset ?? {}
    );
    if (column) {
      this.sorting = { column: +column, sign: this.sorting?.column === +column ? -this.sorting.sign : 1 };
      this.reorder();
    } else if (row2 && getSelection()?.type !== "Range") {
      const [episode, agent] = this.shown.ids[+row2];
      this.store.send({ type: "replay", episode, agent });
    }
  }
  /** @returns {number[]} */
  sorted() {
    const { columns, ids } = this.shown;
    const wanted = this.search.value.trim().toLowerCase();
    const texts = columns.filter((column) => !column.isNumber);
    const all = range(ids.length);
    const rows = all.filter((row2) => texts.some((column) => column.value(row2).toLowerCase().includes(wanted)));
    const by = this.sorting && columns[this.sorting.column];
    if (!this.sorting || !by) return rows;
    const { sign } = this.sorting;
    const keys = all.map(by.value);
    if (!by.isNumber) return rows.sort((a, b) => sign * collator.compare(keys[a], keys[b]));
    const isBlank = (row2) => Number(!Number.isFinite(keys[row2]));
    return rows.sort((a, b) => isBlank(a) - isBlank(b) || sign * (keys[a] - keys[b]) || 0);
  }
  /** @param {State} state */
  draw(state) {
    this.shown = /** @type {any} */
    this.listing(state);
    const { columns, ids } = this.shown;
    const order = this.order ??= this.sorted();
    const widths = columns.map(({ title, width = 0 }) => Math.max(width, Math.min(170, 7 * title.length + 30), 66));
    this.plot.style.minWidth = `${widths.reduce((sum, width) => sum + width, BUTTON_WIDTH)}px`;
    this.plot.ariaLabel = this.title.textContent;
    this.plot.ariaRowCount = order.length + 1;
    const headings = columns.map(({ title, isNumber }, at) => {
      const way = this.sorting?.column === at && (this.sorting.sign > 0 ? "ascending" : "descending");
      const attributes = { class: isNumber && "figure", style: `width:${widths[at]}px`, "aria-sort": way };
      return h("th", attributes, h("button", { type: "button", title, "data-column": at }, title));
    });
    patch(this.head, [h("th", { style: `width:${BUTTON_WIDTH}px`, "aria-label": "Replay" }), ...headings]);
    const count = Math.ceil(this.height / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const first = Math.max(0, Math.min(Math.floor(this.scrolled / ROW_HEIGHT) - SPARE_ROWS, order.length - count));
    const inSight = order.slice(first, first + count);
    const formats = columns.map(({ isNumber, value }) => isNumber ? columnFormat(inSight.map(value)) : null);
    const rows = inSight.map((row2, at) => {
      const name = `Replay episode ${ids[row2].filter(Boolean).join(", ")}`;
      const button = h("button", { class: "plain", type: "button", "aria-label": name }, icon("play"));
      const cells = columns.map((column, place) => this.cell(column, row2, formats[place]));
      return h("tr", { "data-row": row2, "aria-rowindex": first + at + 2 }, h("td", null, button), cells);
    });
    const gap = (skipped) => h("tr", { "aria-hidden": "true", style: `height:${skipped * ROW_HEIGHT}px` });
    patch(this.body, [gap(first), ...rows, gap(order.length - first - rows.length)]);
  }
  /**
   * @param {Column} column
   * @param {number} row
   * @param {((value: number) => string) | null} format  of a column of numbers
   */
  cell({ value, isStale }, row2, format) {
    const content = value(row2);
    if (!format) return h("td", { title: content }, content);
    const isKnown = Number.isFinite(content);
    const attributes = {
      class: isStale?.(row2) ? "figure stale" : "figure",
      title: isKnown && !this.store.held && exact(content)
    };
    return h("td", attributes, isKnown ? format(content) : "\u2013");
  }
};
var EpisodeTable = class extends Table {
  /** @param {any} store */
  constructor(store) {
    super("episodes", store);
    this.sorting = { column: 0, sign: 1 };
    this.note = this.element.appendChild(h("footer", null, "Click a heading to sort, or a row to replay it."));
    this.finding.hidden = true;
    this.texts = [];
  }
  /** @param {State} state */
  listing({ data, bulk, coefficients, returns }) {
    const { store } = this;
    const { count, ids, texts, steps, matrix, baseline, outcome, outcomeLabel } = bulk.table;
    if (texts !== this.source) {
      this.source = texts;
      this.texts = texts.map(([title, values]) => textColumn(title, values));
    }
    const idColumns = ids[0][1] === null ? 1 : 2;
    const isAll = ids.length === count;
    setText(
      this.title,
      isAll ? `Every ${bulk.noun}` : `The best and worst ${whole(ids.length / 2)} of ${whole(count)}`
    );
    setText(this.note, `Click a heading to sort, or a row to replay it.${isAll ? "" : " The download has them all."}`);
    const [known, isMoved, isBehind] = [store.known(matrix), store.moved.length > 0, store.behind];
    const live = { isNumber: true, isStale: (row2) => isBehind || known?.[row2] === 0 };
    const given = (title, values, isStale = false) => ({
      title,
      isNumber: true,
      value: (row2) => values[row2],
      isStale: () => isStale
    });
    const paid = /* @__PURE__ */ new Map();
    const bucketsOf = (row2) => paid.get(row2) ?? paid.set(row2, store.byBucket(matrix, row2, coefficients)).get(row2);
    const columns = [
      given("Rank", data.ranks, isMoved),
      ...this.texts.slice(0, idColumns),
      { title: "Return", value: (row2) => returns[row2], ...live },
      given("Baseline", baseline),
      ...data.advantages ? [given("Advantage", data.advantages, isMoved)] : [],
      ...this.texts.slice(idColumns),
      given("Steps", steps),
      ...outcome ? [given(outcomeLabel, outcome)] : [],
      ...store.panel.buckets.map(({ label: label2 }, bucket) => ({
        title: label2,
        value: (row2) => bucketsOf(row2)?.[bucket],
        ...live
      }))
    ];
    return { columns, ids };
  }
  isStale() {
    return false;
  }
};

// rewards/ui/web/breakdown/groups.js
function influence(store, { matrix, picked }, { advantages: advantages2, groups, returns }, coefficients) {
  const leads2 = groups.centred(returns);
  const squares = advantages2.map(
    (value, row2) => picked[row2] && value ? value * value : 0
  );
  const scales = groups.centred(
    squares.map((square, row2) => square && square / leads2[row2])
  );
  const features = store.current(matrix);
  const width = coefficients.length;
  const sums = new Float64Array(width);
  for (let row2 = 0; row2 < scales.length; row2++) {
    if (!scales[row2]) continue;
    for (let column = 0; column < width; column++) sums[column] += scales[row2] * features[row2 * width + column];
  }
  const total = squares.reduce((sum, square) => sum + square, 0);
  return [...store.byTerm(sums, 0, coefficients)].map((part) => part / total);
}
var InfluenceChart = class extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   */
  constructor(store, tooltip, reveal) {
    super("influence", store, tooltip, reveal);
    setText(this.title, "Which terms decide within a group?");
  }
  /** @param {State} state */
  isStale({ data, standing }) {
    return this.store.behind || Boolean(standing && data.groups.rule === "gdpo");
  }
  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data: { groups }, bulk: { cohort }, coefficients, standing }) {
    const follows2 = standing && groups.rule !== "gdpo";
    const shares = follows2 ? influence(this.store, cohort, standing, coefficients) : groups.influence;
    setText(this.finding, follows2 && proviso(this.store, cohort, standing) || groups.about);
    const { terms } = this.store.panel;
    const order = this.steady.get(
      "terms",
      () => largest(Array.from(terms, (_, term) => shares[term] || 0)).sort((a, b) => shares[b] - shares[a] || 0)
    );
    return {
      rows: shares.every(Number.isFinite) ? order.map((term) => this.termRow(term, [{ value: shares[term] }])) : [],
      scales: [{ title: "Share of variance in advantages", isShare: true }],
      instead: "None does: every group is flat."
    };
  }
};
var GroupTable = class extends Table {
  /** @param {any} store */
  constructor(store) {
    super("groups", store);
    setText(this.title, "Which groups teach little?");
  }
  /**
   * Whether the cohort has every group. If it has only some, the table waits for Python.
   * @param {State} state
   */
  follows({ standing }) {
    return Boolean(standing && !standing.isSample);
  }
  /** @param {State} state */
  isStale(state) {
    return this.store.behind || Boolean(state.standing && !this.follows(state));
  }
  /**
   * Python's figures, as they are under the knobs now.
   * @param {State} state
   */
  figures(state) {
    const { data, bulk, standing } = state;
    if (!standing || !this.follows(state)) return data.groups;
    const cohort = bulk.cohort;
    const numbers = new Map(cohort.groups.map(([number, name]) => [name, number]));
    const groups = data.groups.names.map((name) => numbers.get(name));
    const [low, high] = [standing.spreads.low, standing.spreads.high].map((ends) => groups.map((group) => ends[group]));
    const states = groups.map((group) => standing.state(group));
    const [flat, nearlyFlat] = ["flat", "nearly flat"].map((kind) => states.filter((state2) => state2 === kind).length);
    return { ...data.groups, low, high, states, flat, nearlyFlat };
  }
  /** @param {State} state */
  listing(state) {
    const { count, flat, nearlyFlat, names, ids, states, size, low, high } = this.figures(state);
    const listed = names.length < count ? `The narrowest ${whole(names.length)}.` : "Narrowest first.";
    const found = `${whole(flat)} flat and ${whole(nearlyFlat)} nearly flat`;
    setText(this.finding, `Of ${plural(count, "group")}, ${found}. ${listed} Click one to read it.`);
    const columns = [
      textColumn("Group", names),
      { title: "Episodes", isNumber: true, value: (row2) => size[row2] },
      { title: "Lowest", isNumber: true, value: (row2) => low[row2] },
      { title: "Highest", isNumber: true, value: (row2) => high[row2] },
      { title: "Spread", isNumber: true, value: (row2) => size[row2] ? high[row2] - low[row2] : NaN },
      { title: "State", width: 90, value: (row2) => states[row2].charAt(0).toUpperCase() + states[row2].slice(1) }
    ];
    return { columns, ids };
  }
};

// rewards/ui/web/breakdown/shares.js
function varianceShares(store, covariance, coefficients) {
  const width = coefficients.length;
  const withReturn = store.totals(covariance, width, coefficients);
  const parts = store.byTerm(withReturn, 0, coefficients);
  const variance = addUp(parts);
  const own = addUp(coefficients.map((value, at) => value * value * covariance[at * width + at]));
  return variance > 1e-18 + 1e-12 * own ? parts.map((part) => part / variance) : null;
}
var SharesChart = class extends RowChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   */
  constructor(store, tooltip, reveal) {
    super("shares", store, tooltip, reveal);
    setText(this.title, "Which terms matter?");
  }
  isStale() {
    return this.store.reshaped;
  }
  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ bulk, coefficients }) {
    const { store } = this;
    if (store.reshaped && this.tabled === bulk) return this.shown;
    this.tabled = bulk;
    const { terms, buckets } = store.panel;
    const sizes = terms.map(
      ({ name, bucket, weighted }, at) => buckets[bucket].muted ? 0 : bulk.shares.sizes[at] * (weighted ? Math.abs(store.value(name)) : 1)
    );
    const total = addUp(sizes);
    const variance = varianceShares(store, bulk.shares.covariance, coefficients);
    const sentences = [
      variance ? "A term's share of variance decides the ranking, not its size." : "There is no variance in returns to share out.",
      terms.length > MOST_ROWS ? `The ${MOST_ROWS} largest of ${terms.length} terms.` : ""
    ];
    setText(this.finding, sentences.join(" ").trim());
    const onlyWeights = store.moved.every((name) => terms.some((term) => term.name === name));
    const hasTotal = buckets.some((bucket) => !bucket.mutable);
    const isStale = !store.reshaped && store.moved.length > 0 && (!onlyWeights || hasTotal);
    const scales = [{ title: "Share of absolute reward", isShare: true, isStale }];
    if (variance) scales.push({ title: "Share of variance", isShare: true, isStale: false });
    const shown = total ? this.steady.get("terms", () => largest(sizes)) : [];
    const rows = shown.map(
      (term) => this.termRow(term, [{ value: sizes[term] / total }, ...variance ? [{ value: variance[term] }] : []])
    );
    return { rows, scales, instead: "Nothing was paid here." };
  }
};

// rewards/ui/web/breakdown/series_chart.js
var SeriesChart = class extends Chart {
  /**
   * @param {string} name
   * @param {any} store
   * @param {object} tooltip
   */
  constructor(name, store, tooltip) {
    super(name, store, tooltip);
    this.span = new SteadyRange();
    this.steady = new SteadyChoices(store);
    this.off = /* @__PURE__ */ new Set();
  }
  /**
   * Put `series` in the legend, and give those that are drawn.
   * @param {Series[]} series
   * @param {(series: Series) => Element} symbol
   */
  offer(series, symbol) {
    this.setLegend(
      JSON.stringify(series.map(({ name, label: label2, color, dashes }) => [name, label2, color, dashes])),
      () => series.map((one) => {
        const onclick = () => {
          if (!this.off.delete(one.name)) this.off.add(one.name);
          button.ariaPressed = !this.off.has(one.name);
          this.store.onChange();
        };
        const attributes = { class: "plain", type: "button", "aria-pressed": String(!this.off.has(one.name)), onclick };
        const button = h("button", attributes, symbol(one), one.label);
        return [button];
      })
    );
    return series.filter((one) => !this.off.has(one.name));
  }
};

// rewards/ui/web/breakdown/stacks.js
var MOST_BUCKETS2 = 11;
var MOST_COLUMNS = 400;
var FEWEST_KNOWN = 20;
var WIDEST = 48;
var [SUM, OTHERS] = [" sum", " others"];
var StackChart = class extends SeriesChart {
  /**
   * @param {string} name
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(name, store, tooltip) {
    super(name, store, tooltip);
    this.canvas = h("canvas", { "aria-hidden": "true" });
    this.plot.before(this.canvas);
    this.shown = { columns: [], at: [], titles: ["", "", ""] };
  }
  /**
   * The largest buckets, then the rest as one, then the sum.
   * @returns {Series[]}
   */
  series() {
    const { columns, titles } = this.shown;
    const buckets = this.store.panel.buckets;
    const kept = this.steady.get("buckets", () => {
      const sizes = buckets.map((_, at) => addUp(columns.map((column) => Math.abs(column[at]))));
      return largest(sizes, MOST_BUCKETS2).sort((a, b) => a - b);
    });
    const sums = columns.map((column) => column.reduce((sum, value) => sum + value, 0));
    const series = kept.map((at) => ({ ...buckets[at], values: columns.map((column) => column[at]) }));
    if (kept.length < buckets.length) {
      const values = columns.map((column, place) => kept.reduce((rest, at) => rest - column[at], sums[place]));
      series.push({ name: OTHERS, label: plural(buckets.length - kept.length, "other"), color: NEUTRAL, values });
    }
    return [...series, { name: SUM, label: titles[2], color: "var(--ink)", values: sums }];
  }
  /** @param {State} state */
  render(state) {
    const { columns, at, titles, instead } = this.shown = this.stacks(state);
    const context = this.blankCanvas();
    this.legend.hidden = Boolean(instead);
    if (instead) return [label(0, 24, instead, { class: "tick" })];
    const drawn2 = this.offer(
      this.series(),
      ({ name, color }) => name === SUM ? h("span", { class: "solid" }) : swatch(color)
    );
    const parts = drawn2.filter((one) => one.name !== SUM);
    const sums = Array.from(drawn2.find((one) => one.name === SUM)?.values ?? []);
    const [ups, downs] = [new Float64Array(columns.length), new Float64Array(columns.length)];
    const starts = parts.map(
      ({ values }) => ups.map((_, place) => {
        const side = values[place] >= 0 ? ups : downs;
        return (side[place] += values[place]) - values[place];
      })
    );
    const [top, bottom, right] = [6, this.height - 36, this.width - 12];
    const span = this.span.next(padded(extent([0, Math.max(...ups), Math.min(...downs)], sums)), this.store.held);
    const y = linear(span, [bottom, top]);
    const heights = ticks(y, 34);
    const letters = Math.max(3, ...heights.map((height) => tickText(height).length));
    const left = 26 + 6.2 * this.steady.get("letters", () => letters);
    const [first, last] = [at[0], at[at.length - 1]];
    const apart = (last - first) / (at.length - 1) || 1;
    const x = this.x = linear([first - apart / 2, last + apart / 2], [left, right]);
    this.paint(context, parts, starts, y);
    const fits = (place) => x(place) + 3.2 * tickText(place).length < this.width;
    const places = ticks(x, last < 1e4 ? 56 : 80, 1).filter(fits);
    const points = sums.map((sum, place) => [x(at[place]), y(sum)]);
    const line = points.map(([across, up], place) => `${place ? "L" : "M"}${across.toFixed(1)} ${up.toFixed(1)}`);
    return [
      bottomAxis(x, bottom, bottom, titles[0], places),
      leftAxis(y, left, right, titles[1], heights),
      svg("path", { class: "sum-line", d: line.join("") }),
      points.length <= 30 && svg("path", { class: "net", d: marksPath("diamond", points, 3.6) })
    ];
  }
  /**
   * The columns, on whole pixels, so that neighbours meet without a seam.
   * @param {CanvasRenderingContext2D} context
   * @param {Series[]} parts
   * @param {Float64Array[]} starts  for each part, where it begins in each column
   * @param {(value: number) => number} y
   */
  paint(context, parts, starts, y) {
    const { x } = this;
    const ratio = devicePixelRatio;
    const pitch = (x.to - x.from) / this.shown.at.length;
    const width = Math.min(WIDEST, pitch > 5 ? 0.85 * pitch : pitch);
    const [lefts, rights] = [-0.5, 0.5].map(
      (side) => Int32Array.from(this.shown.at, (place) => Math.round(ratio * (x(place) + side * width)))
    );
    const [zero, unit] = [ratio * y(0), ratio * (y(1) - y(0))];
    parts.forEach(({ color, values }, part) => {
      context.fillStyle = color;
      for (let place = 0; place < lefts.length; place++) {
        const start = Math.round(zero + unit * starts[part][place]);
        const height = Math.round(zero + unit * (starts[part][place] + values[place])) - start;
        if (height) context.fillRect(lefts[place], start, Math.max(1, rights[place] - lefts[place]), height);
      }
    });
  }
  /** @returns {CanvasRenderingContext2D} */
  blankCanvas() {
    const { canvas } = this;
    const [width, height] = [this.width, this.height].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const context = canvas.getContext("2d");
    context.clearRect(0, 0, width, height);
    return context;
  }
  /** @param {number} across */
  find(across) {
    const { columns, at, titles, instead } = this.shown;
    if (instead || across < this.x.from || across > this.x.to) return null;
    const distances = Array.from(at, (place) => Math.abs(this.x(place) - across));
    const column = distances.indexOf(Math.min(...distances));
    const paid = columns[column];
    const { buckets } = this.store.panel;
    const parts = largest(paid, 10).filter((bucket) => paid[bucket]).map((bucket) => [buckets[bucket].label, amount(paid[bucket]), buckets[bucket].color]);
    return { ...this.about(column), rows: [...parts, [titles[2], amount(addUp(paid))]] };
  }
};
var AcrossChart = class extends StackChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(store, tooltip) {
    super("across", store, tooltip);
    setText(this.title, "How do the episodes differ?");
    this.rows = [];
    this.hasTooFew = false;
  }
  isStale() {
    return this.store.behind || this.hasTooFew;
  }
  /**
   * @param {State} state
   * @returns {Stacks}
   */
  stacks({ bulk, coefficients, returns }) {
    const { matrix, count } = bulk.across;
    const known = this.store.known(matrix);
    const all = [...bestFirst(returns)];
    const current = known ? all.filter((row2) => known[row2]) : all;
    this.hasTooFew = current.length < Math.min(FEWEST_KNOWN, all.length);
    const order = this.hasTooFew ? all : current;
    const length = Math.min(order.length, MOST_COLUMNS);
    const shares = range(length).map((place) => place / (length - 1 || 1));
    this.rows = shares.map((share2) => order[Math.round(share2 * (order.length - 1))]);
    const sample = length < count ? ` A sample of ${whole(length)}${known ? "" : ", evenly spaced by rank"}.` : "";
    setText(this.finding, `${plural(count, bulk.noun)}, best paid first.${sample}`);
    return {
      columns: this.rows.map((row2) => this.store.byBucket(matrix, row2, coefficients)),
      at: shares.map((share2) => 1 + share2 * (count - 1)),
      titles: ["Rank", "Return", "Return"]
    };
  }
  /** @param {number} column */
  about(column) {
    const { ids, names } = this.state.bulk.across;
    return { title: names[this.rows[column]], id: ids[this.rows[column]] };
  }
};
var StepsChart = class extends StackChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   * @param {SetView} setView
   */
  constructor(store, tooltip, setView) {
    super("steps", store, tooltip);
    setText(this.title, "When was it paid?");
    this.off.add(SUM);
    this.menu = new Menu("Episode", setView);
    const onclick = () => this.replay({ id: this.state.bulk.steps.id });
    const button = h("button", { class: "small", type: "button", onclick }, icon("play"), "Replay");
    this.controls.append(this.menu.element, button);
  }
  /** @param {any} data */
  update(data) {
    this.menu.update(data.stepsMenu);
    this.finding.hidden = Boolean(data.stepsMenu);
  }
  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.steps.matrix];
  }
  /** @param {State} state */
  isStale({ bulk }) {
    return this.store.behind || this.store.reshaped && !bulk.steps.follows;
  }
  /**
   * @param {State} state
   * @returns {Stacks}
   */
  stacks({ bulk, coefficients }) {
    const { name, matrix, rows, at, stepsPerColumn, rowsPerColumn } = bulk.steps;
    setText(this.finding, name);
    const columns = [];
    for (let row2 = 0; row2 < rows; row2++) {
      const paid = this.store.byBucket(matrix, row2, coefficients);
      if (row2 % rowsPerColumn === 0) columns.push(paid);
      else paid.forEach((value, bucket) => columns[columns.length - 1][bucket] += value);
    }
    const isPaid = columns.some((column) => column.some(Boolean));
    return {
      columns,
      at,
      titles: ["Step", stepsPerColumn === 1 ? "Reward" : `Reward per ${whole(stepsPerColumn)} steps`, "Step total"],
      instead: isPaid ? void 0 : "This episode was paid nothing on any step."
    };
  }
  /** @param {number} column */
  about(column) {
    const { id, at, stepsPerColumn } = this.state.bulk.steps;
    const title = `${stepsPerColumn === 1 ? "Step" : `${whole(stepsPerColumn)} steps from`} ${whole(at[column])}`;
    return { title, id };
  }
};

// rewards/ui/web/breakdown/term_lines.js
var MOST_LINES = 12;
var DASHES = ["none", "7 4", "2 3", "8 3 2 3"];
var compact2 = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 6 });
var stroked = ({ color, dashes }, d) => svg("path", { class: "trend-line", stroke: color, "stroke-dasharray": dashes, d });
var TermLines = class extends SeriesChart {
  /**
   * @param {object} store
   * @param {object} tooltip
   */
  constructor(store, tooltip) {
    super("term-lines", store, tooltip);
    setText(this.title, "What did each term pay over training?");
    this.lines = [];
  }
  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.line.matrix];
  }
  /**
   * @param {State} state
   * @returns {Series[]}
   */
  series({ bulk: { line }, coefficients }) {
    const { terms, buckets } = this.store.panel;
    const paid = Array.from(line.at, (_, row2) => this.store.byTerm(line.matrix, row2, coefficients));
    const kept = this.steady.get("terms", () => {
      const peaks = Array.from(terms, (_, term) => Math.max(...paid.map((row2) => Math.abs(row2[term]))));
      return largest(peaks, MOST_LINES).sort((a, b) => a - b);
    });
    const sentences = [
      "Each point is one iteration's mean.",
      kept.length < terms.length && `The ${kept.length} largest of ${terms.length} terms.`,
      paid.length < line.count && `${whole(paid.length)} of ${whole(line.count)} iterations, evenly spaced.`
    ];
    setText(this.finding, sentences.filter(Boolean).join(" "));
    const colors = kept.map((term) => buckets[terms[term].bucket].color);
    return kept.map((term, at) => ({
      name: terms[term].name,
      label: terms[term].label,
      color: colors[at],
      dashes: DASHES[colors.slice(0, at).filter((color) => color === colors[at]).length % DASHES.length],
      values: paid.map((row2) => row2[term])
    }));
  }
  /** @param {State} state */
  render(state) {
    const { at, axis } = state.bulk.line;
    this.lines = this.offer(
      this.series(state),
      (one) => svg("svg", { class: "key wide", viewBox: "0 0 22 14" }, stroked(one, "M0 7H22"))
    );
    const [left, right, top, bottom] = [58, this.width - 18, 8, this.height - 36];
    const x = this.x = linear(padded(extent(at), 0.01), [left, right]);
    const span = padded(extent([0], ...this.lines.map((one) => one.values)));
    const y = linear(this.span.next(span, this.store.held), [bottom, top]);
    const across = Array.from(at, (place, row2) => `${row2 ? "L" : "M"}${x(place).toFixed(1)} `);
    const places = ticks(x, 72, at.every(Number.isInteger) ? 1 : 0);
    return [
      bottomAxis(x, top, bottom, axis, places, (place) => compact2.format(place + 0)),
      leftAxis(y, left, right, "Mean reward"),
      this.lines.map(
        (one) => at.length > 1 ? stroked(one, across.map((start, row2) => start + y(one.values[row2]).toFixed(1)).join("")) : svg("path", { fill: one.color, d: marksPath("circle", [[x(at[0]), y(one.values[0])]], 3.6) })
      )
    ];
  }
  /** @param {number} across */
  find(across) {
    const { at, axis } = this.state.bulk.line;
    const distances = Array.from(at, (place) => Math.abs(this.x(place) - across));
    const row2 = distances.indexOf(Math.min(...distances));
    return {
      title: `${axis} ${at[row2].toLocaleString("en-US", { maximumFractionDigits: 6 })}`,
      rows: this.lines.map(({ label: label2, color, values }) => [label2, amount(values[row2]), color])
    };
  }
};

// rewards/ui/web/breakdown/waterfall.js
var Waterfall = class extends RowChart {
  /**
   * @param {any} store
   * @param {object} tooltip
   * @param {(term: number) => void} reveal
   * @param {SetView} setView
   */
  constructor(store, tooltip, reveal, setView) {
    super("waterfall", store, tooltip, reveal);
    this.setView = setView;
    this.opened = /* @__PURE__ */ new Set();
    this.scope = new Switch("radio", "Break down", (scope) => setView({ of: [scope] }));
    this.menu = new Menu("Break down", setView);
    this.choices = h("div", { class: "choices" }, this.scope.element, this.menu.element);
    this.finding.before(this.choices);
    setText(this.title, "Where does the reward come from?");
  }
  /**
   * @param {any} data
   * @param {unknown} _
   * @param {boolean} settled
   */
  update(data, _, settled) {
    this.choices.hidden = !data.scopes.length && !data.menu;
    this.menu.update(data.menu);
    if (!settled && this.state) return;
    this.scope.update(data.scopes, data.scope);
    this.opened = new Set(data.opened);
  }
  /** @param {State} state */
  matrices({ bulk }) {
    return [bulk.mean];
  }
  /**
   * @param {State} state
   * @returns {Rows}
   */
  table({ data, bulk, coefficients }) {
    const paid = this.store.byTerm(bulk.mean, 0, coefficients);
    const sums = this.store.byBucket(bulk.mean, 0, coefficients);
    const total = this.total = addUp(sums);
    const kept = this.steady.get("buckets", () => inOrder(largest(sums)));
    const rows = [];
    let level = 0;
    for (const bucket of kept) {
      rows.push(...this.bucketRows(bucket, level, sums[bucket], paid));
      level += sums[bucket];
    }
    if (kept.length < sums.length) {
      const label2 = plural(sums.length - kept.length, "smaller bucket");
      rows.push({ label: label2, color: NEUTRAL, bars: [{ from: level, value: total - level }] });
    }
    const hasChanged = Math.abs(total - bulk.baseReturn) > TOLERANCE;
    const bar = { value: total, was: hasChanged ? bulk.baseReturn : void 0 };
    rows.push({ label: data.curves ? "Total" : "Return", color: NEUTRAL, bars: [bar], kind: "total" });
    const before = hasChanged ? `, from ${amount(bulk.baseReturn)} at the baseline` : "";
    const subject = data.scope === "episode" ? "" : `${data.name}. `;
    setText(this.finding, `${subject}${data.measure} ${amount(total)}${before}.`);
    return { rows, scales: [{ title: data.measure }] };
  }
  /**
   * A bucket's row, and those of its terms if it is open.
   * @param {number} bucket
   * @param {number} from
   * @param {number} sum
   * @param {Float64Array} paid  by term
   * @returns {Row[]}
   */
  bucketRows(bucket, from, sum, paid) {
    const { terms, buckets } = this.store.panel;
    const { name, label: label2, color } = buckets[bucket];
    const members = [...terms.keys()].filter((term) => terms[term].bucket === bucket);
    const isAlone = members.length === 1 && terms[members[0]].name === name;
    const folds = terms.length > MOST_ROWS && members.length > 1;
    const isOpen = !isAlone && (terms.length <= MOST_ROWS || this.opened.has(name));
    const action = folds ? { bucket: name, isOpen } : { term: members[0] };
    const rows = [{ label: label2, color, bars: [{ from, value: sum }], ...action }];
    if (!isOpen) return rows;
    const shown = this.steady.get(`terms of ${name}`, () => inOrder(largest(members.map((term) => paid[term]))));
    let level = from;
    for (const term of shown.map((at) => members[at])) {
      rows.push({ ...this.termRow(term, [{ from: level, value: paid[term] }]), kind: "part" });
      level += paid[term];
    }
    if (shown.length < members.length) {
      const rest = { from: level, value: from + sum - level };
      rows.push({ label: plural(members.length - shown.length, "smaller term"), color, bars: [rest], kind: "part" });
    }
    return rows;
  }
  /** @param {Row} row */
  activate(row2) {
    if (!row2.bucket) return super.activate(row2);
    if (!this.opened.delete(row2.bucket)) this.opened.add(row2.bucket);
    this.setView({ open: [...this.opened] });
    this.store.onChange();
  }
};
var inOrder = (indices) => indices.sort((a, b) => a - b);

// rewards/ui/web/breakdown/breakdown.js
var Breakdown = class {
  /**
   * @param {HTMLElement} root
   * @param {(action: object) => void} send
   */
  constructor(root, send) {
    root.className = "desk breakdown";
    const redraw2 = eachFrame(() => this.draw());
    const tooltip = new Tooltip(root);
    const store = this.store = new Store(send, redraw2);
    this.panel = new Panel(store, tooltip);
    const setView = (params) => send({ type: "view", params });
    this.setView = setView;
    const reveal = (term) => this.panel.reveal(term);
    this.makers = {
      waterfall: () => new Waterfall(store, tooltip, reveal, setView),
      across: () => new AcrossChart(store, tooltip),
      steps: () => new StepsChart(store, tooltip, setView),
      shares: () => new SharesChart(store, tooltip, reveal),
      trend: () => new TrendChart(store, tooltip),
      influence: () => new InfluenceChart(store, tooltip, reveal),
      groups: () => new GroupTable(store),
      baseline: () => new BaselineChart(store, tooltip, reveal),
      why: () => new WhyChart(store, tooltip, reveal, setView),
      table: () => new EpisodeTable(store),
      line: () => new TermLines(store, tooltip)
    };
    this.cards = {};
    this.shown = [];
    this.filters = [];
    this.tabs = new Switch("tab", "Charts", (tab) => setView({ tab: [tab] }));
    this.filterRow = h("div", { class: "filters" });
    this.bar = h("div", { class: "top-bar" }, this.tabs.element, this.filterRow);
    this.beside = h("div", { class: "beside" });
    this.area = h("div", { class: "cards" }, this.beside);
    this.caveat = h("p", { class: "quiet caveat" });
    root.append(this.panel.element, h("div", { class: "parts" }, this.bar, this.area, this.caveat));
    this.observer = new ResizeObserver(redraw2);
  }
  /**
   * @param {any} data
   * @param {any} bulk
   * @param {boolean} settled
   */
  update(data, bulk, settled) {
    this.data = data;
    this.bulk = bulk;
    this.store.update(data.panel, settled);
    this.panel.update();
    if (settled || this.settled === void 0) this.updateBar();
    this.settled = settled;
    this.arrange();
    setText(this.caveat, [...data.notes, ...data.caveats].join(" "));
    for (const card of this.shown) card.update(data, bulk, settled);
    this.draw();
  }
  updateBar() {
    const { tabs, tab, filters } = this.data;
    this.bar.hidden = !tabs.length;
    this.tabs.update(tabs, tab);
    if (String(filters.map((filter) => filter.key)) !== String(this.filters.map((filter) => filter.data.key))) {
      this.filters = filters.map((filter) => new Filter(filter, this.setView));
      this.filterRow.replaceChildren(...this.filters.map((filter) => filter.element));
    }
    filters.forEach((filter, at) => this.filters[at].update(filter));
  }
  /** @returns {string[]} The cards that the data is for. */
  wanted() {
    const { data, bulk } = this;
    if (!bulk.mean) return [];
    if (bulk.table) return ["table"];
    if (data.tab === "groups") return ["waterfall", "influence", "groups"];
    if (data.tab === "compare") return ["waterfall", "baseline", "why"];
    return ["waterfall", ...["across", "steps", "shares", "line", "trend"].filter((name) => bulk[name])];
  }
  arrange() {
    const names = this.wanted();
    if (String(names) === this.arranged) return;
    this.arranged = String(names);
    this.shown = names.map((name) => this.cards[name] ??= this.makers[name]());
    this.observer.disconnect();
    for (const card of this.shown) this.observer.observe(
      /** @type {Element} */
      card.plot.parentElement
    );
    const { waterfall } = this.cards;
    const others = this.shown.filter((card) => card !== waterfall).map((card) => card.element);
    this.beside.replaceChildren(...others.length ? others : [this.invitation()]);
    if (!names.includes("waterfall")) waterfall?.element.remove();
    else if (!waterfall.element.parentNode) this.area.prepend(waterfall.element);
  }
  /** What stands in for a tab that has nothing to draw. */
  invitation() {
    const noFilters = () => Object.fromEntries(this.filters.map((filter) => [filter.data.key, []]));
    const [text, action, params] = this.bulk.mean ? ["These episodes tell no order of training.", "Line them up as recorded", () => ({ along: ["episode"] })] : ["No episode has all of these labels.", "Remove the filters", noFilters];
    const button = h("button", { type: "button", onclick: () => this.setView(params()) }, action);
    return h("div", { class: "card invitation" }, h("p", null, text), button);
  }
  draw() {
    const { data, store } = this;
    if (!data) return;
    if (!store.held) for (const card of this.shown) card.measure();
    const state = this.stateOf(store.coefficients());
    this.returns = state.returns;
    for (const card of this.shown) {
      if (card.width) card.draw(state);
      const hasGaps = card.matrices?.(state).some((matrix) => store.known(matrix)?.includes(0));
      card.element.classList.toggle("lagging", Boolean(hasGaps || (card.isStale?.(state) ?? store.behind)));
    }
    this.area.classList.toggle("catching-up", store.behind || !store.held);
    this.panel.draw();
  }
  /**
   * @param {Float64Array} coefficients
   * @returns {State}
   */
  stateOf(coefficients) {
    const { data, bulk, store } = this;
    const { trend } = bulk;
    const episodes = bulk.across ?? bulk.table;
    const returns = episodes ? store.totals(episodes.matrix, episodes.ids.length, coefficients) : new Float64Array();
    const along = trend ? store.totals(trend.matrix, trend.at.length, coefficients) : new Float64Array();
    const changed = along.some((value, point) => Math.abs(value - trend.baseReturns[point]) > TOLERANCE);
    const outcomeLabel = new Map(data.outcomeOptions).get(data.outcome);
    const hasMoved = bulk.cohort && store.moved.length > 0;
    const standing = hasMoved ? new Standing(store, bulk.cohort, data.groups.rule, coefficients) : null;
    return { data, bulk, coefficients, returns, changed, outcomeLabel, standing };
  }
  destroy() {
    this.observer.disconnect();
  }
};

// rewards/ui/web/entries/breakdown.js
var breakdown_default = adapt(Breakdown);
export {
  breakdown_default as default
};

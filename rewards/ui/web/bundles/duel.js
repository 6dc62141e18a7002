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
var grouped = new Intl.NumberFormat("en-US");
var whole = (value) => grouped.format(Math.round(value));
var plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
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

// rewards/ui/web/film.js
var BODY = ["row", "column", "hp", "maxHp", "hunger", "maxHunger", "faction", "leader", "alive", "view", "treasure"];
var Film = class {
  constructor({ tiles, profiles, tracks, events }) {
    Object.assign(this, { tiles, profiles, events, rows: tiles.length, columns: tiles[0].length });
    this.agents = Object.keys(profiles);
    this.last = events.length;
    this.layers = {};
    for (const [layer, entries] of Object.entries(tracks)) {
      const read = layer === "agents" ? (it) => Object.fromEntries(BODY.map((key, at) => [key, it[at]])) : (it) => it;
      this.layers[layer] = /* @__PURE__ */ new Map();
      for (const [key, changes] of Object.entries(entries)) {
        const values = new Array(this.last + 1).fill(null);
        changes.forEach(
          ([frame, value], at) => values.fill(value === null ? null : read(value), frame, changes[at + 1]?.[0])
        );
        this.layers[layer].set(key, values);
      }
    }
    this.sightings = /* @__PURE__ */ new Map();
  }
  get(layer, key, frame) {
    return this.layers[layer]?.get(key)?.[Math.min(frame, this.last)] ?? null;
  }
  /** Everything in a layer on a frame, as [key, value]. */
  all(layer, frame) {
    const keys = [...this.layers[layer]?.keys() ?? []];
    return keys.map((key) => [key, this.get(layer, key, frame)]).filter(([, value]) => value !== null);
  }
  /** Where an agent or monster is on a frame, or was last. */
  where(id, frame) {
    const body = this.get("agents", id, frame);
    if (body) return [body.row, body.column];
    return (this.get("monsters", id, frame) ?? this.get("monsters", id, frame - 1))?.slice(0, 2) ?? null;
  }
  /** [tile name, whether it is used up]. */
  tile(row2, column, frame) {
    return this.get("tiles", `${row2},${column}`, frame) ?? [this.tiles[row2][column] ?? "wall", false];
  }
  /** An agent's view as [top, left, side]. */
  window(agent, frame) {
    const { row: row2, column, view } = this.get("agents", agent, frame);
    return [row2 - (view >> 1), column - (view >> 1), view];
  }
  /** For each cell, the frame on which an agent first had it in view. */
  firstSeen(agent) {
    if (!this.sightings.has(agent)) {
      const first = new Float64Array(this.rows * this.columns).fill(Infinity);
      for (let frame = this.last; frame >= 0; frame--) {
        const [top, left, side] = this.window(agent, frame);
        const [from, to] = [Math.max(0, left), Math.min(this.columns, left + side)];
        for (let row2 = Math.max(0, top); row2 < Math.min(this.rows, top + side); row2++) {
          first.fill(frame, row2 * this.columns + from, row2 * this.columns + to);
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
      while (taken.some(([left, row2]) => Math.abs(left - x) < wide && Math.abs(row2 - top) < tall)) top -= tall / 2;
      taken.push([x, top]);
      write(pen, reward > 0 ? `+${text}` : text, x, top, tall, reward > 0 ? theme.good : theme.bad, theme.page);
    }
  }
  drawGround(pen, at) {
    const { film, frame, heat, theme } = this.scene;
    const marks = [];
    for (let row2 = 0; row2 < film.rows; row2++) {
      for (let column = 0; column < film.columns; column++) {
        const [name, spent] = film.tile(row2, column, frame);
        pen.fillStyle = terrainColor(name, theme.dark);
        pen.fillRect(column, row2, 1.03, 1.03);
        const sprite = { food_cache: SPRITES.cache, shrine: SPRITES.shrine }[name];
        if (typeof sprite === "function") marks.push([[row2, column], () => sprite(pen, spent)]);
      }
    }
    for (const [cell, value] of heat?.cells ?? []) {
      pen.fillStyle = heatColor(value / heat.largest);
      pen.fillRect(cell % film.columns, Math.floor(cell / film.columns), 1, 1);
    }
    const cellOf = (key) => key.split(",").map(Number);
    for (const [, cell] of film.all("things", frame)) marks.push([cell, () => SPRITES.thing(pen)]);
    for (const [key, opened] of film.all("chests", frame)) marks.push([cellOf(key), () => SPRITES.chest(pen, opened)]);
    for (const [key] of film.all("items", frame)) marks.push([cellOf(key), () => SPRITES.items(pen)]);
    for (const [[row2, column], draw] of marks) at([column + 0.5, row2 + 0.5], draw);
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
      const [row2, column] = film.where(followed, frame - back);
      pen.globalAlpha = 0.55 * (1 - back / (TRAIL_STEPS + 1));
      pen.stroke(new Path2D(`M${last}L${last = [column + 0.5, row2 + 0.5]}`));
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
  agentsAt([row2, column]) {
    const { film, frame } = this.scene;
    return film.agents.filter((agent) => film.where(agent, frame).join() === `${row2},${column}`);
  }
  hover(event, tooltip) {
    if (!this.origin) return;
    const { film, frame, heat, roles } = this.scene;
    const [row2, column] = this.cellAt(event);
    if (!film.tiles[row2]?.[column]) return tooltip.hide();
    const key = `${row2},${column}`;
    const [tile, spent] = film.tile(row2, column, frame);
    const here = (layer) => film.all(layer, frame).map(([, it]) => it).filter((it) => `${it[0]},${it[1]}` === key);
    const agents = this.agentsAt([row2, column]);
    const [chest, items] = ["chests", "items"].map((layer) => film.get(layer, key, frame));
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
      heat && [heat.label, signed(heat.cells.get(row2 * film.columns + column) ?? 0)]
    ];
    this.canvas.style.cursor = agents.length ? "pointer" : "";
    tooltip.show(
      event,
      `${words(tile)}${spent ? ", used up" : ""} (row ${row2}, column ${column})`,
      rows.filter(Boolean),
      agents.length && "Click to follow"
    );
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
function linePath(values, x, y) {
  const size = Math.max(1, Math.floor(values.length / (x.to - x.from)));
  const points = [];
  for (let start = 0; start < values.length; start += size) {
    const known = range(Math.min(size, values.length - start)).map((it) => start + it).filter((at) => Number.isFinite(values[at]));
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
function stack(values) {
  let [up, down] = [0, 0];
  return Array.from(values, (value) => value >= 0 ? [up, up += value] : [down + value, (down += value) - value]);
}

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
  const largest = sizes.at(-1) ?? 0;
  if (largest > SIMILAR_SIZES * sizes[sizes.length - 1 >> 1]) {
    return { spans: extents.map(ownScale), ends: ["low", "high, by row"] };
  }
  const magnitudes = Float64Array.from(series.flatMap((values) => [...values.map(Math.abs).filter((it) => it > 0)]));
  const usual = magnitudes.sort()[Math.floor(0.9 * magnitudes.length)];
  const isCut = largest > SPIKE * usual;
  const reach = isCut ? usual : largest;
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
    const key = this.scales.ends;
    const letters = this.data.label.length + key.join(" \u25A0  \u25A0 ").length + 9;
    const room = this.box.right - this.box.left - LETTER_WIDTH * letters;
    const fitting = this.readouts.length ? 0 : clamp(Math.floor(room / READOUT_WIDTH), 0, count);
    const inHead = range(fitting).map((element) => {
      const color = this.isHeat ? "currentColor" : lineColor(element, count);
      return svg("tspan", { class: "readout", dx: 8, style: `fill:${color}` });
    });
    this.readouts.push(...inHead);
    const keyParts = key.map((text, end) => [
      svg("tspan", { dx: 6, style: `fill:${HEAT_ENDS[end]}` }, "\u25A0"),
      svg("tspan", { class: "tick", dx: 2 }, text)
    ]);
    this.head = [
      inHead,
      fitting > 0 && fitting < count && svg("tspan", { dx: 4 }, "\u2026"),
      key.length > 0 && svg("tspan", { class: "heat-key", x: this.box.right - 6, "text-anchor": "end" }, keyParts)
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
    const share = bottom / lanes.reduce((sum, lane) => sum + lane.height, 0);
    let top = 0;
    for (const lane of lanes) [lane.top, lane.bottom] = [top + LANE_HEAD, (top += lane.height * share) - 3];
    const [first] = state.steps;
    const marks = ticks(linear([first, first + (this.count - 1 || 1)], [x.from, x.to]), 80, 1);
    const steps = marks.map((mark2) => Math.round(mark2 - first)).filter((at) => at < this.count);
    const axis = bottomAxis(x, bottom - 3, bottom, "Step", steps, (at) => tickText(state.steps[at]));
    const drawn = lanes.map((lane) => {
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
    const marks = Object.entries(bulk.legend).map(([key, { shape: shape2, color }]) => {
      const points = (lane.marks ?? []).filter((it) => it[2] === key).map(([at, line]) => [x(at), y(lane.lines[line].values[at]) + (BESIDE_LINE[shape2] ?? 0)]);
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
    const scaled = peer ? [...columns, ...this.columns(peer.track, coefficients)] : columns;
    const sizes = scaled.map((it) => Math.max(...it.parts.flat().map(Math.abs))).filter(Boolean).sort((a, b) => b - a);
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
var MARGIN = { left: 58, right: 8, top: 19, bottom: 37 };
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
    const head = label(MARGIN.left, MARGIN.top - 5, ["Path", this.readout], { class: "axis-title" });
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
    const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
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

// rewards/ui/web/ranking.js
var TOLERANCE = 1e-9;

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
  needs(control, key) {
    if (control.closest("[role=dialog]")) return true;
    if (control.matches("[type=range]")) return /^(Arrow|Home|End)/.test(key);
    if (control.matches(LIST)) return !this.isByPointer && !key.startsWith("Arrow");
    if (control.matches(SWITCH)) return !this.isByPointer && (key === " " || control.matches("[type=radio]"));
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

// rewards/ui/web/duel.js
var MAP_STEPS_A_SECOND = 10;
var Duel = class {
  constructor(root, send) {
    root.className = "desk duel";
    Object.assign(this, { root, sides: [], store: new Store(send, () => {
    }), tooltip: new Tooltip(root) });
    this.transport = new Transport({ onMove: () => this.showStep(), onRest: () => {
    }, large: () => this.eventful() });
    this.transport.onFrame = () => this.drawMaps();
    this.plainPace = this.transport.pace;
    this.sheet = h("style");
    this.pair = h("div", { class: "pair" });
    this.legend = h("div", { class: "legend" });
    root.append(this.sheet, this.transport.element, this.pair, this.legend);
    this.observer = new ResizeObserver(eachFrame(() => this.draw()));
    this.observer.observe(this.pair);
  }
  update(data, bulk, settled) {
    this.settled = settled;
    this.store.update(data.panel, settled);
    if (bulk !== this.bulk) this.build(bulk);
    const clip = JSON.stringify(data.clip);
    if (clip !== this.clip) this.transport.load(this.steps.length, bulk.sides[0].film ? 0 : this.steps.length - 1);
    this.clip = clip;
    const marks = { ...bulk.sides[0].legend, ...bulk.sides[1].legend };
    this.legend.replaceChildren(...timelineLegend(marks, data.panel.buckets));
    this.draw();
  }
  build(bulk) {
    this.bulk = bulk;
    setText(this.sheet, bulk.styles);
    this.sides = bulk.sides.map((side) => {
      const seek = (step) => this.transport.nudge(step - this.transport.step);
      const parts = {
        map: side.film && new MapView(this.tooltip, () => {
        }),
        episode: new EpisodeView(this.store, seek, () => {
        }),
        event: h("p", { class: "finding" })
      };
      const title = h("h3", { title: side.title }, side.title);
      const children = [title, parts.map?.element, parts.event, parts.episode.element];
      return { ...side, ...parts, film: side.film && new Film(side.film), element: h("section", null, children) };
    });
    this.steps = this.sides.map((side) => side.track.steps).reduce((a, b) => b.length > a.length ? b : a);
    this.transport.pace = bulk.sides[0].film ? () => MAP_STEPS_A_SECOND : this.plainPace;
    this.pair.replaceChildren(...this.sides.map((side) => side.element));
  }
  /** The steps on which something is told of either episode. */
  eventful() {
    return [...this.steps.keys()].filter((step) => this.sides.some((side) => side.track.events[step]));
  }
  draw() {
    if (!this.bulk) return;
    const coefficients = this.store.coefficients();
    const tracks = this.sides.map((side) => {
      const { matrix, steps, discounts } = side.track;
      const rewards = this.store.totals(matrix, steps.length, coefficients);
      let sum = 0;
      return { ...side.track, rewards, running: rewards.map((it, step) => sum += it * discounts[step]) };
    });
    this.sides.forEach((side, index) => {
      const [track, other] = [tracks[index], this.sides[1 - index]];
      const alike = side.lanes.map((lane) => lane.label).join() === other.lanes.map((lane) => lane.label).join();
      const peer = alike ? { ...other, track: tracks[1 - index] } : null;
      const strips = [{ track, label: "Reward on this step" }];
      const charts = { ...side, title: null };
      side.episode.draw({ bulk: charts, steps: track.steps, coefficients, peer, strips, returns: [{ track }] });
    });
    this.theme = mapTheme(this.root);
    this.showStep();
  }
  showStep() {
    const { step } = this.transport;
    this.transport.showPosition(`Step ${whole(this.steps[step])}`);
    for (const { track, episode, event } of this.sides) {
      episode.point(Math.min(step, track.steps.length - 1));
      setText(event, step < track.steps.length ? track.events[step] ?? "" : "This episode is over.");
    }
    this.drawMaps();
  }
  drawMaps() {
    const { step, progress } = this.transport;
    for (const { map, film, track, roles } of this.sides.filter((side) => side.film)) {
      map.draw({
        film,
        frame: Math.min(step + 1, film.last),
        progress: step >= film.last ? 1 : progress,
        followed: track.agent,
        showView: true,
        zoom: false,
        rewards: [],
        roles: new Map(roles),
        theme: this.theme
      });
    }
  }
  destroy() {
    this.transport.destroy();
    this.observer.disconnect();
  }
};

// rewards/ui/web/entries/duel.js
var duel_default = adapt(Duel);
export {
  duel_default as default
};

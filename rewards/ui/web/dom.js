// Building elements and formatting numbers. Text only ever enters the page as a text node.
import { Sketch, sketching } from "./drag/sketch.js";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  const present = children.flat(Infinity).filter((child) => child != null && child !== false);
  element.append(...present.map((child) => (child instanceof Sketch ? child.element() : child)));
  return element;
}

export const h = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

/** While a chart renders, this gives a sketch, which `h` and the chart take in place of an element. */
export const svg = (tag, attributes, ...children) =>
  sketching()
    ? new Sketch(tag, attributes, children)
    : fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Make `parent`'s children like these, changing what it has: a new node costs a style, a layout and new layers. */
export function patch(parent, children) {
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

const ICONS = {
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
  jumpForward: "M4 4l4 4-4 4M8 4l4 4-4 4",
};

export const icon = (name) =>
  svg("svg", { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));

export const iconButton = (name, label, onclick, attributes) =>
  h(
    "button",
    { class: "plain", type: "button", title: label, "aria-label": label, onclick, ...attributes },
    icon(name),
  );

export const swatch = (color) => h("span", { class: "swatch", style: `background:${color}` });

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function setOptions(select, options, value) {
  select.replaceChildren(...options.map(([key, label]) => h("option", { value: key }, label)));
  select.value = value;
}

const minus = (text) => text.replaceAll("-", "−");

/** A hair further from 0, so that a half rounds that way, whatever order its sum was taken in. As in names.py. */
const untied = (value) => value * (1 + 1e-12);
const fixedFormats = [];

/** A number to some decimals. */
export function fixed(value, decimals) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const size = (fixedFormats[decimals] ??= new Intl.NumberFormat("en-US", digits)).format(untied(Math.abs(value)));
  return value < 0 && /[1-9]/.test(size) ? `−${size}` : size;
}

/** A reward to about three figures. */
export function amount(value) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  if (size < 1e-12) return "0";
  if (size >= 1e9 || size < 1e-4) return minus(untied(value).toExponential(2));
  if (size < 1) return minus(String(+untied(value).toPrecision(3)));
  return fixed(value, size >= 1000 ? 0 : size >= 100 ? 1 : 2);
}

export const signed = (value) => (value >= 1e-12 ? "+" : "") + amount(value);
export const exact = (value) => String(+value.toPrecision(10));
const grouped = new Intl.NumberFormat("en-US");
export const whole = (value) => grouped.format(Math.round(value));
export const plural = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${fixed(100 * share, 0)}%`);
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const range = (count) => Array.from({ length: count }, (_, index) => index);

/** `draw`, at most once a frame however often it is asked for. */
export function eachFrame(draw) {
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

export class Tooltip {
  constructor(root) {
    this.root = root;
    this.element = root.appendChild(h("div", { class: "tooltip", hidden: true }));
  }

  /** `rows` are [label, value, colour?]. */
  show(event, title, rows = [], hint = null) {
    const lines = rows.map(([label, value, color]) =>
      h("div", { class: "line" }, color && swatch(color), h("span", null, label), h("b", null, value)),
    );
    this.element.replaceChildren(h("strong", null, title), ...lines, ...(hint ? [h("em", null, hint)] : []));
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
}

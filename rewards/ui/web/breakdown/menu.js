// The controls that choose what the page shows. Each sets URL parameters, which Python answers with new data.
import { h, icon, plural, setText, whole } from "../dom.js";

/** @typedef {(params: Record<string, string[]>) => void} SetView */
/** @typedef {(string | null)[]} Value  a part for each of a menu's keys, such as an episode and its agent */
/** @typedef {{ keys: string[], value: Value, options: [Value, string, string?][], count: number }} MenuData */
/** @typedef {{ key: string, label: string, options: [string, string][], values: string[] }} FilterData */

const SHORT_LIST = 8; // a longer one has a search box
const MOST_LISTED = 200; // at once. Scrolling to the end lists more

/** A button with a list under it, which is built when it opens. */
class Dropdown {
  /** @param {string} label */
  constructor(label) {
    this.label = label;
    this.most = MOST_LISTED;
    this.text = h("span");
    this.button = h("button", { type: "button" }, this.text, icon("down"));
    this.search = h("input", { type: "search", placeholder: "Search…", "aria-label": `Search: ${label}` });
    this.search.oninput = () => this.list();
    this.items = h("div", { class: "items", onscroll: () => this.listMore() });
    this.popover = h("div", { popover: "auto", role: "dialog", "aria-label": label }, this.search, this.items);
    this.button.popoverTargetElement = this.popover;
    this.popover.onbeforetoggle = (/** @type {ToggleEvent} */ event) => event.newState === "open" && this.open();
    this.popover.ontoggle = (/** @type {ToggleEvent} */ event) => event.newState === "open" && this.stops()[0]?.focus();
    this.popover.onkeydown = (/** @type {KeyboardEvent} */ event) => this.onKey(event);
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
    const found = this.entries().filter(({ text }) =>
      words.every((/** @type {string} */ word) => text.toLowerCase().includes(word)),
    );
    this.hasMore = found.length > this.most;
    const listed = found.slice(0, this.most).map((entry) => entry.make());
    const nothing = found.length ? [] : [h("p", { class: "quiet" }, "Nothing listed matches.")];
    this.items.replaceChildren(...listed, ...nothing, ...(this.hasMore ? [] : this.footer()));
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
      event.preventDefault(); // or it would press the button that has the focus next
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
}

/** One episode, policy or training run. */
export class Menu extends Dropdown {
  /**
   * @param {string} label
   * @param {SetView} setView
   */
  constructor(label, setView) {
    super(label);
    this.setView = setView;
    /** @type {MenuData} */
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
      make: () => this.item(value, text, remark),
    }));
  }

  /** Where only some are listed, any other can be typed. */
  footer() {
    const { options, count } = this.data;
    if (options.length >= count) return [];
    const typed = this.search.value.trim();
    const note = `${whole(options.length)} of ${whole(count)} are listed. For another, type its id.`;
    return [typed ? this.item([typed], `Go to “${typed}”`) : h("p", { class: "quiet" }, note)];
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
}

/** Any number of a label's values. */
export class Filter extends Dropdown {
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
    const { label, options, values } = data;
    const texts = options.filter(([value]) => values.includes(value)).map(([, text]) => text);
    this.show(texts.length > 2 ? plural(texts.length, "value") : texts.join(", ") || "Any");
    setText(this.text, texts.length ? `${label}: ${this.text.textContent}` : `Any ${label.toLowerCase()}`);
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
}

/** A row of buttons of which one is on: tabs, or radio buttons. */
export class Switch {
  /**
   * @param {"tab" | "radio"} role
   * @param {string} label
   * @param {(value: string) => void} onChoose
   */
  constructor(role, label, onChoose) {
    this.role = role;
    this.onChoose = onChoose;
    this.element = h("div", { role: role === "tab" ? "tablist" : "radiogroup", "aria-label": label });
    this.element.onkeydown = (/** @type {KeyboardEvent} */ event) => {
      const side = { ArrowLeft: "previousSibling", ArrowRight: "nextSibling" }[event.key];
      const next = side && /** @type {any} */ (event.target)[side];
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
}

// Watches the whole page, and puts what the user does with Streamlit's own widgets into the outbox, in order.
import { BEFORE_ACTION, outbox } from "./outbox.js";

const OFFER = /(?:^| )st-key-\S*--((press|again|field)-[0-9a-f]+)(?: |$)/;
const PAGE_LINK = "[data-testid=stTopNavLink]";
const LEFT_TO_STREAMLIT = "[data-testid=stForm], [data-testid=stDialog]"; // they have reruns of their own
const CONTROL = "button, a, [role=option]";
const DOUBLE_CLICK_MS = 400;
const DOUBLE_CLICK_PIXELS = 5;

/** @typedef {{ id: string, kind: string, element: Element }} Offer */
/** @typedef {{ x: number, y: number, control: Element | null, offer: Offer | null, page: string, endedAt: number }} Press */

/**
 * @param {Event} event
 * @returns {Element} Where it happened, inside a view too.
 */
const targetOf = (event) => event.composedPath().find((node) => node instanceof Element) ?? document.body;

/**
 * @param {Element} target
 * @returns {Offer | null} The widget around `target`, if it acts through the outbox.
 */
function offerAt(target) {
  const element = target.closest("[class*=st-key-]");
  const found = element?.getAttribute("class")?.match(OFFER);
  if (!element || !found || target.closest(LEFT_TO_STREAMLIT)) return null;
  return found[2] === "field" || target.closest("button") ? { id: found[1], kind: found[2], element } : null;
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

export class Presses {
  /** @type {Set<string>} The fields that may have changed since the last entry. */
  touched = new Set();
  /** @type {Press | null} */
  press = null;
  isEcho = false; // whether the pointer's events are those of a double click's second half, and to be dropped
  isFollowing = false;

  constructor() {
    addEventListener("pointerdown", (event) => this.onDown(event), true);
    addEventListener("pointerup", (event) => this.onUp(event), true);
    addEventListener("click", (event) => this.onClick(event), true);
    for (const type of /** @type {const} */ (["mousedown", "mouseup", "dblclick"])) {
      addEventListener(type, (event) => this.onMouse(event), true);
    }
    for (const type of ["focusout", "input", "keydown"]) addEventListener(type, (event) => this.touch(event), true);
    addEventListener(BEFORE_ACTION, () => this.postTouched());
  }

  /** @param {Event} event */
  touch(event) {
    const offer = offerAt(targetOf(event));
    if (offer?.kind === "field") this.touched.add(offer.id);
  }

  /** Streamlit sends a field's value itself. Its entry says where that comes among the other actions. */
  postTouched() {
    const ids = [...this.touched];
    this.touched.clear();
    for (const id of ids) outbox().post(id);
  }

  /** @param {PointerEvent} event */
  onDown(event) {
    this.isEcho = false;
    if (event.button !== 0) return;
    const target = targetOf(event);
    const first = this.press;
    const { clientX: x, clientY: y } = event;
    const press = {
      x,
      y,
      control: target.closest(CONTROL),
      offer: offerAt(target),
      page: location.pathname,
      endedAt: Infinity,
    };
    if (first && isNear(first, event) && Math.abs(event.timeStamp - first.endedAt) < DOUBLE_CLICK_MS) {
      // A button that repeats gets each click of a burst, even if the first has moved it.
      if (first.offer?.kind === "again") Object.assign(press, { offer: first.offer, control: first.control });
      else this.isEcho = isEcho(first, press);
    }
    if (this.isEcho) return swallow(event);
    this.press = press;
    this.touch(event);
    // A disabled button takes no focus, so a typed value would stay in its box. That value may enable the button.
    if (press.offer && press.control?.matches(":disabled")) blur();
  }

  /**
   * The system's double click may be slower than ours.
   * @param {MouseEvent} event
   */
  onMouse(event) {
    if (event.type === "mousedown" && event.detail > 1 && this.press?.offer?.kind === "press") this.isEcho = true;
    if (this.isEcho) swallow(event);
  }

  /**
   * A press counts for the button that it began on, even if a rerun has replaced that since.
   * @param {PointerEvent} event
   */
  onUp(event) {
    const { press } = this;
    if (!press || event.button !== 0) return;
    if (this.isEcho) return swallow(event);
    if (press.endedAt < Infinity) return;
    press.endedAt = event.timeStamp;
    const { offer, control } = press;
    if (!offer || offer.kind === "field" || !control) return;
    if (!isNear(press, event) && !control.contains(targetOf(event))) return;
    outbox().post(offer.id); // even if it is disabled: Python knows whether it still is
  }

  /** @param {MouseEvent} event */
  onClick(event) {
    const isByPointer = event.detail > 0;
    if (isByPointer && this.isEcho) return swallow(event);
    const target = targetOf(event);
    const offer = offerAt(target);
    if (offer && offer.kind !== "field") {
      // Only Streamlit's own handler must not see it: an open menu closes on a click elsewhere.
      offer.element.addEventListener("click", swallow, { once: true });
      if (!isByPointer || !this.press) outbox().post(offer.id); // a press may have begun before this script loaded
    }
    const link = target.closest(PAGE_LINK);
    if (link && !this.isFollowing && !(event.ctrlKey || event.metaKey || event.shiftKey)) this.follow(link, event);
  }

  /**
   * Holds a click on a page's link until Python has all that was done on this page.
   * @param {Element} link
   * @param {Event} event
   */
  follow(link, event) {
    blur();
    dispatchEvent(new Event(BEFORE_ACTION));
    if (!outbox().entries.length) return;
    swallow(event);
    outbox().whenEmpty = () => {
      const links = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(PAGE_LINK));
      this.isFollowing = true;
      [...links].find((other) => other.textContent === link.textContent)?.click();
      this.isFollowing = false;
    };
  }
}

/**
 * @param {Press} press
 * @param {MouseEvent} event
 */
function isNear(press, event) {
  return Math.hypot(event.clientX - press.x, event.clientY - press.y) <= DOUBLE_CLICK_PIXELS;
}

/**
 * Whether the second half of a double click would repeat what should happen once, or hit something new.
 * @param {Press} first
 * @param {Press} second
 */
function isEcho(first, second) {
  if (first.page !== second.page) return true;
  if (!first.control) return Boolean(second.control);
  if (first.offer?.kind === "press" || first.control.matches("[data-once], [data-testid=stForm] button")) return true;
  const isRedrawn = Boolean(first.control.ariaLabel) && first.control.ariaLabel === second.control?.ariaLabel;
  return first.control !== second.control && !isRedrawn;
}

function blur() {
  const focused = document.activeElement?.shadowRoot?.activeElement ?? document.activeElement;
  if (focused instanceof HTMLElement) focused.blur();
}

// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/acting/connection.js
var STATE = "data-test-connection-state";
var isConnected = () => document.querySelector(`[${STATE}]`)?.getAttribute(STATE) === "CONNECTED";
function watchConnection() {
  const notice = Object.assign(document.createElement("div"), { className: "server-away", role: "alert" });
  notice.textContent = "Reward Desk is not answering, so nothing can be changed or saved. Start it again to go on.";
  new MutationObserver(() => {
    document.querySelector("[data-testid=stMainBlockContainer]")?.toggleAttribute("inert", !isConnected());
    if (isConnected()) notice.remove();
    else if (!notice.isConnected) document.body.append(notice);
  }).observe(document.body, { subtree: true, attributeFilter: [STATE] });
}

// rewards/ui/web/acting/spoken_names.js
var NAMED_BY_MARKUP = 'button[aria-haspopup=dialog][aria-label*="["]';
var NAMELESS_TOAST = "[role=alertdialog][aria-modal=false]:not([aria-label])";
function mendSpokenNames() {
  const rename = () => {
    document.querySelectorAll(NAMED_BY_MARKUP).forEach((it) => it.removeAttribute("aria-label"));
    document.querySelectorAll(NAMELESS_TOAST).forEach((it) => it.setAttribute("aria-label", "Notice"));
  };
  new MutationObserver(rename).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-label"]
  });
  rename();
}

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

// rewards/ui/web/acting/presses.js
var OFFER = /(?:^| )st-key-\S*--((press|again|field)-[0-9a-f]+)(?: |$)/;
var PAGE_LINK = "[data-testid=stTopNavLink]";
var LEFT_TO_STREAMLIT = "[data-testid=stForm], [data-testid=stDialog]";
var CONTROL = "button, a, [role=option]";
var DOUBLE_CLICK_MS = 400;
var DOUBLE_CLICK_PIXELS = 5;
var targetOf = (event) => event.composedPath().find((node) => node instanceof Element) ?? document.body;
function offerAt(target) {
  const element = target.closest("[class*=st-key-]");
  const found = element?.getAttribute("class")?.match(OFFER);
  if (!element || !found || target.closest(LEFT_TO_STREAMLIT)) return null;
  return found[2] === "field" || target.closest("button") ? { id: found[1], kind: found[2], element } : null;
}
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
var Presses = class {
  /** @type {Set<string>} The fields that may have changed since the last entry. */
  touched = /* @__PURE__ */ new Set();
  /** @type {Press | null} */
  press = null;
  isEcho = false;
  // whether the pointer's events are those of a double click's second half, and to be dropped
  isFollowing = false;
  constructor() {
    addEventListener("pointerdown", (event) => this.onDown(event), true);
    addEventListener("pointerup", (event) => this.onUp(event), true);
    addEventListener("click", (event) => this.onClick(event), true);
    for (
      const type of
      /** @type {const} */
      ["mousedown", "mouseup", "dblclick"]
    ) {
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
      endedAt: Infinity
    };
    if (first && isNear(first, event) && Math.abs(event.timeStamp - first.endedAt) < DOUBLE_CLICK_MS) {
      if (first.offer?.kind === "again") Object.assign(press, { offer: first.offer, control: first.control });
      else this.isEcho = isEcho(first, press);
    }
    if (this.isEcho) return swallow(event);
    this.press = press;
    this.touch(event);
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
    outbox().post(offer.id);
  }
  /** @param {MouseEvent} event */
  onClick(event) {
    const isByPointer = event.detail > 0;
    if (isByPointer && this.isEcho) return swallow(event);
    const target = targetOf(event);
    const offer = offerAt(target);
    if (offer && offer.kind !== "field") {
      offer.element.addEventListener("click", swallow, { once: true });
      if (!isByPointer || !this.press) outbox().post(offer.id);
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
      const links = (
        /** @type {NodeListOf<HTMLElement>} */
        document.querySelectorAll(PAGE_LINK)
      );
      this.isFollowing = true;
      [...links].find((other) => other.textContent === link.textContent)?.click();
      this.isFollowing = false;
    };
  }
};
function isNear(press, event) {
  return Math.hypot(event.clientX - press.x, event.clientY - press.y) <= DOUBLE_CLICK_PIXELS;
}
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

// rewards/ui/web/acting/undo_keys.js
var HOLDS_TEXT = "textarea, input:not(.number, [role=combobox], [type=range], [type=checkbox], [type=radio])";
function undoOnKey(event) {
  if (event.defaultPrevented || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  const [target] = event.composedPath();
  if (target instanceof Element && (target.matches(HOLDS_TEXT) || target.closest("[data-testid=stDialog]"))) return;
  event.preventDefault();
  if (isConnected()) outbox().post(event.shiftKey ? "redo" : "undo");
}

// rewards/ui/web/entries/acting.js
var page = (
  /** @type {{ rewardDeskPresses?: object }} */
  globalThis
);
function acting({ data, setStateValue }) {
  if (!page.rewardDeskPresses) {
    page.rewardDeskPresses = new Presses();
    addEventListener("keydown", undoOnKey);
    watchConnection();
    mendSpokenNames();
  }
  outbox().deliver = (value) => setStateValue("sent", value);
  outbox().receive(data);
}
export {
  acting as default
};

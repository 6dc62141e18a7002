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

// rewards/ui/web/acting/busy.js
var PAUSE_MS = 1e3;
var OVERLAY = "[role=dialog], [role=listbox], [role=menu]";
var isPressed = false;
var actedAt = -Infinity;
var editing = null;
function notice(event) {
  const target = event.composedPath().find((node) => node instanceof Element) ?? null;
  if (event instanceof PointerEvent) isPressed = event.buttons > 0;
  if (event.type === "pointermove") return;
  actedAt = performance.now();
  if (event.type === "pointerdown" && target?.matches("select")) editing = target;
  if (event.type === "input") editing = target?.matches("select, [type=range], [type=checkbox]") ? null : target;
  if (event instanceof KeyboardEvent && ["Enter", "Escape"].includes(event.key) && !target?.matches("textarea")) {
    editing = null;
  }
}
for (const type of ["pointerdown", "pointermove", "pointerup", "pointercancel", "keydown", "input"]) {
  addEventListener(type, notice, true);
}
function isBusy() {
  return document.hidden || isPressed || performance.now() - actedAt < PAUSE_MS || Boolean(editing?.matches(":focus")) || outbox().entries.length > 0 || [...document.querySelectorAll(OVERLAY)].some((overlay) => overlay.checkVisibility());
}

// rewards/ui/web/entries/growth_timer.js
var RETRY_MS = 300;
function growthTimer({ data, setTriggerValue }) {
  const page = (
    /** @type {{ rewardDeskGrowthTimer?: number }} */
    globalThis
  );
  const ask = () => {
    if (isBusy()) page.rewardDeskGrowthTimer = setTimeout(ask, RETRY_MS);
    else setTriggerValue("tick", data.at);
  };
  const cancel = () => clearTimeout(page.rewardDeskGrowthTimer);
  cancel();
  page.rewardDeskGrowthTimer = setTimeout(ask, data.wait);
  return cancel;
}
export {
  growthTimer as default
};

// The one ordered way from the user to `ui/acting.py`.
//
// Entries are numbered, and sent as a component's state, which Streamlit repeats with every rerun. So none is lost
// when reruns are merged or interrupted, and Python applies each number once.

/** Fired before an entry is added, so that whoever holds back an earlier action can post it first. */
export const BEFORE_ACTION = "reward-desk-before-action";
const RESEND_MS = 3000;
const AT_WORK = "[data-test-script-state=running]";

/** @typedef {{ number: number, offer: string, action?: object }} Entry */
/** @typedef {{ session: string, done: number }} Receipt */

export class Outbox {
  /** @type {Entry[]} Those that Python has yet to answer. */
  entries = [];
  count = 0;
  attempts = 0;
  session = "";
  /** @type {(value: object) => void} */
  deliver = () => {};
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
    // Not while Python is at work: that would interrupt it, and work that takes longer than this would never end.
    this.timer = setInterval(() => document.querySelector(AT_WORK) || this.send(), RESEND_MS);
  }

  /** @param {Receipt} receipt */
  receive({ session, done }) {
    const isNewSession = session !== this.session;
    this.session = session;
    // A view may have acted before the first receipt, or the server was restarted and counts from nothing.
    if (isNewSession && this.count) return void this.post("");
    this.entries = this.entries.filter((entry) => entry.number > done);
    if (this.entries.length) return;
    clearInterval(this.timer);
    const waiting = this.whenEmpty;
    this.whenEmpty = null;
    waiting?.();
  }
}

/** @returns {Outbox} The page's. Each bundle has its own copy of this module, and they all share one outbox. */
export function outbox() {
  const shared = /** @type {{ rewardDeskOutbox?: Outbox }} */ (globalThis);
  return (shared.rewardDeskOutbox ??= new Outbox());
}

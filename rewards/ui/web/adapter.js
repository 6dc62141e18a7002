// Runs a view (the mixer or the player) as a Streamlit component. Nothing else here knows Streamlit.
//
// A view is built as `new View(root, send)` and has `update(data, bulk, settled)` and `destroy()`.
// `settled` means that `data` reflects every action sent so far.

const RESEND_MS = 3000;
const AT_WORK = "[data-test-script-state=running]";
const MIN_HEIGHT = 600;

class Link {
  constructor(View, parent) {
    this.root = parent.appendChild(document.createElement("div"));
    this.view = this.root.view = new View(this.root, (action) => this.send(action));
    this.queue = [];
    this.inFlight = null;
    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    addEventListener("reward-desk-bulk", () => this.deliver(), options);
    addEventListener("keydown", (event) => this.onKey(event), options);
    addEventListener("resize", () => this.fit(), options);
    // Whatever appears above, such as a message, makes the page taller.
    this.observer = new ResizeObserver(() => this.fit());
    this.observer.observe((parent.host ?? parent).closest("[data-testid=stMainBlockContainer]") ?? document.body);
  }

  /** One batch is in flight at a time, which throttles a drag to the server's pace. */
  send(action) {
    const last = this.queue.at(-1);
    if (action.gesture && last?.gesture === action.gesture) this.queue.pop();
    this.queue.push(action);
    this.flush();
  }

  flush() {
    if (this.inFlight || !this.queue.length) return;
    this.inFlight = { id: Math.random().toString(36).slice(2), actions: this.queue.splice(0) };
    const post = () => this.trigger("actions", this.inFlight);
    post();
    // Not while Python is at work: that would interrupt it, and work that takes longer than this would never end.
    this.resend = setInterval(() => document.querySelector(AT_WORK) || post(), RESEND_MS);
  }

  deliver() {
    const bulk = globalThis.rewardDeskBulks?.get(this.data?.bulk)?.bulk;
    if (!bulk) return;
    if (this.inFlight?.id === this.data.applied) {
      clearInterval(this.resend);
      this.inFlight = null;
      this.flush();
    }
    this.fit();
    this.view.update(this.data, bulk, !this.inFlight);
  }

  fit() {
    const scrolled = document.querySelector("[data-testid=stMain]")?.scrollTop ?? 0;
    const room = innerHeight - this.root.getBoundingClientRect().top - scrolled - 14;
    this.root.style.setProperty("--height", `${this.data?.height ?? Math.max(MIN_HEIGHT, Math.floor(room))}px`);
  }

  onKey(event) {
    const typing = event.composedPath()[0].matches?.("input:not([type=range]), textarea");
    if (typing || event.defaultPrevented || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z")
      return;
    event.preventDefault();
    this.send({ type: event.shiftKey ? "redo" : "undo" });
  }

  close() {
    clearInterval(this.resend);
    this.listeners.abort();
    this.observer.disconnect();
    this.view.destroy();
    this.root.remove();
  }
}

/** Streamlit calls this again for new data or a new theme, and the returned function on unmount. */
export const adapt =
  (View) =>
  ({ data, parentElement, setTriggerValue }) => {
    const link = (parentElement.link ??= new Link(View, parentElement));
    Object.assign(link, { data, trigger: setTriggerValue });
    link.deliver();
    return () => {
      link.close();
      delete parentElement.link;
    };
  };

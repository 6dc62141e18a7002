// Runs a view (the mixer or the player) as a Streamlit component. Nothing else here knows Streamlit.
//
// A view is built as `new View(root, send)` and has `update(data, bulk, settled)` and `destroy()`.
// `settled` means that `data` reflects every action sent so far.

import { BEFORE_ACTION, outbox } from "./acting/outbox.js";
import { recipesAt } from "./drag/fetching.js";

const MIN_HEIGHT = 600; // unless the view has a `minHeight` of its own

/** For page.css, which fades the lists of episodes while their ranks and returns lag behind a slider. */
const markAhead = (isAhead) => document.documentElement.toggleAttribute("data-knobs-ahead", isAhead);

class Link {
  constructor(View, parent) {
    this.root = parent.appendChild(document.createElement("div"));
    this.view = this.root.view = new View(this.root, (action) => this.send(action));
    this.waiting = null; // the latest step of a drag
    this.sent = 0; // the number of the last action in the outbox
    this.listeners = new AbortController();
    const options = { signal: this.listeners.signal };
    addEventListener("reward-desk-bulk", () => this.deliver(), options);
    addEventListener(BEFORE_ACTION, () => this.flush(), options);
    addEventListener("resize", () => this.fit(), options);
    this.root.addEventListener("knobs-ahead", (event) => markAhead(event.detail), options);
    // Whatever appears above, such as a message, makes the page taller.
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
    // A number that is half typed belongs to the run and the reward that are about to go.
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
}

/** Streamlit calls this again for new data or a new theme, and the returned function on unmount. */
export const adapt =
  (View) =>
  ({ data, parentElement }) => {
    const link = (parentElement.link ??= new Link(View, parentElement));
    link.receive(data);
    return () => {
      link.close();
      delete parentElement.link;
    };
  };

// The app's views in a notebook's cell, under a small toolbar. Python says which to show: see notebook/screens.py.
import { Arena } from "../arena.js";
import { h, setText } from "../dom.js";
import { Lineup } from "../lineup.js";
import { Mixer } from "../mixer.js";
import { Player } from "../player.js";
import { Kernel } from "./kernel.js";

/** @import { Action } from "./kernel.js" */
/** @typedef {{ label: string, isShown: boolean }} Choice */

/** @type {Record<string, any>} */
const VIEWS = { mixer: Mixer, player: Player, arena: Arena, lineup: Lineup };
const FONT = "Reward Desk Sans";
const BUSY_AFTER_MS = 1500;
const BUSY = "Waiting for the kernel. Python has your last change only once this goes away.";

export class NotebookDesk {
  /**
   * @param {any} model
   * @param {HTMLElement} parent
   */
  constructor(model, parent) {
    this.kernel = new Kernel(model, () => this.update());
    this.timer = 0;
    /** @type {(label: string, action: Action, title?: string) => HTMLButtonElement} */
    const button = (label, action, title) =>
      h("button", { type: "button", title, onclick: () => this.send(action) }, label);
    this.tune = button("Tune", { type: "view", params: { tab: ["tune"] } });
    this.replay = button("Replay", { type: "view", params: { tab: ["replay"] } });
    this.pin = button("Pin as baseline", { type: "pin" }, "Compare further changes with the reward as it is now");
    this.reset = button("Reset", { type: "reset" }, "Go back to the baseline");
    this.episodes = h("select", { "aria-label": "Episode", onchange: () => this.openEpisode() });
    const openPart = () => this.send({ type: "view", params: { part: [this.parts.selectedIndex], step: [] } });
    this.parts = h("select", { "aria-label": "Part", onchange: openPart });
    this.status = h("p", { class: "status", role: "status" });
    const tabs = h("div", { class: "tabs" }, this.tune, this.replay);
    const toolbar = h("div", { class: "toolbar" }, tabs, this.episodes, this.parts, h("span"), this.reset, this.pin);
    this.stage = h("div");
    // Without this attribute JupyterLab takes the player's keys, and a typed digit, for its own commands.
    this.host = parent.appendChild(h("div", { class: "reward-desk", "data-lm-suppress-shortcuts": "true" }));
    const frame = h("div", { class: "notebook" }, toolbar, this.status, this.stage);
    this.host.attachShadow({ mode: "open" }).append(h("style", null, model.get("_styles")), frame);
    addFont(model.get("_font"));
    this.update();
  }

  /** @param {Action} action */
  send(action) {
    this.kernel.send(action);
    this.timer ||= setTimeout(() => setText(this.status, BUSY), BUSY_AFTER_MS);
  }

  openEpisode() {
    const [episode, agent] = this.kernel.shown.episodes[this.episodes.selectedIndex].id;
    this.send({ type: "replay", episode, agent });
  }

  update() {
    const { shown, bulk, isSettled } = this.kernel;
    clearTimeout(this.timer);
    this.timer = 0;
    setText(this.status, shown.problem);
    this.tune.ariaPressed = String(shown.component === "mixer");
    this.replay.ariaPressed = String(shown.component !== "mixer");
    this.replay.hidden = !shown.canReplay;
    this.pin.disabled = this.reset.disabled = !shown.isEdited;
    offer(this.episodes, shown.episodes);
    offer(this.parts, shown.parts);
    if (shown.component !== this.component) this.open(shown.component);
    this.view.store.replays = shown.canReplay;
    shown.data.panel.recipes = { basis: shown.basis, get: (/** @type {string[]} */ it) => this.kernel.recipe(it) };
    this.view.update(shown.data, bulk, isSettled);
  }

  /** @param {string} component */
  open(component) {
    this.view?.destroy();
    this.component = component;
    const root = h("div", { tabindex: -1 });
    this.stage.replaceChildren(root);
    this.view = root.view = new VIEWS[component](root, (/** @type {Action} */ action) => this.send(action));
    const { transport } = this.view;
    if (transport) transport.takes = (/** @type {Event} */ event) => event.composedPath().includes(this.host);
  }

  destroy() {
    clearTimeout(this.timer);
    this.kernel.close();
    this.view.destroy();
    this.host.remove();
  }
}

/**
 * @param {HTMLSelectElement} select
 * @param {Choice[]} choices
 */
function offer(select, choices) {
  select.hidden = choices.length < 2;
  select.replaceChildren(...choices.map(({ label, isShown }) => new Option(label, "", isShown, isShown)));
}

/**
 * The charts' labels are measured for the app's typeface. A shadow root can't declare one.
 * @param {string} base64
 */
function addFont(base64) {
  if (!base64 || [...document.fonts].some(({ family }) => family.includes(FONT))) return;
  document.fonts.add(new FontFace(FONT, `url(data:font/woff2;base64,${base64})`, { weight: "200 900" }));
}

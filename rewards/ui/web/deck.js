// The Present page: one scene at a time, and the ways to move between them.
import { clamp, h, iconButton, range } from "./dom.js";
import { Slide } from "./slide.js";

const MIN_HEIGHT = 440; // so that the dots show on a small laptop
const SCENE_KEYS = { ArrowRight: 1, PageDown: 1, ArrowLeft: -1, PageUp: -1, Home: -Infinity, End: Infinity };
const USES_ARROWS =
  "input:not([type=checkbox], [role=combobox][aria-expanded=false]), textarea, select, [role=listbox], [role=dialog]";

export class Deck {
  constructor(root, send) {
    root.className = "desk deck";
    Object.assign(this, { root, send, index: 0, minHeight: MIN_HEIGHT });
    this.holder = h("div", { class: "holder" });
    this.name = h("span", { class: "reward-name" });
    this.dots = h("span", { class: "dots" });
    this.back = iconButton("back", "Previous scene (←)", () => this.go(this.index - 1));
    this.next = iconButton("forward", "Next scene (→)", () => this.go(this.index + 1));
    const whole = () => (root.matches(":fullscreen") ? document.exitFullscreen() : root.requestFullscreen());
    const footer = h(
      "nav",
      { "aria-label": "Scenes" },
      this.name,
      h("span", { class: "turning" }, this.back, this.dots, this.next),
      h(
        "span",
        { class: "small-print" },
        h("span", null, "Recorded behaviour, re-scored. A slider retrains nothing."),
        document.fullscreenEnabled && iconButton("expand", "Full screen", whole),
      ),
    );
    root.append(this.holder, footer);
    this.listeners = new AbortController();
    addEventListener("keydown", (event) => this.onKey(event), { signal: this.listeners.signal, capture: true });
    // After a drag, the arrow keys go back to turning scenes.
    root.addEventListener(
      "pointerup",
      ({ target }) => target.matches("[type=range]") && setTimeout(() => target.blur()),
    );
  }

  go(index) {
    const to = clamp(index, 0, this.count - 1);
    if (to === this.index) return;
    Object.assign(this, { index: to, isTurning: true });
    this.send({ type: "scene", id: this.ids[to], gesture: "turn" });
    this.showPlace();
  }

  onKey(event) {
    const busy = event.composedPath()[0].closest?.(USES_ARROWS);
    if (busy || event.ctrlKey || event.metaKey || event.altKey || !(event.key in SCENE_KEYS)) return;
    event.preventDefault();
    this.go(this.index + SCENE_KEYS[event.key]);
  }

  update({ story, index, ids, run, scene, fault }, bulk, settled) {
    Object.assign(this, { settled, ids, count: ids.length, index: settled ? index : this.index });
    const key = JSON.stringify([story, index, fault]);
    const isNew = key !== this.key;
    if (isNew) {
      this.key = key;
      this.slide?.destroy();
      const element = h("div", { class: "fault", role: fault && "alert" }, fault);
      this.holder.replaceChildren(element);
      this.slide = scene && new Slide(element, (action) => this.send({ ...action, scene: ids[index] }), scene);
      if (this.slide?.player?.transport) this.slide.player.transport.takes = (event) => !(event.key in SCENE_KEYS);
    }
    this.slide?.update(scene, bulk, settled);
    this.name.replaceChildren(h("span", { class: "run-name" }, `Run: ${run}`), scene ? `Reward: ${scene.reward}` : "");
    this.showPlace();
    if (isNew && this.isTurning) this.showTop();
  }

  /** The buttons stay in view when the title has scrolled away. */
  showTop() {
    this.isTurning = false;
    const margin = parseFloat(getComputedStyle(this.holder).scrollMarginTop);
    if (this.holder.getBoundingClientRect().top < margin) this.holder.scrollIntoView();
  }

  showPlace() {
    const dot = (at) => h("button", { type: "button", "aria-label": `Scene ${at + 1}`, onclick: () => this.go(at) });
    if (this.dots.children.length !== this.count) this.dots.replaceChildren(...range(this.count).map(dot));
    [...this.dots.children].forEach((it, at) => (it.ariaCurrent = at === this.index ? "step" : null));
    [this.back.disabled, this.next.disabled] = [this.index === 0, this.index === this.count - 1];
  }

  destroy() {
    this.listeners.abort();
    this.slide?.destroy();
  }
}

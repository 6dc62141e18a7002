// One number: a slider with a mark at its baseline, a typed value and a reset.
import { amount, clamp, exact, h, iconButton } from "./dom.js";
import { newGesture } from "./store.js";

const PAUSE_MS = 1000; // key presses closer together than this are one step of undo

/** Shared by every control that moves a knob, so that one drag or one burst of keys is undone at once. */
export class Gesture {
  start() {
    this.id = newGesture();
  }

  key() {
    if (!(performance.now() - this.lastKey < PAUSE_MS)) this.start();
    this.lastKey = performance.now();
  }
}

/** The value that a key asks for, or null. Arrows go on from a typed value even outside the slider's range. */
function keyedValue(event, knob, value) {
  const notches = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1, PageUp: 10, PageDown: -10 }[event.key];
  if (!notches) return { Home: knob.min, End: knob.max }[event.key] ?? null;
  const next = +(value + notches * (event.shiftKey ? 10 : 1) * knob.step).toFixed(
    Math.max(12, 3 - Math.log10(knob.step)),
  );
  return clamp(next, Math.min(knob.min, value), Math.max(knob.max, value));
}

export class Knob {
  constructor(store, name) {
    Object.assign(this, { store, name, gesture: new Gesture() });
    this.slider = h("input", {
      type: "range",
      "data-focus": `slider ${name}`,
      onpointerenter: () => store.prepare(name),
      onpointerleave: () => this.leave(),
      onfocus: () => store.prepare(name),
      onpointerdown: () => this.gesture.start(),
      oninput: () => store.move(name, +this.slider.value, this.gesture.id),
      // Not `change` alone: it does not fire when a drag ends where it began.
      onchange: () => this.release(),
      onpointerup: () => this.release(),
      onblur: () => {
        this.release();
        this.leave();
      },
      onkeydown: (event) => this.onKey(event),
    });
    this.field = h("input", {
      class: "number",
      inputmode: "decimal",
      "data-focus": `field ${name}`,
      oninput: () => (this.typing = true),
      onchange: () => this.typing && this.onTyped(),
      // Not `change` alone: it does not fire for the number that was there before an undo.
      onblur: () => {
        if (this.typing) this.onTyped();
        this.abandon();
      },
      onkeydown: (event) => this.onFieldKey(event),
    });
    this.mark = h("span", { class: "base-mark" });
    this.reset = iconButton("reset", "", () => {
      store.commit(name, store.knobs.get(name).base);
      this.slider.focus();
    });
    this.band = h("span", { class: "holds", hidden: true });
    const track = h("span", { class: "track" }, this.band, this.mark, this.slider);
    this.element = h("div", { class: "knob", "data-knob": name }, track, this.field, this.reset);
  }

  leave() {
    if (this.store.follower.aimed === this.name && !this.slider.matches(":focus")) this.store.prepare(null);
  }

  release() {
    if (this.store.held === this.name) this.store.commit(this.name, this.store.value(this.name), this.gesture.id);
  }

  onKey(event) {
    const value = keyedValue(event, this.store.knobs.get(this.name), this.store.value(this.name));
    if (value === null) return;
    event.preventDefault();
    this.gesture.key();
    this.typing = false;
    this.store.commit(this.name, value, this.gesture.id);
  }

  /** Ctrl+Z first takes back what is being typed. After that it is the page's, which undoes the last edit. */
  onFieldKey(event) {
    const undoes = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
    if (event.key === "Escape") this.abandon();
    else if (undoes && this.typing) {
      event.preventDefault();
      this.abandon();
    } else if (/Up|Down/.test(event.key)) this.onKey(event);
    else if (event.key === "Enter" && this.typing) this.onTyped();
  }

  onTyped() {
    const text = this.field.value.trim().replace("−", "-");
    const valid = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(+text);
    this.field.setCustomValidity(valid ? "" : "Type a number with a decimal point, such as -0.25");
    if (!valid) return this.field.reportValidity();
    this.typing = false;
    this.store.commit(this.name, +text);
  }

  abandon() {
    this.field.setCustomValidity("");
    this.typing = false;
    this.shown = null;
    this.draw();
  }

  draw() {
    const knob = this.store.knobs.get(this.name);
    if (!knob) return;
    const value = this.store.value(this.name);
    const state = [
      value,
      knob.value,
      knob.base,
      knob.min,
      knob.max,
      knob.label,
      knob.locked,
      this.typing,
      knob.holds,
    ].join();
    if (state === this.shown) return;
    this.shown = state;
    const changed = knob.base !== null && value !== knob.base;
    const share = (at) => clamp((at - knob.min) / (knob.max - knob.min), 0, 1);
    Object.assign(this.slider, { min: knob.min, max: knob.max, step: knob.step, value, ariaLabel: knob.label });
    this.slider.ariaValueText = exact(value);
    if (!this.typing) this.field.value = exact(value);
    this.field.ariaLabel = `${knob.label}, typed`;
    this.slider.disabled = this.field.disabled = knob.locked;
    this.reset.disabled = !changed || knob.locked;
    this.reset.title = this.reset.ariaLabel = `Reset ${knob.label} to ${exact(knob.base ?? 0)}`;
    this.mark.hidden = knob.base === null;
    this.mark.style.setProperty("--at", share(knob.base));
    const name = knob.locked ? "Locked in the spec" : `Name in the spec: ${this.name}`;
    this.element.title = [name, this.drawHolds(knob, value, share)].filter(Boolean).join("\n");
    this.element.classList.toggle("changed", changed);
    this.element.classList.toggle("moved", value !== knob.value);
    this.element.classList.toggle("beyond", value < knob.min || value > knob.max);
  }

  /** Marks the range in which the order of policies holds, and gives it in words. */
  drawHolds({ holds, min, max }, value, share) {
    this.band.hidden = !holds;
    this.slider.ariaDescription = null;
    if (!holds) return null;
    const [low, high] = [holds[0]?.[0] ?? -Infinity, holds[1]?.[0] ?? Infinity];
    this.band.style.cssText = `--from:${share(low)};--to:${share(high)}`;
    this.band.classList.toggle("from", low >= min);
    this.band.classList.toggle("to", high <= max);
    this.band.classList.toggle("left", value < low || value > high);
    const ends = holds.map((end, side) => end && `${["Below", "Above"][side]} ${amount(end[0])}, ${end[1]}.`);
    const opening = `The order of policies holds ${ends.some(Boolean) ? "within the shaded range" : "at any value"}.`;
    return (this.slider.ariaDescription = [opening, ...ends].filter(Boolean).join("\n"));
  }
}

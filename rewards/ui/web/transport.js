// The playhead and its controls: buttons, scrubber, speed and keyboard.
import { clamp, h, icon, iconButton, setOptions, setText } from "./dom.js";
import { FocusKeys } from "./signals/focus_keys.js";

const SPEEDS = [0.25, 0.5, 1, 2, 4, 8];
const REST_MS = 350; // the playhead is reported once it has rested this long

export class Transport {
  /** `onMove()` draws the step; `onRest()` is for telling the host; `large()` lists the steps to jump to. */
  constructor({ onMove, onRest, large }) {
    Object.assign(this, { onMove, onRest, large, step: 0, count: 1, playing: false, progress: 1 });
    // At 1× an episode lasts about twenty seconds, within a readable pace. A view may replace these two.
    this.pace = () => clamp(this.count / 20, 2, 60);
    this.onFrame = () => {}; // between steps, with `progress` from 0 to 1
    this.takes = () => true; // whether a key press is meant for this player
    this.button = h("button", { class: "play", type: "button", onclick: () => this.play(!this.playing) });
    this.scrubber = h("input", {
      type: "range",
      min: 0,
      "aria-label": "Step",
      oninput: () => this.seek(+this.scrubber.value),
    });
    this.speed = h("select", { "aria-label": "Speed", title: "Speed (+ and −)" });
    setOptions(
      this.speed,
      SPEEDS.map((speed) => [speed, `${speed}×`]),
      1,
    );
    this.position = h("span", { class: "position" });
    this.element = h(
      "div",
      { class: "transport" },
      iconButton("jumpBack", "Previous large reward (P)", () => this.jump(-1)),
      iconButton("back", "Step back (←)", () => this.nudge(-1)),
      this.button,
      iconButton("forward", "Step forward (→)", () => this.nudge(1)),
      iconButton("jumpForward", "Next large reward (N)", () => this.jump(1)),
      this.speed,
      h("span", { class: "track" }, this.scrubber),
      this.position,
    );
    this.listeners = new AbortController();
    this.focus = new FocusKeys(this.listeners.signal);
    addEventListener("keydown", (event) => this.onKey(event), { signal: this.listeners.signal, capture: true });
    this.showButton();
  }

  load(count, step) {
    Object.assign(this, { step, playing: false, progress: 1 });
    clearTimeout(this.rest);
    this.resize(count);
    this.showButton();
  }

  resize(count) {
    this.count = count;
    this.scrubber.max = count - 1;
    this.step = this.scrubber.value = clamp(this.step, 0, count - 1);
  }

  seek(step) {
    this.step = this.scrubber.value = clamp(step, 0, this.count - 1);
    this.onMove();
    clearTimeout(this.rest);
    this.rest = setTimeout(() => this.playing || this.onRest(), REST_MS);
  }

  nudge(steps) {
    this.play(false);
    this.seek(this.step + steps);
  }

  jump(direction) {
    const steps = this.large();
    const target = direction > 0 ? steps.find((it) => it > this.step) : steps.findLast((it) => it < this.step);
    this.nudge((target ?? (direction > 0 ? this.count : 0)) - this.step);
  }

  play(playing) {
    if (playing === this.playing) return;
    Object.assign(this, { playing, progress: 1 });
    this.showButton();
    cancelAnimationFrame(this.frame);
    this.seek(playing && this.step === this.count - 1 ? 0 : this.step);
    let [before, owed] = [null, 0];
    const advance = (now) => {
      if (!this.playing) return;
      owed += (Math.min(now - (before ?? now), 250) / 1000) * this.pace() * this.speed.value;
      before = now;
      const steps = Math.floor(owed);
      owed %= 1;
      if (steps || this.progress < 1) this.progress = owed;
      if (steps) this.seek(this.step + steps);
      else this.onFrame();
      if (this.step === this.count - 1) this.play(false);
      else this.frame = requestAnimationFrame(advance);
    };
    if (playing) this.frame = requestAnimationFrame(advance);
  }

  showButton() {
    this.button.replaceChildren(icon(this.playing ? "pause" : "play"));
    this.button.title = this.button.ariaLabel = `${this.playing ? "Pause" : "Play"} (space)`;
  }

  showPosition(text) {
    setText(this.position, text);
    this.scrubber.ariaValueText = text;
  }

  onKey(event) {
    const target = event.composedPath()[0];
    if (!(target instanceof Element) || !this.takes(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const isOwn = this.element.contains(target) && target !== this.speed;
    if (!isOwn && this.focus.needs(target, event.key)) return;
    const faster = (by) => (this.speed.selectedIndex = clamp(this.speed.selectedIndex + by, 0, SPEEDS.length - 1));
    const stride = event.shiftKey ? 10 : 1;
    const action = {
      " ": () => this.play(!this.playing),
      arrowright: () => this.nudge(stride),
      arrowleft: () => this.nudge(-stride),
      home: () => this.nudge(-this.count),
      end: () => this.nudge(this.count),
      n: () => this.jump(1),
      p: () => this.jump(-1),
      "+": () => faster(1),
      "=": () => faster(1),
      "-": () => faster(-1),
    }[event.key.toLowerCase()];
    if (!action) return;
    this.focus.withhold(target, event);
    action();
  }

  destroy() {
    this.playing = false;
    clearTimeout(this.rest);
    this.listeners.abort();
  }
}

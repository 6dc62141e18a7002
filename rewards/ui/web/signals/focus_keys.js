// Which key presses belong to the control that has the focus, and which are left for a player.

const LIST = "select, [role=combobox]:not([aria-expanded=true])";
const SWITCH = "button, a, summary, [type=checkbox], [type=radio]";
const TYPED = "input, textarea, [contenteditable], [role=option], [role=menuitem]";

/** A control keeps the focus after a click. The user is done with it then, unlike one who came to it with Tab. */
export class FocusKeys {
  isByPointer = false;

  /** @param {AbortSignal} signal  ends the watch on how the focus moves */
  constructor(signal) {
    addEventListener("pointerdown", () => (this.isByPointer = true), { signal, capture: true });
    addEventListener("keydown", (event) => (this.isByPointer &&= event.key !== "Tab"), { signal, capture: true });
  }

  /**
   * Whether `control` has a use of its own for a key.
   * @param {Element} control
   * @param {string} key
   */
  needs(control, key) {
    if (control.closest("[role=dialog]")) return true;
    if (control.matches("[type=range]")) return /^(Arrow|Home|End)/.test(key);
    if (control.matches(LIST)) return !this.isByPointer && !key.startsWith("Arrow");
    if (control.matches(SWITCH)) return !this.isByPointer && (key === " " || control.matches("[type=radio]"));
    return control.matches(TYPED);
  }

  /**
   * Keep a key that the player has taken from also pressing, opening or typing in `control`.
   * @param {Element} control
   * @param {KeyboardEvent} event
   */
  withhold(control, event) {
    event.preventDefault();
    if (!control.matches(`${LIST}, ${SWITCH}`)) return;
    event.stopPropagation();
    if (this.isByPointer && control instanceof HTMLElement) control.blur(); // Firefox clicks when the space comes up
  }
}

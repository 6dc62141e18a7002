// Whether the user is in the middle of something that new data would disturb.
import { outbox } from "./outbox.js";

const PAUSE_MS = 1000; // after a key or a click, another is likely to follow
const OVERLAY = "[role=dialog], [role=listbox], [role=menu]";

let isPressed = false;
let actedAt = -Infinity;
/** @type {Element | null} A field whose text is not yet entered, or a list that may be open. */
let editing = null;

/** @param {Event} event */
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

/** @returns {boolean} Also for a tab that nobody is looking at, and while Python has an action to answer. */
export function isBusy() {
  return (
    document.hidden ||
    isPressed ||
    performance.now() - actedAt < PAUSE_MS ||
    Boolean(editing?.matches(":focus")) ||
    outbox().entries.length > 0 ||
    [...document.querySelectorAll(OVERLAY)].some((overlay) => overlay.checkVisibility())
  );
}

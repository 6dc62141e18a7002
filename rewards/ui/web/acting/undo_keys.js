// Ctrl+Z and Ctrl+Shift+Z, on every page.
import { isConnected } from "./connection.js";
import { outbox } from "./outbox.js";

// Text is undone by its own box. A slider's number and a list to choose from hold no text of the user's.
const HOLDS_TEXT = "textarea, input:not(.number, [role=combobox], [type=range], [type=checkbox], [type=radio])";

/** @param {KeyboardEvent} event */
export function undoOnKey(event) {
  if (event.defaultPrevented || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
  const [target] = event.composedPath();
  if (target instanceof Element && (target.matches(HOLDS_TEXT) || target.closest("[data-testid=stDialog]"))) return;
  event.preventDefault();
  if (isConnected()) outbox().post(event.shiftKey ? "redo" : "undo");
}

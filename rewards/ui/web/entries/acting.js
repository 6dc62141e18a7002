import { watchConnection } from "../acting/connection.js";
import { mendSpokenNames } from "../acting/spoken_names.js";
import { outbox } from "../acting/outbox.js";
import { Presses } from "../acting/presses.js";
import { undoOnKey } from "../acting/undo_keys.js";

const page = /** @type {{ rewardDeskPresses?: object }} */ (globalThis);

/**
 * Connects the page's outbox to Python. The listeners stay for as long as the tab does.
 *
 * @param {object} component What Streamlit gives a component, each time that its data changes.
 * @param {{ session: string, done: number }} component.data
 * @param {(name: string, value: unknown) => void} component.setStateValue
 */
export default function acting({ data, setStateValue }) {
  if (!page.rewardDeskPresses) {
    page.rewardDeskPresses = new Presses();
    addEventListener("keydown", undoOnKey);
    watchConnection();
    mendSpokenNames();
  }
  outbox().deliver = (/** @type {object} */ value) => setStateValue("sent", value);
  outbox().receive(data);
}

import { isBusy } from "../acting/busy.js";

const RETRY_MS = 300;

/**
 * Asks Python to look at a growing run, once: after `data.wait` milliseconds, as soon as the user is idle.
 *
 * @param {object} component What Streamlit gives a component, each time that its data changes.
 * @param {{ at: number, wait: number }} component.data `at` makes each request differ from the last.
 * @param {(name: string, value: unknown) => void} component.setTriggerValue
 * @returns {() => void} Cancels the request. Streamlit calls it when the timer leaves the page.
 */
export default function growthTimer({ data, setTriggerValue }) {
  const page = /** @type {{ rewardDeskGrowthTimer?: number }} */ (globalThis);
  const ask = () => {
    if (isBusy()) page.rewardDeskGrowthTimer = setTimeout(ask, RETRY_MS);
    else setTriggerValue("tick", data.at);
  };
  const cancel = () => clearTimeout(page.rewardDeskGrowthTimer);
  cancel();
  page.rewardDeskGrowthTimer = setTimeout(ask, data.wait);
  return cancel;
}

/**
 * Asks Python to draw the audit's badge again, once, after `data.wait` milliseconds.
 *
 * @param {object} component What Streamlit gives a component, each time that its data changes.
 * @param {(HTMLElement | ShadowRoot) & { timer?: number }} component.parentElement
 * @param {{ at: number, wait: number }} component.data `at` makes each request differ from the last.
 * @param {(name: string, value: unknown) => void} component.setTriggerValue
 * @returns {() => void} Cancels the request. Streamlit calls it when the timer leaves the page.
 */
export default function auditTimer({ parentElement: root, data, setTriggerValue }) {
  clearTimeout(root.timer);
  root.timer = setTimeout(() => setTriggerValue("tick", data.at), data.wait);
  return () => clearTimeout(root.timer);
}

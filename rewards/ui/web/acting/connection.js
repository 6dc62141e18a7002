// The views redraw by themselves, so without this a page whose server has gone would look alive.

const STATE = "data-test-connection-state";

export const isConnected = () => document.querySelector(`[${STATE}]`)?.getAttribute(STATE) === "CONNECTED";

/** For as long as the server is away, say so and take no edits. */
export function watchConnection() {
  const notice = Object.assign(document.createElement("div"), { className: "server-away", role: "alert" });
  notice.textContent = "Reward Desk is not answering, so nothing can be changed or saved. Start it again to go on.";
  new MutationObserver(() => {
    document.querySelector("[data-testid=stMainBlockContainer]")?.toggleAttribute("inert", !isConnected());
    if (isConnected()) notice.remove();
    else if (!notice.isConnected) document.body.append(notice);
  }).observe(document.body, { subtree: true, attributeFilter: [STATE] });
}

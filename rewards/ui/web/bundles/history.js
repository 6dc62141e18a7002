// Generated from rewards/ui/web/entries by: make bundles

// rewards/ui/web/history.js
function keepHistoryClean() {
  if (history.pushState.patched) return;
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) => new URL(url, location).pathname === location.pathname ? history.replaceState(state, title, url) : push(state, title, url);
  history.pushState.patched = true;
}
export {
  keepHistoryClean as default
};

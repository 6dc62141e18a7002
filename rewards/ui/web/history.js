// Streamlit adds a history entry whenever the URL's parameters change. Back should leave the page instead.

export default function keepHistoryClean() {
  if (history.pushState.patched) return;
  const push = history.pushState.bind(history);
  history.pushState = (state, title, url) =>
    new URL(url, location).pathname === location.pathname
      ? history.replaceState(state, title, url)
      : push(state, title, url);
  history.pushState.patched = true;
}

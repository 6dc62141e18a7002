// Streamlit names a menu's button by its label's raw Markdown. Without that name, a screen reader says what is shown.

const NAMED_BY_MARKUP = 'button[aria-haspopup=dialog][aria-label*="["]';

export function nameMenusByTheirText() {
  const rename = () => document.querySelectorAll(NAMED_BY_MARKUP).forEach((it) => it.removeAttribute("aria-label"));
  new MutationObserver(rename).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-label"],
  });
  rename();
}

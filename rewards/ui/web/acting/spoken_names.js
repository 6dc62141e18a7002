// Mends the names that screen readers say for two of Streamlit's elements.

// A menu's button is named by its label's raw Markdown. Without that name, a screen reader says what is shown.
const NAMED_BY_MARKUP = 'button[aria-haspopup=dialog][aria-label*="["]';
// A toast is named by a title that it doesn't have.
const NAMELESS_TOAST = "[role=alertdialog][aria-modal=false]:not([aria-label])";

export function mendSpokenNames() {
  const rename = () => {
    document.querySelectorAll(NAMED_BY_MARKUP).forEach((it) => it.removeAttribute("aria-label"));
    document.querySelectorAll(NAMELESS_TOAST).forEach((it) => it.setAttribute("aria-label", "Notice"));
  };
  new MutationObserver(rename).observe(document.body, {
    subtree: true,
    childList: true,
    attributeFilter: ["aria-label"],
  });
  rename();
}

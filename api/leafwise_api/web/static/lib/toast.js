import { fill, h } from "./dom.js";

const SHOWN_MS = 5000;

/** A passing message, which screen readers announce. It replaces the one before. */
export function toast(text, { bad = false, action = null } = {}) {
  const element = h(bad ? "div.toast.bad" : "div.toast", h("span", text), action);
  fill(document.getElementById("toasts"), element);
  setTimeout(() => element.remove(), bad || action ? 3 * SHOWN_MS : SHOWN_MS);
}

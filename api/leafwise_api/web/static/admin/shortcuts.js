// Buttons that a single key also presses.

import { h } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { toast } from "../lib/toast.js";

const ALIASES = { arrowright: "n", arrowleft: "p" };
// A press that comes sooner after a photo was meant for the one before.
const LOOK_MS = 500;

export function keyedButton(key, label, run, style = "") {
  const hint = h("kbd", { "aria-hidden": "true" }, key.toUpperCase());
  const control = button([h("span", label), hint], () => run(key), style);
  control.setAttribute("aria-keyshortcuts", key);
  return control;
}

/** Calls `run(key)` for these keys, unless they are typed into a field or steer a map. */
export function onShortcut(keys, run, signal) {
  const listener = (event) => {
    const pressed = event.key.toLowerCase();
    const key = ALIASES[pressed] ?? pressed;
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const typing = event.target.closest(`input, select, dialog${key === pressed ? "" : ", .map"}`);
    if (!keys.includes(key) || modified || typing || event.repeat) return;
    event.preventDefault();
    run(key).catch((error) => toast(error.message, { bad: true }));
  };
  document.addEventListener("keydown", listener, { signal });
}

/** Resolves once a person has had time to see the photo. One that is lost can be judged too. */
export async function lookedAt(photo) {
  photo.loading = "eager";
  await photo.decode().catch(() => {});
  await new Promise((resolve) => setTimeout(resolve, LOOK_MS));
}

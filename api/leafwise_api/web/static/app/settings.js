// The key, installing, and what happens to photos.

import { confirmFirst } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { button, copyable, field, form, input } from "../lib/forms.js";
import { blank, facts, link, notice } from "../lib/widgets.js";
import { installAdvice } from "./install.js";
import { flush } from "./outbox.js";
import { account, forgetKey, useKey } from "./session.js";

const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

export function settings({ reload }) {
  const { key, name, role, regions } = account();
  const text = "You will need a key to go on. Your history stays on this device.";
  const forget = async () =>
    (await confirmFirst("Forget this key?", text, "Forget", forgetKey)) && reload();
  return h(
    "div.stack.narrow",
    h("h1", "Settings"),
    card("Offline use", installAdvice()),
    card(
      "Your photos",
      h(
        "p.muted",
        "Others see a photo only if you contribute it and it is accepted. The server drops a photo's metadata at once, and the photo itself after a while. To delete one now, open it in the history.",
      ),
    ),
    card(
      "Key",
      facts([
        ["Name", name],
        ["Role", role],
        ["Regions", regions?.join(", ")],
      ]),
      role === "app" && copyable("Link for another device", new URL(`#key=${key}`, location).href),
      h(
        "div.actions",
        role === "admin" && link("admin", "Open the console"),
        button("Forget this key", forget, ".danger"),
      ),
    ),
  );
}

/** Shown in place of any screen while there is no key. `problem` says why the last one failed. */
export const welcome =
  (problem) =>
  ({ reload }) => {
    const submit = async ({ key }) => {
      await useKey(key);
      flush();
      reload();
    };
    const text =
      "Name a plant from a photo of its leaves, flowers, fruit or bark. To begin, scan the QR code or open the link from whoever runs this service.";
    const attributes = {
      required: true,
      autocomplete: "off",
      autocapitalize: "none",
      spellcheck: "false",
      placeholder: "lw_…",
    };
    return h(
      "div.stack.narrow",
      blank({ symbol: "leaf", title: "Welcome to Leafwise", text, level: "h1" }),
      problem && notice("warn", problem),
      h(
        "div.card",
        form(
          { label: "Start", style: ".primary.wide", submit },
          field("Or paste a key or link", input("key", attributes)),
        ),
      ),
    );
  };

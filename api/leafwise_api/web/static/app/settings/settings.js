// Offline use, the person's data, and the key.

import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button, checkbox, copyable, field, form, input } from "../../lib/forms.js";
import { blank, facts, link, notice } from "../../lib/widgets.js";
import { allowPosition, canLocate, mayUsePosition } from "../identify/position.js";
import { offlineCard } from "../offline/settings_card.js";
import { account, forgetKeys } from "../session.js";
import * as outbox from "../sync/outbox.js";
import { isKeptForGood } from "../sync/store.js";
import { useLink } from "./identity.js";
import { installAdvice } from "./install.js";
import { secondPhone, yourData } from "./your_data.js";

const EVICTION =
  "This browser has not promised to keep Leafwise's data, and may drop unsent photos and your identity. Installing the app makes that less likely, and the link under “Another phone” brings your history back.";

const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

const positionSetting = async () =>
  checkbox(
    "note_places",
    [
      "Use my position",
      h(
        "small",
        "It picks the region, and the server keeps it to about 10 km. The exact place stays on this phone unless you record the tree.",
      ),
    ],
    { checked: await mayUsePosition(), onchange: ({ target }) => allowPosition(target.checked) },
  );

function linkForm(label, fieldLabel, then) {
  const submit = ({ key }) => useLink(key).then(then);
  const attributes = {
    required: true,
    autocomplete: "off",
    autocapitalize: "none",
    spellcheck: "false",
  };
  return form({ ...label, submit }, field(fieldLabel, input("key", attributes)));
}

export async function settings(context) {
  const { key, name, role, regions } = account();
  const text = "You will need a key to go on. Your history stays on this device.";
  const forget = async () =>
    (await confirmFirst("Forget this key?", text, "Forget", forgetKeys)) && context.reload();
  return h(
    "div.stack.narrow",
    h("h1", "Settings"),
    card(
      "Offline use",
      installAdvice(),
      !(await isKeptForGood()) && h("small", EVICTION),
      offlineCard(context.signal),
    ),
    card("Your data", await yourData(context), canLocate && (await positionSetting())),
    card(
      "Another phone",
      secondPhone(),
      linkForm({ label: "Use it here", style: "" }, "A link from another phone", context.reload),
    ),
    card(
      "Key",
      facts([
        ["Name", name],
        ["Role", role],
        ["Regions", regions?.join(", ")],
      ]),
      role === "app" &&
        copyable("Link for another person", new URL(`#key=${key}`, location.href).href),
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
  async ({ reload }) => {
    const text =
      "Name a plant from a photo of its leaves, flowers, fruit or bark. To begin, scan the QR code or open the link from whoever runs this service.";
    const titles = new Set((await outbox.all()).map(({ title }) => title.toLowerCase()));
    return h(
      "div.stack.narrow",
      blank({ symbol: "leaf", title: "Welcome to Leafwise", text, level: "h1" }),
      problem && notice("warn", problem),
      titles.size > 0 &&
        notice("warn", `Not done until you have a key: ${[...titles].join("; ")}.`),
      h(
        "div.card",
        linkForm({ label: "Start", style: ".primary.wide" }, "Or paste a key or link", reload),
      ),
    );
  };

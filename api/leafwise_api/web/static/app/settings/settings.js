// The language, offline use, the person's data, and the key.

import { isPublic } from "../../lib/api.js";
import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button, checkbox, copyable, field, form, input } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { blank, facts, link, notice } from "../../lib/widgets.js";
import { allowPosition, canLocate, mayUsePosition } from "../identify/position.js";
import { offlineCard } from "../offline/settings_card.js";
import { account, canShare, forgetKeys } from "../session.js";
import * as outbox from "../sync/outbox.js";
import { isKeptForGood } from "../sync/store.js";
import { useLink } from "./identity.js";
import { installAdvice } from "./install.js";
import { languageField } from "./language_choice.js";
import { secondPhone, yourData } from "./your_data.js";

const eviction = () =>
  t(
    "This browser has not promised to keep Leafwise's data, and may drop unsent photos and your identity. Installing the app makes that less likely, and the link under “Another phone” brings your history back.",
  );

const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

const positionSetting = async () =>
  checkbox(
    "note_places",
    [
      t("Use my position"),
      h(
        "small",
        t("It picks the region, and the server keeps it to about 10 km."),
        canShare() && [" ", t("The exact place stays on this phone unless you record the tree.")],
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
  const roles = {
    identify: t("Identifies only"),
    app: t("Identifies and shares"),
    contributor: t("Trusted contributor"),
    admin: t("Admin"),
  };
  const text = t("You will need a key to go on. Your history stays on this device.");
  const forget = async () =>
    (await confirmFirst(t("Forget this key?"), text, t("Forget"), forgetKeys)) && context.reload();
  return h(
    "div.stack.narrow",
    h("h1", t("Settings")),
    h("div.card", languageField(context.reload)),
    card(
      t("Offline use"),
      installAdvice(),
      !(await isKeptForGood()) && h("small", eviction()),
      offlineCard(context.signal),
    ),
    card(t("Your data"), await yourData(context), canLocate && (await positionSetting())),
    card(
      t("Another phone"),
      secondPhone(),
      linkForm(
        { label: t("Use it here"), style: "" },
        t("A link from another phone"),
        context.reload,
      ),
    ),
    card(
      t("Key"),
      facts([
        [t("Name"), name],
        [t("Role"), roles[role]],
        [t("Regions"), regions?.join(", ")],
      ]),
      isPublic(role) &&
        copyable(t("Link for another person"), new URL(`#key=${key}`, location.href).href),
      h(
        "div.actions",
        role === "admin" && link("admin", t("Open the console")),
        button(t("Forget this key"), forget, ".danger"),
      ),
    ),
  );
}

/** Shown in place of any screen while there is no key. `problem` says why the last one failed. */
export const welcome =
  (problem) =>
  async ({ reload }) => {
    const text = t(
      "Name a plant from a photo of its leaves, flowers, fruit or bark. To begin, scan the QR code or open the link from whoever runs this service.",
    );
    const titles = new Set((await outbox.all()).map(outbox.titleOf));
    return h(
      "div.stack.narrow",
      blank({ symbol: "leaf", title: t("Welcome to Leafwise"), text, level: "h1" }),
      problem && notice("warn", problem),
      navigator.standalone &&
        notice(
          "plain",
          t(
            "Have you used Leafwise in the browser? There, choose “Settings”, then “Show my code”. Copy the link and paste it here, and your key and history follow.",
          ),
        ),
      titles.size > 0 &&
        notice(
          "warn",
          t("Not done until you have a key: {tasks}.", { tasks: [...titles].join("; ") }),
        ),
      h(
        "div.card",
        linkForm(
          { label: t("Start"), style: ".primary.wide" },
          t("Or paste a key or link"),
          reload,
        ),
      ),
      languageField(reload),
    );
  };

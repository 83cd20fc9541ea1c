// Whether app keys see a region's register.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { button, checkbox } from "../../lib/forms.js";
import { api, GLOBAL } from "../session.js";
import { afterwards } from "../ui/layout.js";

function choose(registers) {
  const slugOf = ({ region }) => region ?? GLOBAL;
  async function submit(ticked) {
    for (const each of registers) {
      const body = { shown_to_apps: slugOf(each) in ticked };
      // One that was left alone is not sent, since a colleague may have changed it.
      if (body.shown_to_apps !== each.shown_to_apps)
        await api.request("PUT", `registers/${slugOf(each)}`, { body });
    }
  }
  const box = (each) =>
    checkbox(slugOf(each), [each.name, h("small", count(each.trees, "tree"))], {
      checked: each.shown_to_apps,
    });
  return ask(
    { title: "Show to apps", label: "Save", submit },
    h(
      "p.muted",
      "Anyone with an app key can read a register that is shown: each tree's number, species, " +
        "exact place and measurements. Sensitive trees are left out. A phone drops a hidden " +
        "register when it next connects.",
    ),
    registers.map(box),
  );
}

/** Says which of the API's `registers` apps see, with a button that changes it. */
export function appsNotice(registers, reload) {
  const shown = registers.filter((each) => each.shown_to_apps).map(({ name }) => name);
  const change = () => afterwards(choose(registers), "Saved.", reload);
  return h(
    "div.notice.plain.spread",
    shown.length
      ? `Volunteers see the register of ${shown.join(", ")} in the app.`
      : "Volunteers do not see these trees in the app.",
    button("Show to apps…", change),
  );
}

// The first screen: take or pick photos, and ask.

import { h } from "../../lib/dom.js";
import { form } from "../../lib/forms.js";
import { icon } from "../../lib/icons.js";
import { t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import * as plants from "../sync/plants.js";
import { chosenOptions, optionFields } from "./options.js";
import { photoPicker } from "./photo_picker.js";
import { viewfinder } from "./viewfinder.js";

const tips = () => [
  ["leaf", t("Leaves, flowers, fruit or bark")],
  ["box", t("Close up, filling the frame")],
  ["picture", t("On the tree, in the hand or on paper")],
];

export async function capture({ signal }) {
  const asking = form(
    { label: t("Identify"), style: ".primary.wide", submit: identify },
    optionFields(),
  );
  const submit = asking.querySelector("[type=submit]");
  const empty = [
    viewfinder(),
    h(
      "ul.tips",
      tips().map(([symbol, text]) => h("li", icon(symbol), text)),
    ),
  ];

  function drawn(photos, isAdded) {
    submit.parentElement.hidden = !photos.length;
    if (isAdded) submit.focus();
  }

  async function identify() {
    const plant = await picker.plant();
    if (!plant?.photos.length) return picker.draw();
    await plants.ask(plant.id, await chosenOptions(plant.photos));
    go(`/leaf/${plant.id}`);
  }

  const picker = await photoPicker({ empty, drawn, signal });
  return h(
    "div.capture",
    h(
      "div.stack.tight.intro",
      h("h1", t("Which plant is this?")),
      h("p.muted", t("Photograph it as it stands to find its species.")),
    ),
    picker.stage,
    h("div.stack.controls", picker.sources, asking),
  );
}

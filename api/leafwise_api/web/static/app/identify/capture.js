// The first screen: take or pick photos, and ask.

import { fill, h } from "../../lib/dom.js";
import { button, form } from "../../lib/forms.js";
import { icon } from "../../lib/icons.js";
import { t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import { loading } from "../../lib/widgets.js";
import * as plants from "../sync/plants.js";
import { addPhotos, draft, MOST_PHOTOS, photoTiles } from "./draft.js";
import { chosenOptions, optionFields } from "./options.js";
import { viewfinder } from "./viewfinder.js";

const tips = () => [
  ["leaf", t("Leaves, flowers, fruit or bark")],
  ["box", t("Close up, filling the frame")],
  ["picture", t("On the tree, in the hand or on paper")],
];

let preparing = Promise.resolve();

export async function capture({ signal }) {
  const stage = h("div.stage");
  const sources = h("div.actions");
  const asking = form(
    { label: t("Identify"), style: ".primary.wide", submit: identify },
    optionFields(),
  );
  const submit = asking.querySelector("[type=submit]");

  async function add(files, justTaken = false) {
    if (!files.length) return;
    fill(stage, loading(t("Preparing…")));
    preparing = preparing.then(() => addPhotos(files, justTaken));
    await preparing;
    await draw();
    submit.focus();
  }

  function picker(attributes) {
    const onchange = ({ target }) => {
      add([...target.files], target === camera);
      target.value = "";
    };
    return h("input", { type: "file", hidden: true, onchange, ...attributes });
  }

  const gallery = picker({ accept: "image/*,.heic,.heif", multiple: true });
  const camera = picker({ accept: "image/*", capture: "environment" });

  async function removed() {
    await draw();
    sources.firstChild.focus();
  }

  async function draw() {
    const plant = await draft();
    const chosen = plant?.photos ?? [];
    const none = !chosen.length;
    const touch = matchMedia("(pointer: coarse)").matches;
    const lead = none ? ".wide.primary" : ".wide";
    fill(
      stage,
      none
        ? [
            viewfinder(),
            h(
              "ul.tips",
              tips().map(([symbol, text]) => h("li", icon(symbol), text)),
            ),
          ]
        : [
            photoTiles(plant, removed),
            h(
              "small",
              t("{number} of {most}. Other parts of the same plant make the answer surer.", {
                number: chosen.length,
                most: MOST_PHOTOS,
              }),
            ),
            chosen.some(({ preview }) => !preview) &&
              h(
                "small",
                t("A file that this browser cannot show gets its picture once it is sent."),
              ),
          ],
    );
    fill(
      sources,
      touch &&
        button(none ? t("Take a photo") : t("Take another"), () => camera.click(), lead, "camera"),
      button(t("Choose photos"), () => gallery.click(), touch ? ".wide" : lead, "picture"),
    ).hidden = chosen.length === MOST_PHOTOS;
    submit.parentElement.hidden = none;
  }

  async function identify() {
    await preparing;
    const plant = await draft();
    if (!plant?.photos.length) return draw();
    await plants.ask(plant.id, await chosenOptions(plant.photos));
    go(`/leaf/${plant.id}`);
  }

  const take = (event, transfer) => {
    if (transfer.files.length) event.preventDefault();
    add([...transfer.files]);
  };
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", (event) => take(event, event.dataTransfer), { signal });
  addEventListener("paste", (event) => take(event, event.clipboardData), { signal });

  await draw();
  return h(
    "div.capture",
    h(
      "div.stack.tight.intro",
      h("h1", t("Which plant is this?")),
      h("p.muted", t("Photograph it as it stands to find its species.")),
    ),
    stage,
    h("div.stack.controls", sources, asking, gallery, camera),
  );
}

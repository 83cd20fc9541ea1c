// Taking or picking the photos of a draft.

import { fill, h } from "../../lib/dom.js";
import { button } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { loading } from "../../lib/widgets.js";
import { addPhotos, draft, MOST_PHOTOS, photoTiles } from "./draft.js";

let preparing = Promise.resolve();

const chosenPhotos = (plant, removed) => [
  photoTiles(plant, removed),
  h(
    "small",
    t("{number} of {most}. Other parts of the same plant make the answer surer.", {
      number: plant.photos.length,
      most: MOST_PHOTOS,
    }),
  ),
  plant.photos.some(({ preview }) => !preview) &&
    h("small", t("A file that this browser cannot show gets its picture once it is sent.")),
];

/**
 * The `stage` shows the photos, or `empty`, and the `sources` add more. `plant()` resolves to the
 * draft once its photos are ready. `tree` is the id of the register's tree that they are of, if any.
 * `drawn(photos, isAdded)` is called after each change.
 */
export async function photoPicker({ tree = null, empty, drawn, signal }) {
  const stage = h("div.stage");
  const buttons = h("div.actions");

  async function add(files, justTaken = false) {
    if (!files.length) return;
    fill(stage, loading(t("Preparing…")));
    preparing = preparing.then(() => addPhotos(files, justTaken, tree));
    await preparing;
    await draw(true);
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
    buttons.firstChild.focus();
  }

  async function draw(isAdded = false) {
    const plant = await draft(tree);
    const chosen = plant?.photos ?? [];
    const none = !chosen.length;
    const touch = matchMedia("(pointer: coarse)").matches;
    const lead = none ? ".wide.primary" : ".wide";
    fill(stage, none ? empty : chosenPhotos(plant, removed));
    fill(
      buttons,
      touch &&
        button(none ? t("Take a photo") : t("Take another"), () => camera.click(), lead, "camera"),
      button(t("Choose photos"), () => gallery.click(), touch ? ".wide" : lead, "picture"),
    ).hidden = chosen.length === MOST_PHOTOS;
    drawn(chosen, isAdded);
  }

  const take = (event, transfer) => {
    if (transfer.files.length) event.preventDefault();
    add([...transfer.files]);
  };
  addEventListener("dragover", (event) => event.preventDefault(), { signal });
  addEventListener("drop", (event) => take(event, event.dataTransfer), { signal });
  addEventListener("paste", (event) => take(event, event.clipboardData), { signal });

  await draw();
  return {
    stage,
    sources: [buttons, gallery, camera],
    plant: () => preparing.then(() => draft(tree)),
    draw,
  };
}

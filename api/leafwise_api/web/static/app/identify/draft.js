// The photos that have been chosen and not yet asked about. They outlast a reload.

import { h } from "../../lib/dom.js";
import { zoned } from "../../lib/format.js";
import { button, named, select } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { toast } from "../../lib/toast.js";
import { noPicture } from "../../lib/widgets.js";
import { preview } from "../result/plant_picture.js";
import { randomId } from "../session.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { readExif } from "./exif.js";
import { exactPosition, mayUsePosition } from "./position.js";
import { shrink } from "./shrink.js";

export const MOST_PHOTOS = 5;

let hasAskedToKeep = false;

/** Each tree of the register has a draft of its own, so that no photo goes to the wrong one. */
export const draft = async (tree) =>
  (await plants.all()).find((plant) => plant.draft && (plant.tree ?? null) === tree) ?? null;

export const changePhoto = (id, photoId, fields) =>
  plants.change(id, ({ photos }) => ({
    photos: photos.map((photo) => (photo.id === photoId ? { ...photo, ...fields(photo) } : photo)),
  }));

/** Shrinking drops the metadata, so the time and the place are read first. */
async function prepared(file, moment) {
  const taken = { ...readExif(await file.arrayBuffer()), ...(moment && { at: moment }) };
  return { id: randomId(), name: file.name, taken, ...(await shrink(file)) };
}

/**
 * Adds the exact place to a stored photo, which may have been sent by then. It is not sent along.
 */
async function notePlace(id, photo) {
  const place = (await mayUsePosition()) && (await exactPosition().catch(() => null));
  if (place) await changePhoto(id, photo.id, ({ taken }) => ({ taken: { ...taken, ...place } }));
}

/** `justTaken` says that the files come straight from the camera. */
export async function addPhotos(files, justTaken, tree) {
  const moment = justTaken && zoned(new Date());
  const fresh = { id: randomId(), at: Date.now(), draft: true, tree, photos: [] };
  const plant = (await draft(tree)) ?? fresh;
  const room = MOST_PHOTOS - plant.photos.length;
  if (files.length > room)
    toast(t("Up to {most} photos go together; the rest were left out.", { most: MOST_PHOTOS }));
  for (const file of files.slice(0, room)) {
    const photo = await prepared(file, moment).catch(() => null);
    if (!photo) {
      toast(t("{file} cannot be read.", { file: file.name }), { bad: true });
      continue;
    }
    const added = (now) => ({ ...(now ?? plant), photos: [...(now ?? plant).photos, photo] });
    await store.write(["plants", plant.id, added]);
    if (justTaken) notePlace(plant.id, photo);
  }
  // Some browsers ask the user, so it waits until there is something to lose.
  if (!hasAskedToKeep) store.keepForGood();
  hasAskedToKeep = true;
}

// Which part of a plant a photo shows. Saying so is optional.
const organs = () => [
  ["auto", t("Part?")],
  ["leaf", t("Leaf")],
  ["flower", t("Flower")],
  ["fruit", t("Fruit")],
  ["bark", t("Bark")],
  ["habit", t("Whole")],
  ["other", t("Other")],
];

/** `removed` is called once a photo is out. Without it, none can be taken out. */
export function photoTiles({ id, photos }, removed) {
  const tile = (photo, at) => {
    const number = at + 1;
    const remove = async () => {
      await plants.change(id, (now) => ({
        photos: now.photos.filter((each) => each.id !== photo.id),
      }));
      await removed();
    };
    const onchange = ({ target }) => changePhoto(id, photo.id, () => ({ organ: target.value }));
    return h(
      "li",
      photo.preview
        ? preview(photo.preview, t("Photo {number}", { number }))
        : noPicture(photo.name),
      removed &&
        named(t("Remove photo {number}", { number }), button("", remove, ".square", "close")),
      named(
        t("What photo {number} shows", { number }),
        select(null, organs(), photo.organ, { onchange }),
      ),
    );
  };
  return h("ul.chosen", photos.map(tile));
}

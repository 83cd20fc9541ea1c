// A plant's photos before they are sent. Each can be given its organ, or taken out.

import { h } from "../lib/dom.js";
import { button, named, select } from "../lib/forms.js";
import { noPicture } from "../lib/widgets.js";
import { changePhoto } from "./draft.js";
import { preview } from "./leaf_picture.js";
import { ORGANS } from "./organs.js";
import * as plants from "./plants.js";

/** `removed` is called once a photo is out. Without it, none can be taken out. */
export function photoTiles({ id, photos }, removed) {
  const tile = (photo, at) => {
    const remove = async () => {
      await plants.change(id, (now) => ({
        photos: now.photos.filter((each) => each.id !== photo.id),
      }));
      await removed();
    };
    const onchange = ({ target }) => changePhoto(id, photo.id, () => ({ organ: target.value }));
    return h(
      "li",
      photo.preview ? preview(photo.preview, `Photo ${at + 1}`) : noPicture(photo.name),
      removed && named(`Remove photo ${at + 1}`, button("", remove, ".square", "close")),
      named(`What photo ${at + 1} shows`, select(null, ORGANS, photo.organ, { onchange })),
    );
  };
  return h("ul.chosen", photos.map(tile));
}

// What the lists of contributions and of trees have in common.

import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { toast } from "../../lib/toast.js";
import { guarded, loading, picture } from "../../lib/widgets.js";
import { preview } from "../result/plant_picture.js";
import { staleNotice } from "../sync/lists.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { isFrom } from "./sharing.js";

/** The items of `shared`, each with the `preview` of its plant if that is on the device. */
export async function readList(shared, context) {
  if (!context.isRedraw) shared.refresh();
  return store.watched(context, async () => {
    const { items, ...list } = await shared.read();
    const asked = (await plants.all()).filter(({ draft }) => !draft);
    const previewOf = (item) => asked.find((plant) => isFrom(plant)(item))?.photos[0].preview;
    return { ...list, items: items.map((item) => ({ ...item, preview: previewOf(item) })) };
  });
}

export function pictureOf({ preview: own, photos = [] }) {
  return own ? preview(own) : picture(photos[0]?.thumbnail_url ?? photos[0]?.url);
}

export function listScreen(title, { items, problem, isRead }, row, empty, ...rest) {
  const nothing = isRead ? !problem && empty : loading();
  return h(
    "div.stack.narrow",
    h("h1", title),
    staleNotice(problem),
    items.length ? h("ul.entries", items.map(guarded(row))) : nothing,
    rest,
  );
}

/** A button that asks, and then withdraws `items` of `shared`. */
export function withdrawer(shared, items, { label = t("Withdraw"), title, text, next = null }) {
  const withdraw = async () => {
    const confirmed = await Promise.all(items.map(({ id }) => shared.withdraw(id)));
    if (!confirmed.every(Boolean))
      toast(t("Not withdrawn yet. Leafwise keeps trying until the server confirms it."));
    next?.();
  };
  return button(label, () => confirmFirst(title, text, t("Withdraw"), withdraw), ".quiet.danger");
}

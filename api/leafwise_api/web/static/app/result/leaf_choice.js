// The photos of a result, and the ways to say which leaf is meant.

import { fill, h } from "../../lib/dom.js";
import { button, named } from "../../lib/forms.js";
import { plural, t } from "../../lib/language.js";
import { link } from "../../lib/widgets.js";
import { leafAt, marksFor } from "./leaf_geometry.js";
import {
  backdrop,
  isTraced,
  mayBeLeaf,
  numberedLeaves,
  outlined,
  thumbnail,
} from "./plant_picture.js";
import { applyMarks, isMarked } from "./refinements.js";

// The photo that was shown last, which is shown again when the result is redrawn.
let last = { id: null, at: 0 };

/** Makes each leaf of a photo with several something to tap. Returns a button for each, too. */
function leafChoice(plant, at, picture, apply) {
  const [photo, automatic] = [plant.result.photos[at], plant.automatic?.[at]];
  const leaves = automatic?.leaves ?? [];
  if (leaves.length < 2) return null;
  const [current, usual] = [photo, automatic].map(({ outline }) => leafAt(leaves, outline));
  const buttons = leaves.map((_, leaf) => {
    const choose = () => leaf === current || apply(leaf === usual ? [] : marksFor(leaves, leaf));
    const each = named(
      t("Leaf {number}", { number: leaf + 1 }),
      button(leaf + 1, choose, ".square"),
    );
    each.name = `leaf-${leaf}`;
    each.setAttribute("aria-pressed", leaf === current);
    return each;
  });
  picture.append(...numberedLeaves(photo, leaves, (leaf) => buttons[leaf].click()));
  return h(
    "div.leaves",
    h(
      "small",
      plural(
        leaves.length,
        "{count} leaf. Tap the one to name.",
        "{count} leaves. Tap the one to name.",
      ),
    ),
    buttons,
  );
}

export function resultPhotos(plant, signal) {
  const { photos, hint_would_help: urgent } = plant.result;
  const frame = h("div.frame");
  const marking = h("div.stack.tight");
  const switches = photos.map((_, at) =>
    named(
      t("Photo {number}", { number: at + 1 }),
      button(thumbnail(plant, at), () => show(at), ".thumb"),
    ),
  );

  async function apply(at, marks) {
    if (frame.classList.contains("busy")) return;
    frame.classList.add("busy");
    await applyMarks(plant, at, marks, signal).finally(() => frame.classList.remove("busy"));
  }

  function tools(at, picture) {
    const traced = isTraced(photos[at]);
    const usual = traced ? "" : ".quiet";
    const style = urgent ? ".primary" : usual;
    const text = traced ? t("Correct the outline") : t("Mark a leaf");
    return [
      leafChoice(plant, at, picture, (marks) => apply(at, marks)),
      link(`#/leaf/${plant.id}/outline/${at}`, text, style, "pen"),
      isMarked(plant, at) &&
        button(t("Use the automatic outline"), () => apply(at, []), ".quiet", "undo"),
    ];
  }

  function show(at) {
    last = { id: plant.id, at };
    const picture = outlined(plant, at);
    const canMark = photos[at].url && mayBeLeaf(photos[at]);
    fill(frame, backdrop(plant, at), picture);
    fill(marking, canMark && tools(at, picture)).hidden = !canMark;
    for (const [other, each] of switches.entries()) each.setAttribute("aria-pressed", other === at);
  }

  show(last.id === plant.id && last.at in photos ? last.at : 0);
  return h("div.photos", frame, photos.length > 1 && h("div.thumbs", switches), marking);
}

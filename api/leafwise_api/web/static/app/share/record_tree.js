// Turning a plant into an observation. It needs no connection, and no answer yet.

import { h } from "../../lib/dom.js";
import { zoned } from "../../lib/format.js";
import { checkbox, form } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { backLink } from "../../lib/widgets.js";
import { placeOf } from "../identify/position.js";
import { thumbnail } from "../result/plant_picture.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { readShared } from "./shared_notices.js";
import { observations } from "./sharing.js";
import { chosenSpecies, likeliest, speciesChoice } from "./species_choice.js";
import { speciesRequest, treeFields, treeRequest, unnamed } from "./tree_form.js";
import { tree } from "./trees.js";

const audience = () =>
  t(
    "The admins of this service see the photos, the exact place, the time and your notes. They may publish them under this licence, for instance on GBIF, and add the photos to the library.",
  );

export const consent = () =>
  checkbox("consent", [t("Share this record. I took these photos."), h("small", audience())], {
    required: true,
  });

/** Queues the observation, and keeps its credit for the next. */
export async function record(plant, fields, shown) {
  if (!(await observations.add(plant, fields, shown)))
    toast(t("Saved on this phone. It will be sent as soon as that is possible."));
  save("tree_credit", { credit: fields.credit, licence: fields.licence });
}

/** The time of the first photo that has one. */
export function timeOf(photos) {
  const at = photos.find(({ taken }) => taken?.at)?.taken.at;
  // A camera that names no zone is taken to keep this device's time.
  return !at || /[+-]\d\d:\d\d$/.test(at) ? at : zoned(new Date(at));
}

/** The photo's place, which the phone may still be finding when the form opens. */
const placeOnceKnown = (id, signal) =>
  new Promise((resolve) => {
    const look = async () => {
      const place = placeOf((await plants.get(id))?.photos ?? []);
      if (place) resolve(place);
    };
    store.onChange(look, signal);
    look();
  });

export function recordTree(plant, { shared, signal }) {
  if (shared.observation) return tree({ params: { id: shared.observation.id } });
  const answer = plant.result ?? plant.offline;
  const offered = likeliest(answer, shared.contribution?.species);
  const known = {
    ...placeOf(plant.photos),
    observed_at: timeOf(plant.photos),
    ...load("tree_credit"),
  };
  // A name that the person was shown as sure is sent as theirs, since the server's may be another.
  const choices =
    answer?.verdict === "confident" ? { chosen: offered[0].id } : { more: [unnamed()] };

  async function submit(values) {
    const { id, ...shown } = await chosenSpecies(offered, values);
    const fields = { ...treeRequest(known, values), ...speciesRequest({ id, ...shown }) };
    if ((await readShared())(plant).observation)
      throw new Error(t("This tree has been recorded meanwhile."));
    await record(plant, fields, shown);
    go("/trees", { replace: true });
  }

  return h(
    "div.stack.narrow",
    h(
      "div.stack.tight",
      backLink(`#/leaf/${plant.id}`, t("Result")),
      h("h1", t("Record this tree")),
    ),
    h(
      "div.lede",
      thumbnail(plant),
      h("p.muted", t("A record puts the tree on the survey's map. You can change or withdraw it.")),
    ),
    form(
      { label: t("Record"), style: ".primary.wide", submit },
      speciesChoice(offered, choices),
      treeFields(known, placeOnceKnown(plant.id, signal)),
      consent(),
    ),
  );
}

// Turning a plant into an observation. It needs no connection, and no answer yet.

import { h } from "../../lib/dom.js";
import { zoned } from "../../lib/format.js";
import { checkbox, form } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { backLink } from "../../lib/widgets.js";
import { thumbnail } from "../result/plant_picture.js";
import { observations } from "./sharing.js";
import { chosenSpecies, likeliest, speciesChoice } from "./species_choice.js";
import { speciesRequest, treeFields, treeRequest, UNNAMED } from "./tree_form.js";

const AUDIENCE =
  "The admins of this service see the photos, the exact place, the time and your notes. They may publish them under this licence, for instance on GBIF, and add the photos to the library.";

/** The place and time of the first photo that has each. */
function takenFrom(photos) {
  const all = photos.map(({ taken }) => taken ?? {});
  const { lat, lon, accuracy_m } = all.find((each) => "lat" in each) ?? {};
  const at = all.find((each) => each.at)?.at;
  // A camera that names no zone is taken to keep this device's time.
  const hasZone = /[+-]\d\d:\d\d$/.test(at);
  return { lat, lon, accuracy_m, observed_at: !at || hasZone ? at : zoned(new Date(at)) };
}

export function recordTree(plant, { shared }) {
  const offered = likeliest(plant.result ?? plant.offline, shared.contribution?.species);
  const known = { ...takenFrom(plant.photos), ...load("tree_credit") };

  async function submit(values) {
    const { id, ...shown } = await chosenSpecies(offered, values);
    const fields = { ...treeRequest(known, values), ...speciesRequest({ id, ...shown }) };
    if (!(await observations.add(plant, fields, shown)))
      toast("Saved on this phone. It will be sent as soon as that is possible.");
    save("tree_credit", { credit: values.credit, licence: values.licence });
    go("/trees", { replace: true });
  }

  const origin =
    known.lat === undefined
      ? "The photo does not say where it was taken."
      : "This is where the photo was taken.";
  return h(
    "div.stack.narrow",
    h("div.stack.tight", backLink(`#/leaf/${plant.id}`, "Result"), h("h1", "Record this tree")),
    h(
      "div.lede",
      thumbnail(plant),
      h("p.muted", "A record puts the tree on the survey's map. You can change or withdraw it."),
    ),
    form(
      { label: "Record", style: ".primary.wide", submit },
      speciesChoice(offered, { more: [UNNAMED] }),
      treeFields(known, origin),
      checkbox("consent", ["Share this record. I took these photos.", h("small", AUDIENCE)], {
        required: true,
      }),
    ),
  );
}

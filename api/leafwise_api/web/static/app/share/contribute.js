// Confirming or correcting the species, which gives the photos to the library.

import { h } from "../../lib/dom.js";
import { latin } from "../../lib/format.js";
import { checkbox, field, form, input, select } from "../../lib/forms.js";
import { rich, t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { backLink, notice } from "../../lib/widgets.js";
import { isTraced, thumbnail } from "../result/plant_picture.js";
import { contributions, nameOf } from "./sharing.js";
import { chosenSpecies, likeliest, OTHER, speciesChoice } from "./species_choice.js";

const licences = () => [
  ["CC BY 4.0", t("CC BY 4.0: reuse with credit")],
  ["CC BY-SA 4.0", t("CC BY-SA 4.0: with credit, shared alike")],
  ["CC0 1.0", t("CC0: reuse without credit")],
];
const consent = () =>
  t(
    "I took these photos, and agree that they join the library and are shown to others under this licence.",
  );

export function contribute(plant, { query, shared }) {
  const { result } = plant;
  const asked = result.results.find(({ species }) => `${species.id}` === query.species)?.species;
  const offered = likeliest(result, asked);
  const earlier = shared.contribution?.status === "rejected" ? null : shared.contribution;

  async function submit({ credit, licence, ...values }) {
    const { id, ...shown } = await chosenSpecies(offered, values);
    const label = { species: id ?? shown.given_name, credit, licence };
    const confirmed = await (earlier
      ? contributions.change(earlier.id, { ...label, identification: result.id }, shown)
      : contributions.add(plant, label, shown));
    if (!confirmed) toast(t("Not sent yet. It will be, as soon as that is possible."));
    save("credit", { credit, licence });
    go("/contributions", { replace: true });
  }

  const last = earlier ?? load("credit") ?? {};
  // One from another phone's history may have been asked with a position, too.
  const mayHavePlace = plant.listed || plant.fields.lat;
  return h(
    "div.stack.narrow",
    h(
      "div.stack.tight",
      backLink(`#/leaf/${plant.id}`, t("Result")),
      h(
        "h1",
        result.photos.every(isTraced) ? t("Contribute this leaf") : t("Contribute this plant"),
      ),
    ),
    h(
      "div.lede",
      thumbnail(plant),
      h(
        "p.muted",
        t(
          "If you know the species, your photos make the next answer better. You can withdraw them at any time.",
        ),
      ),
    ),
    earlier &&
      notice(
        "plain",
        rich(
          "This takes the place of your contribution as {name}, and may have to be reviewed again.",
          { name: latin(nameOf(earlier)) },
        ),
      ),
    form(
      { label: t("Contribute"), style: ".primary.wide", submit },
      speciesChoice(offered, { chosen: asked?.id ?? OTHER }),
      field(
        t("Credit"),
        input("credit", { value: last.credit, maxlength: 200, autocomplete: "name" }),
        t("Optional. Shown with the photo."),
      ),
      field(t("Licence"), select("licence", licences(), last.licence)),
      checkbox(
        "consent",
        [consent(), mayHavePlace && h("small", t("Admins also see the place, to about 10 km."))],
        { required: true },
      ),
    ),
  );
}

// Confirming or correcting the species, which gives the photos to the library.

import { h } from "../lib/dom.js";
import { latin } from "../lib/format.js";
import { checkbox, field, form, input, select } from "../lib/forms.js";
import { go } from "../lib/router.js";
import { load, save } from "../lib/saved.js";
import { settleSpecies, speciesSearch } from "../lib/species_search.js";
import { toast } from "../lib/toast.js";
import { backLink } from "../lib/widgets.js";
import { preview } from "./leaf_picture.js";
import { isTraced } from "./organs.js";
import * as records from "./records.js";
import { api } from "./session.js";

const OTHER = "other";
const LICENCES = [
  ["CC BY 4.0", "CC BY 4.0: reuse with credit"],
  ["CC BY-SA 4.0", "CC BY-SA 4.0: with credit, shared alike"],
  ["CC0 1.0", "CC0: reuse without credit"],
];
const CONSENT =
  "I took these photos, and agree that they join the library and are shown to others under this licence.";

export function contribute(record, { query }) {
  const sender = api(record.key);
  const offered = record.result.results
    .map(({ species }) => species)
    .filter(({ id }, rank) => rank < 3 || `${id}` === query.species);
  const chosen = offered.some(({ id }) => `${id}` === query.species) ? query.species : OTHER;
  const other = h(
    "fieldset",
    field(
      "Its name",
      speciesSearch(sender),
      "A scientific or common name. It may be new to the library.",
    ),
  );
  const pick = (value) => (other.hidden = other.disabled = value !== OTHER);
  const option = (value, ...label) =>
    h(
      "label.check.option",
      input("choice", {
        type: "radio",
        value,
        checked: value === chosen,
        onchange: () => pick(value),
      }),
      h("span", label),
    );
  pick(chosen);

  async function submit({ choice, species, credit, licence }) {
    const meant =
      choice === OTHER && (await settleSpecies(sender, species, "Send as a new species"));
    const label = { species: meant ? meant.species : Number(choice), credit, licence };
    const { id } = await sender.post(`identifications/${record.remote}/confirm`, label);
    save("credit", { credit, licence });
    await records.update(record.id, () => ({ contribution: id }));
    toast("Thank you. Your contribution has been sent.");
    go("/contributions", { replace: true });
  }

  const last = load("credit") ?? {};
  return h(
    "div.stack.narrow",
    h(
      "div.stack.tight",
      backLink(`#/leaf/${record.id}`, "Result"),
      h("h1", `Contribute this ${record.result.photos.every(isTraced) ? "leaf" : "plant"}`),
    ),
    h(
      "div.lede",
      preview(record.previews[0]),
      h(
        "p.muted",
        "If you know the species, your photos make the next answer better. You can withdraw them at any time.",
      ),
    ),
    form(
      { label: "Contribute", style: ".primary.wide", submit },
      h(
        "fieldset.options",
        h("legend", "Species"),
        offered.map((each) =>
          option(
            `${each.id}`,
            latin(each.scientific_name),
            each.common_name && h("small", each.common_name),
          ),
        ),
        option(OTHER, "Another species"),
      ),
      other,
      field(
        "Credit",
        input("credit", { value: last.credit, maxlength: 200, autocomplete: "name" }),
        "Optional. Shown with the photo.",
      ),
      field("Licence", select("licence", LICENCES, last.licence)),
      checkbox(
        "consent",
        [CONSENT, record.fields.lat && h("small", "Admins also see the place, to about 10 km.")],
        { required: true },
      ),
    ),
  );
}

// The part of a form in which the user says which species a plant is.

import { h } from "../../lib/dom.js";
import { commonName, latin } from "../../lib/format.js";
import { field, input } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { settleSpecies, speciesSearch } from "../../lib/species_search.js";
import { api } from "../session.js";

export const OTHER = "other";
const OFFERED = 3;

/** The leading species of an answer, and any `also`, each once. */
export function likeliest(answer, ...also) {
  const leading = (answer?.results ?? []).slice(0, OFFERED).map(({ species }) => species);
  return [...new Map([...leading, ...also.filter(Boolean)].map((it) => [it.id, it])).values()];
}

/**
 * `chosen` is a species' id, OTHER or null, and `typed` the other name. `more` has further options
 * as `[value, text]`.
 */
export function speciesChoice(offered, { chosen = null, typed = null, more = [] }) {
  const help = t("A scientific or common name. It may be new to the library.");
  const other = h("fieldset", field(t("Its name"), speciesSearch(api(), { value: typed }), help));
  const pick = (value) => (other.hidden = other.disabled = value !== OTHER);
  const option = (value, ...label) => {
    const [checked, onchange] = [`${value}` === `${chosen}`, () => pick(value)];
    const radio = input("choice", { type: "radio", value, required: true, checked, onchange });
    return h("label.check.option", radio, h("span", label));
  };
  const named = (species) =>
    option(
      species.id,
      latin(species.scientific_name),
      commonName(species) && h("small", commonName(species)),
    );
  pick(chosen);
  return [
    h(
      "fieldset.options",
      h("legend", t("Species")),
      offered.map(named),
      option(OTHER, t("Another species")),
      more.map((each) => option(...each)),
    ),
    other,
  ];
}

/**
 * What the form's values mean: `{id, species, given_name}`, with no id for a name that the library
 * lacks, and nothing for one of `more`. A new name is asked about if the server can be reached.
 */
export async function chosenSpecies(offered, values) {
  const { choice, species: name } = values;
  if (choice !== OTHER) {
    const species = offered.find(({ id }) => `${id}` === choice) ?? null;
    return { id: species?.id, species, given_name: species?.scientific_name ?? null };
  }
  const meant = await settleSpecies(api(), name, t("Send as a new species")).catch((error) => {
    if (!error.isTemporary) throw error;
    return null;
  });
  return { id: meant?.new_species ? undefined : meant?.species, species: null, given_name: name };
}

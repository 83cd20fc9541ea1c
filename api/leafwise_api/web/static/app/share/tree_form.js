// The fields of an observation, and the API's request that they make.

import { fill, h } from "../../lib/dom.js";
import { zoned } from "../../lib/format.js";
import { button, field, input, select } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { load } from "../../lib/saved.js";
import { factFields, factsRequest, numberIn } from "../../lib/tree_facts.js";
import { allowPosition, canLocate, exactPosition } from "../identify/position.js";

/** The option that leaves the species to the server, or to an admin if the server is not sure. */
export const unnamed = () => [
  "unnamed",
  t("Let Leafwise name it"),
  h("small", t("If it is not sure, the tree stays unnamed.")),
];

// GBIF accepts only these licences.
const licences = () => [
  ["CC BY 4.0", t("CC BY 4.0: reuse with credit")],
  ["CC BY-NC 4.0", t("CC BY-NC 4.0: with credit, not commercially")],
  ["CC0 1.0", t("CC0: reuse without credit")],
];

const rounded = (value, decimals) => (Number.isFinite(value) ? +value.toFixed(decimals) : "");
const localTime = (moment) => (moment ? zoned(new Date(moment)).slice(0, 16) : "");

/** The position's fields, as text. Seven decimals are about a centimetre. */
const written = ({ lat, lon, accuracy_m: accuracy }) => ({
  lat: rounded(lat, 7),
  lon: rounded(lon, 7),
  accuracy_m: rounded(accuracy, 1),
});

export const noteFields = (known) => [
  field(t("Notes"), h("textarea", { name: "notes", rows: 2, maxlength: 2000 }, known.notes)),
  field(
    t("Credit"),
    input("credit", { value: known.credit, maxlength: 200, autocomplete: "name" }),
    t("Optional. Published with the record."),
  ),
  field(t("Licence"), select("licence", licences(), known.licence)),
];

/**
 * `known` is an observation, or as much of one as is known. `photosPlace` is a new one's, a promise.
 */
export function treeFields(known, photosPlace = null) {
  const start = written(known);
  const number = (name, limits) =>
    input(name, { type: "number", step: "any", value: start[name], ...limits });
  const place = {
    lat: number("lat", { required: true, min: -90, max: 90 }),
    lon: number("lon", { required: true, min: -180, max: 180 }),
    accuracy_m: number("accuracy_m", { min: 0 }),
  };
  const when = input("observed_at", {
    type: "datetime-local",
    required: true,
    value: localTime(known.observed_at),
  });
  const status = h(
    "small",
    { role: "status" },
    photosPlace && t("The photo does not say where it was taken."),
  );

  function showPlace(found, origin) {
    for (const [name, value] of Object.entries(written(found))) place[name].value = value;
    fill(status, origin);
  }

  // What the user has typed meanwhile stays.
  const isUntouched = () =>
    Object.entries(place).every(([name, { value }]) => value === `${start[name]}`);
  photosPlace?.then(
    (found) => isUntouched() && showPlace(found, t("This is where the photo was taken.")),
  );

  async function locate() {
    const before = status.textContent;
    fill(status, t("Finding your position…"));
    const here = await exactPosition().finally(() => fill(status, before));
    when.value ||= localTime(Date.now());
    if (load("note_places") === null) allowPosition(true);
    showPlace(here, t("This is where you are now."));
  }

  return [
    h(
      "fieldset.stack.tight",
      h("legend", t("Place")),
      status,
      h("div.pair", field(t("Latitude"), place.lat), field(t("Longitude"), place.lon)),
      h(
        "div.pair.ends",
        field(t("Accuracy (m)"), place.accuracy_m),
        canLocate && button(t("I am at the tree now"), locate),
      ),
    ),
    field(t("When"), when),
    field(
      t("Tree id"),
      input("tree_id", { value: known.tree_id, maxlength: 100 }),
      t("Optional, such as the number on its tag."),
    ),
    factFields(known),
    noteFields(known),
  ];
}

/** All but the species. A time that was left alone keeps its seconds and its zone. */
export function treeRequest(known, values) {
  const { tree_id, notes, credit, licence } = values;
  const isAsKnown = values.observed_at === localTime(known.observed_at);
  return {
    lat: Number(values.lat),
    lon: Number(values.lon),
    accuracy_m: numberIn(values.accuracy_m),
    observed_at: isAsKnown ? known.observed_at : zoned(new Date(values.observed_at)),
    ...{ tree_id, notes, credit, licence },
    ...factsRequest(values),
  };
}

/**
 * It sets both fields, so that in a waiting change a typed name replaces an id, and the reverse.
 */
export const speciesRequest = ({ id, given_name: name }) => ({
  species_id: id,
  species: id ? undefined : (name ?? undefined),
});

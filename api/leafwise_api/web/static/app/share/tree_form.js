// The fields of an observation, and the API's request that they make.

import { fill, h } from "../../lib/dom.js";
import { zoned } from "../../lib/format.js";
import { button, field, input, select } from "../../lib/forms.js";
import { load } from "../../lib/saved.js";
import { allowPosition, canLocate, exactPosition } from "../identify/position.js";

/** The option that leaves the species to the server, or to an admin if the server is not sure. */
export const UNNAMED = ["unnamed", "Let Leafwise name it"];

// GBIF accepts only these licences.
const LICENCES = [
  ["CC BY 4.0", "CC BY 4.0: reuse with credit"],
  ["CC BY-NC 4.0", "CC BY-NC 4.0: with credit, not commercially"],
  ["CC0 1.0", "CC0: reuse without credit"],
];

const rounded = (value, decimals) => (Number.isFinite(value) ? +value.toFixed(decimals) : "");
const localTime = (moment) => (moment ? zoned(new Date(moment)).slice(0, 16) : "");

/** The position's fields, as text. Seven decimals are about a centimetre. */
const written = ({ lat, lon, accuracy_m: accuracy }) => ({
  lat: rounded(lat, 7),
  lon: rounded(lon, 7),
  accuracy_m: rounded(accuracy, 1),
});

/**
 * `known` is an observation, or as much of one as is known. `origin` says where its place is from.
 */
export function treeFields(known, origin) {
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
  const status = h("small", { role: "status" }, origin);

  async function locate() {
    const before = status.textContent;
    fill(status, "Finding your position…");
    const here = await exactPosition().finally(() => fill(status, before));
    for (const [name, value] of Object.entries(written(here))) place[name].value = value;
    when.value ||= localTime(Date.now());
    if (load("note_places") === null) allowPosition(true);
    fill(status, "This is where you are now.");
  }

  return [
    h(
      "fieldset.stack.tight",
      h("legend", "Place"),
      status,
      h("div.pair", field("Latitude", place.lat), field("Longitude", place.lon)),
      h(
        "div.pair.ends",
        field("Accuracy (m)", place.accuracy_m),
        canLocate && button("I am at the tree now", locate),
      ),
    ),
    field("When", when),
    field(
      "Tree id",
      input("tree_id", { value: known.tree_id, maxlength: 100 }),
      "Optional, such as the number on its tag.",
    ),
    field("Notes", h("textarea", { name: "notes", rows: 2, maxlength: 2000 }, known.notes)),
    field(
      "Credit",
      input("credit", { value: known.credit, maxlength: 200, autocomplete: "name" }),
      "Optional. Published with the record.",
    ),
    field("Licence", select("licence", LICENCES, known.licence)),
  ];
}

/** All but the species. A time that was left alone keeps its seconds and its zone. */
export function treeRequest(known, values) {
  const { tree_id, notes, credit, licence } = values;
  const isAsKnown = values.observed_at === localTime(known.observed_at);
  return {
    lat: Number(values.lat),
    lon: Number(values.lon),
    accuracy_m: values.accuracy_m === "" ? null : Number(values.accuracy_m),
    observed_at: isAsKnown ? known.observed_at : zoned(new Date(values.observed_at)),
    ...{ tree_id, notes, credit, licence },
  };
}

/**
 * It sets both fields, so that in a waiting change a typed name replaces an id, and the reverse.
 */
export const speciesRequest = ({ id, given_name: name }) => ({
  species_id: id,
  species: id ? undefined : (name ?? undefined),
});

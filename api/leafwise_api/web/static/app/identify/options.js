// What is asked along with the photos: how many species, and in which region.

import { fill, h } from "../../lib/dom.js";
import { LANGUAGE } from "../../lib/format.js";
import { field, select } from "../../lib/forms.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { api } from "../session.js";
import { canLocate, mayUsePosition, roughPosition } from "./position.js";

const COUNTS = [1, 3, 5, 10, 20];
const AUTOMATIC = "";
const HERE = "@here"; // no slug looks like this
// A position that the user did not ask for must not hold up the answer for long.
const UNASKED_PATIENCE_MS = 3000;

const topK = () => load("top_k") ?? 5;

/** `[slug, name]` of the regions as last read. With none, the global library is no choice. */
function regions() {
  const known = (load("regions") ?? []).map(({ slug, name }) => [slug, name]);
  return known.length ? [...known, ["global", "Global library"]] : [];
}

function place() {
  const chosen = load("place");
  const isOffered = chosen === HERE ? canLocate : regions().some(([slug]) => slug === chosen);
  return isOffered ? chosen : AUTOMATIC;
}

const placeSelect = () =>
  select(
    "place",
    [
      [AUTOMATIC, "Automatic"],
      [HERE, canLocate ? "My position" : "My position (needs HTTPS)", !canLocate],
      ...regions(),
    ],
    place(),
    { onchange: ({ target }) => save("place", target.value) },
  );

export function optionFields() {
  const where = placeSelect();
  api()
    .all("regions")
    .then(
      (read) => {
        save(
          "regions",
          read.map(({ slug, name }) => ({ slug, name })),
        );
        fill(where, [...placeSelect().options]).value = place();
      },
      () => {}, // offline, the regions of the last visit stand
    );
  const onchange = ({ target }) => save("top_k", Number(target.value));
  const howMany = select(
    "top_k",
    COUNTS.map((n) => [n, `${n} species`]),
    topK(),
    { onchange },
  );
  return h("div.pair", field("Region", where), field("Show", howMany));
}

/**
 * The request's fields. Unless the user chose a region, it names none and the server decides.
 * The position is read now, since the photo may be sent later from somewhere else.
 */
export async function chosenOptions() {
  const [fields, chosen] = [{ top_k: topK(), lang: LANGUAGE }, place()];
  if (![AUTOMATIC, HERE].includes(chosen)) return { ...fields, region: chosen };
  if (chosen === AUTOMATIC && !(await mayUsePosition())) return fields;
  try {
    const { lat, lon } = await roughPosition(chosen === HERE ? undefined : UNASKED_PATIENCE_MS);
    return { ...fields, lat: lat.toFixed(3), lon: lon.toFixed(3) };
  } catch {
    if (chosen === HERE) toast("Your position is not available, so the server chose the region.");
    return fields;
  }
}

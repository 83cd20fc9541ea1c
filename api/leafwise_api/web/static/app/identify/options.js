// What is asked along with the photos: how many species, and in which region.

import { fill, h } from "../../lib/dom.js";
import { field, select } from "../../lib/forms.js";
import { language, plural, t } from "../../lib/language.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { api } from "../session.js";
import { canLocate, mayUsePosition, placeOf, roughPosition } from "./position.js";

const COUNTS = [1, 3, 5, 10, 20];
const AUTOMATIC = "";
const HERE = "@here"; // no slug looks like this
// A position that the user did not ask for must not hold up the answer for long.
const UNASKED_PATIENCE_MS = 3000;

const topK = () => load("top_k") ?? 5;

/** `[slug, name]` of the regions as last read. With none, the global library is no choice. */
function regions() {
  const known = (load("regions") ?? []).map(({ slug, name }) => [slug, name]);
  return known.length ? [...known, ["global", t("Global library")]] : [];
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
      [AUTOMATIC, t("Automatic")],
      [HERE, canLocate ? t("My position") : t("My position (needs HTTPS)"), !canLocate],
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
    COUNTS.map((n) => [n, plural(n, "{count} species", "{count} species")]),
    topK(),
    { onchange },
  );
  return h("div.pair", field(t("Region"), where), field(t("Show"), howMany));
}

const answerFields = () => ({ top_k: topK(), lang: language().names[0] });

export const optionsIn = (region) => ({ ...answerFields(), region });

/**
 * The request's fields. Unless the user chose a region, it names none and the server decides.
 * A photo's own place goes before the phone's, which is read now, since it may be sent from elsewhere.
 */
export async function chosenOptions(photos) {
  const [fields, chosen] = [answerFields(), place()];
  if (![AUTOMATIC, HERE].includes(chosen)) return optionsIn(chosen);
  if (chosen === AUTOMATIC && !(await mayUsePosition())) return fields;
  try {
    const { lat, lon } =
      chosen === HERE
        ? await roughPosition()
        : (placeOf(photos) ?? (await roughPosition(UNASKED_PATIENCE_MS)));
    return { ...fields, lat: lat.toFixed(3), lon: lon.toFixed(3) };
  } catch {
    if (chosen === HERE)
      toast(t("Your position is not available, so the server chose the region."));
    return fields;
  }
}

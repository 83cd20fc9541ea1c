// What is asked along with the photos: how many species, and where.

import { fill, h } from "../../lib/dom.js";
import { LANGUAGE } from "../../lib/format.js";
import { field, select } from "../../lib/forms.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { account, api } from "../session.js";
import { canLocate, roughPosition } from "./position.js";

const COUNTS = [1, 3, 5, 10, 20];
const HERE = "@here"; // no slug looks like this

const knownRegions = () => load("regions") ?? [];
const topK = () => load("top_k") ?? 5;

export const regionName = (slug) => knownRegions().find((each) => each.slug === slug)?.name ?? slug;

function place() {
  const chosen = load("place") ?? account().regions?.[0] ?? "";
  const offered = chosen === HERE ? canLocate : knownRegions().some(({ slug }) => slug === chosen);
  return offered ? chosen : "";
}

const placeSelect = () =>
  select(
    "place",
    [
      ["", "Anywhere"],
      [HERE, canLocate ? "My position" : "My position (needs HTTPS)", !canLocate],
      ...knownRegions().map(({ slug, name }) => [slug, name]),
    ],
    place(),
    { onchange: ({ target }) => save("place", target.value) },
  );

export function questionFields() {
  const where = placeSelect();
  api()
    .all("regions")
    .then(
      (regions) => {
        save(
          "regions",
          regions.map(({ slug, name }) => ({ slug, name })),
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

/** The request's fields. The position is read now: the photo may be sent from somewhere else. */
export async function question() {
  const fields = { top_k: topK(), lang: LANGUAGE };
  if (place() !== HERE) return { ...fields, region: place() };
  try {
    const { lat, lon } = await roughPosition();
    return { ...fields, lat: lat.toFixed(3), lon: lon.toFixed(3) };
  } catch {
    toast("Your position is not available, so no region was used.");
    return fields;
  }
}

// An identified plant: its photos, the verdict and the species.

import { h } from "../../lib/dom.js";
import { latin } from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { link, notice } from "../../lib/widgets.js";
import { sharedNotices } from "../share/shared_notices.js";
import { candidates } from "./candidates.js";
import { resultPhotos } from "./leaf_choice.js";

export const VERDICTS = {
  confident: ["good", "Confident", "check"],
  uncertain: ["warn", "Not sure", "question"],
  unknown_species: ["warn", "No good match", "question"],
  no_leaf: ["bad", "No plant", "alert"],
};

/** A photo of no plant gets no species, and can be neither recorded nor contributed. */
export const showsNoPlant = (answer) => answer?.verdict === "no_leaf";

export function headline({ verdict, genus, results }) {
  if (verdict === "no_leaf") return "This does not look like a plant";
  if (verdict === "unknown_species") return "Probably not in the library";
  const name = latin(results[0].species.scientific_name);
  if (verdict === "confident") return name;
  return genus ? ["A species of ", latin(genus)] : ["Perhaps ", name];
}

function difference({ difference: found, results: [first, second] }) {
  if (!found || !second) return null;
  return notice(
    "plain",
    h("strong", "Telling the top two apart"),
    h(
      "p",
      [
        "Beside ",
        latin(second.species.scientific_name),
        ", a leaf of ",
        latin(first.species.scientific_name),
      ],
      found.text.startsWith("with ") ? ` has ${found.text.slice(5)}.` : ` is ${found.text}.`,
    ),
    h(
      "small",
      `This holds for ${Math.round(found.accuracy * 100)}% of the leaves it was tried on.`,
    ),
  );
}

/** Why the buttons that need the photo on the server are missing, if they are. */
function limitation({ gone, result: { offline, photos } }, task) {
  if (offline) {
    const why = task?.error?.code === "unreachable" ? "" : task?.error?.detail;
    const text =
      "The server's answer will replace this one, while Leafwise is open. Then you can correct the outline or contribute.";
    return notice("plain", why && `${why} `, text);
  }
  if (photos[0].url) return null;
  const cause = gone ? "The server no longer has this plant" : "The server's photo has expired";
  return notice(
    "plain",
    `${cause}, so it cannot be corrected, recorded or contributed. For that, photograph it again.`,
  );
}

/**
 * `shared` has the plant's contribution and observation. `task` is its upload, while that waits.
 */
export function result({ plant, shared, task }, deleter, signal) {
  const { verdict, reason, photos, offline } = plant.result;
  const region = plant.result.region_name ?? plant.result.region;
  const isPlant = !showsNoPlant(plant.result);
  const results = isPlant ? plant.result.results : [];
  const [tone, word, symbol] = VERDICTS[verdict];
  const commonName = verdict === "confident" && results[0].species.common_name;
  const canContribute = results.length > 0 && Boolean(photos[0].url);
  const canRecord = isPlant && (offline || Boolean(photos[0].url)) && !shared.observation;
  return h(
    "div.result",
    h(
      "div.stack.tight.verdict",
      h(
        "div.actions",
        h(`span.badge.${tone}`, icon(symbol), word),
        results[0]?.known_by === "name" && h("span.badge.plain", "By name only"),
        offline && h("span.badge.plain", icon("offline"), "Answered on this phone"),
        region && h("span.badge.plain", { title: "The region that answered" }, icon("pin"), region),
      ),
      h("h1", headline(plant.result)),
      commonName && h("p.common", commonName),
      h("p.muted", reason),
    ),
    resultPhotos(plant, signal),
    h(
      "div.stack.findings",
      isPlant && limitation(plant, task),
      sharedNotices(shared),
      canRecord && link(`#/leaf/${plant.id}/record`, "Record this tree", "", "pin"),
      results.length > 0 && [
        h("h2", verdict === "unknown_species" ? "The nearest species" : "Likeliest species"),
        candidates(plant, canContribute),
      ],
      isPlant && difference(plant.result),
      canContribute && link(`#/leaf/${plant.id}/contribute`, "It is another species", "", "pen"),
      results.length > 0 && h("small", "Never eat or use a plant on the strength of this answer."),
      h(
        "div.spread",
        link("#/", isPlant ? "Another plant" : "Take another photo", ".primary", "camera"),
        deleter,
      ),
    ),
  );
}

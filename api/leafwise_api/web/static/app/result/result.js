// An identified plant: its photos, the verdict and the species.

import { h } from "../../lib/dom.js";
import { commonName, percent } from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { t } from "../../lib/language.js";
import { link, notice } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import { canShare } from "../session.js";
import { sharedNotices } from "../share/shared_notices.js";
import { candidates } from "./candidates.js";
import { resultPhotos } from "./leaf_choice.js";
import { differenceOf, headline, reasonOf, verdictOf } from "./wording.js";

/** A photo of no plant gets no species, and can be neither recorded nor contributed. */
export const showsNoPlant = (answer) => answer?.verdict === "no_leaf";

function difference(answer) {
  const sentence = differenceOf(answer);
  if (!sentence) return null;
  const share = percent(answer.difference.accuracy);
  return notice(
    "plain",
    h("strong", t("Telling the top two apart")),
    h("p", sentence),
    h("small", t("This holds for {share} of the leaves it was tried on.", { share })),
  );
}

/** Why the buttons that need the photo on the server are missing, if they are. */
function limitation({ gone, result: { offline, photos } }, task) {
  if (offline) {
    return notice(
      "plain",
      task?.error && task.error.code !== "unreachable" && `${explain(task.error)} `,
      t("The server's answer will replace this one, while Leafwise is open."),
      canShare() && [" ", t("Then you can correct the outline or contribute.")],
    );
  }
  if (photos[0].url || !canShare()) return null;
  return notice(
    "plain",
    gone
      ? t(
          "The server no longer has this plant, so it cannot be corrected, recorded or contributed.",
        )
      : t("The server's photo has expired, so it cannot be corrected, recorded or contributed."),
    " ",
    t("For that, photograph it again."),
  );
}

/**
 * `shared` has the plant's contribution and observation. `task` is its upload, while that waits.
 */
export function result({ plant, shared, task }, deleter, signal) {
  const { verdict, photos, offline, region: slug, region_name: name } = plant.result;
  const region = slug ? (name ?? slug) : t("Global library");
  const isPlant = !showsNoPlant(plant.result);
  const results = isPlant ? plant.result.results : [];
  const [tone, word, symbol] = verdictOf(plant.result);
  const common = verdict === "confident" && commonName(results[0].species);
  const canContribute = canShare() && results.length > 0 && Boolean(photos[0].url);
  const canRecord =
    canShare() && isPlant && (offline || Boolean(photos[0].url)) && !shared.observation;
  return h(
    "div.result",
    h(
      "div.stack.tight.verdict",
      h(
        "div.actions",
        h(`span.badge.${tone}`, icon(symbol), word),
        results[0]?.known_by === "name" && h("span.badge.plain", t("By name only")),
        offline && h("span.badge.plain", icon("offline"), t("Answered on this phone")),
        h("span.badge.plain", { title: t("The region that answered") }, icon("pin"), region),
      ),
      h("h1", headline(plant.result)),
      common && h("p.common", common),
      h("p.muted", reasonOf(plant.result)),
    ),
    resultPhotos(plant, signal),
    h(
      "div.stack.findings",
      (isPlant || offline) && limitation(plant, task),
      sharedNotices(shared),
      canRecord && link(`#/leaf/${plant.id}/record`, t("Record this tree"), "", "pin"),
      results.length > 0 && [
        h("h2", verdict === "unknown_species" ? t("The nearest species") : t("Likeliest species")),
        candidates(plant, canContribute),
      ],
      isPlant && difference(plant.result),
      canContribute && link(`#/leaf/${plant.id}/contribute`, t("It is another species"), "", "pen"),
      results.length > 0 &&
        h("small", t("Never eat or use a plant on the strength of this answer.")),
      h(
        "div.spread",
        link("#/", isPlant ? t("Another plant") : t("Take another photo"), ".primary", "camera"),
        deleter,
      ),
    ),
  );
}

// A tree of the register in a few words, with what this person's own visits add to it.

import { h } from "../../lib/dom.js";
import { commonName, latin, zoned } from "../../lib/format.js";
import { language, t } from "../../lib/language.js";
import { badge } from "../../lib/widgets.js";
import { waitingBadge } from "../share/shared_notices.js";
import { observations } from "../share/sharing.js";
import { wayTo } from "./distance.js";

const FACTS = ["girth_cm", "height_m", "condition", "planted"];

const dayOf = ({ observed_at: at }) => zoned(new Date(at)).slice(0, 10);

/** The person's records that may be visits, oldest first. */
export const ownVisits = async () =>
  (await observations.read()).items
    .filter(
      ({ tree_id: number, status, task }) => number && status !== "rejected" && !task?.withdrawn,
    )
    .sort((a, b) => Date.parse(a.observed_at) - Date.parse(b.observed_at));

/** The register holds a visit's facts only once it is confirmed, but its visitor knows them. */
export function asLastSeen(tree, visits) {
  const seen = { ...tree };
  for (const visit of visits) {
    if (visit.tree_id !== tree.tree_id || visit.region !== tree.region) continue;
    if (dayOf(visit) < (tree.last_visit ?? "")) continue;
    seen.visit = visit;
    if (visit.task?.refused) continue;
    seen.last_visit = dayOf(visit);
    if (visit.status === "confirmed") continue;
    for (const name of FACTS) if ((visit[name] ?? "") !== "") seen[name] = visit[name];
  }
  return seen;
}

function lastSeen({ last_visit: day }) {
  if (!day) return t("not visited yet");
  const date = new Date(`${day}T12:00`);
  const { locale } = language();
  const when =
    date.getFullYear() === new Date().getFullYear()
      ? date.toLocaleDateString(locale, { dateStyle: "medium" })
      : date.toLocaleDateString(locale, { year: "numeric" });
  return t("last seen {when}", { when });
}

function visitBadge(visit) {
  const text = visit.state === "gone" ? t("You found it gone") : t("You visited it");
  return waitingBadge(visit) ?? badge("good", text);
}

/** `tree` is from `asLastSeen`, and `here` the phone's position or null. */
export function summary(tree, here) {
  const { species, scientific_name: name, place, state, visit } = tree;
  const common = species && commonName(species);
  return [
    h("strong.tag", { translate: "no" }, tree.tree_id),
    h(
      "div",
      common && h("div", common),
      name ? h(common ? "small" : "div", latin(name)) : h("div", t("Not named yet")),
      h("small", here && place && `${wayTo(place, here)} · `, lastSeen(tree)),
      h("div.badges", state === "gone" && badge("plain", t("Gone")), visit && visitBadge(visit)),
    ),
  ];
}

// What this person has contributed, and taking it back.

import { h } from "../../lib/dom.js";
import { credit, latin, moment } from "../../lib/format.js";
import { t } from "../../lib/language.js";
import { blank, contributionBadge, link } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import { flaws } from "../result/wording.js";
import { api } from "../session.js";
import { listScreen, pictureOf, readList, withdrawer } from "./shared_list.js";
import { rejection, waitingBadge } from "./shared_notices.js";
import { nameOf, contributions as shared } from "./sharing.js";

const consequence = () => t("The photos and your credit are removed from the library.");

// A rejected one keeps its photos for some days, unless it is withdrawn.
const canWithdraw = ({ status, kept_until: kept, task }) =>
  task ? !task.withdrawn : Boolean(kept) || ["checking", "pending", "accepted"].includes(status);

function remarks(item) {
  const { task, status, concerns, suggestions } = item;
  if (task) return task.refused ? [explain(task.error)] : [];
  if (status === "rejected") return [rejection(item)];
  if (status !== "pending") return [];
  const name = suggestions[0]?.species.scientific_name;
  const texts = {
    ...flaws(),
    near_duplicate: t("It looks like a duplicate of a photo that was sent before."),
    near_miss: t("The name is new, and may be a misspelling."),
    new_species: t("The name is new, and an admin decides whether to add it."),
    disagreement: name && t("The library disagrees: it looks more like {name}.", { name }),
  };
  return concerns.map(({ code }) => texts[code]);
}

const row = (item) =>
  h(
    "li.card.entry",
    pictureOf(item),
    h(
      "div",
      latin(nameOf(item)),
      h("small", moment(item.created_at)),
      [credit(item), ...remarks(item)].map((text) => text && h("small", text)),
      h(
        "div.spread",
        waitingBadge(item) ?? contributionBadge(item),
        canWithdraw(item) &&
          withdrawer(shared, [item], { title: t("Withdraw this leaf?"), text: consequence() }),
      ),
    ),
  );

export async function contributions(context) {
  const list = await readList(shared, context);
  const checking = list.items.find(({ status }) => status === "checking");
  // If the connection drops, the list stays as it is.
  if (checking)
    api()
      .settled(`contributions/${checking.id}`, context.signal)
      .then(
        () => shared.refresh(),
        () => {},
      );

  const withdrawable = list.items.filter(canWithdraw);
  const text = t(
    "When you know a plant's species, confirm it on its result. It then helps everyone who asks after you.",
  );
  const all = {
    label: t("Withdraw all"),
    title: t("Withdraw all your contributions?"),
    text: consequence(),
  };
  return listScreen(
    t("Your contributions"),
    list,
    row,
    blank(
      { symbol: "heart", title: t("Nothing contributed yet"), text },
      link("#/", t("Identify a plant"), ".primary"),
    ),
    withdrawable.length > 1 && withdrawer(shared, withdrawable, all),
  );
}

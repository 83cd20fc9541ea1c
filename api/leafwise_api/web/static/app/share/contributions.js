// What this person has contributed, and taking it back.

import { h } from "../../lib/dom.js";
import { credit, latin, moment } from "../../lib/format.js";
import { blank, contributionBadge, link } from "../../lib/widgets.js";
import { api } from "../session.js";
import { listScreen, pictureOf, readList, withdrawer } from "./shared_list.js";
import { waitingBadge } from "./shared_notices.js";
import { nameOf, contributions as shared } from "./sharing.js";

const CONSEQUENCE = "The photos and your credit are removed from the library.";

// A rejected one keeps its photos for some days, unless it is withdrawn.
const canWithdraw = ({ status, kept_until: kept, task }) =>
  task ? !task.withdrawn : Boolean(kept) || ["checking", "pending", "accepted"].includes(status);

function remarks({ task, status, reason, concerns }) {
  if (task) return task.refused ? [task.error.detail] : [];
  if (status === "rejected") return [reason];
  return status === "pending" ? concerns.map(({ detail }) => detail) : [];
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
          withdrawer(shared, [item], { title: "Withdraw this leaf?", text: CONSEQUENCE }),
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
  const text =
    "When you know a plant's species, confirm it on its result. It then helps everyone who asks after you.";
  const all = {
    label: "Withdraw all",
    title: "Withdraw all your contributions?",
    text: CONSEQUENCE,
  };
  return listScreen(
    "Your contributions",
    list,
    row,
    blank(
      { symbol: "heart", title: "Nothing contributed yet", text },
      link("#/", "Identify a plant", ".primary"),
    ),
    withdrawable.length > 1 && withdrawer(shared, withdrawable, all),
  );
}

// What this install has contributed, and taking it back.

import { confirmFirst } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { latin, moment } from "../lib/format.js";
import { button } from "../lib/forms.js";
import { toast } from "../lib/toast.js";
import { blank, contributionBadge, link, picture } from "../lib/widgets.js";
import * as records from "./records.js";
import { account, api } from "./session.js";

const CONSEQUENCE = "The photos and your credit are removed from the library.";
// A rejected one keeps its photos for some days, unless it is withdrawn.
const stands = ({ status, kept_until: kept }) =>
  Boolean(kept) || ["checking", "pending", "accepted"].includes(status);

/** Newest first, each with the API that can withdraw it. Earlier keys of this install count too. */
async function own() {
  const leaves = (await records.all()).filter(({ contribution }) => contribution);
  const { key, id } = account();
  const listed = async (sender) => {
    // An admin's list has everyone's, each with the key that sent it.
    const mine = ({ key_id: sentBy, id: sent }) =>
      !sentBy || sentBy === id || leaves.some(({ contribution }) => contribution === sent);
    return (await sender.all("contributions"))
      .filter(mine)
      .map((each) => [each.id, { ...each, sender }]);
  };
  const earlier = [...new Set(leaves.map((leaf) => leaf.key))].filter((other) => other !== key);
  const lists = await Promise.all([
    listed(api()),
    ...earlier.map((other) => listed(api(other)).catch(() => [])),
  ]);
  return [...new Map(lists.flat()).values()].sort(
    (a, b) => new Date(b.created_at) - new Date(a.created_at),
  );
}

async function withdraw(chosen) {
  for (const { id, sender } of chosen) await sender.delete(`contributions/${id}`);
  for (const leaf of await records.all()) {
    if (chosen.some(({ id }) => id === leaf.contribution))
      await records.update(leaf.id, () => ({ contribution: null }));
  }
}

export async function contributions({ signal, reload }) {
  const items = await own();
  const checking = items.find(({ status }) => status === "checking");
  // If the connection drops, the list stays as it is.
  checking?.sender.settled(`contributions/${checking.id}`, signal).then(reload, () => {});

  const withdrawer = (label, title, chosen) => {
    const action = async () => {
      if (!(await confirmFirst(title, CONSEQUENCE, "Withdraw", () => withdraw(chosen)))) return;
      toast("Withdrawn.");
      reload();
    };
    return button(label, action, ".quiet.danger");
  };
  const row = (item) =>
    h(
      "li.card.entry",
      picture(item.photos[0]?.thumbnail_url),
      h(
        "div",
        latin(item.species?.scientific_name ?? item.given_name),
        h("small", moment(item.created_at)),
        item.status === "rejected"
          ? h("small", item.reason)
          : item.concerns.map(({ detail }) => item.status === "pending" && h("small", detail)),
        h(
          "div.spread",
          contributionBadge(item),
          stands(item) && withdrawer("Withdraw", "Withdraw this leaf?", [item]),
        ),
      ),
    );
  const standing = items.filter(stands);
  const text =
    "When you know a plant's species, confirm it on its result. It then helps everyone who asks after you.";
  return h(
    "div.stack.narrow",
    h("h1", "Your contributions"),
    items.length
      ? h("ul.entries", items.map(row))
      : blank(
          { symbol: "heart", title: "Nothing contributed yet", text },
          link("#/", "Identify a plant", ".primary"),
        ),
    standing.length > 1 && withdrawer("Withdraw all", "Withdraw all your contributions?", standing),
  );
}

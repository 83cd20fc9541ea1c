// The trees that this person has recorded: the list, and changing or withdrawing one.

import { h } from "../../lib/dom.js";
import { latin, moment } from "../../lib/format.js";
import { checkbox, form } from "../../lib/forms.js";
import { rich, t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import { toast } from "../../lib/toast.js";
import { changedFields } from "../../lib/tree_facts.js";
import { backLink, badge, blank, link, notice } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import * as register from "../register/register.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { listScreen, pictureOf, readList, withdrawer } from "./shared_list.js";
import { waitingBadge } from "./shared_notices.js";
import { isFrom, nameOf, observations } from "./sharing.js";
import { chosenSpecies, likeliest, OTHER, speciesChoice } from "./species_choice.js";
import { speciesRequest, treeFields, treeRequest, unnamed } from "./tree_form.js";

const states = () => ({
  unconfirmed: ["plain", t("Recorded")],
  confirmed: ["good", t("Confirmed")],
  rejected: ["bad", t("Rejected")],
});
const consequence = () =>
  t(
    "The record and its photos go from the server. Copies that have been published stay where they are.",
  );

const isGone = ({ state }) => state === "gone";

const summary = (item) =>
  h(
    "div",
    isGone(item) ? t("The tree is gone") : nameOf(item) ? latin(nameOf(item)) : t("Not named yet"),
    h("small", item.tree_id && `${item.tree_id} · `, moment(item.observed_at)),
    !nameOf(item) &&
      !isGone(item) &&
      !item.task &&
      h("small", t("Leafwise was not sure. You or an admin can name it.")),
    item.corrected &&
      item.given_name &&
      !item.task &&
      h("small", rich("An admin corrected it from {name}", { name: latin(item.given_name) })),
    item.task?.refused && h("small", explain(item.task.error)),
    waitingBadge(item) ?? badge(...states()[item.status]),
  );

function row(item) {
  const content = [pictureOf(item), summary(item)];
  return item.task?.withdrawn
    ? h("li.card.entry", content)
    : h("li", h("a.card.entry", { href: `#/trees/${item.id}` }, content));
}

export async function trees(context) {
  const text = t(
    "Photograph a tree, and choose “Record this tree”. It works without a connection.",
  );
  const empty = blank(
    { symbol: "pin", title: t("No trees recorded yet"), text },
    link("#/", t("Identify a plant"), ".primary"),
  );
  if (!context.isRedraw) register.refresh();
  const hasRegister = await store.watched(
    context,
    async () => (await register.read()).items.length > 0,
  );
  const screen = listScreen(t("Your trees"), await readList(observations, context), row, empty);
  const nearby = h("div.actions", link("#/register", t("Trees near you"), ".primary.wide", "pin"));
  if (hasRegister) screen.querySelector("h1").after(nearby);
  return screen;
}

/** Only what the user changed is sent, since a change can undo an admin's confirmation. */
function changesOf(item, ...forms) {
  const [before, after] = forms.map((values) => ({
    ...treeRequest(item, values),
    state: values.gone ? "gone" : "standing",
  }));
  const changed = changedFields(before, after);
  const hasMoved = "lat" in changed || "lon" in changed;
  return hasMoved ? { ...changed, lat: after.lat, lon: after.lon } : changed;
}

export async function tree({ params }) {
  const item = await observations.find(params.id);
  const back = backLink("#/trees", t("Your trees"));
  if (!item || item.task?.withdrawn)
    return blank({ symbol: "pin", title: t("There is no such record"), level: "h1" }, back);
  const plant = (await plants.all()).find((each) => !each.draft && isFrom(each)(item));
  const offered = likeliest(plant?.result ?? plant?.offline, item.species);
  const leave = () => go("/trees", { replace: true });

  async function submit(values) {
    const changes = changesOf(item, before, values);
    let shown = {};
    if (values.choice !== before.choice || values.species !== before.species) {
      const { id, ...named } = await chosenSpecies(offered, values);
      Object.assign(changes, speciesRequest({ id, ...named }));
      shown = named;
    }
    const isToSend = Object.keys(changes).length > 0 || item.task?.refused;
    if (isToSend && !(await observations.change(item.id, changes, shown)))
      toast(t("Saved on this phone. It will be sent as soon as that is possible."));
    leave();
  }

  const editing = form(
    { label: t("Save"), style: ".primary.wide", submit },
    speciesChoice(offered, {
      chosen: item.species?.id ?? (item.given_name ? OTHER : unnamed()[0]),
      typed: item.species ? null : item.given_name,
      more: nameOf(item) ? [] : [unnamed()],
    }),
    treeFields(item),
    (item.tree_id || isGone(item)) &&
      checkbox("gone", t("The tree is gone"), { checked: isGone(item) }),
  );
  const before = Object.fromEntries(new FormData(editing));
  const asking = { title: t("Withdraw this record?"), text: consequence(), next: leave };
  return h(
    "div.stack.narrow",
    h("div.stack.tight", back, h("h1", t("Your record"))),
    h("div.lede", pictureOf({ ...item, preview: plant?.photos[0].preview }), summary(item)),
    item.status === "confirmed" &&
      notice(
        "plain",
        t("If you change the species, place, time or tree id, an admin has to confirm it again."),
      ),
    editing,
    withdrawer(observations, [item], asking),
  );
}

// A visit to a tree of the register: photos, and whether it is the same, different or gone.
// It becomes an identification and an observation, which wait in the outbox as any others do.

import { fill, h } from "../../lib/dom.js";
import { latin, zoned } from "../../lib/format.js";
import { form, input } from "../../lib/forms.js";
import { rich, t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import { load } from "../../lib/saved.js";
import { changedFields, factFields, factsRequest } from "../../lib/tree_facts.js";
import { backLink, blank, notice } from "../../lib/widgets.js";
import { optionsIn } from "../identify/options.js";
import { photoPicker } from "../identify/photo_picker.js";
import { canLocate, followPosition, isPositionOff, placeOf } from "../identify/position.js";
import { consent, record, timeOf } from "../share/record_tree.js";
import { chosenSpecies, speciesChoice } from "../share/species_choice.js";
import { noteFields, speciesRequest, unnamed } from "../share/tree_form.js";
import * as plants from "../sync/plants.js";
import { length, metresBetween } from "./distance.js";
import * as register from "./register.js";
import { asLastSeen, ownVisits, summary } from "./tree_summary.js";

// As the server flags a visit, beyond the position's own error.
const FAR_M = 50;
const WIDEST_RADIUS_M = 100;

const findings = ({ scientific_name: name }) => [
  name && ["same", t("The same"), rich("It is {name}, as listed.", { name: latin(name) })],
  name
    ? ["different", t("Different"), t("Another species stands here.")]
    : ["different", t("It is there"), t("The register has no name for it.")],
  ["gone", t("Gone"), t("Photograph the spot or the stump.")],
];

/** The observation's fields for what was found, and those that the screens show meanwhile. */
async function whatWasFound(tree, values) {
  const { species, scientific_name: name } = tree;
  if (values.finding === "gone") return [{ state: "gone" }, {}];
  if (values.finding === "same")
    return [{ species_id: species.id }, { species, given_name: species.scientific_name }];
  const { id, ...shown } = await chosenSpecies([], values);
  const fields = speciesRequest({ id, ...shown });
  if (shown.given_name || !name) return [fields, shown];
  // With no name, only a note can tell the admin that the visitor disagreed.
  const note = t("It is not {name}.", { name });
  return [{ notes: `${note}\n${values.notes}`.trim().slice(0, 2000) }, shown];
}

function placeNotice(tree, place) {
  if (!place)
    return tree.place && h("small", t("Without your position, the visit gets the tree's place."));
  const metres = tree.place ? metresBetween(place, tree.place) : 0;
  if (metres <= FAR_M + Math.min(place.accuracy_m ?? 0, WIDEST_RADIUS_M)) return null;
  const distance = length(metres);
  return notice(
    "warn",
    t("This visit is {distance} from the tree. Is it the right one?", { distance }),
  );
}

export async function visit({ params, signal }) {
  const back = backLink("#/register", t("Trees near you"));
  const listed = await register.find(params.id);
  if (!listed)
    return blank({ symbol: "pin", title: t("No such tree was found."), level: "h1" }, back);
  const tree = asLastSeen(listed, await ownVisits());
  const [lede, remark] = [h("div.lede"), h("div", { role: "status" })];
  let [here, chosen] = [null, []];

  function showPlace() {
    fill(lede, summary(tree, here));
    const next = h("div", placeNotice(tree, placeOf(chosen) ?? here));
    if (next.textContent !== remark.textContent) fill(remark, next);
  }

  function drawn(photos) {
    chosen = photos;
    showPlace();
  }

  const empty = h("small", t("Two photos are best: the leaves, and the bark or the whole tree."));
  const picker = await photoPicker({ tree: tree.id, empty, drawn, signal });
  const naming = h("fieldset.stack", speciesChoice([], { more: [unnamed()] }));
  const measuring = h(
    "fieldset.stack",
    h("small", t("These are as last noted. Change what you find otherwise.")),
    factFields(tree),
  );
  function pick(finding) {
    naming.hidden = naming.disabled = finding !== "different";
    measuring.hidden = measuring.disabled = finding === "gone";
  }
  function option([value, label, help]) {
    const onchange = () => pick(value);
    const radio = input("finding", { type: "radio", value, required: true, onchange });
    return h("label.check.option", radio, h("span", label, h("small", help)));
  }

  async function submit(values) {
    const plant = await picker.plant();
    if (!plant?.photos.length) throw new Error(t("Add a photo first."));
    const place = placeOf(plant.photos) ?? here ?? tree.place;
    if (!place) throw new Error(t("Your position is not available."));
    const [found, shown] = await whatWasFound(tree, values);
    // A figure that was left alone is not sent: the register may have a newer one by now.
    const measured = measuring.disabled ? {} : changedFields(tree, factsRequest(values));
    const fields = {
      ...{ lat: place.lat, lon: place.lon, accuracy_m: place.accuracy_m },
      ...{ tree_id: tree.tree_id, observed_at: timeOf(plant.photos) ?? zoned(new Date()) },
      ...{ notes: values.notes, credit: values.credit, licence: values.licence },
      ...measured,
      ...found,
    };
    await plants.ask(plant.id, optionsIn(tree.region ?? "global"));
    await record(plant, fields, { ...shown, region: tree.region });
    go("/register", { replace: true });
  }

  const visiting = form(
    { label: t("Record the visit"), style: ".primary.wide", submit },
    h(
      "fieldset.options",
      h("legend", t("What do you find?")),
      findings(tree).filter(Boolean).map(option),
    ),
    naming,
    measuring,
    noteFields(load("tree_credit") ?? {}),
    consent(),
  );
  pick(null);
  const moved = (position) => {
    here = position;
    showPlace();
  };
  if (canLocate && !isPositionOff()) followPosition(moved, null, signal);
  return h(
    "div.stack.narrow",
    h("div.stack.tight", back, h("h1", t("Visit a tree"))),
    lede,
    remark,
    picker.stage,
    picker.sources,
    visiting,
  );
}

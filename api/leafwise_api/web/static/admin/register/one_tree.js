// One tree of the register: what it says, what the photos say, its visits, and correcting it.

import { ask, confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { chance, LANGUAGE, latin, moment, number } from "../../lib/format.js";
import { button, checkbox, field, input } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { settleSpecies, speciesSearch } from "../../lib/species_search.js";
import { toast } from "../../lib/toast.js";
import { changedFields, factFields, factsRequest, numberIn } from "../../lib/tree_facts.js";
import { badge, blank, facts, notice, picture } from "../../lib/widgets.js";
import { references } from "../review/desk.js";
import { api, regionName } from "../session.js";
import { placeMap } from "../survey/map.js";
import { statusBadge } from "../survey/observations.js";
import { afterwards, card, screen, section } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { checkBadge, day, lastList, nameOf } from "./trees.js";

/** Of a tree or a visit, as pairs for `facts`. */
export const treeFacts = ({ girth_cm: girth, height_m: height, condition, planted }) => [
  ["Girth", girth && `${number(girth)} cm`],
  ["Height", height && `${number(height)} m`],
  ["Condition", condition],
  ["Planted", planted !== null && (planted ? "Yes" : "No")],
];

const isFar = ({ concerns }) => concerns.some(({ code }) => code === "far_from_tree");

const VISIT_COLUMNS = [
  [
    "Visit",
    (each) =>
      h(
        "div.with-picture",
        picture(each.photos[0].url),
        h(
          "div",
          h("a", { href: `#/observations/${each.id}` }, moment(each.observed_at)),
          h("small", each.credit),
        ),
      ),
  ],
  [
    "Found",
    (each) => h("div", each.state === "gone" ? "Gone" : nameOf(each), h("small.lines", each.notes)),
  ],
  [
    "Noted",
    (each) =>
      treeFacts(each)
        .filter(([, value]) => value)
        .map(([term, value]) => `${term}: ${value}`)
        .join(", "),
  ],
  [
    "From the tree",
    (each) => {
      const metres = each.tree?.distance_m ?? null;
      const text = metres !== null && `${number(Math.round(metres))} m`;
      return isFar(each) ? badge("warn", `Far: ${text}`) : text;
    },
  ],
  ["Status", statusBadge],
];

const patch = (tree, changes) => api.patch(`trees/${tree.id}`, { ...changes, seen: tree.version });

function correct(tree) {
  const degrees = (name, limit) =>
    input(name, { type: "number", step: "any", min: -limit, max: limit, value: tree[name] });
  const request = (values) => ({
    species: values.species.trim(),
    cultivar: values.cultivar.trim(),
    latitude: numberIn(values.latitude),
    longitude: numberIn(values.longitude),
    ...factsRequest(values),
    state: values.gone ? "gone" : "standing",
    sensitive: Boolean(values.sensitive),
  });
  const name = tree.species?.scientific_name ?? "";
  const before = { ...tree, species: name };
  async function submit(values) {
    const wanted = request(values);
    const changes = changedFields(before, wanted);
    if ("species" in changes)
      Object.assign(
        changes,
        wanted.species ? await settleSpecies(api, wanted.species) : { species: null },
      );
    if ("latitude" in changes || "longitude" in changes)
      Object.assign(changes, { latitude: wanted.latitude, longitude: wanted.longitude });
    if (Object.keys(changes).length) await patch(tree, changes);
  }
  return ask(
    { title: `Correct tree ${tree.tree_id}`, label: "Save", submit },
    field("Species", speciesSearch(api, { value: name, required: false })),
    field(
      "Cultivar",
      input("cultivar", { value: tree.cultivar, maxlength: 100 }),
      tree.cultivar && "It goes if you change only the species.",
    ),
    h(
      "div.pair",
      field("Latitude", degrees("latitude", 90)),
      field("Longitude", degrees("longitude", 180)),
    ),
    factFields(tree),
    checkbox("gone", "The tree is gone", { checked: tree.state === "gone" }),
    checkbox(
      "sensitive",
      [
        "Sensitive",
        h("small", "Apps do not list it. One of a region's sensitive species stays so."),
      ],
      { checked: tree.sensitive },
    ),
  );
}

const MEANINGS = {
  agrees: "The photos agree with the register.",
  contradicts: "The photos contradict the register.",
  cannot_tell: "The photos cannot tell whether the register is right.",
};

function photoCheck(tree, reload) {
  const { photo_check: check, answer, species, visits } = tree;
  if (!check) return card("Photo check", h("p.muted", "It is made once a visit brings photos."));
  const isOther = answer && check !== "agrees" && answer.species.id !== species?.id;
  const name = answer?.species.scientific_name;
  const take = () => {
    const submit = () => patch(tree, { species: answer.species.id });
    const text = ["It is ", nameOf(tree), " in the register, and becomes ", latin(name), "."];
    const asking = ask(
      { title: `Rename tree ${tree.tree_id}?`, label: "Rename", submit },
      h("p", text),
    );
    return afterwards(asking, ["Corrected to ", latin(name)], reload);
  };
  const isTrusted = (each) =>
    each.status === "confirmed" || (each.status === "unconfirmed" && !isFar(each));
  const latest = visits.find(isTrusted);
  return card(
    "Photo check",
    h("p", checkBadge(tree), " ", MEANINGS[check]),
    visits.some((each) => each.status === "unconfirmed" && isFar(each)) &&
      h("p.muted", "A visit far from the tree counts only once it is confirmed."),
    answer && h("p", "The library's answer is ", latin(name), `, at ${chance(answer.score)}.`),
    isOther && h("div.actions", button(h("span", "Correct it to ", latin(name)), take)),
    latest &&
      h(
        "div.stack.tight",
        h("h3", "At the last visit"),
        h(
          "div.references",
          latest.photos.map(({ url }, at) => picture(url, `Photo ${at + 1}`)),
        ),
      ),
    isOther && [
      species && references("In the library as ", species),
      references("Its answer, ", answer.species),
    ],
  );
}

async function mapOf({ latitude: lat, longitude: lon, region, visits }, signal) {
  const map = await placeMap(signal);
  const visit = (each) => {
    const title = `Visit of ${moment(each.observed_at).textContent}`;
    const attributes = { href: `#/observations/${each.id}`, title, "aria-label": title };
    return { ...each, size: 24, element: h(`a.dot.${each.status}`, attributes) };
  };
  const tree = { lat, lon, size: 24, element: h("span.dot.tree", { title: "The tree" }) };
  // A visit at the tree would only cover it.
  map.show(region, [tree, ...visits.filter(isFar).map(visit)]);
  return map.element;
}

export async function oneTree({ params, signal, reload }) {
  const tree = await api.get(`trees/${params.id}`, { lang: LANGUAGE });
  const { latitude, longitude, visits, extra } = tree;
  const hasPlace = latitude !== null;
  const waiting = visits.filter(({ status }) => status === "unconfirmed");
  async function remove() {
    const text = "Its visits stay, as observations. If it was felled, correct it to gone instead.";
    const submit = () => api.delete(`trees/${tree.id}`);
    if (!(await confirmFirst("Remove this tree from the register?", text, "Remove", submit)))
      return;
    toast("Removed.");
    go(lastList.slice(1));
  }
  return screen(
    {
      title: `Tree ${tree.tree_id}`,
      about: regionName(tree.region),
      back: [lastList, "Trees"],
      actions: [
        button("Remove", remove, ".quiet.danger"),
        button("Correct", () => afterwards(correct(tree), "Saved.", reload), ".primary", "pen"),
      ],
    },
    waiting.length > 0 &&
      notice(
        "plain",
        "A visit updates the register once it is confirmed. ",
        h("a", { href: `#/observations/${waiting.at(-1).id}` }, "Open the oldest that waits"),
      ),
    h(
      "div.columns",
      card(
        "In the register",
        facts([
          ["Species", h("div", nameOf(tree), h("small", tree.species?.common_name))],
          ["State", tree.state === "gone" ? "Gone" : "Standing"],
          ...treeFacts(tree),
          ["Place", hasPlace ? `${latitude.toFixed(6)}, ${longitude.toFixed(6)}` : "None yet"],
          ["Sensitive", tree.sensitive && "Apps do not list it"],
          ["Last visit", tree.last_visit ? day(tree.last_visit) : "Never"],
        ]),
        hasPlace && (await mapOf(tree, signal)),
        Object.values(extra).some(Boolean) &&
          h("details", h("summary", "Other columns"), facts(Object.entries(extra))),
      ),
      photoCheck(tree, reload),
    ),
    section(
      "Visits",
      visits.length
        ? table(VISIT_COLUMNS, visits)
        : h("div.card", blank({ symbol: "camera", title: "No visits yet", level: "h3" })),
    ),
  );
}

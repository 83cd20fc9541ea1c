// The list of species, and those of them that need more leaves.

import { fill, h } from "../../lib/dom.js";
import { LANGUAGE, number } from "../../lib/format.js";
import { button, field, input } from "../../lib/forms.js";
import { badge, bar, blank, failure } from "../../lib/widgets.js";
import { api, download, GLOBAL, isGlobalAdmin, regionIn } from "../session.js";
import { filter, filters, regionFilter, screen } from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";
import { importChecklist } from "./checklist.js";
import { speciesLink } from "./species_link.js";

const TYPING_MS = 200;
const TARGETS = [5, 10, 20, 50];
const ORDERS = [
  ["need", "Fewest leaves first"],
  ["name", "By name"],
];

const NAMES = [
  [
    "Species",
    (species) =>
      h("div", speciesLink(species), species.starter && [" ", badge("plain", "Starter")]),
  ],
  ["Common name", (species) => species.common_name],
  ["Family", (species) => species.family],
];

// The search texts are kept here, so that they are still there after a look at one species.
const searches = { all: "", wanted: "" };
let refreshShown; // a screen may be drawn anew while someone types into it
/** `[href, text]` of the list that was seen last. */
export let lastList = ["#/species", "Species"];

/** A search box, and the table that it narrows. `empty` gives what stands in for no species. */
async function searchable(name, query, columns, empty) {
  const nothing = { symbol: "leaf", title: "No species", text: "None here has these letters." };
  const list = async (q) =>
    pagedTable(
      "species",
      { ...query, q, starter: Boolean(q) },
      columns,
      q ? blank(nothing) : await empty(),
    );
  const first = searches[name];
  const results = h("div", await list(first));
  let timer;
  const refresh = async () => {
    const asked = searches[name];
    const found = await list(asked).catch((error) => failure(error, refresh));
    if (asked === searches[name]) fill(results, found);
  };
  refreshShown = refresh;
  if (first !== searches[name]) refresh();
  const oninput = ({ target }) => {
    searches[name] = target.value;
    clearTimeout(timer);
    timer = setTimeout(() => refreshShown(), TYPING_MS);
  };
  const box = { type: "search", value: searches[name], placeholder: "Name or family", oninput };
  return [field("Search", input("q", box)), results];
}

const checklistButton = (region, reload) =>
  isGlobalAdmin() &&
  button("Import a checklist", () => importChecklist(region, reload), "", "upload");

export async function speciesList({ query: { region }, reload }) {
  lastList = [location.hash, "Species"];
  const columns = [...NAMES, ["Leaves", (species) => number(species.specimens), ".figure"]];
  const text = "Upload a leaf set or import a checklist.";
  const empty = () => blank({ symbol: "leaf", title: "No species of your own", text });
  const [search, results] = await searchable("all", { region, lang: LANGUAGE }, columns, empty);
  return screen(
    {
      title: "Species",
      about:
        "Those with leaves, and those on a checklist. A search also finds the starter's names.",
      actions: checklistButton(region, reload),
    },
    filters(search, regionFilter(region, { withAll: true })),
    results,
  );
}

const exported = (query) => download("species/export", query, `needs-leaves-${query.region}.csv`);

export async function needsLeaves({ query, reload }) {
  lastList = [location.hash, "Needs leaves"];
  const region = regionIn(query);
  const target = Number(query.fewer_than) || TARGETS[1];
  const asked = { region, fewer_than: target, order: query.order || "need", lang: LANGUAGE };
  const held = (species) => (region === GLOBAL ? species.specimens : species.local_specimens);
  const progress = (species) =>
    h("div.measure", bar(held(species) / target), `${held(species)} of ${target}`);
  const columns = [...NAMES, [region === GLOBAL ? "Leaves" : "Local leaves", progress]];
  async function empty() {
    const { items } = await api.get("species", { region, fewer_than: 10 ** 9, limit: 1 });
    if (!items.length) {
      const text =
        "There is no list of species here, and no leaf. A checklist says what to collect.";
      return blank({ symbol: "sprout", title: "No species here yet", text });
    }
    const text = `Every species here has at least ${target} leaves. A checklist adds those that have none yet.`;
    return blank({ symbol: "check", title: "No species is short of leaves", text });
  }
  const [search, results] = await searchable("wanted", asked, columns, empty);
  return screen(
    {
      title: "Needs leaves",
      about: "What to collect next. In a region, only its own leaves count.",
      actions: [
        button("Download", () => exported({ ...asked, q: searches.wanted }), "", "download"),
        checklistButton(region, reload),
      ],
    },
    filters(
      search,
      regionFilter(region),
      filter(
        "Fewer than",
        "fewer_than",
        TARGETS.map((n) => [n, `${n} leaves`]),
        target,
      ),
      filter("Order", "order", ORDERS, asked.order),
    ),
    results,
  );
}

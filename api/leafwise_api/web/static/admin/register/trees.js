// The register's trees on a map and as a list, its exports, and whether apps see it.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, LANGUAGE, latin, number } from "../../lib/format.js";
import { button, checkbox, field, input, named, select } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { badge, blank, link } from "../../lib/widgets.js";
import { api, download, GLOBAL, regionName } from "../session.js";
import { clusterMap, sum, wholeMap } from "../survey/cluster_map.js";
import {
  afterwards,
  dayFilter,
  filter,
  filters,
  narrow,
  regionFilter,
  screen,
  speciesFilter,
} from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";
import { appsNotice } from "./shown_to_apps.js";

const CHECKS = {
  contradicts: ["bad", "Contradicts"],
  cannot_tell: ["plain", "Cannot tell"],
  agrees: ["good", "Agrees"],
};
const FORMATS = [
  ["gpkg", "GeoPackage, for a GIS"],
  ["csv", "CSV, for a spreadsheet"],
  ["geojson", "GeoJSON"],
];

export let lastList = "#/trees";

export const checkBadge = ({ photo_check: check }) => check && badge(...CHECKS[check]);

export const nameOf = ({ scientific_name: name }) => (name ? latin(name) : "No name");

export const day = (text) =>
  h(
    "time",
    { datetime: text },
    new Date(`${text}T12:00`).toLocaleDateString(undefined, { dateStyle: "medium" }),
  );

const COLUMNS = [
  ["Number", (each) => h("a", { href: `#/trees/${each.id}` }, each.tree_id)],
  [
    "Species",
    (each) =>
      h(
        "div",
        nameOf(each),
        each.state === "gone" && [" ", badge("plain", "Gone")],
        h("small", each.species?.common_name),
      ),
  ],
  [
    "Photo check",
    (each) =>
      each.photo_check &&
      h(
        "div",
        checkBadge(each),
        each.photo_check === "contradicts" &&
          each.answer &&
          h("small", "Looks like ", latin(each.answer.species.scientific_name)),
      ),
  ],
  ["Last visit", (each) => (each.last_visit ? day(each.last_visit) : "Never")],
  ["Region", (each) => regionName(each.region)],
];

function look({ count: n, contradicts, unvisited, tree }) {
  const style = contradicts ? "contradicted" : unvisited ? "unvisited" : "visited";
  if (n === 1)
    return {
      style,
      title: `${style[0].toUpperCase()}${style.slice(1)} tree`,
      href: `#/trees/${tree}`,
    };
  const tallies = `${number(contradicts)} contradicted, ${number(unvisited)} unvisited`;
  return { style, title: `${count(n, "tree")}: ${tallies}` };
}

/** @type {import("../survey/cluster_map.js").Kind} */
const TREES = {
  path: "trees",
  tallies: ["contradicts", "unvisited"],
  legend: [
    ["contradicted", "Contradicted"],
    ["unvisited", "Unvisited"],
    ["visited", "Visited"],
  ],
  look,
  columns: COLUMNS,
};

/** `bbox` is what is in view, if there is a map. */
function exportDialog(wanted, bbox) {
  const extents = [
    ["", "All that match the filters"],
    [bbox, "Of those, the ones in view"],
  ];
  const submit = (chosen) =>
    download(
      "trees/export",
      { ...wanted, ...chosen },
      `trees${wanted.region ? `-${wanted.region}` : ""}.${chosen.format}`,
    );
  return ask(
    { title: "Export trees", label: "Download", submit },
    field("Format", select("format", FORMATS)),
    bbox && field("Trees", select("bbox", extents)),
    checkbox("exact", "Give the places of sensitive trees too", { value: "true" }),
    h("p.muted", "A row for each tree, with its photo check. Edit it, and import it again."),
  );
}

/** One tree of that number is opened at once. Otherwise the list shows those there are. */
function finder({ region, tree_id: present }) {
  const box = input("tree_id", { type: "search", value: present, maxlength: 100 });
  async function find() {
    const wanted = box.value.trim();
    const found = wanted ? (await api.get("trees", { region, tree_id: wanted })).items : [];
    if (found.length === 1) go(`/trees/${found[0].id}`);
    else narrow({ tree_id: wanted });
  }
  const submit = named("Find", button("", find, ".square", "search"));
  box.addEventListener("keydown", ({ key }) => key === "Enter" && submit.click());
  box.addEventListener("input", () => box.value || narrow({ tree_id: "" }));
  return field("Number", h("div.joined", box, submit));
}

function filterRow(query) {
  const checks = Object.entries(CHECKS).map(([value, [, text]]) => [value, text]);
  const states = [
    ["", "Any"],
    ["standing", "Standing"],
    ["gone", "Gone"],
  ];
  const row = filters(
    finder(query),
    regionFilter(query.region, { withAll: true }),
    speciesFilter(query.species),
    filter("Photo check", "photo_check", [["", "Any"], ...checks], query.photo_check),
    dayFilter("Not visited since", "not_visited_since", query.not_visited_since),
    filter("State", "state", states, query.state),
  );
  row.classList.add("many");
  return row;
}

export async function trees({ query, signal, reload }) {
  lastList = location.hash;
  const { region, tree_id, species, photo_check, not_visited_since, state } = query;
  const wanted = { region, tree_id, species, photo_check, not_visited_since, state };
  const [whole, { items }] = await Promise.all([wholeMap(TREES, wanted), api.get("registers")]);
  const importing = link(
    `#/trees/import${region ? `?region=${region}` : ""}`,
    "Import",
    ".primary",
    "upload",
  );
  if (!items.some(({ trees: n }) => n)) {
    const text =
      "Import a town's register. Volunteers then visit its trees, and their photos check it.";
    const empty = blank({ symbol: "tree", title: "No register yet", text }, importing);
    return screen({ title: "Trees" }, h("div.card", empty));
  }
  const registers = items.filter(
    (each) => (each.trees || each.shown_to_apps) && (!region || region === (each.region ?? GLOBAL)),
  );
  const [total, contradicted, unvisited] = ["count", ...TREES.tallies].map((name) =>
    sum(whole.clusters, name),
  );
  const listing = { lang: LANGUAGE };
  const isList = Boolean(query.list || tree_id) || !total;
  const map = isList ? null : await clusterMap(TREES, { whole, wanted, listing, signal });
  const none = blank({ symbol: "tree", title: "None match these filters" });
  const exporting = async () =>
    afterwards(exportDialog(wanted, await map?.bbox()), "Downloaded.", () => {});
  const placeless = Object.values({ ...wanted, region: null }).some(Boolean)
    ? 0
    : sum(registers, "trees") - total;
  const about = [
    total > 0 &&
      `${count(total, "tree")} on the map: ${number(contradicted)} contradicted, ${number(unvisited)} unvisited. `,
    placeless > 0 && `${count(placeless, "tree")} with no place, which only the list shows.`,
  ];
  const actions = [
    total > 0 &&
      !tree_id &&
      button(
        isList ? "As a map" : "As a list",
        () => narrow({ list: isList ? "" : "all" }),
        "",
        isList ? "pin" : "list",
      ),
    button("Export", exporting, "", "download"),
    importing,
  ];
  return screen(
    { title: "Trees", about, actions },
    registers.length > 0 && appsNotice(registers, reload),
    filterRow(query),
    map?.content ?? (await pagedTable("trees", { ...wanted, ...listing }, COLUMNS, none)),
  );
}

// The survey's observations on a map, and those in view as a list.

import { ask } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { count, latin, moment, number } from "../../lib/format.js";
import { button, field, input, select } from "../../lib/forms.js";
import { speciesSearch } from "../../lib/species_search.js";
import { badge, blank, failure, link, picture } from "../../lib/widgets.js";
import { api, download, ownRegions, regionName } from "../session.js";
import { afterwards, filter, filters, narrow, regionFilter, screen } from "../ui/layout.js";
import { pagedTable } from "../ui/table.js";
import { areasOf, createMap } from "./map.js";

const STATUSES = {
  unconfirmed: ["warn", "Unconfirmed"],
  confirmed: ["good", "Confirmed"],
  rejected: ["bad", "Rejected"],
};
const FORMATS = {
  csv: ["csv", "CSV, for a spreadsheet or a GIS"],
  geojson: ["geojson", "GeoJSON, for a GIS"],
  dwca: ["zip", "Darwin Core Archive, for GBIF"],
};
const PIXELS_A_CLUSTER = 44;
const STREET_ZOOM = 17;
const SETTLE_MS = 150;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

// By region: where its map was left.
const views = new Map();
export let lastList = "#/observations";

export const statusBadge = ({ status, corrected }) =>
  corrected && status === "confirmed" ? badge("good", "Corrected") : badge(...STATUSES[status]);

/** The API's filter for a screen's query. A day begins by this browser's clock, as the list shows. */
export function matching({ region, status, species, since }) {
  const midnight = new Date(`${since}T00:00`);
  return { region, status, species, since: midnight.toJSON() ?? since };
}

const nameOf = ({ scientific_name: name }) => (name ? latin(name) : "No name yet");

const COLUMNS = [
  [
    "Species",
    (each) =>
      h(
        "div.with-picture",
        picture(each.photos[0].url),
        h(
          "div",
          h("a", { href: `#/observations/${each.id}` }, nameOf(each)),
          h("small", each.status === "unconfirmed" && each.concerns[0]?.detail),
        ),
      ),
  ],
  ["Status", statusBadge],
  ["Tree id", (each) => each.tree_id],
  ["Observed", (each) => moment(each.observed_at)],
  ["Region", (each) => regionName(each.region)],
];

const sizeOf = ({ count: n }) => (n === 1 ? 24 : Math.min(44, 26 + 4 * Math.log10(n)));

/** Merges each cluster that would overlap a larger one on the screen into that one. */
function withoutOverlaps(clusters, map) {
  const kept = [];
  for (const each of [...clusters].sort((a, b) => b.count - a.count)) {
    const at = map.pixel(each);
    const host = kept.find((it) => it.at.distanceTo(at) < (sizeOf(it) + sizeOf(each)) / 2);
    if (!host) {
      kept.push({ ...each, at });
      continue;
    }
    for (const name of ["count", "unconfirmed", "rejected"]) host[name] += each[name];
    host.bbox = host.bbox.map((edge, n) => (n < 2 ? Math.min : Math.max)(edge, each.bbox[n]));
    host.observation = null;
  }
  return kept;
}

function markOf(cluster, map) {
  const { observation, unconfirmed, rejected, bbox } = cluster;
  const status = unconfirmed ? "unconfirmed" : rejected < cluster.count ? "confirmed" : "rejected";
  if (observation) {
    const name = `${STATUSES[status][1]} observation`;
    const attributes = { href: `#/observations/${observation}`, "aria-label": name, title: name };
    return { ...cluster, size: sizeOf(cluster), element: h(`a.dot.${status}`, attributes) };
  }
  const title = `${count(cluster.count, "observation")}, ${number(unconfirmed)} unconfirmed`;
  const attributes = { type: "button", title, onclick: () => map.fit(bbox) };
  const element = h(`button.cluster.${status}`, attributes, COMPACT.format(cluster.count));
  return { ...cluster, element, size: sizeOf(cluster) };
}

const legend = () =>
  h(
    "ul.legend",
    Object.entries(STATUSES).map(([status, [, text]]) => h("li", h(`span.dot.${status}`), text)),
  );

function exportDialog(wanted, bbox) {
  const archive = h(
    "div.stack",
    { hidden: true },
    field("Title", input("title", { maxlength: 200 }), "By default, from the region's name."),
    field("Publisher", input("publisher", { maxlength: 200 }), "The organisation behind it."),
    field("Contact", input("contact", { type: "email", maxlength: 200 }), "An email address."),
  );
  const onchange = ({ target }) => (archive.hidden = target.value !== "dwca");
  const formats = Object.entries(FORMATS).map(([format, [, text]]) => [format, text]);
  const extents = [
    ["", "All that match the filters"],
    [bbox, "Of those, the ones in view"],
  ];
  const submit = (chosen) =>
    download(
      "observations/export",
      { ...wanted, ...chosen },
      `observations${wanted.region ? `-${wanted.region}` : ""}.${FORMATS[chosen.format][0]}`,
    );
  return ask(
    { title: "Export observations", label: "Download", submit },
    field("Format", select("format", formats, "csv", { onchange })),
    field("Observations", select("bbox", extents)),
    archive,
    h(
      "p.muted",
      wanted.status !== "rejected" && "Rejected ones are left out. ",
      "The places of those that may be sensitive are coarsened. All others are exact, and " +
        "whoever has the file can open their photos. An export of a region leaves out the " +
        "sensitive ones that its name would place, and an archive leaves out the unnamed.",
    ),
  );
}

function filterRow({ region, status, species, since, order }) {
  const search = speciesSearch(api, { value: species, required: false, type: "search" });
  const apply = () => narrow({ species: search.querySelector("input").value.trim() });
  search.querySelector("[role=listbox]").addEventListener("click", apply);
  search.addEventListener("keydown", ({ key }) => key === "Enter" && apply());
  search.addEventListener("input", ({ target }) => target.value || apply());
  const statuses = Object.entries(STATUSES).map(([value, [, text]]) => [value, text]);
  // A date is complete after each digit of its year, so typing one must not draw the screen.
  const day = input("since", { type: "date", value: since });
  const applyDay = () => day.value !== (since ?? "") && narrow({ since: day.value });
  day.addEventListener("change", () => (!day.value || day.value >= "1900") && applyDay());
  const orders = [
    ["", "Newest first"],
    ["doubtful", "Doubtful first"],
  ];
  const row = filters(
    regionFilter(region, { withAll: true }),
    filter("Status", "status", [["", "Any"], ...statuses], status),
    field("Species", search),
    field("Since", day),
    filter("Order", "order", orders, order),
  );
  row.classList.add("many");
  return row;
}

export async function observations({ query, signal }) {
  lastList = location.hash;
  const { region, order } = query;
  const wanted = matching(query);
  const [whole, areas] = await Promise.all([
    api.get("observations/map", { ...wanted, across: 4 }),
    areasOf(region ? [region] : ownRegions().map(([slug]) => slug)),
  ]);
  const sum = (clusters, name) => clusters.reduce((total, each) => total + each[name], 0);
  const [total, waiting] = ["count", "unconfirmed"].map((name) => sum(whole.clusters, name));
  const inRegion = region ? `?region=${region}` : "";
  const about = `${count(total, "observation")}, ${number(waiting)} unconfirmed.`;
  const accuracy = link(`#/real-use${inRegion}`, "Accuracy in real use", "", "chart");
  if (!total) {
    const isNarrowed = Object.values(wanted).some(Boolean);
    const title = isNarrowed ? "None match these filters" : "No observations yet";
    const text = "Volunteers add them in the app, with “Record this tree” under a result.";
    return screen(
      { title: "Observations", actions: accuracy },
      filterRow(query),
      h("div.card", blank({ symbol: "pin", title, text })),
    );
  }

  const label = "Map of the observations";
  const { element, shown } = await createMap({ label, tiles: whole.tiles, signal });
  const tally = h("span.muted", { role: "status" });
  const list = h("div");
  let latest = 0;
  let timer;

  async function refresh(map) {
    const turn = ++latest;
    const isCurrent = () => turn === latest && !signal.aborted;
    const inView = { ...wanted, bbox: map.bbox() };
    const across = Math.ceil(Math.max(map.size().x, map.size().y) / PIXELS_A_CLUSTER);
    const none = blank({ symbol: "pin", title: "None in view", text: "Move the map." });
    const drawMarks = ({ clusters }) => {
      if (!isCurrent()) return;
      map.mark(withoutOverlaps(clusters, map).map((each) => markOf(each, map)));
      tally.textContent = `${number(sum(clusters, "count"))} in view`;
    };
    try {
      const [table] = await Promise.all([
        pagedTable("observations", { ...inView, order }, COLUMNS, none),
        api.get("observations/map", { ...inView, across: Math.min(across, 64) }).then(drawMarks),
      ]);
      if (isCurrent()) fill(list, table);
    } catch (error) {
      if (!isCurrent()) return;
      map.mark([]);
      fill(tally);
      fill(
        list,
        failure(error, () => refresh(map)),
      );
    }
  }

  shown.then((map) => {
    const boxes = whole.clusters.map(({ bbox }) => bbox);
    map.outline(areas);
    if (views.get(region)?.filters === JSON.stringify(wanted)) map.restore(views.get(region).view);
    else map.fitAll(boxes, STREET_ZOOM);
    map.onMove(() => {
      views.set(region, { filters: JSON.stringify(wanted), view: map.view() });
      clearTimeout(timer);
      timer = setTimeout(() => signal.aborted || refresh(map), SETTLE_MS);
    });
    tools.append(button("Show all", () => map.fitAll(boxes, STREET_ZOOM), ".quiet", "box"));
    refresh(map);
  });

  const tools = h("div.actions", tally);
  const exporting = async () =>
    afterwards(exportDialog(wanted, (await shown).bbox()), "Downloaded.", () => {});
  const actions = [
    accuracy,
    button("Export", exporting, "", "download"),
    waiting > 0 &&
      link(`#/confirm?${new URLSearchParams(query)}`, "Confirm them", ".primary", "check"),
  ];
  return screen(
    { title: "Observations", about, actions },
    filterRow(query),
    h("div.stack.tight", element, h("div.spread", legend(), tools)),
    list,
  );
}

// The survey's observations on a map, and those in view as a list.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, latin, moment, number } from "../../lib/format.js";
import { button, field, input, select } from "../../lib/forms.js";
import { badge, blank, link, picture } from "../../lib/widgets.js";
import { download, regionName } from "../session.js";
import {
  afterwards,
  dayFilter,
  filter,
  filters,
  regionFilter,
  screen,
  speciesFilter,
} from "../ui/layout.js";
import { clusterMap, sum, wholeMap } from "./cluster_map.js";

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

export let lastList = "#/observations";

export const statusBadge = ({ status, corrected }) =>
  corrected && status === "confirmed" ? badge("good", "Corrected") : badge(...STATUSES[status]);

/** The API's filter for a screen's query. A day begins by this browser's clock, as the list shows. */
export function matching({ region, status, species, since }) {
  const midnight = new Date(`${since}T00:00`);
  return { region, status, species, since: midnight.toJSON() ?? since };
}

const nameOf = ({ scientific_name: name, state }) =>
  state === "gone" ? "Gone" : name ? latin(name) : "No name yet";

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

function look({ count: n, unconfirmed, rejected, observation }) {
  const style = unconfirmed ? "unconfirmed" : rejected < n ? "confirmed" : "rejected";
  return n === 1
    ? { style, title: `${STATUSES[style][1]} observation`, href: `#/observations/${observation}` }
    : { style, title: `${count(n, "observation")}, ${number(unconfirmed)} unconfirmed` };
}

/** @type {import("./cluster_map.js").Kind} */
const OBSERVATIONS = {
  path: "observations",
  tallies: ["unconfirmed", "rejected"],
  legend: Object.entries(STATUSES).map(([status, [, text]]) => [status, text]),
  look,
  columns: COLUMNS,
};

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
  const orders = [
    ["", "Newest first"],
    ["doubtful", "Doubtful first"],
  ];
  const row = filters(
    regionFilter(region, { withAll: true }),
    filter("Status", "status", [["", "Any"], ...OBSERVATIONS.legend], status),
    speciesFilter(species),
    dayFilter("Since", "since", since),
    filter("Order", "order", orders, order),
  );
  row.classList.add("many");
  return row;
}

export async function observations({ query, signal }) {
  lastList = location.hash;
  const { region, order } = query;
  const wanted = matching(query);
  const whole = await wholeMap(OBSERVATIONS, wanted);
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

  const map = await clusterMap(OBSERVATIONS, { whole, wanted, listing: { order }, signal });
  const exporting = async () =>
    afterwards(exportDialog(wanted, await map.bbox()), "Downloaded.", () => {});
  const actions = [
    accuracy,
    button("Export", exporting, "", "download"),
    waiting > 0 &&
      link(`#/confirm?${new URLSearchParams(query)}`, "Confirm them", ".primary", "check"),
  ];
  return screen({ title: "Observations", about, actions }, filterRow(query), map.content);
}

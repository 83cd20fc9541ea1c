// Importing a register: what the server makes of the file, its questions, and then the import.

import { fill, h } from "../../lib/dom.js";
import { count, latin, number } from "../../lib/format.js";
import { checkbox, field, form, input, named, select } from "../../lib/forms.js";
import { link, notice } from "../../lib/widgets.js";
import { api, GLOBAL, ownRegions, regionName } from "../session.js";
import { areasOf, createMap, operatorTiles } from "../survey/map.js";
import { card, screen, section, tiles } from "../ui/layout.js";
import { table } from "../ui/table.js";
import { appsNotice } from "./shown_to_apps.js";
import { lastList, nameOf } from "./trees.js";

const STREET_ZOOM = 17;
const ROWS_SHOWN = 5;

// The fields whose name in the API does not say enough.
const FIELDS = {
  tree_id: "Number",
  x: "X (easting)",
  y: "Y (northing)",
  lat_lon: "Latitude, then longitude",
  lon_lat: "Longitude, then latitude",
  x_y: "X, then Y",
  y_x: "Y, then X",
  wkt: "Geometry",
  other: "Kept as it is",
  ignored: "Left out",
};

const inWords = (name) =>
  FIELDS[name] ??
  name[0].toUpperCase() +
    name
      .slice(1)
      .replace(/_in$/, " in inches")
      .replace(/_(cm|mm|m|ft)$/, " in $1")
      .replace("_", " ");

/** One of the API's questions. Its answer is a field of the form, named for its option. */
function question({ option, message, choices }, at) {
  const name = `answer ${option} ${at}`;
  const radio = ({ value, label }) =>
    h(
      "label.check",
      input(name, { type: "radio", value }),
      h("span", option === "crs" && `${value}, `, label),
    );
  return h(
    "fieldset.stack.tight",
    h("legend", message),
    choices.map(radio),
    option === "crs" &&
      field(
        choices.length ? "Or another coordinate system" : "Coordinate system",
        input(`${name} typed`, { placeholder: "EPSG:25832" }),
      ),
  );
}

function columnChoices({ columns, fields, crs, questions }) {
  function choice(column) {
    const choices = [...new Set([...fields, column.field])].map((name) => [name, inWords(name)]);
    const name = `column ${columns.indexOf(column)}`;
    return named(`Column ${column.heading}`, select(name, choices, column.field));
  }
  return section(
    "Columns",
    questions.length > 0 && h("small", "One that is asked about shows as kept until you answer."),
    table(
      [
        ["In the file", ({ heading }) => heading],
        ["Taken as", choice],
      ],
      columns,
    ),
    crs && h("small", `Its coordinates are read as ${crs}.`),
  );
}

function rowsPart(title, rows, total) {
  const columns = [
    ["Line", ({ line }) => line],
    ["Number", (each) => each.tree_id],
    ["Remark", ({ reason }) => reason],
  ];
  return (
    total > 0 &&
    h(
      "details",
      { open: total <= ROWS_SHOWN },
      h("summary", `${title}: ${number(total)}`),
      table(columns, rows),
      total > rows.length && h("small", `And ${number(total - rows.length)} more.`),
    )
  );
}

const outcome = (report) => [
  tiles([
    ["New", number(report.created)],
    ["Updated", number(report.updated)],
    ["Unchanged", number(report.unchanged)],
    ["Skipped", number(report.skipped_count)],
  ]),
  report.notes.map((note) => h("p.muted", note)),
  rowsPart("Changes", report.changes, report.change_count),
  rowsPart("Skipped rows", report.skipped, report.skipped_count),
  rowsPart("Cells that are not used", report.warnings, report.warning_count),
  rowsPart("Facts that a newer visit keeps", report.conflicts, report.conflict_count),
  report.new_species.length > 0 &&
    h(
      "details",
      h("summary", `New species: ${number(report.new_species.length)}`),
      h(
        "p",
        report.new_species.map((name, at) => [at > 0 && ", ", latin(name)]),
      ),
    ),
];

async function previewMap({ preview, bbox, region }, signal) {
  if (!bbox) return notice("warn", "No tree has a place, so none will be on the map.");
  const [operators, areas] = await Promise.all([operatorTiles(), areasOf([region])]);
  const label = "Map of the trees in the file";
  const { element, shown } = await createMap({ label, tiles: operators, signal });
  const placed = preview.filter(({ latitude }) => latitude !== null);
  const point = (each) => ({
    lat: each.latitude,
    lon: each.longitude,
    label: h("span", `${each.tree_id}: `, nameOf(each)),
  });
  shown.then((map) => {
    map.outline(areas);
    map.fitAll([bbox], STREET_ZOOM);
    map.scatter(placed.map(point));
  });
  const [west, south, east, north] = bbox.map((edge) => edge.toFixed(4));
  const extent = `They lie between latitudes ${south} and ${north}, and longitudes ${west} and ${east}.`;
  return h(
    "div.stack.tight",
    element,
    h("small", `The map shows ${count(placed.length, "tree")}. ${extent}`),
  );
}

const SAMPLE_COLUMNS = [
  ["Number", (each) => each.tree_id],
  ["Species", nameOf],
  ["Girth (cm)", (each) => each.girth_cm && number(each.girth_cm), ".figure"],
  ["Height (m)", (each) => each.height_m && number(each.height_m), ".figure"],
];

export function importRegister({ query, signal }) {
  const files = input("register", { type: "file", multiple: true, required: true });
  const region = select(
    "region",
    [["", "An export's own, or else the default"], ...ownRegions()],
    query.region,
  );
  const [crs, accept] = [input("crs", { placeholder: "From the file" }), input("accept")];
  const [body, preview] = [h("div.stack"), h("div.stack")];
  // What the admin has said of this file: the API's `column`s, in order, and its `layer`.
  let said = { column: [], layer: "" };
  let report = null;
  let isAsShown = false;
  let edits = 0;
  let drawn = new AbortController();
  signal.addEventListener("abort", () => drawn.abort());

  /** Takes in the answers, and the columns that the admin has set otherwise. */
  function listen(values) {
    const next = { ...said, column: [...said.column] };
    for (const [at, { heading, field: taken }] of (report?.columns ?? []).entries()) {
      const chosen = values[`column ${at}`];
      if (chosen !== taken) next.column.push(`${chosen}=${heading}`);
    }
    for (const [name, value] of Object.entries(values)) {
      const [kind, option] = name.split(" ");
      if (kind !== "answer" || !value) continue;
      if (option === "column") next.column.push(value);
      else if (option === "crs") crs.value = value;
      else next[option] = value;
    }
    return next;
  }

  function send({ column, layer }, { overwrite }, isDry) {
    const data = new FormData();
    for (const file of files.files) data.append("register", file);
    for (const each of column) data.append("column", each);
    const fields = {
      region: region.value,
      crs: crs.value.trim(),
      accept: accept.value,
      layer,
      overwrite,
    };
    for (const [name, value] of Object.entries({ ...fields, dry_run: isDry }))
      if (value) data.append(name, value);
    return api.post("trees/imports", data);
  }

  function setAsShown(value) {
    isAsShown = value;
    const label = report?.questions.length ? "Go on" : report ? "Preview again" : "Preview";
    fill(importing.querySelector("[type=submit]"), isAsShown ? "Import" : label);
  }

  async function showPreview({ overwrite }) {
    drawn.abort();
    drawn = new AbortController();
    const { questions, conflict_count: conflicts } = report;
    const heading = questions.length ? "The file leaves something open" : "What it would change";
    const part = questions.length
      ? card(heading, questions.map(question))
      : section(
          heading,
          notice("plain", `Nothing has been changed yet in ${regionName(report.region)}.`),
          outcome(report),
          (conflicts > 0 || Boolean(overwrite)) &&
            checkbox("overwrite", "Let the file win over newer visits", {
              value: "true",
              checked: Boolean(overwrite),
            }),
          await previewMap(report, drawn.signal),
          report.preview.length > 0 && table(SAMPLE_COLUMNS, report.preview.slice(0, ROWS_SHOWN)),
        );
    fill(preview, part, report.columns.length > 0 && columnChoices(report));
    Object.assign(part.querySelector("h2"), { tabIndex: -1 }).focus();
  }

  async function showDone(done) {
    const slug = done.region ?? GLOBAL;
    const apps = h("div");
    async function showApps() {
      const { items } = await api.get("registers");
      fill(
        apps,
        appsNotice(
          items.filter((each) => each.region === done.region),
          showApps,
        ),
      );
    }
    fill(
      body,
      h("div", { role: "status" }, notice("good", `Imported into ${regionName(slug)}.`)),
      outcome(done),
      done.job &&
        h(
          "p.muted",
          "Its new species answer by name once ",
          h("a", { href: `#/jobs/${done.job}` }, "a job"),
          " has learned them.",
        ),
      apps,
      h("div.actions", link(`#/trees?region=${slug}`, "See the trees", ".primary")),
    );
    scrollTo(0, 0);
    await showApps();
  }

  async function submit(values) {
    if (isAsShown) return showDone(await send(said, values, false));
    const [next, editsBefore] = [listen(values), edits];
    const read = await send(next, values, true);
    // The reply is for a form that has been changed since.
    if (edits !== editsBefore) return;
    [said, report] = [next, read];
    await showPreview(values);
    setAsShown(!report.questions.length && edits === editsBefore);
  }

  const importing = form(
    { label: "Preview", submit },
    h(
      "div.card.stack",
      field(
        "Register",
        files,
        "CSV, XLSX, GeoJSON, GeoPackage, or a Shapefile: its ZIP, or all its parts together. " +
          "A large one takes a minute or two.",
      ),
      field("Region", region, "A tree whose number the region has already is updated."),
      h(
        "details",
        h("summary", "More options"),
        h(
          "div.stack",
          field("System of its coordinates", crs, "Such as EPSG:25832."),
          field(
            "Names to accept",
            accept,
            "Only if real species are reported as no known plant. Put “;” between them.",
          ),
        ),
      ),
    ),
    preview,
  );
  // Only what has been previewed is imported.
  importing.addEventListener("input", ({ target }) => {
    edits += 1;
    if (target === files) {
      if (report) crs.value = "";
      [said, report] = [{ column: [], layer: "" }, null];
      fill(preview);
    }
    setAsShown(false);
  });
  return screen({ title: "Import a register", back: [lastList, "Trees"] }, fill(body, importing));
}

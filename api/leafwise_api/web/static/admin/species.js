// The list of species, and those of them that need more leaves.

import { ask, dialog } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { count, LANGUAGE, latin, number } from "../lib/format.js";
import { button, field, input, select } from "../lib/forms.js";
import { bar, blank, failure, notice } from "../lib/widgets.js";
import { filter, filters, regionFilter, screen } from "./layout.js";
import { api, GLOBAL, isGlobalAdmin, ownRegions, regionIn } from "./session.js";
import { pagedTable, table } from "./table.js";
import { formData } from "./upload.js";

const TYPING_MS = 200;
const TARGETS = [5, 10, 20, 50];

export const speciesLink = ({ id, scientific_name: name }) =>
  h("a", { href: `#/species/${id}` }, latin(name));

const NAMES = [
  ["Species", speciesLink],
  ["Common name", (species) => species.common_name],
  ["Family", (species) => species.family],
];

async function importChecklist(reload) {
  let report;
  const submit = async (values) => (report = await api.post("checklists", formData(values)));
  await ask(
    { title: "Import a checklist", label: "Import", submit },
    field(
      "Checklist",
      input("checklist", { type: "file", required: true }),
      "CSV, TSV or XLSX with names, families and common names. Darwin Core columns work.",
    ),
    field(
      "Region",
      select("region", ownRegions()),
      "In a region, it also says which species grow there.",
    ),
    field("Language of its common names", input("lang", { value: "en", required: true })),
  );
  if (!report) return;
  await dialog("Checklist imported", () =>
    h(
      "div.stack",
      notice(
        "good",
        `${count(report.species, "species", "species")} read, ${number(report.created)} of them new.`,
      ),
      report.conflicts.map((text) => notice("warn", text)),
      report.skipped.length > 0 &&
        table(
          [
            ["Skipped", (each) => each.file],
            ["Reason", (each) => each.reason],
          ],
          report.skipped,
        ),
    ),
  );
  reload();
}

// Outside the screen, so that the search is still there after a look at one species.
let search = "";

export async function speciesList({ query, reload }) {
  const columns = [...NAMES, ["Leaves", (species) => number(species.specimens), ".figure"]];
  const list = () => {
    const text = search
      ? "No name or family has these letters."
      : "Upload a leaf set or import a checklist.";
    const empty = blank({ symbol: "leaf", title: "No species", text });
    return pagedTable(
      "species",
      { q: search, region: query.region, lang: LANGUAGE },
      columns,
      empty,
    );
  };
  const results = h("div", await list());
  let timer;
  const refresh = async () => {
    const asked = search;
    const found = await list().catch((error) => failure(error, refresh));
    if (asked === search) fill(results, found);
  };
  const oninput = ({ target }) => {
    search = target.value;
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_MS);
  };
  const actions =
    isGlobalAdmin() && button("Import a checklist", () => importChecklist(reload), "", "upload");
  return screen(
    { title: "Species", about: "Those with leaves, and those on a checklist.", actions },
    filters(
      field(
        "Search",
        input("q", { type: "search", value: search, placeholder: "Name or family", oninput }),
      ),
      regionFilter(query.region, { withAll: true }),
    ),
    results,
  );
}

export async function wanted({ query }) {
  const region = regionIn(query);
  const target = Number(query.fewer_than) || TARGETS[1];
  const held = (species) => (region === GLOBAL ? species.specimens : species.local_specimens);
  const progress = (species) =>
    h("div.measure", bar(held(species) / target), `${held(species)} of ${target}`);
  const columns = [...NAMES, [region === GLOBAL ? "Leaves" : "Local leaves", progress]];
  const text = `Every species here has at least ${target} leaves. A checklist adds those that have none yet.`;
  const empty = blank({ symbol: "check", title: "No species is short of leaves", text });
  return screen(
    {
      title: "Needs leaves",
      about: "What to collect next. In a region, only its own leaves count.",
    },
    filters(
      regionFilter(region),
      filter(
        "Fewer than",
        "fewer_than",
        TARGETS.map((n) => [n, `${n} leaves`]),
        target,
      ),
    ),
    await pagedTable("species", { region, fewer_than: target, lang: LANGUAGE }, columns, empty),
  );
}

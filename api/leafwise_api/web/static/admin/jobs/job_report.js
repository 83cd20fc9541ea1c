// The report of a finished job of any kind but a study or a comparison.

import { h } from "../../lib/dom.js";
import { latin, number } from "../../lib/format.js";
import { badge, notice } from "../../lib/widgets.js";
import { checkNotice } from "../indexes/indexes.js";
import { card, section, tiles } from "../ui/layout.js";
import { table } from "../ui/table.js";

const MOST_ROWS = 500;

const BY_SPECIES = [
  ["Species", (each) => latin(each.name)],
  ["Common name", (each) => each.common_name],
  ["Photos", (each) => number(each.photos), ".figure"],
];
const MAPPED = [
  ["Name given", (each) => each.name],
  ["Filed under", (each) => latin(each.species)],
  ["As its", (each) => each.by],
];
const LEFT_OUT = [
  ["Reason", (each) => each.reason],
  ["Rows", (each) => number(each.rows), ".figure"],
];
const SEVERAL = [
  ["File", (each) => h("code", each.file)],
  ["Leaves", (each) => number(each.leaves), ".figure"],
];
const SKIPPED = [
  ["File", (each) => h("code", each.file)],
  ["Reason", (each) => each.reason],
];

function listed(title, columns, rows = []) {
  const cut =
    rows.length > MOST_ROWS &&
    h("small", `These are the first ${MOST_ROWS}. The job's report in the API has them all.`);
  return rows.length > 0 && section(title, table(columns, rows.slice(0, MOST_ROWS)), cut);
}

export const nearMiss = ({ name, similar }) =>
  notice(
    "warn",
    latin(name),
    " is new, and may be a misspelling of ",
    latin(similar.join(" or ")),
    ".",
  );

function verdict({ dry_run: trial, imported, already_there: there, index }) {
  if (trial) return notice("plain", "This was a trial. Nothing was imported.");
  if (imported === 0 && !there) return notice("bad", "Nothing could be imported.");
  return index ? checkNotice(index) : notice("plain", "No new index was built.");
}

export function report({ kind, report: found }) {
  const { new_species: fresh, near_misses: near = [], notes = [], index } = found;
  const figure = (label, value) => value !== undefined && [label, number(value)];
  return [
    !["audit", "pack", "names"].includes(kind) && verdict(found),
    tiles([
      found.dry_run
        ? figure(found.by_species ? "Photos, at most" : "Would be imported", found.would_import)
        : figure("Imported", found.imported),
      figure("Species", found.species),
      figure("More species, by name only", found.by_name || undefined),
      figure("Megabytes, roughly", found.megabytes),
      figure("Minutes, roughly", found.minutes),
      figure("Already there", found.already_there || undefined),
      figure("Described again", found.extracted),
      figure("Names learned", found.names),
      figure("Examined", found.examined),
      found.suspects !== undefined && ["Suspects", number(found.suspects), "#/suspects"],
      figure("Skipped", found.skipped?.length),
      figure("New species", fresh?.length),
      index && [`Leaves in index ${index.id}`, number(index.specimens), `#/indexes/${index.id}`],
    ]),
    index?.note && notice("plain", index.note),
    notes.map((note) => notice("plain", note)),
    near.map(nearMiss),
    listed("Names filed under another", MAPPED, found.mapped_names),
    listed("Species", BY_SPECIES, found.by_species),
    !found.by_species &&
      fresh?.length > 0 &&
      card(
        "New species",
        h(
          "div.actions",
          fresh.map((name) => badge("plain", latin(name))),
        ),
      ),
    listed("Photos with several leaves", SEVERAL, found.several_leaves),
    listed("Rows left out", LEFT_OUT, found.left_out),
    listed("Skipped", SKIPPED, found.skipped),
  ];
}

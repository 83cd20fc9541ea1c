// Importing a checklist: first what it would change, then the change.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, latin, number } from "../../lib/format.js";
import { checkbox, field, input, select } from "../../lib/forms.js";
import { toast } from "../../lib/toast.js";
import { link, notice } from "../../lib/widgets.js";
import { nearMiss } from "../jobs/job_report.js";
import { api, ownRegions } from "../session.js";
import { table } from "../ui/table.js";
import { columnsField, formData } from "./upload.js";

const summary = ({ species, created }) =>
  `${count(species, "species", "species")} read, ${number(created)} of them new.`;

const part = (columns, items) => items.length > 0 && table(columns, items);

const preview = (report) => [
  notice("plain", summary(report), " Nothing has been changed yet."),
  report.notes.map((note) => h("p.muted", note)),
  report.unused_columns.length > 0 &&
    h("p.muted", `Columns not used: ${report.unused_columns.join(", ")}. Cancel to map one.`),
  report.near_misses.map(nearMiss),
  report.unknown_names.length > 0 &&
    h(
      "fieldset",
      h("legend", "No known genus of plants. Tick any that is to be a species all the same"),
      report.unknown_names.map(({ name, rows }, at) =>
        checkbox(`accept-${at}`, `${name} (${count(rows, "row")})`, { value: name }),
      ),
    ),
  part(
    [
      ["Renames", (each) => latin(each.old)],
      ["To", (each) => latin(each.new)],
    ],
    report.renamed,
  ),
  part([["Facts that differ", (text) => text]], report.changes),
  part([["Conflicts, which it leaves to you", (text) => text]], report.conflicts),
  part(
    [
      ["Skipped", (each) => each.file],
      ["Reason", (each) => each.reason],
    ],
    report.skipped,
  ),
  part([["New species", latin]], report.new_species),
  report.left_out > 0 && h("p.muted", `And ${count(report.left_out, "more line")} like these.`),
];

export async function importChecklist(region, reload) {
  let started = false;
  async function submit(values) {
    const planned = await api.post("checklists", formData({ ...values, dry_run: true }));
    const apply = async (ticked) => {
      started = true;
      const accept = Object.values(ticked).join(";");
      const report = await api.post("checklists", formData({ ...values, accept }));
      const later = report.job ? " They answer by name once a job has learned them." : "";
      toast(`Imported: ${summary(report)}${later}`, {
        action: report.job && link(`#/jobs/${report.job}`, "See the job"),
      });
    };
    const title = "Import this checklist?";
    const top = h("div.stack", { tabindex: -1, autofocus: true }, preview(planned));
    // Cancelling leads back to the form, to name another column.
    if (!(await ask({ title, label: "Import", submit: apply }, top)))
      throw new DOMException("Cancelled", "AbortError");
  }

  await ask(
    { title: "Import a checklist", label: "Preview", submit },
    field(
      "Checklist",
      input("checklist", { type: "file", required: true }),
      "CSV, TSV, XLSX, GeoJSON or a Darwin Core Archive, with names, families and descriptions.",
    ),
    field(
      "Region",
      select("region", ownRegions(), region),
      "In a region, it also says which species grow there.",
    ),
    field("Language of its common names", input("lang", { value: "en", required: true })),
    field(
      "Column of species",
      input("species_column", { maxlength: 200 }),
      "Optional: its heading, if the preview shows that another was chosen.",
    ),
    columnsField("common_name_de=Baumart; family=Fam"),
  );
  if (started) reload();
}

// Comparing models on the library's own photos.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, number, rate } from "../../lib/format.js";
import { button, checkbox } from "../../lib/forms.js";
import { badge, blank, notice } from "../../lib/widgets.js";
import { JOB_COLUMNS } from "../jobs/jobs.js";
import { api, GLOBAL, isGlobalAdmin, regionIn } from "../session.js";
import { filters, regionFilter, screen, section } from "../ui/layout.js";
import { reloadOnChange } from "../ui/refreshing.js";
import { pagedTable, table } from "../ui/table.js";
import { reindex, startJob } from "./indexes.js";

const warnings = ({ caution, licence }) => [caution, licence].filter(Boolean).join(" ");

async function start(region) {
  const { items } = await api.get("models");
  const others = items.filter((model) => !model.active);
  const submit = ({ download, ...ticked }) => {
    const models = others.filter((_, at) => ticked[`model-${at}`]).map(({ id }) => id);
    if (!models.length) throw new Error("Choose at least one model.");
    return startJob("comparisons", { region, models, download: Boolean(download) }, "comparisons");
  };
  const choice = (model, at) =>
    checkbox(`model-${at}`, [h("strong", model.id), `: ${model.about} ${warnings(model)}`]);
  return ask(
    { title: "Compare models", label: "Start", submit },
    h(
      "p.muted",
      `Each is compared with ${items.find((model) => model.active).id}, which goes on answering. `,
      "It describes up to 1,000 photos, which can take an hour.",
    ),
    others.map(choice),
    checkbox("download", "Download the chosen models where a worker lacks them"),
  );
}

export async function comparisons(context) {
  const region = regionIn(context.query);
  const query = { kind: "compare", region };
  await reloadOnChange(() => api.get("jobs", { ...query, limit: 5 }), context);
  const empty = blank({
    symbol: "chart",
    title: "No comparisons here yet",
    text: "A comparison changes no answer, and a move reuses its work.",
  });
  return screen(
    {
      title: "Model comparisons",
      about: "Which model names this library's own plants best.",
      back: [`#/indexes?region=${region}`, "Indexes"],
      actions:
        isGlobalAdmin() && button("Start a comparison", () => start(region), ".primary", "chart"),
    },
    filters(regionFilter(region)),
    await pagedTable("jobs", query, JOB_COLUMNS, empty),
  );
}

const points = (share) => (100 * share).toFixed(1);

const gain = ({ gain: share, gain_error: error }) =>
  share === null ? "–" : `${share < 0 ? "−" : "+"}${points(Math.abs(share))} ± ${points(error)}`;

const scoreColumns = (scoreOf) => [
  [
    "Model",
    (row) =>
      h(
        "div",
        row.id,
        row.active && [" ", badge("plain", "Baseline")],
        row.recommended && [" ", badge("good", "Recommended")],
      ),
  ],
  [
    "Top 1",
    (row) => `${rate(scoreOf(row).top1)} ± ${points(scoreOf(row).standard_error)}`,
    ".figure",
  ],
  ["Top 5", (row) => rate(scoreOf(row).top5), ".figure"],
  ["Gain, in points", (row) => (row.active ? "–" : gain(scoreOf(row))), ".figure"],
];

const COST_COLUMNS = [
  ["Time a photo", (row) => `${number(row.ms)} ms`, ".figure"],
  ["Memory", (row) => `${number(row.megabytes)} MB`, ".figure"],
];

export async function comparisonReport({ report }) {
  const scored = report.models.filter((row) => row.top1 !== null);
  const [{ n, observations }] = scored;
  const best = scored.find((row) => row.recommended && !row.active)?.id;
  const { items } = await api.get("models");
  const canMove = isGlobalAdmin() && items.some(({ id, active }) => id === best && !active);
  const move = canMove && button(`Move to ${best}`, () => reindex(GLOBAL, best), ".primary");
  const note = (row) =>
    row.problem
      ? notice("warn", h("strong", `${row.id} was not scored. `), row.problem)
      : warnings(row) && notice("warn", h("strong", `${row.id}: `), warnings(row));
  return [
    notice("plain", h("div.spread", h("span", report.advice), move)),
    section(
      `${count(n, "held-out photo")}, of the library's ${number(report.library_photos)}`,
      table([...scoreColumns((row) => row), ...COST_COLUMNS], scored),
      h("small", "± is one standard error. Time and memory are those of one process on one core."),
    ),
    observations &&
      section(
        count(observations.n, "confirmed observation"),
        table(
          scoreColumns((row) => row.observations),
          scored,
        ),
      ),
    report.models.map(note).filter(Boolean),
  ];
}

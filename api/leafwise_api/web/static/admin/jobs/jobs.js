// Jobs and the workers that run them.

import { isUnderWay } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, moment, number } from "../../lib/format.js";
import { badge, bar, blank, notice } from "../../lib/widgets.js";
import { api, regionName } from "../session.js";
import { filter, filters, screen, section, tiles } from "../ui/layout.js";
import { reloadOnChange } from "../ui/refreshing.js";
import { pagedTable, table } from "../ui/table.js";

const QUEUES = { photos: "Waiting for an answer", batch: "Batches waiting" };
const KINDS = {
  import: "Import",
  gather: "Gathering",
  reindex: "Re-index",
  refit: "Refit",
  study: "Feature study",
  compare: "Model comparison",
  audit: "Label audit",
  pack: "Offline pack",
  names: "Learning names",
};
const STATUSES = {
  queued: ["plain", "Queued"],
  running: ["warn", "Running"],
  done: ["good", "Done"],
  failed: ["bad", "Failed"],
};

export const jobTitle = ({ kind, name }) => (name ? `${KINDS[kind]} of ${name}` : KINDS[kind]);

const LISTS = {
  study: ["#/studies", "Feature studies"],
  compare: ["#/comparisons", "Model comparisons"],
};

/** The address and the title of the screen that lists jobs of its kind. */
export const listOf = ({ kind }) => LISTS[kind] ?? ["#/jobs", "Jobs"];

export const wasCancelled = (job) => job.error?.code === "cancelled";

// By the error code of a job in which nothing went wrong.
const STOPPED = { cancelled: ["plain", "Cancelled"], superseded: ["plain", "Superseded"] };

export const jobBadge = (job) => badge(...(STOPPED[job.error?.code] ?? STATUSES[job.status]));

export const JOB_COLUMNS = [
  ["Job", (job) => h("a", { href: `${listOf(job)[0]}/${job.id}` }, jobTitle(job))],
  ["Region", (job) => regionName(job.region)],
  ["Created", (job) => moment(job.created_at)],
  [
    "Status",
    (job) =>
      isUnderWay(job) && job.total
        ? h("div.measure", bar(job.progress), `${Math.floor(job.progress * 100)}%`)
        : jobBadge(job),
  ],
];

const WORKER_COLUMNS = [
  ["Worker", (worker) => h("code", worker.name)],
  [
    "Model",
    ({ weights_problem: problem }) =>
      problem
        ? h("div", badge("warn", "Outline only"), h("small", problem))
        : badge("good", "Ready"),
  ],
  ["Last seen", (worker) => moment(worker.seen_at)],
  ["Processes", (worker) => number(worker.processes), ".figure"],
];

export async function jobs(context) {
  const { kind } = context.query;
  const snapshot = async () => {
    const [{ items }, { workers, queues }] = await Promise.all([
      api.get("jobs", { kind, limit: 10 }),
      api.get("workers"),
    ]);
    const states = workers.map(({ name, weights_problem: problem }) => [name, problem]);
    return [items, states, queues.map((it) => [it.waiting, Math.floor(it.oldest_seconds / 10)])];
  };
  await reloadOnChange(snapshot, context);
  const empty = blank({
    symbol: "list",
    title: "No jobs",
    text: "Imports, gatherings, re-indexes and studies appear here.",
    level: "h3",
  });
  const [{ workers, queues }, list] = await Promise.all([
    api.get("workers"),
    pagedTable("jobs", { kind }, JOB_COLUMNS, empty),
  ]);
  const queueTile = ({ name, waiting, oldest_seconds: oldest }) => [
    `${QUEUES[name]}${waiting ? `, the oldest for ${count(Math.round(oldest), "second")}` : ""}`,
    number(waiting),
  ];
  return screen(
    { title: "Jobs and workers" },
    tiles([["Workers", number(workers.length)], ...queues.map(queueTile)]),
    section(
      "Workers",
      workers.length
        ? table(WORKER_COLUMNS, workers)
        : notice(
            "warn",
            "No worker is running, so photos and jobs wait. Start one with ",
            h("code", "leafwise worker"),
            ".",
          ),
    ),
    section(
      "Jobs",
      filters(filter("Kind", "kind", [["", "All kinds"], ...Object.entries(KINDS)], kind)),
      list,
    ),
  );
}

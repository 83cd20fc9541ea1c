// Jobs and the workers that run them.

import { h } from "../lib/dom.js";
import { count, moment, number } from "../lib/format.js";
import { isUnderWay } from "../lib/api.js";
import { badge, bar, blank, notice } from "../lib/widgets.js";
import { filter, filters, screen, section, tiles } from "./layout.js";
import { api, regionName } from "./session.js";
import { pagedTable, table } from "./table.js";

const REFRESH_MS = 3000;
const KINDS = {
  import: "Import",
  gather: "Gathering",
  reindex: "Re-index",
  refit: "Refit",
  study: "Feature study",
};
const STATUSES = {
  queued: ["plain", "Queued"],
  running: ["warn", "Running"],
  done: ["good", "Done"],
  failed: ["bad", "Failed"],
};

export const jobTitle = ({ kind, name }) => (name ? `${KINDS[kind]} of ${name}` : KINDS[kind]);

export const wasCancelled = (job) => job.error?.code === "cancelled";

export const jobBadge = (job) =>
  wasCancelled(job) ? badge("plain", "Cancelled") : badge(...STATUSES[job.status]);

export const JOB_COLUMNS = [
  [
    "Job",
    (job) =>
      h("a", { href: `#/${job.kind === "study" ? "studies" : "jobs"}/${job.id}` }, jobTitle(job)),
  ],
  ["Region", (job) => regionName(job.region)],
  ["Started", (job) => moment(job.created_at)],
  [
    "Status",
    (job) =>
      isUnderWay(job) && job.total
        ? h("div.measure", bar(job.progress), `${Math.floor(job.progress * 100)}%`)
        : jobBadge(job),
  ],
];

export async function recentJobs() {
  const { items } = await api.get("jobs", { limit: 5 });
  return items.length > 0 && table(JOB_COLUMNS, items);
}

/** Draws the screen again once `read()` gives something else than it does now. */
export async function reloadOnChange(read, { signal, reload }) {
  const first = JSON.stringify(await read());
  if (signal.aborted) return;
  const look = async () => {
    // A failed look changes nothing; the next one may succeed.
    if (!document.hidden && first !== (await read().then(JSON.stringify, () => first))) reload();
  };
  const timer = setInterval(look, REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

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
    return [items, workers.map(({ name }) => name), queues.map(({ waiting }) => waiting)];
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
    `Waiting in “${name}”${waiting ? `, the oldest for ${count(Math.round(oldest), "second")}` : ""}`,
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

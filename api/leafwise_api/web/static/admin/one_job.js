// A job's progress, and then its report.

import { isUnderWay, sleep } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, latin, moment, number } from "../lib/format.js";
import { button } from "../lib/forms.js";
import { badge, link, notice } from "../lib/widgets.js";
import { findings } from "./findings.js";
import { checkNotice } from "./indexes.js";
import { jobBadge, jobTitle, wasCancelled } from "./jobs.js";
import { card, screen, section, tiles } from "./layout.js";
import { api, regionName } from "./session.js";
import { table } from "./table.js";

const MOST_SKIPPED = 500;

function progress(first, { signal, reload }) {
  const meter = h("progress", { "aria-label": "Progress" });
  const words = h("p.muted");

  function show({ status, done, total, progress: fraction }) {
    if (total) meter.value = fraction;
    if (total)
      words.textContent =
        done < total ? `${number(done)} of ${count(total, "photo")}` : "Fitting the index…";
    else words.textContent = status === "queued" ? "Waiting for a worker…" : "Working…";
  }

  async function follow() {
    while (!signal.aborted) {
      try {
        const [job] = await Promise.all([api.get(`jobs/${first.id}`, { wait: 1 }), sleep(0.5)]);
        if (!isUnderWay(job)) return reload();
        show(job);
      } catch (error) {
        if (!error.passing) return reload();
        words.textContent = `${error.message} Trying again…`;
        await sleep(error.retryAfter || 3);
      }
    }
  }

  show(first);
  follow();
  return h(
    "div.card.stack.tight",
    meter,
    words,
    h("small", "The job goes on if you leave this page."),
  );
}

function skippedFiles(skipped) {
  const columns = [
    ["File", (each) => h("code", each.file)],
    ["Reason", (each) => each.reason],
  ];
  const cut =
    skipped.length > MOST_SKIPPED &&
    h("small", `These are the first ${MOST_SKIPPED}. The job's report in the API has them all.`);
  return section("Skipped", table(columns, skipped.slice(0, MOST_SKIPPED)), cut);
}

const nearMiss = ({ name, similar }) =>
  notice(
    "warn",
    latin(name),
    " is new, and may be a misspelling of ",
    latin(similar.join(" or ")),
    ".",
  );

function report({ report: found }) {
  const { skipped = [], new_species: fresh, near_misses: near = [], index } = found;
  const figure = (label, value) => value !== undefined && [label, number(value)];
  return [
    found.dry_run && notice("plain", "This was a trial. Nothing was imported."),
    tiles([
      found.dry_run
        ? figure("Would be imported", found.would_import)
        : figure("Imported", found.imported),
      figure("Described again", found.extracted),
      figure("Skipped", found.skipped?.length),
      figure("New species", fresh?.length),
      index && [`Leaves in index ${index.id}`, number(index.specimens), `#/indexes/${index.id}`],
    ]),
    index ? checkNotice(index) : notice("plain", "No new index was built."),
    near.map(nearMiss),
    fresh?.length > 0 &&
      card(
        "New species",
        h(
          "div.actions",
          fresh.map((name) => badge("plain", latin(name))),
        ),
      ),
    skipped.length > 0 && skippedFiles(skipped),
  ];
}

export async function oneJob(context) {
  const job = await api.get(`jobs/${context.params.id}`);
  const isStudy = job.kind === "study";
  const order = (label, verb) =>
    button(label, () => api.post(`jobs/${job.id}/${verb}`).then(context.reload));
  return screen(
    {
      title: jobTitle(job),
      about: [
        !isUnderWay(job) && [jobBadge(job), " "],
        regionName(job.region),
        " · ",
        moment(job.created_at),
      ],
      back: isStudy ? ["#/studies", "Feature studies"] : ["#/jobs", "Jobs"],
      actions: [
        isUnderWay(job) && order("Cancel the job", "cancel"),
        wasCancelled(job) && order("Resume", "resume"),
        job.report?.leaf_set &&
          link(`#/leaf-sets/${job.report.leaf_set}`, "See the leaves", ".primary"),
      ],
    },
    isUnderWay(job) && progress(job, context),
    job.error && notice(wasCancelled(job) ? "plain" : "bad", job.error.detail),
    job.report && (isStudy ? findings(job) : report(job)),
  );
}

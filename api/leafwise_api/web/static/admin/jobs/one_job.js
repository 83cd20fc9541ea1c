// A job's progress, and then its report.

import { isUnderWay, sleep } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { count, moment, number } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { link, notice } from "../../lib/widgets.js";
import { comparisonReport } from "../indexes/comparisons.js";
import { studyReport } from "../indexes/study_report.js";
import { runForReal } from "../library/gather.js";
import { api, loadRegions, regionName } from "../session.js";
import { screen } from "../ui/layout.js";
import { report } from "./job_report.js";
import { jobBadge, jobTitle, listOf, wasCancelled } from "./jobs.js";

const REPORTS = { study: studyReport, compare: comparisonReport };

function progress(first, { signal, reload }) {
  const meter = h("progress", { "aria-label": "Progress" });
  const words = h("p.muted");

  function show({ status, done, total, progress: fraction, paused_until: pause }) {
    if (total) meter.value = fraction;
    if (pause) fill(words, "A limit on fetching is reached. It goes on at ", moment(pause), ".");
    else if (total)
      words.textContent =
        done < total
          ? `${number(done)} of ${count(total, first.kind === "names" ? "name" : "photo")}`
          : "Finishing…";
    else words.textContent = status === "queued" ? "Waiting for a worker…" : "Working…";
  }

  async function follow() {
    while (!signal.aborted) {
      try {
        const [job] = await Promise.all([api.get(`jobs/${first.id}`, { wait: 1 }), sleep(0.5)]);
        if (!isUnderWay(job)) return reload();
        show(job);
      } catch (error) {
        if (!error.isTemporary) return reload();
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

export async function oneJob(context) {
  const job = await api.get(`jobs/${context.params.id}`);
  const isGathering = job.kind === "gather";
  // It may have made its region. Until it has, it belongs to none.
  if (isGathering) await loadRegions();
  const where = job.report?.place ?? (isGathering && !job.region ? null : regionName(job.region));
  const order = (label, verb) =>
    button(label, () => api.post(`jobs/${job.id}/${verb}`).then(context.reload));
  return screen(
    {
      title: jobTitle(job),
      about: [
        !isUnderWay(job) && [jobBadge(job), " "],
        where && [where, " · "],
        moment(job.created_at),
      ],
      back: listOf(job),
      actions: [
        isUnderWay(job) && order("Cancel the job", "cancel"),
        wasCancelled(job) && order("Resume", "resume"),
        isGathering && !isUnderWay(job) && link("#/gather", "Back to the form"),
        runForReal(job),
        job.report?.leaf_set &&
          link(`#/leaf-sets/${job.report.leaf_set}`, "See the leaves", ".primary"),
      ],
    },
    isUnderWay(job) && progress(job, context),
    job.error && notice(wasCancelled(job) ? "plain" : "bad", job.error.detail),
    job.report && (await (REPORTS[job.kind] ?? report)(job)),
  );
}

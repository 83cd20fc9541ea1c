import { button } from "../../lib/forms.js";
import { blank } from "../../lib/widgets.js";
import { JOB_COLUMNS } from "../jobs/jobs.js";
import { api, regionIn } from "../session.js";
import { filters, regionFilter, screen } from "../ui/layout.js";
import { reloadOnChange } from "../ui/refreshing.js";
import { pagedTable } from "../ui/table.js";
import { startJob } from "./indexes.js";

export async function studies(context) {
  const region = regionIn(context.query);
  const query = { kind: "study", region };
  await reloadOnChange(() => api.get("jobs", { ...query, limit: 5 }), context);
  const empty = blank({
    symbol: "chart",
    title: "No studies here yet",
    text: "A study takes a few seconds and changes nothing.",
  });
  const actions = button(
    "Run a study",
    () => startJob("studies", { region }, "studies"),
    ".primary",
    "chart",
  );
  return screen(
    {
      title: "Feature studies",
      about: "Which features of the outline tell the library's species apart.",
      actions,
    },
    filters(regionFilter(region)),
    await pagedTable("jobs", query, JOB_COLUMNS, empty),
  );
}

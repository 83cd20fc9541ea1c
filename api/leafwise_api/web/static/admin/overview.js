import { h } from "../lib/dom.js";
import { number, rate } from "../lib/format.js";
import { go } from "../lib/router.js";
import { link, notice } from "../lib/widgets.js";
import { gather, isNewInstall } from "./gather.js";
import { JOB_COLUMNS } from "./jobs.js";
import { screen, section, tiles } from "./layout.js";
import { reloadOnChange } from "./refreshing.js";
import { api, GLOBAL, isGlobalAdmin, loadRegions, regionName, session } from "./session.js";
import { table } from "./table.js";

const see = (href, text) => h("a", { href }, text);
const workers = () => see("#/jobs", "See the workers");
const doctor = () => ["On the server, run ", h("code", "leafwise doctor"), "."];

// By a matter's code: its tone, and the way to its remedy. The others are outages.
const MATTERS = {
  workers: ["bad", workers],
  weights: ["warn", workers],
  broker: ["warn", doctor],
  library: ["warn", () => see("#/leaf-sets", "Add leaves")],
  photos_stuck: ["bad", workers],
  index_held_back: ["warn", ({ index }) => see(`#/indexes/${index}`, "See why, and decide")],
  job_failed: ["warn", ({ job }) => see(`#/jobs/${job}`, "See the job")],
  older_model: ["plain", () => see("#/indexes", "Re-index")],
  contributions_waiting: ["plain", ({ region }) => see(`#/review?region=${region}`, "Review them")],
};

function matter(each) {
  const [tone, remedy] = MATTERS[each.code] ?? ["bad", doctor];
  const where = each.region && [h("strong", `${regionName(each.region)}:`), " "];
  return notice(tone, where, each.detail, " ", remedy(each));
}

const ofIndex = (show) => (standing) => (standing.index ? show(standing) : "–");

const REGION_COLUMNS = [
  [
    "Region",
    ({ region, index }) =>
      h(
        "div",
        see(`#/indexes?region=${region ?? GLOBAL}`, regionName(region)),
        !index && h("small", region ? "Uses the global index" : "No index yet"),
      ),
  ],
  ["Species", ofIndex(({ species }) => number(species)), ".figure"],
  ["Leaves in the index", ofIndex(({ specimens }) => number(specimens)), ".figure"],
  ["Right at first, within the library", ofIndex(({ top1 }) => rate(top1)), ".figure"],
  ["To review", ({ to_review: waiting }) => number(waiting), ".figure"],
];

const figures = ({ index, species, specimens, top1, to_review: waiting }) =>
  tiles([
    ["To review", number(waiting), "#/review"],
    index && ["Species", number(species), "#/species"],
    index && ["Leaves in the index", number(specimens), "#/leaf-sets"],
    index && ["Right at first, within the library", rate(top1), "#/indexes"],
  ]);

const read = () =>
  Promise.all([api.get("overview"), api.get("jobs", { limit: 5 }), isNewInstall()]);

let hasOpened = false;

export async function overview(context) {
  const [{ matters, regions }, jobs, isNew] = await reloadOnChange(read, context);
  const opens = !hasOpened;
  hasOpened = true;
  if (isNew && opens) {
    go("/gather", { replace: true });
    return gather();
  }
  const isKnown = ({ region }) => !region || session.regions.some(({ slug }) => slug === region);
  if (!regions.every(isKnown)) await loadRegions();
  const actions = [
    isGlobalAdmin() && link("#/keys", "Invite a phone", "", "key"),
    link("#/leaf-sets", "Add leaves", ".primary", "upload"),
  ];
  const isOne = regions.length === 1;
  return screen(
    { title: "Overview", about: isOne && regionName(regions[0].region), actions },
    matters.length
      ? section("Needs attention", h("div.stack.tight", matters.map(matter)))
      : notice("good", "The service is ready, and nothing needs attention."),
    isNew &&
      notice(
        "plain",
        "The library has no photos yet. ",
        see("#/gather", "Gather the trees of your place"),
        ".",
      ),
    isOne ? figures(regions[0]) : section("Regions", table(REGION_COLUMNS, regions)),
    jobs.items.length > 0 && section("Latest jobs", table(JOB_COLUMNS, jobs.items)),
  );
}

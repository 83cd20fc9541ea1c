import { fill, h } from "../lib/dom.js";
import { number, rate } from "../lib/format.js";
import { button } from "../lib/forms.js";
import { go } from "../lib/router.js";
import { link, notice } from "../lib/widgets.js";
import { knowsNames } from "./indexes/indexes.js";
import { JOB_COLUMNS } from "./jobs/jobs.js";
import { gather } from "./library/gather.js";
import { api, GLOBAL, isGlobalAdmin, loadRegions, regionName, session } from "./session.js";
import { measured } from "./survey/real_use.js";
import { screen, section, tiles } from "./ui/layout.js";
import { reloadOnChange } from "./ui/refreshing.js";
import { table } from "./ui/table.js";

const see = (href, text) => h("a", { href }, text);
const workers = () => see("#/jobs", "See the workers");
const doctor = () => ["On the server, run ", h("code", "leafwise doctor"), "."];

// By the code of what needs attention: its tone, and a link to its remedy. Other codes are outages.
const MATTERS = {
  workers: ["bad", workers],
  weights: ["warn", workers],
  broker: ["warn", doctor],
  library: ["warn", () => see("#/leaf-sets", "Add leaves")],
  default_region_empty: ["bad", () => see("#/regions", "Choose another default")],
  photos_stuck: ["bad", workers],
  index_held_back: ["warn", ({ index }) => see(`#/indexes/${index}`, "See why, and decide")],
  job_failed: [
    "warn",
    ({ job }, reload) => [
      see(`#/jobs/${job}`, "See the job"),
      " ",
      button("Dismiss", () => api.post(`jobs/${job}/dismiss`).then(reload), ".quiet"),
    ],
  ],
  older_model: ["plain", () => see("#/indexes", "Change the model")],
  contributions_waiting: ["plain", ({ region }) => see(`#/review?region=${region}`, "Review them")],
  observations_waiting: [
    "plain",
    ({ region }) => see(`#/confirm?region=${region}`, "Confirm them"),
  ],
};

function matter(each, reload) {
  const [tone, remedy] = MATTERS[each.code] ?? ["bad", doctor];
  const where = each.region && [h("strong", `${regionName(each.region)}:`), " "];
  return notice(tone, where, each.detail, " ", remedy(each, reload));
}

const ofIndex = (show) => (standing) => (standing.index ? show(standing) : "–");

const OWN_SCORE = "Right at first, the library scoring itself";
const REAL_USE = "Right at first, in real use";

/** `inRealUse(region)` draws that figure. */
const regionColumns = (inRealUse) => [
  [
    "Region",
    ({ region, index }) =>
      h(
        "div",
        see(`#/indexes?region=${region ?? GLOBAL}`, regionName(region)),
        !index && h("small", region ? "No index of its own" : "No index"),
      ),
  ],
  ["Species", ofIndex(({ species }) => number(species)), ".figure"],
  ["Leaves in the index", ofIndex(({ specimens }) => number(specimens)), ".figure"],
  [OWN_SCORE, ofIndex(({ top1 }) => rate(top1)), ".figure.wordy"],
  [REAL_USE, ({ region }) => inRealUse(region), ".figure.wordy"],
  ["To review", ({ to_review: waiting }) => number(waiting), ".figure"],
  ["To confirm", ({ to_confirm: waiting }) => number(waiting), ".figure"],
];

const figures = ({ region, index, species, specimens, top1, ...waiting }, inRealUse) =>
  tiles([
    ["To review", number(waiting.to_review), "#/review"],
    ["To confirm", number(waiting.to_confirm), "#/confirm"],
    index && ["Species", number(species), "#/species"],
    index && ["Leaves in the index", number(specimens), "#/leaf-sets"],
    index && [OWN_SCORE, rate(top1), "#/indexes"],
    [REAL_USE, inRealUse(region), "#/real-use"],
  ]);

const REAL_USE_KEPT_MS = 60_000;
let realUse = null;

// It reads every observation, so it is not polled, and the screen does not wait for it.
function realUseFigures() {
  if (realUse?.key !== api.key || Date.now() - realUse.at > REAL_USE_KEPT_MS)
    realUse = { key: api.key, at: Date.now(), report: api.get("observations/accuracy") };
  const { report } = realUse;
  report.catch(() => (realUse = null));
  return (region) => {
    const holder = h("div", "…");
    const own = ({ by_region: all }) => all.find((each) => each.region === region)?.top1;
    report.then(
      (found) => fill(holder, measured(own(found))),
      () => fill(holder, h("small", "Not available")),
    );
    return holder;
  };
}

/** Only an admin of all regions can tell. */
const hasNoPhotos = async () =>
  isGlobalAdmin() && !(await api.get("specimens", { limit: 1 })).items.length;

const read = () => Promise.all([api.get("overview"), api.get("jobs", { limit: 5 }), hasNoPhotos()]);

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
      ? section(
          "Needs attention",
          h(
            "div.stack.tight",
            matters.map((each) => matter(each, context.reload)),
          ),
        )
      : notice("good", "The service is ready, and nothing needs attention."),
    isNew &&
      notice(
        "plain",
        (await knowsNames())
          ? "The library has no photos yet, so species are matched by name alone. Photos make the answers much better. "
          : "The library has no photos yet. ",
        see("#/gather", "Gather the trees of your place"),
        ".",
      ),
    isOne
      ? figures(regions[0], realUseFigures())
      : section("Regions", table(regionColumns(realUseFigures()), regions)),
    jobs.items.length > 0 && section("Latest jobs", table(JOB_COLUMNS, jobs.items)),
  );
}

import { h } from "../lib/dom.js";
import { number, rate } from "../lib/format.js";
import { go } from "../lib/router.js";
import { link, notice } from "../lib/widgets.js";
import { gather, isNewInstall } from "./gather.js";
import { recentJobs } from "./jobs.js";
import { screen, section, tiles } from "./layout.js";
import { api, isGlobalAdmin, regionIn, regionName } from "./session.js";

const COUNTED = 50;

/** Null while no index answers there. */
const servingIndex = (region) =>
  api.get("accuracy", { region }).catch((error) => {
    if (![404, 409].includes(error.status)) throw error;
    return null;
  });

const problems = () =>
  fetch("readyz")
    .then((reply) => reply.json())
    .then(
      ({ missing }) => Object.values(missing),
      () => ["The service's readiness could not be read."],
    );

let hasOpened = false;

export async function overview() {
  const isNew = await isNewInstall();
  const opens = !hasOpened;
  hasOpened = true;
  if (isNew && opens) {
    go("/gather", { replace: true });
    return gather();
  }
  const region = regionIn({});
  const [index, pending, missing, jobs] = await Promise.all([
    servingIndex(region),
    api.get("contributions", { status: "pending", limit: COUNTED }),
    problems(),
    recentJobs(),
  ]);
  const actions = [
    isGlobalAdmin() && link("#/keys", "Invite a phone", "", "key"),
    link("#/leaf-sets", "Add leaves", ".primary", "upload"),
  ];
  return screen(
    { title: "Overview", about: regionName(region), actions },
    missing.length
      ? missing.map((text) => notice("warn", text))
      : notice("good", "The service is ready."),
    isNew &&
      notice(
        "plain",
        "The library has no photos yet. ",
        h("a", { href: "#/gather" }, "Gather the trees of your place"),
        ".",
      ),
    tiles([
      ["To review", `${pending.items.length}${pending.next_cursor ? "+" : ""}`, "#/review"],
      ["Species", number(index?.species ?? 0), "#/species"],
      ["Leaves in the index", number(index?.specimens ?? 0), "#/leaf-sets"],
      ["Right at first, within the library", rate(index?.top1), "#/indexes"],
    ]),
    jobs && section("Latest jobs", jobs),
  );
}

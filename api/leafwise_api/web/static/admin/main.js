import { takeKeyFromAddress } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { router } from "../lib/router.js";
import { contributions } from "./contributions.js";
import { gather } from "./gather.js";
import { indexes, oneIndex } from "./indexes.js";
import { jobs } from "./jobs.js";
import { audit, keys } from "./keys.js";
import { leafSet, leafSets } from "./leaf_sets.js";
import { confirmObservations, oneObservation } from "./observation_desk.js";
import { observations } from "./observations.js";
import { oneJob } from "./one_job.js";
import { oneSpecies } from "./one_species.js";
import { overview } from "./overview.js";
import { packs } from "./packs.js";
import { realUse } from "./real_use.js";
import { regions } from "./regions.js";
import { review } from "./review.js";
import { api, isGlobalAdmin, regionName, savedKey, session, signIn, signOut } from "./session.js";
import { signInScreen } from "./sign_in.js";
import { speciesList, wanted } from "./species.js";
import { studies } from "./studies.js";
import { suspects } from "./suspects.js";

const ROUTES = {
  "/": overview,
  "/review": review,
  "/contributions": contributions,
  "/observations": observations,
  "/observations/:id": oneObservation,
  "/confirm": confirmObservations,
  "/real-use": realUse,
  "/gather": gather,
  "/leaf-sets": leafSets,
  "/leaf-sets/:id": leafSet,
  "/species": speciesList,
  "/species/:id": oneSpecies,
  "/suspects": suspects,
  "/wanted": wanted,
  "/regions": regions,
  "/indexes": indexes,
  "/indexes/:id": oneIndex,
  "/packs": packs,
  "/studies": studies,
  "/studies/:id": oneJob,
  "/jobs": jobs,
  "/jobs/:id": oneJob,
  "/keys": keys,
  "/audit": audit,
};
const SECTIONS = [
  ["", "gauge", "Overview"],
  ["review", "inbox", "Review", "contributions"],
  ["observations", "camera", "Observations", "confirm real-use"],
  ["leaf-sets", "folder", "Leaf sets", "gather"],
  ["species", "leaf", "Species"],
  ["suspects", "question", "Label audit"],
  ["wanted", "sprout", "Needs leaves"],
  ["regions", "pin", "Regions"],
  ["indexes", "layers", "Indexes"],
  ["packs", "offline", "Offline packs"],
  ["studies", "chart", "Feature studies"],
  ["jobs", "list", "Jobs and workers"],
  ["keys", "key", "Keys", "audit"],
];

let keyProblem = null;
let linkedKey = null;
let framedFor;

function leave(problem) {
  keyProblem = problem;
  signOut();
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  show();
}

function frame(me) {
  framedFor = me;
  document.querySelector("header").hidden = !me;
  if (!me) return;
  const sections = SECTIONS.filter(([path]) => path !== "keys" || isGlobalAdmin());
  const anchor = ([path, symbol, name, also = path]) =>
    h("a", { href: `#/${path}`, "data-sections": `${path} ${also}` }, icon(symbol), name);
  fill(document.querySelector("nav"), sections.map(anchor));
  fill(
    document.getElementById("account"),
    h(
      "div",
      me.name || `Key ${me.id}`,
      h("small", me.regions?.map(regionName).join(", ") ?? "All regions"),
    ),
    button("Sign out", () => leave(null)),
  );
}

async function gate() {
  const key = linkedKey ?? (session.me ? null : savedKey());
  linkedKey = null;
  try {
    if (key) await signIn(key);
  } catch (error) {
    if (error.passing) throw error;
    keyProblem = error.message;
    signOut();
  }
  if (framedFor !== session.me) frame(session.me);
  if (!session.me) return signInScreen(keyProblem);
}

function open() {
  linkedKey = takeKeyFromAddress();
  show();
}

const show = router(ROUTES, gate);
addEventListener("hashchange", open);
addEventListener(
  "key-refused",
  ({ detail: key }) => key === api.key && leave("Your key has been revoked."),
);
document
  .getElementById("skip")
  .addEventListener("click", () => document.querySelector("h1")?.focus());
open();

import { takeKeyFromAddress } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, checkbox, field, form, input } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { router } from "../lib/router.js";
import { blank, notice } from "../lib/widgets.js";
import { auditLog } from "./access/audit_log.js";
import { keys } from "./access/keys.js";
import { comparisons } from "./indexes/comparisons.js";
import { indexes, oneIndex } from "./indexes/indexes.js";
import { packs } from "./indexes/packs.js";
import { studies } from "./indexes/studies.js";
import { jobs } from "./jobs/jobs.js";
import { oneJob } from "./jobs/one_job.js";
import { gather } from "./library/gather.js";
import { leafSet, leafSets } from "./library/leaf_sets.js";
import { oneSpecies } from "./library/one_species.js";
import { regions } from "./library/regions.js";
import { needsLeaves, speciesList } from "./library/species.js";
import { overview } from "./overview.js";
import { importRegister } from "./register/import.js";
import { oneTree } from "./register/one_tree.js";
import { trees } from "./register/trees.js";
import { contributions } from "./review/contributions.js";
import { labelAudit } from "./review/label_audit.js";
import { review } from "./review/review.js";
import { api, isGlobalAdmin, regionName, savedKey, session, signIn, signOut } from "./session.js";
import { confirmObservations, oneObservation } from "./survey/confirm.js";
import { observations } from "./survey/observations.js";
import { realUse } from "./survey/real_use.js";

const ROUTES = {
  "/": overview,
  "/review": review,
  "/contributions": contributions,
  "/observations": observations,
  "/observations/:id": oneObservation,
  "/confirm": confirmObservations,
  "/real-use": realUse,
  "/trees": trees,
  "/trees/import": importRegister,
  "/trees/:id": oneTree,
  "/gather": gather,
  "/leaf-sets": leafSets,
  "/leaf-sets/:id": leafSet,
  "/species": speciesList,
  "/species/:id": oneSpecies,
  "/suspects": labelAudit,
  "/wanted": needsLeaves,
  "/regions": regions,
  "/indexes": indexes,
  "/indexes/:id": oneIndex,
  "/comparisons": comparisons,
  "/comparisons/:id": oneJob,
  "/packs": packs,
  "/studies": studies,
  "/studies/:id": oneJob,
  "/jobs": jobs,
  "/jobs/:id": oneJob,
  "/keys": keys,
  "/audit": auditLog,
};
const SECTIONS = [
  ["", "gauge", "Overview"],
  ["review", "inbox", "Review", "contributions"],
  ["observations", "camera", "Observations", "confirm real-use"],
  ["trees", "tree", "Trees"],
  ["leaf-sets", "folder", "Leaf sets", "gather"],
  ["species", "leaf", "Species"],
  ["suspects", "question", "Label audit"],
  ["wanted", "sprout", "Needs leaves"],
  ["regions", "pin", "Regions"],
  ["indexes", "layers", "Indexes", "comparisons"],
  ["packs", "offline", "Offline packs"],
  ["studies", "chart", "Feature studies"],
  ["jobs", "list", "Jobs and workers"],
  ["keys", "key", "Keys", "audit"],
];

/** `problem` says why the last key failed. */
export const signInScreen =
  (problem) =>
  ({ reload }) => {
    const submit = ({ key, remember }) => signIn(key, Boolean(remember)).then(reload);
    const help = ["Make one with ", h("code", "leafwise keys create --role admin")];
    return h(
      "div.stack.sign-in",
      blank({ symbol: "key", title: "Sign in to the console", level: "h1" }),
      problem && notice("warn", problem),
      h(
        "div.card",
        form(
          { label: "Sign in", style: ".primary.wide", submit },
          field(
            "Admin key",
            input("key", { type: "password", required: true, autocomplete: "current-password" }),
            help,
          ),
          checkbox("remember", "Stay signed in on this device"),
        ),
      ),
    );
  };

let keyProblem = null;
let linkedKey = null;
let framedFor;

function leave(problem) {
  keyProblem = problem;
  signOut();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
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
    if (error.isTemporary) throw error;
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

import { takeKeyFromAddress } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { router } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { capture } from "./capture.js";
import { catchUp } from "./catch_up.js";
import { contribute } from "./contribute.js";
import { contributions } from "./contributions.js";
import { editor } from "./editor.js";
import { adoptFirstRelease } from "./first_release.js";
import { history } from "./history.js";
import { useLink } from "./identity.js";
import { makeInstallable } from "./install.js";
import { leaf, withPlant } from "./leaf.js";
import { refreshPacks } from "./offline_answers.js";
import { flush } from "./outbox.js";
import { recordTree } from "./record_tree.js";
import { account, dropRefusedKey } from "./session.js";
import { settings, welcome } from "./settings.js";
import { species } from "./species.js";
import * as store from "./store.js";
import { tree, trees } from "./trees.js";
import { showWaiting, waiting } from "./waiting.js";

const ROUTES = {
  "/": capture,
  "/leaf/:id": leaf,
  "/leaf/:id/outline/:photo": withPlant(editor),
  "/leaf/:id/contribute": withPlant(contribute),
  "/leaf/:id/record": withPlant(recordTree, { needsResult: false }),
  "/species/:id": species,
  "/history": history,
  "/trees": trees,
  "/trees/:id": tree,
  "/contributions": contributions,
  "/waiting": waiting,
  "/settings": settings,
};
const TABS = [
  ["", "camera", "Identify", "leaf species"],
  ["history", "clock", "History"],
  ["trees", "pin", "Trees"],
  ["contributions", "heart", "Contributions"],
  ["settings", "sliders", "Settings"],
];

const nav = document.querySelector("nav");
let keyProblem = null;

const show = router(ROUTES, () => {
  nav.hidden = !account();
  if (!account()) return welcome(keyProblem);
  keyProblem = null;
});

async function open() {
  const link = location.hash;
  if (takeKeyFromAddress() !== null) {
    await useLink(link).catch((error) => {
      keyProblem = error.message;
      if (account()) toast(`${error.message} Your earlier key is still in use.`, { bad: true });
    });
  }
  show();
}

const showConnection = () => showWaiting(document.getElementById("connection"));

function reconnect() {
  flush();
  showConnection();
  if (!account()) return;
  catchUp();
  refreshPacks();
}

fill(
  nav,
  TABS.map(([path, symbol, name, also = path]) =>
    h("a", { href: `#/${path}`, "data-sections": `${path} ${also}` }, icon(symbol), name),
  ),
);
addEventListener("hashchange", open);
addEventListener("key-refused", ({ detail: key }) => {
  if (key !== account()?.key) return;
  keyProblem = "Your key no longer works. Ask for a new one; all that is yours is kept.";
  dropRefusedKey();
  show();
});
addEventListener("online", reconnect);
addEventListener("offline", showConnection);
document.addEventListener("visibilitychange", () => document.hidden || flush());
store.onChange(showConnection);

makeInstallable();
await adoptFirstRelease().catch(reportError);
reconnect();
open();

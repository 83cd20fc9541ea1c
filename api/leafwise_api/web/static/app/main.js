import { takeKeyFromAddress } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { router } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { capture } from "./identify/capture.js";
import { refreshPacks } from "./offline/answers.js";
import { history } from "./result/history.js";
import { editor } from "./result/outline_editor.js";
import { onePlant, withPlant } from "./result/plant.js";
import { species } from "./result/species.js";
import { account, dropRefusedKey } from "./session.js";
import { useLink } from "./settings/identity.js";
import { makeInstallable } from "./settings/install.js";
import { settings, welcome } from "./settings/settings.js";
import { contribute } from "./share/contribute.js";
import { contributions } from "./share/contributions.js";
import { recordTree } from "./share/record_tree.js";
import { tree, trees } from "./share/trees.js";
import { catchUp } from "./sync/catch_up.js";
import { flush } from "./sync/outbox.js";
import * as store from "./sync/store.js";
import { showWaiting, waiting } from "./sync/waiting.js";

const ROUTES = {
  "/": capture,
  "/leaf/:id": onePlant,
  "/leaf/:id/outline/:photo": withPlant(editor),
  "/leaf/:id/contribute": withPlant(contribute, { shares: true }),
  "/leaf/:id/record": withPlant(recordTree, { needsResult: false, shares: true }),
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
reconnect();
open();

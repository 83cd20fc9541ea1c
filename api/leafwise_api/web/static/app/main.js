import { ApiError, takeKeyFromAddress } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { t } from "../lib/language.js";
import { router } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { blank, link } from "../lib/widgets.js";
import { explain } from "./errors.js";
import { capture } from "./identify/capture.js";
import { refreshPacks } from "./offline/answers.js";
import { nearest } from "./register/nearest.js";
import { dropUnlessOwn } from "./register/register.js";
import { visit } from "./register/visit.js";
import { history } from "./result/history.js";
import { editor } from "./result/outline_editor.js";
import { onePlant, withPlant } from "./result/plant.js";
import { species } from "./result/species.js";
import { account, canShare, dropRefusedKey, refreshAccount } from "./session.js";
import { useLink } from "./settings/identity.js";
import {
  dropUsedStartLink,
  installPage,
  isInstallPage,
  makeInstallable,
} from "./settings/install.js";
import { applyLanguage } from "./settings/language_choice.js";
import { settings, welcome } from "./settings/settings.js";
import { contribute } from "./share/contribute.js";
import { contributions } from "./share/contributions.js";
import { recordTree } from "./share/record_tree.js";
import { tree, trees } from "./share/trees.js";
import { catchUp } from "./sync/catch_up.js";
import { flush } from "./sync/outbox.js";
import * as store from "./sync/store.js";
import { showWaiting, waiting } from "./sync/waiting.js";

const forSharing = (screen) => (context) =>
  canShare()
    ? screen(context)
    : blank(
        { symbol: "key", title: t("Your key only identifies plants"), level: "h1" },
        link("#/", t("Identify a plant"), ".primary"),
      );

const ROUTES = {
  "/": capture,
  "/leaf/:id": onePlant,
  "/leaf/:id/outline/:photo": withPlant(editor),
  "/leaf/:id/contribute": forSharing(withPlant(contribute, { shares: true })),
  "/leaf/:id/record": forSharing(withPlant(recordTree, { needsResult: false, shares: true })),
  "/species/:id": species,
  "/history": history,
  "/trees": forSharing(trees),
  "/trees/:id": forSharing(tree),
  "/register": forSharing(nearest),
  "/register/:id": forSharing(visit),
  "/contributions": forSharing(contributions),
  "/waiting": waiting,
  "/settings": settings,
};

const nav = document.querySelector("nav");
let keyProblem = null;

function showTabs() {
  const tabs = [
    ["", "camera", t("Identify"), "leaf species"],
    ["history", "clock", t("History")],
    canShare() && ["trees", "pin", t("Trees"), "register"],
    canShare() && ["contributions", "heart", t("Contributions")],
    ["settings", "sliders", t("Settings")],
  ]
    .filter(Boolean)
    .map(([path, symbol, name, also = path]) =>
      h("a", { href: `#/${path}`, "data-sections": `${path} ${also}` }, icon(symbol), name),
    );
  nav.hidden = !account() || isInstallPage();
  nav.setAttribute("aria-label", t("Main"));
  // Tabs that have not changed stay, and so keep the focus.
  if (nav.textContent !== tabs.map((tab) => tab.textContent).join("")) fill(nav, tabs);
}

const show = router(ROUTES, () => {
  showTabs();
  showConnection();
  dropUnlessOwn();
  if (isInstallPage()) return installPage;
  if (!account()) return welcome(keyProblem);
  keyProblem = null;
});

async function open() {
  const address = location.hash;
  if (!isInstallPage() && takeKeyFromAddress() !== null) {
    await useLink(address).catch((error) => {
      keyProblem = error.message;
      if (account())
        toast([error.message, " ", t("Your earlier key is still in use.")], { bad: true });
    });
  }
  show();
}

const showConnection = () => showWaiting(document.getElementById("connection"));

function reconnect() {
  flush();
  showConnection();
  if (!account()) return;
  if (!account().role)
    refreshAccount()
      .then(catchUp)
      .then(show, () => {});
  catchUp();
  refreshPacks();
}

addEventListener("hashchange", open);
addEventListener("key-refused", ({ detail: key }) => {
  if (key !== account()?.key) return;
  keyProblem = t("Your key no longer works. Ask for a new one; all that is yours is kept.");
  dropRefusedKey();
  show();
});
addEventListener("online", reconnect);
addEventListener("offline", showConnection);
document.addEventListener("visibilitychange", () => document.hidden || flush());
store.onChange(showConnection);

applyLanguage();
ApiError.explain = explain;
dropUsedStartLink();
makeInstallable();
reconnect();
open();

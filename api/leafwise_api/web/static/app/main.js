import { takeKeyFromAddress } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { router } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { capture } from "./capture.js";
import { contribute } from "./contribute.js";
import { contributions } from "./contributions.js";
import { editor } from "./editor.js";
import { history } from "./history.js";
import { makeInstallable } from "./install.js";
import { leaf, withResult } from "./leaf.js";
import { flush } from "./outbox.js";
import * as records from "./records.js";
import { account, forgetKey, useKey } from "./session.js";
import { settings, welcome } from "./settings.js";
import { species } from "./species.js";

const ROUTES = {
  "/": capture,
  "/leaf/:id": leaf,
  "/leaf/:id/outline/:photo": withResult(editor),
  "/leaf/:id/contribute": withResult(contribute),
  "/species/:id": species,
  "/history": history,
  "/contributions": contributions,
  "/settings": settings,
};
const TABS = [
  ["", "camera", "Identify", "leaf species"],
  ["history", "clock", "History"],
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
  const key = takeKeyFromAddress();
  if (key !== null) {
    await useKey(key).catch((error) => {
      keyProblem = error.message;
      if (account()) toast(`${error.message} Your earlier key is still in use.`, { bad: true });
    });
    flush();
  }
  show();
}

async function showConnection() {
  const waiting = (await records.all("waiting")).filter(({ error }) => error || !navigator.onLine);
  const text = [!navigator.onLine && "Offline", waiting.length && `${waiting.length} to send`]
    .filter(Boolean)
    .join(" · ");
  const status = document.getElementById("connection");
  if (status.textContent !== text)
    fill(status, text && h("a.badge.warn", { href: "#/history" }, icon("offline"), text));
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
  keyProblem = "Your key no longer works. Ask for a new one; photos that wait to be sent are kept.";
  forgetKey();
  show();
});
addEventListener("online", flush);
addEventListener("online", showConnection);
addEventListener("offline", showConnection);
document.addEventListener("visibilitychange", () => document.hidden || flush());
records.onChange(showConnection);

open();
flush();
showConnection();
makeInstallable();

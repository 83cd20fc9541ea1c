// Working offline, and installing to the home screen. Browsers allow both only over HTTPS.

import { h } from "../../lib/dom.js";
import { button, copyable } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { load } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { notice } from "../../lib/widgets.js";
import { account } from "../session.js";
import * as outbox from "../sync/outbox.js";
import { identityLink } from "./identity.js";

let offer = null;

export async function makeInstallable() {
  addEventListener("beforeinstallprompt", (event) => (offer = event));
  // A browser may refuse, as some do in a private window. The app then works online.
  const registration = await navigator.serviceWorker?.register("sw.js").catch(() => null);
  if (!registration) return;
  // An installed app may stay open for weeks, so look for an upgrade whenever it comes back.
  document.addEventListener(
    "visibilitychange",
    () => document.hidden || registration.update().catch(() => {}),
  );
  navigator.serviceWorker.addEventListener("message", ({ data: version }) => {
    if (import.meta.url.includes(`/${version}/`)) return;
    toast(t("Leafwise has been updated."), {
      action: button(t("Reload"), () => location.reload()),
    });
  });
}

// An app on an iPhone's home screen shares no storage with Safari. All that it gets is the address
// from which it was added, so that is done from a page whose address is the person's link.
const INSTALL_PAGE = "?install";

// Only iOS has `navigator.standalone`.
const isInstalled = () => navigator.standalone ?? matchMedia("(display-mode: standalone)").matches;

export const isInstallPage = () => location.search === INSTALL_PAGE && !isInstalled();

/** The link is for the first start. Later it would bring back an old key, or an erased person. */
export function dropUsedStartLink() {
  if (location.search === INSTALL_PAGE && isInstalled() && load("client"))
    history.replaceState(null, "", `${location.pathname}#/`);
}

export async function installPage() {
  const steps = [
    t("Tap the browser's Share button."),
    t("Choose “Add to Home Screen”."),
    t("Open Leafwise from the home screen, while you have a connection."),
  ];
  return h(
    "div.stack.narrow",
    h("h1", t("Put Leafwise on the home screen")),
    h(
      "ol.steps.stack.tight",
      steps.map((step) => h("li", step)),
    ),
    h(
      "p.muted",
      t("Your key and your history go with it. An offline pack has to be downloaded there again."),
    ),
    (await outbox.all()).length > 0 &&
      notice("warn", t("What waits to be sent stays in this browser. Let it be sent first.")),
    notice(
      "warn",
      t("This page's address is a secret, like a password. Do not send it to anyone."),
    ),
    copyable(t("If the app asks for a link, paste this one"), location.href),
    button(t("Done"), () => location.replace("./#/settings")),
  );
}

export function installAdvice() {
  const prepare = () => location.replace(identityLink(account().key, INSTALL_PAGE));
  const onIphone =
    navigator.standalone === false &&
    button(t("Put Leafwise on the home screen"), prepare, ".primary", "download");
  if (!isSecureContext) {
    const text = t(
      "This server uses plain http, so the app cannot start without a connection or use your position. Photos taken while it is open still wait until they can be sent.",
    );
    return [h("p.muted", text), onIphone];
  }
  if (isInstalled())
    return h("p.muted", t("Leafwise is installed, and starts without a connection."));
  return [
    h(
      "p.muted",
      t(
        "On the home screen, Leafwise starts without a connection, and keeps photos until it can send them.",
      ),
    ),
    onIphone ||
      (offer
        ? button(t("Install"), () => offer.prompt(), ".primary", "download")
        : h("small", t("Add it from the browser's menu."))),
  ];
}

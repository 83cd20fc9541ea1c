// Working offline, and installing to the home screen. Browsers allow both only over HTTPS.

import { h } from "../../lib/dom.js";
import { button } from "../../lib/forms.js";
import { toast } from "../../lib/toast.js";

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
    toast("Leafwise has been updated.", { action: button("Reload", () => location.reload()) });
  });
}

export function installAdvice() {
  if (!isSecureContext) {
    return h(
      "p.muted",
      "This server uses plain http, so the app cannot start without a connection or use your position. Photos taken while it is open still wait until they can be sent.",
    );
  }
  if (matchMedia("(display-mode: standalone)").matches) {
    return h("p.muted", "Leafwise is installed, and starts without a connection.");
  }
  return [
    h(
      "p.muted",
      "Add Leafwise to your home screen from the browser's menu. It then starts without a connection, and keeps photos until it can send them.",
    ),
    offer && button("Install", () => offer.prompt(), ".primary", "download"),
  ];
}

// The controls in Settings that export a person's data, erase it, or show it to another phone.

import { isPublic } from "../../lib/api.js";
import { ask, dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button, copyable } from "../../lib/forms.js";
import { plural, t } from "../../lib/language.js";
import { toast } from "../../lib/toast.js";
import { notice } from "../../lib/widgets.js";
import { account, api, canShare } from "../session.js";
import * as outbox from "../sync/outbox.js";
import * as store from "../sync/store.js";
import { cause } from "../sync/waiting.js";
import { eraseEverything, identityLink, isErasure } from "./identity.js";

const DOWNLOAD_MS = 60_000;

async function download() {
  const href = URL.createObjectURL(await api().request("GET", "me/export", { blob: true }));
  h("a", { href, download: "my-leafwise-data.zip" }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  const waiting = (await outbox.all()).length;
  if (waiting)
    toast(
      plural(
        waiting,
        "The file lacks {count} thing that the server has yet to confirm.",
        "The file lacks {count} things that the server has yet to confirm.",
      ),
    );
}

/** A line on what the server holds. It stays empty offline, where erasing works all the same. */
function amountHeld() {
  const line = h("p", { role: "status" });
  const show = (held) =>
    line.append(
      t("The server has {identifications}, {trees} and {contributions} of yours.", {
        identifications: plural(
          held.identifications,
          "{count} identification",
          "{count} identifications",
        ),
        trees: plural(held.observations, "{count} recorded tree", "{count} recorded trees"),
        contributions: plural(held.contributions, "{count} contribution", "{count} contributions"),
      }),
    );
  api()
    .get("me/data")
    .then(show, () => {});
  return line;
}

function erase() {
  const submit = async () =>
    (await eraseEverything()) || toast(t("Erased from this phone, but not yet from the server."));
  return ask(
    { title: t("Erase all your data?"), label: t("Erase"), danger: true, submit },
    amountHeld(),
    h(
      "p.muted",
      t(
        "All of it goes from the server and from this phone, with whatever waits to be sent. Your photos leave the library. This cannot be undone, and another phone that shared your history will no longer do so.",
      ),
    ),
  );
}

/** The reference by which an admin can erase this person's data, should the phone be lost. */
function reference() {
  const line = h("div");
  const show = ({ reference: id }) =>
    id && line.append(copyable(t("Your reference, for asking an admin to erase your data"), id));
  api()
    .get("me/data")
    .then(show, () => {});
  return line;
}

export async function yourData(context) {
  const unerased = await store.watched(context, async () =>
    (await outbox.all()).filter(isErasure).map(cause),
  );
  return [
    h(
      "p.muted",
      canShare()
        ? t("Others see a photo only if you contribute it or record its tree.")
        : t("Nobody else sees your photos."),
      " ",
      t(
        "The server drops a photo's metadata at once, and the photo itself after a while. To delete one now, open it in the history.",
      ),
    ),
    unerased.length > 0 &&
      notice(
        "warn",
        t("Your data is not erased from the server yet."),
        ` ${unerased[0]} `,
        h("a", { href: "#/waiting" }, t("See what waits")),
      ),
    h(
      "div.actions",
      button(t("Export my data"), download, "", "download"),
      button(t("Erase everything"), erase, ".danger", "trash"),
    ),
    reference(),
  ];
}

function showLink() {
  const { key, role } = account();
  const code = h("div");
  // The server draws the code. Behind a proxy it does not know its own address.
  api()
    .get("me/link", { address: new URL("./", location.href).href })
    .then(
      ({ qr_code: src }) => code.append(h("img.qr-code", { src, alt: t("QR code of the link") })),
      () => code.append(h("small", t("The QR code needs a connection. The link works without."))),
    );
  return dialog(t("Your link"), () =>
    h(
      "div.stack",
      notice(
        "warn",
        t(
          "This link is a secret, like a password. Whoever has it can see, export and erase all your photos and places.",
        ),
        !isPublic(role) && [" ", t("It also holds your key, which may do more than others.")],
      ),
      code,
      copyable(t("Link"), identityLink(key)),
    ),
  );
}

export const secondPhone = () => [
  h("p.muted", t("Scan your code with another phone of yours, and both have the same history.")),
  h("div.actions", button(t("Show my code"), showLink, "", "key")),
];

// Who the person is to the server: a client id. It can be carried to another phone, or erased.

import { Api, ApiError, keyIn } from "../../lib/api.js";
import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { copyable } from "../../lib/forms.js";
import { plural, t } from "../../lib/language.js";
import { save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { account, api, client, randomId, useClient, useKey } from "../session.js";
import { catchUp } from "../sync/catch_up.js";
import * as outbox from "../sync/outbox.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";

/** The key and the id are in the link's fragment, which is never sent to a server or logged. */
export const identityLink = (key, page = "./") =>
  new URL(`${page}#key=${key}&client=${client()}`, location.href).href;

export const isErasure = ({ kind }) => kind === "erase";

/** The store's edits that leave nothing of this person on the device. */
async function forgetting(spared = (_item) => false) {
  for (const name of ["credit", "tree_credit"]) save(name, null);
  const edits = [];
  for (const shelf of ["plants", "lists", "outbox"]) {
    const items = (await store.all(shelf)).filter((item) => !isErasure(item) && !spared(item));
    edits.push(...items.map(({ id }) => store.removing(shelf, id)));
  }
  return edits;
}

outbox.define("erase", {
  title: () => t("Erase all your data"),
  async perform({ data }) {
    const sender = api(data.client);
    for (const once of data.uploads) await plants.deleteUpload(sender, once);
    await sender.delete("me");
    for await (const _ of sender.underEarlierKeys((earlier) => earlier.delete("me")));
    const { under_other_keys: left } = await sender.get("me/data");
    if (!left) return t("All your data has been erased.");
    throw new ApiError(409, { code: "other_key" });
  },
});

/**
 * Resolves to whether the server has confirmed it. The device goes on under a new id at once, so
 * that nothing new is erased with the old, and links to the old one lead nowhere.
 */
export async function eraseEverything() {
  const id = `erase-${randomId()}`;
  const uploads = [
    ...(await plants.all()).filter(({ result }) => !result),
    ...(await outbox.all()).map(({ data }) => data),
  ].flatMap(({ once }) => once ?? []);
  const task = { kind: "erase", data: { client: client(), uploads } };
  await store.write(
    ...(await forgetting()),
    outbox.putting(id, () => task),
  );
  useClient(randomId());
  outbox.flush();
  return !(await outbox.outcome(id));
}

/**
 * Whether this identity has any data. If the server cannot be asked, it is assumed to have some.
 */
async function hasData(key) {
  if ((await plants.all()).some(({ draft }) => !draft)) return true;
  if (!account() && !(await store.all("lists")).length) return false; // it has never been used
  const { identifications, contributions, observations, under_other_keys } = await new Api(
    key,
    client(),
  )
    .get("me/data")
    .catch(() => ({}));
  return identifications + contributions + observations + under_other_keys !== 0;
}

const mayReplace = (presentLink) =>
  ask(
    {
      title: t("Replace who you are on this phone?"),
      label: t("Replace"),
      danger: true,
      submit() {},
    },
    h(
      "p.muted",
      t(
        "This link carries another history. Whoever has the link will see all that you send from now on, so go on only if it is your own.",
      ),
    ),
    h("p.muted", t("What you have sent so far stays on the server. Only this link will reach it:")),
    copyable(t("Your present link"), presentLink),
  );

/** Resolves to whether the identity in use may be replaced. It may not while its tasks wait. */
async function mayLeave(key) {
  const waiting = (await outbox.all()).filter((task) => !isErasure(task)).length;
  if (!waiting) return !(await hasData(key)) || mayReplace(identityLink(key));
  const text = plural(
    waiting,
    "The server has yet to confirm {count} thing from this phone.",
    "The server has yet to confirm {count} things from this phone.",
  );
  toast([text, " ", t("Open the link again once nothing waits.")], { bad: true });
  return false;
}

/** Takes a key, or a link with a key and perhaps a client id. */
export async function useLink(text) {
  const id = /[#&]client=([\w-]+)/.exec(text)?.[1];
  const isAnother = id && id !== client();
  const mayChange = isAnother && (await mayLeave(account()?.key ?? keyIn(text)));
  // A phone without a key takes this one in any case, or nothing that waits could be sent.
  if (!isAnother || mayChange || !account()) await useKey(text);
  if (mayChange) {
    useClient(id);
    await store.write(...(await forgetting(({ draft }) => draft)));
    toast(t("This phone now shares its history with the one that made the link."));
  }
  outbox.flush();
  catchUp();
}

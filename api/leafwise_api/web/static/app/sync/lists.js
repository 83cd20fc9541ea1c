// The server's lists as they were last read, so that they show without a connection.

import { t } from "../../lib/language.js";
import { notice } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import { account, api, client } from "../session.js";
import { described, readWhenQuiet } from "./outbox.js";
import * as store from "./store.js";

/** The store's edit that merges `fields(list)` into a list. */
export const changingList = (id, fields) => [
  "lists",
  id,
  (list) => ({ id, ...list, ...fields(list ?? {}) }),
];

/**
 * `read(api)` gives the list's `fields`, and perhaps `edits` to store with them. This never fails:
 * why a list could not be read is noted on it as its `problem`.
 */
export async function refreshList(id, read) {
  if (!account()) return;
  const sender = api();
  const { fields, edits = [] } = await readWhenQuiet(() => read(sender)).catch((error) => ({
    fields: { problem: described(error) },
  }));
  // The identity may have been erased or replaced meanwhile.
  if (sender.client !== client()) return;
  await store.write(
    ...edits,
    changingList(id, () => ({ problem: null, ...fields })),
  );
}

export const staleNotice = (problem) =>
  problem &&
  notice(
    "plain",
    navigator.onLine ? explain(problem) : t("There is no connection."),
    " ",
    t("This list may be out of date."),
  );

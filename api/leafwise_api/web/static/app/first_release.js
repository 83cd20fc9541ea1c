// Takes over the plants that Leafwise 0.1 stored. They have a database of their own, since a tab
// that still runs that version would block an upgrade of it.

import * as outbox from "./outbox.js";
import { identifying } from "./plants.js";
import { rememberKeys } from "./session.js";
import * as store from "./store.js";

const openIfThere = () =>
  new Promise((resolve, reject) => {
    const request = indexedDB.open("leafwise");
    request.onupgradeneeded = () => request.transaction.abort();
    request.onerror = () => reject(request.error);
    request.onsuccess = () => resolve(request.result);
  });

function editsFor({ id, at, state, photos, previews, fields, remote, copies, hints, ...old }) {
  const plant = {
    ...{ id, at, fields, remote, copies, once: id, result: old.result },
    photos: previews.map((preview, position) => ({ id: position, ...photos?.[position], preview })),
    marks: copies.length > 1 ? { [remote]: hints } : {},
  };
  const task = {
    ...{ id: identifying(id), kind: "identify", at, title: "Identify a plant" },
    ...{ data: { plant: id }, tried: true, polling: false },
    ...{ refused: state === "failed", error: old.error },
  };
  return [
    ["plants", id, (known) => (known ? undefined : plant)],
    ["outbox", task.id, (known) => (known || old.result ? undefined : task)],
  ];
}

export async function adoptFirstRelease() {
  const database = await openIfThere().catch(() => null);
  if (!database) return;
  const records = await store.transact(database, "leaves", "readonly", (all) => all.getAll());
  rememberKeys(records.map(({ key }) => key).filter(Boolean));
  await outbox.add(...records.flatMap(editsFor));
  const moved = records.filter(({ id }) => store.isStored("plants", id));
  await store.transact(database, "leaves", "readwrite", (all) =>
    moved.forEach(({ id }) => all.delete(id)),
  );
  database.close();
}

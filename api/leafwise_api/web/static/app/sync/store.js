// What the app keeps on the device, in IndexedDB. Each item has an `id` and lies on a shelf:
//   plants   what was photographed (plants.js)
//   outbox   what the server has yet to confirm (outbox.js)
//   lists    what the server last said (lists.js)

import { rememberKeys } from "../session.js";
import { keptOpen, openDatabase, transact } from "./database.js";

const NAME = "leafwise.store";

// What the browser would not store (storage forbidden or full) lasts as long as the page.
// Null stands for an item that could not be removed.
const unstored = new Map();
const changes = new EventTarget();
const otherTabs = new BroadcastChannel(NAME);
otherTabs.onmessage = () => changes.dispatchEvent(new Event("change"));

let writing = Promise.resolve();

const keyOf = (shelf, id) => `${shelf}/${id}`;

/** The items that a record of Leafwise 0.1 becomes: a plant, and a task if it has no result. */
function upgraded({
  id,
  at,
  state,
  photos,
  previews,
  fields,
  remote,
  copies,
  hints,
  result,
  error,
}) {
  const plant = {
    ...{ id, at, fields, remote, copies, result, once: id },
    photos: previews.map((preview, position) => ({ id: position, ...photos?.[position], preview })),
    marks: copies.length > 1 ? { [remote]: hints } : {},
  };
  const task = {
    ...{ id: `identify-${id}`, kind: "identify", at },
    ...{ data: { plant: id }, tried: true, polling: false, refused: state === "failed", error },
  };
  return result ? { plants: plant } : { plants: plant, outbox: task };
}

/** Creates the database. Leafwise 0.1 had another, whose records move in the same transaction. */
async function create() {
  const old = await openDatabase("leafwise");
  const records = old ? await transact(old, "readonly", ({ leaves }) => leaves.getAll()) : [];
  old?.close();
  if (old) rememberKeys(records.flatMap(({ key }) => key ?? []));
  const created = await openDatabase(NAME, (empty) => {
    const items = empty.createObjectStore("items");
    for (const [shelf, item] of records.flatMap((record) => Object.entries(upgraded(record))))
      items.put(item, keyOf(shelf, item.id));
  });
  if (old) indexedDB.deleteDatabase(old.name);
  return created;
}

const database = keptOpen(async () => (await openDatabase(NAME)) ?? create());

const inItems = async (mode, work) => transact(await database(), mode, ({ items }) => work(items));

export const onChange = (listener, signal) =>
  changes.addEventListener("change", listener, { signal });

export const isStored = (shelf, id) => !unstored.has(keyOf(shelf, id));

export async function get(shelf, id) {
  const key = keyOf(shelf, id);
  if (unstored.has(key)) return unstored.get(key);
  return (await inItems("readonly", (items) => items.get(key)).catch(() => null)) ?? null;
}

export async function all(shelf) {
  const start = keyOf(shelf, "");
  const read = (items) => items.getAll(IDBKeyRange.bound(start, `${start}\uffff`));
  const stored = await inItems("readonly", read).catch(() => []);
  const others = [...unstored].filter(([key, item]) => item && key.startsWith(start));
  return [...stored.filter(({ id }) => isStored(shelf, id)), ...others.map(([, item]) => item)];
}

async function writeDurably(edits) {
  const changed = [];
  await inItems("readwrite", (items) => {
    for (const [shelf, id, change] of edits) {
      const key = keyOf(shelf, id);
      items.get(key).onsuccess = ({ target }) => {
        const next = change(unstored.has(key) ? unstored.get(key) : (target.result ?? null));
        if (next === undefined) return;
        changed.push(key);
        if (next) items.put(next, key);
        else items.delete(key);
      };
    }
  });
  for (const key of changed) unstored.delete(key);
  return changed.length > 0;
}

async function writeInMemory(edits) {
  let changed = false;
  for (const [shelf, id, change] of edits) {
    const next = change(await get(shelf, id));
    if (next !== undefined) unstored.set(keyOf(shelf, id), next);
    changed ||= next !== undefined;
  }
  return changed;
}

/**
 * Applies edits `[shelf, id, change]` in order, all or none. `change` gets the item or null, and
 * returns the new item, null to remove it, or undefined to leave it.
 */
export function write(...edits) {
  const turn = writing.then(async () => {
    if (!(await writeDurably(edits).catch(() => writeInMemory(edits)))) return;
    changes.dispatchEvent(new Event("change"));
    otherTabs.postMessage(null);
  });
  writing = turn.catch(() => {});
  return turn;
}

// A text by which two values are compared. Pictures are long, so only their presence counts.
const digest = (value) =>
  JSON.stringify(value, (_, each) => (each?.startsWith?.("data:") ? "picture" : each));

/** The edit that merges `fields(item)` into an item, if it exists and they change it. */
export const merging = (shelf, id, fields) => [
  shelf,
  id,
  (item) => {
    const changed = item && fields(item);
    if (!changed) return undefined;
    const next = { ...item, ...changed };
    return digest(next) === digest(item) ? undefined : next;
  },
];

export const removing = (shelf, id) => [shelf, id, (item) => (item ? null : undefined)];

/** Reads what a screen shows, and draws the screen again whenever that changes. */
export async function watched({ signal, reload }, read) {
  const reading = read();
  onChange(async () => digest(await read()) !== digest(await reading) && reload(), signal);
  return reading;
}

/**
 * Asks the browser not to evict the app's data, which Safari does after a week without a visit.
 * Resolves to whether it agreed.
 */
export const keepForGood = async () => navigator.storage?.persist?.().catch(() => false) ?? false;

export const isKeptForGood = async () =>
  navigator.storage?.persisted?.().catch(() => false) ?? false;

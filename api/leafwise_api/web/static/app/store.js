// What the app keeps on the device, in IndexedDB. Each item has an `id` and lies on a shelf:
//   plants   what was photographed (plants.js)
//   outbox   what the server has yet to confirm (outbox.js)
//   lists    what the server last said (lists.js)

// What the browser would not store (storage forbidden or full) lasts as long as the page.
// Null stands for an item that could not be removed.
const unstored = new Map();
const changes = new EventTarget();
const otherTabs = new BroadcastChannel("leafwise.store");
otherTabs.onmessage = () => changes.dispatchEvent(new Event("change"));

let opening = null;
let writing = Promise.resolve();

const keyOf = (shelf, id) => `${shelf}/${id}`;

function open() {
  opening ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("leafwise.store", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("items");
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onclose = () => (opening = null);
      resolve(request.result);
    };
  });
  return opening;
}

/** Resolves to the result of the request that `work` returns, once all is committed. */
export function transact(database, name, mode, work) {
  const transaction = database.transaction(name, mode);
  const request = work(transaction.objectStore(name));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

const inItems = async (mode, work) => transact(await open(), "items", mode, work);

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

// Pictures are long, and their presence tells enough.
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

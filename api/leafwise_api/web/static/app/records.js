// The leaves photographed on this device, in IndexedDB. A record has:
//   id, at, previews       made once; the id is also the idempotency key
//   state                  "waiting" to be sent, "sent", "done" or "failed"
//   photos, fields         the request; the photos are dropped once it is done
//   key, remote, copies    the key that sent it, its identification, and all it has had
//   result, error, hints, contribution

// What the browser would not store (storage forbidden or full) lasts as long as the page.
const unstored = new Map();
const changes = new EventTarget();
const otherTabs = new BroadcastChannel("leafwise.records");
otherTabs.onmessage = () => changes.dispatchEvent(new Event("change"));

let opening = null;

function open() {
  opening ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("leafwise", 1);
    request.onupgradeneeded = () =>
      request.result.createObjectStore("leaves", { keyPath: "id" }).createIndex("state", "state");
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onclose = () => (opening = null);
      resolve(request.result);
    };
  });
  return opening;
}

async function transact(mode, work) {
  const transaction = (await open()).transaction("leaves", mode);
  const request = work(transaction.objectStore("leaves"));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

function announce() {
  changes.dispatchEvent(new Event("change"));
  otherTabs.postMessage(null);
}

export const onChange = (listener, signal) =>
  changes.addEventListener("change", listener, { signal });

export const isStored = (id) => !unstored.has(id);

export async function get(id) {
  return unstored.get(id) ?? transact("readonly", (store) => store.get(id)).catch(() => null);
}

/** Newest first; with a `state`, only those in it. */
export async function all(state) {
  const stored = await transact("readonly", (store) => store.index("state").getAll(state)).catch(
    () => [],
  );
  const others = [...unstored.values()].filter((record) => !state || record.state === state);
  return [...stored, ...others].sort((a, b) => b.at - a.at);
}

export async function add(record) {
  await transact("readwrite", (store) => store.add(record)).catch(() =>
    unstored.set(record.id, record),
  );
  announce();
}

/** Merges in what `change(record)` returns, atomically. Resolves to whether the record exists. */
export async function update(id, change) {
  let found = unstored.get(id);
  if (found) unstored.set(id, { ...found, ...change(found) });
  else {
    found = await transact("readwrite", (store) => {
      const request = store.get(id);
      request.onsuccess = () =>
        request.result && store.put({ ...request.result, ...change(request.result) });
      return request;
    });
  }
  announce();
  return Boolean(found);
}

export async function remove(id) {
  if (!unstored.delete(id)) await transact("readwrite", (store) => store.delete(id));
  announce();
}

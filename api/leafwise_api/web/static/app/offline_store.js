// The packs on this device, in IndexedDB.
//   packs   by region: the server's listing, with the region's `area`
//   files   by checksum, so that packs and their versions share what is equal
//   parts   by checksum, what has arrived of a download that was cut
// A pack is listed only once all its files are there, so a cut download leaves the old one whole.

const STORES = ["packs", "files", "parts"];

let opening = null;

function open() {
  opening ??= new Promise((resolve, reject) => {
    const request = indexedDB.open("leafwise.packs", 1);
    request.onupgradeneeded = () => STORES.forEach((it) => request.result.createObjectStore(it));
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onclose = () => (opening = null);
      resolve(request.result);
    };
  });
  return opening;
}

/** `work` gets the stores by name, and may return a request. */
async function transact(mode, work) {
  const transaction = (await open()).transaction(STORES, mode);
  const request = work(Object.fromEntries(STORES.map((it) => [it, transaction.objectStore(it)])));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request?.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

export const slugOf = (pack) => pack.region ?? "global";
export const filesOf = (pack) => [...pack.files, ...pack.runtime];

/** Packs change in one tab at a time, or one's tidying could take another's download. */
export const exclusively = (task) => navigator.locks?.request("leafwise.packs", task) ?? task();

export const installed = () => transact("readonly", ({ packs }) => packs.getAll()).catch(() => []);

export const heldFiles = () => transact("readonly", ({ files }) => files.getAllKeys());

export const readFile = (sha256) => transact("readonly", ({ files }) => files.get(sha256));

export const readPart = (sha256) => transact("readonly", ({ parts }) => parts.get(sha256));

export const savePart = (sha256, bytes) =>
  transact("readwrite", ({ parts }) => parts.put(bytes, sha256));

export const dropPart = (sha256) => transact("readwrite", ({ parts }) => parts.delete(sha256));

export const saveFile = (sha256, bytes) =>
  transact("readwrite", ({ files, parts }) => {
    files.put(bytes, sha256);
    parts.delete(sha256);
  });

/** Changes the list of packs, and deletes the files that none needs, in one transaction. */
const changeList = (change) =>
  transact("readwrite", ({ packs, files, parts }) => {
    change(packs);
    parts.clear();
    const [listed, held] = [packs.getAll(), files.getAllKeys()];
    held.onsuccess = () => {
      const needed = new Set(listed.result.flatMap(filesOf).map(({ sha256 }) => sha256));
      held.result.filter((key) => !needed.has(key)).forEach((key) => files.delete(key));
    };
  });

export const switchTo = (pack) => changeList((packs) => packs.put(pack, slugOf(pack)));

export const removePack = (pack) =>
  exclusively(() => changeList((packs) => packs.delete(slugOf(pack))));

export const removeAllPacks = () =>
  exclusively(() => changeList((packs) => packs.clear())).catch(() => {});

// The packs on this device, in IndexedDB.
//   packs   by region: the server's listing, with the region's `area`
//   files   by checksum, so that packs and their versions share what is equal
//   parts   by checksum, what has arrived of a download that was cut
// A pack is listed only once all its files are there, so a cut download leaves the old one whole.

import { keptOpen, openDatabase, transact } from "../sync/database.js";

const database = keptOpen(() =>
  openDatabase("leafwise.packs", (created) => {
    for (const name of ["packs", "files", "parts"]) created.createObjectStore(name);
  }),
);

const read = async (work) => transact(await database(), "readonly", work);
const write = async (work) => transact(await database(), "readwrite", work);

export const slugOf = (pack) => pack.region ?? "global";
export const filesOf = (pack) => [...pack.files, ...pack.runtime];

/** Only one tab changes packs at a time, or its clean-up could delete another's download. */
export const exclusively = (task) => navigator.locks?.request("leafwise.packs", task) ?? task();

export const installed = () => read(({ packs }) => packs.getAll()).catch(() => []);

export const heldFiles = () => read(({ files }) => files.getAllKeys());

export const readFile = (sha256) => read(({ files }) => files.get(sha256));

export const readPart = (sha256) => read(({ parts }) => parts.get(sha256));

export const savePart = (sha256, bytes) => write(({ parts }) => parts.put(bytes, sha256));

export const dropPart = (sha256) => write(({ parts }) => parts.delete(sha256));

export const saveFile = (sha256, bytes) =>
  write(({ files, parts }) => {
    files.put(bytes, sha256);
    parts.delete(sha256);
  });

/** Changes the list of packs, and deletes the files that none needs, in one transaction. */
const changeList = (change) =>
  write(({ packs, files, parts }) => {
    change(packs);
    parts.clear();
    const [listed, held] = [packs.getAll(), files.getAllKeys()];
    held.onsuccess = () => {
      const needed = new Set(listed.result.flatMap(filesOf).map(({ sha256 }) => sha256));
      for (const key of held.result) if (!needed.has(key)) files.delete(key);
    };
  });

export const switchTo = (pack) => changeList((packs) => packs.put(pack, slugOf(pack)));

export const removePack = (pack) =>
  exclusively(() => changeList((packs) => packs.delete(slugOf(pack))));

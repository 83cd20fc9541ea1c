// Bringing the plants on this device into line with the server's history: names that changed,
// credits that were withdrawn, and what another phone has added or deleted.

import * as register from "../register/register.js";
import { contributions, observations } from "../share/sharing.js";
import { refreshList } from "./lists.js";
import * as plants from "./plants.js";
import * as store from "./store.js";

// A longer history is read in full once a day, and otherwise only this far.
const RECENT = 200;
const DAY_MS = 86_400_000;

/** Each upload of a history with its refinements, oldest first. */
function groupedByUpload(items) {
  const byOriginal = new Map();
  for (const item of [...items].reverse()) {
    const original = item.original ?? item.id;
    byOriginal.set(original, [...(byOriginal.get(original) ?? []), item]);
  }
  return [...byOriginal.values()];
}

const isOf = ({ copies, once }, item) =>
  copies?.includes(item.id) || copies?.includes(item.original) || once === item.idempotency_key;

function updated(plant, versions) {
  const unknown = versions.filter(({ id }) => !plant.copies.includes(id));
  const copies = [...plant.copies, ...unknown.map(({ id }) => id)];
  const shown = unknown.at(-1) ?? versions.find(({ id }) => id === plant.remote);
  const automatic = versions.find(({ id }) => id === copies[0])?.photos ?? plant.automatic;
  const outlines = plants.withOutlines(plant, ...versions);
  return shown && { copies, ...plants.showing({ ...plant, copies, automatic, outlines }, shown) };
}

function editsFor(versions, known) {
  const [first] = versions;
  const plant = known.find((each) => isOf(each, first));
  // A plant that has no result yet is left to the outbox, which is fetching it.
  if (plant) return [plants.changing(plant.id, (now) => now.result && updated(now, versions))];
  if (first.original) return []; // its upload lies further back than was read
  const photos = first.photos.map(() => ({}));
  const at = Date.parse(first.created_at);
  const bare = { id: first.id, at, listed: true, photos, copies: [], marks: {} };
  return [
    ["plants", bare.id, (now) => (now ? undefined : { ...bare, ...updated(bare, versions) })],
  ];
}

async function readHistory(sender) {
  const before = await plants.all();
  const { readInFull = 0 } = (await store.get("lists", "history")) ?? {};
  const inFull = before.length <= RECENT || Date.now() - readInFull > DAY_MS;
  const items = inFull
    ? await sender.own("identifications")
    : (await sender.get("identifications", { limit: RECENT })).items;
  const [known, ids] = [await plants.all(), new Set(items.map(({ id }) => id))];
  let missing = before.filter(({ result, remote, gone }) => result && !gone && !ids.has(remote));
  // The list omits what was sent under a key that this device no longer has, so that is not
  // removed.
  if (!inFull || (missing.length && (await sender.get("me/data")).under_other_keys)) missing = [];
  return {
    fields: { readInFull: inFull ? Date.now() : readInFull },
    edits: [
      // A photo that was taken here is the user's own, so only the user removes it.
      ...missing.map(({ id, listed }) =>
        listed ? store.removing("plants", id) : plants.changing(id, plants.goneFromServer),
      ),
      ...groupedByUpload(items.filter(({ status }) => status === "done")).flatMap((versions) =>
        editsFor(versions, known),
      ),
    ],
  };
}

/** Reads all the lists. It never fails: a list that cannot be read gets a `problem`. */
export const catchUp = () =>
  Promise.all([
    refreshList("history", readHistory),
    contributions.refresh(),
    observations.refresh(),
    register.refresh(),
  ]);

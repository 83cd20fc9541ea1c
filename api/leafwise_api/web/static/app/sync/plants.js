// The plants that this person has photographed: having them identified, and deleting them.
//
// A plant is `{id, at, photos}`, each photo as shrink.js makes it; the bytes go once the server
// has answered. It is a `draft`, perhaps of a `tree` of the register, until it is asked about.
// Then it has
//   fields, once       the rest of the request, and its idempotency key
//   asked              how many photos the request has
//   remote, result     the identification that is shown
//   copies, marks      all its identifications, the first one first, and the marks behind each
//   outlines           by identification, the outline in each of its photos
//   automatic          the photos of the first one, with every leaf that was found in them
//   offline            the phone's own answer, until the server's comes
//   listed, gone       it is known only from the server's history; the server no longer has it

import { ApiError, isUnderWay, pictureAddress, sleep } from "../../lib/api.js";
import { t } from "../../lib/language.js";
import { previewOf } from "../identify/shrink.js";
import { api, randomId } from "../session.js";
import * as outbox from "./outbox.js";
import * as store from "./store.js";

export const get = (id) => store.get("plants", id);

/** Newest first. */
export const all = async () => (await store.all("plants")).sort((a, b) => b.at - a.at);

export const changing = (id, fields) => store.merging("plants", id, fields);

export const change = (id, fields) => store.write(changing(id, fields));

export const identifying = (id) => `identify-${id}`;
export const deleting = (id) => `delete-${id}`;

/** "deleting", "done", "failed", "sent" or "waiting", and the task that it waits for, if any. */
export function progress({ id, result, remote }, tasks) {
  const find = (wanted) => tasks.find((task) => task.id === wanted);
  if (find(deleting(id))) return { state: "deleting", task: find(deleting(id)) };
  if (result) return { state: "done" };
  const task = find(identifying(id));
  return { state: task?.refused ? "failed" : remote ? "sent" : "waiting", task };
}

export const withOutlines = ({ outlines }, ...results) => ({
  ...outlines,
  ...Object.fromEntries(
    results.map(({ id, photos }) => [id, photos.map(({ outline }) => outline)]),
  ),
});

/** The fields of a plant that show one of its identifications. */
export const showing = (plant, result) => ({
  remote: result.id,
  result,
  outlines: withOutlines(plant, result),
  automatic: result.id === plant.copies[0] ? result.photos : plant.automatic,
  photos: plant.photos.map((photo) => ({ ...photo, bytes: null })),
  offline: null,
  gone: false,
});

/** A plant that the server no longer has. Its reference pictures go, as they may be withdrawn. */
export const goneFromServer = ({ result }) => ({
  gone: true,
  result: {
    ...result,
    photos: result.photos.map((photo) => ({ ...photo, url: null })),
    results: result.results.map((each) => ({ ...each, similar: [] })),
  },
});

/** The server's working copy stands in for a photo that the browser could not decode. */
async function fillPreviews({ id, photos }, result) {
  for (const [at, { url }] of result.photos.entries()) {
    if (photos[at]?.preview || !url) continue;
    const preview = await previewOf(pictureAddress(url)).catch(() => null);
    await change(id, ({ photos: now }) => ({
      photos: now.map((photo, position) => (position === at ? { ...photo, preview } : photo)),
    }));
  }
}

/** Reads the result again: its names and credits change, and its links expire. */
export async function refresh(plant) {
  const { id, remote } = plant;
  try {
    const result = await api().get(`identifications/${remote}`);
    await change(id, (now) => now.remote === remote && showing(now, result));
    await fillPreviews(plant, result);
  } catch (error) {
    if (error.code === "not_found") await change(id, goneFromServer);
  }
}

function formOf({ photos, fields }) {
  const form = new FormData();
  for (const { bytes, type } of photos) form.append("photo", new Blob([bytes], { type }), "photo");
  if (photos.some(({ organ }) => organ))
    for (const { organ } of photos) form.append("organ", organ ?? "auto");
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  return form;
}

// The request never changes under one idempotency key, so the server makes one identification.
outbox.define("identify", {
  title: () => t("Identify a plant"),
  place: ({ data }) => `#/leaf/${data.plant}`,
  async perform({ data }, sender) {
    const plant = await get(data.plant);
    if (!plant || plant.result) return;
    const unlessResent = (fields) =>
      change(plant.id, (now) => now.once === plant.once && fields(now));
    if (!plant.remote) {
      const { id } = await sender.post("identifications", formOf(plant), plant.once);
      await unlessResent(() => ({ remote: id, copies: [id] }));
      return outbox.UNDER_WAY;
    }
    const result = await sender.get(`identifications/${plant.remote}`, { wait: 5 });
    if (isUnderWay(result)) return sleep(1).then(() => outbox.UNDER_WAY);
    if (result.error) throw new ApiError(422, result.error);
    await unlessResent((now) => showing(now, result));
    await fillPreviews(plant, result);
  },
});

/** Deletes an upload, whether or not it has arrived. If it comes later, the server refuses it. */
export const deleteUpload = (sender, once) =>
  sender.delete("identifications", { idempotency_key: once });

outbox.define("delete", {
  title: ({ data }) => (data.plant ? t("Delete a plant") : t("Delete an upload that failed")),
  async perform({ data: { plant, once, copies } }, sender) {
    if (once) await deleteUpload(sender, once);
    for (const copy of copies) await sender.remove(`identifications/${copy}`);
    if (!plant) return;
    await store.write(store.removing("plants", plant));
    return t("Deleted.");
  },
});

/** Asks about a draft, or anew about a plant that failed. The failed upload is deleted. */
export async function ask(id, fields) {
  const { once, copies, draft, at } = await get(id);
  const fresh = { fields, once: randomId(), remote: null, copies: [], marks: {}, offline: null };
  const failed = { kind: "delete", data: { once, copies } };
  const task = { kind: "identify", data: { plant: id }, tried: false };
  await outbox.add(
    changing(id, ({ photos }) => ({
      ...fresh,
      asked: photos.length,
      draft: false,
      at: draft ? Date.now() : at,
    })),
    outbox.putting(identifying(id), () => task),
    outbox.putting(deleting(once), () => (once ? failed : undefined)),
  );
}

const isUnsent = (task, id) => task?.data.plant === id && !task.data.remote && !task.tried;

/** Whether a record or a contribution of this plant would be lost with it. */
export const hasUnsentShare = (id, tasks) =>
  tasks.some((task) => task.kind !== "identify" && isUnsent(task, id));

/** Resolves to true if it never left the device, and so is gone at once. */
export async function remove(id) {
  const { once, copies } = await get(id);
  const others = (await outbox.all()).filter((task) => task.id !== identifying(id));
  const task = { kind: "delete", data: { plant: id, once, copies } };
  let unsent = false;
  const dropUpload = (upload) => {
    unsent = isUnsent(upload, id);
    return null;
  };
  await outbox.add(
    ["outbox", identifying(id), dropUpload],
    ...others.map((each) => ["outbox", each.id, (now) => (isUnsent(now, id) ? null : undefined)]),
    ["plants", id, () => (unsent ? null : undefined)],
    outbox.putting(deleting(id), () => (unsent ? undefined : task)),
  );
  return unsent;
}

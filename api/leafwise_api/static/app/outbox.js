// Every photo is stored first and sent from here, so that being offline is no special case.
// A record's id is its idempotency key and its bytes never change: however often it is sent,
// from however many tabs, the server makes one identification.

import { isUnderWay } from "../lib/api.js";
import { load, save } from "../lib/saved.js";
import * as records from "./records.js";
import { account, api, randomId } from "./session.js";

const FIRST_PAUSE_SECONDS = 2;
const LONGEST_PAUSE_SECONDS = 60;

let running = false;
let wanted = false;
let timer;
let pause = FIRST_PAUSE_SECONDS;

/** `photos` are from shrink.js. Resolves to the record's id. */
export async function enqueue(photos, fields) {
  const id = randomId();
  await records.add({
    id,
    at: Date.now(),
    state: "waiting",
    photos: photos.map(({ bytes, type }) => ({ bytes, type })),
    previews: photos.map(({ preview }) => preview),
    fields,
    copies: [],
    hints: {},
  });
  flush();
  return id;
}

/** Deletes a leaf's photos and results on the server, and then here. */
export async function discard(id) {
  const record = await records.get(id);
  for (const copy of record?.copies ?? []) {
    await api(record.key)
      .delete(`identifications/${copy}`)
      .catch((error) => {
        if (![401, 404].includes(error.status)) throw error;
      });
  }
  await records.remove(id);
}

// The lock only spares a second tab the upload. Plain http has no locks, and needs none.
const exclusively = (name, work) => navigator.locks?.request(name, work) ?? work();

async function send(id) {
  const record = await records.get(id);
  if (record?.state !== "waiting") return;
  const body = new FormData();
  for (const { bytes, type } of record.photos)
    body.append("photo", new Blob([bytes], { type }), "photo");
  for (const [name, value] of Object.entries(record.fields)) body.append(name, value);
  const sender = api();
  const { id: remote } = await sender.post("identifications", body, id);
  const sent = { state: "sent", key: sender.key, remote, copies: [remote], error: null };
  const stillWanted = await records.update(id, ({ state }) => state === "waiting" && sent);
  if (!stillWanted) await sender.delete(`identifications/${remote}`);
}

async function collect({ id, key, remote }) {
  const result = await api(key).get(`identifications/${remote}`, { wait: 5 });
  if (isUnderWay(result)) return;
  const outcome = result.error
    ? { state: "failed", error: result.error }
    : { state: "done", result, photos: null, error: null };
  await records.update(id, ({ state }) => state === "sent" && outcome);
}

/** A refusal ends one record. What may pass stops the round, to be tried again. */
async function attempt(record, step) {
  try {
    await step();
  } catch (error) {
    const final = error.status && !error.passing && !(error.status === 401 && !record.key);
    const noted = {
      error: { code: error.code, detail: error.message },
      ...(final && { state: "failed" }),
    };
    await records.update(record.id, ({ state }) => state === record.state && noted);
    if (!final) throw error;
  }
}

const inState = async (state) =>
  (await records.all()).filter((each) => each.state === state).reverse();

/** Resolves to whether results are still to come. */
async function round() {
  for (const record of await inState("waiting")) {
    await attempt(record, () => exclusively(`leafwise.${record.id}`, () => send(record.id)));
  }
  for (const record of await inState("sent")) {
    if (!wanted) await attempt(record, () => collect(record));
  }
  return (await inState("sent")).length > 0;
}

function flushIn(seconds) {
  clearTimeout(timer);
  timer = setTimeout(flush, seconds * 1000);
}

/** Sends what waits and collects results. It may be called at any time. */
export async function flush() {
  wanted = true;
  if (running || !account()) return;
  // Saved, so that neither a reload nor another tab cuts a Retry-After short.
  const rest = ((load("resting_until") ?? 0) - Date.now()) / 1000;
  if (rest > 0) return flushIn(rest);
  [running, wanted] = [true, false];
  try {
    if (await round()) flushIn(1);
    pause = FIRST_PAUSE_SECONDS;
  } catch (error) {
    if (error.retryAfter) save("resting_until", Date.now() + error.retryAfter * 1000);
    flushIn(error.retryAfter || pause);
    pause = Math.min(2 * pause, LONGEST_PAUSE_SECONDS);
  }
  running = false;
  if (wanted) flush();
}

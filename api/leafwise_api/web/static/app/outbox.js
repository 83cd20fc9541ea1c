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

/** `photos` are from shrink.js, each perhaps with an `organ`. Resolves to the record's id. */
export async function enqueue(photos, fields) {
  const id = randomId();
  await records.add({
    id,
    at: Date.now(),
    state: "waiting",
    photos: photos.map(({ bytes, type, organ }) => ({ bytes, type, organ })),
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
const exclusively = (name, task) => navigator.locks?.request(name, task) ?? task();

async function send(id) {
  const record = await records.get(id);
  if (record?.state !== "waiting") return;
  const body = new FormData();
  for (const { bytes, type } of record.photos)
    body.append("photo", new Blob([bytes], { type }), "photo");
  if (record.photos.some(({ organ }) => organ))
    for (const { organ } of record.photos) body.append("organ", organ ?? "auto");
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

const inState = async (state) => (await records.all(state)).reverse();

const described = ({ code, message }) => ({ code, detail: message });

/** A refusal ends one record. Resolves to the error, if another try may succeed. */
async function attempt(record, step) {
  try {
    await step();
  } catch (error) {
    const needsKey = error.status === 401 && record.state === "waiting";
    if (!error.status || error.passing || needsKey) return error;
    await records.update(
      record.id,
      ({ state }) => state === record.state && { state: "failed", error: described(error) },
    );
  }
}

/** Resolves to what kept a record from moving on, if anything. */
async function round() {
  const steps = {
    waiting: ({ id }) => exclusively(`leafwise.${id}`, () => send(id)),
    // A new photo goes before older results.
    sent: (record) => wanted || collect(record),
  };
  let obstacle;
  for (const [state, step] of Object.entries(steps)) {
    for (const record of await inState(state)) {
      obstacle = (await attempt(record, () => step(record))) ?? obstacle;
      // The server failing on one photo must not hold up the others. All else would stop them too.
      if (obstacle && obstacle.status !== 500) return obstacle;
    }
  }
  return obstacle;
}

/** Notes on every unfinished record why it has to wait. */
async function explain(error) {
  for (const record of [...(await inState("waiting")), ...(await inState("sent"))]) {
    if (record.error?.detail === error.detail) continue;
    await records.update(record.id, ({ state }) => state === record.state && { error });
  }
}

function flushIn(seconds) {
  clearTimeout(timer);
  timer = setTimeout(flush, seconds * 1000);
}

async function work() {
  // Saved, so that neither a reload nor another tab cuts a Retry-After short.
  const rest = load("rest");
  if (rest?.until > Date.now()) {
    flushIn((rest.until - Date.now()) / 1000);
    return explain(rest.error);
  }
  const obstacle = await round();
  if (!obstacle) {
    pause = FIRST_PAUSE_SECONDS;
    if ((await inState("sent")).length) flushIn(1);
    return;
  }
  const [error, asked] = [described(obstacle), obstacle.retryAfter];
  if (asked) save("rest", { until: Date.now() + asked * 1000, error });
  flushIn(asked || pause);
  pause = Math.min(2 * pause, LONGEST_PAUSE_SECONDS);
  await explain(error);
}

/** Sends what waits and collects results. It may be called at any time. */
export async function flush() {
  wanted = true;
  if (running || !account()) return;
  [running, wanted] = [true, false];
  await work().finally(() => (running = false));
  if (wanted) flush();
}

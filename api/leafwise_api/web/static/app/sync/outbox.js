// The one queue of all that the server has yet to confirm. Every change is stored first and sent
// from here, so that being offline is no special case, and only this module says that one is done.
//
// A task is `{id, kind, at, data}`, where `data` is what its kind needs, and has
//   revision   raised when the user changes it, so that a reply to the older one does not end it
//   tried      whether a request may have reached the server
//   polling    whether it only waits for the server to finish
//   error      why it had to wait; with `refused`, why the server will not do it

import { sleep } from "../../lib/api.js";
import { load, save } from "../../lib/saved.js";
import { toast } from "../../lib/toast.js";
import { account, api, randomId } from "../session.js";
import * as store from "./store.js";

const FIRST_PAUSE_SECONDS = 2;
const LONGEST_PAUSE_SECONDS = 60;
const PATIENCE_MS = 4000;

/** What `perform` returns if the server is still at work. */
export const UNDER_WAY = Symbol("under way");

const kinds = new Map();
let running = false;
let wanted = false;
let timer;
let pause = FIRST_PAUSE_SECONDS;

/**
 * `perform(task, api, note)` must be safe to repeat, from any tab. It returns what to tell the
 * user, if anything; `note(fields)` saves its progress in the task's data. `title(task)` names it.
 * It is held back while the upload `after(task)` is there. `place(task)` is the screen on which a
 * refused one can be mended.
 */
export const define = (
  kind,
  { title, perform, after = (_task) => null, place = (_task) => null },
) => kinds.set(kind, { title, perform, after, place });

export const get = (id) => store.get("outbox", id);

/** Oldest first. One that `isHeld` by an upload shares that upload's fate. */
export async function all() {
  const tasks = (await store.all("outbox")).sort((a, b) => a.at - b.at);
  return tasks.map((task) => {
    const upload = tasks.find(({ id }) => id === kinds.get(task.kind)?.after(task));
    if (!upload) return task;
    const { refused, error } = upload;
    return { ...task, isHeld: true, refused, error: refused ? { code: "photo_refused" } : error };
  });
}

async function isHeld(task) {
  const upload = kinds.get(task.kind).after(task);
  return Boolean(upload && (await get(upload)));
}

export const titleOf = (task) => kinds.get(task.kind)?.title(task);

export const placeOf = (task) => kinds.get(task.kind)?.place(task);

/** The store's edit that adds or changes a task. `change` gets the present one, or null. */
export const putting = (id, change) => [
  "outbox",
  id,
  (old) => {
    const next = change(old);
    const fresh = { revision: randomId(), error: null, refused: false, polling: false };
    return next && { id, at: Date.now(), ...old, ...next, ...fresh };
  },
];

export const dropping = (id) => store.removing("outbox", id);

/** Stores a task along with the edits that belong to it, and sets about it. */
export async function add(...edits) {
  await store.write(...edits);
  flush();
}

export const retry = (id) => add(putting(id, (task) => task ?? undefined));

/**
 * Waits a few seconds for the task to end. Resolves to the task if it is still there, else to null.
 */
export async function outcome(id) {
  const done = new AbortController();
  await new Promise((resolve) => {
    const look = async () => {
      const task = await get(id);
      if (!task || task.error || (await isHeld(task))) resolve();
    };
    setTimeout(resolve, PATIENCE_MS);
    store.onChange(look, done.signal);
    look();
  });
  done.abort();
  return get(id);
}

/** Calls `read`, and again if a task was confirmed meanwhile, since the reply may then be stale. */
export async function readWhenQuiet(read) {
  for (;;) {
    const before = load("confirmed");
    const reply = await read();
    if (load("confirmed") === before) return reply;
    await sleep(1);
  }
}

/** What is stored of an error. It is put into words when it is shown, in the language of then. */
export const described = ({ status, code, photo, detail, message }) => ({
  status,
  code,
  photo,
  detail: detail ?? message,
});

// The lock only saves a second tab from repeating a request. Without it, on plain http, the
// idempotency key keeps the repeat harmless.
const exclusively = (name, work) => navigator.locks?.request(name, work) ?? work();

/** Takes a task one step on. Resolves to the error, if another try may succeed. */
async function attempt(id) {
  let task = await get(id);
  const kind = kinds.get(task?.kind);
  if (!kind || task.refused || (await isHeld(task))) return;
  const edit = (fields) => store.write(store.merging("outbox", id, fields));
  // The task is read again in the write that marks it as tried, since the user may just have
  // changed or dropped it.
  task = null;
  await edit((now) => {
    task = now;
    return { tried: true };
  });
  if (!task) return;
  const isSame = (now) => now?.revision === task.revision;
  const note = (fields) => edit(({ data }) => ({ data: { ...data, ...fields } }));
  const wasOffline = !navigator.onLine;
  try {
    const news = await kind.perform(task, api(), note);
    if (news === UNDER_WAY)
      return await edit((now) => isSame(now) && { polling: true, error: null });
    let ended = false;
    save("confirmed", randomId());
    await store.write([
      "outbox",
      id,
      (now) => {
        ended = isSame(now);
        return ended ? null : undefined;
      },
    ]);
    if (ended && news) toast(news);
    wanted = true; // others may have waited for it
  } catch (error) {
    if (error.status === 0 && wasOffline && !navigator.onLine && !task.tried)
      await edit(() => ({ tried: false }));
    if (!error.status || error.isTemporary || error.status === 401) return error;
    await edit((now) => isSame(now) && { refused: true, error: described(error) });
  }
}

const unrefused = async () => (await all()).filter((task) => !task.refused && !task.isHeld);

/** Notes on tasks why they have to wait. */
const explain = (tasks, error) =>
  store.write(
    ...tasks.map(({ id }) => store.merging("outbox", id, ({ refused }) => !refused && { error })),
  );

/** Resolves to what kept a task from moving on, if anything. */
async function round() {
  // Unsent tasks go before those that only wait for a result.
  const tasks = (await unrefused()).sort((a, b) => a.polling - b.polling);
  let obstacle;
  for (const task of tasks) {
    if (task.polling && wanted) break;
    const error = await exclusively(`leafwise.${task.id}`, () => attempt(task.id));
    if (!error) continue;
    obstacle = error;
    // A 500 or a fault of the app concerns this task alone. Any other error would stop the rest
    // too.
    const isAlone = error.status === 500 || error.status === undefined;
    await explain(isAlone ? [task] : await unrefused(), described(error));
    if (!isAlone) break;
  }
  return obstacle;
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
    return explain(await unrefused(), rest.error);
  }
  const obstacle = await round();
  if (!obstacle) {
    pause = FIRST_PAUSE_SECONDS;
    if ((await unrefused()).some(({ polling }) => polling)) flushIn(0.2);
    return;
  }
  const asked = obstacle.retryAfter;
  if (asked) save("rest", { until: Date.now() + asked * 1000, error: described(obstacle) });
  flushIn(asked || pause);
  pause = Math.min(2 * pause, LONGEST_PAUSE_SECONDS);
}

/** Works through the tasks. It may be called at any time. */
export async function flush() {
  wanted = true;
  if (running || !account()) return;
  [running, wanted] = [true, false];
  await work().finally(() => (running = false));
  if (wanted) flush();
}

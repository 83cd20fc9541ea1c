// Asking again with marks on the photos. `marks` is `{photo: [mark]}`, as lib/marks.js has them.
// The server keeps every identification, so going back to earlier marks, or to none, costs nothing.

import { ApiError } from "../../lib/api.js";
import { hintOf } from "../../lib/marks.js";
import { api, randomId } from "../session.js";
import * as plants from "../sync/plants.js";

const isSame = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** The marks that an identification was made with; undefined if another phone made it. */
const marksBehind = (plant, copy) => (copy === plant.copies[0] ? {} : plant.marks[copy]);

export const marksOn = (plant, at) => marksBehind(plant, plant.remote)?.[at] ?? [];

export const isMarked = (plant, at) =>
  !marksBehind(plant, plant.remote) || marksOn(plant, at).length > 0;

/** The identification that has the most of the wanted marks, and no others. */
const nearest = (plant, wanted) =>
  plant.copies
    .map((copy) => [copy, marksBehind(plant, copy)])
    .filter(([, had]) => had && Object.keys(had).every((at) => isSame(had[at], wanted[at])))
    .sort(([, a], [, b]) => Object.keys(b).length - Object.keys(a).length)[0];

// Each request keeps its idempotency key, so that trying it again makes no second identification.
const idempotencyKeys = new Map();

/** Puts `marks` in place of those on one photo. With none, it gets its automatic outline back. */
export async function applyMarks(plant, photo, marks, signal) {
  const sender = api();
  const wanted = { ...marksBehind(plant, plant.remote), [photo]: marks };
  if (!marks.length) delete wanted[photo];
  let [copy, had] = nearest(plant, wanted);
  let result;
  const made = {};
  for (const at of Object.keys(wanted).filter((at) => !(at in had))) {
    const [path, hint] = [`identifications/${copy}/refine`, { photo: +at, ...hintOf(wanted[at]) }];
    const request = JSON.stringify([path, hint]);
    if (!idempotencyKeys.has(request)) idempotencyKeys.set(request, randomId());
    ({ id: copy } = await sender.post(path, { hint }, idempotencyKeys.get(request)));
    result = await sender.settled(`identifications/${copy}`, signal);
    if (result.error) throw new ApiError(422, result.error);
    made[copy] = had = { ...had, [at]: wanted[at] };
  }
  result ??= await sender.get(`identifications/${copy}`);
  // The plant is saved last, because saving redraws the screen, which aborts `signal`.
  await plants.change(plant.id, (now) => ({
    copies: [...new Set([...now.copies, ...Object.keys(made)])],
    marks: { ...now.marks, ...made },
    ...plants.showing(now, result),
  }));
}

// The phone's own answer, for a plant that the server is slow to name or cannot be asked about.

import { sleep } from "../lib/api.js";
import { answerOffline } from "./offline_answers.js";
import * as plants from "./plants.js";

const PATIENCE_SECONDS = 5;

const underWay = new Set();

/** Does nothing where there is no pack, or the phone cannot run it. The plant stays queued. */
export async function answerHereMeanwhile({ id }, isHeldUp) {
  if (!isHeldUp) await sleep(PATIENCE_SECONDS);
  const plant = await plants.get(id);
  if (!plant || plant.result || plant.offline || underWay.has(id)) return;
  underWay.add(id);
  const answer = await answerOffline(plant.photos, plant.fields).finally(() => underWay.delete(id));
  if (!answer) return;
  const photos = plant.photos.map(({ width = 1, height = 1, organ }, at) => ({
    ...answer.photos[at],
    ...{ width, height, organ },
  }));
  const offline = { ...answer, photos };
  await plants.change(id, (now) => !now.result && now.once === plant.once && { offline });
}

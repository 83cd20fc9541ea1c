// One photographed plant, in whatever state it is: waiting, under way, failed or identified.

import { sleep } from "../../lib/api.js";
import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button, form } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { toast } from "../../lib/toast.js";
import { blank, link, notice } from "../../lib/widgets.js";
import { photoTiles } from "../identify/draft.js";
import { chosenOptions, optionFields } from "../identify/options.js";
import { answerHereMeanwhile } from "../offline/answers.js";
import { readShared, sharedNotices } from "../share/shared_notices.js";
import { contributions } from "../share/sharing.js";
import * as outbox from "../sync/outbox.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { cause } from "../sync/waiting.js";
import { preview } from "./plant_picture.js";
import { result, showsNoPlant } from "./result.js";

const REFRESH_PATIENCE_SECONDS = 2;
// These replace the server's messages, which are written for programmers.
const FAILURES = {
  unknown_region: "The region that you chose has been removed. Choose another.",
  not_found: "The server no longer has these photos.",
};

const notOnDevice = () =>
  blank(
    {
      symbol: "leaf",
      title: "This plant is not on this device",
      text: "It may have been deleted.",
      level: "h1",
    },
    link("#/", "Identify a plant", ".primary"),
  );

const noPlant = ({ id }) =>
  blank(
    {
      symbol: "alert",
      title: "This does not look like a plant",
      text: "So it can be neither recorded nor contributed.",
      level: "h1",
    },
    link(`#/leaf/${id}`, "See the result", ".primary"),
  );

async function refresh(id) {
  const plant = await plants.get(id);
  if (!plant?.result) return;
  await plants.refresh(plant);
  const contribution = (await plants.get(id))?.result.contribution;
  if (contribution) await contributions.refreshOne(contribution.id);
}

/** Offline, or on a slow line, the stored result is shown instead. */
const refreshBriefly = (id) => Promise.race([refresh(id), sleep(REFRESH_PATIENCE_SECONDS)]);

async function read(id) {
  const plant = await plants.get(id);
  if (!plant || plant.draft) return {};
  const { state, task } = plants.progress(plant, await outbox.all());
  const shared = (await readShared())(plant);
  return { plant, state, shared, task: task && { error: task.error, refused: task.refused } };
}

/**
 * Gives `screen` the plant in the address. If it `shares` the plant, a photo of no plant is
 * refused.
 */
export const withPlant =
  (screen, { needsResult = true, shares = false } = {}) =>
  async (context) => {
    await refreshBriefly(context.params.id);
    const { plant, state, shared } = await read(context.params.id);
    const fits = needsResult ? state === "done" : plant && state !== "deleting";
    if (!fits) return notOnDevice();
    if (shares && showsNoPlant(plant.result)) return noPlant(plant);
    return screen(plant, { ...context, shared });
  };

function deleter({ plant: { id }, shared }) {
  const remove = async () => {
    const stays = Object.values(shared).some((item) => item && !item.task);
    const text = [
      "The photos and the result go from this device and from the server.",
      plants.hasUnsentShare(id, await outbox.all()) &&
        " The record or contribution that waits to be sent goes with them.",
      stays && " What you have recorded or contributed stays until you withdraw it.",
    ];
    const submit = async () => {
      if (await plants.remove(id)) toast("Deleted. It had not been sent.");
      else if (await outbox.outcome(plants.deleting(id)))
        toast("Not deleted yet. Leafwise keeps trying until the server confirms it.");
      go("/history", { replace: true });
    };
    await confirmFirst("Delete this identification?", text, "Delete", submit);
  };
  return button("Delete", remove, ".quiet.danger", "trash");
}

const another = () => link("#/", "Another plant", ".primary", "camera");

function failed(shown, { reload }) {
  const { plant, task } = shown;
  const submit = async () => plants.ask(plant.id, await chosenOptions());
  return h(
    "div.stack.narrow",
    h("h1", "This could not be identified"),
    h("div", { role: "alert" }, notice("bad", FAILURES[task.error.code] ?? task.error.detail)),
    h("div.stage", photoTiles(plant, plant.photos.length > 1 && reload)),
    sharedNotices(shown.shared),
    form({ label: "Send again", style: ".primary.wide", submit }, optionFields()),
    h("div.spread", link("#/", "Another plant", "", "camera"), deleter(shown)),
  );
}

const pending = ({ photos }, style, title, text, ...rest) =>
  h(
    `div.blank.unfinished${style}`,
    h("div.scanned", preview(photos[0].preview, "Your photo")),
    h("h1", title),
    h("p", { role: "status" }, text),
    rest,
  );

const beingDeleted = ({ plant, task }) =>
  pending(
    plant,
    "",
    "Not deleted yet",
    `${cause(task)} The server may still have these photos.`,
    h("div.actions", link("#/waiting", "See what waits", ".primary")),
  );

function unfinished(shown) {
  const { plant, state, task, shared } = shown;
  const record =
    !shared.observation && link(`#/leaf/${plant.id}/record`, "Record this tree", "", "pin");
  if (!task?.error) {
    const text = state === "waiting" ? "Sending your photo…" : "Looking for its species…";
    const actions = h("div.actions", record, deleter(shown));
    return pending(plant, ".working", "Identifying", text, sharedNotices(shared), actions);
  }
  const promise = state === "waiting" ? "It will be sent" : "Its result will be fetched";
  return pending(
    plant,
    "",
    "Saved for later",
    `${cause(task)} ${promise} as soon as that is possible, while Leafwise is open.`,
    !store.isStored("plants", plant.id) &&
      notice("warn", "This browser cannot store it, so keep this page open."),
    sharedNotices(shared),
    h("div.actions", another(), record, button("Try now", outbox.flush), deleter(shown)),
  );
}

export async function onePlant(context) {
  const { params, signal, isRedraw } = context;
  if (!isRedraw) await refreshBriefly(params.id);
  const shown = await store.watched(context, () => read(params.id));
  const { plant, state } = shown;
  if (!plant) return notOnDevice();
  if (state === "deleting") return beingDeleted(shown);
  if (state === "failed") return failed(shown, context);
  if (state === "done") return result(shown, deleter(shown), signal);
  if (plant.offline)
    return result({ ...shown, plant: { ...plant, result: plant.offline } }, deleter(shown), signal);
  answerHereMeanwhile(plant, Boolean(shown.task?.error));
  return unfinished(shown);
}

// One photographed plant, in whatever state it is: waiting, under way, failed or identified.

import { sleep } from "../../lib/api.js";
import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { button, form } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { go } from "../../lib/router.js";
import { toast } from "../../lib/toast.js";
import { blank, link, notice } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import { photoTiles } from "../identify/draft.js";
import { chosenOptions, optionFields } from "../identify/options.js";
import { answerHereMeanwhile } from "../offline/answers.js";
import { canShare } from "../session.js";
import { readShared, sharedNotices } from "../share/shared_notices.js";
import { contributions } from "../share/sharing.js";
import * as outbox from "../sync/outbox.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { cause } from "../sync/waiting.js";
import { preview } from "./plant_picture.js";
import { result, showsNoPlant } from "./result.js";

const REFRESH_PATIENCE_SECONDS = 2;

const notOnDevice = () =>
  blank(
    {
      symbol: "leaf",
      title: t("This plant is not on this device"),
      text: t("It may have been deleted."),
      level: "h1",
    },
    link("#/", t("Identify a plant"), ".primary"),
  );

const noPlant = ({ id }) =>
  blank(
    {
      symbol: "alert",
      title: t("This does not look like a plant"),
      text: t("So it can be neither recorded nor contributed."),
      level: "h1",
    },
    link(`#/leaf/${id}`, t("See the result"), ".primary"),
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
    const text = [
      t("The photos and the result go from this device and from the server."),
      plants.hasUnsentShare(id, await outbox.all()) &&
        t("The record or contribution that waits to be sent goes with them."),
      shared.stays && t("What you have recorded or contributed stays until you withdraw it."),
    ]
      .filter(Boolean)
      .join(" ");
    const submit = async () => {
      if (await plants.remove(id)) toast(t("Deleted. It had not been sent."));
      else if (await outbox.outcome(plants.deleting(id)))
        toast(t("Not deleted yet. Leafwise keeps trying until the server confirms it."));
      go("/history", { replace: true });
    };
    await confirmFirst(t("Delete this identification?"), text, t("Delete"), submit);
  };
  return button(t("Delete"), remove, ".quiet.danger", "trash");
}

const another = () => link("#/", t("Another plant"), ".primary", "camera");

function failed(shown, { reload }) {
  const { plant, task } = shown;
  // Once a photo has been taken out, the number would point at another.
  const [reason, at] = [explain(task.error), task.error.photo ?? null];
  const problem =
    at === null || plant.photos.length !== plant.asked
      ? reason
      : t("Photo {number} of {total}: {reason}", { number: at + 1, total: plant.asked, reason });
  const submit = async () => plants.ask(plant.id, await chosenOptions(plant.photos));
  return h(
    "div.stack.narrow",
    h("h1", t("This could not be identified")),
    h("div", { role: "alert" }, notice("bad", problem)),
    h("div.stage", photoTiles(plant, plant.photos.length > 1 && reload)),
    sharedNotices(shown.shared),
    form({ label: t("Send again"), style: ".primary.wide", submit }, optionFields()),
    h("div.spread", link("#/", t("Another plant"), "", "camera"), deleter(shown)),
  );
}

const pending = ({ photos }, style, title, text, ...rest) =>
  h(
    `div.blank.unfinished${style}`,
    h("div.scanned", preview(photos[0].preview, t("Your photo"))),
    h("h1", title),
    h("p", { role: "status" }, text),
    rest,
  );

const beingDeleted = ({ plant, task }) =>
  pending(
    plant,
    "",
    t("Not deleted yet"),
    [cause(task), " ", t("The server may still have these photos.")],
    h("div.actions", link("#/waiting", t("See what waits"), ".primary")),
  );

function unfinished(shown) {
  const { plant, state, task, shared } = shown;
  const record =
    canShare() &&
    !shared.observation &&
    link(`#/leaf/${plant.id}/record`, t("Record this tree"), "", "pin");
  if (!task?.error) {
    const text = state === "waiting" ? t("Sending your photo…") : t("Looking for its species…");
    const actions = h("div.actions", record, deleter(shown));
    return pending(plant, ".working", t("Identifying"), text, sharedNotices(shared), actions);
  }
  const promise =
    state === "waiting"
      ? t("It will be sent as soon as that is possible, while Leafwise is open.")
      : t("Its result will be fetched as soon as that is possible, while Leafwise is open.");
  return pending(
    plant,
    "",
    t("Saved for later"),
    `${cause(task)} ${promise}`,
    !store.isStored("plants", plant.id) &&
      notice("warn", t("This browser cannot store it, so keep this page open.")),
    sharedNotices(shared),
    h("div.actions", another(), record, button(t("Try now"), outbox.flush), deleter(shown)),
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

// What has become of the things that were shared from a plant.

import { h } from "../../lib/dom.js";
import { latin } from "../../lib/format.js";
import { rich, t } from "../../lib/language.js";
import { badge, notice } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import { isSameLeaf } from "../result/leaf_geometry.js";
import { contributions, isFrom, nameOf, observations } from "./sharing.js";

const isLive = ({ status, task }) => status !== "withdrawn" && !task?.withdrawn;

const stands = (item) => item && item.status !== "rejected" && !item.task?.refused;

/** Whether it is of the leaf that the plant now shows, perhaps under an earlier outline. */
function isOfShownLeaf({ result, copies, outlines }, { identification: id }) {
  if (!result || !copies.includes(id)) return false;
  return (
    id === result.id ||
    result.photos.every(({ outline }, at) => isSameLeaf(outline, outlines?.[id]?.[at] ?? []))
  );
}

/**
 * Resolves to a function that gives a plant's latest `contribution` and `observation`, and whether
 * the server has anything of it that `stays` when the plant is deleted.
 */
export async function readShared() {
  const [given, recorded] = (await Promise.all([contributions.read(), observations.read()])).map(
    ({ items }) => items.filter(isLive),
  );
  return (plant) => {
    // Another leaf of the same photo is a contribution of its own.
    const ofLeaf = given.filter((item) => isOfShownLeaf(plant, item));
    return {
      contribution: ofLeaf.find(stands) ?? ofLeaf[0],
      observation: recorded.find(isFrom(plant)),
      stays: [...given, ...recorded].some((item) => item.status && isFrom(plant)(item)),
    };
  };
}

/** The species as the user, or an admin after them, has named it, and where that was. */
export function chosenName({ contribution, observation }) {
  if (stands(observation) && nameOf(observation)) return [nameOf(observation), t("Your record")];
  return stands(contribution) && [nameOf(contribution), t("Your contribution")];
}

export const rejectedName = ({ contribution, observation }) =>
  nameOf([observation, contribution].find((item) => item?.status === "rejected") ?? {});

/** Why a contribution was rejected. Without a code, it is in the reviewer's own words. */
export function rejection({ reason_code: code, reason }) {
  const duplicate = t("This is a duplicate: the very same photo has been added or sent before.");
  const texts = {
    duplicate,
    added_since: duplicate,
    no_leaf: t("No leaf was found."),
    unreviewed: t("Nobody reviewed it in time, so its photos have been deleted."),
    reviewed: t("Rejected in review."),
    unconfirmed: t("Its record is no longer confirmed."),
  };
  return texts[code] ?? reason ?? "";
}

/** For an item that the server has yet to confirm. */
export function waitingBadge({ task }) {
  if (!task) return null;
  if (task.refused) return badge("bad", task.withdrawn ? t("Not withdrawn") : t("Not sent"));
  return badge("warn", task.withdrawn ? t("Waiting to be withdrawn") : t("Waiting to be sent"));
}

function about(item, href, texts) {
  const see = [" ", h("a", { href }, texts.see)];
  if (item.task?.refused) return notice("bad", `${texts.refused} ${explain(item.task.error)}`, see);
  if (item.task) return notice("warn", texts.waiting, see);
  if (item.status === "rejected")
    return notice("warn", `${texts.rejected} ${rejection(item)}`, see);
  return notice("good", texts.done, see);
}

export const sharedNotices = ({ contribution, observation }) => [
  observation &&
    about(observation, `#/trees/${observation.id}`, {
      see: t("See your record"),
      refused: t("Your record was not sent."),
      waiting: t("Your record waits to be sent."),
      rejected: t("Your record was rejected."),
      done: nameOf(observation)
        ? rich("You recorded this as {name}.", { name: latin(nameOf(observation)) })
        : t("You recorded this."),
    }),
  contribution &&
    about(contribution, "#/contributions", {
      see: t("See your contribution"),
      refused: t("Your contribution was not sent."),
      waiting: t("Your contribution waits to be sent."),
      rejected: t("Your contribution was rejected."),
      done: rich("You contributed this as {name}.", { name: latin(nameOf(contribution)) }),
    }),
];

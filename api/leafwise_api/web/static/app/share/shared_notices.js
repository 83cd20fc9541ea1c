// What has become of the things that were shared from a plant.

import { h } from "../../lib/dom.js";
import { latin } from "../../lib/format.js";
import { badge, notice } from "../../lib/widgets.js";
import { contributions, isFrom, nameOf, observations } from "./sharing.js";

const isLive = ({ status, task }) => status !== "withdrawn" && !task?.withdrawn;

/** Resolves to a function that gives a plant's latest `contribution` and `observation`. */
export async function readShared() {
  const [given, recorded] = (await Promise.all([contributions.read(), observations.read()])).map(
    ({ items }) => items.filter(isLive),
  );
  return (plant) => ({
    // Another outline may be of another leaf, which is a contribution of its own.
    contribution: given.find(({ identification: id }) => id && id === plant.result?.id),
    observation: recorded.find(isFrom(plant)),
  });
}

/** The species as the user, or an admin after them, has named it, and where that was. */
export function chosenName({ contribution, observation }) {
  if (observation && nameOf(observation)) return [nameOf(observation), "Your record"];
  return contribution && [nameOf(contribution), "Your contribution"];
}

/** For an item that the server has yet to confirm. */
export function waitingBadge({ task }) {
  if (!task) return null;
  if (task.refused) return badge("bad", task.withdrawn ? "Not withdrawn" : "Not sent");
  return badge("warn", task.withdrawn ? "Waiting to be withdrawn" : "Waiting to be sent");
}

function about(item, noun, done, href) {
  const see = [" ", h("a", { href }, `See your ${noun}`)];
  const name = nameOf(item) && [" as ", latin(nameOf(item))];
  if (item.task?.refused)
    return notice("bad", `Your ${noun} was not sent. ${item.task.error.detail}`, see);
  if (item.task) return notice("warn", `Your ${noun} waits to be sent.`, see);
  if (item.status === "rejected")
    return notice("warn", `Your ${noun} was rejected. ${item.reason ?? ""}`, see);
  return notice("good", done, name, ".", see);
}

export const sharedNotices = ({ contribution, observation }) => [
  observation && about(observation, "record", "You recorded this", `#/trees/${observation.id}`),
  contribution && about(contribution, "contribution", "You contributed this", "#/contributions"),
];

// The contributions that wait for review, oldest first.

import { h } from "../../lib/dom.js";
import { credit, latin, moment } from "../../lib/format.js";
import { button, field, input } from "../../lib/forms.js";
import { settleSpecies } from "../../lib/species_search.js";
import { blank, facts, link, notice } from "../../lib/widgets.js";
import { api, regionName } from "../session.js";
import { filters, regionFilter, screen } from "../ui/layout.js";
import { nameOf, undoReview, withdrawSender } from "./contributions.js";
import { anotherName, decideInDialog, desk, references, suggestions } from "./desk.js";

const BATCH = 50;

async function decide({ id, version }, decision) {
  const decided = await api.post(`contributions/${id}/review`, { ...decision, seen: version });
  const undo = async () => [latin(nameOf(await undoReview(decided))), " waits for review again."];
  const verb = decided.status === "accepted" ? "Accepted as " : "Rejected: ";
  return { message: [verb, latin(nameOf(decided))], undo };
}

const reject = (item) =>
  decideInDialog(
    { title: "Reject this leaf?", label: "Reject", danger: true },
    ({ reason }) => decide(item, { decision: "reject", reason }),
    field(
      "Reason",
      input("reason", { maxlength: 1000 }),
      "Optional. Its sender can read it. You can undo it for a week; then the photos are deleted.",
    ),
  );

/** @returns {import("./desk.js").View} */
function view(item, reload) {
  const accept = (name) => decide(item, { decision: "accept", ...name });
  const asSent = async () =>
    accept(item.species ? { species: item.species.id } : await settleSpecies(api, item.given_name));
  const withPhoto = (choice) => ({ ...choice, needsPhoto: true });
  return {
    photos: item.photos.map(({ photo_url: url, mask_url: mask }) => ({ url, mask })),
    claim: { label: "Sent as", name: nameOf(item), commonName: item.species?.common_name },
    notices: [
      !item.species && notice("plain", "This name is new. You are asked before it adds a species."),
      item.concerns.map(({ detail }) => notice("warn", detail)),
    ],
    choices: [
      withPhoto({ key: "a", label: "Accept", style: ".primary", decide: asSent }),
      withPhoto(anotherName("Accept", accept)),
      { key: "r", label: "Reject", style: ".danger", asks: true, decide: () => reject(item) },
    ],
    suggested: {
      title: "Or accept it as one of the library's answers",
      choices: suggestions(item.suggestions, accept).map(withPhoto),
    },
    details: [
      facts([
        ["Sent", moment(item.created_at)],
        ["Expires", item.review_by && moment(item.review_by)],
        ["Region", regionName(item.region)],
        ["Place", item.locality],
        ["Credit", credit(item)],
      ]),
      item.anonymous
        ? h("small", "It came without a client id, so its sender cannot be told from others.")
        : button(
            "Withdraw all from this sender",
            () => withdrawSender(item, reload),
            ".quiet.danger",
          ),
    ],
    comparison: item.species && references("In the library as ", item.species),
  };
}

export async function review({ query: { region }, signal, reload }) {
  const text = "Leaves that people contribute wait here until you accept or reject them.";
  const { body, position } = await desk({
    signal,
    noun: "contribution",
    load: () => api.get("contributions", { status: "pending", region, limit: BATCH }),
    view: (item) => view(item, reload),
    empty: blank(
      { symbol: "check", title: "Nothing to review", text },
      button("Look again", reload),
    ),
  });
  const actions = [
    filters(regionFilter(region, { withAll: true })),
    link("#/contributions", "All contributions"),
  ];
  return screen({ title: "Review", about: position, actions }, body);
}

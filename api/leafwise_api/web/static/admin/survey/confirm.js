// Confirming and correcting observations: all that wait, the doubtful first, or one alone.

import { confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { credit, LANGUAGE, latin, moment, number } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { settleSpecies } from "../../lib/species_search.js";
import { toast } from "../../lib/toast.js";
import { blank, contributionBadge, facts, link, notice } from "../../lib/widgets.js";
import { eraseSender, mayErase } from "../access/erase_person.js";
import { treeFacts } from "../register/one_tree.js";
import { anotherName, desk, references, suggestions } from "../review/desk.js";
import { api, regionName } from "../session.js";
import { filters, regionFilter, screen } from "../ui/layout.js";
import { placeMap } from "./map.js";
import { lastList, matching, statusBadge } from "./observations.js";

const BATCH = 50;

const pathOf = ({ id }) => `observations/${id}`;

function libraryNotice({ contribution }) {
  return notice(
    "plain",
    "Its photos, for the library: ",
    contributionBadge(contribution),
    contribution.reason && ` ${contribution.reason} `,
    contribution.status === "pending" && h("a", { href: "#/review" }, "Review them"),
  );
}

function particulars(each) {
  const { tree } = each;
  const metres = tree?.distance_m ?? null;
  const reach = each.accuracy_m ? `, within ${number(Math.ceil(each.accuracy_m))} m` : "";
  return facts([
    ["Observed", moment(each.observed_at)],
    ["Place", `${each.lat.toFixed(6)}, ${each.lon.toFixed(6)}${reach}`],
    ["In exports", each.sensitive && `Coarsened. ${each.sensitive_because.detail}`],
    ["Region", regionName(each.region)],
    ["Tree id", tree ? h("a", { href: `#/trees/${tree.id}` }, each.tree_id) : each.tree_id],
    ["In the register", tree?.scientific_name && latin(tree.scientific_name)],
    ["From the tree", metres !== null && `${number(Math.round(metres))} m`],
    ["State", each.state === "gone" && "Gone"],
    ...treeFacts(each),
    ["Notes", each.notes && h("span.lines", each.notes)],
    ["Credit", credit(each)],
    ["Recorded as", each.corrected && latin(each.given_name)],
    ["Decided by", each.reviewer && [each.reviewer, ", ", moment(each.reviewed_at)]],
  ]);
}

const foundAs = ({ state, scientific_name: name }) => (state === "gone" ? "gone" : latin(name));

const inWords = (each) =>
  each.status === "confirmed" ? ["confirmed as ", foundAs(each)] : each.status;

async function decide(before, change) {
  const after = await api.patch(pathOf(before), { ...change, seen: before.version });
  if (after.status === before.status && after.species?.id === before.species?.id)
    return { message: ["It is ", inWords(after), " already. Nothing was changed."] };
  const undo = async () => {
    const species = before.species?.id ?? before.given_name;
    const name = species ? { species } : { as_recorded: true };
    const back = { status: before.status, ...name, seen: after.version };
    const restored = await api.patch(pathOf(before), back);
    const lost = before.contribution && !restored.contribution;
    return ["It is ", inWords(restored), " again.", lost && " Add its photos to the library anew."];
  };
  const messages = {
    confirmed: [after.corrected ? "Corrected to " : "Confirmed as ", foundAs(after)],
    rejected: "Rejected.",
    unconfirmed: "It is unconfirmed again.",
  };
  return { message: messages[after.status], undo };
}

/** It names the species by id, so that a change by its owner meanwhile is not confirmed unseen. */
async function confirm(each) {
  const { species, scientific_name: name } = each;
  if (!name) return decide(each, { status: "confirmed" });
  return decide(each, species ? { species: species.id } : await settleSpecies(api, name));
}

/** An unnamed visit takes its tree's name, and one that found the tree gone needs none. */
function confirmLabel({ state, scientific_name: name, tree }) {
  if (state === "gone") return "Confirm that it is gone";
  if (name) return "Confirm";
  return tree?.scientific_name && ["Confirm as ", latin(tree.scientific_name)];
}

async function setSensitive(each, sensitive) {
  const set = (value) => api.patch(pathOf(each), { sensitive: value, seen: each.version });
  const words = (value) => (value ? "Exports coarsen its place." : "Exports give its exact place.");
  await set(sensitive);
  return { message: words(sensitive), undo: () => set(!sensitive).then(() => words(!sensitive)) };
}

/** What confirming does to a record that is coarsened only until an admin has named it. */
function sensitiveNotice({ sensitive_because: why }) {
  const isOpen = why && ["vague_name", "earlier_name", "answer"].includes(why.code);
  const effect = "If you confirm it as a species that is not listed, exports give its exact place.";
  return isOpen && notice("warn", `${why.detail} ${effect}`);
}

async function addToLibrary(each, onSent) {
  const confirmed = each.status === "confirmed" ? null : await confirm(each);
  try {
    onSent(await api.post(`${pathOf(each)}/contribute`));
  } catch (error) {
    if (!confirmed) throw error;
    const message = [confirmed.message, `, but adding its photos failed. ${error.message}`];
    return { ...confirmed, message, bad: true };
  }
  const undo = async () => {
    await api.delete(`${pathOf(each)}/contribute`);
    return confirmed?.undo ? confirmed.undo() : "Its photos are out of the library again.";
  };
  return { message: "Its photos are being checked for the library.", undo };
}

/** @returns {import("../review/desk.js").View} */
function view(each, map, onSent, isAlone = false) {
  const { status, species, contribution } = each;
  const isConfirmed = status === "confirmed";
  const correct = (name) => decide(each, name);
  const setStatus = (next) => () => decide(each, { status: next });
  const best = each.suggestions[0]?.species;
  const { lat, lon, accuracy_m: radius } = each;
  map.show(each.region, [{ lat, lon, radius, size: 24, element: h(`span.dot.${status}`) }]);
  return {
    photos: each.photos,
    claim: {
      label: isConfirmed ? "Confirmed as" : each.corrected ? "Corrected to" : "Recorded as",
      name: each.state === "gone" ? "Gone" : (each.scientific_name ?? "No name yet"),
      commonName: species?.common_name,
      badge: statusBadge(each),
    },
    notices: [
      status === "unconfirmed" && each.concerns.map(({ detail }) => notice("warn", detail)),
      sensitiveNotice(each),
      contribution && libraryNotice(each),
    ],
    choices: [
      !isConfirmed &&
        confirmLabel(each) && {
          key: "a",
          label: confirmLabel(each),
          style: ".primary",
          decide: () => confirm(each),
        },
      anotherName("Confirm", correct),
      status !== "rejected" && {
        key: "r",
        label: "Reject",
        style: ".danger",
        decide: setStatus("rejected"),
      },
      status !== "unconfirmed" && { key: "o", label: "Reopen", decide: setStatus("unconfirmed") },
      isAlone &&
        each.sensitive_because?.code !== "listed" && {
          key: "x",
          label: each.sensitive ? "Not sensitive" : "Mark as sensitive",
          decide: () => setSensitive(each, !each.sensitive),
        },
      !contribution &&
        each.state !== "gone" &&
        each.scientific_name && {
          key: "l",
          label: isConfirmed ? "Add to the library" : "Confirm, and add to the library",
          decide: () => addToLibrary(each, onSent),
        },
    ].filter(Boolean),
    suggested: {
      title: "Or confirm it as one of the library's answers",
      choices: suggestions(each.suggestions, correct),
    },
    details: particulars(each),
    comparison: [
      species && references("In the library as ", species),
      best && best.id !== species?.id && references("Its first answer, ", best),
      map.element,
    ],
  };
}

export async function confirmObservations({ query, signal }) {
  const { region, species, since } = query;
  const queue = { status: "unconfirmed", order: "doubtful", limit: BATCH, lang: LANGUAGE };
  const wanted = { ...matching(query), ...queue };
  const map = await placeMap(signal);
  const { body, position } = await desk({
    signal,
    noun: "observation",
    load: () => api.get("observations", wanted),
    view: (each) => view(each, map, () => {}),
    empty: blank({ symbol: "check", title: "Nothing to confirm" }, link(lastList, "See the map")),
  });
  return screen(
    {
      title: "Confirm observations",
      about: [position, species && ` Only ${species}.`, since && ` Since ${since}.`],
      back: [lastList, "Observations"],
      actions: filters(regionFilter(region, { withAll: true })),
    },
    body,
  );
}

export async function oneObservation({ params, signal }) {
  const map = await placeMap(signal);
  const showOnceChecked = ({ id }) =>
    api.settled(`contributions/${id}`, signal).then(refresh, (error) => {
      if (!signal.aborted) toast(error.message, { bad: true });
    });
  const { body, refresh } = await desk({
    signal,
    load: async () => ({ items: [await api.get(pathOf(params), { lang: LANGUAGE })] }),
    view: (each) => view(each, map, showOnceChecked, true),
  });
  const erase = async () => (await eraseSender(params.id)) && go(lastList.slice(1));
  async function remove() {
    const text =
      "Its owner loses it too, and its photos leave the library. Rejecting it can be undone.";
    const submit = () => api.delete(pathOf(params));
    if (!(await confirmFirst("Delete this observation for good?", text, "Delete", submit))) return;
    toast("Deleted.");
    go(lastList.slice(1));
  }
  return screen(
    {
      title: "Observation",
      back: [lastList, "Observations"],
      actions: [
        mayErase() && button("Erase sender", erase, ".quiet.danger"),
        button("Delete", remove, ".danger", "trash"),
      ],
    },
    body,
  );
}

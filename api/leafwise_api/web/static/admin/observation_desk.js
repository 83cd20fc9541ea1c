// Confirming and correcting observations by keyboard: a queue with the doubtful first, or one alone.

import { ask, confirmFirst } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { chance, credit, LANGUAGE, latin, moment, number } from "../lib/format.js";
import { button, field } from "../lib/forms.js";
import { go } from "../lib/router.js";
import { settleSpecies, speciesSearch } from "../lib/species_search.js";
import { toast } from "../lib/toast.js";
import { blank, contributionBadge, facts, link, notice, picture } from "../lib/widgets.js";
import { filters, regionFilter, screen } from "./layout.js";
import { areasOf, createMap } from "./map.js";
import { lastList, statusBadge } from "./observations.js";
import { references } from "./references.js";
import { eraseSender, mayErase } from "./senders.js";
import { api, regionName } from "./session.js";
import { keyedButton, lookedAt, onShortcut } from "./shortcuts.js";

const BATCH = 50;
const PLACE_ZOOM = 17;
const RANKS = ["1", "2", "3", "4", "5"];

const pathOf = ({ id }) => `observations/${id}`;
const read = (observation) => api.get(pathOf(observation), { lang: LANGUAGE });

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
  const reach = each.accuracy_m ? `, within ${number(Math.ceil(each.accuracy_m))} m` : "";
  return facts([
    ["Observed", moment(each.observed_at)],
    ["Place", `${each.lat.toFixed(6)}, ${each.lon.toFixed(6)}${reach}`],
    ["In exports", each.sensitive && "Coarsened, since the species is sensitive"],
    ["Region", regionName(each.region)],
    ["Tree id", each.tree_id],
    ["Notes", each.notes && h("span.lines", each.notes)],
    ["Credit", credit(each)],
    ["Recorded as", each.corrected && latin(each.given_name)],
    ["Decided by", each.reviewer && [each.reviewer, ", ", moment(each.reviewed_at)]],
  ]);
}

/** A map that `show(observation)` moves to one's place. */
async function placeMap(signal) {
  // The smallest box there is: only the tile server is wanted.
  const { tiles } = await api.get("observations/map", { bbox: "0,0,0,0" });
  const { element, shown } = await createMap({ label: "Map of its place", tiles, signal });
  const areas = new Map();
  let current;
  async function show(observation) {
    const { lat, lon, region, status, accuracy_m: radius } = (current = observation);
    if (!areas.has(region)) areas.set(region, areasOf([region]).catch(() => []));
    const [map, outlines] = await Promise.all([shown, areas.get(region)]);
    if (current !== observation || signal.aborted) return;
    const here = [lon, lat, lon, lat];
    map.outline(outlines);
    // Without tiles, only the outline says where a point is.
    if (tiles) map.fit(here, PLACE_ZOOM);
    else map.fitAll([here], PLACE_ZOOM);
    map.mark([{ lat, lon, radius, size: 24, element: h(`span.dot.${status}`) }]);
  }
  return { element, show };
}

/**
 * Works through `queue`. `more()` fetches the next ones once it is empty, and decided ones leave
 * it; without `more`, its one observation stays.
 */
async function desk({ queue, more, signal }) {
  const map = await placeMap(signal);
  const [body, photos] = [h("div"), h("div.submitted")];
  const [alike, details] = [h("div.stack"), h("div.stack")];
  const work = h("div.desk", h("div.stack", photos, alike, map.element), h("div.card", details));
  const place = h("span", { role: "status" });
  const done = []; // each as it was before its decision, and after
  let at = 0;
  let busy = false;
  let seen = false;

  async function decide(before, change) {
    let after;
    try {
      after = await api.patch(pathOf(before), { ...change, seen: before.status });
    } catch (error) {
      // A colleague has decided, or its owner has withdrawn it.
      if (error.code === "changed_meanwhile") await replace(before, await read(before));
      else if (error.code === "not_found" && more) await replace(before, null);
      throw error;
    }
    done.push([before, after]);
    const verb = after.corrected ? "Corrected to " : "Confirmed as ";
    const said = after.status === "confirmed" ? [verb, latin(after.scientific_name)] : null;
    toast(said ?? (after.status === "rejected" ? "Rejected." : "It is unconfirmed again."));
    await replace(before, after);
    return after;
  }

  async function replace(before, after) {
    const stays = after && (!more || after.status === "unconfirmed");
    const shown = queue.findIndex(({ id }) => id === before.id);
    if (shown >= 0) queue.splice(shown, 1, ...(stays ? [after] : []));
    try {
      if (!queue.length) queue.push(...(await more()));
    } finally {
      move(0);
    }
  }

  async function undo() {
    if (!done.length) return;
    const [before, after] = done.at(-1);
    const named = before.status === "confirmed" && { species_id: before.species.id };
    const change = { status: before.status, ...named, seen: after.status };
    const restored = await api.patch(pathOf(after), change).catch((error) => {
      if (!error.passing) done.pop();
      throw error;
    });
    done.pop();
    const shown = queue.findIndex(({ id }) => id === restored.id);
    if (shown >= 0) at = shown;
    queue.splice(at, shown >= 0 ? 1 : 0, restored);
    toast("Undone.");
    move(0);
  }

  // By id, so that it is the species on the screen even if its owner has just changed it.
  async function asNamed(each) {
    const { species, new_species: isNew } = each.species
      ? { species: each.species.id }
      : await settleSpecies(api, each.scientific_name);
    return { species, new_species: isNew };
  }

  async function contribute(each) {
    const confirmed = each.status === "confirmed" ? each : await decide(each, await asNamed(each));
    const { id } = await api.post(`${pathOf(confirmed)}/contribute`);
    toast("Its photos are being checked for the library.");
    if (more) return;
    await replace(confirmed, await read(confirmed));
    api
      .settled(`contributions/${id}`, signal)
      .then(async () => replace(confirmed, await read(confirmed)))
      .catch((error) => signal.aborted || toast(error.message, { bad: true }));
  }

  const decisions = {
    c: async (each) => decide(each, await asNamed(each)),
    l: contribute,
    e: (each) =>
      ask(
        {
          title: "Give it another name",
          label: "Correct",
          submit: async ({ species }) => decide(each, await settleSpecies(api, species)),
        },
        field("Species", speciesSearch(api)),
      ),
    r: (each) => decide(each, { status: "rejected" }),
    o: (each) => decide(each, { status: "unconfirmed" }),
    ...Object.fromEntries(
      RANKS.map((key, rank) => [
        key,
        (each) => decide(each, { species_id: each.suggestions[rank].species.id }),
      ]),
    ),
  };
  const steps = { n: 1, p: -1 };

  async function run(key) {
    const offered = body.querySelector(`[aria-keyshortcuts="${key}"]`);
    if (busy || !offered || (key in decisions && !seen)) return;
    if (key in steps) return move(steps[key]);
    busy = true;
    try {
      await (key === "u" ? undo() : decisions[key](queue[at]));
    } catch (error) {
      if (error.name !== "AbortError") throw error;
    } finally {
      busy = false;
    }
  }

  function keyed(key, label, style) {
    const control = keyedButton(key, label, run, style);
    control.disabled = key in decisions;
    return control;
  }

  function move(by) {
    at = queue.length && (at + by + queue.length) % queue.length;
    draw();
    body.querySelector("h2.claim")?.focus({ preventScroll: true });
  }

  function draw() {
    const undoer = done.length > 0 && keyed("u", "Undo");
    const each = queue[at];
    place.textContent = more && each ? `${at + 1} of the ${queue.length} most doubtful` : "";
    if (!each) {
      const finished = { symbol: "check", title: "Nothing to confirm" };
      return fill(body, h("div.card", blank(finished, undoer, link(lastList, "See the map"))));
    }
    const suggestion = ({ species, score }, rank) =>
      keyed(
        RANKS[rank],
        [latin(species.scientific_name), " ", h("span.muted", chance(score))],
        ".suggestion",
      );
    const isOpen = each.status === "unconfirmed";
    const isConfirmed = each.status === "confirmed";
    const pictures = each.photos.map(({ url }, n) => picture(url, `Photo ${n + 1}`));
    fill(photos, pictures.map((photo) => h("figure.masked", photo)));
    const best = each.suggestions[0]?.species;
    fill(
      alike,
      each.species && references("In the library as ", each.species),
      best && best.id !== each.species?.id && references("Its first answer, ", best),
    );
    fill(
      details,
      h(
        "div",
        h("div.spread", h("small", isConfirmed ? "Confirmed as" : "Recorded as"), statusBadge(each)),
        h("h2.claim", { tabindex: -1 }, latin(each.scientific_name)),
        h("small", each.species?.common_name),
      ),
      isOpen && each.concerns.map(({ detail }) => notice("warn", detail)),
      each.contribution && libraryNotice(each),
      h(
        "div.actions",
        !isConfirmed && keyed("c", "Confirm", ".primary"),
        keyed("e", "Another name"),
        each.status !== "rejected" && keyed("r", "Reject", ".danger"),
        !isOpen && keyed("o", "Reopen"),
        !each.contribution &&
          keyed("l", isConfirmed ? "Add to the library" : "Confirm, and add to the library"),
      ),
      each.suggestions.length > 0 &&
        h(
          "div.stack.tight",
          h("h3", "Or confirm it as one of the library's answers"),
          each.suggestions.map(suggestion),
        ),
      particulars(each),
      h("div.actions", queue.length > 1 && [keyed("p", "Previous"), keyed("n", "Next")], undoer),
    );
    if (!body.contains(work)) fill(body, work);
    map.show(each);
    seen = false;
    const claim = details.querySelector(".claim");
    lookedAt(pictures[0]).then(() => {
      if (!details.contains(claim)) return;
      seen = true;
      details.querySelectorAll("button").forEach((control) => (control.disabled = false));
    });
  }

  onShortcut([...Object.keys(decisions), ...Object.keys(steps), "u"], run, signal);
  draw();
  return { body, place };
}

export async function confirmObservations({ query: { region }, signal }) {
  const wanted = { region, status: "unconfirmed", order: "doubtful", limit: BATCH, lang: LANGUAGE };
  const more = async () => (await api.get("observations", wanted)).items;
  const { body, place } = await desk({ queue: await more(), more, signal });
  return screen(
    {
      title: "Confirm observations",
      about: place,
      back: [lastList, "Observations"],
      actions: filters(regionFilter(region, { withAll: true })),
    },
    body,
  );
}

export async function oneObservation({ params, signal }) {
  const { body } = await desk({ queue: [await read(params)], signal });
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

// The desk at which an admin judges one item after another, by keyboard or by mouse. Review, the
// label audit and confirming observations all use it, so a key means the same in each:
//   A  agree with the name     1-5  take a suggested name     E  type another name     R  reject
//   U  undo                    S  skip an undo that cannot be done
//   N, P or the arrows  next and previous                     M  show or hide the mask

import { sleep } from "../../lib/api.js";
import { ask } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { chance, count, latin } from "../../lib/format.js";
import { button, field } from "../../lib/forms.js";
import { settleSpecies, speciesSearch } from "../../lib/species_search.js";
import { toast } from "../../lib/toast.js";
import { attribution, failure, notice, picture } from "../../lib/widgets.js";
import { api, session } from "../session.js";

/**
 * @typedef {object} Outcome What a decision did.
 * @property {unknown} message What to tell the admin.
 * @property {boolean} [bad] Whether a part of it failed.
 * @property {() => Promise<unknown>} [undo] Takes it back, and resolves to what to tell the admin.
 *   It is left out if nothing changed.
 *
 * @typedef {object} Choice
 * @property {string} key
 * @property {unknown} label
 * @property {string} [style]
 * @property {boolean} [asks] It opens a dialog first, so it need not wait until the photo is seen.
 * @property {boolean} [needsPhoto] It is not offered unless every photo has loaded.
 * @property {() => Promise<Outcome | null>} decide Resolves to null if the admin cancelled.
 *
 * @typedef {object} View How an item is shown.
 * @property {{url: string, mask?: string, caption?: unknown}[]} photos
 * @property {{label: string, name: string, commonName?: string, badge?: unknown}} claim
 * @property {unknown} notices
 * @property {Choice[]} choices
 * @property {{title: string, choices: Choice[]}} suggested
 * @property {unknown} details What stands below the choices.
 * @property {unknown} comparison What stands below the photos.
 */

const ARROWS = { arrowright: "n", arrowleft: "p" };
const STEPS = { n: 1, p: -1 };
// A decision that comes sooner after a photo appears was meant for the photo before it.
const LOOK_SECONDS = 0.5;
const MOST_SUGGESTIONS = 5;
const REFERENCES = 3;

// The decisions that can be undone, by admin key and address. They outlast a visit to another
// screen.
const histories = new Map();

/** Some of the library's photos of a species, to compare with. Ids in `except` are left out. */
export function references(title, species, except = []) {
  const holder = h("div.references");
  const figure = (each) =>
    h("figure", picture(each.thumbnail_url, species.scientific_name), attribution(each));
  const show = ({ items }) => {
    const shown = items.filter(({ id }) => !except.includes(id)).slice(0, REFERENCES);
    fill(holder, shown.length ? shown.map(figure) : h("small", "No picture."));
  };
  api
    .get(`species/${species.id}/pictures`, { limit: 3 * REFERENCES })
    .then(show, (error) => fill(holder, h("small", error.message)));
  return h("div.stack.tight", h("h3", title, latin(species.scientific_name)), holder);
}

/**
 * Makes a decision from a dialog's fields. The dialog stays open after an error, so that nothing
 * typed is lost, unless the error is that someone else has changed or removed the item.
 */
export async function decideInDialog({ title, label, danger = false }, decide, ...fields) {
  let [outcome, conflict] = [null, null];
  const submit = async (values) => {
    try {
      outcome = await decide(values);
    } catch (error) {
      if (![404, 409].includes(error.status)) throw error;
      conflict = error;
    }
  };
  await ask({ title, label, danger, submit }, ...fields);
  if (conflict) throw conflict;
  return outcome;
}

/** The choice to type another name. `decide` gets the API's `{species, new_species}`. */
export const anotherName = (verb, decide) => ({
  key: "e",
  label: "Another name",
  asks: true,
  decide: () =>
    decideInDialog(
      { title: `${verb} under another name`, label: verb },
      async ({ species }) => decide(await settleSpecies(api, species)),
      field("Species", speciesSearch(api)),
    ),
});

/** A numbered choice for each `{species, score}`. `decide` gets the API's `{species}`. */
export const suggestions = (suggested, decide) =>
  suggested.slice(0, MOST_SUGGESTIONS).map(({ species, score }, rank) => ({
    key: `${rank + 1}`,
    label: [latin(species.scientific_name), " ", score && h("span.muted", chance(score))],
    style: ".suggestion",
    decide: () => decide({ species: species.id }),
  }));

/** The `undo` of a decision that is final. It says so, and does not undo an earlier one instead. */
export const final = (reason) => () => Promise.reject(new Error(reason));

/**
 * `load()` reads a page of the API's list. It is read again after every change, so the desk shows
 * only what the server has. `noun` is what an item is called; without one, no position is shown.
 * @param {{signal: AbortSignal, load: () => Promise<{items: any[], next_cursor?: string}>,
 *   view: (item: any) => View, idOf?: (item: any) => unknown, noun?: string, empty?: unknown}} kind
 */
export async function desk({ signal, load, view, idOf = ({ id }) => id, noun, empty }) {
  const historyKey = `${session.me.id} ${location.hash}`;
  if (!histories.has(historyKey)) histories.set(historyKey, []);
  const history = histories.get(historyKey);
  const [body, work, tools] = [h("div.stack"), h("div.desk"), h("div.actions")];
  const position = h("span", { role: "status" });
  let page = await load();
  let at = 0;
  let shown = null; // the item on the desk, with a button for each of its choices
  let presses = []; // what waits to be done, the one under way first

  /** Does `action` after those before it. A failure drops the rest, which counted on it. */
  async function enqueue(action) {
    if (presses.push(action) > 1) return;
    while (presses.length) {
      try {
        await presses[0]();
        presses.shift();
      } catch (error) {
        if (error.name !== "AbortError") await readAgain(null, error.message, true);
        presses = [];
      }
    }
  }

  /** Shows the item `wanted`, or else the present one or the next that is left, with a message. */
  async function readAgain(wanted, message = null, bad = false) {
    const order = [wanted, ...page.items.slice(at).map(idOf)];
    try {
      page = await load();
      const ids = page.items.map(idOf);
      at = Math.max(0, ids.indexOf(order.find((id) => ids.includes(id))));
      draw();
    } catch (error) {
      [page, shown] = [{ items: [] }, null];
      fill(position);
      fill(body, failure(error, refresh), drawTools());
    }
    if (message) toast(message, { bad });
  }

  const refresh = () => enqueue(() => readAgain(null));

  async function decide(choice, item) {
    // The item that the admin saw when pressing has left the desk since.
    if (shown?.item !== item) return;
    const outcome = await choice.decide();
    if (!outcome) return;
    if (outcome.undo) history.push({ id: idOf(item), undo: outcome.undo, isRefused: false });
    await readAgain(null, outcome.message, outcome.bad);
    scrollTo(0, 0);
  }

  /** An undo that fails stays the next one, until it works or the admin skips it. */
  async function undo() {
    const last = history.at(-1);
    if (!last) return toast("There is nothing to undo.");
    const message = await last.undo().catch((error) => {
      last.isRefused = !error.isTemporary;
      throw new Error(`The undo failed. ${error.message}`);
    });
    history.splice(history.indexOf(last), 1);
    await readAgain(last.id, ["Undone. ", message]);
  }

  function skip() {
    if (!history.at(-1)?.isRefused) return;
    history.pop();
    drawTools();
    toast("Skipped. Nothing was changed.");
  }

  function step(by) {
    if (page.items.length < 2) return;
    at = (at + by + page.items.length) % page.items.length;
    draw();
  }

  function toggleMasks() {
    work.classList.toggle("masks");
    drawTools();
  }

  const commands = { u: undo, s: skip, n: () => step(1), p: () => step(-1), m: toggleMasks };

  /** Returns whether the key means anything here. */
  function press(key) {
    const offer = shown?.offers.find(({ choice }) => choice.key === key);
    const item = shown?.item;
    if (key in commands) enqueue(commands[key]);
    else if (offer && !offer.control.disabled) enqueue(() => decide(offer.choice, item));
    return key in commands || Boolean(offer);
  }

  function keyed(key, label, style = "") {
    const attributes = { type: "button", "aria-keyshortcuts": key, onclick: () => press(key) };
    const hint = h("kbd", { "aria-hidden": "true" }, key.toUpperCase());
    return h(`button${style}`, attributes, h("span", label), hint);
  }

  function drawTools() {
    const masks = work.classList.contains("masks") ? "Hide the mask" : "Show the mask";
    return fill(
      tools,
      page.items.length > 1 && [keyed("p", "Previous"), keyed("n", "Next")],
      shown?.hasMask && keyed("m", masks),
      history.length > 0 && keyed("u", "Undo"),
      history.at(-1)?.isRefused && keyed("s", "Skip this undo"),
    );
  }

  /** Enables each choice once the admin has had time to see the photos. */
  async function enableOnceSeen(offers, pictures, problem) {
    const enable = (isSeen, isLoaded) => {
      for (const { choice, control } of offers)
        control.disabled = !(isSeen || choice.asks) || (choice.needsPhoto && !isLoaded);
    };
    enable(false, false);
    const decode = async (each) => Object.assign(each, { loading: "eager" }).decode();
    const decoded = await Promise.allSettled(pictures.map(decode));
    const isLoaded = decoded.every(({ status }) => status === "fulfilled");
    if (!isLoaded)
      fill(problem, notice("bad", "A photo did not load. ", button("Try again", refresh)));
    enable(false, isLoaded);
    await sleep(LOOK_SECONDS);
    enable(true, isLoaded);
  }

  function draw() {
    const item = page.items[at];
    const more = page.next_cursor ? " and more" : "";
    fill(position, item && noun && `${at + 1} of ${count(page.items.length, noun)}${more}`);
    if (!item) {
      shown = null;
      return fill(body, h("div.card", empty), drawTools());
    }
    const { photos, claim, notices, choices, suggested, details, comparison } = view(item);
    const offer = (choice) => ({ choice, control: keyed(choice.key, choice.label, choice.style) });
    const [main, others] = [choices.map(offer), suggested.choices.map(offer)];
    const controls = (offers) => offers.map(({ control }) => control);
    shown = { item, offers: [...main, ...others], hasMask: photos.some(({ mask }) => mask) };
    const pictures = photos.map(({ url }, n) => picture(url, `Photo ${n + 1}`));
    const figure = ({ mask = null, caption = null }, n) =>
      h("figure", h("div.masked", pictures[n], mask && picture(mask, "Its mask")), caption);
    const heading = h("h2.claim", { tabindex: -1 }, latin(claim.name));
    const problem = h("div.stack", { role: "alert" });
    fill(
      work,
      h("div.stack", h("div.submitted", photos.map(figure)), problem, drawTools(), comparison),
      h(
        "div.card.stack",
        h(
          "div",
          h("div.spread", h("small", claim.label), claim.badge),
          heading,
          h("small", claim.commonName),
        ),
        notices,
        h("div.actions", controls(main)),
        others.length > 0 && h("div.stack.tight", h("h3", suggested.title), controls(others)),
        details,
      ),
    );
    if (!body.contains(work)) fill(body, work);
    heading.focus({ preventScroll: true });
    enableOnceSeen(shown.offers, pictures, problem);
  }

  function onKey(event) {
    const pressed = event.key.toLowerCase();
    const key = ARROWS[pressed] ?? pressed;
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    // Fields and dialogs have their own use for keys, and a map for the arrows.
    const owners = `input, select, dialog${pressed in ARROWS ? ", .map" : ""}`;
    // A key that is held down may move through the items, but never changes them.
    const isHeld = event.repeat && !(key in STEPS);
    if (isModified || isHeld || event.target.closest(owners) || !body.isConnected) return;
    if (press(key)) event.preventDefault();
  }

  document.addEventListener("keydown", onKey, { signal });
  draw();
  return { body, position, refresh };
}

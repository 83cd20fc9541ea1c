// The review queue: one contribution at a time, oldest first, worked by keyboard.

import { attribution } from "../lib/attribution.js";
import { ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { chance, count, credit, latin, moment } from "../lib/format.js";
import { button, field, input } from "../lib/forms.js";
import { settleSpecies, speciesSearch } from "../lib/species_search.js";
import { toast } from "../lib/toast.js";
import { blank, facts, link, notice, picture } from "../lib/widgets.js";
import { nameOf, undoReview, withdrawSender } from "./contributions.js";
import { filters, regionFilter, screen } from "./layout.js";
import { api, regionName } from "./session.js";

const BATCH = 50;
const REFERENCES = 6;
const ALIASES = { arrowright: "j", arrowleft: "k" };
const ACCEPTING = ["a", "1", "2", "3"];
// A press that comes sooner after a photo was meant for the one before.
const LOOK_MS = 700;

// Outside the screen, which is drawn anew when the queue runs out.
const decisions = [];
let resumeAt = null;

function references({ species }) {
  if (!species) return null;
  const holder = h("div.stack.tight");
  const show = ({ items }) => {
    const shown = items.filter((each) => each.thumbnail_url).slice(0, REFERENCES);
    fill(
      holder,
      h("h3", "In the library under this name"),
      shown.length
        ? h(
            "div.references",
            shown.map((each) =>
              h("figure", picture(each.thumbnail_url, `Specimen ${each.id}`), attribution(each)),
            ),
          )
        : h("small", "No leaf with a picture yet."),
    );
  };
  api
    .get("specimens", { species: species.id, state: "live", limit: 60 })
    .then(show, (error) => fill(holder, h("small", error.message)));
  return holder;
}

function details(item, keyed) {
  const suggestion = ({ species, score }, at) =>
    keyed(
      `${at + 1}`,
      [latin(species.scientific_name), h("span.muted", chance(score))],
      ".suggestion",
    );
  return [
    item.species
      ? null
      : notice("plain", "This name is new. You are asked before it adds a species."),
    item.concerns.map(({ detail }) => notice("warn", detail)),
    h(
      "div.actions",
      keyed("a", "Accept", ".primary"),
      keyed("e", "Rename"),
      keyed("r", "Reject", ".danger"),
    ),
    item.suggestions.length > 0 &&
      h(
        "div.stack.tight",
        h("h3", "Or accept as what the library sees"),
        item.suggestions.map(suggestion),
      ),
    facts([
      ["Sent", moment(item.created_at)],
      ["Expires", item.review_by && moment(item.review_by)],
      ["Region", regionName(item.region)],
      ["Place", item.locality],
      ["Credit", credit(item)],
    ]),
  ];
}

export async function review({ query, signal, reload }) {
  const page = await api.get("contributions", {
    status: "pending",
    region: query.region,
    limit: BATCH,
  });
  const queue = page.items;
  const desk = h("div.desk");
  const place = h("span.muted", { role: "status" });
  let at = Math.max(
    0,
    queue.findIndex(({ id }) => id === resumeAt),
  );
  let masked = false;
  let deciding = false;
  // Of the contribution on the desk: whether its photos have loaded, and have been there a while.
  let sight = { id: null };

  function letLook(current) {
    clearTimeout(current.timer);
    current.timer = setTimeout(() => {
      current.seen = current.loaded;
      markSeen();
    }, LOOK_MS);
  }

  function markSeen() {
    for (const key of ACCEPTING) {
      const control = desk.querySelector(`[aria-keyshortcuts="${key}"]`);
      if (control) control.disabled = !sight.seen;
    }
  }

  function watch({ id }) {
    if (sight.id !== id) {
      const current = (sight = { id });
      const photos = [...desk.querySelectorAll(".masked > img:first-child")];
      Promise.all(photos.map((each) => ((each.loading = "eager"), each.decode()))).then(
        () => ((current.loaded = true), letLook(current)),
        () =>
          toast("A photo did not load, so it cannot be accepted.", {
            bad: true,
            action: button("Try again", reload),
          }),
      );
    }
    markSeen();
  }

  async function undo() {
    if (!decisions.length) return;
    resumeAt = (await undoReview(decisions.pop())).id;
    toast("It is waiting for review again.");
    // The toast's button outlives this drawing of the screen.
    dispatchEvent(new Event("review-undone"));
  }

  async function accept(species) {
    if (!sight.loaded) throw new Error("Its photo has not loaded yet.");
    const item = queue[at];
    const meant = typeof species === "string" ? await settleSpecies(api, species) : { species };
    return decide(item, { decision: "accept", ...meant });
  }

  async function decide(item, body) {
    try {
      const path = `contributions/${item.id}/review`;
      const decided = await api.post(path, { ...body, seen: "pending" });
      decisions.push(decided);
      toast([body.decision === "accept" ? "Accepted as " : "Rejected: ", latin(nameOf(decided))], {
        action: button("Undo", undo),
      });
    } catch (error) {
      // Its sender or another admin came first, so it leaves the queue all the same.
      if (error.code !== "not_pending") throw error;
      toast(error.message, { bad: true });
    }
    if (queue.includes(item)) queue.splice(queue.indexOf(item), 1);
    // Its dialog may have been closed while the decision was on its way.
    redraw();
    scrollTo(0, 0);
  }

  const step = (by) => () => (at = (at + by + queue.length) % queue.length);
  const acceptSuggestion = (rank) => () => {
    const species = queue[at].suggestions[rank]?.species.id;
    return species && accept(species);
  };
  const commands = {
    a: () => accept(queue[at].species?.id ?? queue[at].given_name),
    e: () =>
      ask(
        {
          title: "Accept under another name",
          label: "Accept",
          submit: ({ species }) => accept(species),
        },
        field("Species", speciesSearch(api)),
      ),
    r: () =>
      ask(
        {
          title: "Reject this leaf?",
          label: "Reject",
          danger: true,
          submit: ({ reason }) => decide(queue[at], { decision: "reject", reason }),
        },
        field(
          "Reason",
          input("reason", { maxlength: 1000 }),
          "Optional. Its sender can read it. You can undo it for a week; then the photos are deleted.",
        ),
      ),
    u: undo,
    j: step(1),
    k: step(-1),
    m: () => (masked = !masked),
    1: acceptSuggestion(0),
    2: acceptSuggestion(1),
    3: acceptSuggestion(2),
  };

  async function run(key) {
    if (key === "u") return deciding || undo();
    if (deciding || !queue.length) return;
    if (ACCEPTING.includes(key) && !sight.seen) return letLook(sight);
    deciding = true;
    try {
      await commands[key]();
    } finally {
      deciding = false;
    }
    redraw();
  }

  function redraw() {
    if (!queue.length) return reload();
    at %= queue.length;
    draw();
    desk.querySelector("h2").focus({ preventScroll: true });
  }

  function keyed(key, label, style = "") {
    const control = button(
      [label, h("kbd", { "aria-hidden": "true" }, key.toUpperCase())],
      () => run(key),
      style,
    );
    control.setAttribute("aria-keyshortcuts", key);
    return control;
  }

  function draw() {
    const item = queue[at];
    resumeAt = item.id;
    const photo = (each, n) =>
      h(
        "div.masked",
        picture(each.photo_url, `Photo ${n + 1}`),
        masked && picture(each.mask_url, "Its mask"),
      );
    place.textContent = `${at + 1} of ${count(queue.length, "contribution")}${page.next_cursor ? " and more" : ""}`;
    fill(
      desk,
      h(
        "div.stack",
        h("div.submitted", item.photos.map(photo)),
        h(
          "div.spread",
          keyed("m", masked ? "Hide the mask" : "Show the mask"),
          decisions.length > 0 && keyed("u", "Undo the last"),
          queue.length > 1 && h("div.actions", keyed("k", "Previous"), keyed("j", "Next")),
        ),
        references(item),
      ),
      h(
        "div.card.stack",
        h(
          "div",
          h("small", "Sent as"),
          h("h2.claim", { tabindex: -1 }, latin(nameOf(item))),
          h("small", item.species?.common_name),
        ),
        details(item, keyed),
        item.anonymous
          ? h("small", "It came without a client id, so its sender cannot be told from others.")
          : button(
              "Withdraw all from this sender",
              () => withdrawSender(item, reload),
              ".quiet.danger",
            ),
      ),
    );
    watch(item);
  }

  function onKey(event) {
    const key = ALIASES[event.key.toLowerCase()] ?? event.key.toLowerCase();
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const typing = event.target.closest("input, select, dialog");
    // A key held down must not decide on leaves that nobody has seen.
    if (!(key in commands) || modified || typing || event.repeat) return;
    event.preventDefault();
    run(key).catch((error) => error.name === "AbortError" || toast(error.message, { bad: true }));
  }

  // Nor must the second half of a double click.
  const onClick = (event) =>
    event.detail > 1 && event.target.closest(".card") && event.stopPropagation();

  desk.addEventListener("click", onClick, { capture: true });
  document.addEventListener("keydown", onKey, { signal });
  addEventListener("review-undone", reload, { signal });
  if (queue.length) draw();
  const text = "Leaves that people contribute wait here until you accept or reject them.";
  return screen(
    {
      title: "Review",
      about: place,
      actions: [
        filters(regionFilter(query.region, { withAll: true })),
        link("#/contributions", "All contributions"),
      ],
    },
    queue.length
      ? desk
      : h(
          "div.card",
          blank(
            { symbol: "check", title: "Nothing to review", text },
            button("Look again", reload),
            decisions.length > 0 && keyed("u", "Undo the last"),
          ),
        ),
  );
}

// The review queue: one contribution at a time, oldest first, worked by keyboard.

import { ask } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { chance, count, credit, latin, moment } from "../lib/format.js";
import { button, field, input } from "../lib/forms.js";
import { speciesSearch } from "../lib/species_search.js";
import { toast } from "../lib/toast.js";
import { blank, facts, link, notice, picture } from "../lib/widgets.js";
import { nameOf, withdrawSender } from "./contributions.js";
import { filters, regionFilter, screen } from "./layout.js";
import { api, regionName } from "./session.js";

const BATCH = 50;
const REFERENCES = 6;
const ALIASES = { arrowright: "j", arrowleft: "k" };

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
            shown.map((each) => picture(each.thumbnail_url, `Specimen ${each.id}`)),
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
    item.species ? null : notice("plain", "This name is new. Accepting it adds a species."),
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
  let at = 0;
  let masked = false;
  let deciding = false;

  async function decide(body) {
    const item = queue[at];
    deciding = true;
    try {
      const decided = await api.post(`contributions/${item.id}/review`, body);
      toast([body.decision === "accept" ? "Accepted as " : "Rejected: ", latin(nameOf(decided))]);
    } catch (error) {
      // Its sender or another admin came first, so it leaves the queue all the same.
      if (error.code !== "not_pending") throw error;
      toast(error.message, { bad: true });
    } finally {
      deciding = false;
    }
    queue.splice(at, 1);
    // Its dialog may have been closed while the decision was on its way.
    redraw();
    scrollTo(0, 0);
  }

  const step = (by) => () => (at = (at + by + queue.length) % queue.length);
  const acceptSuggestion = (rank) => () => {
    const species = queue[at].suggestions[rank]?.species.id;
    return species && decide({ decision: "accept", species });
  };
  const commands = {
    a: () => decide({ decision: "accept" }),
    e: () =>
      ask(
        {
          title: "Accept under another name",
          label: "Accept",
          submit: ({ species }) => decide({ decision: "accept", species }),
        },
        field("Species", speciesSearch(api)),
      ),
    r: () =>
      ask(
        {
          title: "Reject this leaf?",
          label: "Reject",
          danger: true,
          submit: ({ reason }) => decide({ decision: "reject", reason }),
        },
        field(
          "Reason",
          input("reason", { maxlength: 1000 }),
          "Optional. Its sender can read it. The photos are deleted.",
        ),
      ),
    j: step(1),
    k: step(-1),
    m: () => (masked = !masked),
    1: acceptSuggestion(0),
    2: acceptSuggestion(1),
    3: acceptSuggestion(2),
  };

  async function run(key) {
    if (deciding || !queue.length) return;
    await commands[key]();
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
        button(
          "Withdraw all from this sender",
          () => withdrawSender(item, reload),
          ".quiet.danger",
        ),
      ),
    );
  }

  function onKey(event) {
    const key = ALIASES[event.key.toLowerCase()] ?? event.key.toLowerCase();
    const modified = event.ctrlKey || event.metaKey || event.altKey;
    const typing = event.target.closest("input, select, dialog");
    // A key held down must not decide on leaves that nobody has seen.
    if (!(key in commands) || modified || typing || event.repeat) return;
    event.preventDefault();
    run(key).catch((error) => toast(error.message, { bad: true }));
  }

  // Nor must the second half of a double click.
  const onClick = (event) =>
    event.detail > 1 && event.target.closest(".card") && event.stopPropagation();

  desk.addEventListener("click", onClick, { capture: true });
  document.addEventListener("keydown", onKey, { signal });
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
          ),
        ),
  );
}

// The label audit: one suspect at a time, beside what it looks like, worked by keyboard.

import { attribution } from "../lib/attribution.js";
import { ask, confirmFirst } from "../lib/dialog.js";
import { fill, h } from "../lib/dom.js";
import { count, latin } from "../lib/format.js";
import { button, field } from "../lib/forms.js";
import { settleSpecies, speciesSearch } from "../lib/species_search.js";
import { toast } from "../lib/toast.js";
import { blank, facts, loading, notice, picture } from "../lib/widgets.js";
import { filters, regionFilter, screen } from "./layout.js";
import { references } from "./references.js";
import { api, regionName } from "./session.js";
import { keyedButton, lookedAt, onShortcut } from "./shortcuts.js";

const BATCH = 100;

// A toast's button outlives the drawing of the screen that made it.
const undone = () => dispatchEvent(new Event("audit-undone"));

export async function suspects({ query, signal, reload }) {
  const page = await api.get("suspects", { region: query.region, limit: BATCH });
  const queue = page.items;
  const desk = h("div.desk");
  const body = h("div");
  const place = h("span.muted", { role: "status" });
  let at = 0;
  let deciding = false;
  let seen = false;

  function settled(item, message, undo = null) {
    queue.splice(queue.indexOf(item), 1);
    toast(message, { action: undo && button("Undo", () => undo().then(undone)) });
    // Its dialog may have been closed while the decision was on its way.
    move(0);
  }

  const pathOf = ({ specimen }) => `specimens/${specimen.id}`;

  async function relabel(item, meant) {
    const { species } = await api.patch(pathOf(item), meant);
    // A contribution's other photos have taken the name too.
    const { contribution } = item.specimen;
    const along = (each) => each !== item && contribution && each.specimen.contribution === contribution;
    queue.filter(along).forEach((each) => queue.splice(queue.indexOf(each), 1));
    settled(item, ["It is now ", latin(species.scientific_name)], () =>
      api.patch(pathOf(item), { species: item.specimen.species.id }),
    );
  }

  const decisions = {
    l: (item) => relabel(item, { species: item.looks_like.id }),
    e: (item) =>
      ask(
        {
          title: "Give it another name",
          label: "Relabel",
          submit: async ({ species }) => relabel(item, await settleSpecies(api, species)),
        },
        field("Species", speciesSearch(api)),
      ),
    r: (item) =>
      confirmFirst("Remove this specimen?", "It leaves the index and the store.", "Remove", () =>
        api.delete(pathOf(item)).then(() => settled(item, "Removed.")),
      ),
    k: async (item) => {
      await api.post(`${pathOf(item)}/keep`);
      settled(item, "Kept.", () => api.delete(`${pathOf(item)}/keep`));
    },
  };
  const steps = { n: 1, p: -1 };

  function move(by) {
    if (!queue.length) return reload();
    at = (at + by + queue.length) % queue.length;
    draw();
    desk.querySelector("h2").focus({ preventScroll: true });
  }

  async function run(key) {
    if (deciding || !desk.isConnected) return;
    if (key in steps) return move(steps[key]);
    if (!seen) return;
    deciding = true;
    await decisions[key](queue[at]).finally(() => (deciding = false));
  }

  function keyed(key, label, style = "") {
    const control = keyedButton(key, label, run, style);
    control.disabled = key in decisions;
    return control;
  }

  function letLook(photo) {
    seen = false;
    const allow = () => {
      if (!desk.contains(choices)) return;
      seen = true;
      choices.querySelectorAll("button").forEach((control) => (control.disabled = false));
    };
    const choices = desk.querySelector(".choices");
    lookedAt(photo).then(allow);
  }

  function draw() {
    const { specimen, looks_like: other, reason, reason_code: code } = queue[at];
    const doubted = queue.map((each) => each.specimen.id);
    const photo = picture(specimen.photo_url, `Specimen ${specimen.id}`);
    place.textContent = `${at + 1} of ${count(queue.length, "suspect")}${page.next_cursor ? " and more" : ""}`;
    fill(
      desk,
      h(
        "div.stack",
        h("figure.masked", photo, attribution(specimen)),
        facts([
          ["File", specimen.file],
          ["From", specimen.leaf_set ?? "A contribution; all its photos are relabelled together"],
          ["Region", regionName(specimen.region)],
        ]),
        queue.length > 1 && h("div.actions", keyed("p", "Previous"), keyed("n", "Next")),
      ),
      h(
        "div.card.stack",
        h(
          "div",
          h("small", "Labelled as"),
          h("h2.claim", { tabindex: -1 }, latin(specimen.species.scientific_name)),
        ),
        notice("warn", reason),
        h(
          "div.actions.choices",
          keyed("l", ["Relabel as ", latin(other.scientific_name)], code === "other_species" ? ".primary" : ""),
          keyed("e", "Another name"),
          keyed("r", "Remove", ".danger"),
          keyed("k", "Keep"),
        ),
        references(code === "other_species" ? "It looks like " : "The nearest is ", other, doubted),
        references("Others labelled ", specimen.species, doubted),
      ),
    );
    letLook(photo);
  }

  async function audit() {
    const { id } = await api.post("specimens/audit", { region: query.region || null });
    fill(body, loading("Comparing each photo with the rest of the library…"));
    fill(place);
    try {
      const { report, error } = await api.settled(`jobs/${id}`, signal);
      if (error) throw new Error(error.detail);
      toast(`${count(report.suspects, "suspect")} among ${count(report.examined, "photo")}.`);
    } finally {
      if (!signal.aborted) reload();
    }
  }

  onShortcut([...Object.keys(decisions), ...Object.keys(steps)], run, signal);
  addEventListener("audit-undone", reload, { signal });
  const text =
    "An import lists the new photos that the library contradicts. An audit examines them all again.";
  if (queue.length) draw();
  fill(body, queue.length ? desk : h("div.card", blank({ symbol: "check", title: "No suspects", text })));
  return screen(
    {
      title: "Label audit",
      about: place,
      actions: [
        filters(regionFilter(query.region, { withAll: true })),
        button("Run the audit", audit),
      ],
    },
    body,
  );
}

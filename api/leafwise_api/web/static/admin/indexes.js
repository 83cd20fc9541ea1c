// Indexes: their scores, activation and rollback.

import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { count, leaves, moment, number, rate } from "../lib/format.js";
import { button, checkbox, field, select } from "../lib/forms.js";
import { go } from "../lib/router.js";
import { badge, bar, blank, facts, notice } from "../lib/widgets.js";
import { afterwards, filters, regionFilter, screen, section, tiles } from "./layout.js";
import { api, GLOBAL, regionIn, regionName } from "./session.js";
import { speciesLink } from "./species.js";
import { pagedTable, table } from "./table.js";

const STATUSES = {
  active: ["good", "Active"],
  held_back: ["warn", "Held back"],
  retired: ["plain", "Retired"],
};
const HOLDS = "Leaves that came after it are held out of the index, not deleted.";
const MOST_ROWS = 30;

const status = (index) => badge(...STATUSES[index.status]);

/** What the comparison with the index before found. */
export function checkNotice({ check }) {
  const held = check.held > 0 && ` Held out with it: ${leaves(check.held)}.`;
  return notice(
    check.worse ? "warn" : "plain",
    check.worse && h("strong", "It was held back. "),
    check.reason,
    held,
  );
}

/** Starts a job and shows its progress. */
export async function startJob(path, body, shownUnder = "jobs") {
  go(`/${shownUnder}/${(await api.post(path, body)).id}`);
}

function activator(index, reload, style) {
  const text =
    index.status === "held_back"
      ? `It scored worse than the index before. ${index.check.reason}`
      : HOLDS;
  const submit = () => api.post(`indexes/${index.id}/activate`);
  const asking = () =>
    ask({ title: `Let index ${index.id} answer?`, label: "Activate", submit }, h("p.muted", text));
  return (
    !index.active &&
    button("Activate", () => afterwards(asking(), `Index ${index.id} is active.`, reload), style)
  );
}

const rollBack = (region) =>
  ask(
    {
      title: "Go back to the index before?",
      label: "Roll back",
      submit: () => api.post("indexes/rollback", { region }),
    },
    h("p.muted", HOLDS),
  );

async function reindex(region) {
  const models = region === GLOBAL ? (await api.get("models")).items : [];
  const active = models.find((model) => model.active)?.id;
  const choices = models.map(({ id, about }) => [id, `${id}: ${about}`]);
  const submit = ({ everything, all, model }) =>
    startJob("reindex", {
      region,
      everything: Boolean(everything),
      features: all ? [] : null,
      model,
    });
  return ask(
    { title: "Re-index", label: "Start", submit },
    h(
      "p.muted",
      "The active index answers until the new one is ready. Held leaves get another chance.",
    ),
    active &&
      field(
        "Model",
        select("model", choices, active),
        "With another model, every photo is described again. You can roll back.",
      ),
    checkbox("everything", "Describe every photo again, not only outdated ones"),
    checkbox("all", "Go back to all outline features"),
  );
}

export async function indexes({ query, reload }) {
  const region = regionIn(query);
  const columns = [
    ["Index", (index) => h("a", { href: `#/indexes/${index.id}` }, `Index ${index.id}`)],
    ["Status", status],
    ["Model", (index) => index.model],
    ["Built", (index) => moment(index.created_at)],
    ["Leaves", (index) => number(index.specimens), ".figure"],
    ["Species", (index) => number(index.species), ".figure"],
    ["Top 1", (index) => rate(index.top1), ".figure"],
    ["Top 5", (index) => rate(index.top5), ".figure"],
    ["Actions", (index) => activator(index, reload, ".quiet"), ".tools"],
  ];
  const text =
    region === GLOBAL
      ? "The first one is built when a leaf set is imported."
      : "The global index answers here until the region has leaves of its own.";
  const actions = [
    button("Roll back", () => afterwards(rollBack(region), "Rolled back.", reload), "", "undo"),
    button("Re-index", () => reindex(region), ".primary", "layers"),
  ];
  return screen(
    {
      title: "Indexes",
      about: "Scores are measured within the library, so new photos do less well.",
      actions,
    },
    filters(regionFilter(region)),
    await pagedTable(
      "indexes",
      { region },
      columns,
      blank({ symbol: "layers", title: "No index here", text }),
    ),
  );
}

export async function oneIndex({ params, reload }) {
  const index = await api.get(`indexes/${params.id}`);
  const weakest = [...index.by_species].sort((a, b) => a.top1 - b.top1).slice(0, MOST_ROWS);
  const speciesColumns = [
    ["Species", (each) => speciesLink(each.species)],
    ["Right at first", (each) => h("div.measure", bar(each.top1), `${each.right} of ${each.n}`)],
  ];
  const pairColumns = [
    ["Species", (pair) => speciesLink(pair.species)],
    ["Mistaken for", (pair) => speciesLink(pair.mistaken_for)],
    ["Times", (pair) => number(pair.count), ".figure"],
  ];
  return screen(
    {
      title: `Index ${index.id}`,
      about: [status(index), " ", regionName(index.region), ", by ", index.model],
      back: [`#/indexes?region=${index.region ?? GLOBAL}`, "Indexes"],
      actions: activator(index, reload, ".primary"),
    },
    tiles([
      ["Top 1", rate(index.top1)],
      ["Top 5", rate(index.top5)],
      ["Leaves", number(index.specimens)],
      ["Species", number(index.species)],
    ]),
    checkNotice(index),
    h(
      "div.columns",
      section(
        "Weakest species",
        weakest.length ? table(speciesColumns, weakest) : h("p.muted", "Too few leaves to score."),
      ),
      section(
        "Most often confused",
        index.confused.length
          ? table(pairColumns, index.confused.slice(0, MOST_ROWS))
          : h("p.muted", "None."),
      ),
    ),
    h(
      "div.card",
      facts([
        ["Model", (index) => index.model],
    ["Built", moment(index.created_at)],
        [
          "Outline features",
          index.features ? count(index.features.length, "selected feature") : "All",
        ],
        ["Extractor", h("code", index.extractor)],
        ["Library revision", index.library_revision],
      ]),
    ),
  );
}

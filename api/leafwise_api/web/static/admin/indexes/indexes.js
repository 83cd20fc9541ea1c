// Indexes: their scores, activation and rollback.

import { ask } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, leaves, moment, number, rate } from "../../lib/format.js";
import { button, checkbox, field, select } from "../../lib/forms.js";
import { go } from "../../lib/router.js";
import { badge, bar, blank, facts, link, notice } from "../../lib/widgets.js";
import { speciesLink } from "../library/species_link.js";
import { api, GLOBAL, regionIn, regionName } from "../session.js";
import { afterwards, filters, regionFilter, screen, section, tiles } from "../ui/layout.js";
import { pagedTable, table } from "../ui/table.js";

const batchText = ({ name, leaves: n }) =>
  `${leaves(n)} ${name === null ? "from contributions" : `of the set “${name}”`}`;

const batchList = (batches) => batches.map(batchText).join("; ");

/** What would stop answering and what would start, as the server has worked it out. */
function consequences({ leaving, returning, moves, model }) {
  const move = moves && notice("plain", `Every region moves to the model ${model} with it.`);
  if (!leaving.length && !returning.length) {
    return [move, h("p", "No leaf leaves or returns: the same ones answer, under another fit.")];
  }
  const lines = (batches) =>
    batches.length ? batches.map((batch) => h("div", batchText(batch))) : "None";
  return [
    move,
    facts([
      ["Will leave", lines(leaving)],
      ["Will return", lines(returning)],
    ]),
    leaving.length > 0 &&
      h("p.muted", "Those that leave are held, not deleted, and a re-index can take them back."),
  ];
}

const STATUSES = {
  active: ["good", "Active"],
  held_back: ["warn", "Held back"],
  retired: ["plain", "Retired"],
};
const MAKERS = { import: "Import", gather: "Gathering", reindex: "Re-index", refit: "Refit" };
const DEFAULT_MODEL = "standard";
const MOST_ROWS = 30;

const status = (index) => badge(...STATUSES[index.status]);

/** The job that made an index, and for a refit, the leaves that caused it. */
function madeBy({ made_by: maker, check }) {
  if (!maker) return "Not recorded";
  const what = MAKERS[maker.kind] + (maker.leaf_set ? ` of “${maker.leaf_set}”` : "");
  // A refit's job is not kept for long.
  if (maker.kind !== "refit") return h("a", { href: `#/jobs/${maker.job}` }, what);
  return maker.leaf_set || !check.added.length ? what : `${what}, with ${batchList(check.added)}`;
}

/** What the comparison with the index before found. Reports of 0.1 list no leaves. */
export function checkNotice({ status, check }) {
  const { worse, reason, added = [], left_out: held = [] } = check;
  return notice(
    worse ? "warn" : "plain",
    worse &&
      h(
        "strong",
        status === "held_back"
          ? "It was held back. "
          : "It failed its check, and was activated anyway. ",
      ),
    reason,
    worse && added.length > 0 && ` New in it: ${batchList(added)}.`,
    held.length > 0 && ` Left out, since they were held: ${batchList(held)}.`,
  );
}

/** Starts a job and shows its progress. */
export async function startJob(path, body, shownUnder = "jobs") {
  go(`/${shownUnder}/${(await api.post(path, body)).id}`);
}

const standingIn = async (region) => (await api.get("indexes", { region, limit: 1 })).standing;

async function activate(id) {
  const index = await api.get(`indexes/${id}`);
  if (index.active) return true;
  return ask(
    {
      title: `Let index ${id} answer?`,
      label: "Activate",
      submit: () => api.post(`indexes/${id}/activate`),
    },
    index.check.worse && notice("warn", `It failed its check. ${index.check.reason}`),
    consequences(index.activation),
  );
}

const activator = ({ id, active }, reload, style) =>
  !active &&
  button("Activate", () => afterwards(activate(id), `Index ${id} is active.`, reload), style);

async function rollBack(region) {
  const { active, rollback } = await standingIn(region);
  if (!rollback) throw new Error("There is no earlier index to go back to.");
  return ask(
    {
      title: `Go back to ${rollback.index ? `index ${rollback.index}` : "the global library"}?`,
      label: "Roll back",
      submit: () => api.post("indexes/rollback", { region, seen: active }),
    },
    rollback.index &&
      h("p.muted", `It was active before index ${active}. Its model is ${rollback.model}.`),
    consequences(rollback),
  );
}

export async function reindex(region, suggestedModel = null) {
  const { held } = await standingIn(region);
  const models = region === GLOBAL ? (await api.get("models")).items : [];
  const active = models.find((model) => model.active)?.id;
  const choices = models.map(({ id, about }) => [id, `${id}: ${about}`]);
  const boxOf = (batch) => `held-${batch.leaf_set ?? "contributions"}`;
  const submit = ({ everything, all, model, ...ticked }) =>
    startJob("reindex", {
      region,
      everything: Boolean(everything),
      features: all ? [] : null,
      model,
      held_sets: held.filter((b) => b.leaf_set && ticked[boxOf(b)]).map((b) => b.leaf_set),
      held_contributions: Boolean(ticked["held-contributions"]),
    });
  return ask(
    { title: "Re-index", label: "Start", submit },
    h("p.muted", "The active index answers until the new one is ready."),
    active &&
      field(
        "Model",
        select("model", choices, suggestedModel ?? active),
        "With another model, every photo is described again. You can roll back.",
      ),
    checkbox("everything", "Describe every photo again, not only outdated ones"),
    checkbox("all", "Go back to all outline features"),
    held.length > 0 && h("p.muted", "Held leaves stay out, unless you have them checked again:"),
    held.map((batch) => checkbox(boxOf(batch), batchText(batch))),
  );
}

/** Whether the library's model can match a species by its name, without a photo of it. */
export const knowsNames = async () =>
  (await api.get("models")).items.some((model) => model.active && model.knows_names);

function whyNoIndex(region, names) {
  const without =
    region === GLOBAL
      ? names && "Until then, species are matched by name alone."
      : `Until then, the global library answers here${names ? ", and the region's listed species by name" : ""}.`;
  return ["An index is fitted to photos, so the first is built when some are imported. ", without];
}

export async function indexes({ query, reload }) {
  const region = regionIn(query);
  const [{ active, rollback, held }, { matters }, names] = await Promise.all([
    standingIn(region),
    api.get("overview"),
    knowsNames(),
  ]);
  const gain = matters.find(({ code }) => code === "older_model");
  const move = button(`Move to ${DEFAULT_MODEL}`, () => reindex(GLOBAL, DEFAULT_MODEL));
  const columns = [
    ["Index", (index) => h("a", { href: `#/indexes/${index.id}` }, `Index ${index.id}`)],
    ["Status", status],
    ["Made by", madeBy],
    ["Model", (index) => index.model],
    ["Built", (index) => moment(index.created_at)],
    ["Leaves", (index) => number(index.specimens), ".figure"],
    ["Species", (index) => number(index.species), ".figure"],
    ["Top 1", (index) => rate(index.top1), ".figure"],
    ["Top 5", (index) => rate(index.top5), ".figure"],
    ["Actions", (index) => activator(index, reload, ".quiet"), ".tools"],
  ];
  const actions = [
    rollback &&
      button("Roll back", () => afterwards(rollBack(region), "Rolled back.", reload), "", "undo"),
    link(`#/comparisons?region=${region}`, "Compare models"),
    button("Re-index", () => reindex(region), ".primary", "layers"),
  ];
  return screen(
    {
      title: "Indexes",
      about: active && [
        "Top 1 and Top 5 are the library scoring itself, and new photos do less well. See the ",
        h("a", { href: `#/real-use?region=${region}` }, "accuracy in real use"),
        ".",
      ],
      actions,
    },
    filters(regionFilter(region)),
    gain && notice("plain", h("div.spread", h("span", gain.detail), move)),
    held.length > 0 &&
      notice("warn", h("strong", "Held, and not answering: "), `${batchList(held)}.`),
    await pagedTable(
      "indexes",
      { region },
      columns,
      blank({ symbol: "layers", title: "No index here", text: whyNoIndex(region, names) }),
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
      ["Top 1, on its own photos", rate(index.top1)],
      ["Top 5, on its own photos", rate(index.top5)],
      ["Leaves", number(index.specimens)],
      ["Species", number(index.species)],
    ]),
    checkNotice(index),
    index.note && notice("plain", index.note),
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
        ["Made by", madeBy(index)],
        ["Model", index.model],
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

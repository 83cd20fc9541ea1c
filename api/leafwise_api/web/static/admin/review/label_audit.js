// The specimens whose label the rest of the library contradicts, the most doubtful first.

import { fill, h } from "../../lib/dom.js";
import { count, latin } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { toast } from "../../lib/toast.js";
import { attribution, blank, facts, loading, notice } from "../../lib/widgets.js";
import { api, regionName } from "../session.js";
import { filters, regionFilter, screen } from "../ui/layout.js";
import { anotherName, decideInDialog, desk, final, references, suggestions } from "./desk.js";

const BATCH = 100;

const pathOf = ({ id }) => `specimens/${id}`;
const nameOf = ({ species }) => latin(species.scientific_name);

async function keep(specimen) {
  await api.request("POST", `${pathOf(specimen)}/keep`, { query: { seen: specimen.version } });
  const undo = async () => {
    await api.delete(`${pathOf(specimen)}/keep`);
    return ["The label ", nameOf(specimen), " is in doubt again."];
  };
  return { message: ["Kept as ", nameOf(specimen)], undo };
}

async function relabel(specimen, name) {
  if (name.species === specimen.species.id)
    return { message: "That is its label already. Nothing was changed." };
  const changed = await api.patch(pathOf(specimen), { ...name, seen: specimen.version });
  const undo = async () => {
    const back = { species: specimen.species.id, seen: changed.version };
    const restored = await api.patch(pathOf(specimen), back);
    return ["It is labelled ", nameOf(restored), " again."];
  };
  return { message: ["It is now ", nameOf(changed)], undo };
}

const remove = (specimen) =>
  decideInDialog(
    { title: "Remove this specimen?", label: "Remove", danger: true },
    async () => {
      await api.delete(pathOf(specimen), { seen: specimen.version });
      return { message: "Removed.", undo: final("A removed specimen cannot be brought back.") };
    },
    h("p.muted", "It leaves the index and the store. This cannot be undone."),
  );

/** @returns {import("./desk.js").View} */
function view({ specimen, looks_like: other, reason, reason_code: code }, doubted) {
  const { species, photo_url: url, mask_url: mask } = specimen;
  const rename = (name) => relabel(specimen, name);
  return {
    photos: [{ url, mask, caption: attribution(specimen) }],
    claim: { label: "Labelled as", name: species.scientific_name },
    notices: notice("warn", reason),
    choices: [
      { key: "a", label: "Keep", decide: () => keep(specimen) },
      anotherName("Relabel", rename),
      { key: "r", label: "Remove", style: ".danger", asks: true, decide: () => remove(specimen) },
    ],
    suggested: { title: "Or relabel it as", choices: suggestions([{ species: other }], rename) },
    details: [
      references(code === "other_species" ? "It looks like " : "The nearest is ", other, doubted),
      references("Others labelled ", species, doubted),
    ],
    comparison: facts([
      ["File", specimen.file],
      ["From", specimen.leaf_set ?? "A contribution; all its photos are relabelled together"],
      ["Region", regionName(specimen.region)],
    ]),
  };
}

export async function labelAudit({ query: { region }, signal, reload }) {
  const idOf = ({ specimen }) => specimen.id;
  let doubted = []; // no photo in doubt serves as a reference
  async function load() {
    const page = await api.get("suspects", { region, limit: BATCH });
    doubted = page.items.map(idOf);
    return page;
  }
  const text =
    "An import lists the new photos that the library contradicts. An audit examines them all again.";
  const { body, position } = await desk({
    signal,
    noun: "suspect",
    load,
    idOf,
    view: (item) => view(item, doubted),
    empty: blank({ symbol: "check", title: "No suspects", text }),
  });

  async function audit() {
    const { id } = await api.post("specimens/audit", { region: region || null });
    body.replaceWith(loading("Comparing each photo with the rest of the library…"));
    fill(position);
    try {
      const { report, error } = await api.settled(`jobs/${id}`, signal);
      if (error) throw new Error(error.detail);
      toast(`${count(report.suspects, "suspect")} among ${count(report.examined, "photo")}.`);
    } finally {
      reload();
    }
  }

  const actions = [
    filters(regionFilter(region, { withAll: true })),
    button("Run the audit", audit),
  ];
  return screen({ title: "Label audit", about: position, actions }, body);
}

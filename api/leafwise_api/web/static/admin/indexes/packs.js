// Which regions offer their library to phones.

import { ask, confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { count, moment, number } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { badge } from "../../lib/widgets.js";
import { api, GLOBAL, ownRegions } from "../session.js";
import { afterwards, screen } from "../ui/layout.js";
import { reloadOnChange } from "../ui/refreshing.js";
import { table } from "../ui/table.js";

const STATUSES = {
  ready: ["good", "On"],
  building: ["warn", "Building"],
  failed: ["bad", "Failed"],
};

function status({ pack }) {
  if (!pack) return badge("plain", "Off");
  const notes = [
    pack.problem,
    pack.leaves_on_paper_only && "It has only silhouettes, so it names only leaves on paper.",
    pack.species_left_out > 0 &&
      `It leaves out ${count(pack.species_left_out, "species", "species")} known by silhouettes alone.`,
  ];
  const lacksRuntime = pack.status === "ready" && !pack.runtime.length;
  return h(
    "div.stack.tight",
    h("div", lacksRuntime ? badge("warn", "Native apps only") : badge(...STATUSES[pack.status])),
    notes.map((note) => note && h("small", note)),
  );
}

function tools({ slug, name, pack }, reload) {
  const build = () => api.post(`packs/${slug}`);
  const turnOn = () =>
    ask(
      { title: `Offer a pack of ${name}?`, label: "Turn on", submit: build },
      h(
        "p.muted",
        "Anyone with a key can then download what this library knows, with one credited picture of each species, and keep it. It holds no place or collector.",
      ),
    );
  const turnOff = () =>
    confirmFirst(
      `Stop offering a pack of ${name}?`,
      "The web app removes its copy when it next has a connection.",
      "Turn off",
      () => api.delete(`packs/${slug}`),
    );
  if (!pack) return button("Turn on", () => afterwards(turnOn(), "It is being built.", reload));
  return h(
    "div.actions",
    pack.status !== "building" && button("Build again", () => build().then(reload), ".quiet"),
    button("Turn off", () => afterwards(turnOff(), "The pack is off.", reload)),
  );
}

export async function packs(context) {
  const { items } = await reloadOnChange(() => api.get("packs"), context);
  const rows = ownRegions().map(([slug, name]) => ({
    slug,
    name,
    pack: items.find(({ region }) => (region ?? GLOBAL) === slug),
  }));
  const built = (cell) => (row) => (row.pack?.version ? cell(row.pack) : null);
  const columns = [
    ["Region", ({ name }) => name],
    ["Pack", status],
    ["Built", built((pack) => moment(pack.built_at))],
    ["Species", built((pack) => number(pack.species)), ".figure"],
    ["Megabytes", built((pack) => (pack.size / 1e6).toFixed(1)), ".figure"],
    ["Actions", (row) => tools(row, context.reload), ".tools"],
  ];
  const about =
    "A pack lets a phone answer with no signal. It is built again whenever its library changes.";
  return screen({ title: "Offline packs", about }, table(columns, rows));
}

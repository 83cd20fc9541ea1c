// A species: its names, and its specimens.

import { ask } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { latin, number } from "../lib/format.js";
import { button, field, input } from "../lib/forms.js";
import { speciesSearch } from "../lib/species_search.js";
import { facts } from "../lib/widgets.js";
import { afterwards, screen } from "./layout.js";
import { api, isGlobalAdmin } from "./session.js";
import { specimens } from "./specimens.js";

const asLines = (names) =>
  Object.entries(names).flatMap(([language, each]) => each.map((name) => `${language}: ${name}`));

/** A language that has lost all its lines is sent as empty, which removes it. */
function fromLines(text, before) {
  const names = Object.fromEntries(Object.keys(before).map((language) => [language, []]));
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, language, name] = /^\s*([a-z]{2,3}(?:-\w+)*)\s*:(.+)$/i.exec(line) ?? [];
    if (!name) throw new Error(`“${line}” needs a language in front, as in “en: ${line}”.`);
    (names[language.toLowerCase()] ??= []).push(name.trim());
  }
  return names;
}

function edit(species) {
  const submit = ({ name, family, common }) =>
    api.patch(`species/${species.id}`, {
      scientific_name: name === species.scientific_name ? null : name,
      family,
      common_names: fromLines(common, species.common_names),
    });
  return ask(
    { title: "Edit the names", label: "Save", submit },
    field(
      "Scientific name",
      input("name", { value: species.scientific_name, required: true }),
      "The old name stays as a synonym.",
    ),
    field("Family", input("family", { value: species.family })),
    field(
      "Common names",
      h("textarea", { name: "common", rows: 4 }, asLines(species.common_names).join("\n")),
      "One a line, after its language, such as “en: red maple”.",
    ),
  );
}

const addSynonym = ({ id }) =>
  ask(
    {
      title: "Add a synonym",
      label: "Add",
      submit: (body) => api.post(`species/${id}/synonyms`, body),
    },
    field("Synonym", input("name", { required: true })),
  );

const merge = ({ id }) =>
  ask(
    {
      title: "Merge into another species",
      label: "Merge",
      danger: true,
      submit: ({ species }) => api.post(`species/${id}/merge`, { into: species }),
    },
    field(
      "Species to keep",
      speciesSearch(api),
      "It gets this one's leaves and names. This cannot be undone.",
    ),
  );

export async function oneSpecies({ params, reload }) {
  const species = await api.get(`species/${params.id}`);
  const change = (label, asking, message) =>
    button(label, () => afterwards(asking(species), message, reload));
  const actions = isGlobalAdmin() && [
    change("Edit the names", edit, "Saved."),
    change("Add a synonym", addSynonym, "Added."),
    change("Merge", merge, "Merged."),
  ];
  return screen(
    {
      title: latin(species.scientific_name),
      about: species.authorship,
      back: ["#/species", "Species"],
      actions,
    },
    h(
      "div.card",
      facts([
        ["Leaves", number(species.specimens)],
        ["Family", species.family],
        ...Object.entries(species.common_names).map(([language, names]) => [
          `Common name (${language})`,
          names.join(", "),
        ]),
        ["Synonyms", species.synonyms.join(", ")],
        ...Object.entries(species.outside_ids).map(([source, id]) => [source.toUpperCase(), id]),
        ["Source of the names", species.names_source],
      ]),
    ),
    await specimens({ species: species.id }, reload),
  );
}

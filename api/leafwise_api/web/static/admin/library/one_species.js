// A species: its names and description, and its specimens.

import { ask, confirmFirst } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { LANGUAGE, latin, leaves, number } from "../../lib/format.js";
import { button, field, input, named } from "../../lib/forms.js";
import { speciesSearch } from "../../lib/species_search.js";
import { facts, notice, outsideLink } from "../../lib/widgets.js";
import { api, isGlobalAdmin } from "../session.js";
import { afterwards, screen } from "../ui/layout.js";
import { lastList } from "./species.js";
import { specimens } from "./specimens.js";

const LANGUAGES_SHOWN = 4;

const asLines = (names) =>
  Object.entries(names).flatMap(([language, each]) => each.map((name) => `${language}: ${name}`));

/** A language that has lost all its lines is sent as empty, which removes it. */
function fromLines(text, before) {
  const names = Object.fromEntries(Object.keys(before).map((language) => [language, []]));
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const [, language, name] = /^\s*([a-z]{2,3}(?:-\w+)*)\s*:(.+)$/i.exec(line) ?? [];
    if (!name) throw new Error(`“${line}” needs a language in front, as in “en: ${line}”.`);
    const code = language.toLowerCase();
    names[code] = [...(names[code] ?? []), name.trim()];
  }
  return names;
}

function edit(species) {
  const submit = ({ name, common, ...texts }) =>
    api.patch(`species/${species.id}`, {
      scientific_name: name === species.scientific_name ? null : name,
      ...texts,
      common_names: fromLines(common, species.common_names),
    });
  return ask(
    { title: "Edit the names", label: "Save", submit },
    field(
      "Scientific name",
      input("name", { value: species.scientific_name, required: true }),
      "The old name stays as a synonym, unless this undoes the last rename.",
    ),
    field("Family", input("family", { value: species.family })),
    field(
      "Common names",
      h("textarea", { name: "common", rows: 4 }, asLines(species.common_names).join("\n")),
      "One a line, after its language, such as “en: red maple”. Checklists never remove them.",
    ),
    field("Source of the names", input("names_source", { value: species.names_source })),
  );
}

const describe = (species) =>
  ask(
    {
      title: "Edit the description",
      label: "Save",
      submit: (texts) => api.patch(`species/${species.id}`, texts),
    },
    field(
      "Description",
      h("textarea", { name: "description", rows: 6, maxlength: 2000 }, species.description),
    ),
    field(
      "Its source",
      input("description_source", { value: species.description_source }),
      "The credit and licence that are shown with it.",
    ),
    field("Link", input("link", { type: "url", value: species.link }), "Where to read more."),
  );

const removeSynonym = ({ id, scientific_name: kept }, name) =>
  confirmFirst(
    `Remove the synonym ${name}?`,
    `Later imports under it are no longer filed as ${kept}. Leaves that are already there stay.`,
    "Remove",
    () => api.delete(`species/${id}/synonyms`, { name }),
  );

const addSynonym = ({ id }) =>
  ask(
    {
      title: "Add a synonym",
      label: "Add",
      submit: (body) => api.post(`species/${id}/synonyms`, body),
    },
    field("Synonym", input("name", { required: true })),
  );

const merge = ({ id, scientific_name: name, specimens: held }) =>
  ask(
    {
      title: ["Merge ", latin(name), " into another species"],
      label: "Merge",
      danger: true,
      submit: ({ species }) => api.post(`species/${id}/merge`, { into: species }),
    },
    notice("warn", latin(name), " disappears as a species. This cannot be undone."),
    field(
      "Species to keep",
      speciesSearch(api),
      `It gets the ${leaves(held)} of ${name}, and that name as a synonym.`,
    ),
  );

/** A source may know a hundred languages. The rest are seen on editing. */
function commonNames({ common_names: all }) {
  const rank = (language) => ([LANGUAGE.split("-")[0], "en"].includes(language) ? 0 : 1);
  const entries = Object.entries(all).sort(([a], [b]) => rank(a) - rank(b));
  return [
    ...entries
      .slice(0, LANGUAGES_SHOWN)
      .map(([language, names]) => [`Common name (${language})`, names.join(", ")]),
    [
      "Names also in",
      entries
        .slice(LANGUAGES_SHOWN)
        .map(([language]) => language)
        .join(", "),
    ],
  ];
}

export async function oneSpecies({ params, reload }) {
  const species = await api.get(`species/${params.id}`);
  const change = (label, asking, message) =>
    button(label, () => afterwards(asking(species), message, reload));
  const remover = (name) =>
    named(
      `Remove the synonym ${name}`,
      button(
        "Remove",
        () => afterwards(removeSynonym(species, name), "Removed.", reload),
        ".quiet",
      ),
    );
  const synonym = (name) => h("li", latin(name), isGlobalAdmin() && remover(name));
  const actions = isGlobalAdmin() && [
    change("Edit the names", edit, "Saved."),
    change("Edit the description", describe, "Saved."),
    change("Add a synonym", addSynonym, "Added."),
    change("Merge", merge, "Merged."),
  ];
  return screen(
    {
      title: latin(species.scientific_name),
      about: species.authorship,
      back: lastList,
      actions,
    },
    h(
      "div.card",
      facts([
        ["Leaves", number(species.specimens)],
        ["Family", species.family],
        ...commonNames(species),
        [
          "Synonyms",
          species.synonyms.length > 0 && h("ul.synonyms", species.synonyms.map(synonym)),
        ],
        ...Object.entries(species.outside_ids).map(([source, id]) => [source.toUpperCase(), id]),
        ["Source of the names", species.names_source],
        ["Description", species.description],
        ["Source of the description", species.description_source],
        ["Link", outsideLink(species.link, species.link)],
      ]),
    ),
    await specimens({ species: species.id }, reload),
  );
}

// A species: its names, its description and its pictures.

import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { LANGUAGE, latin } from "../../lib/format.js";
import { button, named } from "../../lib/forms.js";
import { paged } from "../../lib/paged.js";
import { attribution, backLink, facts, outsideLink, picture } from "../../lib/widgets.js";
import { api } from "../session.js";

const PAGE = 12;

function otherNames({ common_name: usual, common_names: all }) {
  const languages = [LANGUAGE.toLowerCase(), LANGUAGE.split("-")[0], "en"];
  const names = languages.map((language) => all[language]).find(Boolean) ?? [];
  return names.filter((name) => name !== usual).join(", ");
}

function pictures({ id, scientific_name: name }) {
  const enlarge = (specimen) =>
    dialog(latin(name), () =>
      h(
        "figure.enlarged",
        picture(specimen.photo_url, `A photo of ${name}`),
        attribution(specimen),
      ),
    );
  const draw = (specimen) =>
    h(
      "li",
      named(
        "Enlarge this picture",
        button(picture(specimen.thumbnail_url), () => enlarge(specimen)),
      ),
      attribution(specimen),
    );
  return paged({
    fetchPage: (cursor) => api().get(`species/${id}/pictures`, { cursor, limit: PAGE }),
    draw,
    holder: h("ul.album"),
    empty: h("p.muted", "The library has no picture of it yet."),
  });
}

export async function species({ params, query }) {
  const found = await api().get(`species/${params.id}`, { lang: LANGUAGE });
  const more = outsideLink(found.link, "Read more");
  const known = facts([
    ["Family", found.family],
    ["Also called", otherNames(found)],
    ["Synonyms", found.synonyms.join(", ")],
    ["Names from", found.names_source],
  ]);
  return h(
    "div.stack.narrow",
    h(
      "div.stack.tight",
      query.leaf ? backLink(`#/leaf/${query.leaf}`, "Result") : backLink("#/", "Identify"),
      h("h1", latin(found.scientific_name)),
      found.authorship && h("small", found.authorship),
      found.common_name && h("p.common", found.common_name),
    ),
    (found.description || more) &&
      h(
        "div.stack.tight",
        found.description && h("p", found.description),
        h(
          "small.attribution",
          found.description_source,
          found.description_source && more && " · ",
          more,
        ),
      ),
    known.children.length > 0 && h("div.card", known),
    h("h2", "Pictures"),
    await pictures(found),
  );
}

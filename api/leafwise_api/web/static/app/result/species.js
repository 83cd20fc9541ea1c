// A species: its names, its description and its pictures.

import { sleep } from "../../lib/api.js";
import { dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { commonNames, latin } from "../../lib/format.js";
import { button, named } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { paged } from "../../lib/paged.js";
import { attribution, backLink, facts, notice, outsideLink, picture } from "../../lib/widgets.js";
import { api } from "../session.js";
import * as plants from "../sync/plants.js";

const PAGE = 12;
const PATIENCE_SECONDS = 3;

/** What the plant's own answer has of the species, for when the server is out of reach. */
async function storedCandidate(plantId, id) {
  const plant = plantId && (await plants.get(plantId));
  return (plant?.result ?? plant?.offline)?.results.find(({ species }) => `${species.id}` === id);
}

function storedPictures({ species, similar }) {
  const alt = t("A photo of {name}", { name: species.scientific_name });
  const draw = (specimen) => h("li", picture(specimen.thumbnail_url, alt), attribution(specimen));
  return [
    h("ul.album", similar.map(draw)),
    notice("plain", t("There is no connection, so this is only what the phone knows.")),
  ];
}

/** The starter's names say that a model gave them. Any other source has a name of its own. */
const sources = (text = "") =>
  text
    .split("; ")
    .map((each) => (each === "model-labelled" ? t("model-labelled") : each))
    .join("; ");

function pictures({ id, scientific_name: name }) {
  const enlarge = (specimen) =>
    dialog(latin(name), () =>
      h(
        "figure.enlarged",
        picture(specimen.photo_url, t("A photo of {name}", { name })),
        attribution(specimen),
      ),
    );
  const draw = (specimen) =>
    h(
      "li",
      named(
        t("Enlarge this picture"),
        button(picture(specimen.thumbnail_url), () => enlarge(specimen)),
      ),
      attribution(specimen),
    );
  return paged({
    fetchPage: (cursor) => api().get(`species/${id}/pictures`, { cursor, limit: PAGE }),
    draw,
    holder: h("ul.album"),
    empty: h("p.muted", t("The library has no picture of it yet.")),
  });
}

export async function species({ params, query }) {
  const stored = await storedCandidate(query.leaf, params.id);
  const asking = api().get(`species/${params.id}`);
  const unlessOffline = (error) => (error.isTemporary ? null : Promise.reject(error));
  const fresh = await (stored
    ? Promise.race([asking.catch(unlessOffline), sleep(PATIENCE_SECONDS)])
    : asking);
  const found = fresh ?? stored.species;
  const [usual, ...others] = commonNames(found);
  const more = outsideLink(found.link, t("Read more"));
  const known = facts([
    [t("Family"), found.family],
    [t("Also called"), others.join(", ")],
    [t("In English"), !usual && found.common_names?.en?.join(", ")],
    [t("Synonyms"), found.synonyms?.join(", ")],
    [t("Names from"), sources(found.names_source)],
  ]);
  return h(
    "div.stack.narrow",
    h(
      "div.stack.tight",
      query.leaf ? backLink(`#/leaf/${query.leaf}`, t("Result")) : backLink("#/", t("Identify")),
      h("h1", latin(found.scientific_name)),
      found.authorship && h("small", found.authorship),
      usual && h("p.common", usual),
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
    h("h2", t("Pictures")),
    fresh ? await pictures(found) : storedPictures(stored),
  );
}

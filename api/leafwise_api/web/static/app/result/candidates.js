// The likeliest species. Each opens to show the user's photo beside its nearest references.

import { fill, h } from "../../lib/dom.js";
import { chance, commonName, credit, latin } from "../../lib/format.js";
import { button, named } from "../../lib/forms.js";
import { icon } from "../../lib/icons.js";
import { t } from "../../lib/language.js";
import { attribution, bar, link, picture } from "../../lib/widgets.js";
import { closeUp, isTraced } from "./plant_picture.js";

const byName = () =>
  t(
    "The library has no photos of this species to compare with. It was matched by its name alone, so check it in a guide.",
  );

/** The user's photo beside a reference, and a button for each reference if there are several. */
function sideBySide(record, { species, similar }) {
  const withLeaf = record.result.photos.findIndex(isTraced);
  const name = species.scientific_name;
  const [yours, theirs] =
    withLeaf < 0
      ? [t("Your photo"), t("A photo of {name}", { name })]
      : [t("Your leaf"), t("A leaf of {name}", { name })];
  const reference = h("figure");
  const switches = similar.map((specimen, at) =>
    named(
      t("Reference {number}", { number: at + 1 }),
      button(picture(specimen.thumbnail_url), () => show(at), ".thumb"),
    ),
  );

  function show(at) {
    fill(
      reference,
      picture(similar[at].thumbnail_url, theirs),
      h("figcaption", t("From the library"), attribution(similar[at])),
    );
    for (const [other, each] of switches.entries()) each.setAttribute("aria-pressed", other === at);
  }

  show(0);
  const own = h("figure", closeUp(record, Math.max(withLeaf, 0), yours), h("figcaption", yours));
  return [
    h(withLeaf < 0 ? "div.pair.whole" : "div.pair", own, reference),
    similar.length > 1 && h("div.thumbs", switches),
  ];
}

function comparison(record, candidate, canContribute) {
  const { species, similar, known_by: knownBy } = candidate;
  const about = link(
    `#/species/${species.id}?leaf=${record.id}`,
    t("About this species"),
    ".quiet",
    "info",
  );
  const contribute = `#/leaf/${record.id}/contribute?species=${species.id}`;
  const confirm = canContribute && link(contribute, t("This is it"), "", "check");
  if (!similar.length) {
    const why = knownBy === "name" ? byName() : t("This species has no picture yet.");
    return h("div.stack.comparison", h("p.muted", why), confirm, about);
  }
  const [pair, switches] = sideBySide(record, candidate);
  return h("div.stack.comparison", pair, h("div.spread", confirm, switches), about);
}

export function candidates(record, canContribute) {
  const anyPicture = record.result.results.some(({ similar }) => similar.length);
  const item = (candidate, rank) => {
    const { species, score, similar } = candidate;
    const summary = h(
      "summary",
      anyPicture && picture(similar[0]?.thumbnail_url),
      h(
        "span.names",
        latin(species.scientific_name),
        h("small", [commonName(species), species.family].filter(Boolean).join(" · ")),
        candidate.known_by === "name" && h("small", t("By name only")),
        bar(score),
        similar[0] &&
          credit(similar[0]) &&
          h("small.attribution", t("Photo: {credit}", { credit: credit(similar[0]) })),
      ),
      h("span.score", chance(score)),
      icon("down"),
    );
    return h(
      "li",
      h(
        "details.card",
        { open: rank === 0 },
        summary,
        comparison(record, candidate, canContribute),
      ),
    );
  };
  return h("ol.candidates", record.result.results.map(item));
}

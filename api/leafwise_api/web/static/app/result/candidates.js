// The likeliest species. Each opens to show the user's photo beside its nearest references.

import { fill, h } from "../../lib/dom.js";
import { chance, credit, latin } from "../../lib/format.js";
import { button, named } from "../../lib/forms.js";
import { icon } from "../../lib/icons.js";
import { attribution, bar, link, noPicture, picture } from "../../lib/widgets.js";
import { closeUp, isTraced } from "./plant_picture.js";

function comparison(record, { species, similar }, canContribute) {
  const withLeaf = record.result.photos.findIndex(isTraced);
  const what = withLeaf < 0 ? "photo" : "leaf";
  const reference = h("figure");
  const switches = similar.map((specimen, at) =>
    named(
      `Reference ${at + 1}`,
      button(picture(specimen.thumbnail_url), () => show(at), ".thumb"),
    ),
  );

  function show(at) {
    fill(
      reference,
      picture(similar[at].thumbnail_url, `A ${what} of ${species.scientific_name}`),
      h("figcaption", "From the library", attribution(similar[at])),
    );
    for (const [other, each] of switches.entries()) each.setAttribute("aria-pressed", other === at);
  }

  if (similar.length) show(0);
  else fill(reference, noPicture("This species has no picture yet"));
  const yours = `Your ${what}`;
  const own = h("figure", closeUp(record, Math.max(withLeaf, 0), yours), h("figcaption", yours));
  const confirm = `#/leaf/${record.id}/contribute?species=${species.id}`;
  return h(
    "div.stack.comparison",
    h(withLeaf < 0 ? "div.pair.whole" : "div.pair", own, reference),
    h(
      "div.spread",
      canContribute && link(confirm, "This is it", "", "check"),
      similar.length > 1 && h("div.thumbs", switches),
    ),
    link(`#/species/${species.id}?leaf=${record.id}`, "About this species", ".quiet", "info"),
  );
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
        h("small", [species.common_name, species.family].filter(Boolean).join(" · ")),
        bar(score),
        similar[0] && credit(similar[0]) && h("small.attribution", `Photo: ${credit(similar[0])}`),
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

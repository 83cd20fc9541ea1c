// An identified plant: its photos, the verdict and the species.

import { fill, h } from "../lib/dom.js";
import { latin } from "../lib/format.js";
import { button, named } from "../lib/forms.js";
import { icon } from "../lib/icons.js";
import { link, notice } from "../lib/widgets.js";
import { candidates } from "./candidates.js";
import { backdrop, outlined, preview } from "./leaf_picture.js";
import { isTraced, mayBeLeaf } from "./organs.js";
import { regionName } from "./question.js";

export const VERDICTS = {
  confident: ["good", "Confident", "check"],
  uncertain: ["warn", "Not sure", "question"],
  unknown_species: ["warn", "No good match", "question"],
  no_leaf: ["bad", "No plant", "alert"],
};

export function headline({ verdict, genus, results }) {
  if (verdict === "no_leaf") return "Where is the plant?";
  if (verdict === "unknown_species") return "Probably not in the library";
  const name = latin(results[0].species.scientific_name);
  if (verdict === "confident") return name;
  return genus ? ["A species of ", latin(genus)] : ["Perhaps ", name];
}

function photos(record) {
  const { photos: all, hint_would_help: urgent, verdict } = record.result;
  const frame = h("div.frame");
  const marking = h("div.stack");
  const switches = all.map((_, at) =>
    named(
      `Photo ${at + 1}`,
      button(preview(record.previews[at]), () => show(at), ".thumb"),
    ),
  );

  function show(at) {
    fill(frame, backdrop(record, at), outlined(record, at));
    const traced = isTraced(all[at]);
    const usual = traced ? "" : ".quiet";
    const style = urgent || verdict === "no_leaf" ? ".primary" : usual;
    const text = traced ? "Correct the outline" : "Mark a leaf";
    const editor = link(`#/leaf/${record.id}/outline/${at}`, text, style, "pen");
    fill(marking, editor).hidden = !(all[at].url && mayBeLeaf(all[at]));
    switches.forEach((each, other) => each.setAttribute("aria-pressed", other === at));
  }

  show(0);
  return h("div.photos", frame, all.length > 1 && h("div.thumbs", switches), marking);
}

function difference({ difference: found, results: [first, second] }) {
  if (!found || !second) return null;
  return notice(
    "plain",
    h("strong", "Telling the top two apart"),
    h(
      "p",
      [
        "Beside ",
        latin(second.species.scientific_name),
        ", a leaf of ",
        latin(first.species.scientific_name),
      ],
      found.text.startsWith("with ") ? ` has ${found.text.slice(5)}.` : ` is ${found.text}.`,
    ),
    h(
      "small",
      `This holds for ${Math.round(found.accuracy * 100)}% of the leaves it was tried on.`,
    ),
  );
}

export function result(record, deleter) {
  const { verdict, reason, region, results, photos: all } = record.result;
  const [tone, word, symbol] = VERDICTS[verdict];
  const commonName = verdict === "confident" && results[0].species.common_name;
  const canContribute = results.length > 0 && Boolean(all[0].url);
  return h(
    "div.result",
    h(
      "div.stack.tight.verdict",
      h(
        "div.actions",
        h(`span.badge.${tone}`, icon(symbol), word),
        region && h("span.badge.plain", icon("pin"), regionName(region)),
      ),
      h("h1", headline(record.result)),
      commonName && h("p.common", commonName),
      h("p.muted", reason),
    ),
    photos(record),
    h(
      "div.stack.findings",
      record.contribution &&
        notice(
          "good",
          "You contributed this. ",
          h("a", { href: "#/contributions" }, "See your contributions"),
        ),
      results.length > 0 && [
        h("h2", verdict === "unknown_species" ? "The nearest species" : "Likeliest species"),
        candidates(record, canContribute),
      ],
      difference(record.result),
      canContribute && link(`#/leaf/${record.id}/contribute`, "It is another species", "", "pen"),
      results.length > 0 && h("small", "Never eat or use a plant on the strength of this answer."),
      h("div.spread", link("#/", "Another plant", ".primary", "camera"), deleter),
    ),
  );
}

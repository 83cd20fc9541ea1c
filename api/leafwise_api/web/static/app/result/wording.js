// An answer in words, made from its codes.

import { latin } from "../../lib/format.js";
import { language, rich, t } from "../../lib/language.js";

/** Its badge's tone, word and symbol. */
export const verdictOf = ({ verdict }) =>
  ({
    confident: ["good", t("Confident"), "check"],
    uncertain: ["warn", t("Not sure"), "question"],
    unknown_species: ["warn", t("No good match"), "question"],
    no_leaf: ["bad", t("No plant"), "alert"],
  })[verdict];

export function headline({ verdict, genus, results }) {
  if (verdict === "no_leaf") return t("This does not look like a plant");
  if (verdict === "unknown_species") return t("Probably not in the library");
  const name = latin(results[0].species.scientific_name);
  if (verdict === "confident") return name;
  return genus
    ? rich("A species of {genus}", { genus: latin(genus) })
    : rich("Perhaps {name}", { name });
}

/** How to mend a photo's flaw. */
export const flaws = () => ({
  cluttered: t("The background is cluttered: mark the leaf, or lay it on plain paper."),
  cut_off: t("The leaf is cut off by the edge of the photo: fit all of it in."),
  too_small: t("The leaf is too small in the photo: move closer."),
  blurred: t("The photo is blurred: hold still and focus on the leaf."),
});

export function reasonOf({
  reason_code: code,
  reason_values: values,
  advice = [],
  offline,
  reason,
}) {
  const clear = t("One species matches clearly better than the rest.");
  const reasons = {
    clear_match: clear,
    distant_match: t(
      "One species matches better than the rest. But the match is not close, so the library may lack this species.",
    ),
    genus_only: t("The genus is most likely {genus}; the species is not sure.", values),
    no_clear_match: t("No species matches clearly enough."),
    nothing_alike: offline
      ? t("There is nothing like it in the pack on this phone.")
      : t("There is nothing like it in the library."),
    empty_library: t("The library has no species yet. Ask whoever runs this service."),
    no_leaf: t("The photo shows no plant. Let a leaf, a flower or a fruit fill the frame."),
  };
  const advised = {
    ...flaws(),
    more_photos: t("More photos of the plant would help: a leaf, a flower, a fruit or its bark."),
    use_paper: t("The library knows outlines alone: send a leaf on paper."),
    outline_only: t("Only the outline was compared, since the server lacks its model."),
  };
  const first = code in flaws() ? clear : reasons[code];
  // A result of Leafwise 0.1 has no code.
  if (!first) return language().code === "en" ? reason : "";
  return [first, ...advice.flatMap((each) => advised[each] ?? [])].join(" ");
}

/** How the first species' leaves differ from the second's, or null. */
export function differenceOf({ difference, results: [first, second] }) {
  const phrases = {
    narrower: t("is narrower"),
    broader: t("is broader"),
    more_tapering: t("is more tapering"),
    more_oblong: t("is more oblong"),
    more_indented: t("is more deeply indented"),
    less_indented: t("is less deeply indented"),
    smoother_margin: t("has a smoother margin"),
    more_toothed_margin: t("has a more toothed margin"),
    less_drawn_out_tip: t("has a less drawn-out tip"),
    more_drawn_out_tip: t("has a more drawn-out tip"),
    less_divided: t("has a less divided outline"),
    more_divided: t("has a more divided outline"),
  };
  const traits = difference?.traits?.flatMap(({ code }) => phrases[code] ?? []);
  if (!traits?.length || !second) return null;
  return rich("Beside {second}, a leaf of {first} {traits}.", {
    first: latin(first.species.scientific_name),
    second: latin(second.species.scientific_name),
    traits: new Intl.ListFormat(language().code).format(traits),
  });
}

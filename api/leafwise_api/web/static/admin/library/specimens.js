// A gallery of specimens, each of which opens with its mask to be corrected or removed.

import { confirmFirst, dialog } from "../../lib/dialog.js";
import { h } from "../../lib/dom.js";
import { latin, moment } from "../../lib/format.js";
import { button, checkbox, field, form } from "../../lib/forms.js";
import { load, save } from "../../lib/saved.js";
import { settleSpecies, speciesSearch } from "../../lib/species_search.js";
import { toast } from "../../lib/toast.js";
import { attribution, badge, blank, facts, picture } from "../../lib/widgets.js";
import { api, regionName } from "../session.js";
import { afterwards } from "../ui/layout.js";
import { pagedList } from "../ui/table.js";
import { correctMask } from "./mask_editor.js";

function inspector(specimen, changed) {
  const path = `specimens/${specimen.id}`;
  const seen = specimen.version;
  const relabel = async ({ species }) => {
    const saved = await api.patch(path, { ...(await settleSpecies(api, species)), seen });
    toast(["It is now ", latin(saved.species.scientific_name)]);
    changed();
  };
  const remove = () => {
    const text = "It leaves the index and the store.";
    return afterwards(
      confirmFirst("Remove this specimen?", text, "Remove", () => api.delete(path, { seen })),
      "Removed.",
      changed,
    );
  };
  const correct = () => afterwards(correctMask(specimen), "The mask is corrected.", changed);
  const beside = [
    button("Remove", remove, ".danger", "trash"),
    specimen.photo_url && button("Correct the mask", correct, "", "pen"),
  ];
  const provenance = Object.entries(specimen.provenance).filter(
    ([name]) => !["credit", "licence", specimen.source_url && "source_url"].includes(name),
  );
  return h(
    "div.stack",
    specimen.photo_url &&
      h(
        "div.pair.views",
        // The pictures get the focus: in the name box it would bring up a phone's keyboard over
        // them.
        { tabindex: -1, autofocus: true },
        h("figure", picture(specimen.photo_url, "The photo"), h("figcaption", "Photo")),
        h("figure", picture(specimen.mask_url, "The mask"), h("figcaption", "Mask")),
      ),
    h(
      "div.columns",
      facts([
        ["Named as", specimen.given_name],
        ["From", specimen.leaf_set ?? "A contribution"],
        ["File", specimen.file],
        ["Region", regionName(specimen.region)],
        ["Credit", attribution(specimen)],
        ["Added", moment(specimen.added_at)],
        ...provenance,
      ]),
      form(
        { label: "Save", submit: relabel, beside },
        field(
          "Species",
          speciesSearch(api, { value: specimen.species.scientific_name }),
          specimen.contribution && "All photos of its contribution get this name.",
        ),
      ),
    ),
  );
}

/** `query` narrows the API's list. `onChange` is called after a specimen was changed. */
export async function specimens(query, onChange) {
  const open = (specimen) =>
    dialog(
      `Specimen ${specimen.id}`,
      (close) =>
        inspector(specimen, () => {
          close();
          onChange();
        }),
      ".large",
    );
  const draw = (specimen) => {
    const mask = picture(specimen.mask_url);
    mask.classList.add("mask");
    const caption = query.species
      ? (specimen.leaf_set ?? "Contribution")
      : latin(specimen.species.scientific_name);
    return h(
      "li",
      h(
        "button",
        { type: "button", onclick: () => open(specimen) },
        specimen.thumbnail_url && [picture(specimen.thumbnail_url), mask],
        h(
          "span",
          caption,
          h("small", `No. ${specimen.id}`, !specimen.thumbnail_url && ", no picture"),
        ),
        specimen.state === "held" && badge("warn", "Held"),
      ),
      specimen.thumbnail_url && attribution(specimen),
    );
  };
  const holder = h("ul.gallery");
  const showMasks = (shown) => holder.classList.toggle("masks", save("masks", shown));
  showMasks(Boolean(load("masks")));
  const toggle = checkbox("masks", "Show masks", {
    checked: load("masks"),
    onchange: ({ target }) => showMasks(target.checked),
  });
  const empty = h(
    "div.card",
    blank({
      symbol: "leaf",
      title: "No specimens",
      text: "There are none in the regions that your key acts in.",
      level: "h3",
    }),
  );
  return h(
    "section.stack",
    h("div.spread", h("h2", "Specimens"), toggle),
    await pagedList("specimens", query, { draw, holder, empty }),
  );
}

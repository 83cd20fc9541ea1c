// A text box that suggests species by any of their names, and the dialog that asks
// whether an unknown name is really a new species.

import { dialog } from "./dialog.js";
import { fill, h, uniqueId } from "./dom.js";
import { commonName, latin } from "./format.js";
import { button } from "./forms.js";
import { t } from "./language.js";

const TYPING_MS = 150;

export function speciesSearch(api, attributes = {}) {
  const list = h("ul.suggestions", { id: uniqueId(), role: "listbox", "aria-label": t("Species") });
  const box = h("input", {
    name: "species",
    role: "combobox",
    "aria-autocomplete": "list",
    "aria-controls": list.id,
    autocomplete: "off",
    spellcheck: "false",
    maxlength: 200,
    required: true,
    ...attributes,
  });
  let found = [];
  let active = -1;
  let timer;

  function choose(species) {
    box.value = species.scientific_name;
    clearTimeout(timer);
    offer([]);
  }

  function offer(species, position = -1) {
    [found, active] = [species, position];
    const option = (each, at) =>
      h(
        "li",
        {
          id: `${list.id}-${at}`,
          role: "option",
          "aria-selected": `${at === active}`,
          onclick: () => choose(each),
        },
        latin(each.scientific_name),
        commonName(each) && h("small", commonName(each)),
      );
    fill(list, found.map(option)).hidden = !found.length;
    box.setAttribute("aria-expanded", !list.hidden);
    if (active < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", `${list.id}-${active}`);
  }

  async function search() {
    const q = box.value;
    // Without suggestions the name can still be typed in full.
    const page = q.trim() && (await api.get("species", { q, limit: 6 }).catch(() => null));
    if (q === box.value && document.activeElement === box) offer(page?.items ?? []);
  }

  box.addEventListener("input", () => {
    offer(found);
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_MS);
  });
  box.addEventListener("keydown", (event) => {
    if (!found.length) return;
    if (event.key === "ArrowDown") offer(found, (active + 1) % found.length);
    else if (event.key === "ArrowUp") offer(found, (active > 0 ? active : found.length) - 1);
    else if (event.key === "Enter" && active >= 0) choose(found[active]);
    else if (event.key === "Escape") offer([]);
    else return;
    event.preventDefault();
  });
  // In a dialog the list takes up room, so closing it would move a button from under the press.
  box.addEventListener("blur", () => box.closest("dialog") || offer([]));
  // A press on a suggestion must not blur the box first.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  offer([]);
  return h("div.combobox", box, list);
}

/**
 * Turns a typed name into the API's `{species, new_species}`. For an unknown name, a dialog offers
 * similar ones and a button, `label`, that keeps it. Cancelling throws an AbortError.
 */
export async function settleSpecies(api, name, label = t("Add as a new species")) {
  const { species, near_misses: near } = await api.get("species/lookup", { name });
  if (species) return { species: species.id };
  let meant = null;
  await dialog(t("Is this a new species?"), (close) => {
    const answer = (text, value, style) =>
      button(
        text,
        () => {
          meant = value;
          close();
        },
        style,
      );
    const offer = (each) =>
      answer([latin(each.scientific_name), commonName(each) && h("small", commonName(each))], {
        species: each.id,
      });
    return h(
      "div.stack",
      // No button has the focus, so a second press of Enter chooses nothing by accident.
      { tabindex: -1, autofocus: true },
      h(
        "p",
        t("The library has no species called “{name}”.", { name }),
        near.length > 0 && [" ", t("Did you mean:")],
      ),
      near.length > 0 && h("div.stack.tight", near.map(offer)),
      h(
        "div.actions",
        button(t("Cancel"), close),
        answer(label, { species: name, new_species: true }),
      ),
    );
  });
  if (!meant) throw new DOMException("Cancelled", "AbortError");
  return meant;
}

// What the console's screens are made of.

import { h } from "../../lib/dom.js";
import { field, input, select } from "../../lib/forms.js";
import { speciesSearch } from "../../lib/species_search.js";
import { toast } from "../../lib/toast.js";
import { backLink } from "../../lib/widgets.js";
import { api, ownRegions } from "../session.js";

/** `back` is `[href, text]`. */
export const screen = ({ title, about = null, back = null, actions = null }, ...content) =>
  h(
    "div.stack.screen",
    h(
      "div.spread.heading",
      h("div.stack.tight", back && backLink(...back), h("h1", title), about && h("p.muted", about)),
      h("div.actions", actions),
    ),
    content,
  );

export const section = (title, ...content) => h("section.stack", h("h2", title), content);

export const card = (title, ...content) => h("section.card.stack", h("h2", title), content);

/** `figures` are `[label, value, href]`. */
export const tiles = (figures) =>
  h(
    "ul.tiles",
    figures
      .filter(Boolean)
      .map(([label, value, href]) =>
        h("li", h(href ? "a.card" : "div.card", { href }, h("strong", value), h("small", label))),
      ),
  );

/** Changes the screen's query, which draws it again. */
export function narrow(changes) {
  const [path, search] = location.hash.split("?");
  const query = { ...Object.fromEntries(new URLSearchParams(search)), ...changes };
  location.replace(
    `${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`,
  );
}

export const filter = (label, name, choices, chosen) =>
  field(
    label,
    select(name, choices, chosen, { onchange: ({ target }) => narrow({ [name]: target.value }) }),
  );

/** A filter by region. It is left out if the key has only one. */
export function regionFilter(chosen, { withAll = false } = {}) {
  const own = ownRegions();
  return (
    own.length > 1 &&
    filter("Region", "region", withAll ? [["", "All regions"], ...own] : own, chosen)
  );
}

export function speciesFilter(species) {
  const search = speciesSearch(api, { value: species, required: false, type: "search" });
  const apply = () => narrow({ species: search.querySelector("input").value.trim() });
  search.querySelector("[role=listbox]").addEventListener("click", apply);
  search.addEventListener("keydown", ({ key }) => key === "Enter" && apply());
  search.addEventListener("input", ({ target }) => target.value || apply());
  return field("Species", search);
}

export function dayFilter(label, name, chosen) {
  const day = input(name, { type: "date", value: chosen });
  const apply = () => day.value !== (chosen ?? "") && narrow({ [name]: day.value });
  // A date is complete after each digit of its year, so typing one must not draw the screen.
  day.addEventListener("change", () => (!day.value || day.value >= "1900") && apply());
  return field(label, day);
}

export const filters = (...fields) => h("div.filters", fields);

/** Waits for the dialog `asking`. If its form was sent, shows `message` and calls `next`. */
export async function afterwards(asking, message, next) {
  if (!(await asking)) return;
  toast(message);
  await next();
}

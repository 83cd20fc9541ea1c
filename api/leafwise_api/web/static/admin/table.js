// Tables, which become stacks of labelled values on a phone.
// A column is `[heading, cell(item), style]`; the style is ".figure" or ".tools", if any.

import { h } from "../lib/dom.js";
import { paged } from "../lib/paged.js";
import { api } from "./session.js";

const PAGE = 50;

function frame(columns, body) {
  const heading = ([text, , style = ""]) =>
    h(`th${style}`, { scope: "col" }, style === ".tools" ? h("span.unseen", text) : text);
  return h("div.table", h("table", h("thead", h("tr", columns.map(heading))), body));
}

const row = (columns) => (item) =>
  h(
    "tr",
    columns.map(([text, cell, style = ""]) => h(`td${style}`, { "data-label": text }, cell(item))),
  );

export const table = (columns, items) => frame(columns, h("tbody", items.map(row(columns))));

/** A table of one of the API's lists. */
export function pagedTable(path, query, columns, empty) {
  const holder = h("tbody");
  const fetchPage = (cursor) => api.get(path, { ...query, cursor, limit: PAGE });
  return paged({
    fetchPage,
    draw: row(columns),
    holder,
    frame: frame(columns, holder),
    empty: h("div.card", empty),
  });
}

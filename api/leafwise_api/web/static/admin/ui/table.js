// Tables, which become stacks of labelled values on a phone.
// A column is `[heading, cell(item), style]`; the style is ".figure" or ".tools", if any.

import { address } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { paged } from "../../lib/paged.js";
import { api } from "../session.js";

const PAGE = 48; // fills the rows of a grid
const MOST = 1000;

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

/** One of the API's lists. `layout` is what `paged` takes to draw it. */
export function pagedList(path, query, layout) {
  const fetchPage = (cursor, missing) =>
    api.get(path, { ...query, cursor, limit: Math.min(MOST, Math.max(PAGE, missing)) });
  return paged({ ...layout, fetchPage, name: address(path, query) });
}

export function pagedTable(path, query, columns, empty) {
  const holder = h("tbody");
  return pagedList(path, query, {
    draw: row(columns),
    holder,
    frame: frame(columns, holder),
    empty: h("div.card", empty),
  });
}

// Leaves named by where they came from: in a check's report, and before an activation.

import { h } from "../lib/dom.js";
import { leaves } from "../lib/format.js";
import { facts } from "../lib/widgets.js";

export const batchText = ({ name, leaves: n }) =>
  `${leaves(n)} ${name === null ? "from contributions" : `of the set “${name}”`}`;

export const listed = (batches) => batches.map(batchText).join("; ");

/** What would stop answering and what would start, as the server has worked it out. */
export function consequences({ leaving, returning }) {
  if (!leaving.length && !returning.length) {
    return h("p", "No leaf leaves or returns: the same ones answer, under another fit.");
  }
  const lines = (batches) =>
    batches.length ? batches.map((batch) => h("div", batchText(batch))) : "None";
  return [
    facts([
      ["Will leave", lines(leaving)],
      ["Will return", lines(returning)],
    ]),
    leaving.length > 0 &&
      h("p.muted", "Those that leave are held, not deleted, and a re-index can take them back."),
  ];
}

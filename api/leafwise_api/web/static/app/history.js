// The plants photographed on this device, those that wait to be sent among them.

import { h } from "../lib/dom.js";
import { moment } from "../lib/format.js";
import { paged } from "../lib/paged.js";
import { badge, blank, link } from "../lib/widgets.js";
import { preview } from "./leaf_picture.js";
import * as records from "./records.js";
import { headline, VERDICTS } from "./result.js";

const PAGE = 30;
const STATES = {
  waiting: ["warn", "Waiting to be sent"],
  sent: ["plain", "Being identified"],
  failed: ["bad", "Failed"],
};

function row({ id, at, state, previews, result }) {
  const [tone, word] = result ? VERDICTS[result.verdict] : STATES[state];
  return h(
    "li",
    h(
      "a.card.entry",
      { href: `#/leaf/${id}` },
      preview(previews[0]),
      h(
        "div",
        result ? headline(result) : "Unidentified plant",
        h("small", moment(at)),
        badge(tone, word),
      ),
    ),
  );
}

export async function history({ signal, reload }) {
  records.onChange(reload, signal);
  const all = await records.all();
  const fetchPage = (cursor) => {
    const end = (cursor ?? 0) + PAGE;
    return { items: all.slice(end - PAGE, end), next_cursor: end < all.length ? end : null };
  };
  const text = "The plants you photograph appear here, also those taken without a connection.";
  const empty = blank(
    { symbol: "clock", title: "No plants yet", text },
    link("#/", "Identify a plant", ".primary"),
  );
  return h(
    "div.stack.narrow",
    h("h1", "History"),
    await paged({ fetchPage, draw: row, holder: h("ul.entries"), empty }),
  );
}

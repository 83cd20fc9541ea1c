// The plants that this person has photographed, those that wait to be sent among them.

import { h } from "../../lib/dom.js";
import { latin, moment } from "../../lib/format.js";
import { paged } from "../../lib/paged.js";
import { badge, blank, link } from "../../lib/widgets.js";
import { chosenName, readShared } from "../share/shared_notices.js";
import { catchUp } from "../sync/catch_up.js";
import { staleNotice } from "../sync/lists.js";
import * as outbox from "../sync/outbox.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { thumbnail } from "./plant_picture.js";
import { headline, VERDICTS } from "./result.js";

const PAGE = 30;
const STATES = {
  waiting: ["warn", "Waiting to be sent"],
  sent: ["plain", "Being identified"],
  failed: ["bad", "Failed"],
  deleting: ["warn", "Not deleted yet"],
};

function row({ plant, state, chosen }) {
  const answer = plant.result ?? plant.offline;
  const verdict = chosen ? ["plain", chosen[1]] : VERDICTS[answer?.verdict];
  return h(
    "li",
    h(
      "a.card.entry",
      { href: `#/leaf/${plant.id}` },
      thumbnail(plant),
      h(
        "div",
        chosen ? latin(chosen[0]) : answer ? headline(answer) : "Unidentified plant",
        h("small", moment(plant.at)),
        h(
          "div.badges",
          badge(...(STATES[state] ?? verdict)),
          plant.offline && !chosen && badge("plain", "On this phone"),
          plant.gone && badge("plain", "Not on the server"),
        ),
      ),
    ),
  );
}

async function read() {
  const [tasks, sharedFrom] = [await outbox.all(), await readShared()];
  const rows = (await plants.all())
    .filter(({ draft }) => !draft)
    .map((plant) => ({
      plant,
      state: plants.progress(plant, tasks).state,
      chosen: chosenName(sharedFrom(plant)),
    }));
  return { rows, problem: (await store.get("lists", "history"))?.problem };
}

export async function history(context) {
  if (!context.isRedraw) catchUp();
  const { rows, problem } = await store.watched(context, read);
  const fetchPage = (cursor) => {
    const end = (cursor ?? 0) + PAGE;
    return { items: rows.slice(end - PAGE, end), next_cursor: end < rows.length ? end : null };
  };
  const text = "The plants you photograph appear here, also those taken without a connection.";
  const empty = blank(
    { symbol: "clock", title: "No plants yet", text },
    link("#/", "Identify a plant", ".primary"),
  );
  return h(
    "div.stack.narrow",
    h("h1", "History"),
    staleNotice(problem),
    await paged({ fetchPage, draw: row, holder: h("ul.entries"), empty }),
  );
}

// The plants that this person has photographed, those that wait to be sent among them.

import { h } from "../../lib/dom.js";
import { latin, moment } from "../../lib/format.js";
import { rich, t } from "../../lib/language.js";
import { paged } from "../../lib/paged.js";
import { badge, blank, guarded, link } from "../../lib/widgets.js";
import { chosenName, readShared, rejectedName } from "../share/shared_notices.js";
import { catchUp } from "../sync/catch_up.js";
import { staleNotice } from "../sync/lists.js";
import * as outbox from "../sync/outbox.js";
import * as plants from "../sync/plants.js";
import * as store from "../sync/store.js";
import { thumbnail } from "./plant_picture.js";
import { headline, verdictOf } from "./wording.js";

const PAGE = 30;
const states = () => ({
  waiting: ["warn", t("Waiting to be sent")],
  sent: ["plain", t("Being identified")],
  failed: ["bad", t("Failed")],
  deleting: ["warn", t("Not deleted yet")],
});

function row({ plant, state, shared }) {
  const answer = plant.result ?? plant.offline;
  const [chosen, rejected] = [chosenName(shared), rejectedName(shared)];
  const verdict = chosen ? ["plain", chosen[1]] : answer && verdictOf(answer);
  return h(
    "li",
    h(
      "a.card.entry",
      { href: `#/leaf/${plant.id}` },
      thumbnail(plant),
      h(
        "div",
        chosen ? latin(chosen[0]) : answer ? headline(answer) : t("Unidentified plant"),
        h("small", moment(plant.at)),
        h(
          "div.badges",
          badge(...(states()[state] ?? verdict)),
          plant.offline && !chosen && badge("plain", t("On this phone")),
          rejected && badge("bad", h("span", rich("Rejected: {name}", { name: latin(rejected) }))),
          plant.gone && badge("plain", t("Not on the server")),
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
      shared: sharedFrom(plant),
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
  const text = t("The plants you photograph appear here, also those taken without a connection.");
  const empty = blank(
    { symbol: "clock", title: t("No plants yet"), text },
    link("#/", t("Identify a plant"), ".primary"),
  );
  return h(
    "div.stack.narrow",
    h("h1", t("History")),
    staleNotice(problem),
    await paged({ fetchPage, draw: guarded(row), holder: h("ul.entries"), empty }),
  );
}

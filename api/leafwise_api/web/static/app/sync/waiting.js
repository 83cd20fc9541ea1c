// The outbox as the user sees it: in the header, and as a list.

import { confirmFirst } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { icon } from "../../lib/icons.js";
import { badge, blank, link } from "../../lib/widgets.js";
import * as outbox from "./outbox.js";
import * as store from "./store.js";

/** Why a task is not done, as a sentence. */
export function cause({ error }) {
  if (!error) return "The server has not confirmed it yet.";
  return error.code === "unreachable" ? "There is no connection." : error.detail;
}

export async function showWaiting(status) {
  const tasks = await outbox.all();
  const refused = tasks.filter((task) => task.refused).length;
  const late = tasks.filter((task) => !task.refused && (task.error || !navigator.onLine)).length;
  const text = [
    !navigator.onLine && "Offline",
    late && `${late} waiting`,
    refused && `${refused} failed`,
  ]
    .filter(Boolean)
    .join(" · ");
  if (status.textContent === text) return;
  const symbol = icon(late || !navigator.onLine ? "offline" : "alert");
  fill(status, text && h("a.badge.warn", { href: "#/waiting" }, symbol, text));
}

function row(task) {
  const giveUp = () =>
    confirmFirst(
      "Give this up?",
      "It will not be done. The server stays as it is.",
      "Give up",
      () => store.write(outbox.dropping(task.id)),
    );
  return h(
    "li.card.stack.tight",
    h(
      "div.spread",
      h("strong", task.title),
      task.refused ? badge("bad", "Failed") : badge("warn", "Waiting"),
    ),
    h("small", moment(task.at), " · ", cause(task)),
    h(
      "div.actions",
      task.place && link(task.place, "Open"),
      // Photos that failed are mended, or deleted, on their own screen.
      task.refused &&
        task.kind !== "identify" && [
          button("Try again", () => outbox.retry(task.id)),
          button("Give up", giveUp, ".quiet.danger"),
        ],
    ),
  );
}

export async function waiting(context) {
  const described = ({ id, kind, at, title, error, refused, data }) => ({
    ...{ id, kind, at, title, error, refused },
    place: outbox.placeOf({ id, kind, data }),
  });
  const tasks = await store.watched(context, async () => (await outbox.all()).map(described));
  const text = "The server has confirmed all that you sent, changed or deleted.";
  return h(
    "div.stack.narrow",
    h("h1", "Waiting for the server"),
    tasks.length
      ? [
          h("p.muted", "None of this is done yet. It is sent while Leafwise is open."),
          h("ul.entries", tasks.map(row)),
          tasks.some(({ refused }) => !refused) && button("Try now", outbox.flush),
        ]
      : blank({ symbol: "check", title: "Nothing waits", text }),
  );
}

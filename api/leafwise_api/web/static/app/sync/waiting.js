// The outbox as the user sees it: in the header, and as a list.

import { confirmFirst } from "../../lib/dialog.js";
import { fill, h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { icon } from "../../lib/icons.js";
import { plural, t } from "../../lib/language.js";
import { badge, blank, guarded, link } from "../../lib/widgets.js";
import { explain } from "../errors.js";
import * as outbox from "./outbox.js";
import * as store from "./store.js";

/** Why a task is not done, as a sentence. */
export function cause({ error }) {
  if (!error) return t("The server has not confirmed it yet.");
  return error.code === "unreachable" ? t("There is no connection.") : explain(error);
}

export async function showWaiting(status) {
  const tasks = await outbox.all();
  const refused = tasks.filter((task) => task.refused).length;
  const late = tasks.filter((task) => !task.refused && (task.error || !navigator.onLine)).length;
  const text = [
    !navigator.onLine && t("Offline"),
    late && plural(late, "{count} waiting", "{count} waiting"),
    refused && plural(refused, "{count} failed", "{count} failed"),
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
      t("Give this up?"),
      t("It will not be done. The server stays as it is."),
      t("Give up"),
      () => store.write(outbox.dropping(task.id)),
    );
  return h(
    "li.card.stack.tight",
    h(
      "div.spread",
      h("strong", task.title),
      task.refused ? badge("bad", t("Failed")) : badge("warn", t("Waiting")),
    ),
    h("small", moment(task.at), " · ", cause(task)),
    h(
      "div.actions",
      task.place && link(task.place, t("Open")),
      // Photos that failed are mended, or deleted, on their own screen.
      task.refused &&
        task.kind !== "identify" &&
        !task.isHeld && [
          button(t("Try again"), () => outbox.retry(task.id)),
          button(t("Give up"), giveUp, ".quiet.danger"),
        ],
    ),
  );
}

export async function waiting(context) {
  const described = (task) => {
    const { id, kind, at, error, refused, isHeld } = task;
    return {
      id,
      kind,
      at,
      error,
      refused,
      isHeld,
      title: outbox.titleOf(task),
      place: outbox.placeOf(task),
    };
  };
  const tasks = await store.watched(context, async () => (await outbox.all()).map(described));
  const text = t("The server has confirmed all that you sent, changed or deleted.");
  return h(
    "div.stack.narrow",
    h("h1", t("Waiting for the server")),
    tasks.length
      ? [
          h("p.muted", t("None of this is done yet. It is sent while Leafwise is open.")),
          h("ul.entries", tasks.map(guarded(row))),
          tasks.some(({ refused }) => !refused) && button(t("Try now"), outbox.flush),
        ]
      : blank({ symbol: "check", title: t("Nothing waits"), text }),
  );
}

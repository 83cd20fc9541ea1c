// One photographed plant, in whatever state it is: waiting, under way, failed or identified.

import { confirmFirst } from "../lib/dialog.js";
import { h } from "../lib/dom.js";
import { button } from "../lib/forms.js";
import { go } from "../lib/router.js";
import { toast } from "../lib/toast.js";
import { blank, link, notice } from "../lib/widgets.js";
import { preview } from "./leaf_picture.js";
import { discard, enqueue, flush } from "./outbox.js";
import { question } from "./question.js";
import * as records from "./records.js";
import { result } from "./result.js";
import { api } from "./session.js";

const REFRESH_PATIENCE_MS = 2000;

const gone = () =>
  blank(
    {
      symbol: "leaf",
      title: "This plant is not on this device",
      text: "It may have been deleted.",
      level: "h1",
    },
    link("#/", "Identify a plant", ".primary"),
  );

/** Reads the result again, for links that have not expired. Offline, the stored one stands. */
async function refreshed(record) {
  const read = api(record.key)
    .get(`identifications/${record.remote}`)
    .catch(() => null);
  const slow = new Promise((resolve) => setTimeout(resolve, REFRESH_PATIENCE_MS));
  return { ...record, result: (await Promise.race([read, slow])) ?? record.result };
}

/** Makes a screen out of one that needs an identified leaf. */
export const withResult = (screen) => async (context) => {
  const record = await records.get(context.params.id);
  return record?.state === "done" ? screen(await refreshed(record), context) : gone();
};

function deleter(record) {
  const text = record.contribution
    ? "The photos and the result go from this device and from the server. Your contribution stays until you withdraw it."
    : "The photos and the result go from this device and from the server.";
  const remove = async () => {
    if (!(await confirmFirst("Delete this identification?", text, "Delete", () => discard(record.id))))
      return;
    toast("Deleted.");
    go("/history", { replace: true });
  };
  return button("Delete", remove, ".quiet.danger", "trash");
}

function retrier(record) {
  const retry = async () => {
    const photos = record.photos.map((photo, at) => ({ ...photo, preview: record.previews[at] }));
    go(`/leaf/${await enqueue(photos, await question())}`, { replace: true });
    await discard(record.id);
  };
  return button("Send again", retry);
}

function unfinished(record) {
  const { state, error } = record;
  const another = link("#/", "Another plant", ".primary", "camera");
  const screen = (style, title, ...rest) =>
    h(
      `div.blank.unfinished${style}`,
      h("div.scanned", preview(record.previews[0], "Your photo")),
      h("h1", title),
      rest,
    );
  if (state === "failed") {
    return screen(
      "",
      "This could not be identified",
      h("p", { role: "alert" }, error.detail),
      h("div.actions", another, retrier(record), deleter(record)),
    );
  }
  if (!error) {
    const text = state === "waiting" ? "Sending your photo…" : "Comparing it with the library…";
    return screen(".working", "Identifying", h("p", { role: "status" }, text), deleter(record));
  }
  const cause = error.code === "unreachable" ? "There is no connection." : error.detail;
  const promise = state === "waiting" ? "It will be sent" : "Its result will be fetched";
  return screen(
    "",
    "Saved for later",
    h(
      "p",
      { role: "status" },
      `${cause} ${promise} as soon as that is possible, while Leafwise is open.`,
    ),
    !records.isStored(record.id) &&
      notice("warn", "This browser cannot store it, so keep this page open."),
    h("div.actions", another, button("Try now", flush), deleter(record)),
  );
}

export async function leaf(context) {
  const { params, signal, reload } = context;
  const stage = (record) => `${record?.state} ${record?.remote} ${record?.error?.detail}`;
  const reading = records.get(params.id);
  records.onChange(async () => {
    const [before, now] = await Promise.all([reading, records.get(params.id)]);
    if (now && stage(now) !== stage(before)) reload();
  }, signal);
  const record = await reading;
  if (!record) return gone();
  if (record.state !== "done") return unfinished(record);
  return result(await refreshed(record), deleter(record));
}

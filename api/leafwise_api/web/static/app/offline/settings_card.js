// The packs on this device and those on offer: downloading, updating and removing them.

import { fill, h } from "../../lib/dom.js";
import { moment } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { language, plural, t } from "../../lib/language.js";
import { badge, loading, notice } from "../../lib/widgets.js";
import * as downloads from "./download.js";
import * as store from "./pack_store.js";

// By region, the download under way or the error that ended it. It outlives the screen.
const attempts = new Map();
const changes = new EventTarget();
const announce = (kind) => changes.dispatchEvent(new Event(kind));

const megabytes = (bytes) =>
  Math.max(0.1, bytes / 1e6).toLocaleString(language().locale, {
    style: "unit",
    unit: "megabyte",
    maximumFractionDigits: 1,
  });

async function start(pack) {
  const attempt = { cancel: new AbortController(), done: 0, total: 0 };
  const progress = (done, total) => {
    Object.assign(attempt, { done, total });
    announce("progress");
  };
  attempts.set(pack.region, attempt);
  announce("change");
  try {
    await downloads.install(pack, progress, attempt.cancel.signal);
    attempts.delete(pack.region);
    navigator.storage?.persist?.().catch(() => {}); // or the browser may evict it
  } catch (error) {
    if (error.name === "AbortError") attempts.delete(pack.region);
    else attempts.set(pack.region, { error });
  }
  announce("change");
}

function underWay(attempt, signal) {
  const [meter, words] = [h("progress", { "aria-label": t("Download") }), h("small")];
  meter.style.cssText = "width: 100%; accent-color: var(--accent)";
  const show = () => {
    const { done, total } = attempt;
    if (total) meter.value = done / total;
    fill(
      words,
      total
        ? t("{done} of {total}", { done: megabytes(done), total: megabytes(total) })
        : t("Starting…"),
    );
  };
  show();
  changes.addEventListener("progress", show, { signal });
  return [
    meter,
    h(
      "div.spread",
      words,
      button(t("Cancel"), () => attempt.cancel.abort(), ".quiet"),
    ),
  ];
}

/** `here` is the pack on this device and `latest` the server's. One may be missing. */
async function row({ here, latest }, signal) {
  const pack = here ?? latest;
  const attempt = attempts.get(pack.region);
  const isWanted = latest && !(here && downloads.isSame(here, latest));
  const size = isWanted && megabytes(downloads.sizeOf(await downloads.lacking(latest)));
  const remove = () => store.removePack(here).then(() => announce("change"));
  const begin = () => void start(latest);
  return h(
    "div.stack.tight",
    { role: "group", "aria-label": downloads.nameOf(pack) },
    h("div.spread", h("strong", downloads.nameOf(pack)), here && badge("good", t("On this phone"))),
    h(
      "small",
      plural(pack.species, "{count} species", "{count} species"),
      pack.leaves_on_paper_only && [", ", t("by a leaf on paper only")],
      here && [` · ${megabytes(downloads.sizeOf(store.filesOf(here)))} · `, moment(here.built_at)],
      isWanted && [
        " · ",
        here ? t("an update of {size}", { size }) : t("a download of {size}", { size }),
      ],
    ),
    attempt?.error && h("div", { role: "alert" }, notice("bad", attempt.error.message)),
    attempt?.cancel
      ? underWay(attempt, signal)
      : h(
          "div.actions",
          isWanted && button(here ? t("Update") : t("Use offline"), begin, ".primary", "download"),
          here && button(t("Remove"), remove, "", "trash"),
        ),
  );
}

export function offlineCard(signal = undefined) {
  const waiting = t("Photos wait here until there is a connection.");
  const obstacle = downloads.obstacle();
  if (obstacle) return h("p.muted", obstacle, " ", waiting);
  const card = h("div.stack", loading());
  let offered; // null if the server is out of reach
  let turn = 0;

  async function draw() {
    const own = ++turn;
    const pairs = new Map((await store.installed()).map((here) => [here.region, { here }]));
    for (const latest of offered?.filter(downloads.isUsable) ?? [])
      pairs.set(latest.region, { ...pairs.get(latest.region), latest });
    const rows = await Promise.all([...pairs.values()].map((pair) => row(pair, signal)));
    if (own !== turn || (!rows.length && offered === undefined)) return;
    const none = offered
      ? [t("This service offers no pack to answer with on the phone."), " ", waiting]
      : t("Connect to see whether this service offers a pack to answer with on the phone.");
    const about = t(
      "With a pack, this phone names plants by itself where there is no signal. The server's answer follows later.",
    );
    const hadFocus = card.contains(document.activeElement);
    fill(card, h("p.muted", rows.length ? about : none), rows);
    if (hadFocus) card.querySelector("button")?.focus();
  }

  const redraw = () =>
    draw().catch(() =>
      fill(card, h("p.muted", t("This browser does not let the app store a pack."))),
    );
  async function look() {
    offered = await downloads.offered().catch(() => null);
    redraw();
  }
  changes.addEventListener("change", redraw, { signal });
  for (const event of ["online", "packs-refreshed"]) addEventListener(event, look, { signal });
  redraw();
  look();
  return card;
}

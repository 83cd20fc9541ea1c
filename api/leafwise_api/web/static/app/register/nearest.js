// The register's trees, the nearest first, to choose one to visit.

import { fill, h } from "../../lib/dom.js";
import { button, field, input } from "../../lib/forms.js";
import { t } from "../../lib/language.js";
import { backLink, blank, guarded, link, notice } from "../../lib/widgets.js";
import { allowPosition, canLocate, followPosition, isPositionOff } from "../identify/position.js";
import { staleNotice } from "../sync/lists.js";
import * as store from "../sync/store.js";
import { length, metresBetween } from "./distance.js";
import * as register from "./register.js";
import { asLastSeen, ownVisits, summary } from "./tree_summary.js";

const PAGE = 20;
// A position wanders by a few metres, and the rows should not move under a finger for that.
const STEP_M = 3;
const READ_AGAIN_M = 100;
const TYPING_MS = 400;

const noRegister = () =>
  blank(
    { symbol: "pin", title: t("There is no register to show"), level: "h1" },
    link("#/trees", t("Your trees"), ".primary"),
  );

const byNumber = new Intl.Collator(undefined, { numeric: true }).compare;

/** With a `number`, the trees whose number holds it, its own first. Else those that stand. */
function ordered(trees, here, number) {
  const wanted = number.toLowerCase();
  const ranked = trees
    .map((tree) => ({ tree, own: tree.tree_id.toLowerCase() }))
    .filter(({ tree, own }) => (number ? own.includes(wanted) : tree.state === "standing"))
    .map(({ tree, own }) => ({
      tree,
      rank: own === wanted ? -1 : here && tree.place ? metresBetween(here, tree.place) : Infinity,
    }));
  ranked.sort((a, b) => a.rank - b.rank || byNumber(a.tree.tree_id, b.tree.tree_id));
  return ranked.map(({ tree }) => tree);
}

export async function nearest({ signal, reload }) {
  if (!(await register.read()).items.length) await register.refresh();
  let [list, visits] = [await register.read(), await ownVisits()];
  if (!list.items.length) return noRegister();
  const [problem, whereabouts] = [h("div.stack.tight"), h("div.stack.tight")];
  const [rows, footer] = [h("ul.entries"), h("div.more")];
  const search = input("number", { type: "search", maxlength: 100, autocomplete: "off" });
  let [here, readAt, found, most] = [null, null, [], PAGE];
  let timer;

  function draw() {
    const others = found.filter(({ id }) => !list.items.some((tree) => tree.id === id));
    const trees = ordered([...list.items, ...others], here, search.value.trim());
    const row = (tree) =>
      h(
        "li",
        h(
          "a.card.entry",
          { href: `#/register/${tree.id}` },
          summary(asLastSeen(tree, visits), here),
        ),
      );
    const focused = rows.querySelector("a:focus")?.getAttribute("href");
    const next = trees.slice(0, most).map(guarded(row));
    if (next.map((each) => each.textContent).join("") !== rows.textContent) fill(rows, next);
    if (focused) rows.querySelector(`[href="${focused}"]`)?.focus({ preventScroll: true });
    const isPartial = here && list.whole && !register.covers(list.whole, here);
    fill(
      problem,
      staleNotice(list.problem),
      list.problem &&
        isPartial &&
        notice(
          "warn",
          t("You are outside the area that this phone has. Nearer trees may be missing."),
        ),
    );
    fill(
      footer,
      trees.length > most && button(t("Show more"), more),
      !trees.length && h("p.muted", t("No such tree was found.")),
    );
  }

  function more() {
    most += PAGE;
    draw();
    rows.children[most - PAGE].querySelector("a")?.focus();
  }

  function moved(position) {
    const isSurer = here && position.accuracy_m < here.accuracy_m - STEP_M;
    if (here && !isSurer && metresBetween(here, position) < STEP_M) return;
    here = position;
    const distance = length(here.accuracy_m);
    fill(whereabouts, h("small", t("Your position is known to about {distance}.", { distance })));
    draw();
    if (readAt && metresBetween(readAt, here) < READ_AGAIN_M) return;
    readAt = here;
    register.refresh(here);
  }

  function withoutPosition(...remedy) {
    if (here) return;
    const text = t("Without your position, the trees are listed by number.");
    fill(whereabouts, h("small", text), remedy);
    register.refresh();
  }

  function locate() {
    fill(whereabouts, h("small", t("Finding your position…")));
    followPosition(moved, () => withoutPosition(), signal);
  }

  async function askServer() {
    const number = search.value.trim();
    // Without a connection, the phone's own trees are all there is to find.
    found = number ? await register.numbered(number).catch(() => []) : [];
    draw();
  }

  search.addEventListener("input", () => {
    most = PAGE;
    draw();
    clearTimeout(timer);
    timer = setTimeout(askServer, TYPING_MS);
  });
  store.onChange(async () => {
    [list, visits] = [await register.read(), await ownVisits()];
    return list.items.length ? draw() : reload();
  }, signal);

  const allow = () => {
    allowPosition(true);
    locate();
  };
  if (!canLocate) withoutPosition();
  else if (isPositionOff()) withoutPosition(h("div.actions", button(t("Use my position"), allow)));
  else locate();
  draw();
  return h(
    "div.stack.narrow",
    h("div.stack.tight", backLink("#/trees", t("Your trees")), h("h1", t("Trees near you"))),
    problem,
    field(t("Find by number"), search),
    whereabouts,
    h("div", rows, footer),
  );
}

import { fill, h } from "./dom.js";
import { button } from "./forms.js";
import { t } from "./language.js";

// By a list's name: how many items it last showed, and how far its screen was scrolled.
const places = new Map();
let shown = null;

function keepPlace() {
  if (shown?.hash === location.hash && shown.list.isConnected) shown.place.top = scrollY;
}

addEventListener("scroll", keepPlace);
// A scroll is reported with the next frame, by when a click may have changed the address.
addEventListener("click", keepPlace, { capture: true });

function returnTo(place, list, hash) {
  const onceShown = new ResizeObserver(() => {
    if (!list.isConnected) return;
    onceShown.disconnect();
    if (place.top && !document.activeElement.matches("input")) scrollTo(0, place.top);
    shown = { hash, list, place };
  });
  onceShown.observe(list);
}

/**
 * A list that grows by a page on request. After an edit or Back it is as long, and scrolled as far,
 * as it was. `fetchPage(cursor, missing)` reads the API; `missing` is how many items the list still
 * lacks of its earlier length. `draw(item)` makes what is added to `holder`, which lies in `frame`.
 * `name` tells apart the lists that one address can show.
 */
export async function paged({ fetchPage, draw, holder, frame = holder, empty, name = null }) {
  const { hash } = location;
  name ??= hash;
  if (!places.has(name)) places.set(name, { length: 0, top: 0 });
  const place = places.get(name);
  const footer = h("div.more");
  let [cursor, length] = [null, 0];

  async function grow(missing) {
    const page = await fetchPage(cursor, missing);
    const drawn = page.items.map(draw);
    holder.append(...drawn);
    [cursor, length] = [page.next_cursor, length + drawn.length];
    fill(footer, cursor && button(t("Show more"), more));
    return drawn;
  }

  async function more() {
    const [first] = await grow(0);
    place.length = length;
    first?.querySelector("a, button")?.focus();
  }

  do await grow(place.length - length);
  while (cursor && length < place.length);
  if (!length) return empty;
  const list = h("div", frame, footer);
  returnTo(place, list, hash);
  return list;
}

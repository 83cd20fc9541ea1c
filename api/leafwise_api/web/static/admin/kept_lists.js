// Lists that are as long, and scrolled as far, after an edit or Back as they were before.

import { address } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { paged } from "../lib/paged.js";
import { api } from "./session.js";
import { table } from "./table.js";

const PAGE = 48;
const MOST = 1000;

const places = new Map();
let current = null;

addEventListener("scroll", () => {
  if (current?.hash === location.hash && current.list.isConnected) current.place.top = scrollY;
});

/** One of the API's lists. `layout` is what `paged` takes, less `fetchPage`. */
export async function keptList(path, query, layout) {
  const [hash, key] = [location.hash, address(path, query)];
  const place = places.get(key) ?? { length: 0, top: 0 };
  places.set(key, place);
  const fetchPage = async (cursor) => {
    const limit = cursor ? PAGE : Math.min(MOST, Math.max(PAGE, place.length));
    const page = await api.get(path, { ...query, cursor, limit });
    place.length = (cursor ? place.length : 0) + page.items.length;
    return page;
  };
  const list = await paged({ ...layout, fetchPage });
  const onceShown = new ResizeObserver(() => {
    if (!list.isConnected) return;
    onceShown.disconnect();
    if (place.top && !document.activeElement.matches("input")) scrollTo(0, place.top);
    current = { hash, list, place };
  });
  onceShown.observe(list);
  return list;
}

export function keptTable(path, query, columns, empty) {
  const frame = table(columns, []);
  const draw = (item) => table(columns, [item]).querySelector("tbody tr");
  const holder = frame.querySelector("tbody");
  return keptList(path, query, { draw, holder, frame, empty: h("div.card", empty) });
}

// A map of many things in clusters, with those in view as a list under it. The server makes the
// clusters for each view, so their number does not matter.

import { fill, h } from "../../lib/dom.js";
import { number } from "../../lib/format.js";
import { button } from "../../lib/forms.js";
import { blank, failure } from "../../lib/widgets.js";
import { api, ownRegions } from "../session.js";
import { pagedTable } from "../ui/table.js";
import { areasOf, createMap } from "./map.js";

const PIXELS_A_CLUSTER = 44;
const STREET_ZOOM = 17;
const SETTLE_MS = 150;
const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });

/**
 * @typedef {object} Kind What is on the map.
 * @property {string} path Of the API's list. Its clusters are at `path/map`.
 * @property {string[]} tallies The counts that a cluster has besides `count`.
 * @property {[string, string][]} legend Each style of a mark, and what it means.
 * @property {(cluster: any) => {style: string, title: string, href?: string}} look With `href` for
 *   a cluster of one.
 * @property {any[]} columns
 */

// By path and region: where its map was left.
const views = new Map();

export const sum = (clusters, name) => clusters.reduce((total, each) => total + each[name], 0);

const sizeOf = ({ count: n }) => (n === 1 ? 24 : Math.min(44, 26 + 4 * Math.log10(n)));

/** Merges each cluster that would overlap a larger one on the screen into that one. */
function withoutOverlaps(clusters, tallies, map) {
  const kept = [];
  for (const each of [...clusters].sort((a, b) => b.count - a.count)) {
    const at = map.pixel(each);
    const host = kept.find((it) => it.at.distanceTo(at) < (sizeOf(it) + sizeOf(each)) / 2);
    if (!host) {
      kept.push({ ...each, at });
      continue;
    }
    for (const name of ["count", ...tallies]) host[name] += each[name];
    host.bbox = host.bbox.map((edge, n) => (n < 2 ? Math.min : Math.max)(edge, each.bbox[n]));
  }
  return kept;
}

function markOf(cluster, { style, title, href = null }, map) {
  const zoom = { type: "button", title, onclick: () => map.fit(cluster.bbox) };
  const element = href
    ? h(`a.dot.${style}`, { href, "aria-label": title, title })
    : h(`button.cluster.${style}`, zoom, COMPACT.format(cluster.count));
  return { ...cluster, element, size: sizeOf(cluster) };
}

/** All that match the API's filter `wanted`, in a few clusters. */
export const wholeMap = ({ path }, wanted) => api.get(`${path}/map`, { ...wanted, across: 4 });

/**
 * `whole` is from `wholeMap`, and `listing` is added to the list's query. Resolves to the `content`
 * and to `bbox()`, which resolves to what is in view.
 * @param {Kind} kind
 */
export async function clusterMap(kind, { whole, wanted, listing = {}, signal }) {
  const { path, tallies, look, columns } = kind;
  const [{ element, shown }, areas] = await Promise.all([
    createMap({ label: `Map of the ${path}`, tiles: whole.tiles, signal }),
    areasOf(wanted.region ? [wanted.region] : ownRegions().map(([slug]) => slug)),
  ]);
  const tally = h("span.muted", { role: "status" });
  const [tools, list] = [h("div.actions", tally), h("div")];
  let latest = 0;
  let timer;

  async function refresh(map) {
    const turn = ++latest;
    const isCurrent = () => turn === latest && !signal.aborted;
    const inView = { ...wanted, bbox: map.bbox() };
    const across = Math.ceil(Math.max(map.size().x, map.size().y) / PIXELS_A_CLUSTER);
    const none = blank({ symbol: "pin", title: "None in view", text: "Move the map." });
    const drawMarks = ({ clusters }) => {
      if (!isCurrent()) return;
      map.mark(withoutOverlaps(clusters, tallies, map).map((it) => markOf(it, look(it), map)));
      tally.textContent = `${number(sum(clusters, "count"))} in view`;
    };
    try {
      const [table] = await Promise.all([
        pagedTable(path, { ...inView, ...listing }, columns, none),
        api.get(`${path}/map`, { ...inView, across: Math.min(across, 64) }).then(drawMarks),
      ]);
      if (isCurrent()) fill(list, table);
    } catch (error) {
      if (!isCurrent()) return;
      map.mark([]);
      fill(tally);
      fill(
        list,
        failure(error, () => refresh(map)),
      );
    }
  }

  shown.then((map) => {
    const boxes = whole.clusters.map(({ bbox }) => bbox);
    const [name, filters] = [`${path} ${wanted.region}`, JSON.stringify(wanted)];
    map.outline(areas);
    if (views.get(name)?.filters === filters) map.restore(views.get(name).view);
    else map.fitAll(boxes, STREET_ZOOM);
    map.onMove(() => {
      views.set(name, { filters, view: map.view() });
      clearTimeout(timer);
      timer = setTimeout(() => signal.aborted || refresh(map), SETTLE_MS);
    });
    tools.append(button("Show all", () => map.fitAll(boxes, STREET_ZOOM), ".quiet", "box"));
    refresh(map);
  });

  const legend = h(
    "ul.legend",
    kind.legend.map(([style, text]) => h("li", h(`span.dot.${style}`), text)),
  );
  return {
    content: [h("div.stack.tight", element, h("div.spread", legend, tools)), list],
    bbox: async () => (await shown).bbox(),
  };
}

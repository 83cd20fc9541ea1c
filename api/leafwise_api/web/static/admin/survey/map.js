// A Leaflet map of regions' outlines and of marks. It needs no tiles, and so no outside host.

import { h } from "../../lib/dom.js";
import { api, session } from "../session.js";

const LEAFLET = new URL("../../leaflet/", import.meta.url);
const NEAREST_ZOOM = 21;
const PLACE_ZOOM = 17;
const FINEST_TILES = 19;
const MOST_OUTLINES = 30;

let sheet = null;

async function leaflet() {
  sheet ??= new Promise((onload, fail) => {
    const onerror = () => {
      sheet = null;
      fail(new Error("The map could not be loaded."));
    };
    // First, so that the console's own styles override it.
    const href = new URL("leaflet.css", LEAFLET);
    document.head.prepend(h("link", { rel: "stylesheet", href, onload, onerror }));
  });
  await Promise.all([sheet, import(new URL("leaflet.js", LEAFLET).href)]);
  return window.L;
}

/** The areas of those of these regions that have one. */
export async function areasOf(slugs) {
  const drawn = session.regions.filter(({ slug, has_area: has }) => has && slugs.includes(slug));
  const read = ({ slug }) => api.get(`regions/${slug}`);
  return (await Promise.all(drawn.slice(0, MOST_OUTLINES).map(read))).map(({ area }) => area);
}

/**
 * `{element, shown}`. Leaflet needs the element's size, so `shown` resolves to the map's controls
 * only once that is on the page. `tiles` is the API's, or null.
 */
export async function createMap({ label, tiles, signal }) {
  const L = await leaflet();
  const canvas = h("div.map", { role: "group", "aria-label": label });
  const element = h("div.stack.tight", canvas, tiles?.credit && h("small", tiles.credit));
  const shown = new Promise((resolve) => {
    let map = null;
    const sized = new ResizeObserver(() => {
      if (!canvas.clientWidth) return;
      if (map) return map.invalidateSize();
      map = start(L, canvas, tiles);
      resolve(controls(L, map));
    });
    if (!signal.aborted) sized.observe(canvas);
    signal.addEventListener("abort", () => {
      sized.disconnect();
      map?.stop().remove();
    });
  });
  return { element, shown };
}

// The box is empty because only the tile server's address is wanted from the reply.
export const operatorTiles = async () =>
  (await api.get("observations/map", { bbox: "0,0,0,0" })).tiles;

/** A small map, and `show(region, marks)`, which moves it to those marks. */
export async function placeMap(signal) {
  const tiles = await operatorTiles();
  const { element, shown } = await createMap({ label: "Map of its place", tiles, signal });
  const areas = new Map();
  let current;
  async function show(region, marks) {
    current = marks;
    if (!areas.has(region))
      areas.set(
        region,
        areasOf([region]).catch(() => []),
      );
    const [map, outlines] = await Promise.all([shown, areas.get(region)]);
    if (current !== marks || signal.aborted) return;
    const [lons, lats] = [marks.map(({ lon }) => lon), marks.map(({ lat }) => lat)];
    const box = [Math.min(...lons), Math.min(...lats), Math.max(...lons), Math.max(...lats)];
    map.outline(outlines);
    // Without tiles, only the outline says where a single point is.
    if (tiles || marks.length > 1) map.fit(box, PLACE_ZOOM);
    else map.fitAll([box], PLACE_ZOOM);
    map.mark(marks);
  }
  element.classList.add("place");
  return { element, show };
}

function start(L, canvas, tiles) {
  const map = L.map(canvas, {
    attributionControl: false, // it would take the operator's credit line for markup
    maxZoom: NEAREST_ZOOM,
    worldCopyJump: true,
    zoomAnimation: false,
    zoomSnap: tiles ? 1 : 0.25, // tiles are sharp only at whole steps
  }).setView([20, 0], 1);
  L.control.scale({ imperial: false }).addTo(map);
  // Public tile servers refuse a request that does not say which site it is for.
  const options = { maxZoom: NEAREST_ZOOM, maxNativeZoom: FINEST_TILES, referrerPolicy: "origin" };
  if (tiles) L.tileLayer(tiles.url, options).addTo(map);
  return map;
}

function controls(L, map) {
  const outlines = L.geoJSON(null, { className: "outline", interactive: false }).addTo(map);
  const marks = L.layerGroup().addTo(map);
  const corners = ([west, south, east, north]) => L.latLngBounds([south, west], [north, east]);
  const fitTo = (bounds, maxZoom) =>
    map.fitBounds(bounds, { maxZoom, padding: [28, 28], animate: false });
  const wrapped = (lon) => L.Util.wrapNum(lon, [-180, 180], true);
  // The globe repeats sideways, and a mark belongs on the copy that is in view.
  const inView = (lat, lon) => [lat, lon + 360 * Math.round((map.getCenter().lng - lon) / 360)];

  return {
    outline: (areas) => outlines.clearLayers().addData(areas),

    /** Shows these `[west, south, east, north]`, and the outlines that they touch. */
    fitAll(boxes, maxZoom) {
      const own = boxes.map(corners);
      const areas = outlines.getLayers().map((each) => each.getBounds());
      const touched = areas.filter((area) => own.some((box) => area.intersects(box)));
      const all = [...own, ...touched].reduce((sum, each) => sum.extend(each), L.latLngBounds([]));
      fitTo(all, maxZoom);
    },

    fit: (box, maxZoom = NEAREST_ZOOM) => fitTo(corners(box), maxZoom),
    view: () => [map.getCenter(), map.getZoom()],
    restore: ([centre, zoom]) => map.setView(centre, zoom, { animate: false }),
    onMove: (listener) => map.on("moveend", listener),
    size: () => map.getSize(),
    pixel: ({ lat, lon }) => map.project([lat, lon]),

    /** What is in view, as the API's `bbox`. */
    bbox() {
      const view = map.getBounds();
      const [west, east] = [view.getWest(), view.getEast()];
      const along = east - west >= 360 ? [-180, 180] : [wrapped(west), wrapped(east)];
      return [along[0], view.getSouth(), along[1], view.getNorth()].map((n) => n.toFixed(7)).join();
    },

    /** Many small points, each `{lat, lon, label}`. The label is an element, shown on hover. */
    scatter(points) {
      for (const { lat, lon, label } of points)
        L.circleMarker(inView(lat, lon), { radius: 4, className: "point" })
          .bindTooltip(label)
          .addTo(marks);
    },

    /** Each is `{lat, lon, element, size}`, in pixels; `radius` adds a ring, in metres. */
    mark(places) {
      if (marks.getLayers().some((each) => each.getElement()?.contains(document.activeElement)))
        map.getContainer().focus({ preventScroll: true });
      marks.clearLayers();
      for (const { lat, lon, element, size, radius } of places) {
        const at = inView(lat, lon);
        const icon = L.divIcon({ html: element, className: "mark", iconSize: [size, size] });
        if (radius) L.circle(at, { radius, className: "reach", interactive: false }).addTo(marks);
        L.marker(at, { icon, keyboard: false }).addTo(marks);
      }
    },
  };
}

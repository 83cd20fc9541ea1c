// An answer from a pack on this device, in the shape of the server's.

import { sleep } from "../../lib/api.js";
import { account } from "../session.js";
import * as plants from "../sync/plants.js";
import * as downloads from "./download.js";
import * as store from "./pack_store.js";

const FORMAT = 1;
const TOP_K = 5;
const PATIENCE_MS = 120_000;
const IDLE_MS = 600_000; // after which the worker's memory is given back; loading takes seconds
const QUIET_UPDATE_BYTES = 6_000_000;
const REFRESH_EVERY_MS = 600_000;

const VERDICTS = {
  clear_match: "confident",
  distant_match: "uncertain",
  no_clear_match: "uncertain",
  nothing_alike: "unknown_species",
  no_leaf: "no_leaf",
};

const ringsOf = ({ type, coordinates }) => (type === "Polygon" ? coordinates : coordinates.flat());

function covers(area, lat, lon) {
  const crosses = ([x, y], at, ring) => {
    const [lastX, lastY] = ring.at(at - 1);
    return y > lat !== lastY > lat && lon < x + ((lat - y) * (lastX - x)) / (lastY - y);
  };
  return ringsOf(area).flatMap((ring) => ring.filter(crosses)).length % 2 === 1;
}

function extent(area) {
  const twice = ([x, y], at, ring) => x * ring.at(at - 1)[1] - y * ring.at(at - 1)[0];
  const enclosed = (ring) => Math.abs(ring.map(twice).reduce((sum, each) => sum + each));
  return ringsOf(area).reduce((sum, ring) => sum + enclosed(ring), 0);
}

/**
 * The pack of the region that the server would pick: the named one, the smallest around the
 * position, or the key's default. If the phone lacks that, the global pack stands in, or else any.
 */
function packFor(packs, { region, lat, lon }) {
  const named = (slug) => packs.find((pack) => store.slugOf(pack) === slug);
  if (region) return named(region) ?? named("global");
  const around = packs
    .filter(({ area }) => area && lat !== undefined && covers(area, Number(lat), Number(lon)))
    .sort((one, other) => extent(one.area) - extent(other.area));
  return around[0] ?? named(account().default_region) ?? named("global") ?? packs[0];
}

let running = null; // the worker, and the pack that it has opened
let idle;
let lastAnswer = Promise.resolve(null); // the worker takes one question at a time

function stop() {
  running?.worker.terminate();
  running = null;
}

function ask(pack, photos) {
  clearTimeout(idle);
  if (running && !downloads.isSame(running.pack, pack)) stop();
  const script = new URL("worker.js", import.meta.url);
  running ??= { pack, worker: new Worker(script, { type: "module" }) };
  const { worker } = running;
  let patience;
  return new Promise((resolve, reject) => {
    const fail = (cause) => {
      stop();
      reject(new Error(cause));
    };
    patience = setTimeout(fail, PATIENCE_MS, "timeout");
    worker.onerror = (event) => {
      event.preventDefault();
      fail(event.message);
    };
    worker.onmessage = ({ data }) => (data.error ? fail(data.error) : resolve(data.outputs));
    worker.postMessage({ pack, photos: photos.map(({ bytes, type }) => ({ bytes, type })) });
  }).finally(() => {
    clearTimeout(patience);
    idle = setTimeout(stop, IDLE_MS);
  });
}

/** Combines several photos' scores. Their errors are correlated, so n photos count as √n. */
function fused(outputs) {
  const logs = outputs[0].scores.map(
    (_, at) =>
      outputs.reduce((sum, { scores }) => sum + Math.log(scores[at] + 1e-30), 0) /
      Math.sqrt(outputs.length),
  );
  const best = logs.reduce((one, other) => Math.max(one, other));
  const odds = logs.map((each) => Math.exp(each - best));
  const total = odds.reduce((sum, each) => sum + each);
  return odds.map((each) => each / total);
}

function reasonCode({ confident, unknown_species: unknown }, score, closeness) {
  if (closeness < unknown.closeness) return "nothing_alike";
  if (score < confident.score) return "no_clear_match";
  return closeness < confident.closeness ? "distant_match" : "clear_match";
}

function candidate({ picture, ...species }, score, pictures) {
  const bytes = picture && pictures.subarray(picture.offset, picture.offset + picture.size);
  const shown = picture && {
    thumbnail_url: `data:image/webp;base64,${btoa(String.fromCharCode(...bytes))}`,
    credit: picture.credit,
    licence: picture.licence,
    source_url: null,
  };
  return { score, species, similar: shown ? [shown] : [] };
}

async function answer(photos, fields) {
  const pack = packFor(await store.installed(), fields);
  if (!pack) return null;
  const read = (wanted) => store.readFile(pack.files.find(({ name }) => name === wanted).sha256);
  const parsed = async (name) => JSON.parse(new TextDecoder().decode(await read(name)));
  const [about, species] = [await parsed("pack.json"), await parsed("species.json")];
  if (about.format !== FORMAT) return null;
  const [pictures, outputs] = [await read("pictures.bin"), await ask(pack, photos)];
  const scores = outputs.length ? fused(outputs) : [];
  const best = [...scores.keys()].sort((one, other) => scores[other] - scores[one]);
  const closeness = Math.max(...outputs.map((each) => each.closeness));
  const code = outputs.length ? reasonCode(about.verdicts, scores[best[0]], closeness) : "no_leaf";
  // Such a pack has nothing to say of a photo in which it finds no leaf on paper.
  if (about.leaves_on_paper_only && code === "nothing_alike") return null;
  return {
    offline: true,
    pack_version: pack.version,
    id: null,
    status: "done",
    verdict: VERDICTS[code],
    reason_code: code,
    genus: null,
    region: pack.region,
    region_name: pack.name,
    difference: null,
    hint_would_help: false,
    outline_only: false,
    photos: photos.map(({ organ }) => ({
      outline: [],
      leaves: [],
      organ: organ ?? "auto",
      url: null,
    })),
    results: best
      .slice(0, Number(fields.top_k ?? TOP_K))
      .map((at) => candidate(species[at], scores[at], pictures)),
  };
}

/** `photos` are `{bytes, type}`, `fields` those of the request. Null if there is no answer. */
export function answerOffline(photos, fields = {}) {
  lastAnswer = lastAnswer
    .then(() => answer(photos, fields))
    .catch((error) => {
      console.warn("The pack gave no answer:", error.message);
      return null;
    });
  return lastAnswer;
}

let refreshedAt = -Infinity;

/** Follows the server: a small update is fetched, and a pack that was turned off is removed. */
export async function refreshPacks() {
  const packs = await store.installed();
  if (!packs.length || !account() || performance.now() - refreshedAt < REFRESH_EVERY_MS) return;
  try {
    const offered = await downloads.offered();
    for (const pack of packs) {
      const latest = offered.find(({ region }) => region === pack.region);
      if (!latest) await store.removePack(pack);
      else if (downloads.isUsable(latest) && !downloads.isSame(latest, pack)) {
        const size = downloads.sizeOf(await downloads.lacking(latest));
        if (size < QUIET_UPDATE_BYTES && !navigator.connection?.saveData)
          await downloads.install(latest);
      }
    }
    refreshedAt = performance.now();
    dispatchEvent(new Event("packs-refreshed"));
  } catch {
    // The packs that are here go on answering.
  }
}

const PATIENCE_SECONDS = 5;

const underWay = new Set();

/**
 * Stores the phone's own answer for a plant that the server is slow to name. The plant stays
 * queued. It does nothing if there is no pack, or the phone cannot run it.
 */
export async function answerHereMeanwhile({ id }, isHeldUp) {
  if (!isHeldUp) await sleep(PATIENCE_SECONDS);
  const plant = await plants.get(id);
  if (!plant || plant.result || plant.offline || underWay.has(id)) return;
  underWay.add(id);
  const found = await answerOffline(plant.photos, plant.fields).finally(() => underWay.delete(id));
  if (!found) return;
  const photos = plant.photos.map(({ width = 1, height = 1, organ }, at) => ({
    ...found.photos[at],
    ...{ width, height, organ },
  }));
  const offline = { ...found, photos };
  await plants.change(id, (now) => !now.result && now.once === plant.once && { offline });
}

// The part of the tree register that is kept on the phone, so that it shows without a connection.
//
// It is a list of lists.js, with
//   key      the id of the key that read it. Under any other it is removed
//   items    the trees, as `kept` makes them
//   around   the position of the last read, if there was one
//   whole    `{at, around, reach}` of the last time that all of it was read

import { mayUsePosition, roughPosition } from "../identify/position.js";
import { account, api, canShare } from "../session.js";
import { refreshList } from "../sync/lists.js";
import * as store from "../sync/store.js";
import { metresBetween } from "./distance.js";

const LIST = "register";
// The nearest few are read each time. The rest are read once a day, or after a long way.
const FEW = 200;
const MOST = 5000;
const PAGE = 1000;
const DAY_MS = 86_400_000;

let reading = Promise.resolve();

function kept({ id, tree_id, region, scientific_name, species, latitude, longitude, ...rest }) {
  const { girth_cm, height_m, condition, planted, state, last_visit } = rest;
  return {
    ...{ id, tree_id, region, scientific_name },
    ...{ girth_cm, height_m, condition, planted, state, last_visit },
    species: species && {
      id: species.id,
      scientific_name: species.scientific_name,
      common_names: species.common_names,
    },
    place: latitude === null ? null : { lat: latitude, lon: longitude },
  };
}

// The server gives an admin's key the sensitive trees too, which do not belong on a phone.
const listed = (trees) => trees.filter(({ sensitive }) => !sensitive).map(kept);

const isOwn = (list) => canShare() && list?.key === account().id;

/** `{items, problem}`. There are no items where there is no register that the key may see. */
export async function read() {
  const list = await store.get("lists", LIST);
  return isOwn(list) ? list : { items: [] };
}

/** Removes a register that another key has read. */
export const dropUnlessOwn = () =>
  store.write(["lists", LIST, (list) => (list?.key && !isOwn(list) ? null : undefined)]);

/** Whether a place lies well within the part that was read. */
export const covers = ({ around, reach }, place) =>
  reach === Infinity || (around && metresBetween(around, place) < reach / 2);

const isStale = (whole, around) =>
  !whole || Date.now() - whole.at > DAY_MS || (around && !covers(whole, around));

/** The regions of `old` trees whose register is no longer shown. Those of `fresh` ones are. */
async function hiddenRegions(sender, old, fresh) {
  const hidden = [];
  for (const region of new Set(old.map((tree) => tree.region))) {
    if (fresh.some((tree) => tree.region === region)) continue;
    const page = await sender
      .get("trees", { region: region ?? "global", limit: 1 })
      .catch((error) => {
        if (error.isTemporary) throw error;
      });
    if (!page?.items.length) hidden.push(region);
  }
  return hidden;
}

async function fetchRegister(sender, position) {
  // The position goes only to a server that has trees to show.
  const { items: any } = await sender.get("trees", { limit: 1 });
  if (!any.length) return { items: [], around: null, whole: null };
  const old = await read();
  const found = (await position()) ?? old.around;
  // To about 100 m. The phone works out the exact distances.
  let around = found && { lat: +found.lat.toFixed(3), lon: +found.lon.toFixed(3) };
  const page = (query) =>
    sender.get("trees", { ...query, near: around && `${around.lat},${around.lon}` });
  let last = await page({ limit: FEW });
  if (!last.items.length) {
    around = null; // no tree has a place
    last = await page({ limit: FEW });
  }
  const trees = last.items;
  const reach = () => (last.next_cursor ? (trees.at(-1).distance_m ?? 0) : Infinity);
  if (last.next_cursor && !isStale(old.whole, around)) {
    const ids = new Set(trees.map(({ id }) => id));
    const isBeyond = ({ place }) => !around || (place && metresBetween(around, place) > reach());
    const others = old.items.filter((tree) => !ids.has(tree.id) && isBeyond(tree));
    const hidden = await hiddenRegions(sender, others, trees);
    const shown = others.filter(({ region }) => !hidden.includes(region));
    return { items: [...listed(trees), ...shown], around };
  }
  while (last.next_cursor && trees.length < MOST) {
    last = await page({ cursor: last.next_cursor, limit: Math.min(PAGE, MOST - trees.length) });
    trees.push(...last.items);
  }
  return { items: listed(trees), around, whole: { at: Date.now(), around, reach: reach() } };
}

const unaskedPosition = async () =>
  (await mayUsePosition()) ? roughPosition().catch(() => null) : null;

/** Reads the trees around `here`, or else around the phone's last position. It never fails. */
export function refresh(here = null) {
  const fetchFields = async (sender) => {
    const key = account().id;
    const fields = await fetchRegister(sender, async () => here ?? unaskedPosition());
    if (key !== account()?.id) return { fields: {} };
    return { fields: { ...fields, key } };
  };
  reading = reading.then(() => canShare() && refreshList(LIST, fetchFields));
  return reading;
}

/** The server's trees of this number, which may lie beyond those that the phone has. */
export const numbered = async (number) =>
  listed((await api().get("trees", { tree_id: number })).items);

/** Null if the server does not list it. */
export async function find(id) {
  const here = (await read()).items.find((tree) => `${tree.id}` === id);
  if (here) return here;
  const unlisted = (error) => (error.status === 404 ? null : Promise.reject(error));
  const tree = await api().get(`trees/${id}`).catch(unlisted);
  return (tree && listed([tree])[0]) ?? null;
}

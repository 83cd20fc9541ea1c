// Who is signed in, and the regions that their key acts in.

import { Api, keyIn } from "../lib/api.js";
import { load, save } from "../lib/saved.js";

const NAME = "admin_key";

export const GLOBAL = "global";
export const api = new Api(null);
/** `me` is the key's document, or null; `regions` are all of them, by name. */
export const session = { me: null, regions: [] };

export const savedKey = () => load(NAME, "sessionStorage") ?? load(NAME);

export async function loadRegions() {
  session.regions = (await api.all("regions")).sort((a, b) => a.name.localeCompare(b.name));
}

/** The key stays with this tab, unless it is to be remembered. */
export async function signIn(text, remember = false) {
  const key = keyIn(text);
  const me = await new Api(key).get("me");
  if (me.role !== "admin")
    throw new Error(`This key's role is ${me.role}. The console needs an admin key.`);
  api.key = save(NAME, key, remember ? "localStorage" : "sessionStorage");
  await loadRegions();
  session.me = me;
}

export function signOut() {
  save(NAME, null, "sessionStorage");
  save(NAME, null);
  api.key = session.me = null;
}

export const isGlobalAdmin = () => session.me.regions === null;

/** The API gives null for the global library. */
export const actsIn = (slug) => isGlobalAdmin() || session.me.regions.includes(slug);

export function regionName(slug) {
  if (!slug || slug === GLOBAL) return "Global library";
  return session.regions.find((region) => region.slug === slug)?.name ?? slug;
}

/** `[slug, name]` of each place that the key may change. */
export const ownRegions = () =>
  [GLOBAL, ...session.regions.map(({ slug }) => slug)]
    .filter(actsIn)
    .map((slug) => [slug, regionName(slug)]);

/** The region that a screen is about: the one in its address, or else the key's first. */
export const regionIn = (query) =>
  query.region || (isGlobalAdmin() ? GLOBAL : session.me.regions[0]);

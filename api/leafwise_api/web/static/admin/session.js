// Who is signed in, and the regions that their key acts in.

import { Api, keyIn } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { load, onSavedElsewhere, save } from "../lib/saved.js";

const NAME = "admin_key";
// A tab cannot clear another's sessionStorage, and a sleeping tab gets no events. So signing out
// writes a new value to localStorage, and each tab compares it with the value at its sign-in.
const SIGNED_OUT = "admin_signed_out";

export const GLOBAL = "global";
export const api = new Api(null);
/** `me` is the key's document, or null; `regions` are all of them, by name. */
export const session = { me: null, regions: [] };

const isSignedOutSince = () => load(SIGNED_OUT) !== load(SIGNED_OUT, "sessionStorage");

export function savedKey() {
  if (isSignedOutSince()) save(NAME, null, "sessionStorage");
  return load(NAME, "sessionStorage") ?? load(NAME);
}

// Loading the page again also clears what it showed.
const followSignOut = () => session.me && isSignedOutSince() && location.reload();
onSavedElsewhere(SIGNED_OUT, followSignOut);
addEventListener("pageshow", followSignOut);
document.addEventListener("visibilitychange", followSignOut);

addEventListener("key-refused", ({ detail: key }) => {
  if (key === api.key) session.me = null;
});

export async function loadRegions() {
  session.regions = (await api.all("regions")).sort((a, b) => a.name.localeCompare(b.name));
}

/** The key stays with this tab, unless it is to be remembered. */
export async function signIn(text, remember = false) {
  session.me = null;
  const key = keyIn(text);
  const mark = load(SIGNED_OUT);
  const me = await new Api(key).get("me");
  if (me.role !== "admin")
    throw new Error(`This key's role is ${me.role}. The console needs an admin key.`);
  api.key = key;
  await loadRegions();
  if (mark !== load(SIGNED_OUT)) throw new Error("You signed out in another tab.");
  save(SIGNED_OUT, mark, "sessionStorage");
  save(NAME, key, "sessionStorage");
  if (remember) save(NAME, key);
  session.me = me;
}

/** Stay signed in under the new secret of one's own key. */
export function useRotated({ key }) {
  if (load(NAME) === api.key) save(NAME, key);
  api.key = save(NAME, key, "sessionStorage");
}

/** Signs out every tab. If the key was refused, only this tab leaves: others may have good keys. */
export function signOut() {
  if (session.me || load(NAME) === savedKey()) save(NAME, null);
  if (session.me) save(SIGNED_OUT, `${Date.now()} ${Math.random()}`);
  save(NAME, null, "sessionStorage");
  api.key = session.me = null;
}

export const isGlobalAdmin = () => session.me.regions === null;

/** Whether the key may change this region. `slug` is null for the global library. */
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

const KEPT_MS = 60_000;

/** A plain link cannot carry the key, so the file is fetched first. */
export async function download(path, query, name) {
  const href = URL.createObjectURL(await api.request("GET", path, { query, blob: true }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

// Where the device is, and where a photo was taken.

import { t } from "../../lib/language.js";
import { load, save } from "../../lib/saved.js";

const EXACT = { timeout: 20_000, maximumAge: 5000, enableHighAccuracy: true };

export const canLocate = isSecureContext && "geolocation" in navigator;

const placeIn = ({ coords }) => ({
  lat: coords.latitude,
  lon: coords.longitude,
  accuracy_m: coords.accuracy,
});

const read = (options) =>
  new Promise((resolve, reject) => {
    const fail = () => reject(new Error(t("Your position is not available.")));
    const found = (position) => resolve(placeIn(position));
    // The browser's own timeout does not run while it waits for permission.
    setTimeout(fail, 2 * options.timeout);
    navigator.geolocation.getCurrentPosition(found, fail, options);
  });

export const roughPosition = (timeout = 10_000) => read({ timeout, maximumAge: 300_000 });
export const exactPosition = () => read(EXACT);

/** Calls `moved` with each exact position, until `signal` aborts. The browser may ask first. */
export function followPosition(moved, failed, signal) {
  if (signal.aborted) return;
  const watch = navigator.geolocation.watchPosition((it) => moved(placeIn(it)), failed, EXACT);
  signal.addEventListener("abort", () => navigator.geolocation.clearWatch(watch));
}

export const isPositionOff = () => load("note_places") === false;

/** The user's setting; without one, whether the browser gives the position without asking. */
export async function mayUsePosition() {
  if (!canLocate) return false;
  const permission = await navigator.permissions?.query({ name: "geolocation" }).catch(() => null);
  return load("note_places") ?? permission?.state === "granted";
}

/** `{lat, lon, accuracy_m}` of the first photo that has a place. */
export const placeOf = (photos) => photos.find(({ taken }) => taken?.lat !== undefined)?.taken;

export const allowPosition = (isAllowed) => save("note_places", isAllowed);

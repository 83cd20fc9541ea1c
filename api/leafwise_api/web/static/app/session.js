// The key, and the id that tells this install from others with the same key.

import { Api, keyIn } from "../lib/api.js";
import { load, save } from "../lib/saved.js";

// Not crypto.randomUUID: plain http does not have it.
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

/** `{key, id, role, name, regions}`, or null. */
export const account = () => load("account");

/** What was sent under an earlier key can only be reached with that key. */
export const api = (key = account()?.key) =>
  new Api(key, load("client") ?? save("client", randomId()));

/** A key that the server refuses never replaces one that works. */
export async function useKey(text) {
  const key = keyIn(text);
  const described = await api(key)
    .get("me")
    .catch((error) => {
      if (!error.passing) throw error;
    });
  save("account", { ...described, key });
}

export const forgetKey = () => save("account", null);

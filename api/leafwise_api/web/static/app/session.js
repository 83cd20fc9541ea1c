// The key, and the client id that tells this person from others with the same key.

import { Api, keyIn } from "../lib/api.js";
import { t } from "../lib/language.js";
import { load, save } from "../lib/saved.js";

// A page on plain http has no crypto.randomUUID.
export const randomId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) =>
    byte.toString(16).padStart(2, "0"),
  ).join("");

/** The key's document from `GET /me` with the `key` itself, or null. */
export const account = () => load("account");

/** Whether the key may contribute and record. Its role is unknown until the server has seen it. */
export const canShare = () => (account()?.role ?? "identify") !== "identify";

export const client = () => load("client") ?? save("client", randomId());

export const useClient = (id) => save("client", id);

const earlierKeys = () => (load("earlier_keys") ?? []).filter((key) => key !== account()?.key);

export const rememberKeys = (keys) =>
  save("earlier_keys", [...new Set([...earlierKeys(), ...keys])]);

/**
 * The API, for this person's own data. The server lets a new key reach what was sent under a
 * rotated or revoked one. What was sent under a key that still works needs that key, so a 404 is
 * retried with each earlier key.
 */
class Sender extends Api {
  /** The results of `call(api)` under each earlier key that still works. */
  async *underEarlierKeys(call) {
    for (const key of earlierKeys()) {
      try {
        yield await call(new Api(key, this.client));
      } catch (error) {
        const others = earlierKeys().filter((other) => other !== key);
        if (error.status === 401) save("earlier_keys", others);
        else if (error.status !== 404) throw error;
      }
    }
  }

  async request(...request) {
    try {
      return await super.request(...request);
    } catch (error) {
      if (error.status === 404)
        for await (const reply of this.underEarlierKeys((api) => api.request(...request)))
          return reply;
      throw error;
    }
  }

  /** Every item of one of the person's own lists, whichever key sent it. */
  async own(path, query) {
    const items = await this.all(path, query);
    for await (const more of this.underEarlierKeys((api) => api.all(path, query)))
      items.push(...more);
    return [...new Map(items.map((item) => [item.id, item])).values()];
  }

  /** Resolves only if the thing is gone, which it may have been already. */
  async remove(path) {
    await this.delete(path).catch((error) => {
      if (error.code !== "not_found") throw error;
    });
  }
}

export const api = (clientId = client()) => new Sender(account()?.key, clientId);

/** A key that the server has not vouched for never replaces another, which may be its successor. */
export async function useKey(text) {
  const key = keyIn(text);
  const earlier = account()?.key;
  const described = await new Api(key, client()).get("me").catch((error) => {
    if (!error.isTemporary) throw error;
    if (earlier && earlier !== key)
      throw new Error(
        t("This link cannot be checked now. Open it again once you have a connection."),
      );
    return account();
  });
  save("account", { ...described, key });
  if (earlier) rememberKeys([earlier]);
}

/** Reads the key's document again, since its default region may have changed. */
export async function refreshAccount() {
  const sender = api();
  const described = await sender.get("me");
  if (account()?.key === sender.key) save("account", { ...described, key: sender.key });
}

export const dropRefusedKey = () => save("account", null);

export function forgetKeys() {
  save("account", null);
  save("earlier_keys", null);
}

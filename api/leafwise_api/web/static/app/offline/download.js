// Bringing a pack to this device: only the files that it lacks, each held to its checksum.

import { address, refusal, unreachable } from "../../lib/api.js";
import { t } from "../../lib/language.js";
import { api, refreshAccount } from "../session.js";
import * as store from "./pack_store.js";

const SILENCE_MS = 30_000;
const SAVE_EVERY_BYTES = 4_000_000;
// A module with one SIMD instruction, which onnxruntime-web needs.
const SIMD = [
  0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 10, 1, 8, 0, 65, 0, 253, 15,
  253, 98, 11,
];

/** Why this browser cannot use a pack, or null. */
export function obstacle() {
  if (!isSecureContext) return t("Answering on this phone needs HTTPS.");
  const needs = ["indexedDB", "Worker", "OffscreenCanvas", "DecompressionStream", "WebAssembly"];
  const able = needs.every((it) => it in self) && WebAssembly.validate(new Uint8Array(SIMD));
  return able ? null : t("This browser is too old to answer by itself.");
}

/** The packs that the server offers. One that is not `isUsable` is turned on, but not built yet. */
export async function offered() {
  // The key's default region is read along with them, since it decides which pack answers.
  const [{ items }] = await Promise.all([api().get("packs"), refreshAccount()]);
  return items;
}

export const nameOf = (pack) => (pack.region ? pack.name : t("Global library"));

export const isUsable = (pack) => pack.version !== null && pack.runtime.length > 0;

const checksums = (pack) => String(store.filesOf(pack).map(({ sha256 }) => sha256));

export const isSame = (one, other) => checksums(one) === checksums(other);

export async function lacking(pack) {
  const held = await store.heldFiles();
  return store.filesOf(pack).filter(({ sha256 }) => !held.includes(sha256));
}

export const sizeOf = (files) => files.reduce((sum, { size }) => sum + size, 0);

async function checksum(bytes) {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", bytes));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Goes on from what an earlier try has left. `report` gets the count of bytes so far. */
async function download(pack, { sha256, size }, report, cancelled) {
  const bytes = new Uint8Array(size);
  const earlier = (await store.readPart(sha256)) ?? new Uint8Array();
  bytes.set(earlier);
  let [at, saved] = [earlier.length, earlier.length];
  const keep = () => {
    saved = at;
    return store.savePart(sha256, bytes.slice(0, at));
  };
  const stop = new AbortController();
  cancelled?.addEventListener("abort", () => stop.abort());
  let silence;
  const orLost = (step) => {
    silence = setTimeout(() => stop.abort(), SILENCE_MS);
    return step
      .catch(() => Promise.reject(cancelled?.aborted ? cancelled.reason : unreachable()))
      .finally(() => clearTimeout(silence));
  };
  try {
    cancelled?.throwIfAborted();
    if (at < size) {
      const headers = { ...api().headers, ...(at && { Range: `bytes=${at}-` }) };
      const url = address(`packs/${store.slugOf(pack)}/files/${sha256}`);
      const reply = await orLost(fetch(url, { headers, signal: stop.signal }));
      if (!reply.ok) throw refusal(reply.status, await reply.json().catch(() => null));
      if (reply.status !== 206) at = saved = 0;
      const reader = reply.body.getReader();
      while (at < size) {
        const { value } = await orLost(reader.read());
        if (!value) throw unreachable();
        bytes.set(value.subarray(0, size - at), at);
        at = Math.min(size, at + value.length);
        report(at);
        if (at - saved > SAVE_EVERY_BYTES) await keep();
      }
    }
  } catch (error) {
    if (at > saved) await keep().catch(() => {});
    throw error;
  }
  if ((await checksum(bytes)) === sha256) return store.saveFile(sha256, bytes);
  await store.dropPart(sha256);
  throw new Error(t("The download was damaged. Try again."));
}

async function fetchAll(pack, progress, cancelled) {
  const files = await lacking(pack);
  let done = 0;
  for (const file of files) {
    await download(pack, file, (bytes) => progress(done + bytes, sizeOf(files)), cancelled);
    done += file.size;
  }
  // The region's area is stored too, so that a position can pick the pack.
  const region = pack.region && (await api().get(`regions/${pack.region}`));
  await store.switchTo({ ...pack, area: region?.area ?? null });
}

/** `progress` gets the bytes that have arrived, and those in all. */
export const install = (pack, progress = () => {}, cancelled = null) =>
  store.exclusively(async () => {
    try {
      await fetchAll(pack, progress, cancelled).catch(async (error) => {
        if (error.code !== "pack_changed") throw error;
        await fetchAll(await api().get(`packs/${store.slugOf(pack)}`), progress, cancelled);
      });
    } catch (error) {
      if (error.name !== "QuotaExceededError") throw error;
      throw new Error(t("This phone has no room for the pack. Free some space, and try again."));
    }
  });

import { h } from "../lib/dom.js";
import { api } from "./session.js";

const KEPT_MS = 60_000;

/** A plain link cannot carry the key, so the file is fetched first. */
export async function download(path, query, name) {
  const href = URL.createObjectURL(await api.request("GET", path, { query, blob: true }));
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEPT_MS);
}

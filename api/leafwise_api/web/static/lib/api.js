// The public API, as both pages call it.

import { t } from "./language.js";

const ROOT = "api/v1/";
const TIMEOUT_MS = 45_000;
const UPLOAD_TIMEOUT_MS = 300_000;

/** What a status means if no problem document came with it, as from a proxy. 0 is no reply. */
export function withoutDocument(status) {
  if (status === 0) return t("Leafwise cannot be reached. Check your connection.");
  if (status === 413) return t("It is too large to send.");
  return [502, 503, 504].includes(status)
    ? t("Leafwise is not answering. It may be stopped or starting.")
    : null;
}

export class ApiError extends Error {
  /** Makes the `message`. The app puts a function here that does so in the user's language. */
  static explain = (error) => error.detail;

  /** `status` is 0 if no reply came. `retryAfter` is in seconds. */
  constructor(status, { code = null, detail = null, photo = null }, retryAfter = 0) {
    super();
    this.status = status;
    this.code = code;
    this.detail = detail;
    this.photo = photo;
    this.retryAfter = retryAfter;
    this.message = ApiError.explain(this);
  }

  /** Whether the same request may succeed later. */
  get isTemporary() {
    return [0, 408, 429].includes(this.status) || this.status >= 500;
  }
}

/** The error for a request that got no reply. If it was a change, it `mayHaveArrived`. */
export function unreachable(mayHaveArrived = false) {
  const error = new ApiError(0, { code: "unreachable", detail: withoutDocument(0) });
  if (mayHaveArrived)
    error.message += ` ${t("This may have been done all the same, so look before you try again.")}`;
  return error;
}

/**
 * The error for a reply that is not OK. `problem` is its JSON body, which a proxy's reply lacks.
 */
export function refusal(status, problem, retryAfter) {
  const plain = withoutDocument(status) ?? `The server answered ${status}.`;
  // The message of a 500 tells the user to quote the request's id, so the id is added to it.
  const id = status === 500 && problem?.request_id ? ` It is ${problem.request_id}.` : "";
  const detail = (problem?.detail ?? plain) + id;
  return new ApiError(status, { ...problem, detail }, Number(retryAfter) || 0);
}

export const sleep = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

/**
 * Makes a picture's signed link relative, since behind a proxy the server may not know its address.
 */
export const pictureAddress = (url) => url?.slice(Math.max(0, url.indexOf(`${ROOT}pictures/`)));

/** Safari 15 has no `AbortSignal.timeout`. */
function timeout(milliseconds) {
  const control = new AbortController();
  setTimeout(() => control.abort(), milliseconds);
  return control.signal;
}

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => (value ?? "") !== "");
  return ROOT + path + (given.length ? `?${new URLSearchParams(given)}` : "");
}

export class Api {
  constructor(key, client = null) {
    this.key = key;
    this.client = client;
  }

  get headers() {
    const client = this.client ? { "Leafwise-Client": this.client } : {};
    return { Authorization: `Bearer ${this.key}`, ...client };
  }

  /** `once` is an idempotency key. A `blob` reply may take any time. */
  async request(method, path, { query = {}, body = undefined, once = null, blob = false } = {}) {
    const headers = { ...this.headers, ...(once && { "Idempotency-Key": once }) };
    const isForm = body instanceof FormData;
    if (body && !isForm) headers["Content-Type"] = "application/json";
    const options = {
      method,
      headers,
      body: isForm ? body : JSON.stringify(body),
      signal: blob ? null : timeout(isForm ? UPLOAD_TIMEOUT_MS : TIMEOUT_MS),
    };
    const lost = () => Promise.reject(unreachable(method !== "GET" && !once && navigator.onLine));
    const reply = await fetch(address(path, query), options).catch(lost);
    if (reply.status === 204) return null;
    if (reply.ok) return (blob ? reply.blob() : reply.json()).catch(lost);
    if (reply.status === 401) dispatchEvent(new CustomEvent("key-refused", { detail: this.key }));
    const problem = await reply.json().catch(() => null);
    throw refusal(reply.status, problem, reply.headers.get("Retry-After"));
  }

  get = (path, query) => this.request("GET", path, { query });
  post = (path, body = {}, once = null) => this.request("POST", path, { body, once });
  patch = (path, body) => this.request("PATCH", path, { body });
  delete = (path, query) => this.request("DELETE", path, { query });

  /** Every item of a paged list. */
  async all(path, query) {
    const items = [];
    let cursor = null;
    do {
      const page = await this.get(path, { ...query, cursor, limit: 1000 });
      items.push(...page.items);
      cursor = page.next_cursor;
    } while (cursor);
    return items;
  }

  /** Polls until the work has ended, and waits as long as a busy server asks. */
  async settled(path, signal) {
    for (;;) {
      signal.throwIfAborted();
      try {
        const document = await this.get(path, { wait: 10 });
        if (!isUnderWay(document)) return document;
        await sleep(1);
      } catch (error) {
        if (!error.retryAfter) throw error;
        await sleep(error.retryAfter);
      }
    }
  }
}

/** Whether keys of this role are handed to many people. */
export const isPublic = (role) => role === "identify" || role === "app";

export const isUnderWay = ({ status }) => ["queued", "running", "checking"].includes(status);

/** The key in what a person pasted: the key itself, or a link that carries it. */
export function keyIn(text) {
  const key = /[#&]key=([^&\s]*)/.exec(text)?.[1] ?? text.trim();
  if (!/^[!-~]+$/.test(key)) throw new Error(t("That is not a key. A key starts with lw_."));
  return key;
}

/** The key of a link that was opened. It is taken out of the address bar and the history. */
export function takeKeyFromAddress() {
  const key = new URLSearchParams(location.hash.slice(1)).get("key");
  if (key !== null) history.replaceState(null, "", `${location.pathname}#/`);
  return key;
}

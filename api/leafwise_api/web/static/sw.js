// Keeps the app's own files for offline use, and nothing from the API.
// The server puts `const SHELL = {version, files}` in front of this.

// TypeScript cannot tell from a file which kind of worker runs it.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const PREFIX = `leafwise ${worker.registration.scope} `;
const CACHE = PREFIX + SHELL.version;
const PAGE = new URL("./", worker.location.href);
const PATIENCE_MS = 3000;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll([PAGE.href, ...SHELL.files]);
  await worker.skipWaiting();
}

async function activate() {
  const stale = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await worker.clients.claim();
  for (const client of await worker.clients.matchAll()) client.postMessage(SHELL.version);
}

const cached = (request) => caches.match(request, { cacheName: CACHE, ignoreVary: true });

// The network goes first, so that an upgrade shows at the next start.
async function page(request) {
  const fresh = fetch(request);
  const slow = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const reply = await Promise.race([fresh.catch(() => null), slow]);
  return reply && reply.status < 500 ? reply : ((await cached(PAGE)) ?? fresh);
}

worker.addEventListener("install", (event) => event.waitUntil(install()));
worker.addEventListener("activate", (event) => event.waitUntil(activate()));
worker.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.mode === "navigate" && pathname === PAGE.pathname) {
    event.respondWith(page(request));
  } else if (pathname.startsWith(`${PAGE.pathname}assets/${SHELL.version}/`)) {
    event.respondWith(cached(request).then((reply) => reply ?? fetch(request)));
  }
});

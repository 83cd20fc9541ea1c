// Keeps the app's own files for offline use, and nothing from the API.
// The server puts `const SHELL = {version, files}` in front of this.

const PREFIX = `leafwise ${self.registration.scope} `;
const CACHE = PREFIX + SHELL.version;
const PAGE = new URL("./", self.location);
const PATIENCE_MS = 3000;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll([PAGE, ...SHELL.files]);
  await self.skipWaiting();
}

async function activate() {
  const stale = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(stale.map((name) => caches.delete(name)));
  await self.clients.claim();
  for (const client of await self.clients.matchAll()) client.postMessage(SHELL.version);
}

const cached = (request) => caches.match(request, { cacheName: CACHE, ignoreVary: true });

// The network goes first, so that an upgrade shows at the next start.
async function page(request) {
  const fresh = fetch(request);
  const slow = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const reply = await Promise.race([fresh.catch(() => null), slow]);
  return reply && reply.status < 500 ? reply : ((await cached(PAGE)) ?? fresh);
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { request } = event;
  const { pathname } = new URL(request.url);
  if (request.mode === "navigate" && pathname === PAGE.pathname) {
    event.respondWith(page(request));
  } else if (pathname.startsWith(`${PAGE.pathname}assets/${SHELL.version}/`)) {
    event.respondWith(cached(request).then((reply) => reply ?? fetch(request)));
  }
});

// The service worker: it keeps the playground's files, so that one visit is enough.
// The build defines FILES, and a VERSION that changes with any of them.

const { scope } = self.registration;
// Two copies of the site may share an origin.
const PREFIX = `loopglass ${scope} `;
const CACHE = PREFIX + VERSION;

async function install() {
  const cache = await caches.open(CACHE);
  await cache.addAll(FILES.map((file) => new Request(file, { cache: "no-cache" })));
  await self.skipWaiting();
}

async function activate() {
  const outdated = (await caches.keys()).filter((key) => key.startsWith(PREFIX) && key !== CACHE);
  await Promise.all(outdated.map((key) => caches.delete(key)));
  await self.clients.claim();
}

async function respond(request, file) {
  const kept = await caches.match(file, { cacheName: CACHE });
  // Some servers redirect index.html to its folder, and a page can't load from such a response.
  return kept?.redirected ? new Response(kept.body, kept) : (kept ?? fetch(request));
}

self.addEventListener("install", (event) => event.waitUntil(install()));
self.addEventListener("activate", (event) => event.waitUntil(activate()));
self.addEventListener("fetch", (event) => {
  const { url } = event.request;
  const file = url.slice(scope.length).split(/[?#]/)[0] || "index.html";
  if (url.startsWith(scope) && FILES.includes(file)) {
    event.respondWith(respond(event.request, file));
  }
});

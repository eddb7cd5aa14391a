// The service worker that "Get ready" registers. The network comes first, so it never holds an update back.

/** A classroom's network may be there and not answer. After this many milliseconds a kept copy is used. */
const PATIENCE = 4000;

/** @param {Request} request @returns {Promise<Response>} */
async function answer(request) {
  const fresh = fetch(request);
  const kept = await caches.match(request, { cacheName: `relscope-page ${registration.scope}`, ignoreSearch: request.mode === "navigate" });
  if (!kept) return fresh;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE, kept));
  return Promise.race([fresh.then((response) => (response.ok ? response : kept), () => kept), late]);
}

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => event.request.method === "GET" && event.respondWith(answer(event.request)));

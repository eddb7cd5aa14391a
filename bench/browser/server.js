// A static server on loopback. Like GitHub Pages it sends no COOP or COEP header, so wasm gets no threads.

import { createReadStream, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".mjs": "text/javascript",
  ".json": "application/json",
  ".css": "text/css",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
};

/**
 * Serves each folder under its name.
 * @param {Record<string, string>} folders
 * @returns {Promise<{origin: string, close: () => void}>}
 */
export async function serve(folders) {
  const server = createServer((request, response) => {
    // Parsing resolves every "..", and nothing is decoded afterwards.
    const [, name, ...rest] = new URL(request.url, "http://localhost").pathname.replace(/\/$/, "/index.html").split("/");
    const path = Object.hasOwn(folders, name) && join(folders[name], ...rest);
    const file = path && statSync(path, { throwIfNoEntry: false });
    if (!file || !file.isFile()) return response.writeHead(404).end();
    const type = TYPES[extname(path)] ?? "application/octet-stream";
    response.writeHead(200, { "content-type": type, "content-length": file.size, "cache-control": "max-age=600" });
    createReadStream(path).pipe(response);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  return { origin: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

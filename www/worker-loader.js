// Starts the worker that the address names, and tells the page how its download goes.
// Trunk's own loader would leave the page waiting for ever if that failed.

/** @param {object} report @returns {void} */
const post = (report) => postMessage({ json: JSON.stringify(report) });

/**
 * Workers' files have no hash in their names, so the server is asked whether a cached copy is still good.
 * @param {string} name
 * @returns {Promise<Response>}
 */
async function download(name) {
  const response = await fetch(name, { cache: "no-cache" });
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return response;
}

/** @param {string} name @returns {Promise<void>} */
async function start(name) {
  await (await download(`${name}.js`)).blob();
  importScripts(`${name}.js`);
  let bytes = 0;
  const counter = new TransformStream({
    transform(chunk, output) {
      if ((bytes + chunk.length) >> 19 > bytes >> 19) post({ starting: bytes + chunk.length });
      bytes += chunk.length;
      output.enqueue(chunk);
    },
  });
  const body = (await download(`${name}_bg.wasm`)).body.pipeThrough(counter);
  await wasm_bindgen({ module_or_path: new Response(body, { headers: { "content-type": "application/wasm" } }) });
}

start(location.search === "?reader" ? "relscope-reader" : "relscope-worker").catch((error) =>
  post({ failed: { cause: "download", message: `the worker could not be loaded: ${error.message}` } }),
);

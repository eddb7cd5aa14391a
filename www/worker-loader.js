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

/**
 * Burn's matrix product sizes its workgroups by the adapter's least subgroup size, and panics if they then need more
 * workgroup memory than there is. It never uses subgroups in a browser, so it is safe to tell it a smaller size.
 * @returns {void}
 */
function capSubgroupSize() {
  const realInfo = Object.getOwnPropertyDescriptor(GPUAdapter.prototype, "info")?.get;
  if (!realInfo) return;
  Object.defineProperty(GPUAdapter.prototype, "info", {
    get() {
      const info = realInfo.call(this);
      // Subgroups of 32 need 18,432 bytes, and those of 16 fit WebGPU's least limit.
      const largest = this.limits.maxComputeWorkgroupStorageSize >= 18432 ? 32 : 16;
      if (info.subgroupMinSize > largest) {
        Object.defineProperty(info, "subgroupMinSize", { value: largest, configurable: true });
      }
      return info;
    },
  });
}

/**
 * Counts the calls of one of WebGPU's methods in `gpuCalls`, where the device report reads them.
 * @param {object} prototype
 * @param {string} method
 * @param {"dispatches" | "shaders" | "readBacks"} kind
 * @returns {void}
 */
function countCalls(prototype, method, kind) {
  const real = prototype[method];
  prototype[method] = function (...args) {
    self.gpuCalls[kind] += 1;
    return real.apply(this, args);
  };
}

self.gpuCalls = { dispatches: 0, shaders: 0, readBacks: 0 };
if (navigator.gpu) {
  capSubgroupSize();
  countCalls(GPUComputePassEncoder.prototype, "dispatchWorkgroups", "dispatches");
  countCalls(GPUDevice.prototype, "createComputePipeline", "shaders");
  countCalls(GPUBuffer.prototype, "mapAsync", "readBacks");
}

start(location.search === "?reader" ? "relscope-reader" : "relscope-worker").catch((error) =>
  post({ failed: { cause: "download", message: `the worker could not be loaded: ${error.message}` } }),
);

// Runs in the browser: times transformers.js on a list of sentences.

import { env, pipeline } from "/transformers/transformers.min.js";

const BATCH = 32;
const { wasm } = env.backends.onnx;

env.allowRemoteModels = false;
env.allowLocalModels = true;
env.localModelPath = "/models/";
// The build of onnxruntime that the library chose, from this server and not from its CDN.
for (const [kind, url] of Object.entries(wasm.wasmPaths)) {
  wasm.wasmPaths[kind] = `${location.origin}/onnxruntime/${url.split("/").at(-1)}`;
}

/**
 * Sorts, loads and warms up, and then times one pass. Batches of like length spare the peer most padding.
 * @param {{model: string, device: "cpu" | "gpu", texts: string[]}} job
 * @returns {Promise<{name: string, threads: number, seconds: number}>}
 */
export async function encode({ model, device, texts }) {
  const extract = await pipeline("feature-extraction", model, { dtype: "fp32", device: device === "gpu" ? "webgpu" : "wasm" });
  const lengths = new Map(texts.map((text) => [text, extract.tokenizer.encode(text).length]));
  const sorted = texts.toSorted((a, b) => lengths.get(a) - lengths.get(b));
  const batches = Array.from({ length: Math.ceil(sorted.length / BATCH) }, (_, index) => sorted.slice(index * BATCH, (index + 1) * BATCH));
  const pass = async (batches) => {
    for (const batch of batches) {
      const { data } = await extract(batch, { pooling: "mean" });
      if (!data.every(Number.isFinite)) throw new Error("transformers.js gave NaN or infinite vectors.");
    }
  };

  // A GPU may compile shaders for each shape. Wasm needs only to be optimised, and its memory to grow.
  await pass(device === "gpu" ? batches : batches.slice(-2));
  const start = performance.now();
  await pass(batches);
  const seconds = (performance.now() - start) / 1000;
  return { name: `transformers.js ${env.version}`, threads: wasm.numThreads, seconds };
}

// The browser half of `cargo xtask bench`: the playground and transformers.js in turn, in one Chromium.
// Prints one JSON object, with times in seconds and the longest task in milliseconds.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { launch, requireRealGpu, withPage } from "./chromium.js";
import { timeMap, timeStop } from "./feel.js";
import { MODEL, downloadModel } from "./model.js";
import { timeOurs, warmOurs } from "./ours.js";
import { serve } from "./server.js";

/** @typedef {{site: string, chromium: string, rounds: number, device: "cpu" | "gpu", models: string}} Options */

const USAGE = "Usage: node measure.js --site DIR --chromium PATH --rounds N --device cpu|gpu --models DIR";

/** @returns {Options} */
function readOptions() {
  const names = ["site", "chromium", "rounds", "device", "models"];
  const { values } = parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: "string" }])) });
  const valid = names.every((name) => values[name]) && /^[1-9]\d*$/.test(values.rounds) && ["cpu", "gpu"].includes(values.device);
  if (!valid) throw new Error(USAGE);
  return { ...values, rounds: Number(values.rounds) };
}

/**
 * The known and novel sentences of the page's default run, and its recording.
 * @param {string} site
 * @returns {{sample: string, texts: string[], recording: object}}
 */
function readSample(site) {
  const read = (path) => readFileSync(join(site, path), "utf8");
  const [{ name, known, novel, recording }] = JSON.parse(read("assets/manifest.json")).samples;
  const lines = [known, novel].flatMap(({ path }) => read(path).split("\n").filter(Boolean));
  return { sample: name, texts: lines.map((line) => JSON.parse(line).text), recording: JSON.parse(read(recording.path)) };
}

/**
 * @param {import("playwright-core").BrowserContext} context
 * @param {string} origin
 * @param {Options} options
 * @returns {Promise<object>}
 */
async function measure(context, origin, { site, rounds, device, models }) {
  const { sample, texts, recording } = readSample(site);
  const onOurPage = (work) => withPage(context, `${origin}/site/#device=${device}`, work);
  const onPeerPage = (work) => withPage(context, `${origin}/peer/`, work);
  const timePeer = (texts) =>
    onPeerPage((page) => page.evaluate(async (job) => (await import("/peer/encode.js")).encode(job), { model: MODEL, device, texts }));

  if (device === "gpu") await onPeerPage(requireRealGpu);
  downloadModel(models);
  console.error("Warming up both sides");
  const { name, threads } = await timePeer(texts.slice(0, 1));
  await onOurPage(warmOurs);

  const browser = `Chromium ${context.browser().version()}`;
  const result = { browser, peer: name, peer_threads: threads, device: "", sample, sentences: texts.length, rounds: [] };
  for (let round = 1; round <= rounds; round++) {
    console.error(`Round ${round} of ${rounds}: relscope`);
    const ours = await onOurPage(timeOurs);
    const stop = await onOurPage((page) => warmOurs(page).then(() => timeStop(page)));
    const map = await onOurPage((page) => timeMap(page, recording));
    console.error(`Round ${round} of ${rounds}: ${name}`);
    const peer = await timePeer(texts);
    result.device = ours.device;
    result.rounds.push({ ...ours.times, stop, ...map, peer_encoding: peer.seconds });
  }
  return result;
}

let server, context;
try {
  const options = readOptions();
  const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
  server = await serve({
    site: options.site,
    models: options.models,
    peer: beside("peer"),
    transformers: beside("node_modules/@huggingface/transformers/dist"),
    onnxruntime: beside("node_modules/onnxruntime-web/dist"),
  });
  context = await launch(options.chromium, options.device);
  console.log(JSON.stringify(await measure(context, server.origin, options)));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await context?.close();
  server?.close();
}

// WebGPU against Flex, and the browser against the command line. SwiftShader stands in for a GPU.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open } from "./harness.js";
import { eventsOf, tinySite } from "./sites.js";

/** The losses and the last clusters of the tiny run in the browser. */
async function inBrowser(t, link, device) {
  const { run, state, events, page } = await open(t, { files: tinySite(), link, webgpu: true });
  assert.equal(await run(), "done");
  assert.equal(await state("device"), device);
  return { steps: await events("step"), last: (await events("labelled")).at(-1), said: await page.locator("#device").innerText() };
}

/** The same from the tiny site's recording. */
function onCommandLine() {
  const run = JSON.parse(tinySite()["assets/run.json"]);
  return { steps: eventsOf(run, "step"), last: eventsOf(run, "labelled").at(-1) };
}

function assertAgree(t, a, b) {
  assert.deepEqual([a.steps.length, b.steps.length, a.last.epoch], [3, 3, 2]);
  const largestGap = (a, b) => Math.max(...a.map((value, index) => Math.abs(value - b[index])));
  const losses = largestGap(...[a, b].map(({ steps }) => steps.flatMap((step) => [step.total, ...(step.consistency ?? [])])));
  const confidence = largestGap(a.last.confidence, b.last.confidence);
  t.diagnostic(`the losses differ by ${losses.toExponential(1)}, the probabilities by ${confidence.toExponential(1)}`);
  assert.ok(losses < 1e-3 && confidence < 2e-3);
  assert.deepEqual(a.last.clusters, b.last.clusters);
}

test("auto passes a software adapter over, and agrees with the command line", async (t) => {
  const auto = await inBrowser(t, "", "cpu");
  assert.match(auto.said, /CPU.*because.*software adapter/);
  assertAgree(t, auto, onCommandLine());
});

test("WebGPU agrees with Flex through encoding, pseudo-labelling and joint training", async (t) => {
  assertAgree(t, await inBrowser(t, "#device=gpu", "webgpu"), await inBrowser(t, "#device=cpu", "cpu"));
});

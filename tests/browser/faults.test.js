// Each fault ends in a message that names it, and never in a page that waits for ever.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, tinySite } from "./harness.js";

test("a missing or damaged file is named, and a later run succeeds", async (t) => {
  const files = tinySite();
  const weights = files["assets/model.safetensors"];
  const { run } = await open(t, { files });
  files["assets/model.safetensors"] = null;
  assert.match(await run(), /model\.safetensors could not be downloaded: the server answered 404/);
  files["assets/model.safetensors"] = weights.subarray(0, 9000);
  assert.match(await run(), /model\.safetensors could not be downloaded: it arrived damaged/);
  files["assets/model.safetensors"] = weights;
  assert.equal(await run(), "done");
});

test("a worker that cannot load is reported", async (t) => {
  const { run } = await open(t, { files: { ...tinySite(), "relscope-worker_bg.wasm": null } });
  assert.match(await run(), /worker could not be loaded/);
});

test("a missing manifest or a faulty link leaves nothing to run", async (t) => {
  for (const [options, message] of [
    [{ files: { "assets/manifest.json": null } }, /manifest\.json could not be downloaded/],
    [{ link: "#device=tpu" }, /device cannot be "tpu"/],
  ]) {
    const { page, button, state } = await open(t, options);
    assert.match(await page.getByRole("alert").innerText(), message);
    assert.equal(await state("phase"), "failed");
    assert.ok(await button("Run").isDisabled());
  }
});

test("settings that cannot work are named", async (t) => {
  for (const [link, message] of [
    ["#clusters=17", /17 clusters, but there are only 16/],
    ["#learning_rate=1e30", /NaN.*Lower the learning rate/],
    ["#device=gpu", /cannot use a GPU, because this browser offers no WebGPU adapter/],
  ]) {
    assert.match(await (await open(t, { files: tinySite(), link })).run(), message);
  }
});

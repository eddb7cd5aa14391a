// Each fault is named, leaves a picture on the page, and has a way on that works.

import assert from "node:assert/strict";
import { test } from "node:test";
import { findDot, open } from "./harness.js";
import { tinySite } from "./sites.js";

test("a missing, cut or damaged download is named, and can be tried again", async (t) => {
  const files = tinySite();
  const weights = files["assets/model.safetensors"];
  const { page, run, state } = await open(t, { files });
  files["assets/model.safetensors"] = null;
  assert.match(await run(), /model\.safetensors could not be downloaded: the server answered 404/);
  assert.equal(await state("source"), "recorded");
  await findDot(page);
  files["assets/model.safetensors"] = (response) => response.writeHead(200, { "content-length": weights.length }).write(weights.subarray(0, 9000), () => response.destroy());
  assert.match(await run("Try again"), /model\.safetensors could not be downloaded: the connection failed/);
  files["assets/model.safetensors"] = Buffer.from(weights).fill(1, 9000, 9001);
  assert.match(await run("Try again"), /model\.safetensors could not be downloaded: it arrived damaged/);
  files["assets/model.safetensors"] = weights;
  assert.equal(await run("Try again"), "done");
});

test("a worker that cannot load leads back to the recording", async (t) => {
  for (const name of ["relscope-worker_bg.wasm", "worker-loader.js"]) {
    const { run, button, state } = await open(t, { files: { ...tinySite(), [name]: null } });
    assert.match(await run(), /worker could not be loaded/);
    await button("Show the recording").click();
    assert.deepEqual([await state("phase"), await state("source")], ["idle", "recorded"]);
  }
});

test("a missing manifest or a damaged recording can be tried again", async (t) => {
  for (const [name, content, message] of [["assets/manifest.json", null, /manifest\.json could not be downloaded/], ["assets/run.json", "{}", /run\.json could not be downloaded: it arrived damaged/]]) {
    const files = { ...tinySite(), [name]: content };
    const { page, button, state } = await open(t, { files, waits: false });
    assert.match(await page.getByRole("alert").innerText(), message);
    assert.equal(await state("phase"), "failed");
    Object.assign(files, tinySite());
    await button("Try again").click();
    await page.locator("#score").waitFor();
  }
});

test("without WebGPU, a run that asks for it offers the CPU", async (t) => {
  const { run, state } = await open(t, { files: tinySite(), link: "#device=gpu" });
  assert.match(await run(), /Cannot use a GPU, because this browser offers no WebGPU adapter/);
  assert.equal(await run("Use the CPU"), "done");
  assert.equal(await state("device"), "cpu");
});

test("an insecure page says what it lacks, and trains on the CPU", async (t) => {
  const { run, text, button } = await open(t, { files: tinySite(), insecure: true, webgpu: true, link: "#panel=settings" });
  assert.match(await text("#notices"), /not served over HTTPS/);
  assert.ok(await button("Get ready").isDisabled());
  assert.equal(await run(), "done");
  assert.match(await text("#device"), /CPU.*because WebGPU needs a page that is served over HTTPS/);
});

test("with full storage the run still ends, and can be exported", async (t) => {
  const { page, context, origin, run, shows, button, save } = await open(t, { files: tinySite() });
  await (await context.newCDPSession(page)).send("Storage.overrideQuotaForOrigin", { origin, quotaSize: 1 });
  assert.equal(await run(), "done");
  await shows("#notices", "no room for the model");
  await shows("#notices", "will not survive a reload");
  await button("Export it").click();
  assert.equal(JSON.parse(await save("run.json")).sentences.length, 16);
  await button("Settings").click();
  await button("Get ready").click();
  await shows("[role=alert]", "will not work offline");
});

test("after a crash, the run goes on from its last epoch to the same end", async (t) => {
  const page = await open(t, { files: tinySite(), link: "#epochs=3" });
  assert.equal(await page.run(), "done");
  const unbroken = await page.events("labelled");
  await page.trainOneEpoch();
  await page.page.workers()[0].evaluate(() => void setTimeout(() => { throw new WebAssembly.RuntimeError("unreachable"); }));
  await page.shows("[role=alert]", /worker crashed.*unreachable/);
  await findDot(page.page);
  assert.equal(await page.run("Go on from the last epoch"), "done");
  assert.deepEqual(await page.events("labelled"), unbroken.slice(1));
});

test("settings that cannot work are named, and lead to the settings", async (t) => {
  for (const [link, message] of [["#clusters=17", /17 clusters, but there are only 16/], ["#learning_rate=1e30", /NaN.*Lower the learning rate/]]) {
    const { run, button, field } = await open(t, { files: tinySite(), link });
    assert.match(await run(), message);
    await button("Open the settings").click();
    await field("Learning rate").waitFor();
  }
});

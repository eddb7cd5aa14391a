// A result at once, and one click to a live one.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { open } from "./harness.js";
import { MANIFEST, SITE, eventsOf, recording, tinySite } from "./sites.js";

test("the page opens on a recorded run within 1.5 MB, before any worker or model", async (t) => {
  if (process.env.RELSCOPE_DATA) assert.deepEqual(MANIFEST.samples.map(({ name }) => name), ["fewrel", "demo"]);
  const { page, server, state, text, fetched, shows } = await open(t);
  await shows("#cost", /Downloads \d+ MB.*About \d+ (s|min)/);
  assert.deepEqual([await state("source"), await state("phase")], ["recorded", "idle"]);
  assert.match(await text("#source"), /Recorded run/);
  assert.equal(await text("#score"), eventsOf(recording(), "scored").at(-1).scores.average.toFixed(2));
  assert.equal(await text("#credit"), MANIFEST.samples[0].credit);
  assert.equal(await page.locator("#selection mark").count(), 2);
  assert.equal(await page.getByRole("button", { name: /^Run/ }).count(), 1);

  assert.equal(fetched(/worker|reader|safetensors/), 0);
  const bytes = server.requests.reduce((sum, { name }) => sum + gzipSync(readFileSync(join(SITE, name))).length, 0);
  t.diagnostic(`${server.requests.length} files, ${(bytes / 1e6).toFixed(2)} MB gzipped`);
  assert.ok(bytes < 1.5e6);
});

test("one click takes the default run to done, with the real MiniLM and no adapter", async (t) => {
  const { page, run, state, text, events, shows, screenshot } = await open(t);
  assert.equal(await run(), "done");
  assert.deepEqual([await state("source"), await state("device")], ["live", "cpu"]);
  assert.match(await text("#device"), /CPU.*because this browser offers no WebGPU adapter/);
  const [phases, costs] = await page.evaluate(() => [[...window.phases], [...window.costs]]);
  for (const phase of ["loading", "encoding", "labelling", "training", "done"]) assert.ok(phases.includes(phase), phase);
  assert.ok(costs.filter((cost) => /Loading [\d.]+ MB of \d+ MB/.test(cost)).length > 3, "the download shows its bytes");
  await shows("#cost", "Nothing to download");

  const kinds = await page.evaluate(() => window.events.map((event) => event.progress?.phase ?? Object.keys(event)[0]));
  assert.ok(kinds.includes("sketch") && kinds.indexOf("sketch") < kinds.lastIndexOf("encoding"), "points come during the encoding");
  assert.deepEqual((await events("labelled")).map(({ epoch }) => epoch), [0, 1, 2, 3, 4]);

  // The recording is a real run: the browser, which rounds differently, comes to the same end.
  const [live, recorded] = [await events("scored"), eventsOf(recording(), "scored")].map((all) => all.at(-1).scores.average);
  t.diagnostic(`average ${live.toFixed(3)} live, ${recorded.toFixed(3)} recorded`);
  assert.ok(live > 0.6 && Math.abs(live - recorded) < 0.02);
  assert.equal(await text("#score"), live.toFixed(2));
  assert.equal(await page.locator("#clusters > li").count(), 8);
  await screenshot("live");
});

test("after a reset and a reload, a run takes its files from the cache and finds the same clusters", async (t) => {
  const { run, events, fetched, button, state, reload } = await open(t, { files: tinySite() });
  assert.equal(await run(), "done");
  const first = await events("labelled");
  await button("Reset").click();
  assert.deepEqual([await state("source"), await state("phase")], ["recorded", "idle"]);
  await reload();
  assert.equal(await run(), "done");
  assert.deepEqual(await events("labelled"), first);
  assert.equal(fetched(/model\.safetensors/), 1);
});

test("a cached file that has gone bad is downloaded again", async (t) => {
  const { page, run, fetched, reload } = await open(t, { files: tinySite() });
  assert.equal(await run(), "done");
  await page.evaluate(async () => {
    const cache = await caches.open("relscope-assets");
    await cache.put((await cache.keys()).find(({ url }) => url.includes("model.safetensors")), new Response("rot"));
  });
  await reload();
  assert.equal(await run(), "done");
  assert.equal(fetched(/model\.safetensors/), 2);
});

// The page as a visitor uses it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { builtManifest, open, tinySite } from "./harness.js";

/** Points at a painted spot of the map, which selects its sentence. */
async function pointAtDot(page) {
  const position = await page.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const pixel = data.findIndex((value, index) => index % 4 === 3 && value > 0) >> 2;
    const scale = canvas.clientWidth / canvas.width;
    return { x: (pixel % canvas.width) * scale, y: (pixel / canvas.width) * scale };
  });
  await page.locator("canvas").hover({ position });
}

test("one click takes the default run to done, with the real MiniLM and no adapter", async (t) => {
  const names = builtManifest().samples.map((sample) => sample.name);
  if (process.env.RELSCOPE_DATA) assert.deepEqual(names, ["fewrel", "demo"]);
  if (names[0] !== "fewrel") t.diagnostic("SKIPPED: FewRel is not at hand, so this runs on the demo corpus");
  const { page, run, state, events, requests, errors, screenshot } = await open(t);

  await page.getByText(/Downloads \d+ MB/).waitFor();
  assert.deepEqual([await state("phase"), await state("source")], ["idle", "live"]);
  assert.ok(!requests.some((name) => /worker|safetensors/.test(name)), "nothing large is fetched before Run");
  await screenshot("idle");

  assert.equal(await run(), "done");
  assert.equal(await state("device"), "cpu");
  assert.match(await page.locator("#device").innerText(), /CPU.*because this browser offers no WebGPU adapter/);
  const phases = await page.evaluate(() => [...window.phases]);
  for (const phase of ["loading", "encoding", "labelling", "training", "done"]) assert.ok(phases.includes(phase), phase);

  const kinds = await page.evaluate(() => window.events.map((event) => event.progress?.phase ?? Object.keys(event)[0]));
  assert.ok(kinds.includes("sketch") && kinds.indexOf("sketch") < kinds.lastIndexOf("encoding"), "points come during the encoding");

  const labellings = await events("labelled");
  assert.equal((await events("sketch")).at(-1).length, labellings[0].map.length);
  assert.deepEqual(labellings.map(({ epoch }) => epoch), [0, 1, 2, 3, 4]);
  assert.notDeepEqual(labellings[0].map, labellings[4].map);
  const { average } = (await events("scored")).at(-1).scores;
  t.diagnostic(`${names[0]}: average ${average.toFixed(3)}`);
  assert.ok(average > 0.6);
  assert.equal(await page.locator("#scores tbody tr").count(), 5);
  assert.equal(await page.locator("#scores td").last().innerText(), average.toFixed(3));
  assert.equal(await page.locator("#clusters li").count(), 8);

  await pointAtDot(page);
  assert.match(await page.locator(".selection").innerText(), /with probability .* gold label/);
  assert.deepEqual(errors, []);

  await screenshot("done");
  await page.emulateMedia({ colorScheme: "dark" });
  await page.setViewportSize({ width: 390, height: 844 });
  assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= 390), "the page fits a phone");
  await screenshot("done-phone-dark");
});

test("the demo corpus pre-trains first, and Stop ends its run", async (t) => {
  const { page, button, state, screenshot } = await open(t);
  await page.getByLabel("Data").selectOption("demo");
  await page.getByText(/model-written/).waitFor();
  await button("Run").click();
  await page.getByText(/cross-entropy/).waitFor({ timeout: 300_000 });
  assert.equal(await state("phase"), "pretraining");
  await pointAtDot(page);
  await page.locator(".selection").getByText(/gold label/).waitFor();
  assert.doesNotMatch(await page.locator(".selection").innerText(), /probability/, "a sketch has no clusters");
  await screenshot("sketch");

  const closed = new Promise((resolve) => page.workers()[0].once("close", resolve));
  await button("Stop").click();
  await closed;
  assert.equal(await state("phase"), "idle");
  assert.ok(await button("Run").isEnabled());
});

test("a second run takes its files from the cache and finds the same clusters", async (t) => {
  const { run, events, requests } = await open(t, { files: tinySite() });
  assert.equal(await run(), "done");
  const first = await events("labelled");
  assert.equal(await run(), "done");
  assert.deepEqual(await events("labelled"), first);
  assert.equal(requests.filter((name) => name === "assets/model.safetensors").length, 1);
});

test("markup in a sentence or a label stays text", async (t) => {
  const markup = "<img src=x><b>bold</b>";
  const { page, run } = await open(t, { files: tinySite((record) => ({ ...record, text: record.text + markup, label: record.label + markup })) });
  assert.equal(await run(), "done");
  await page.locator("#clusters button").first().click();
  assert.equal((await page.locator(".selection").innerText()).split(markup).length, 3);
  assert.equal(await page.locator("main img, main b").count(), 0);
});

test("the page estimates K when the link asks, and names each cluster", async (t) => {
  const { page, run, events, errors } = await open(t, { files: tinySite(), link: "#clusters=auto" });
  assert.equal(await run(), "done");
  const [{ count }] = await events("counted");
  await page.getByText(`estimated at ${count.best}`).waitFor();
  const rows = await page.locator("#clusters li").allInnerTexts();
  assert.deepEqual([rows.length, errors], [count.best, []]);
  assert.ok(rows.every((row) => /“.+” · \d+ sentences/.test(row)), rows.join("\n"));
});

// One viewer for the browser's runs and the command line's, its exports, and work that outlives the page.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { open, upload } from "./harness.js";
import { SCRATCH, eventsOf, relscope, tinyRun, tinySite } from "./sites.js";

test("a native run's file opens, with or without explanations, and a damaged one is refused", async (t) => {
  const { page, button, field, text, shows } = await open(t, { files: tinySite(), link: "#panel=data" });
  const path = join(tinyRun("native", { test_size: 4, seed: 3 }), "run.json");
  const native = JSON.parse(readFileSync(path));
  for (const [damage, message] of [
    [(json) => json.slice(0, 900), /not a whole run file/],
    [(json) => json.replace('"version":1', '"version":2'), /version 2/],
    [(json) => json.replace(/"instance":\d+/, '"instance":99'), /instances or clusters that it lacks/],
  ]) {
    await field("Choose files").setInputFiles(upload("run.json", damage(readFileSync(path, "utf8"))));
    await shows("[role=alert]", message);
  }
  await field("Choose files").setInputFiles(path);
  await shows("#source", "run.json");
  assert.equal(await text("#score"), eventsOf(native, "scored").at(-1).scores.average.toFixed(2));
  assert.deepEqual(await page.locator("#clusters .cluster").allInnerTexts(), native.findings.clusters.map(({ name }) => name));
  assert.ok(await button("Encode").isDisabled());
  await button("Scores").click();
  await button("Reveal them").click();
  const cell = page.locator("#confusion button").first();
  await cell.click();
  assert.equal(await page.locator("#cell .quote").count(), Number(await cell.innerText()), "a cell opens only the test set that it counts");
  await page.keyboard.press("Escape");
  await button("Sentence").click();
  assert.match(await text("#panel"), /--set explain=true/);

  await button("Your data").click();
  await field("Choose files").setInputFiles(join(tinyRun("explained", { explain: true }), "run.json"));
  await button("Follow it through").click();
  await page.locator("#terms").waitFor();
});

test("the exports open again here and on the command line", async (t) => {
  const { page, button, field, text, shows, run, save, events } = await open(t, { files: tinySite(), link: "#alpha=4&clusters=3" });
  assert.equal(await run(), "done");
  const [{ clusters }, { scores }] = [(await events("labelled")).at(-1), (await events("scored")).at(-1)];
  await button("Share").click();
  for (const name of ["assignments.jsonl", "assignments.csv", "weights.safetensors", "relscope.toml"]) writeFileSync(join(SCRATCH, name), await save(name));
  assert.equal(JSON.parse(relscope("score", "assignments.jsonl", "--json")).average, scores.average);
  assert.equal(JSON.parse(relscope("inspect", "assignments.csv", "--json")).instances, 16);
  assert.match(String(await save("triples.tsv")), /^head\trelation\ttail/);
  assert.match(String(await save("report.html")), /<svg[^]*b3_f1[^]*alpha = 4/);

  const discover = (out, ...flags) => relscope("discover", "novel.jsonl", "--known", "known.jsonl", "--settings", "relscope.toml", "--device", "cpu", "--out", out, ...flags);
  discover("again");
  const again = eventsOf(JSON.parse(readFileSync(join(SCRATCH, "again/run.json"))), "labelled").at(-1).clusters;
  const groups = (clusters) => clusters.map((cluster) => clusters.indexOf(cluster));
  assert.deepEqual(groups(again), groups(clusters));
  discover("further", "--start", "weights.safetensors");

  const [svg, png] = [String(await save("map.svg")), await save("map.png")];
  const dots = await page.evaluate((svg) => new DOMParser().parseFromString(svg, "image/svg+xml").querySelectorAll("svg > .dot").length, svg);
  assert.ok(dots === 16 && svg.includes("Fiction."));
  assert.deepEqual([String(png.subarray(1, 4)), png.readUInt32BE(16), png.readUInt32BE(20)], ["PNG", 2400, 1600]);

  const json = await save("run.json");
  await button("Your data").click();
  await field("Choose files").setInputFiles(upload("mine.json", json));
  await shows("#source", "mine.json");
  assert.equal(await text("#score"), scores.average.toFixed(2));
});

test("an upload, its run and its corrections survive a reload, and can be trained on and deleted", async (t) => {
  const { page, button, field, text, shows, run, state, reload } = await open(t, { files: tinySite(), link: "#panel=data" });
  await field("Choose files").setInputFiles(join(SCRATCH, "known.jsonl"));
  await button("Use as known relations").click();
  await field("Choose files").setInputFiles(join(SCRATCH, "novel.jsonl"));
  await button("Use these sentences").click();
  assert.equal(await run(), "done");
  await button("Close").click();
  await page.locator("#clusters > li > button").first().click();
  await field("Name").fill("my name");
  await field("Name").press("Enter");
  await page.waitForURL(/show=live.*sentence=/);
  const before = await text("#panel");

  await reload();
  await shows("#source", "Your sentences");
  assert.deepEqual([await state("source"), await state("phase"), await text("#panel")], ["live", "done", before]);
  assert.equal(await run("Train on"), "done");
  await shows("#clusters", "my name");

  await button("Share").click();
  await button("Delete it").click();
  await page.waitForURL((url) => !url.hash.includes("show="));
  await reload();
  await shows("#source", "Recorded run");
  assert.equal(await page.locator("#source select").count(), 0);
});

test("a run that a reload has cut goes on from its last epoch to the same end", async (t) => {
  const { run, events, reload, trainOneEpoch } = await open(t, { files: tinySite(), link: "#epochs=3" });
  assert.equal(await run(), "done");
  const unbroken = await events("labelled");
  await trainOneEpoch();
  await reload();
  assert.equal(await run("Go on from the last epoch"), "done");
  assert.deepEqual(await events("labelled"), unbroken.slice(1));
});

test("a corrected recording survives a reload until it is undone", async (t) => {
  const { button, field, shows, reload, page } = await open(t, { link: "#cluster=0" });
  const own = await field("Name").inputValue();
  await field("Name").fill("my name");
  await field("Name").press("Enter");
  await reload();
  await shows("#clusters", "my name");
  await button("Undo all").click();
  await page.locator("#clusters .cluster").getByText(own, { exact: true }).waitFor();
});

// The guided lesson, and two runs side by side.

import assert from "node:assert/strict";
import { test } from "node:test";
import { LONG, open } from "./harness.js";
import { MANIFEST, built, tinySite } from "./sites.js";

test("the lesson has eight steps, each with its own view and link, and needs no model", async (t) => {
  const { page, button, text, shows, fetched, picture, screenshot } = await open(t);
  await button("Lesson").click();
  const titles = new Set();
  for (let step = 1; step <= 8; step++) {
    await shows(".lesson", `${step} of 8`);
    await page.waitForURL(new RegExp(`lesson=${step}`));
    await picture();
    await screenshot(`lesson-${step}`);
    titles.add(await text("#lesson-title"));
    if (step > 1 && step < 7) assert.match(await text(".lesson strong"), /\d\.\d\d/);
    await button(step < 8 ? "Next" : "Finish").click();
  }
  assert.deepEqual([titles.size, await page.locator(".lesson").count(), fetched(/worker/)], [8, 0, 0]);
});

test("the demo corpus is credited as fiction wherever its sentences are", async (t) => {
  const { text, picture, screenshot } = await open(t, { link: "#data=demo&panel=sentence&step=soft-label" });
  assert.match(await text("#credit"), /model-written.*fiction/);
  await picture();
  await screenshot("readme");
});

test("the step on hard labels shows a birth that the hard label gets wrong", async (t) => {
  const { page, text } = await open(t, { link: "#lesson=5" });
  assert.match(await text("#selection"), /gold: born_(in_place|on_date)/);
  const [names, shares] = await Promise.all([".cluster", ".number"].map((part) => page.locator(`#soft-label ${part}`).allInnerTexts()));
  assert.ok(!/born|birth/.test(names[0]) && /born|birth/.test(names[1]), names.join());
  const [first, second] = names.map((name) => name.replace(/[()]/g, "\\$&"));
  assert.match(await text(".lesson strong"), new RegExp(`of 130 births.*“${first}”.* ${shares[1]} .*“${second}”`));
});

test("each recorded change stands beside the usual run, with three seeds and what came of it", async (t) => {
  const { page, button, text, shows, field, screenshot } = await open(t, { link: "#data=demo&panel=compare" });
  const tracks = (key) => built(MANIFEST.samples.find(({ name }) => name === "demo").tracks[key].path);
  for (const key of ["hard", "no-consistency", "no-joint"]) {
    assert.deepEqual(tracks(key).map(({ labellings }) => labellings[0]), tracks("base").map(({ labellings }) => labellings[0]), `${key} has the same start`);
    assert.notDeepEqual(tracks(key)[0].labellings[1], tracks("base")[0].labellings[1]);
  }
  const titles = await page.getByRole("group", { name: "The change" }).getByRole("button").allInnerTexts();
  assert.equal(titles.length, 7);
  for (const title of titles) {
    await button(title).click();
    await shows(".sides figcaption", title);
    assert.deepEqual([await page.locator("#seeds tbody tr").count(), await page.locator("canvas").count()], [3, 2]);
    t.diagnostic(`${title}: ${await text("#verdict")} ${(await text("#seeds tbody")).replace(/\s+/g, " ")}`);
    if (/Too few|huge/.test(title)) assert.match(await text("#verdict"), /lower with each of the 3 seeds/);
  }
  await button("Hard labels").click();
  await shows(".sides figcaption", "Hard labels");
  await screenshot("compare");
  await field("Epoch").fill("0");
  assert.match(await text(".findings"), /epoch 0: 0 sentences in another cluster/);
});

test("a live comparison says so when a change does nothing", async (t) => {
  // Without joint epochs, no label is ever trained on.
  const { page, button, text, shows } = await open(t, { files: tinySite(), link: "#panel=compare&epochs=0", waits: false });
  await button("Train both live").click();
  await shows("#verdict", "next to nothing", LONG);
  await button("Add a seed").click();
  await shows("#seeds", "Seed 1", LONG);
  assert.deepEqual(await page.locator("#seeds td:last-child").allInnerTexts(), ["+0.000", "+0.000"]);
  assert.match(await text(".findings"), /Live runs/);
});

test("a live comparison can move to the CPU, and ends with the plan that it was made for", async (t) => {
  const { page, button, field, shows, state } = await open(t, { files: tinySite(), link: "#panel=compare&device=gpu", waits: false });
  await button("Train both live").click();
  await button("Use the CPU").click();
  await shows("#seeds", "Seed 0", LONG);
  await button("Add a seed").click();
  await button("Settings").click();
  await field("Recipe").selectOption("paper");
  assert.equal(await state("phase"), "idle");
  await button("Side by side").click();
  await button("Train both live").waitFor();
  assert.equal(await page.locator("#seeds").count(), 0);
});

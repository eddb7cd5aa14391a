// Runs stay side by side, in every tab, until the visitor deletes them. Then nothing of their sentences is left.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { assertFits, open, upload } from "./harness.js";
import { SCRATCH, tinySite } from "./sites.js";

/** A word that only the visitor's own sentences have. */
const SECRET = "zanzibar";

/** The tiny site's sentences of one part, each ending in `word`. */
function ownFile(word, part = "novel") {
  const records = readFileSync(join(SCRATCH, `${part}.jsonl`), "utf8").split("\n").map(JSON.parse);
  return upload(`${part}.jsonl`, records.map((record) => JSON.stringify({ ...record, text: `${record.text} ${word}` })).join("\n"));
}

async function give({ button, field }, file, role = "Use these sentences") {
  await button("Your data").click();
  await field("Choose files").setInputFiles(file);
  await button(role).click();
  await button("Close").click();
}

/** The rows of the list of runs. */
async function listed({ page, button }) {
  await button("Your runs").click();
  await page.locator("#runs").waitFor();
  const rows = await page.locator("#runs li").allInnerTexts();
  await button("Close").click();
  return rows.map((row) => row.replace(/\s+/g, " "));
}

async function openRun({ page, button }, name) {
  await button("Your runs").click();
  await button(`Open ${name}`).click();
  await page.locator("#clusters").waitFor();
}

/** The places in all of the browser's storage, and the address, that have `word`. */
async function placesWith({ page, stored }, word) {
  await stored();
  return page.evaluate(async (word) => {
    const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
    const contents = [["address", location.href], ["cookies", document.cookie], ["web storage", JSON.stringify([localStorage, sessionStorage])]];
    for (const { name } of await indexedDB.databases()) {
      const database = await result(indexedDB.open(name));
      for (const store of database.objectStoreNames) {
        for (const { json, files } of await result(database.transaction(store).objectStore(store).getAll())) {
          contents.push(["record", json]);
          for (const [file, blob] of files) contents.push([file, await blob.text()]);
        }
      }
    }
    for (const name of await caches.keys()) {
      for (const response of await (await caches.open(name)).matchAll()) contents.push([name, await response.text()]);
    }
    for await (const name of (await navigator.storage.getDirectory()).keys()) contents.push([`file ${name}`, word]);
    return contents.filter(([, content]) => content.includes(word)).map(([place]) => place);
  }, word);
}

test("a returning visitor gets their own corrected run, and Run puts a new one beside it", async (t) => {
  const first = await open(t, { files: tinySite(), link: "#seed=4" });
  await give(first, ownFile(SECRET));
  assert.equal(await first.run(), "done");
  await first.rename(0, "my name");
  await first.stored();
  await first.page.close();

  const next = await first.tab();
  await next.shows("#clusters", "my name");
  assert.match(await next.text("#source"), /Your sentences \(novel\.jsonl\)/);
  await next.page.waitForURL(/data=own.*seed=4.*show=live&run=/);
  await next.button("Settings").click();
  await next.field("Data").selectOption("tiny");
  await next.button("Close").click();
  assert.equal(await next.run(), "done");
  assert.doesNotMatch(await next.text("#clusters"), /my name/);

  await next.reload();
  const rows = await listed(next);
  assert.equal(rows.length, 2);
  assert.match(rows[0], /^Live run 2 Tiny 16 sentences · 2 epochs/);
  assert.match(rows[1], /^Live run 1 Your sentences \(novel\.jsonl\) 16 sentences · 2 epochs · 1 name/);
  await openRun(next, "Live run 1");
  await next.shows("#clusters", "my name");
  assert.equal(await next.run("Train on"), "done");
  assert.equal(await next.text("#moment"), "After epoch 5");

  await next.button("Your runs").click();
  await next.button("Delete Live run 2").click();
  await assertFits(next, "runs");
  await next.button("Delete for good").click();
  await next.button("Close").click();
  await next.reload();
  assert.deepEqual((await listed(next)).map((row) => row.slice(0, 10)), ["Live run 1"]);
});

test("Run and then Stop leaves the finished run, and an unfinished one goes on with its own sentences", async (t) => {
  const tab = await open(t, { files: tinySite() });
  await give(tab, ownFile(SECRET));
  assert.equal(await tab.run(), "done");
  const unbroken = await tab.events("labelled");
  await tab.rename(0, "my name");
  await tab.button("Step through").click();
  await tab.page.waitForSelector("main[data-paused]");
  await tab.button("Stop").click();
  await tab.shows("#clusters", "my name");
  assert.deepEqual([await tab.state("phase"), (await listed(tab)).length], ["done", 1]);

  await tab.trainOneEpoch();
  await tab.button("Stop").click();
  await give(tab, ownFile("elsewhere"));
  await tab.reload();
  assert.deepEqual((await listed(tab)).map((row) => /unfinished/.test(row)), [true, false]);
  assert.equal(await tab.run("Go on from the last epoch"), "done");
  assert.deepEqual((await tab.events("labelled")).at(-1), unbroken.at(-1));
  assert.match(await tab.text("#selection"), new RegExp(SECRET));
  await tab.field("Which result").selectOption({ label: "Live run 1" });
  await tab.shows("#clusters", "my name");
});

test("a second file opens beside a corrected one", async (t) => {
  const files = tinySite();
  const tab = await open(t, { files });
  for (const name of ["first", "second"]) {
    await tab.button("Your data").click();
    await tab.field("Choose files").setInputFiles(upload(`${name}.json`, files["assets/run.json"]));
    await tab.shows("#source", `${name}.json`);
    await tab.rename(0, `${name} name`);
  }
  await tab.reload();
  await openRun(tab, "Opened file 1");
  await tab.shows("#clusters", "first name");
  await openRun(tab, "Opened file 2");
  await tab.shows("#clusters", "second name");
});

test("Delete it names what else has the run's sentences, and then leaves none of them", async (t) => {
  const tab = await open(t, { files: tinySite() });
  await give(tab, ownFile("elsewhere"));
  assert.equal(await tab.run(), "done");
  await give(tab, ownFile(SECRET, "known"), "Use as known relations");
  await give(tab, ownFile(SECRET));
  assert.equal(await tab.run(), "done");
  await tab.rename(0, "my name");
  assert.equal(await tab.run(), "done");
  await tab.page.locator("#search").fill(SECRET);
  assert.ok((await placesWith(tab, SECRET)).includes("run"));

  await tab.button("Share").click();
  await tab.button("Delete it").click();
  assert.match(await tab.text("#leftovers p"), /in: Live run 2 \(with your corrections\); the upload novel\.jsonl; the upload known\.jsonl\.$/);
  await assertFits(tab, "leftovers");
  await tab.button("Delete those too").click();
  await tab.shows("#notices", "holds none of those sentences");
  assert.deepEqual(await placesWith(tab, SECRET), []);
  assert.deepEqual((await listed(tab)).map((row) => row.slice(0, 10)), ["Live run 1"], "a run on other sentences stays");
});

test("Remove names the runs that have the upload's sentences, and no other tab keeps them", async (t) => {
  const first = await open(t, { files: tinySite() });
  await give(first, ownFile(SECRET));
  await first.trainOneEpoch();
  await first.button("Stop").click();
  await first.stored();
  const second = await first.tab();
  await second.shows("#selection", SECRET);

  await first.button("Your data").click();
  await first.button("Remove the sentences").click();
  await first.shows("#leftovers", "in: Live run 1.");
  assert.notDeepEqual(await placesWith(first, SECRET), []);
  await first.button("Delete that too").click();
  await first.shows("#notices", "holds none of those sentences");
  await second.shows("#notices", "novel.jsonl was removed in another tab");
  await second.button("Your runs").waitFor({ state: "detached" });
  assert.doesNotMatch(await second.text("main"), new RegExp(SECRET));
  assert.deepEqual(await placesWith(second, SECRET), []);
});

test("a correction in a second tab adds to the first tab's names and training", async (t) => {
  const first = await open(t, { files: tinySite() });
  assert.equal(await first.run(), "done");
  await first.stored();
  const second = await first.tab();
  await second.page.waitForSelector("main[data-phase=done]");
  await first.rename(0, "first name");
  assert.equal(await first.run("Train on"), "done");

  await second.shows("#moment", "After epoch 5");
  await second.rename(1, "second name");
  await first.shows("#clusters", "second name");
  for (const tab of [first, second]) {
    await tab.reload();
    await tab.shows("#clusters", /first name.*second name/s);
    assert.deepEqual([await tab.text("#moment"), (await listed(tab)).length], ["After epoch 5", 1]);
  }
});

test("a correction in one tab while another trains the run keeps both versions", async (t) => {
  const files = tinySite();
  const first = await open(t, { files });
  assert.equal(await first.run(), "done");
  await first.rename(0, "first name");
  await first.reload();
  const second = await first.tab();
  await second.shows("#clusters", "first name");

  // The first tab's training waits for its worker until the second tab has stored its correction.
  const asked = new Promise((resolve) => (files["relscope-worker.js"] = resolve));
  const trained = first.run("Train on");
  const response = await asked;
  await second.rename(1, "second name");
  await second.stored();
  delete files["relscope-worker.js"];
  response.writeHead(302, { location: "relscope-worker.js?again" }).end();
  assert.equal(await trained, "done");
  await first.shows("#notices", /Another tab changed Live run 1.*Both are kept: this tab's is now Live run 2/);
  await first.page.waitForURL((url) => url.hash.match(/run=([^&]+)/)[1] !== second.page.url().match(/run=([^&]+)/)[1]);

  for (const [tab, names, moment] of [[first, ["first name"], "After epoch 5"], [second, ["first name", "second name"], "After epoch 2"]]) {
    await tab.reload();
    await tab.shows("#clusters", "first name");
    assert.deepEqual([await tab.page.locator("#clusters .cluster:not(.suggested)").allInnerTexts(), await tab.text("#moment")], [names, moment]);
  }
});

test("a tab that has missed another's correction of the recording does not write over it", async (t) => {
  const first = await open(t, { files: tinySite() });
  const second = await first.tab();
  await first.page.evaluate(() => void (BroadcastChannel.prototype.postMessage = () => {}));
  await first.rename(0, "first name");
  await first.stored();
  await second.rename(1, "second name");
  await second.shows("#notices", "Both are kept");
  await second.reload();
  await openRun(second, "Corrected recording 1");
  await second.shows("#clusters", "first name");
  await openRun(second, "Corrected recording 2");
  await second.shows("#clusters", "second name");
});

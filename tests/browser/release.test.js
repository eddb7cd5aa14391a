// What the first release stored in a browser opens whole. See tests/fixtures/version-1/README.md.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { BASE, open } from "./harness.js";
import { tinySite } from "./sites.js";

const fixture = (path) => readFileSync(new URL(`../fixtures/version-1/browser/${path}`, import.meta.url));

/** Opens the site in a browser that has the records of one of the fixture's visits. */
async function returnAfter(t, visit, { link = "", before = () => {} } = {}) {
  const blank = await open(t, { files: { ...tinySite(), "blank.html": "<!doctype html>" }, path: "blank.html", waits: false });
  const records = Object.entries(JSON.parse(fixture(`${visit}.json`))).map(([key, { json, files }]) => {
    return { key, json, files: Object.entries(files).map(([name, path]) => [name, fixture(path).toString("base64")]) };
  });
  await blank.page.evaluate(async ([name, records]) => {
    const request = indexedDB.open(name, 1);
    request.onupgradeneeded = () => request.result.createObjectStore("work");
    await new Promise((done) => (request.onsuccess = done));
    const transaction = request.result.transaction("work", "readwrite");
    for (const { key, json, files } of records) {
      const blobs = files.map(([name, base64]) => [name, new Blob([Uint8Array.fromBase64(base64)])]);
      transaction.objectStore("work").put({ json, files: blobs }, key);
    }
    await new Promise((done) => (transaction.oncomplete = done));
  }, [`relscope ${BASE}`, records]);
  await before(blank);
  return blank.tab(link);
}

async function assertAllOpen(tab, rows) {
  for (const [row, name] of rows) {
    await tab.button("Your runs").click();
    assert.equal(await tab.page.locator("#runs li").count(), 3);
    await tab.page.locator("#runs li", { hasText: row }).getByText("Open", { exact: true }).click();
    await tab.shows("#clusters", name);
  }
}

test("the release's live run, file, corrected recording and uploads all open, and the run trains on", async (t) => {
  const tab = await returnAfter(t, "finished");
  await tab.shows("#clusters", "live name");
  assert.match(await tab.text("#corrections"), /1 name, 1 merge, 1 pin/);
  await tab.button("Share").click();
  for (const [name, path] of [["run.json", "live.run.json"], ["weights.safetensors", "live.weights.safetensors"]]) {
    assert.ok((await tab.save(name)).equals(fixture(path)), name);
  }
  await tab.button("Your data").click();
  assert.match(await tab.text("#panel"), /novel\.jsonl: 16 instances to sort.*known\.jsonl: 16 instances of known relations/s);

  await tab.reload();
  await assertAllOpen(tab, [[/Corrected recording.*1 name/, "recording name"], [/Opened file.*mine\.json.*1 name/, "file name"], [/Live run.*Your sentences.*2 epochs/, "live name"]]);
  assert.equal(await tab.run("Train on"), "done");
  assert.equal(await tab.text("#moment"), "After epoch 5");
  await tab.shows("#clusters", "live name");
  assert.equal(await tab.run(), "done");
});

test("the release's addresses lead to the work that they led to", async (t) => {
  const tab = await returnAfter(t, "finished", { link: "#version=1&data=tiny&encoder=tiny&seed=0" });
  await tab.shows("#clusters", "recording name");
  for (const show of ["file", "live"]) {
    await (await tab.tab(`#version=1&data=own&encoder=tiny&seed=0&show=${show}`)).shows("#clusters", `${show} name`);
  }
});

test("the release's work opens where it is if the storage is too full to move it", async (t) => {
  const refuseWrites = () => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("The quota is exceeded.", "QuotaExceededError");
    };
  };
  const before = ({ context }) => context.addInitScript(refuseWrites);
  const tab = await returnAfter(t, "finished", { before });
  await assertAllOpen(tab, [["Opened file", "file name"], ["Corrected recording", "recording name"], ["Live run", "live name"]]);
  await tab.page.waitForURL(/&run=live(&|$)/);
});

test("a run that the release left unfinished goes on from its last epoch", async (t) => {
  const tab = await returnAfter(t, "unfinished");
  assert.equal(await tab.run("Go on from the last epoch"), "done");
  assert.deepEqual((await tab.events("step")).map(({ epoch }) => epoch), [2]);
});

// Plain text on the page: from a file to a graph, its check, and its exports. The sentences are model-written fiction.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import test from "node:test";
import { fileURLToPath } from "node:url";
import Graph from "graphology";
import { parse } from "graphology-graphml";
import { LONG, open } from "./harness.js";
import { relscope } from "./sites.js";

const PROSE = fileURLToPath(new URL("../fixtures/prose.txt", import.meta.url));

/** The triples of a GraphML file, as graphology reads them. */
function triples(graphml) {
  const graph = parse(Graph, String(graphml));
  return graph.mapEdges((_edge, { relation, checked }, _head, _tail, head, tail) => `${head.label} | ${relation} | ${tail.label} | ${checked}`);
}

test("plain text becomes a graph, which is checked on request", async (t) => {
  const { page, button, field, text, shows, run, save, fetched, reload, context } = await open(t, { link: "#panel=data" });
  await field("Choose files").setInputFiles(PROSE);
  await shows("#preview", /plain text.*That downloads \d\d MB/);
  await button("Find entities").click();
  await shows("#preview", "pairs of those look related", LONG);
  const pairs = relscope("convert", PROSE).trim().split("\n").map(JSON.parse);
  assert.match(await text("#preview"), new RegExp(`${pairs.length} instances`));
  assert.deepEqual(await page.locator("#preview .head").allInnerTexts(), pairs.slice(0, 4).map(({ head }) => head.text));

  await button("Use these sentences").click();
  assert.equal(await run(), "done");
  const birth = page.locator("#graph .edge.unchecked text", { hasText: "place of birth" });
  await birth.click();
  assert.match(await text("#selection"), /Zoë Marsh was born in São Paulo/);
  assert.equal(fetched(/checker/), 0);

  await button("Check them").click();
  await page.locator("#check").waitFor({ state: "detached", ...LONG });
  await page.locator("#graph .edge:not(.unchecked)").first().waitFor(LONG);
  await field("Head, everywhere").fill("<b>Zoë</b>");
  await field("Head, everywhere").press("Enter");
  await reload();
  await shows("#graph", "<b>Zoë</b>");
  assert.equal(await page.locator("#graph .edge.unchecked, #graph b").count(), 0);

  await button("Share").click();
  assert.ok(triples(await save("graph.graphml")).includes("<b>Zoë</b> | place of birth | São Paulo | true"));

  const report = await context.newPage();
  await report.setContent(String(await save("report.html")));
  await report.getByLabel("Search the instances").fill("são paulo");
  const found = await report.locator(".members p:visible").allInnerTexts();
  assert.deepEqual([...new Set(found)], [readFileSync(PROSE, "utf8").split("\n")[0]]);
});

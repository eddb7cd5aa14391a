// Serves the built site on loopback under a sub-path, and opens it in Chromium.
// `cargo xtask test browser` builds the site and sets the variables that are read here.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const { RELSCOPE_SITE: SITE, RELSCOPE_BINARY: BINARY, CHROMIUM } = process.env;
const BASE = "/some/path/";
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".wasm": "application/wasm", ".svg": "image/svg+xml" };

export const TINY_ENCODER = fileURLToPath(new URL("../fixtures/tiny-encoder", import.meta.url));
export const TINY_SETTINGS = { clusters: "4", batch_size: "16", pretrain_epochs: "1", epochs: "2" };

export const builtManifest = () => JSON.parse(readFileSync(join(SITE, "assets/manifest.json"), "utf8"));
export const relscope = (args, options) => execFileSync(BINARY, args, { encoding: "utf8", stdio: "pipe", ...options });

/** Files that replace the site's model and data with the tiny encoder and 16 + 16 demo sentences. */
export function tinySite(edit = (record) => record) {
  const files = {};
  const asset = (name, content) => {
    const bytes = (files[`assets/${name}`] = Buffer.from(content));
    return { path: `assets/${name}`, bytes: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") };
  };
  const [config, tokenizer, weights] = ["config.json", "tokenizer.json", "model.safetensors"].map((name) => asset(name, readFileSync(join(TINY_ENCODER, name))));
  const [known, novel] = [["known", 30], ["novel", 33]].map(([part, step]) => {
    const lines = relscope(["convert", `demo:${part}`]).trim().split("\n").filter((_, index) => index % step === 0);
    return asset(`${part}.jsonl`, lines.map((line) => JSON.stringify(edit(JSON.parse(line)))).join("\n"));
  });
  files["assets/manifest.json"] = JSON.stringify({
    version: 2,
    encoder: { name: "tiny", layer: 2, config, tokenizer, weights, start: null },
    samples: [{ name: "tiny", title: "Tiny", credit: "Fiction.", known, novel, label_names: {}, settings: TINY_SETTINGS }],
  });
  return files;
}

/**
 * Opens the page. `files` replace the site's own, and null removes one. With `webgpu`, Chromium
 * offers its software adapter; without, it has none. All of it is closed when test `t` ends.
 */
export async function open(t, { files = {}, link = "", webgpu = false } = {}) {
  const requests = [];
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url, "http://localhost");
    const name = pathname.slice(BASE.length) || "index.html";
    requests.push(name);
    const built = () => (existsSync(join(SITE, name)) ? readFileSync(join(SITE, name)) : null);
    const body = !pathname.startsWith(BASE) ? null : name in files ? files[name] : built();
    response.writeHead(body === null ? 404 : 200, { "content-type": TYPES[extname(name)] ?? "application/octet-stream" }).end(body);
  });
  await new Promise((listening) => server.listen(0, "127.0.0.1", listening));
  const args = webgpu ? ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"] : ["--disable-gpu"];
  const browser = await chromium.launch({ executablePath: CHROMIUM, args });
  t.after(async () => {
    await browser.close();
    server.close();
  });

  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.addInitScript(() => {
    // Keeps the phases that the page showed, and what its last worker reported.
    window.phases = new Set();
    new MutationObserver(() => window.phases.add(document.querySelector("main")?.dataset.phase)).observe(document, { subtree: true, attributeFilter: ["data-phase"] });
    window.Worker = class extends Worker {
      constructor(...args) {
        super(...args);
        window.events = [];
        this.addEventListener("message", ({ data }) => data.event && window.events.push(data.event));
      }
    };
  });
  await page.goto(`http://127.0.0.1:${server.address().port}${BASE}${link}`);

  const state = (name) => page.locator("main").getAttribute(`data-${name}`);
  const button = (name) => page.getByRole("button", { name, exact: true });
  return {
    page,
    requests,
    errors,
    state,
    button,
    events: (kind) => page.evaluate((kind) => window.events.map((event) => event[kind]).filter(Boolean), kind),
    /** Clicks Run and waits for the end. Returns "done", or the message of a failure. */
    async run() {
      await button("Run").click();
      await page.waitForSelector("main:is([data-phase=done], [data-phase=failed])", { timeout: 900_000 });
      return (await state("phase")) === "done" ? "done" : page.getByRole("alert").innerText();
    },
    /** Saves a picture beside the site, for people to look at. */
    screenshot(name) {
      mkdirSync(join(SITE, "../screenshots"), { recursive: true });
      return page.screenshot({ path: join(SITE, "../screenshots", `${name}.png`), fullPage: true });
    },
  };
}

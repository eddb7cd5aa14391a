// The built site, the command line, and a tiny site for tests that train.
// `cargo xtask test browser` builds the first two and sets the variables that are read here.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const SITE = process.env.RELSCOPE_SITE;
export const TINY_ENCODER = fileURLToPath(new URL("../fixtures/tiny-encoder", import.meta.url));
export const TINY_SETTINGS = { clusters: "4", batch_size: "16", pretrain_epochs: "1", epochs: "2" };

/** A folder that lasts as long as this file's tests. */
export const SCRATCH = mkdtempSync(join(tmpdir(), "relscope-"));
process.on("exit", () => rmSync(SCRATCH, { recursive: true }));

export const built = (path) => JSON.parse(readFileSync(join(SITE, path), "utf8"));
export const MANIFEST = built("assets/manifest.json");
/** The run that the page opens on. */
export const recording = (sample = MANIFEST.samples[0]) => built(sample.recording.path);
export const eventsOf = (run, kind) => run.events.map((event) => event[kind]).filter(Boolean);

export const relscope = (...args) =>
  execFileSync(process.env.RELSCOPE_BINARY, args, { cwd: SCRATCH, encoding: "utf8", stdio: "pipe", env: { ...process.env, RELSCOPE_CACHE: SCRATCH, RELSCOPE_ENTAILMENT_MODEL: "none" } });

/** Runs the command line with the tiny encoder on 16 + 16 demo sentences, and returns the run's folder. Its start is the page's. */
export function tinyRun(out, settings = {}) {
  for (const [part, step] of [["known", 30], ["novel", 33]]) {
    const lines = relscope("convert", `demo:${part}`).trim().split("\n");
    writeFileSync(join(SCRATCH, `${part}.jsonl`), lines.filter((_, index) => index % step === 0).join("\n"));
  }
  const flags = Object.entries({ ...TINY_SETTINGS, ...settings }).flatMap((pair) => ["--set", pair.join("=")]);
  relscope("discover", "novel.jsonl", "--known", "known.jsonl", "--encoder", TINY_ENCODER, "--start", "hub", "--device", "cpu", "--out", out, ...flags);
  return join(SCRATCH, out);
}

let tiny;

/** Files that replace the site's models and data with that run's. */
export function tinySite() {
  if (tiny) return { ...tiny };
  const [files, run] = [{}, tinyRun("recorded", { explain: true })];
  const asset = (folder, name) => {
    const bytes = (files[`assets/${name}`] = readFileSync(join(folder, name)));
    return { path: `assets/${name}`, bytes: bytes.length, sha256: createHash("sha256").update(bytes).digest("hex") };
  };
  const [config, tokenizer, weights] = ["config.json", "tokenizer.json", "model.safetensors"].map((name) => asset(TINY_ENCODER, name));
  const model = { name: TINY_ENCODER, config, tokenizer, weights: [weights] };
  const amount = { instances: 16, characters: 1200 };
  const sample = {
    ...{ name: "tiny", title: "Tiny", credit: "Fiction.", amounts: [amount, amount], label_names: {}, settings: TINY_SETTINGS, tracks: {} },
    ...{ known: asset(SCRATCH, "known.jsonl"), novel: asset(SCRATCH, "novel.jsonl") },
    ...{ recording: asset(run, "run.json"), weights: asset(run, "weights.safetensors") },
  };
  const encoders = [{ key: "tiny", title: "Tiny", model, layer: 2, width: 32, block: weights, shipped: null }];
  tiny = { ...files, "assets/manifest.json": JSON.stringify({ version: MANIFEST.version, encoders, tagger: null, samples: [sample] }) };
  return tinySite();
}

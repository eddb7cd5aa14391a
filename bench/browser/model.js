// Downloads the peer's model once.

import { execFileSync } from "node:child_process";
import { existsSync, renameSync } from "node:fs";
import { join } from "node:path";

export const MODEL = "Xenova/all-MiniLM-L6-v2";
const FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "onnx/model.onnx"];

/**
 * Fetches what `folder` lacks. It uses curl, because Node's own fetch ignores proxy variables.
 * @param {string} folder
 * @returns {void}
 */
export function downloadModel(folder) {
  const hub = (process.env.HF_ENDPOINT || "https://huggingface.co").replace(/\/$/, "");
  for (const name of FILES) {
    const path = join(folder, MODEL, name);
    if (existsSync(path)) continue;
    console.error(`Downloading ${MODEL}/${name}`);
    const options = ["--fail", "--silent", "--show-error", "--location", "--retry", "3", "--create-dirs"];
    execFileSync("curl", [...options, "--output", `${path}.part`, `${hub}/${MODEL}/resolve/main/${name}`], { stdio: "pipe" });
    renameSync(`${path}.part`, path);
  }
}

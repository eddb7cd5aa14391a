//! The FewRel score with the encoder as the hub has it, and as the playground downloads it.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

use super::{Bench, json, table::Target};

const MINILM: &str = "sentence-transformers/all-MiniLM-L6-v2";
const SEEDS: usize = 3;
const MAX_CHANGE: f64 = 0.005;

pub fn run(bench: &Bench<'_>) -> Result<()> {
    let [packed, store, out] = ["packed", "store", "run"].map(|name| bench.scratch.path().join(name));
    json::<Value>(bench.relscope_bench(MINILM, "cpu", bench.threads).arg("pack").arg(&packed))?;
    let score = |encoder: &Path, seed: usize| {
        let flags = format!("--known-per-relation 70 --pool-per-relation 150 --seed {seed}");
        let result: Value = json(&mut bench.discover(encoder, &store, &out, &flags)?)?;
        result["average"].as_f64().context("the run has no score")
    };
    let pairs = (0..SEEDS).map(|seed| Ok([score(MINILM.as_ref(), seed)?, score(&packed, seed)?]));
    let pairs = pairs.collect::<Result<Vec<_>>>()?;

    println!("\nRounding: MiniLM's average score on FewRel at medium scale.\n");
    println!("| seed | the hub's weights | as downloaded | change |\n|---|---|---|---|");
    for (seed, [exact, rounded]) in pairs.iter().enumerate() {
        println!("| {seed} | {exact:.4} | {rounded:.4} | {:+.4} |", rounded - exact);
    }
    let [exact, rounded] = [0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum::<f64>() / SEEDS as f64);
    let verdict = Target::AtMost(MAX_CHANGE).text((rounded - exact).abs(), "");
    println!("| mean | {exact:.4} | {rounded:.4} | {:+.4} ({verdict}) |", rounded - exact);
    Ok(())
}

//! The optimised site: what it downloads, and its speed in Chromium.

use std::{fs, io::Write, path::Path};

use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Bench, json,
    table::{Rounds, Table, Target},
};
use crate::{
    setup,
    site::{Program, Purpose, Site},
};

/// transformers.js runs all of MiniLM's blocks.
const PEER_BLOCKS: f64 = 6.0;

/// What `bench/browser/measure.js` prints.
#[derive(Deserialize)]
struct Measured {
    browser: String,
    peer: String,
    peer_threads: usize,
    /// As the page words it.
    device: String,
    sample: String,
    sentences: usize,
    rounds: Vec<BrowserRound>,
}

#[derive(Deserialize)]
struct BrowserRound {
    first_points: f64,
    done: f64,
    encoding: f64,
    peer_encoding: f64,
    stop: f64,
    /// In milliseconds.
    longest_task: f64,
    /// In frames a second.
    small_map: f64,
    large_map: f64,
}

pub fn run(bench: &mut Bench<'_>) -> Result<()> {
    let site = bench.scratch.path().join("site");
    Site::new(bench.shell, site.clone(), Purpose::Publishing).build(true)?;
    let manifest: Value = serde_json::from_slice(&fs::read(site.join("assets/manifest.json"))?)?;
    let encoder = &manifest["encoders"][0];
    let measured = bench.peer("The timing in Chromium", |Bench { shell, options, .. }| {
        let chromium = setup::chromium(shell)?;
        let folder = setup::transformers_js(shell)?;
        let mut command =
            shell.command(&format!("node measure.js --rounds {} --device {}", options.rounds, options.device));
        command
            .arg("--site")
            .arg(&site)
            .arg("--chromium")
            .arg(chromium)
            .arg("--models")
            .arg(shell.tool("bench-models"));
        json::<Measured>(command.current_dir(folder))
    });

    let table = match measured {
        Some(measured) => show(&measured, encoder["layer"].as_f64().context("the manifest names no layer")?),
        None => Table::start("The site."),
    };
    for (title, program) in [("the CPU worker", Program::CpuWorker), ("the GPU worker", Program::GpuWorker)] {
        let mut bytes = 0.0;
        for file in [format!("{}_bg.wasm", program.name()), format!("{}.js", program.name()), "worker-loader.js".into()]
        {
            bytes += gzipped(&site.join(file))?;
        }
        table.single(&format!("{title}, gzipped"), bytes / 1e6, " MB", Target::AtMost(4.0));
    }
    let model = &encoder["model"];
    let weights = model["weights"].as_array().into_iter().flatten();
    let assets = [&model["config"], &model["tokenizer"], &encoder["shipped"]].into_iter().chain(weights);
    let bytes = assets.filter_map(|asset| asset["bytes"].as_f64());
    table.single("the encoder, with the shipped block", bytes.sum::<f64>() / 1e6, " MB", Target::AtMost(30.0));
    Ok(())
}

fn show(Measured { browser, peer, peer_threads, device, sample, sentences, rounds }: &Measured, layer: f64) -> Table {
    let table = Table::start(&format!(
        "The site's {sample} sample in {browser} with its files cached, beside {peer} on {peer_threads} thread(s). {device}"
    ));
    let [ours, theirs] = [Rounds::of(rounds, |round| round.encoding), Rounds::of(rounds, |round| round.peer_encoding)];
    table.race(&format!("encoding {sentences} sentences"), &ours, "transformers.js", &theirs, Target::AtLeast(1.0));
    // Our trained block computes only a few rows, so our time is divided by the number of frozen blocks.
    let ours = Rounds::of(rounds, |round| round.encoding / (layer - 1.0));
    let theirs = Rounds::of(rounds, |round| round.peer_encoding / PEER_BLOCKS);
    table.race("the same for each whole block", &ours, "transformers.js", &theirs, Target::None);
    table.figure(
        "from Run to the first points",
        &Rounds::of(rounds, |round| round.first_points),
        " s",
        Target::AtMost(5.0),
    );
    table.figure("from Run to done", &Rounds::of(rounds, |round| round.done), " s", Target::AtMost(60.0));
    let longest = Rounds::of(rounds, |round| round.longest_task);
    table.figure("the page's longest task meanwhile, or 0 if below 50", &longest, " ms", Target::AtMost(100.0));
    table.figure("from Stop to an idle page", &Rounds::of(rounds, |round| round.stop), " s", Target::AtMost(1.0));
    table.figure(
        "the recording's map in motion",
        &Rounds::of(rounds, |round| round.small_map),
        " frames/s",
        Target::None,
    );
    let large = Rounds::of(rounds, |round| round.large_map);
    table.figure("a map of 10,000 points in motion", &large, " frames/s", Target::AtLeast(30.0));
    table
}

/// The file's size at gzip's default level, which is about what web servers use.
fn gzipped(path: &Path) -> Result<f64> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&fs::read(path).with_context(|| format!("cannot read {path:?}"))?)?;
    Ok(encoder.finish()?.len() as f64)
}

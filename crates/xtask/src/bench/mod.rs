//! The benchmark: relscope and its peers in turn, on one machine. It prints Markdown tables.
//!
//! `crates/probe` is our side of it, and `bench/` holds the peers.

mod browser;
mod census;
mod pytorch;
mod rounding;
mod runs;
mod steps;
mod table;

use std::{
    num::NonZeroUsize,
    path::{Path, PathBuf},
    process::Command,
    thread,
};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, de::DeserializeOwned};
use tempfile::TempDir;

use crate::shell::{self, Shell};

const BERT_BASE: &str = "google-bert/bert-base-uncased";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Part {
    /// Training steps and filling the store, beside PyTorch.
    Steps,
    /// Whole runs at two sizes: time, growth and memory. Includes the steps.
    Runs,
    /// The optimised site's size and speed, beside transformers.js.
    Browser,
    /// Dispatches, shaders, read-backs and memory on any GPU adapter.
    Census,
    /// What the download's rounding does to the FewRel score.
    Rounding,
}

#[derive(Args)]
pub struct Options {
    /// Run only these parts.
    #[arg(value_enum)]
    only: Vec<Part>,
    /// Where to run. `gpu` needs a real one.
    #[arg(long, default_value = "cpu", value_parser = ["cpu", "gpu"])]
    device: String,
    /// CPU threads, for relscope and PyTorch alike. The default is all of them.
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// How often each contestant takes its turn.
    #[arg(long, default_value = "5")]
    rounds: NonZeroUsize,
    /// Run on all of FewRel and a tenth, instead of a tenth and a hundredth.
    #[arg(long)]
    full: bool,
    /// The encoder for the steps and the runs. The targets are for the default.
    #[arg(long, default_value = BERT_BASE)]
    encoder: String,
    /// Do not install or run the peers. This also leaves out the times in the browser.
    #[arg(long)]
    no_peers: bool,
}

/// What the parts share.
struct Bench<'a> {
    shell: &'a mut Shell,
    options: Options,
    threads: usize,
    /// For stores and run folders.
    scratch: TempDir,
}

#[derive(Deserialize)]
struct Device {
    name: String,
    software: bool,
}

pub fn run(shell: &mut Shell, options: Options) -> Result<()> {
    let chosen = if options.only.is_empty() { Part::value_variants().to_vec() } else { options.only.clone() };
    shell::run(&mut shell.command("cargo build --locked --release --workspace --bin relscope --bin relscope-bench"))?;
    let threads = options.threads.map_or_else(thread::available_parallelism, Ok)?.get();
    let scratch = tempfile::tempdir_in(&shell.target)?;
    let mut bench = Bench { shell, options, threads, scratch };

    let device = bench.device(&bench.options.device)?;
    ensure!(
        !device.software,
        "the only GPU here is {}, whose times say nothing about a real one. Use --device cpu: its census runs on that adapter",
        device.name
    );
    println!("{}, {threads} threads, {}.", processor(), device.name);
    println!("A ratio is the median of {} rounds, with their range.", bench.options.rounds);
    if chosen.contains(&Part::Steps) || chosen.contains(&Part::Runs) {
        let usual = steps::run(&mut bench)?;
        if chosen.contains(&Part::Runs) {
            runs::run(&bench, &usual)?;
        }
    }
    if chosen.contains(&Part::Browser) {
        browser::run(&mut bench)?;
    }
    if chosen.contains(&Part::Census) {
        census::run(&bench)?;
    }
    if chosen.contains(&Part::Rounding) {
        rounding::run(&bench)?;
    }
    Ok(())
}

impl Bench<'_> {
    /// One of our optimised programs, with its thread count set.
    fn program(&self, name: &str, threads: usize) -> Command {
        let mut command = self.shell.program(&self.shell.target.join("release").join(name));
        command.env("RAYON_NUM_THREADS", threads.to_string());
        command
    }

    fn probe(&self, encoder: impl AsRef<Path>, device: &str, threads: usize) -> Command {
        let mut command = self.program("relscope-bench", threads);
        command.arg("--encoder").arg(encoder.as_ref()).args(["--device", device]);
        command
    }

    /// `relscope discover fewrel` into `folder`, with its store in `store` and nothing left to download.
    fn discover(&self, encoder: impl AsRef<Path>, store: &Path, folder: &Path, flags: &str) -> Result<Command> {
        let data: PathBuf = json(self.probe(&encoder, "cpu", self.threads).arg("data"))?;
        let mut command = self.program("relscope", self.threads);
        command.args(["discover", "fewrel", "--json", "--overwrite", "--device", &self.options.device]);
        command.args(flags.split_whitespace()).arg("--encoder").arg(encoder.as_ref()).arg("--out").arg(folder);
        command.env("RELSCOPE_CACHE", store).env("RELSCOPE_DATA", data);
        Ok(command)
    }

    fn device(&self, choice: &str) -> Result<Device> {
        json(self.probe(&self.options.encoder, choice, self.threads).arg("device"))
    }

    /// What `start` gives, unless peers are unwanted or it fails. The benchmark goes on without them.
    fn peer<T>(&mut self, name: &str, start: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let outcome = (!self.options.no_peers).then(|| start(self))?;
        outcome.inspect_err(|error| println!("\n{name} is left out: {error:#}")).ok()
    }
}

/// Runs a command that prints one JSON value.
fn json<T: DeserializeOwned>(command: &mut Command) -> Result<T> {
    serde_json::from_slice(&shell::capture(command)?).context("the answer is not the JSON that was expected")
}

fn processor() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    format!("{} ({})", model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()), std::env::consts::OS)
}

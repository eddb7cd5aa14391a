//! Whole runs of the `relscope` command on FewRel, each from an empty store.

use std::{
    fs,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{
    Bench,
    steps::Steps,
    table::{Rounds, Table, Target},
};

const KNOWN_RELATIONS: usize = 64;
const BATCH: f64 = 128.0;
const PRETRAIN_EPOCHS: usize = 3;
const EPOCHS: usize = 10;

struct TimedRun {
    instances: usize,
    seconds: f64,
    /// The most memory that no file backed, in bytes. Only Linux tells it.
    memory: Option<f64>,
    /// How many batches of each kind of work a peer would need. It is not charged for the whitening.
    counts: Steps,
    average: f64,
}

pub fn run(bench: &Bench<'_>, usual: &[Steps]) -> Result<()> {
    let divisor = if bench.options.full { 1 } else { 10 };
    let small = measure(bench, 10 * divisor)?;
    let large = measure(bench, divisor)?;

    let table =
        Table::start(&format!("Whole runs: {PRETRAIN_EPOCHS} + {EPOCHS} epochs from an empty store, each timed once."));
    let name = |run: &TimedRun| format!("{} instances", run.instances);
    for run in [&small, &large] {
        if usual.is_empty() {
            table.single(&name(run), run.seconds, " s", Target::None);
        } else {
            let Steps { step, joint, label } = run.counts;
            let projected = Rounds::of(usual, |times| step * times.step + joint * times.joint + label * times.label);
            let ours = Rounds(vec![run.seconds; usual.len()]);
            table.race(&name(run), &ours, "usual PyTorch, projected", &projected, Target::AtLeast(10.0));
        }
    }
    // Smaller runs would meet these targets too easily.
    let at_most = |bound| if bench.options.full { Target::AtMost(bound) } else { Target::None };
    table.single("time for ten times the instances", large.seconds / small.seconds, "×", at_most(11.0));
    if let Some(bytes) = large.memory {
        table.single(&format!("memory besides mapped files, {}", name(&large)), bytes / 1e9, " GB", at_most(2.0));
    }
    table.single(&format!("average score, {}", name(&large)), large.average, "", Target::None);
    Ok(())
}

/// A run on FewRel with each of its parts divided by `divisor`.
fn measure(bench: &Bench<'_>, divisor: usize) -> Result<TimedRun> {
    let known = 700 / divisor;
    let pool = 600 / divisor;
    let test = 1600 / divisor;
    let mut flags = format!("--pretrain-epochs {PRETRAIN_EPOCHS} --epochs {EPOCHS}");
    if divisor > 1 {
        flags += &format!(" --known-per-relation {known} --pool-per-relation {pool} --set test_size={test}");
    }
    let folder = tempfile::tempdir_in(bench.scratch.path())?;
    let out = folder.path().join("run");
    let mut command = bench.discover(&bench.options.encoder, folder.path(), &out, &flags)?;

    let start = Instant::now();
    let mut memory = None;
    let mut process = command.stdout(Stdio::null()).spawn().context("cannot start relscope")?;
    let status = loop {
        if let Some(status) = process.try_wait()? {
            break status;
        }
        memory = memory.max(anonymous_kibibytes(process.id()));
        thread::sleep(Duration::from_millis(20));
    };
    let seconds = start.elapsed().as_secs_f64();
    ensure!(status.success(), "the run failed ({status})");

    let read = |name| anyhow::Ok(serde_json::from_slice::<Value>(&fs::read(out.join(name))?)?);
    let file = read("run.json")?;
    let metrics = read("metrics.json")?;
    let sentences = file["sentences"].as_array().context("the run file has no sentences")?;
    let known = KNOWN_RELATIONS * known;
    let novel = sentences.len();
    let pool = sentences.iter().filter(|sentence| sentence["held_out"] == false).count();
    let [step, joint, label] =
        [PRETRAIN_EPOCHS * known, EPOCHS * pool, (EPOCHS + 1) * novel].map(|instances| instances as f64 / BATCH);
    let average = metrics["average"].as_f64().context("the run has no score")?;
    let memory = memory.map(|kibibytes| kibibytes as f64 * 1024.0);
    Ok(TimedRun { instances: known + novel, seconds, memory, counts: Steps { step, joint, label }, average })
}

fn anonymous_kibibytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?.parse().ok()
}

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
    table::{Series, Table, Target},
};

const BATCH: f64 = 128.0;

struct Run {
    instances: usize,
    seconds: f64,
    /// The most memory that no file backed, in bytes. Only Linux tells it.
    memory: Option<f64>,
    /// How many steps of each kind it took, and how many batches of novel instances it labelled.
    counts: Steps,
    average: f64,
}

pub fn run(bench: &Bench<'_>, usual: &[Steps]) -> Result<()> {
    let divisor = if bench.options.full { 1 } else { 10 };
    let (small, large) = (measure(bench, 10 * divisor)?, measure(bench, divisor)?);

    let table = Table::start("Whole runs: 3 + 10 epochs from an empty store, each timed once.");
    let name = |run: &Run| format!("{} instances", run.instances);
    for run in [&small, &large] {
        if usual.is_empty() {
            table.single(&name(run), run.seconds, " s", Target::None);
        } else {
            let Steps { step, joint, label } = run.counts;
            let projected = Series::of(usual, |times| step * times.step + joint * times.joint + label * times.label);
            let ours = Series(vec![run.seconds; usual.len()]);
            table.race(&name(run), &ours, "usual PyTorch, projected", &projected, Target::AtLeast(10.0));
        }
    }
    table.single("time for ten times the instances", large.seconds / small.seconds, "×", Target::AtMost(11.0));
    if let Some(bytes) = large.memory {
        let target = if bench.options.full { Target::AtMost(2.0) } else { Target::None };
        table.single(&format!("memory besides mapped files, {}", name(&large)), bytes / 1e9, " GB", target);
    }
    table.single(&format!("average score, {}", name(&large)), large.average, "", Target::None);
    Ok(())
}

/// A run on FewRel with each of its parts divided by `divisor`.
fn measure(bench: &Bench<'_>, divisor: usize) -> Result<Run> {
    let (known, pool, test) = (700 / divisor, 600 / divisor, 1600 / divisor);
    let mut flags = "--pretrain-epochs 3 --epochs 10".to_owned();
    if divisor > 1 {
        flags += &format!(" --known-per-relation {known} --pool-per-relation {pool} --set test_size={test}");
    }
    let folder = tempfile::tempdir_in(bench.scratch.path())?;
    let out = folder.path().join("run");
    let mut command = bench.discover(&bench.options.encoder, folder.path(), &out, &flags);

    let (start, mut memory) = (Instant::now(), None);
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
    let (file, metrics) = (read("run.json")?, read("metrics.json")?);
    let list = |key: &str| file[key].as_array().map_or(&[][..], Vec::as_slice);
    let count = |has: fn(&Value) -> bool| list("events").iter().filter(|event| has(event)).count() as f64;
    let (novel, joint) = (list("sentences").len(), count(|event| event["step"]["consistency"].is_array()));
    let counts = Steps {
        step: count(|event| event["step"].is_object()) - joint,
        joint,
        label: count(|event| event["labelled"].is_object()) * novel as f64 / BATCH,
    };
    let average = metrics["average"].as_f64().context("the run has no score")?;
    let memory = memory.map(|kibibytes| kibibytes as f64 * 1024.0);
    Ok(Run { instances: 64 * known + novel, seconds, memory, counts, average })
}

fn anonymous_kibibytes(process: u32) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status.lines().find_map(|line| line.strip_prefix("RssAnon:"))?.split_whitespace().next()?.parse().ok()
}

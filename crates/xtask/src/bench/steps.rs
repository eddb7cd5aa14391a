//! Single pieces of work on two batches of 128.

use std::fs;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Bench, json,
    pytorch::PyTorch,
    table::{Series, Table, Target, number},
};

/// In the product that both sides time for their bare rate.
const MATMUL_FLOP: f64 = 2.0 * 512.0 * 768.0 * 3072.0;

/// As many as the probe takes the mean of, after one that warms up.
const REPEATS: usize = 5;

/// The seconds that a contestant takes on one batch.
#[derive(Clone, Copy, Deserialize)]
pub struct Steps {
    pub step: f64,
    pub joint: f64,
    pub label: f64,
}

/// One turn of ours, or of tuned PyTorch's.
#[derive(Deserialize)]
struct Turn {
    #[serde(flatten)]
    steps: Steps,
    fill: f64,
    matmul: f64,
    vectors: Vec<Vec<f64>>,
}

/// Prints its table, and returns usual PyTorch's rounds, if it ran.
pub fn run(bench: &mut Bench<'_>) -> Result<Vec<Steps>> {
    let probe = |bench: &Bench<'_>, threads| bench.probe(&bench.options.encoder, &bench.options.device, threads);
    let workload: Value = json(probe(bench, bench.threads).arg("workload"))?;
    let path = bench.scratch.path().join("workload.json");
    fs::write(&path, workload.to_string())?;
    let mut pytorch = bench.peer("PyTorch", |bench| PyTorch::start(bench, &path));

    let ours_on = |threads| json::<Turn>(probe(bench, threads).arg("round"));
    let scales = bench.options.device == "cpu" && bench.threads > 1;
    let (mut ours, mut on_one, mut on_two, mut tuned, mut usual) = (vec![], vec![], vec![], vec![], vec![]);
    for round in 0..bench.options.rounds.get() {
        if scales {
            on_one.push(ours_on(1)?);
            if bench.threads > 2 {
                on_two.push(ours_on(2)?);
            }
        }
        ours.push(ours_on(bench.threads)?);
        let Some(pytorch) = &mut pytorch else { continue };
        if round == 0 {
            for peer in ["usual", "tuned"] {
                pytorch.check(peer, &ours[0].vectors)?;
                // These only warm up.
                pytorch.seconds(peer, "joint")?;
            }
            pytorch.seconds("tuned", "fill")?;
        }
        steps(pytorch, "tuned", 1)?;
        let steps = steps(pytorch, "tuned", REPEATS)?;
        let (fill, matmul) = (pytorch.seconds("tuned", "fill")?, pytorch.seconds("tuned", "matmul")?);
        tuned.push(Turn { steps, fill, matmul, vectors: Vec::new() });
        usual.push(self::steps(pytorch, "usual", 1)?);
    }

    let beside = pytorch.map(|pytorch| format!(", beside {}", pytorch.name)).unwrap_or_default();
    let table = Table::start(&format!("Steps: {}{beside}.", bench.options.encoder));
    show(&table, &ours, &tuned, &usual);
    // On a GPU the bare product's time is mostly its read-back.
    if bench.options.device == "cpu" {
        let fill_flop = workload["fill_flop"].as_f64().context("the workload does not count its arithmetic")?;
        let ((work, seconds), against) = (WORKS[3], "its products at Burn's bare rate");
        let bare = Series::of(&ours, |turn| turn.matmul * fill_flop / MATMUL_FLOP);
        table.race(work, &Series::of(&ours, seconds), against, &bare, Target::AtLeast(0.85));
    }
    if scales {
        let on_two = if on_two.is_empty() { &ours } else { &on_two };
        for (work, seconds) in [WORKS[0], WORKS[1], WORKS[3]] {
            let [two, one] = [on_two, &on_one].map(|turns| Series::of(turns, seconds));
            table.race(&format!("{work}, two threads"), &two, "one thread", &one, Target::AtLeast(1.7));
        }
    }
    for (name, turns) in [("Burn's", &ours), ("PyTorch's", &tuned)].into_iter().filter(|(_, turns)| !turns.is_empty()) {
        let rate = Series::of(turns, |turn| MATMUL_FLOP / turn.matmul / 1e9).median();
        println!("\n{name} bare product ran at {} GFLOP/s.", number(rate));
    }
    Ok(usual)
}

/// A kind of work, and how to find its time.
type Work = (&'static str, fn(&Turn) -> f64);

const WORKS: [Work; 4] = [
    ("a pre-training step of 128", |turn| turn.steps.step),
    ("a joint step of 128 + 128", |turn| turn.steps.joint),
    ("the vectors of 128", |turn| turn.steps.label),
    ("filling the store with 256", |turn| turn.fill),
];

/// The mean of `repeats` of each.
fn steps(pytorch: &mut PyTorch, peer: &str, repeats: usize) -> Result<Steps> {
    let mut time = |work| (0..repeats).map(|_| Ok(pytorch.seconds(peer, work)? / repeats as f64)).sum::<Result<f64>>();
    Ok(Steps { step: time("step")?, joint: time("joint")?, label: time("label")? })
}

fn show(table: &Table, ours: &[Turn], tuned: &[Turn], usual: &[Steps]) {
    for (work, seconds) in WORKS {
        let ours = Series::of(ours, seconds);
        if tuned.is_empty() {
            table.figure(work, &ours, " s", Target::None);
        } else {
            table.race(work, &ours, "tuned PyTorch", &Series::of(tuned, seconds), Target::AtLeast(1.0));
        }
    }
    if !usual.is_empty() {
        let (work, seconds) = WORKS[0];
        let theirs = Series::of(usual, |steps| steps.step);
        table.race(work, &Series::of(ours, seconds), "usual PyTorch", &theirs, Target::None);
    }
}

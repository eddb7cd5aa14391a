//! Counts what training asks of a GPU, from the calls that wgpu logs. Unlike times, the counts on a
//! software adapter carry over to a real one.

use std::sync::Mutex;

use anyhow::{Context, Result, anyhow, ensure};
use burn::tensor::Device;
use log::{LevelFilter, Log, Metadata, Record};
use relscope::{
    corpus::{Split, demo},
    run::{Clusters, Event, Recipe, Settings},
};
use relscope_learn::{LearnError, Observer};
use relscope_model::MemoryStore;
use serde::Serialize;

use crate::Subject;

/// How much training to watch.
#[derive(Clone, Copy, clap::Args)]
pub struct Plan {
    #[arg(long)]
    batch_size: usize,
    /// Joint steps. Shaders may be compiled and memory reserved in the first half, the warm-up.
    #[arg(long)]
    steps: usize,
    /// Takes every this-many-th sentence of the demo corpus.
    #[arg(long, default_value_t = 1)]
    stride: usize,
}

/// How the log lines of a dispatch, a new shader and a read-back begin.
const CALLS: [&str; 3] = ["ComputePass::dispatch", "Device::create_compute_pipeline", "Buffer::map_async"];
static COUNTS: Mutex<[usize; 3]> = Mutex::new([0; 3]);

#[derive(Debug, Serialize)]
pub struct Census {
    steps: usize,
    warm_up: usize,
    /// The most in one step after the warm-up.
    dispatches: usize,
    read_backs: usize,
    /// In the whole run, the frozen blocks and the device's check included.
    shaders: usize,
    late_shaders: usize,
    /// The most bytes that were live between two steps, during the warm-up and after it.
    in_use: [u64; 2],
    /// The same for the bytes that were reserved on the device.
    reserved: [u64; 2],
}

/// Trains on the demo corpus. `load` must be what starts the GPU, or its first shaders go uncounted.
pub fn take(load: impl FnOnce() -> Result<Subject>, Plan { batch_size, steps, stride }: Plan) -> Result<Census> {
    log::set_logger(&Counter).map_err(|error| anyhow!("{error}"))?;
    log::set_max_level(LevelFilter::Trace);
    let subject = load()?;
    let [known, novel] = [demo::known(), demo::novel()].map(|part| part.instances().step_by(stride).collect());
    let split = Split::new(known, novel, 0, 0)?;
    let mut settings = Settings::of(Recipe::Default);
    (settings.clusters, settings.batch_size) = (Some(Clusters::Count(8)), batch_size);
    (settings.pretrain_epochs, settings.epochs) = (0, steps);
    let mut tally = Tally { device: subject.encoder.device.clone(), before: counts(), steps: Vec::new(), limit: steps };
    subject.discover(&split, &settings, &mut MemoryStore::default(), &mut tally)?;

    let (early, late) = tally.steps.split_at_checked(steps / 2).context("the run ended early")?;
    let most = |call: usize| late.iter().map(|step| step.calls[call]).max().unwrap_or(0);
    let peaks = |bytes: fn(&Step) -> u64| [early, late].map(|steps| steps.iter().map(bytes).max().unwrap_or(0));
    ensure!(most(0) > 0, "wgpu logged no dispatch");
    Ok(Census {
        steps: tally.steps.len(),
        warm_up: early.len(),
        dispatches: most(0),
        read_backs: most(2),
        shaders: counts()[1],
        late_shaders: late.iter().map(|step| step.calls[1]).sum(),
        in_use: peaks(|step| step.in_use),
        reserved: peaks(|step| step.reserved),
    })
}

fn counts() -> [usize; 3] {
    *COUNTS.lock().expect("counting cannot panic")
}

struct Counter;

impl Log for Counter {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("wgpu_core")
    }

    fn log(&self, record: &Record<'_>) {
        if self.enabled(record.metadata()) {
            let line = record.args().to_string();
            if let Some(call) = CALLS.iter().position(|call| line.starts_with(call)) {
                COUNTS.lock().expect("counting cannot panic")[call] += 1;
            }
        }
    }

    fn flush(&self) {}
}

struct Step {
    calls: [usize; 3],
    in_use: u64,
    reserved: u64,
}

/// Notes what happened between each step's event and the event before it.
struct Tally {
    device: Device,
    before: [usize; 3],
    steps: Vec<Step>,
    limit: usize,
}

impl Observer for Tally {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        if matches!(event, Event::Step(_)) {
            let (now, memory) = (counts(), self.device.memory_pool_usage());
            let memory = memory.ok_or_else(|| LearnError::Observer("the device does not report its memory".into()))?;
            let calls = std::array::from_fn(|call| now[call] - self.before[call]);
            self.steps.push(Step { calls, in_use: memory.bytes_in_use, reserved: memory.bytes_reserved });
        }
        self.before = counts();
        if self.steps.len() < self.limit { Ok(()) } else { Err(LearnError::Stopped) }
    }
}

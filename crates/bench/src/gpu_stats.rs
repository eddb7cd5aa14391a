//! Counts what training asks of a GPU, and watches its memory.

use anyhow::{Context, Result, anyhow, ensure};
use burn::tensor::Device;
use relscope::{corpus::demo, run::Event};
use relscope_config::{Clusters, Recipe};
use relscope_learn::{LearnError, Observer};
use relscope_model::{
    MemoryCache,
    device::calls::{self, Calls},
};
use relscope_run::Split;
use serde::Serialize;

use crate::Fixture;

/// How much training to watch.
#[derive(Clone, Copy, clap::Args)]
pub struct GpuStatsOptions {
    /// The number of known instances in a step, and of novel ones.
    #[arg(long)]
    batch_size: usize,
    /// The number of joint steps. The first half is the warm-up, in which shaders may be compiled and memory reserved.
    #[arg(long)]
    steps: usize,
    /// Takes one of every so many sentences of the demo corpus.
    #[arg(long, default_value_t = 1)]
    stride: usize,
}

#[derive(Debug, Serialize)]
pub struct GpuStats {
    steps: usize,
    /// How many of the steps were the warm-up.
    warm_up: usize,
    /// The most dispatches in one step after the warm-up.
    dispatches: usize,
    /// The most buffers that one step after the warm-up read back.
    read_backs: usize,
    /// The shaders compiled in the whole run, those for the frozen layers and for the device's check included.
    shaders: usize,
    /// The shaders compiled in steps after the warm-up.
    late_shaders: usize,
    /// The most bytes that were live between two steps, during the warm-up and after it.
    in_use: [u64; 2],
    /// The most bytes that were reserved on the device, during the warm-up and after it.
    reserved: [u64; 2],
}

/// Trains on the demo corpus, and counts. `load` must be what starts the GPU, or its first shaders go uncounted.
pub fn measure(load: impl FnOnce() -> Result<Fixture>, options: GpuStatsOptions) -> Result<GpuStats> {
    let GpuStatsOptions { batch_size, steps, stride } = options;
    calls::begin_counting().map_err(|error| anyhow!("{error}"))?;
    let fixture = load()?;
    let known = demo::known().instances().step_by(stride).collect();
    let novel = demo::novel().instances().step_by(stride).collect();
    let split = Split::new(known, novel, 0, 0)?;
    let mut settings = Recipe::Default.settings();
    settings.clusters = Some(Clusters::Count(8));
    settings.training.batch_size = batch_size;
    settings.training.pretrain_epochs = 0;
    settings.training.epochs = steps;
    let device = fixture.encoder.device.clone();
    let mut counter = StepCounter { device, before: calls::counted(), steps: Vec::new(), limit: steps };
    fixture.discover(&split, &settings.check()?, &mut MemoryCache::default(), &mut counter)?;

    let (early, late) = counter.steps.split_at_checked(steps / 2).context("the run ended early")?;
    let most = |count: fn(&Calls) -> usize| late.iter().map(|step| count(&step.calls)).max().unwrap_or(0);
    let peaks = |bytes: fn(&StepUsage) -> u64| [early, late].map(|steps| steps.iter().map(bytes).max().unwrap_or(0));
    let dispatches = most(|calls| calls.dispatches);
    ensure!(dispatches > 0, "wgpu logged no dispatch");
    Ok(GpuStats {
        steps: counter.steps.len(),
        warm_up: early.len(),
        dispatches,
        read_backs: most(|calls| calls.read_backs),
        shaders: calls::counted().shaders,
        late_shaders: late.iter().map(|step| step.calls.shaders).sum(),
        in_use: peaks(|step| step.in_use),
        reserved: peaks(|step| step.reserved),
    })
}

/// The calls that one step made, and the GPU's memory after it, in bytes.
struct StepUsage {
    calls: Calls,
    in_use: u64,
    reserved: u64,
}

/// Records what happened between each step's event and the event before it, and stops the run after `limit` steps.
struct StepCounter {
    device: Device,
    /// The counts at the last event.
    before: Calls,
    steps: Vec<StepUsage>,
    limit: usize,
}

impl Observer for StepCounter {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        if matches!(event, Event::Step(_)) {
            let calls = calls::counted().since(self.before);
            let memory = self.device.memory_pool_usage();
            let memory = memory.ok_or_else(|| LearnError::Observer("the device does not report its memory".into()))?;
            self.steps.push(StepUsage { calls, in_use: memory.bytes_in_use, reserved: memory.bytes_reserved });
        }
        self.before = calls::counted();
        if self.steps.len() < self.limit { Ok(()) } else { Err(LearnError::Stopped) }
    }
}

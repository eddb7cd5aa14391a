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
    calls::begin_counting().map_err(|error| anyhow!("{error}"))?;
    let subject = load()?;
    let [known, novel] = [demo::known(), demo::novel()].map(|part| part.instances().step_by(stride).collect());
    let split = Split::new(known, novel, 0, 0)?;
    let mut settings = Recipe::Default.settings();
    (settings.clusters, settings.training.batch_size) = (Some(Clusters::Count(8)), batch_size);
    (settings.training.pretrain_epochs, settings.training.epochs) = (0, steps);
    let mut tally =
        Tally { device: subject.encoder.device.clone(), before: calls::counted(), steps: Vec::new(), limit: steps };
    subject.discover(&split, &settings.check()?, &mut MemoryCache::default(), &mut tally)?;

    let (early, late) = tally.steps.split_at_checked(steps / 2).context("the run ended early")?;
    let most = |count: fn(&Calls) -> usize| late.iter().map(|step| count(&step.calls)).max().unwrap_or(0);
    let peaks = |bytes: fn(&Step) -> u64| [early, late].map(|steps| steps.iter().map(bytes).max().unwrap_or(0));
    let dispatches = most(|calls| calls.dispatches);
    ensure!(dispatches > 0, "wgpu logged no dispatch");
    Ok(Census {
        steps: tally.steps.len(),
        warm_up: early.len(),
        dispatches,
        read_backs: most(|calls| calls.read_backs),
        shaders: calls::counted().shaders,
        late_shaders: late.iter().map(|step| step.calls.shaders).sum(),
        in_use: peaks(|step| step.in_use),
        reserved: peaks(|step| step.reserved),
    })
}

struct Step {
    calls: Calls,
    in_use: u64,
    reserved: u64,
}

/// Notes what happened between each step's event and the event before it.
struct Tally {
    device: Device,
    before: Calls,
    steps: Vec<Step>,
    limit: usize,
}

impl Observer for Tally {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        if matches!(event, Event::Step(_)) {
            let calls = calls::counted().since(self.before);
            let memory = self.device.memory_pool_usage();
            let memory = memory.ok_or_else(|| LearnError::Observer("the device does not report its memory".into()))?;
            self.steps.push(Step { calls, in_use: memory.bytes_in_use, reserved: memory.bytes_reserved });
        }
        self.before = calls::counted();
        if self.steps.len() < self.limit { Ok(()) } else { Err(LearnError::Stopped) }
    }
}

//! Examines the devices with a short run of the real loop. It needs no file and no network.

use std::{collections::BTreeSet, panic::AssertUnwindSafe};

use futures::FutureExt;
use relscope_config::{Clusters, DeviceChoice, Recipe, VERSION};
use relscope_corpus::{Instance, demo};
use relscope_model::{
    Encoder, MemoryCache,
    device::{self, Device, Selected, calls::Calls},
};
use relscope_run::{
    Event, Split,
    doctor::{Diagnosis, KnownAnswerCheck, StepCost, Timing},
};

use crate::{CachedEncoder, InitialWeights, LearnError, Observer, Task, Trainer, TrainerOptions};

/// How large the timed step is.
#[derive(Clone, Copy)]
struct Size {
    /// The width of the block.
    width: usize,
    /// The number of known instances, and of the pool's.
    batch: usize,
}

/// MiniLM with the default batch, as in the playground.
const REAL_SIZE: Size = Size { width: 384, batch: 128 };
/// A software adapter would take minutes over that. It makes as many dispatches for a small step.
const EMULATED_SIZE: Size = Size { width: 32, batch: 8 };
/// The first step compiles its shaders and the second one Adam's last ones, so the third is measured.
const STEPS: usize = 3;
/// The share by which a GPU's loss may differ from the CPU's.
const TOLERANCE: f32 = 0.01;

/// A clock and a counter, which a browser and a native program each provide in their own way.
pub trait Instruments {
    /// The seconds since some fixed moment.
    fn seconds(&self) -> f64;

    /// What has been asked of the GPU so far.
    fn calls(&self) -> Calls;
}

/// Examines the CPU and, unless `choice` is the CPU, the GPU, even if that is a software adapter.
/// Whatever goes wrong with a device is part of the result.
pub async fn examine(choice: DeviceChoice, instruments: &impl Instruments) -> Result<Diagnosis, LearnError> {
    let gpu = match choice {
        DeviceChoice::Cpu => None,
        DeviceChoice::Auto | DeviceChoice::Gpu => Some(device::select(DeviceChoice::Gpu).await),
    };
    let size = if matches!(&gpu, Some(Ok(gpu)) if gpu.software) { EMULATED_SIZE } else { REAL_SIZE };
    let (on_cpu, _) = time_step(&device::select(DeviceChoice::Cpu).await?, size, instruments).await;
    let expected_loss = on_cpu.loss;
    let mut diagnosis = Diagnosis {
        relscope: VERSION.into(),
        adapters: Vec::new(),
        check: None,
        auto: None,
        step: StepCost { width: size.width, batch_size: size.batch, dispatches: 0, shaders: 0, devices: vec![on_cpu] },
    };
    match gpu {
        None => return Ok(diagnosis),
        Some(Err(error)) => diagnosis.check = Some(KnownAnswerCheck { passed: false, message: error.cause() }),
        Some(Ok(gpu)) => {
            let message = format!("{} gives the CPU's output and gradients", gpu.info.name);
            diagnosis.check = Some(KnownAnswerCheck { passed: true, message });
            let (mut on_gpu, calls) = time_step(&gpu, size, instruments).await;
            if let (Some(loss), Some(expected)) = (on_gpu.loss, expected_loss)
                && (loss - expected).abs() > TOLERANCE * expected
            {
                on_gpu.problem = Some(format!("its loss of {loss} is not the CPU's"));
            }
            diagnosis.step.dispatches = calls.dispatches;
            diagnosis.step.devices.push(on_gpu);
        }
    }
    diagnosis.step.shaders = instruments.calls().shaders;
    diagnosis.adapters = device::adapters().await;
    diagnosis.auto = Some(match device::select(DeviceChoice::Auto).await {
        Ok(selected) => selected.info.to_string(),
        Err(error) => format!("none, since {error}"),
    });
    Ok(diagnosis)
}

/// The last step of a short run on a device, and what that step asked of the GPU.
async fn time_step(selected: &Selected, size: Size, instruments: &impl Instruments) -> (Timing, Calls) {
    let mut stopwatch =
        Stopwatch { instruments, began: (instruments.seconds(), instruments.calls()), steps: Vec::new() };
    let outcome = AssertUnwindSafe(short_run(&selected.device, size, &mut stopwatch)).catch_unwind().await;
    let problem = match outcome {
        Ok(Ok(()) | Err(LearnError::Stopped)) => None,
        Ok(Err(error)) => Some(error.cause()),
        Err(panic) => Some(device::cause_of_panic(&*panic)),
    };
    let step = stopwatch.steps.get(STEPS - 1);
    let timing = Timing {
        device: selected.info.name.clone(),
        gpu: selected.info.gpu,
        seconds: step.map(|step| step.seconds),
        loss: step.map(|step| step.loss),
        problem,
    };
    (timing, step.map(|step| step.calls).unwrap_or_default())
}

/// Encodes, labels and jointly trains on one batch each of the demo corpus's known and novel sentences.
async fn short_run(device: &Device, size: Size, observer: &mut impl Observer) -> Result<(), LearnError> {
    let [known, novel] = [demo::known(), demo::novel()].map(|part| {
        let stride = part.documents.len() / size.batch;
        part.instances().step_by(stride).take(size.batch).collect::<Vec<Instance>>()
    });
    let texts: Vec<String> = known.iter().chain(&novel).map(|instance| instance.text.to_lowercase()).collect();
    let words: BTreeSet<&str> = texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric())).collect();
    let (encoder, block) = Encoder::random(words.into_iter().filter(|word| !word.is_empty()), size.width, device)?;

    let mut settings = Recipe::Default.settings();
    settings.clusters = Some(Clusters::Count(4));
    settings.training.batch_size = size.batch;
    settings.training.pretrain_epochs = 0;
    // Each epoch is one step, and the pseudo-labels are made only once.
    settings.training.epochs = STEPS;
    settings.capl.refresh_epochs = STEPS;
    let settings = settings.check()?;

    let split = Split { known, held_out: vec![false; novel.len()], novel };
    let task = Task::new(&split, &encoder.tokenizer, settings.data.max_pieces)?;
    let mut cache = MemoryCache::default();
    let encoder = CachedEncoder::new(&encoder, &mut cache);
    let initial = InitialWeights::Encoder(Box::new(block));
    Trainer::new(encoder, &initial, &task, &settings, TrainerOptions::default())?.discover(observer).await?;
    Ok(())
}

struct MeasuredStep {
    seconds: f64,
    loss: f32,
    calls: Calls,
}

/// Measures each step from the event before it, and stops the run after the last.
struct Stopwatch<'a, I> {
    instruments: &'a I,
    began: (f64, Calls),
    steps: Vec<MeasuredStep>,
}

impl<I: Instruments> Observer for Stopwatch<'_, I> {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        let (seconds, calls) = (self.instruments.seconds(), self.instruments.calls());
        if let Event::Step(losses) = event {
            let step =
                MeasuredStep { seconds: seconds - self.began.0, loss: losses.total, calls: calls.since(self.began.1) };
            self.steps.push(step);
        }
        self.began = (seconds, calls);
        if self.steps.len() < STEPS { Ok(()) } else { Err(LearnError::Stopped) }
    }
}

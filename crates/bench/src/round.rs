//! Times each kind of work on the workload's two batches.

use std::time::Instant;

use anyhow::Result;
use burn::tensor::Tensor;
use futures::executor::block_on;
use relscope::{corpus::catalogue::FEWREL, run::Event};
use relscope_config::{Clusters, Recipe};
use relscope_learn::{CachedEncoder, LearnError, Observer};
use relscope_model::{
    MemoryCache, TokenizedInstance,
    device::Device,
    tensor::{read, upload},
};
use relscope_stats::Matrix;
use serde::Serialize;

use crate::{Subject, workload};

/// A step's time is the mean of this many, after one that warms up. The same goes for tuned PyTorch.
const REPEATS: usize = 5;

/// Times are in seconds.
#[derive(Serialize)]
pub struct Round {
    fill: f64,
    step: f64,
    joint: f64,
    /// The relation vectors of the known batch.
    label: f64,
    /// Burn's own product of 512 × 768 by 768 × 3072: the mean of those that [`FillTimer`] took.
    matmul: f64,
    /// The untrained block's first vectors, which show that the peers compute the same thing.
    vectors: Vec<Vec<f32>>,
}

pub fn measure(subject: &Subject) -> Result<Round> {
    let split = workload::split(subject)?;
    let pieces = [subject.pieces(&split.known)?, subject.pieces(&split.novel)?].concat();
    let known: Vec<&TokenizedInstance> = pieces[..workload::BATCH].iter().collect();
    // A GPU compiles the shaders for every shape. The CPU only needs its memory.
    let warm_up = if subject.encoder.device == Device::flex() { &pieces[..workload::BATCH / 2] } else { &pieces };
    FillTimer::time(subject, warm_up, &mut MemoryCache::default())?;
    let mut store = MemoryCache::default();
    let (fill, matmul) = FillTimer::time(subject, &pieces, &mut store)?;

    let encoding = CachedEncoder::new(&subject.encoder, &mut store);
    let label = || timed(|| block_on(encoding.vectors(&subject.block, &known, &mut Vec::new())));
    let (_, vectors) = label()?;
    let label = mean(&(0..REPEATS).map(|_| Ok(label()?.0)).collect::<Result<Vec<f64>>>()?);

    let mut settings = Recipe::Default.settings();
    (settings.clusters, settings.training.batch_size) =
        (Some(Clusters::Count(FEWREL.novel_relations)), workload::BATCH);
    // Each epoch is one step.
    [settings.training.pretrain_epochs, settings.training.epochs, settings.capl.refresh_epochs] = [1 + REPEATS; 3];
    let mut watch = Stopwatch { since: Instant::now(), steps: Default::default() };
    subject.discover(&split, &settings.check()?, &mut store, &mut watch)?;
    let [step, joint] = watch.steps.map(|seconds| mean(&seconds[1..]));

    let vectors = vectors.iter().take(8).map(<[f32]>::to_vec).collect();
    Ok(Round { fill, step, joint, label, matmul, vectors })
}

/// Times Burn's own product between the chunks of a fill, so that both meet the same load on the machine.
struct FillTimer {
    factors: [Tensor<2>; 2],
    products: Vec<f64>,
    /// All the time that went into those.
    aside: f64,
}

impl FillTimer {
    /// The seconds of the fill, and of one product.
    fn time(subject: &Subject, pieces: &[TokenizedInstance], store: &mut MemoryCache) -> Result<(f64, f64)> {
        let wave = |[rows, columns]: [usize; 2]| Matrix::from_fn(rows, columns, |row, at| ((row + at) as f32).sin());
        // A software adapter would take minutes over them, and its times mean nothing.
        let shapes = if subject.software { [[32, 32]; 2] } else { [[512, 768], [768, 3072]] };
        let factors = shapes.map(|shape| upload(wave(shape), &subject.encoder.device));
        let mut watch = Self { factors, products: Vec::new(), aside: 0.0 };
        let (seconds, ()) = timed(|| block_on(CachedEncoder::new(&subject.encoder, store).fill(pieces, &mut watch)))?;
        Ok((seconds - watch.aside, mean(&watch.products)))
    }
}

impl Observer for FillTimer {
    async fn event(&mut self, _: Event) -> Result<(), LearnError> {
        for repeat in 0..=10 {
            let ([left, right], start) = (self.factors.clone(), Instant::now());
            read(left.matmul(right).narrow(0, 0, 1)).await?;
            let seconds = start.elapsed().as_secs_f64();
            self.aside += seconds;
            // The first only brings the factors into the cache.
            self.products.extend((repeat > 0).then_some(seconds));
        }
        Ok(())
    }
}

fn mean(seconds: &[f64]) -> f64 {
    seconds.iter().sum::<f64>() / seconds.len() as f64
}

fn timed<T, E>(work: impl FnOnce() -> Result<T, E>) -> Result<(f64, T), E> {
    let start = Instant::now();
    work().map(|result| (start.elapsed().as_secs_f64(), result))
}

/// Keeps the time of each step of pre-training and of joint training.
struct Stopwatch {
    since: Instant,
    steps: [Vec<f64>; 2],
}

impl Observer for Stopwatch {
    async fn event(&mut self, event: Event) -> Result<(), LearnError> {
        if let Event::Step(losses) = event {
            self.steps[usize::from(losses.consistency.is_some())].push(self.since.elapsed().as_secs_f64());
        }
        self.since = Instant::now();
        Ok(())
    }
}

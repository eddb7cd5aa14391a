//! Compares a device's vectors and gradients with the CPU's, on a batch of FewRel.

use anyhow::{Result, ensure};
use futures::executor::block_on;
use relscope_learn::CachedEncoder;
use relscope_model::{MemoryCache, device::check::Answers};
use serde_json::{Value, json};

use crate::{Fixture, workload};

/// The largest gap that passes. It is wider than the known-answer check's, since each device also rounds the output of
/// its own frozen layers to 16 bits.
const TOLERANCE: f32 = 0.01;

/// Fails unless `fixture` agrees with the same model on the CPU, on the first `instances` of the known batch.
pub fn measure(fixture: &Fixture, instances: usize) -> Result<Value> {
    let on_cpu = Fixture::load(&fixture.name, "cpu")?;
    let (tensor, gap) = answers(fixture, instances)?.largest_gap(&answers(&on_cpu, instances)?);
    ensure!(gap <= TOLERANCE, "{tensor} differs from the CPU's by {gap} of its size");
    Ok(json!({"instances": instances, "largest_gap": gap, "in": tensor}))
}

fn answers(fixture: &Fixture, instances: usize) -> Result<Answers> {
    let mut tokenized = fixture.tokenize(&workload::split(fixture)?.known)?;
    tokenized.truncate(instances);
    let mut cache = MemoryCache::default();
    let mut encoder = CachedEncoder::new(&fixture.encoder, &mut cache);
    block_on(encoder.fill(&tokenized, &mut Vec::new()))?;
    let batch = encoder.tracked_batch(&tokenized.iter().collect::<Vec<_>>())?;
    Ok(block_on(Answers::of(fixture.layers.clone(), &batch))?)
}

//! Compares a device's vectors and gradients with the CPU's, on a batch of FewRel.

use anyhow::{Result, ensure};
use futures::executor::block_on;
use relscope_learn::CachedEncoder;
use relscope_model::{MemoryCache, device::check::Answers};
use serde_json::{Value, json};

use crate::{Subject, workload};

/// Wider than the known-answer check's, since each device also rounds its own frozen blocks' output to 16 bits.
const TOLERANCE: f32 = 0.01;

/// Fails unless `subject` agrees with the same model on the CPU, on the first `instances` of the known batch.
pub fn measure(subject: &Subject, instances: usize) -> Result<Value> {
    let on_cpu = Subject::load(&subject.name, "cpu")?;
    let (tensor, gap) = answers(subject, instances)?.largest_gap(&answers(&on_cpu, instances)?);
    ensure!(gap <= TOLERANCE, "{tensor} differs from the CPU's by {gap} of its size");
    Ok(json!({"instances": instances, "largest_gap": gap, "in": tensor}))
}

fn answers(subject: &Subject, instances: usize) -> Result<Answers> {
    let mut pieces = subject.pieces(&workload::split(subject)?.known)?;
    pieces.truncate(instances);
    let mut store = MemoryCache::default();
    let mut encoding = CachedEncoder::new(&subject.encoder, &mut store);
    block_on(encoding.fill(&pieces, &mut Vec::new()))?;
    let batch = encoding.batch(&Vec::from_iter(&pieces), &subject.encoder.device.clone().autodiff())?;
    Ok(block_on(Answers::of(subject.block.clone(), &batch))?)
}

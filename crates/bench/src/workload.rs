//! One known and one novel batch of FewRel, on which relscope and each of its peers are timed.

use std::collections::BTreeSet;

use anyhow::Result;
use relscope::{
    Context,
    corpus::{Instance, catalogue::FEWREL},
};
use relscope_model::TokenizedInstance;
use relscope_run::Split;
use relscope_stats::Rng;
use serde_json::{Value, json};

use crate::Fixture;

/// The number of instances in each batch.
pub const BATCH: usize = 128;
/// The number of random batches from which a typical one is chosen.
const DRAWS: usize = 51;

/// The two batches, as the known instances and the pool.
pub fn split(fixture: &Fixture) -> Result<Split> {
    Ok(Split::new(typical(fixture, "fewrel:train")?, typical(fixture, "fewrel:val")?, 0, 0)?)
}

/// Draws random batches from the data set of this `name`, and returns the one whose longest sentence is the median.
/// The longest sentence decides what a padded batch costs, and the times of whole runs are projected from this batch.
fn typical(fixture: &Fixture, name: &str) -> Result<Vec<Instance>> {
    let all = relscope::load(name, &Context::from_environment())?;
    let mut rng = Rng::new(0, name);
    let mut batches = Vec::new();
    for _ in 0..DRAWS {
        let batch: Vec<Instance> =
            rng.sample_floyd(all.len(), BATCH).into_iter().map(|index| all[index].clone()).collect();
        let longest = fixture.tokenize(&batch)?.iter().map(|instance| instance.ids.len()).max();
        batches.push((longest, batch));
    }
    batches.sort_by_key(|(longest, _)| *longest);
    Ok(batches.swap_remove(DRAWS / 2).1)
}

/// The batches in the form that `bench/pytorch/workload.py` reads, with the number of floating-point operations that
/// the frozen layers' dense products take for them.
pub fn describe(fixture: &Fixture) -> Result<Value> {
    let Split { known, novel, .. } = split(fixture)?;
    let classes: BTreeSet<&str> = known.iter().filter_map(Instance::gold).collect();
    let mut batches = Vec::new();
    let mut sentences = BTreeSet::new();
    for instances in [&known, &novel] {
        let mut batch = Vec::new();
        for (instance, TokenizedInstance { ids, head, tail, .. }) in instances.iter().zip(fixture.tokenize(instances)?)
        {
            // The novel batch's labels are never used.
            let label = classes.iter().position(|&class| Some(class) == instance.gold()).unwrap_or(0);
            batch.push(
                json!({"ids": ids, "head": [head.start, head.end], "tail": [tail.start, tail.end], "label": label}),
            );
            sentences.insert(ids);
        }
        batches.push(batch);
    }
    let config = &fixture.encoder.config;
    let layer = fixture.encoder.layer;
    let flop_per_token = 2 * (layer - 1) * config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size);
    Ok(json!({
        "encoder": fixture.name,
        "layer": layer,
        "classes": classes.len(),
        "clusters": FEWREL.novel_relations,
        "batches": batches,
        "fill_flop": flop_per_token * sentences.iter().map(Vec::len).sum::<usize>(),
    }))
}

//! One known and one novel batch of FewRel, which every contestant works on.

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

use crate::Subject;

pub const BATCH: usize = 128;
const DRAWS: usize = 51;

/// The two batches, as the known instances and the pool.
pub fn split(subject: &Subject) -> Result<Split> {
    Ok(Split::new(typical(subject, "fewrel:train")?, typical(subject, "fewrel:val")?, 0, 0)?)
}

/// A padded batch costs what its longest sentence says, and whole runs are projected from this one.
/// So of some random batches it is the one whose longest sentence is the median.
fn typical(subject: &Subject, name: &str) -> Result<Vec<Instance>> {
    let (all, mut rng) = (relscope::load(name, &Context::from_environment())?, Rng::new(0, name));
    let mut batches = Vec::new();
    for _ in 0..DRAWS {
        let batch: Vec<Instance> =
            rng.sample_floyd(all.len(), BATCH).into_iter().map(|index| all[index].clone()).collect();
        batches.push((subject.pieces(&batch)?.iter().map(|pieces| pieces.ids.len()).max(), batch));
    }
    batches.sort_by_key(|(longest, _)| *longest);
    Ok(batches.swap_remove(DRAWS / 2).1)
}

/// The batches as `bench/pytorch/workload.py` reads them, and the arithmetic of filling the store with them.
pub fn describe(subject: &Subject) -> Result<Value> {
    let Split { known, novel, .. } = split(subject)?;
    let classes = Vec::from_iter(BTreeSet::from_iter(known.iter().filter_map(Instance::gold)));
    let (mut batches, mut sentences) = (Vec::new(), BTreeSet::new());
    for instances in [&known, &novel] {
        let describe = |(instance, TokenizedInstance { ids, head, tail, .. }): (&Instance, TokenizedInstance)| {
            sentences.insert(ids.clone());
            // The novel batch's labels are never used.
            let label = classes.iter().position(|&class| Some(class) == instance.gold()).unwrap_or(0);
            json!({"ids": ids, "head": [head.start, head.end], "tail": [tail.start, tail.end], "label": label})
        };
        batches.push(Vec::from_iter(instances.iter().zip(subject.pieces(instances)?).map(describe)));
    }
    let (config, layer) = (&subject.encoder.config, subject.encoder.layer);
    let for_token = 2 * (layer - 1) * config.hidden_size * (4 * config.hidden_size + 2 * config.intermediate_size);
    Ok(json!({
        "encoder": subject.name,
        "layer": layer,
        "classes": classes.len(),
        "clusters": FEWREL.novel_relations,
        "batches": batches,
        "fill_flop": for_token * sentences.iter().map(Vec::len).sum::<usize>(),
    }))
}

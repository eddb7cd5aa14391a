//! From instances and settings to the split that a run works on. Whatever is left out gets a note.

use relscope_config::{Clusters, Settings};
use relscope_corpus::{Instance, LabelKind};

use crate::{Split, SplitError, cap_per_label};

/// Discovery needs at least this many instances to estimate K and draw its map.
const MIN_POOL: usize = 4;

/// Why there is nothing to run on.
#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    /// The data cannot be split as the settings ask.
    #[error(transparent)]
    Split(#[from] SplitError),
    /// The known instances are the very ones to be sorted.
    #[error(
        "every known instance is also among those to be sorted, so training would see their labels. Give known instances of other relations"
    )]
    AllShared,
    /// No known instance says which relation it has.
    #[error(
        "every known instance is labelled none of the above. Give known instances whose labels name their relations"
    )]
    NoneNamed,
}

/// Holds out the test set and scales the pool down. The split has no known instances yet.
pub fn pool(novel: Vec<Instance>, settings: &Settings, notes: &mut Vec<String>) -> Result<Split, PrepareError> {
    if novel.is_empty() {
        return Err(SplitError::Empty.into());
    }
    let all = novel.len();
    let seed = settings.seed.into();
    let mut split = Split::new(Vec::new(), novel, settings.data.test_size.unwrap_or(0), seed)?;
    if let Some(limit) = settings.data.pool_per_relation {
        split.cap_pool(limit, seed)?;
        let left = all - split.novel.len();
        notes.push(format!("The limit per relation leaves {left} of {all} novel instances out of the run"));
    }
    hold_out_named_pairs(&mut split, settings, notes);
    Ok(split)
}

/// Takes the pairs from plain text whose relation has a name out of the pool, unless too few others would be left.
fn hold_out_named_pairs(split: &mut Split, settings: &Settings, notes: &mut Vec<String>) {
    let is_named = |instance: &Instance| instance.statement().is_some_and(|statement| statement.is_supported());
    let held_out: Vec<bool> =
        split.novel.iter().zip(&split.held_out).map(|(instance, &is_test)| is_test || is_named(instance)).collect();
    let left = held_out.iter().filter(|&&is_held_out| !is_held_out).count();
    let needed = if let Some(Clusters::Count(k)) = settings.clusters { k } else { 1 };
    if left < split.pool_size() && left >= needed.max(MIN_POOL) {
        notes.push(format!("Pairs with a named relation are grouped by it. Discovery sorts the other {left}"));
        split.held_out = held_out;
    }
}

/// Gives `split` the `known` instances, less those that may not be learnt from.
pub fn add_known(
    split: &mut Split,
    mut known: Vec<Instance>,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<(), PrepareError> {
    let is = |kind, instance: &Instance| instance.gold().map(LabelKind::of) == Some(kind);
    let unnamed = known.extract_if(.., |instance| is(LabelKind::NoneOfTheAbove, instance)).count();
    if unnamed > 0 {
        if known.is_empty() {
            return Err(PrepareError::NoneNamed);
        }
        notes.push(format!("{unnamed} known instances are labelled none of the above, and are not trained on"));
    }
    split.known = known;
    let shared = split.drop_shared();
    if shared > 0 {
        if split.known.is_empty() {
            return Err(PrepareError::AllShared);
        }
        notes.push(format!("{shared} known instances are also among those to be sorted, and are not trained on"));
    }
    if let Some(limit) = settings.data.known_per_relation {
        let all = split.known.len();
        cap_per_label(&mut split.known, limit, settings.seed.into())?;
        let left = all - split.known.len();
        if left > 0 {
            notes.push(format!("known_per_relation leaves {left} of {all} known instances out of the run"));
        }
    }
    let negatives = split.known.iter().filter(|instance| is(LabelKind::NoRelation, instance)).count();
    if negatives > 0 {
        notes.push(format!("{negatives} known instances hold no relation. They teach what that looks like"));
    }
    Ok(())
}

//! From instances and settings to the split that a run works on. Whatever is left out gets a note.

use relscope_config::Settings;
use relscope_corpus::{Instance, LabelKind};

use crate::{Split, SplitError, cap_per_label};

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
    Ok(split)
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

//! From instances and settings to the split that a run works on. Whatever is left out gets a note.

use relscope_config::Settings;
use relscope_corpus::{Instance, LabelKind};

use crate::{Split, SplitError, cap_per_label, make_room};

/// Why there is nothing to run on.
#[derive(Debug, thiserror::Error)]
pub enum PrepareError {
    /// The data cannot be split as the settings ask.
    #[error(transparent)]
    Split(#[from] SplitError),
    /// The known instances are the very ones to be sorted.
    #[error(
        "every known instance is also among those to be sorted, so training would see their labels. Give --known a file of other relations"
    )]
    AllShared,
    /// No known instance says which relation it has.
    #[error("every known instance is labelled none of the above. Give --known a file that names its relations")]
    NoneNamed,
}

/// [`pool`] and [`add_known`] in one, with [room made](make_room) for the keys that a run adds.
pub fn split(
    known: Vec<Instance>,
    novel: Vec<Instance>,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<Split, PrepareError> {
    let mut split = pool(novel, settings, notes)?;
    add_known(&mut split, known, settings, notes)?;
    notes.extend(make_room(&mut split.novel));
    Ok(split)
}

/// Holds out the test set and scales the pool down. The split has no known instances yet.
pub fn pool(novel: Vec<Instance>, settings: &Settings, notes: &mut Vec<String>) -> Result<Split, PrepareError> {
    let (all, seed) = (novel.len(), settings.seed.into());
    let mut split = Split::new(Vec::new(), novel, settings.data.test_size.unwrap_or(0), seed)?;
    if let Some(limit) = settings.data.pool_per_relation {
        split.cap_pool(limit, seed)?;
        let left = all - split.novel.len();
        notes.push(format!("The limit per relation leaves {left} of {all} novel instances out of the run"));
    }
    Ok(split)
}

/// Gives `split` those of the `known` instances that may be learnt from.
pub fn add_known(
    split: &mut Split,
    mut known: Vec<Instance>,
    settings: &Settings,
    notes: &mut Vec<String>,
) -> Result<(), PrepareError> {
    let is = |kind, instance: &Instance| instance.gold().map(LabelKind::of) == Some(kind);
    let mut left_out = |count, left: &[Instance], error, why| match count {
        0 => Ok(()),
        _ if left.is_empty() => Err(error),
        _ => {
            notes.push(format!("{count} known instances {why}, and are not trained on"));
            Ok(())
        }
    };
    let unnamed = known.extract_if(.., |instance| is(LabelKind::NoneOfTheAbove, instance)).count();
    left_out(unnamed, &known, PrepareError::NoneNamed, "are labelled none of the above")?;
    split.known = known;
    left_out(split.drop_shared(), &split.known, PrepareError::AllShared, "are also among those to be sorted")?;
    if let Some(limit) = settings.data.known_per_relation {
        let all = split.known.len();
        cap_per_label(&mut split.known, limit, settings.seed.into())?;
        let left = all - split.known.len();
        notes.extend(
            (left > 0).then(|| format!("known_per_relation leaves {left} of {all} known instances out of the run")),
        );
    }
    let negatives = split.known.iter().filter(|instance| is(LabelKind::NoRelation, instance)).count();
    if negatives > 0 {
        notes.push(format!("{negatives} known instances hold no relation. They teach what that looks like"));
    }
    Ok(())
}

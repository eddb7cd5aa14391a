use std::collections::BTreeSet;

use relscope_corpus::{Instance, LabelKind, NO_RELATION};
use relscope_model::{TokenizedInstance, Tokenizer};
use relscope_run::{Split, prepare::PrepareError};

use crate::LearnError;

/// What the training loop gets to see. It has no place for the novel instances' gold labels.
#[derive(Clone, Debug)]
pub struct Task {
    /// The known instances. There may be none.
    pub(crate) known: Vec<TokenizedInstance>,
    /// For each known instance, an index into `classes`.
    pub(crate) labels: Vec<usize>,
    /// The known relations, sorted, and last of all [`NO_RELATION`] if some instances hold none.
    pub(crate) classes: Vec<String>,
    /// The novel instances, in their order.
    pub(crate) novel: Vec<TokenizedInstance>,
    /// The novel instances that are trained on and clustered.
    pub(crate) pool: Vec<usize>,
    /// A note, if the encoder does not know the instances' language.
    language_note: Option<String>,
}

impl Task {
    /// Tokenises a split.
    pub fn new(split: &Split, tokenizer: &Tokenizer, max_pieces: usize) -> Result<Self, LearnError> {
        let unlabelled = |instance: &Instance| LearnError::UnlabelledKnown(instance.id.to_string());
        let name = |instance| match Instance::gold(instance).ok_or_else(|| unlabelled(instance))? {
            label if LabelKind::of(label) == LabelKind::NoRelation => Ok((true, NO_RELATION)),
            label => Ok((false, label)),
        };
        let names: Vec<(bool, &str)> = split.known.iter().map(name).collect::<Result<_, LearnError>>()?;
        let sorted = Vec::from_iter(BTreeSet::from_iter(&names));
        let classes: Vec<String> = sorted.iter().map(|&&(_, name)| name.into()).collect();
        if classes.len() == 1 {
            return Err(LearnError::TooFewKnown(1));
        }
        let encode = |instances: &[Instance]| -> Result<Vec<TokenizedInstance>, _> {
            instances.iter().map(|instance| tokenizer.encode(&instance.unlabelled(), max_pieces)).collect()
        };
        // Many known sentences in one language must not hide a small pool in another.
        let language_note = [&split.novel, &split.known]
            .into_iter()
            .find_map(|instances| tokenizer.language_note(instances.iter().map(|instance| instance.text.as_str())));
        Ok(Self {
            language_note,
            known: encode(&split.known)?,
            labels: names.iter().map(|name| sorted.partition_point(|&class| class < name)).collect(),
            classes,
            novel: encode(&split.novel)?,
            pool: (0..split.novel.len()).filter(|&index| !split.held_out[index]).collect(),
        })
    }

    /// Takes the instances that [`Self::new`] would refuse out of `split`, with a note for each.
    pub fn leave_out_refused(
        split: &mut Split,
        tokenizer: &Tokenizer,
        max_pieces: usize,
        notes: &mut Vec<String>,
    ) -> Result<(), PrepareError> {
        Ok(split.retain(|instance| {
            let refusal = tokenizer.encode(&instance.unlabelled(), max_pieces).err();
            notes.extend(refusal.as_ref().map(|cause| format!("Left out, since {cause}")));
            refusal.is_none()
        })?)
    }

    /// What the user should know, before any training, of how the encoder reads the instances.
    pub(crate) fn notes(&self) -> Vec<String> {
        self.language_note.iter().cloned().chain(TokenizedInstance::cut_note(self.all())).collect()
    }

    /// The classes that are relations.
    pub(crate) fn relations(&self) -> &[String] {
        self.classes.split_last().filter(|(last, _)| *last == NO_RELATION).map_or(&self.classes, |(_, rest)| rest)
    }

    /// Every instance, known ones first.
    pub(crate) fn all(&self) -> impl Iterator<Item = &TokenizedInstance> {
        self.known.iter().chain(&self.novel)
    }
}

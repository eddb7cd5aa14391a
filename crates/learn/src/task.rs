//! The instances of a run as a method gets to see them.

use std::collections::BTreeSet;

use relscope_config::Settings;
use relscope_corpus::{Instance, LabelKind, NO_RELATION};
use relscope_model::{ModelError, TokenizedInstance, Tokenizer};
use relscope_run::Split;
use relscope_stats::by_first_appearance;

use crate::LearnError;

/// A run's tokenised instances. It has no place for the novel instances' gold labels, so they cannot reach training.
#[derive(Clone, Debug)]
pub struct Task {
    /// The known instances. There may be none.
    pub known: Vec<TokenizedInstance>,
    /// For each known instance, the index of its relation in `classes`.
    pub labels: Vec<usize>,
    /// The known relations, sorted, and last of all [`NO_RELATION`] if some instances hold none.
    pub classes: Vec<String>,
    /// The novel instances, in their order.
    pub novel: Vec<TokenizedInstance>,
    /// The indices of the novel instances that are trained on and clustered. The others are held out.
    pub pool: Vec<usize>,
    /// For each novel instance, a number that it shares with the others that have the same text.
    pub(crate) sentences: Vec<usize>,
    /// A note, if the encoder does not know the instances' language.
    language_note: Option<String>,
}

impl Task {
    /// Tokenises a split.
    pub fn new(split: &Split, tokenizer: &Tokenizer, max_pieces: usize) -> Result<Self, LearnError> {
        let (classes, labels) = number_labels(&split.known)?;
        let encode = |instances: &[Instance]| -> Result<Vec<TokenizedInstance>, ModelError> {
            instances.iter().map(|instance| tokenizer.encode(&instance.unlabelled(), max_pieces)).collect()
        };
        // The two sides are looked at apart, or many known sentences in one language would hide a small pool in another.
        let language_note = [&split.novel, &split.known]
            .into_iter()
            .find_map(|instances| tokenizer.language_note(instances.iter().map(|instance| instance.text.as_str())));
        let texts: Vec<&str> = split.novel.iter().map(|instance| instance.text.as_str()).collect();
        Ok(Self {
            known: encode(&split.known)?,
            labels,
            classes,
            novel: encode(&split.novel)?,
            pool: (0..split.novel.len()).filter(|&index| !split.held_out[index]).collect(),
            sentences: by_first_appearance(&texts),
            language_note,
        })
    }

    /// The instance at this position of the pool.
    pub fn pool_member(&self, position: usize) -> &TokenizedInstance {
        &self.novel[self.pool[position]]
    }

    /// How many epochs of pre-training a run has. Without known instances it has none.
    pub fn pretraining_epochs(&self, settings: &Settings) -> usize {
        if self.known.is_empty() { 0 } else { settings.training.pretrain_epochs }
    }

    /// What the user should know, before any training, of how the encoder reads the instances.
    pub(crate) fn notes(&self) -> Vec<String> {
        [self.language_note.clone(), TokenizedInstance::cut_note(self.all())].into_iter().flatten().collect()
    }

    /// The classes that are relations, which is all but [`NO_RELATION`].
    pub(crate) fn relations(&self) -> &[String] {
        match self.classes.split_last() {
            Some((last, relations)) if last == NO_RELATION => relations,
            _ => &self.classes,
        }
    }

    /// For each known instance, the index of its relation among other `classes`. It is `None` if those lack one.
    pub(crate) fn labels_among(&self, classes: &[String]) -> Option<Vec<usize>> {
        let position = |own: &String| classes.iter().position(|class| class == own);
        let positions: Vec<usize> = self.classes.iter().map(position).collect::<Option<_>>()?;
        Some(self.labels.iter().map(|&label| positions[label]).collect())
    }

    /// Every instance, known ones first.
    pub fn all(&self) -> impl Iterator<Item = &TokenizedInstance> + Clone {
        self.known.iter().chain(&self.novel)
    }
}

/// The classes of the `known` instances, and for each instance the index of its class.
fn number_labels(known: &[Instance]) -> Result<(Vec<String>, Vec<usize>), LearnError> {
    let mut names = Vec::new();
    for instance in known {
        let label = instance.gold().ok_or_else(|| LearnError::UnlabelledKnown(instance.id.to_string()))?;
        names.push(if LabelKind::of(label) == LabelKind::NoRelation { NO_RELATION } else { label });
    }
    let mut classes: Vec<&str> = names.iter().copied().collect::<BTreeSet<_>>().into_iter().collect();
    classes.sort_by_key(|&class| class == NO_RELATION);
    if classes.len() == 1 {
        return Err(LearnError::TooFewKnown(1));
    }
    let index_of = |name: &&str| classes.iter().position(|class| class == name).expect("every name is a class");
    let labels = names.iter().map(index_of).collect();
    Ok((classes.into_iter().map(String::from).collect(), labels))
}

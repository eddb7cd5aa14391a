//! An instance after tokenisation.

use std::ops::Range;

/// An instance as the encoder sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct TokenizedInstance {
    /// Vocabulary ids, from `[CLS]` to `[SEP]`, or from `<s>` to `</s>`.
    pub ids: Vec<u32>,
    /// The positions in `ids` of the pieces that overlap the head.
    pub head: Range<usize>,
    /// The positions in `ids` of the pieces that overlap the tail.
    pub tail: Range<usize>,
    /// The positions in `ids` of the pieces between the entities, if those are read.
    pub between: Option<Range<usize>>,
    /// The positions in `ids` of the prompt's masks.
    pub masks: Vec<usize>,
    /// Whether part of the sentence was left out to make it fit.
    pub cut: bool,
    /// The same sentence with placeholders for its entities, if that is read too.
    pub blanked: Option<Box<Self>>,
}

impl TokenizedInstance {
    /// The spans that are pooled into the relation vector: the head, the tail, the words between them, and each mask
    /// of the prompt.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        let masks = self.masks.iter().map(|&mask| mask..mask + 1);
        [self.head.clone(), self.tail.clone()].into_iter().chain(self.between.clone()).chain(masks)
    }

    /// What goes through the encoder for this instance: the sentence itself, and then its blanked copy if it has one.
    /// The relation vector is the mean of theirs.
    pub fn inputs(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.blanked.as_deref())
    }

    /// A note for the user that says how many of the `instances` were cut, if any were.
    pub fn cut_note<'a>(instances: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        let mut cut = 0;
        let mut all = 0;
        for instance in instances {
            cut += usize::from(instance.cut);
            all += 1;
        }
        if cut == 0 {
            return None;
        }
        Some(format!("Too long, and so cut to a window that keeps both entities: {cut} of {all} sentences"))
    }
}

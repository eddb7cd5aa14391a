//! What is added to a sentence before the encoder reads it: markers round the entities, and a prompt.

use relscope_config::{ModelSettings, Prompt, PromptPart};

use crate::{ModelError, TokenizedInstance};

/// A prompt or an [`Arrangement`] repeats at most this many pieces of an entity.
pub(crate) const MAX_REPEATED: usize = 16;

/// The first four of these that a vocabulary has are its markers.
const MARKERS: [&str; 14] =
    ["[unused1]", "[unused2]", "[unused3]", "[unused4]", "<", ">", "{", "}", "(", ")", "-", ";", "'", ","];

/// The inputs of Bassignana and Plank's Appendix E. Their fifth is `Sentence` with markers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// `head [SEP] tail`.
    Entities,
    /// The sentence alone.
    Sentence,
    /// `head [SEP] tail [SEP] sentence`.
    Both,
    /// `head [MARK] tail [SEP] sentence`.
    BothMarked,
}

pub(crate) fn markers(tokenizer: &tokenizers::Tokenizer) -> Result<[u32; 4], ModelError> {
    let found = MARKERS.iter().filter_map(|piece| tokenizer.token_to_id(piece)).take(4);
    Vec::from_iter(found).try_into().map_err(|_| ModelError::NoPiece("mark entities with", "markers"))
}

enum Slot {
    Head,
    Tail,
    Mask(u32),
    Text(Vec<u32>),
}

/// A [`ModelSettings`]'s additions in one vocabulary's ids.
#[derive(Default)]
pub(crate) struct Layout {
    /// What opens and closes the head, and then the tail.
    markers: Option<[u32; 4]>,
    prompt: Vec<Slot>,
}

impl Layout {
    /// `last` is the piece that ends a sentence.
    pub fn new(shape: &ModelSettings, tokenizer: &tokenizers::Tokenizer, last: u32) -> Result<Self, ModelError> {
        let slot = |part: PromptPart<'_>| match part {
            PromptPart::Head => Ok(Slot::Head),
            PromptPart::Tail => Ok(Slot::Tail),
            PromptPart::Separator => Ok(Slot::Text(vec![last])),
            PromptPart::Mask => {
                let mask = ["[MASK]", "<mask>"].into_iter().find_map(|piece| tokenizer.token_to_id(piece));
                mask.map(Slot::Mask).ok_or(ModelError::NoPiece("stand for {mask}", "prompt"))
            }
            PromptPart::Word(word) => match tokenizer.encode(format!(" {word}"), false) {
                Ok(encoding) => Ok(Slot::Text(encoding.get_ids().into())),
                Err(error) => Err(ModelError::damaged("tokenizer.json", error)),
            },
        };
        Ok(Self {
            markers: shape.markers.then(|| markers(tokenizer)).transpose()?,
            prompt: shape.prompt.iter().flat_map(Prompt::parts).map(slot).collect::<Result<_, _>>()?,
        })
    }

    /// How many pieces [`Self::apply`] adds to a sentence whose entities have these lengths.
    pub fn length(&self, [head, tail]: [usize; 2]) -> usize {
        let length = |slot: &Slot| match slot {
            Slot::Head => head.min(MAX_REPEATED),
            Slot::Tail => tail.min(MAX_REPEATED),
            Slot::Mask(_) => 1,
            Slot::Text(ids) => ids.len(),
        };
        self.prompt.iter().map(length).sum::<usize>() + self.markers.map_or(0, |markers| markers.len())
    }

    /// Adds to a sentence that lacks its last piece. With markers, the opening ones stand for the entities.
    pub fn apply(&self, TokenizedInstance { ids, head, tail, masks, .. }: &mut TokenizedInstance) {
        let [head_ids, tail_ids] =
            [&*head, &*tail].map(|span| ids[span.start..span.end.min(span.start + MAX_REPEATED)].to_vec());
        if let Some(markers) = self.markers {
            // Where one entity ends and the other begins, the closing marker comes first.
            let mut places = [(head.start, 1, 0), (head.end, 0, 1), (tail.start, 1, 2), (tail.end, 0, 3)];
            places.sort_unstable();
            for (before, (at, _, marker)) in places.into_iter().enumerate() {
                ids.insert(at + before, markers[marker]);
                match marker {
                    0 => *head = at + before..at + before + 1,
                    2 => *tail = at + before..at + before + 1,
                    _ => {}
                }
            }
        }
        for slot in &self.prompt {
            match slot {
                Slot::Head => ids.extend(&head_ids),
                Slot::Tail => ids.extend(&tail_ids),
                Slot::Text(text) => ids.extend(text),
                Slot::Mask(mask) => {
                    masks.push(ids.len());
                    ids.push(*mask);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(layout: &Layout, head: std::ops::Range<usize>, tail: std::ops::Range<usize>) -> TokenizedInstance {
        let added = layout.length([head.len(), tail.len()]);
        let mut pieces = TokenizedInstance { ids: vec![0, 1, 2, 3, 4], head, tail, masks: Vec::new(), cut: false };
        layout.apply(&mut pieces);
        assert_eq!(pieces.ids.len(), 5 + added);
        pieces
    }

    #[test]
    fn markers_surround_entities_that_touch_or_nest() {
        let layout = Layout { markers: Some([10, 11, 20, 21]), prompt: Vec::new() };
        let touching = applied(&layout, 3..5, 1..3);
        assert_eq!((touching.ids, touching.head, touching.tail), (vec![0, 20, 1, 2, 21, 10, 3, 4, 11], 5..6, 1..2));
        assert_eq!(applied(&layout, 1..4, 2..3).ids, [0, 10, 1, 20, 2, 21, 3, 11, 4]);
    }

    #[test]
    fn a_prompt_repeats_the_entities_and_notes_its_masks() {
        let prompt = vec![Slot::Tail, Slot::Text(vec![7, 8]), Slot::Mask(9), Slot::Head];
        let pieces = applied(&Layout { markers: None, prompt }, 1..3, 4..5);
        assert_eq!((pieces.ids, pieces.masks), (vec![0, 1, 2, 3, 4, 4, 7, 8, 9, 1, 2], vec![8]));
    }
}

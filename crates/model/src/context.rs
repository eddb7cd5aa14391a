//! The two ways in which a relation vector takes in a sentence's wording: by the words between the entities, and by a
//! copy of the sentence in which the entities are blanked.
//!
//! Entities tell relations apart where their kinds differ, as a person and a date do. Where they are all of one kind,
//! as the terms of a science are, they mostly tell the topic, and only the wording tells the relation.

use std::ops::Range;

use relscope_weights::ModelError;

use crate::tokenized::TokenizedInstance;

/// The pieces between two entities. If there are none, it is the pieces of the entities themselves.
pub(crate) fn between(head: &Range<usize>, tail: &Range<usize>) -> Range<usize> {
    let gap = head.end.min(tail.end)..head.start.max(tail.start);
    if gap.is_empty() { head.start.min(tail.start)..head.end.max(tail.end) } else { gap }
}

/// The ids of the pieces that stand for the entities in a blanked sentence.
#[derive(Clone, Copy)]
pub(crate) struct Placeholders {
    head: u32,
    tail: u32,
}

impl Placeholders {
    /// Looks up the words X and Y, which stand for the head and the tail.
    pub fn find(tokenizer: &tokenizers::Tokenizer) -> Result<Self, ModelError> {
        let piece = |word: &str| {
            let encoding =
                tokenizer.encode(word, false).map_err(|error| ModelError::damaged("tokenizer.json", error))?;
            encoding.get_ids().last().copied().ok_or(ModelError::NoPiece("stand for an entity", "blanked"))
        };
        Ok(Self { head: piece(" X")?, tail: piece(" Y")? })
    }

    /// A copy of `instance` with one placeholder in the place of each entity.
    pub fn blank(self, instance: &TokenizedInstance) -> TokenizedInstance {
        let mut blanked = TokenizedInstance::default();
        for (position, &id) in instance.ids.iter().enumerate() {
            if position == instance.head.start {
                blanked.head = blanked.ids.len()..blanked.ids.len() + 1;
                blanked.ids.push(self.head);
            }
            if position == instance.tail.start {
                blanked.tail = blanked.ids.len()..blanked.ids.len() + 1;
                blanked.ids.push(self.tail);
            }
            if !instance.head.contains(&position) && !instance.tail.contains(&position) {
                blanked.ids.push(id);
            }
        }
        blanked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entities_with_nothing_between_them_stand_for_it() {
        assert_eq!([between(&(1..3), &(6..7)), between(&(6..7), &(1..3))], [3..6, 3..6]);
        assert_eq!([between(&(1..3), &(3..4)), between(&(1..6), &(2..3))], [1..4, 1..6]);
    }

    #[test]
    fn blanking_keeps_the_order_and_no_piece_of_an_entity() {
        let blank = |head, tail| {
            let instance = TokenizedInstance { ids: (0..7).collect(), head, tail, ..Default::default() };
            let blanked = Placeholders { head: 10, tail: 20 }.blank(&instance);
            (blanked.ids, blanked.head, blanked.tail)
        };
        assert_eq!(blank(4..6, 1..3), (vec![0, 20, 3, 10, 6], 3..4, 1..2));
        assert_eq!(blank(1..5, 2..3), (vec![0, 10, 20, 5, 6], 1..2, 2..3));
    }
}

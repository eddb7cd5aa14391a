//! What is added to a sentence before the encoder reads it: markers round the entities, a prompt, and a copy with
//! the entities blanked.

use std::ops::Range;

use relscope_config::{ModelSettings, PromptPart};
use relscope_weights::ModelError;

use crate::{
    context::{self, Placeholders},
    tokenized::TokenizedInstance,
};

/// Where an entity is repeated outside its sentence, at most this many of its pieces are.
pub(crate) const MAX_REPEATED: usize = 16;

/// The pieces that may serve as markers. The first four that a vocabulary has are taken.
const MARKER_CANDIDATES: [&str; 14] =
    ["[unused1]", "[unused2]", "[unused3]", "[unused4]", "<", ">", "{", "}", "(", ")", "-", ";", "'", ","];

/// The ids of the pieces that open and close each entity.
#[derive(Clone, Copy)]
pub(crate) struct Markers {
    pub head_start: u32,
    head_end: u32,
    tail_start: u32,
    tail_end: u32,
}

impl Markers {
    const COUNT: usize = 4;

    /// Chooses the markers from a tokeniser's vocabulary.
    pub fn find(tokenizer: &tokenizers::Tokenizer) -> Result<Self, ModelError> {
        let ids: Vec<u32> = MARKER_CANDIDATES.iter().filter_map(|piece| tokenizer.token_to_id(piece)).collect();
        match ids[..] {
            [head_start, head_end, tail_start, tail_end, ..] => Ok(Self { head_start, head_end, tail_start, tail_end }),
            _ => Err(ModelError::NoPiece("mark entities with", "markers")),
        }
    }

    /// Surrounds both entities with markers. Afterwards each entity's span is its opening marker.
    fn insert(self, instance: &mut TokenizedInstance) {
        let mut insertions = [
            (instance.head.start, Boundary::HeadStart),
            (instance.head.end, Boundary::HeadEnd),
            (instance.tail.start, Boundary::TailStart),
            (instance.tail.end, Boundary::TailEnd),
        ];
        insertions.sort_unstable();
        for (inserted, (position, boundary)) in insertions.into_iter().enumerate() {
            let position = position + inserted;
            let marker = match boundary {
                Boundary::HeadEnd => self.head_end,
                Boundary::TailEnd => self.tail_end,
                Boundary::HeadStart => {
                    instance.head = position..position + 1;
                    self.head_start
                }
                Boundary::TailStart => {
                    instance.tail = position..position + 1;
                    self.tail_start
                }
            };
            instance.ids.insert(position, marker);
        }
    }
}

/// An end of an entity. Markers at the same position are inserted in this order, so a closing marker comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Boundary {
    HeadEnd,
    TailEnd,
    HeadStart,
    TailStart,
}

/// One word of a prompt, in a vocabulary's ids.
enum Slot {
    Head,
    Tail,
    Mask(u32),
    Text(Vec<u32>),
}

impl Slot {
    fn new(part: PromptPart<'_>, tokenizer: &tokenizers::Tokenizer, separator: u32) -> Result<Self, ModelError> {
        match part {
            PromptPart::Head => Ok(Self::Head),
            PromptPart::Tail => Ok(Self::Tail),
            PromptPart::Separator => Ok(Self::Text(vec![separator])),
            PromptPart::Mask => {
                let mask = ["[MASK]", "<mask>"].into_iter().find_map(|piece| tokenizer.token_to_id(piece));
                mask.map(Self::Mask).ok_or(ModelError::NoPiece("stand for {mask}", "prompt"))
            }
            PromptPart::Word(word) => match tokenizer.encode(format!(" {word}"), false) {
                Ok(encoding) => Ok(Self::Text(encoding.get_ids().into())),
                Err(error) => Err(ModelError::damaged("tokenizer.json", error)),
            },
        }
    }
}

/// The markers, the prompt and the placeholders that some settings ask for, in one vocabulary's ids. The default adds nothing.
#[derive(Default)]
pub(crate) struct Template {
    markers: Option<Markers>,
    prompt: Vec<Slot>,
    reads_between: bool,
    placeholders: Option<Placeholders>,
}

impl Template {
    /// Looks the markers and the prompt up in a vocabulary. `separator` is the piece that ends a sentence.
    pub fn new(
        settings: &ModelSettings,
        tokenizer: &tokenizers::Tokenizer,
        separator: u32,
    ) -> Result<Self, ModelError> {
        let mut template = Self { reads_between: settings.reads_between(), ..Self::default() };
        if settings.reads_blanked() {
            template.placeholders = Some(Placeholders::find(tokenizer)?);
        }
        if settings.markers {
            template.markers = Some(Markers::find(tokenizer)?);
        }
        if let Some(prompt) = &settings.prompt {
            for part in prompt.parts() {
                template.prompt.push(Slot::new(part, tokenizer, separator)?);
            }
        }
        Ok(template)
    }

    /// How many pieces the markers and the prompt add to a sentence whose entities have these numbers of pieces.
    /// It allows for the blanked copy, which is one piece longer if both entities are the same single piece.
    pub fn added_pieces(&self, head_length: usize, tail_length: usize) -> usize {
        let length = |slot: &Slot| match slot {
            Slot::Head => head_length.min(MAX_REPEATED),
            Slot::Tail => tail_length.min(MAX_REPEATED),
            Slot::Mask(_) => 1,
            Slot::Text(ids) => ids.len(),
        };
        let markers = if self.markers.is_some() { Markers::COUNT } else { 0 };
        markers + self.prompt.iter().map(length).sum::<usize>() + usize::from(self.placeholders.is_some())
    }

    /// Completes an instance that has only its first special piece and its words, and ends it with the `separator`.
    pub fn finish(&self, instance: &mut TokenizedInstance, separator: u32) {
        let mut blanked = self.placeholders.map(|placeholders| placeholders.blank(instance));
        for input in std::iter::once(&mut *instance).chain(&mut blanked) {
            self.apply(input);
            input.ids.push(separator);
            if self.reads_between {
                input.between = Some(context::between(&input.head, &input.tail));
            }
        }
        instance.blanked = blanked.map(Box::new);
    }

    /// Adds the markers and the prompt to an instance that does not yet have its final separator.
    fn apply(&self, instance: &mut TokenizedInstance) {
        let repeated = |span: &Range<usize>| instance.ids[span.start..span.end.min(span.start + MAX_REPEATED)].to_vec();
        let head_ids = repeated(&instance.head);
        let tail_ids = repeated(&instance.tail);
        if let Some(markers) = self.markers {
            markers.insert(instance);
        }
        for slot in &self.prompt {
            match slot {
                Slot::Head => instance.ids.extend(&head_ids),
                Slot::Tail => instance.ids.extend(&tail_ids),
                Slot::Text(ids) => instance.ids.extend(ids),
                Slot::Mask(mask) => {
                    instance.masks.push(instance.ids.len());
                    instance.ids.push(*mask);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn applied(template: &Template, head: Range<usize>, tail: Range<usize>) -> TokenizedInstance {
        let added = template.added_pieces(head.len(), tail.len());
        let mut instance = TokenizedInstance { ids: vec![0, 1, 2, 3, 4], head, tail, ..Default::default() };
        template.apply(&mut instance);
        assert_eq!(instance.ids.len(), 5 + added);
        instance
    }

    #[test]
    fn markers_surround_entities_that_touch_or_nest() {
        let template = Template {
            markers: Some(Markers { head_start: 10, head_end: 11, tail_start: 20, tail_end: 21 }),
            ..Template::default()
        };
        let touching = applied(&template, 3..5, 1..3);
        assert_eq!((touching.ids, touching.head, touching.tail), (vec![0, 20, 1, 2, 21, 10, 3, 4, 11], 5..6, 1..2));
        assert_eq!(applied(&template, 1..4, 2..3).ids, [0, 10, 1, 20, 2, 21, 3, 11, 4]);
    }

    #[test]
    fn a_prompt_repeats_the_entities_and_notes_its_masks() {
        let prompt = vec![Slot::Tail, Slot::Text(vec![7, 8]), Slot::Mask(9), Slot::Head];
        let instance = applied(&Template { prompt, ..Template::default() }, 1..3, 4..5);
        assert_eq!((instance.ids, instance.masks), (vec![0, 1, 2, 3, 4, 4, 7, 8, 9, 1, 2], vec![8]));
    }
}

use std::ops::Range;

use relscope_config::ModelSettings;
use relscope_corpus::Unlabelled;

use crate::{
    EncoderConfig, ModelError,
    layout::{Arrangement, Layout, MAX_REPEATED, markers},
};

const FILE: &str = "tokenizer.json";

/// An instance as the encoder sees it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TokenizedInstance {
    /// Vocabulary ids, from `[CLS]` to `[SEP]`, or from `<s>` to `</s>`.
    pub ids: Vec<u32>,
    /// The positions in `ids` of the pieces that overlap the head.
    pub head: Range<usize>,
    /// The positions in `ids` of the pieces that overlap the tail.
    pub tail: Range<usize>,
    /// The positions in `ids` of the prompt's masks.
    pub masks: Vec<usize>,
    /// Whether part of the sentence was left out to make it fit.
    pub cut: bool,
}

impl TokenizedInstance {
    /// The stretches that make the relation vector: the head, the tail, and each mask.
    pub fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        [self.head.clone(), self.tail.clone()].into_iter().chain(self.masks.iter().map(|&mask| mask..mask + 1))
    }

    /// A note for the user that counts the cut ones among `instances`, if there are any.
    pub fn cut_note<'a>(instances: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        let (cut, all) =
            instances.into_iter().fold((0, 0), |(cut, all), pieces| (cut + usize::from(pieces.cut), all + 1));
        (cut > 0)
            .then(|| format!("Too long, and so cut to a window that keeps both entities: {cut} of {all} sentences"))
    }
}

/// Whole words of a sentence that fit the model at once.
pub(crate) struct Window {
    pub ids: Vec<u32>,
    pub words: Vec<Word>,
}

pub(crate) struct Word {
    /// The position of its first piece in the window's ids.
    pub piece: usize,
    /// Its code points in the sentence.
    pub chars: Range<usize>,
}

/// Splits sentences into word pieces and finds the entities among them.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    first: u32,
    last: u32,
    positions: usize,
    layout: Layout,
}

impl Tokenizer {
    /// Reads a `tokenizer.json` that belongs to a model with this configuration.
    pub fn new(json: &[u8], config: &EncoderConfig) -> Result<Self, ModelError> {
        let damaged = |error| ModelError::damaged(FILE, error);
        let mut inner = tokenizers::Tokenizer::from_bytes(json).map_err(damaged)?;
        // Some files ask for padding or truncation, and the latter would drop entities unseen.
        inner.with_padding(None).with_truncation(None).map_err(damaged)?;
        if inner.get_vocab(true).into_values().any(|id| id as usize >= config.vocab_size) {
            return Err(ModelError::damaged(
                FILE,
                format!("it has more pieces than the model's {}", config.vocab_size),
            ));
        }
        let ends = |[first, last]: [&str; 2]| inner.token_to_id(first).zip(inner.token_to_id(last));
        // A vocabulary may hold both pairs, so the file's own template comes first.
        let (first, last) = match *inner.encode("", true).map_err(damaged)?.get_ids() {
            [first, last] => Some((first, last)),
            _ => ends(["[CLS]", "[SEP]"]).or_else(|| ends(["<s>", "</s>"])),
        }
        .filter(|&(first, last)| (first.max(last) as usize) < config.vocab_size)
        .ok_or_else(|| ModelError::damaged(FILE, "it has no pieces that begin and end a sentence"))?;
        Ok(Self { first, last, positions: config.max_pieces(), layout: Layout::default(), inner })
    }

    /// The same tokeniser, adding the markers and the prompt that `shape` asks for.
    pub(crate) fn shaped(self, shape: &ModelSettings) -> Result<Self, ModelError> {
        Ok(Self { layout: Layout::new(shape, &self.inner, self.last)?, ..self })
    }

    /// The ids of a word, as it would be split after a space.
    pub fn ids(&self, word: &str) -> Result<Vec<u32>, ModelError> {
        Ok(self.split(&format!(" {word}"))?.get_ids().into())
    }

    /// A whole sentence, in as many windows as the model's length needs.
    pub(crate) fn windows(&self, text: &str) -> Result<Vec<Window>, ModelError> {
        let encoding = self.split(text)?;
        let (words, offsets) = (encoding.get_word_ids(), encoding.get_offsets());
        let room = self.positions - 2;
        let (mut windows, mut start) = (Vec::<Window>::new(), 0);
        for word in words.chunk_by(|a, b| a == b) {
            // Only a word's first piece is tagged, so an endless word may lose its last ones.
            let ids = &encoding.get_ids()[start..][..word.len().min(room)];
            let window = match windows.last_mut() {
                Some(window) if window.ids.len() - 1 + ids.len() <= room => window,
                _ => windows.push_mut(Window { ids: vec![self.first], words: Vec::new() }),
            };
            let chars = offsets[start].0..offsets[start + word.len() - 1].1;
            window.words.push(Word { piece: window.ids.len(), chars });
            window.ids.extend(ids);
            start += word.len();
        }
        windows.iter_mut().for_each(|window| window.ids.push(self.last));
        Ok(windows)
    }

    /// A note for the user, if the vocabulary does not cover the language of many of the `texts`.
    pub fn language_note<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Option<String> {
        crate::legibility::note(&self.inner, &Vec::from_iter(texts))
    }

    /// Each word piece of an instance as the vocabulary spells it.
    pub fn spell(&self, instance: &TokenizedInstance) -> Vec<String> {
        instance.ids.iter().map(|&id| self.inner.id_to_token(id).unwrap_or_default()).collect()
    }

    fn split(&self, text: &str) -> Result<tokenizers::Encoding, ModelError> {
        self.inner.encode_char_offsets(text, false).map_err(|error| ModelError::damaged(FILE, error))
    }

    /// Encodes an instance in at most `max_pieces` pieces, or as many as the model has positions.
    /// Markers and a prompt come on top of `max_pieces`.
    pub fn encode(&self, instance: &Unlabelled<'_>, max_pieces: usize) -> Result<TokenizedInstance, ModelError> {
        Ok(self.encode_words(instance, max_pieces)?.0)
    }

    /// Encodes an instance for a classifier that reads only the first piece, which stands for both entities.
    pub fn arrange(
        &self,
        instance: &Unlabelled<'_>,
        max_pieces: usize,
        arrangement: Arrangement,
    ) -> Result<TokenizedInstance, ModelError> {
        let most = MAX_REPEATED.min(self.positions / 8).max(1);
        let added = if arrangement == Arrangement::Sentence { 0 } else { 2 * most + 2 };
        let TokenizedInstance { ids, head, tail, cut, .. } =
            self.encode(instance, max_pieces.min(self.positions.saturating_sub(added)))?;
        let [head, tail] = [head, tail].map(|span| &ids[span.start..span.end.min(span.start + most)]);
        let entities = |between| [&[self.first], head, &[between], tail, &[self.last]].concat();
        let (ids, cut) = match arrangement {
            Arrangement::Entities => (entities(self.last), false),
            Arrangement::Both => ([&entities(self.last), &ids[1..]].concat(), cut),
            Arrangement::BothMarked => ([&entities(markers(&self.inner)?[0]), &ids[1..]].concat(), cut),
            Arrangement::Sentence => (ids, cut),
        };
        Ok(TokenizedInstance { ids, head: 0..1, tail: 0..1, masks: Vec::new(), cut })
    }

    /// Like [`Self::encode`], with the positions at which a word or an entity begins. They hold only
    /// if the encoder was loaded without markers.
    pub fn encode_words(
        &self,
        instance: &Unlabelled<'_>,
        max_pieces: usize,
    ) -> Result<(TokenizedInstance, Vec<usize>), ModelError> {
        let encoding = self.split(instance.text)?;
        let locate = |role, chars: &Range<usize>| {
            let overlaps = |&(start, end): &(usize, usize)| start < chars.end && chars.start < end;
            let offsets = encoding.get_offsets();
            let ends = offsets.iter().position(overlaps).zip(offsets.iter().rposition(overlaps));
            ends.map(|(first, last)| first..last + 1)
                .ok_or_else(|| ModelError::EmptyEntity { id: instance.id.into(), role })
        };
        let (head, tail) = (locate("head", &instance.head_chars)?, locate("tail", &instance.tail_chars)?);

        let added = self.layout.length([head.len(), tail.len()]);
        let room = max_pieces.min(self.positions.saturating_sub(added)).saturating_sub(2);
        let kept = window(encoding.len(), &head, &tail, room).map_err(|needed| ModelError::LongEntities {
            id: instance.id.into(),
            needed,
            room,
        })?;
        let shifted = |span: Range<usize>| {
            let start = 1 + kept.partition_point(|&piece| piece < span.start);
            start..start + span.len()
        };
        let inside = kept.iter().map(|&piece| encoding.get_ids()[piece]);
        let mut pieces = TokenizedInstance {
            ids: [self.first].into_iter().chain(inside).collect(),
            head: shifted(head),
            tail: shifted(tail),
            masks: Vec::new(),
            cut: kept.len() < encoding.len(),
        };
        let word = |at: usize| encoding.get_word_ids()[kept[at - 1]];
        let begins = |&at: &usize| [1, pieces.head.start, pieces.tail.start].contains(&at) || word(at) != word(at - 1);
        let firsts = (1..=kept.len()).filter(begins).collect();
        self.layout.apply(&mut pieces);
        pieces.ids.push(self.last);
        Ok((pieces, firsts))
    }
}

/// Which of `length` pieces to keep when there is only `room` for some, in order.
///
/// The window reaches from one entity to the other and evenly beyond them. If they lie too far
/// apart for that, each keeps its surroundings and the middle goes. If even the entities do not
/// fit, the error is their length.
fn window(length: usize, head: &Range<usize>, tail: &Range<usize>, room: usize) -> Result<Vec<usize>, usize> {
    let gap =
        |piece: usize, span: &Range<usize>| span.start.saturating_sub(piece).max((piece + 1).saturating_sub(span.end));
    let both = head.start.min(tail.start)..head.end.max(tail.end);
    let remoteness =
        |piece| if both.len() <= room { gap(piece, &both) } else { gap(piece, head).min(gap(piece, tail)) };
    let mut kept: Vec<usize> = (0..length).collect();
    kept.sort_by_key(|&piece| remoteness(piece));
    let needed = kept.partition_point(|&piece| remoteness(piece) == 0);
    if needed > room {
        return Err(needed);
    }
    kept.truncate(room);
    kept.sort_unstable();
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::window;

    #[test]
    fn a_window_is_centred_on_the_entities() {
        assert_eq!(window(4, &(0..1), &(3..4), 10), Ok(vec![0, 1, 2, 3]));
        assert_eq!(window(100, &(53..54), &(50..51), 8), Ok((48..56).collect()));
        assert_eq!(window(100, &(97..98), &(99..100), 6), Ok((94..100).collect()));
    }

    #[test]
    fn entities_far_apart_each_keep_their_surroundings() {
        assert_eq!(window(100, &(10..12), &(90..91), 7), Ok(vec![9, 10, 11, 12, 89, 90, 91]));
    }

    #[test]
    fn entities_are_never_cut() {
        assert_eq!(window(100, &(10..15), &(90..93), 7), Err(8));
    }
}

//! Splits sentences into word pieces, and finds the entities among the pieces.

use std::ops::Range;

use relscope_config::ModelSettings;
use relscope_corpus::Unlabelled;
use relscope_weights::{EncoderConfig, ModelError};

use crate::{
    language_coverage,
    template::{MAX_REPEATED, Markers, Template},
    tokenized::TokenizedInstance,
};

const FILE: &str = "tokenizer.json";

/// How a classifier that reads only the first token is shown an instance.
///
/// These are the inputs of Bassignana and Plank's Appendix E. Their fifth input is `Sentence` with markers.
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

/// As many whole words of a sentence as fit the model at once.
pub struct WordWindow {
    /// The words' pieces, between the two special pieces.
    pub ids: Vec<u32>,
    /// The words, in order.
    pub words: Vec<WindowWord>,
}

/// Where a word lies in its window and in its sentence.
pub struct WindowWord {
    /// The position of the word's first piece in the window's ids.
    pub first_piece: usize,
    /// The word's code points in the sentence.
    pub chars: Range<usize>,
}

/// An encoder's tokeniser, which keeps track of where the entities are.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// The id of the piece that begins a sentence: `[CLS]` or `<s>`.
    cls: u32,
    /// The id of the piece that ends a sentence: `[SEP]` or `</s>`.
    sep: u32,
    /// The most pieces that the model takes at once.
    model_limit: usize,
    template: Template,
}

impl Tokenizer {
    /// Reads a `tokenizer.json` that belongs to a model with this configuration.
    pub fn new(json: &[u8], config: &EncoderConfig) -> Result<Self, ModelError> {
        let damaged = |error| ModelError::damaged(FILE, error);
        let mut inner = tokenizers::Tokenizer::from_bytes(json).map_err(damaged)?;
        // Some files ask for padding or truncation, and truncation would drop entities unnoticed.
        inner.with_padding(None).with_truncation(None).map_err(damaged)?;
        if inner.get_vocab(true).into_values().any(|id| id as usize >= config.vocab_size) {
            let cause = format!("it has more pieces than the model's {}", config.vocab_size);
            return Err(ModelError::damaged(FILE, cause));
        }
        let look_up = |cls, sep| inner.token_to_id(cls).zip(inner.token_to_id(sep));
        // A vocabulary may hold both pairs, so the pieces that the file itself adds to an empty text come first.
        let special_pieces = match *inner.encode("", true).map_err(damaged)?.get_ids() {
            [cls, sep] => Some((cls, sep)),
            _ => look_up("[CLS]", "[SEP]").or_else(|| look_up("<s>", "</s>")),
        };
        match special_pieces {
            Some((cls, sep)) if (cls.max(sep) as usize) < config.vocab_size => {
                Ok(Self { inner, cls, sep, model_limit: config.max_pieces, template: Template::default() })
            }
            _ => Err(ModelError::damaged(FILE, "it has no pieces that begin and end a sentence")),
        }
    }

    /// Whether the tokeniser in a `tokenizer.json` tells capitals from small letters.
    pub fn is_cased(json: &[u8]) -> Result<bool, ModelError> {
        let damaged = |error| ModelError::damaged(FILE, error);
        let tokenizer = tokenizers::Tokenizer::from_bytes(json).map_err(damaged)?;
        let encode = |text| tokenizer.encode(text, false).map_err(damaged);
        Ok(encode("The")?.get_ids() != encode("the")?.get_ids())
    }

    /// Makes the tokeniser add what `settings` ask for: markers, a prompt, or a blanked copy of the sentence.
    pub(crate) fn with_template(self, settings: &ModelSettings) -> Result<Self, ModelError> {
        Ok(Self { template: Template::new(settings, &self.inner, self.sep)?, ..self })
    }

    /// The ids of a word's pieces, as the word would be split after a space.
    pub fn ids(&self, word: &str) -> Result<Vec<u32>, ModelError> {
        Ok(self.split(&format!(" {word}"))?.get_ids().into())
    }

    /// Cuts a whole sentence into as many windows as the model's length limit makes necessary.
    pub fn windows(&self, text: &str) -> Result<Vec<WordWindow>, ModelError> {
        let encoding = self.split(text)?;
        let offsets = encoding.get_offsets();
        let room = self.model_limit - 2;
        let mut windows: Vec<WordWindow> = Vec::new();
        let mut start = 0;
        // SentencePiece takes all that lies between two spaces for one word, so "(London)" has to be cut further.
        let characters: Vec<char> = text.chars().collect();
        let stands_alone = |at: usize| characters.get(at).copied().is_some_and(is_a_word_alone);
        let continues = |&last: &usize, &next: &usize| {
            let boundary = offsets[next].0;
            let is_cut =
                boundary >= offsets[last].1 && (stands_alone(boundary) || stands_alone(boundary.wrapping_sub(1)));
            encoding.get_word_ids()[last] == encoding.get_word_ids()[next] && !is_cut
        };
        for word in (0..encoding.len()).collect::<Vec<_>>().chunk_by(continues) {
            // Only a word's first piece is tagged, so a word that is longer than a window may lose its last pieces.
            let ids = &encoding.get_ids()[start..][..word.len().min(room)];
            let window = match windows.last_mut() {
                Some(window) if window.ids.len() - 1 + ids.len() <= room => window,
                _ => windows.push_mut(WordWindow { ids: vec![self.cls], words: Vec::new() }),
            };
            let chars = offsets[start].0..offsets[start + word.len() - 1].1;
            window.words.push(WindowWord { first_piece: window.ids.len(), chars });
            window.ids.extend(ids);
            start += word.len();
        }
        for window in &mut windows {
            window.ids.push(self.sep);
        }
        Ok(windows)
    }

    /// The pieces of two texts in one input, as a model that compares them reads it. It is `None` if that is too long.
    pub(crate) fn encode_both(&self, first: &str, second: &str) -> Result<Option<Vec<u32>>, ModelError> {
        let encoding =
            self.inner.encode_fast((first, second), true).map_err(|error| ModelError::damaged(FILE, error))?;
        Ok((encoding.len() <= self.model_limit).then(|| encoding.get_ids().into()))
    }

    /// A note for the user, if the vocabulary does not cover the language of many of the `texts`.
    pub fn language_note<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let texts: Vec<&str> = texts.into_iter().collect();
        language_coverage::note(&self.inner, &texts)
    }

    /// Each word piece of an instance as the vocabulary spells it.
    pub fn spell(&self, instance: &TokenizedInstance) -> Vec<String> {
        instance.ids.iter().map(|&id| self.inner.id_to_token(id).unwrap_or_default()).collect()
    }

    fn split(&self, text: &str) -> Result<tokenizers::Encoding, ModelError> {
        self.inner.encode_char_offsets(text, false).map_err(|error| ModelError::damaged(FILE, error))
    }

    /// Encodes an instance in at most `max_pieces` pieces, and never in more than the model takes.
    /// Markers and a prompt come on top of `max_pieces`.
    pub fn encode(&self, instance: &Unlabelled<'_>, max_pieces: usize) -> Result<TokenizedInstance, ModelError> {
        let (tokenized, _) = self.encode_words(instance, max_pieces)?;
        Ok(tokenized)
    }

    /// Encodes an instance for a classifier that reads only the first token. Both entities' spans point at it.
    pub fn arrange(
        &self,
        instance: &Unlabelled<'_>,
        max_pieces: usize,
        arrangement: Arrangement,
    ) -> Result<TokenizedInstance, ModelError> {
        let entity_limit = MAX_REPEATED.min(self.model_limit / 8).max(1);
        let added = if arrangement == Arrangement::Sentence { 0 } else { 2 * entity_limit + 2 };
        let TokenizedInstance { ids, head, tail, cut, .. } =
            self.encode(instance, max_pieces.min(self.model_limit.saturating_sub(added)))?;
        let [head, tail] = [head, tail].map(|span| &ids[span.start..span.end.min(span.start + entity_limit)]);
        let entities = |between| [&[self.cls], head, &[between], tail, &[self.sep]].concat();
        let ids = match arrangement {
            Arrangement::Entities => entities(self.sep),
            Arrangement::Both => [&entities(self.sep), &ids[1..]].concat(),
            Arrangement::BothMarked => [&entities(Markers::find(&self.inner)?.head_start), &ids[1..]].concat(),
            Arrangement::Sentence => ids,
        };
        let cut = cut && arrangement != Arrangement::Entities;
        Ok(TokenizedInstance { ids, head: 0..1, tail: 0..1, cut, ..Default::default() })
    }

    /// Encodes an instance as [`Self::encode`] does, and also returns the positions at which a word or an entity
    /// begins. Those positions are right only if the encoder was loaded without markers.
    pub fn encode_words(
        &self,
        instance: &Unlabelled<'_>,
        max_pieces: usize,
    ) -> Result<(TokenizedInstance, Vec<usize>), ModelError> {
        let encoding = self.split(instance.text)?;
        let locate = |role, chars| {
            overlapping_pieces(encoding.get_offsets(), chars)
                .ok_or_else(|| ModelError::EmptyEntity { id: instance.id.into(), role })
        };
        let head = locate("head", &instance.head_chars)?;
        let tail = locate("tail", &instance.tail_chars)?;

        let added = self.template.added_pieces(head.len(), tail.len());
        let room = max_pieces.min(self.model_limit.saturating_sub(added)).saturating_sub(2);
        let too_long = |needed| ModelError::LongEntities { id: instance.id.into(), needed, room };
        let kept = pieces_to_keep(encoding.len(), &head, &tail, room).map_err(too_long)?;
        // A kept piece's position is one more than its index in `kept`, because `[CLS]` comes first.
        let among_kept = |span: Range<usize>| {
            let start = 1 + kept.partition_point(|&piece| piece < span.start);
            start..start + span.len()
        };
        let mut ids = vec![self.cls];
        ids.extend(kept.iter().map(|&piece| encoding.get_ids()[piece]));
        let mut tokenized = TokenizedInstance {
            ids,
            head: among_kept(head),
            tail: among_kept(tail),
            cut: kept.len() < encoding.len(),
            ..Default::default()
        };

        let word_at = |position: usize| encoding.get_word_ids()[kept[position - 1]];
        let begins_word = |&position: &usize| {
            [1, tokenized.head.start, tokenized.tail.start].contains(&position)
                || word_at(position) != word_at(position - 1)
        };
        let word_starts = (1..=kept.len()).filter(begins_word).collect();
        self.template.finish(&mut tokenized, self.sep);
        Ok((tokenized, word_starts))
    }
}

/// Whether a character is punctuation, or is from a script that is written without spaces.
fn is_a_word_alone(character: char) -> bool {
    character.is_ascii_punctuation()
        || matches!(character, '«' | '»' | '\u{2010}'..='\u{2027}' | '\u{3001}'..='\u{3011}' | '\u{4e00}'..='\u{9fff}' | '，')
}

/// The pieces that overlap the code points `chars`, given the `offsets` at which each piece starts and ends.
fn overlapping_pieces(offsets: &[(usize, usize)], chars: &Range<usize>) -> Option<Range<usize>> {
    let overlaps = |&(start, end): &(usize, usize)| start < chars.end && chars.start < end;
    let first = offsets.iter().position(overlaps)?;
    let last = offsets.iter().rposition(overlaps)?;
    Some(first..last + 1)
}

/// Chooses which of a sentence's `length` pieces to keep when there is `room` for only some. They are in order.
///
/// The kept pieces reach from one entity to the other, and evenly beyond them. If the entities lie too far apart for
/// that, each keeps its surroundings and the middle goes. If even the entities do not fit, the error is their length.
fn pieces_to_keep(length: usize, head: &Range<usize>, tail: &Range<usize>, room: usize) -> Result<Vec<usize>, usize> {
    let gap =
        |piece: usize, span: &Range<usize>| span.start.saturating_sub(piece).max((piece + 1).saturating_sub(span.end));
    let both = head.start.min(tail.start)..head.end.max(tail.end);
    let distance = |piece| if both.len() <= room { gap(piece, &both) } else { gap(piece, head).min(gap(piece, tail)) };
    let mut kept: Vec<usize> = (0..length).collect();
    kept.sort_by_key(|&piece| distance(piece));
    let needed = kept.partition_point(|&piece| distance(piece) == 0);
    if needed > room {
        return Err(needed);
    }
    kept.truncate(room);
    kept.sort_unstable();
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn punctuation_and_chinese_characters_are_words_of_their_own_under_sentencepiece() {
        let pieces = ["<s>", "</s>", "<unk>", "▁(", "Lon", "don", ")", "▁Paris", ",", "▁北京", "很"];
        let json = json!({
            "pre_tokenizer": {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"},
            "model": {"type": "Unigram", "unk_id": 2, "vocab": pieces.map(|piece| (piece, -1.0))},
        });
        let config = EncoderConfig {
            vocab_size: pieces.len(),
            hidden_size: 32,
            num_hidden_layers: 1,
            num_attention_heads: 1,
            intermediate_size: 32,
            max_pieces: 32,
        };
        let text = "(London) Paris, 北京很";
        let windows = Tokenizer::new(json.to_string().as_bytes(), &config).unwrap().windows(text).unwrap();
        let word = |word: &WindowWord| text.chars().take(word.chars.end).skip(word.chars.start).collect::<String>();
        assert_eq!(
            windows[0].words.iter().map(word).collect::<Vec<_>>(),
            ["(", "London", ")", " Paris", ",", " 北京", "很"]
        );
    }

    #[test]
    fn a_window_is_centred_on_the_entities() {
        assert_eq!(pieces_to_keep(4, &(0..1), &(3..4), 10), Ok(vec![0, 1, 2, 3]));
        assert_eq!(pieces_to_keep(100, &(53..54), &(50..51), 8), Ok((48..56).collect()));
        assert_eq!(pieces_to_keep(100, &(97..98), &(99..100), 6), Ok((94..100).collect()));
    }

    #[test]
    fn entities_far_apart_each_keep_their_surroundings() {
        assert_eq!(pieces_to_keep(100, &(10..12), &(90..91), 7), Ok(vec![9, 10, 11, 12, 89, 90, 91]));
    }

    #[test]
    fn entities_are_never_cut() {
        assert_eq!(pieces_to_keep(100, &(10..15), &(90..93), 7), Err(8));
    }
}

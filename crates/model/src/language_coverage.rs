//! Tells whether an encoder's vocabulary covers the language of some sentences.
//!
//! A vocabulary has the short, common words of its own languages as single pieces. An English vocabulary splits under
//! a fifth of the short lower-case words of English text, even biomedical text, and at least two fifths of the short
//! words of other languages. A script that a vocabulary lacks becomes the unknown piece, or is spelt out in bytes.

use std::ops::RangeInclusive;

use tokenizers::{Encoding, Tokenizer};

/// The encoder that users are pointed to.
const MULTILINGUAL_ENCODER: &str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2";
/// A vocabulary of this size serves many languages, and splits words even of those that it knows.
const MULTILINGUAL_VOCABULARY: usize = 100_000;
/// At most this many sentences are looked at.
const SAMPLE: usize = 2000;
/// The number of letters in a short word.
const SHORT: RangeInclusive<usize> = 3..=8;

/// A sentence is in an unknown script if it loses this share of its letters.
const LOST_LETTERS: f32 = 0.25;
/// A sentence looks foreign if this share of its short words is split, and at least two are.
const SPLIT_WORDS: f32 = 0.3;
/// The share of sentences in an unknown script that is worth a note.
const MANY_UNKNOWN: f32 = 0.05;
/// The share of foreign-looking sentences that is worth a note. It is higher, since technical English has some.
const MANY_FOREIGN: f32 = 0.3;

/// A note for the user, if the vocabulary does not cover the language of many of the `texts`.
pub fn note(tokenizer: &Tokenizer, texts: &[&str]) -> Option<String> {
    let is_multilingual = tokenizer.get_vocab_size(false) >= MULTILINGUAL_VOCABULARY;
    let unknown_pieces = ["[UNK]", "<unk>"].map(|piece| tokenizer.token_to_id(piece));
    let mut seen = 0;
    let mut unknown = 0;
    let mut foreign = 0;
    for text in texts.iter().step_by(texts.len().div_ceil(SAMPLE).max(1)) {
        let Ok(encoding) = tokenizer.encode(*text, false) else { continue };
        let coverage = Coverage::of(text, &encoding, &unknown_pieces);
        let lost = coverage.unknown_letters + if is_multilingual { 0 } else { coverage.letters_in_bytes };
        seen += 1;
        if share(lost, coverage.letters) > LOST_LETTERS {
            unknown += 1;
        } else if !is_multilingual
            && coverage.split_words >= 2
            && share(coverage.split_words, coverage.short_words) > SPLIT_WORDS
        {
            foreign += 1;
        }
    }

    let uncovered = share(unknown + foreign, seen);
    if share(unknown, seen) < MANY_UNKNOWN && uncovered < MANY_FOREIGN {
        return None;
    }
    Some(format!(
        "The encoder does not know the language or the script of about {:.0}% of the sentences, so what it finds in them \
         means little. Choose a multilingual encoder, such as {MULTILINGUAL_ENCODER}",
        100.0 * uncovered
    ))
}

fn share(part: usize, whole: usize) -> f32 {
    part as f32 / whole.max(1) as f32
}

/// Counts of the letters and words in one sentence that a vocabulary covers badly.
#[derive(Default)]
struct Coverage {
    letters: usize,
    /// Letters that became the unknown piece.
    unknown_letters: usize,
    /// Letters that take several pieces, each for some of their bytes.
    letters_in_bytes: usize,
    /// Short words without a capital. That leaves out most names, which any vocabulary splits.
    short_words: usize,
    /// Short words without a capital that take several pieces.
    split_words: usize,
}

impl Coverage {
    fn of(text: &str, encoding: &Encoding, unknown_pieces: &[Option<u32>]) -> Self {
        let between = |start: usize, end: usize| text.get(start..end).unwrap_or_default().trim();
        let letters = |part: &str| part.chars().filter(|character| character.is_alphabetic()).count();
        let offsets = encoding.get_offsets();
        let mut coverage = Self { letters: letters(text), ..Self::default() };

        for (index, (&id, &(start, end))) in encoding.get_ids().iter().zip(offsets).enumerate() {
            if unknown_pieces.contains(&Some(id)) {
                coverage.unknown_letters += letters(between(start, end));
            } else if index > 0 && start < offsets[index - 1].1 {
                coverage.letters_in_bytes += 1;
            }
        }

        let mut first = 0;
        for pieces in encoding.get_word_ids().chunk_by(|one, other| one == other) {
            let word = between(offsets[first].0, offsets[first + pieces.len() - 1].1);
            first += pieces.len();
            let is_plain = word.chars().all(|character| character.is_alphabetic() && !character.is_uppercase());
            if is_plain && SHORT.contains(&word.chars().count()) {
                coverage.short_words += 1;
                coverage.split_words += usize::from(pieces.len() > 1);
            }
        }
        coverage
    }
}

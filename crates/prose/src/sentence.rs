//! A sentence as the network reads it.

use std::ops::Range;

use relscope_model::{ModelError, Tokenizer, WindowWord, WordWindow};

/// A longer sentence is taken for a list or a table, and is not read.
pub const MAX_PIECES: usize = 192;

/// The number of features that describe how a word is written.
pub const SHAPE_SIZE: usize = 5;

/// A sentence's word pieces, and the words that they make up.
pub struct TokenizedSentence {
    pub ids: Vec<u32>,
    pub words: Vec<WindowWord>,
    /// For each piece, how its word is written. The encoder reads only lower case, so it cannot see that itself.
    pub shapes: Vec<[f32; SHAPE_SIZE]>,
}

impl TokenizedSentence {
    /// Splits a sentence into pieces. It is `None` if it has no words, or more than [`MAX_PIECES`] pieces.
    pub fn new(text: &str, tokenizer: &Tokenizer) -> Result<Option<Self>, ModelError> {
        let Ok([WordWindow { ids, words }]) = <[WordWindow; 1]>::try_from(tokenizer.windows(text)?) else {
            return Ok(None);
        };
        if ids.len() > MAX_PIECES {
            return Ok(None);
        }
        let characters: Vec<char> = text.chars().collect();
        let mut sentence = Self { shapes: vec![[0.0; SHAPE_SIZE]; ids.len()], ids, words };
        for index in 0..sentence.words.len() {
            let chars = sentence.words[index].chars.clone();
            let follows_a_word = index > 0 && sentence.words[index - 1].chars.end == chars.start;
            let pieces = sentence.pieces(&(index..index + 1));
            sentence.shapes[pieces].fill(shape(&characters[chars], index == 0, follows_a_word));
        }
        Ok(Some(sentence))
    }

    /// The words that overlap these code points, unless there are none.
    pub fn words_at(&self, chars: &Range<usize>) -> Option<Range<usize>> {
        let overlaps = |word: &WindowWord| word.chars.start < chars.end && chars.start < word.chars.end;
        Some(self.words.iter().position(overlaps)?..self.words.iter().rposition(overlaps)? + 1)
    }

    /// Whether a word begins with a capital, and is not the sentence's first.
    pub fn is_capitalised(&self, word: usize) -> bool {
        self.words.get(word).is_some_and(|word| self.shapes[word.first_piece][0] == 1.0)
    }

    /// Each run of [capitalised](Self::is_capitalised) words.
    pub fn capitalised_runs(&self) -> Vec<Range<usize>> {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for word in (0..self.words.len()).filter(|&word| self.is_capitalised(word)) {
            match runs.last_mut() {
                Some(run) if run.end == word => run.end += 1,
                _ => runs.push(word..word + 1),
            }
        }
        runs
    }

    /// The pieces of a run of words.
    pub fn pieces(&self, words: &Range<usize>) -> Range<usize> {
        let end = self.words.get(words.end).map_or(self.ids.len() - 1, |next| next.first_piece);
        self.words[words.start].first_piece..end
    }

    /// The code points of a run of words.
    pub fn chars(&self, words: &Range<usize>) -> Range<usize> {
        self.words[words.start].chars.start..self.words[words.end - 1].chars.end
    }
}

/// A capital says little in a sentence's first word, so that has a feature of its own.
fn shape(word: &[char], is_first: bool, follows_a_word: bool) -> [f32; SHAPE_SIZE] {
    let is_capitalised = word.first().is_some_and(|first| first.is_uppercase());
    [
        is_capitalised && !is_first,
        is_capitalised && is_first,
        word.len() > 1 && word.iter().all(|character| character.is_uppercase()),
        word.iter().any(|character| character.is_numeric()),
        follows_a_word && word.iter().any(|character| character.is_alphanumeric()),
    ]
    .map(f32::from)
}

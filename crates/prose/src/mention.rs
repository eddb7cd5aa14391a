//! Finds the mentions of entities in sentences.

use std::ops::Range;

use relscope_model::{Dropout, ModelError, tensor::read};

use crate::{
    Kind, ProseModel,
    sentence::TokenizedSentence,
    tags::{self, TaggedWords},
};

/// These words may stand within a mention, but not at its ends.
const LINKING_WORDS: [&str; 9] = ["a", "and", "at", "for", "in", "of", "on", "the", "to"];
/// The factor on the certainty of a mention that looks cut short.
const CUT_SHORT: f32 = 0.3;

/// A name, a date, a number, a term or a pronoun in a sentence.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    /// Its code points in the sentence.
    pub chars: Range<usize>,
    pub kind: Kind,
    /// How sure the tagger is of its boundaries.
    pub certainty: f32,
    /// The name of the entity that it stands for. That is its own text, until it is linked to a fuller name.
    pub entity: String,
    pub form: Form,
}

/// How a mention refers to its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Name,
    /// "he" or "she".
    Pronoun,
    /// "his" or "her".
    Possessive,
}

/// A sentence of a document, with its mentions in order.
pub struct MarkedSentence {
    pub characters: Vec<char>,
    /// The number of the document's code points before it.
    pub offset: usize,
    pub begins_paragraph: bool,
    pub mentions: Vec<Mention>,
}

impl MarkedSentence {
    /// The text at these code points.
    pub fn text(&self, chars: Range<usize>) -> String {
        self.characters[chars].iter().collect()
    }
}

impl ProseModel {
    /// The mentions of each of the `sentences`, which come with their characters.
    pub(crate) async fn mentions(
        &self,
        sentences: &[(&TokenizedSentence, &[char])],
    ) -> Result<Vec<Vec<Mention>>, ModelError> {
        if sentences.is_empty() {
            return Ok(Vec::new());
        }
        let tokenized: Vec<_> = sentences.iter().map(|&(sentence, _)| sentence).collect();
        let encoded = self.network.encode(self.frozen_states(&tokenized), &tokenized, &mut Dropout::off());
        let probabilities = read(self.network.tags(&encoded)).await?;
        if !probabilities.is_finite() {
            return Err(ModelError::NotFinite);
        }

        let mut found = Vec::new();
        let mut first_row = 0;
        for &(sentence, characters) in sentences {
            let rows: Vec<usize> = (first_row..first_row + sentence.words.len()).collect();
            first_row += rows.len();
            found.push(mentions_of(tags::decode(&probabilities.select(&rows)), sentence, characters));
        }
        Ok(found)
    }
}

/// Turns the `tagged` runs of a sentence's words into mentions, and mends the tagger's usual slips.
fn mentions_of(tagged: Vec<TaggedWords>, sentence: &TokenizedSentence, characters: &[char]) -> Vec<Mention> {
    let text = |words: &Range<usize>| String::from_iter(&characters[sentence.chars(words)]);
    let is_linking = |word: usize| LINKING_WORDS.contains(&text(&(word..word + 1)).as_str());
    let mut runs: Vec<TaggedWords> = Vec::new();
    for run in tagged {
        match runs.last_mut() {
            // The data sets mark "rear admiral" and "8 May 1841" as often in parts as whole.
            Some(last)
                if last.kind == run.kind
                    && matches!(run.kind, Kind::Term | Kind::Date)
                    && last.words.end == run.words.start =>
            {
                last.words.end = run.words.end;
            }
            _ => runs.push(run),
        }
    }

    let mut mentions: Vec<Mention> = Vec::new();
    for TaggedWords { mut words, kind, mut certainty } in runs {
        let is_name = kind.is_name();
        // A name that ends in "of", or that touches a further capitalised word, has probably been cut short.
        let touches_capital = sentence.is_capitalised(words.end)
            || (kind != Kind::Person && sentence.is_capitalised(words.start.wrapping_sub(1)));
        if is_linking(words.end - 1) || (is_name && touches_capital) {
            certainty *= CUT_SHORT;
        }
        while words.len() > 1 && is_linking(words.end - 1) {
            words.end -= 1;
        }
        while words.len() > 1 && is_linking(words.start) {
            words.start += 1;
        }
        let chars = mend(sentence.chars(&words), kind, characters);
        let entity = String::from_iter(&characters[chars.clone()]);
        let is_free = mentions.last().is_none_or(|last| last.chars.end <= chars.start);
        let is_word = entity.contains(char::is_alphanumeric)
            && (kind != Kind::Date || entity.len() > 1)
            && !LINKING_WORDS.contains(&entity.to_lowercase().as_str());
        // Text that is written without capitals may still have names.
        let may_be_name = entity.contains(char::is_uppercase) || !characters.iter().any(|letter| letter.is_uppercase());
        if is_free && is_word && (!is_name || may_be_name) {
            mentions.push(Mention { chars, kind, certainty, entity, form: Form::Name });
        }
    }
    mentions
}

/// Takes stray punctuation off the ends of a span, and widens it so that it does not end within a name such as
/// "L'Enfant" or "U.S.". The result is empty if nothing is left.
fn mend(mut chars: Range<usize>, kind: Kind, text: &[char]) -> Range<usize> {
    let is_stray = |at: usize| !text[at].is_alphanumeric() && !"$€£¥%+#".contains(text[at]);
    while !chars.is_empty() && is_stray(chars.start) {
        chars.start += 1;
    }
    let closes_its_bracket = |chars: &Range<usize>| text[chars.end - 1] == ')' && text[chars.clone()].contains(&'(');
    while !chars.is_empty() && is_stray(chars.end - 1) && !closes_its_bracket(&chars) {
        chars.end -= 1;
    }
    if chars.is_empty() || !kind.is_name() {
        return chars;
    }

    let letters_before = |at: usize| text[..at].iter().rev().take_while(|letter| letter.is_alphabetic()).count();
    let letters_from = |at: usize| text[at..].iter().take_while(|letter| letter.is_alphabetic()).count();
    // An apostrophe joins a capitalised word to the one before it, a stop joins initials, and a hyphen joins the parts
    // of a person's name.
    let joins = |at: usize| match text[at..] {
        ['\'' | '’', next, ..] => letters_before(at) > 0 && next.is_uppercase(),
        ['.', next, ..] => letters_before(at) == 1 && next.is_uppercase(),
        ['-', next, ..] => kind == Kind::Person && letters_before(at) > 0 && next.is_alphabetic(),
        _ => false,
    };
    while chars.start > 0 && joins(chars.start - 1) {
        chars.start -= 1 + letters_before(chars.start - 1);
    }
    while joins(chars.end) {
        chars.end += 1 + letters_from(chars.end + 1);
    }
    let ends_in_initials = letters_before(chars.end) == 1 && chars.len() > 2 && text[chars.end - 2] == '.';
    if ends_in_initials && text.get(chars.end) == Some(&'.') {
        chars.end += 1;
    }
    chars
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Mends the span that square brackets mark.
    fn mended(marked: &str) -> String {
        let position = |bracket| marked.chars().position(|character| character == bracket).unwrap();
        let text: Vec<char> = marked.replace(['[', ']'], "").chars().collect();
        text[mend(position('[')..position(']') - 1, Kind::Person, &text)].iter().collect()
    }

    #[test]
    fn a_name_is_whole_and_has_no_stray_punctuation() {
        assert_eq!(mended("by L'[Enfant]'s plan"), "L'Enfant");
        assert_eq!(mended("by [Pierre L]’Enfant"), "Pierre L’Enfant");
        assert_eq!(mended("[Lam Cheuk]-ting won"), "Lam Cheuk-ting");
        assert_eq!(mended("the U.[S. Army]"), "U.S. Army");
        assert_eq!(mended("to the [U].S. in May"), "U.S.");
        assert_eq!(mended("in [(Paris),] and"), "Paris");
        assert_eq!(mended("the [Keel (film)] was"), "Keel (film)");
        assert_eq!(mended("a [-] b"), "");
    }
}

//! The words of a sentence that tell its relation, and the search for a phrase among them.

use unicode_segmentation::UnicodeSegmentation;

use crate::Sentence;

/// Before the first entity and after the last, only this many words are looked at.
const CONTEXT_WORDS: usize = 5;
/// A phrase's closing preposition may come this many words late, as it does in "acquired in 1998 by".
const MAX_INTERRUPTION: usize = 5;

pub const PREPOSITIONS: [&str; 21] = [
    "about", "across", "after", "against", "among", "as", "at", "by", "for", "from", "in", "into", "of", "on", "onto",
    "through", "to", "towards", "under", "with", "within",
];
pub const FORMS_OF_BE: [&str; 7] = ["is", "are", "was", "were", "be", "been", "being"];
pub const ARTICLES: [&str; 3] = ["a", "an", "the"];
/// Further small words that may stand beside a phrase without changing whom it is about.
const IDLE: [&str; 9] = ["also", "had", "has", "have", "in", "later", "s", "then", "who"];
/// Further words that say nothing of a relation.
const FILLERS: [&str; 23] = [
    "also", "and", "but", "had", "has", "have", "he", "her", "his", "it", "its", "or", "s", "she", "such", "that",
    "their", "then", "they", "this", "when", "which", "who",
];

/// The words of a sentence near its entities, in lower case.
#[derive(Default)]
pub struct Words {
    /// The words between the two entities.
    pub between: Vec<String>,
    /// Those words, the entities' own, and a few on either side.
    pub near: Vec<String>,
    /// The head's own words, and the tail's.
    pub entities: [Vec<String>; 2],
    pub head_comes_first: bool,
    /// Whether a model has paired the entities in plain text, so that they may have nothing to do with each other.
    pub is_plain_text: bool,
    /// Whether both entities are names, and the second ends its phrase. "Russell" in "Russell's interpreter" does not.
    pub has_whole_names: bool,
}

impl Words {
    pub fn of(sentence: &Sentence) -> Self {
        let head_comes_first = sentence.head <= sentence.tail;
        let [first, second] =
            if head_comes_first { [sentence.head, sentence.tail] } else { [sentence.tail, sentence.head] };
        let end = first[1].max(second[1]);
        let words = |from: usize, to: usize| split(&String::from_iter(sentence.text.chars().take(to).skip(from)));
        let mut near = words(0, first[0]);
        near.drain(..near.len().saturating_sub(CONTEXT_WORDS));
        near.extend(words(first[0], end));
        near.extend(words(end, usize::MAX).into_iter().take(CONTEXT_WORDS));
        let entities = [sentence.head, sentence.tail].map(|[start, end]| words(start, end));
        let is_name = |kind: &Option<String>| !matches!(kind.as_deref(), Some("TIME" | "NUM" | "TERM"));
        let are_names = sentence.found.as_ref().is_some_and(|found| found.types.iter().all(is_name));
        Self {
            between: words(first[1], second[0]),
            near,
            entities,
            head_comes_first,
            is_plain_text: sentence.found.is_some(),
            has_whole_names: are_names && begins_another_phrase(&String::from_iter(sentence.text.chars().skip(end))),
        }
    }

    /// Whether nothing but this `phrase` and a few small words stands between two whole names, as in "Ada was also a
    /// friend of Bo".
    pub fn are_joined_by(&self, phrase: &[String]) -> bool {
        let is_idle = |word: &String| {
            let is_small = [&FORMS_OF_BE[..], &ARTICLES, &IDLE].iter().any(|list| list.contains(&word.as_str()));
            is_small || phrase.contains(word) || word.parse::<u32>().is_ok()
        };
        self.has_whole_names && self.between.iter().all(is_idle)
    }
}

/// Whether the `rest` of a sentence does not go on with the noun phrase that came before it.
fn begins_another_phrase(rest: &str) -> bool {
    match rest.strip_prefix(' ') {
        Some(next) if next.starts_with(char::is_alphanumeric) => {
            split(next).first().is_some_and(|word| is_function_word(word) || word.ends_with("ed") || word == "said")
        }
        _ => !rest.starts_with(['\'', '’', '-']),
    }
}

/// The words of a `text`, in lower case.
pub fn split(text: &str) -> Vec<String> {
    text.unicode_words().map(str::to_lowercase).collect()
}

/// Whether a word is one of English's small words, which cannot name a relation alone.
pub fn is_function_word(word: &str) -> bool {
    [&PREPOSITIONS[..], &FORMS_OF_BE, &ARTICLES, &FILLERS].iter().any(|list| list.contains(&word))
}

/// The position after the last occurrence of a `phrase` among these `words`.
pub fn end_of(phrase: &[String], words: &[String]) -> Option<usize> {
    let (last, stem) = phrase.split_last()?;
    let may_be_interrupted = !stem.is_empty() && PREPOSITIONS.contains(&last.as_str()) && last != "of";
    let reach = if may_be_interrupted { MAX_INTERRUPTION + 1 } else { 1 };
    (0..words.len()).rev().filter(|&start| words[start..].starts_with(stem)).find_map(|start| {
        let after_stem = start + stem.len();
        let delay = words[after_stem..].iter().take(reach).position(|word| word == last)?;
        Some(after_stem + delay + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closing_preposition_may_come_late() {
        let words = split("was acquired in May 1998 by the parent of");
        let end = |phrase| end_of(&split(phrase), &words);
        assert_eq!([end("acquired by"), end("acquired"), end("parent of")], [Some(6), Some(2), Some(9)]);
        assert_eq!([end("was in May"), end("acquired of"), end("sold to")], [None; 3]);
    }
}

//! The relations that a cluster can be named after, each with the phrases that express it. `lexicon.txt` lists them.

use std::sync::LazyLock;

use super::words::{self, ARTICLES, FORMS_OF_BE, PREPOSITIONS, Words};

/// The built-in lexicon.
pub static LEXICON: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let lines = include_str!("lexicon.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Entry::parse).collect()
});

/// At most this many words may lie between a phrase and the entity that it leads to.
const MAX_DISTANCE: usize = 3;

type Phrase = Vec<String>;

/// A relation, and the ways in which sentences express it.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The words that state it between its subject and its object, such as "was acquired by".
    pub predicate: String,
    /// The words that state it from the object to the subject, unless it holds both ways.
    pub inverse: Option<String>,
    /// The phrases that stand between the entities when the subject comes first.
    subject_first: Vec<Phrase>,
    /// Those that stand there when the object comes first.
    object_first: Vec<Phrase>,
    /// Words that hint at the relation wherever they stand, and tell no direction.
    hints: Vec<Phrase>,
    /// Words that the name of its object tends to have, such as "Party" or "guitar".
    object_words: Vec<Phrase>,
}

/// What a sentence's words say of the roles of its entities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    pub head_is_subject: bool,
    /// Whether a phrase leads straight to the second entity. In "married Bo in Keld" it does not lead to Keld. In
    /// plain text it must also be all that stands between the two, or the first might not be the one that it is about.
    pub is_adjacent: bool,
}

impl Entry {
    fn parse(line: &str) -> Self {
        let parts: Vec<&str> = line.split('|').map(str::trim).collect();
        let phrases = |part: usize| parts[part].split(',').map(words::split).filter(|phrase| !phrase.is_empty());
        let mut entry = Self::new(parts[0], Some(parts[1]).filter(|inverse| *inverse != "="));
        entry.subject_first.extend(phrases(2));
        entry.object_first.extend(phrases(3));
        entry.hints.extend(phrases(4));
        entry.object_words.extend(phrases(5));
        entry
    }

    fn new(predicate: &str, inverse: Option<&str>) -> Self {
        let phrase = |predicate: &str| words::split(short_name(predicate));
        let is_telling = |phrase: &Phrase| !phrase.iter().all(|word| words::is_function_word(word));
        Self {
            predicate: predicate.into(),
            inverse: inverse.map(String::from),
            subject_first: [phrase(predicate)].into_iter().filter(is_telling).collect(),
            object_first: inverse.map(phrase).into_iter().filter(is_telling).collect(),
            hints: Vec::new(),
            object_words: Vec::new(),
        }
    }

    /// The lexicon's entry with this `predicate`, or else one that knows only the predicate's own words.
    pub fn of(predicate: &str) -> Self {
        if let Some(entry) = LEXICON.iter().find(|entry| entry.predicate == predicate) {
            return entry.clone();
        }
        let name = short_name(predicate);
        let is_participle = |word: &str| word.ends_with("ed") && !word.contains(' ');
        let inverse = match name.strip_suffix(" by") {
            Some(verb) if is_participle(verb) => verb.to_owned(),
            _ if is_participle(name) => format!("was {name} by"),
            _ => format!("inverse of {name}"),
        };
        Self::new(predicate, Some(&inverse))
    }

    /// The roles that a sentence gives its entities, by a phrase between them or else by their own words.
    pub fn read(&self, sentence: &Words) -> Option<Reading> {
        let is_object =
            |entity: &Phrase| self.object_words.iter().any(|phrase| words::end_of(phrase, entity).is_some());
        let [head, tail] = sentence.entities.each_ref().map(is_object);
        self.read_between(sentence).or((head != tail).then_some(Reading { head_is_subject: tail, is_adjacent: false }))
    }

    /// The roles that the last of its phrases between the entities gives them, if there is such a phrase.
    pub fn read_between(&self, sentence: &Words) -> Option<Reading> {
        let between = &sentence.between;
        let with_order = self.subject_first.iter().map(|phrase| (phrase, true));
        let with_order = with_order.chain(self.object_first.iter().map(|phrase| (phrase, false)));
        let found = with_order.filter_map(|(phrase, subject_comes_first)| {
            let end = words::end_of(phrase, between)?;
            // "Was acquired" has no object, so it is not the verb of "A acquired B".
            let is_passive = phrase.len() == 1 && end > 1 && FORMS_OF_BE.contains(&between[end - 2].as_str());
            let is_active_verb = !subject_comes_first && phrase[0].ends_with("ed");
            (!(is_passive && is_active_verb)).then_some((end, phrase.len(), subject_comes_first, phrase))
        });
        let (end, _, subject_comes_first, phrase) = found.max()?;
        let rest = &between[end..];
        let leads_to_second =
            rest.len() <= MAX_DISTANCE && !rest.iter().any(|word| PREPOSITIONS.contains(&word.as_str()));
        let is_adjacent = leads_to_second && (!sentence.is_plain_text || sentence.are_joined_by(phrase));
        Some(Reading { head_is_subject: subject_comes_first == sentence.head_comes_first, is_adjacent })
    }

    /// If these `words` are one of its phrases, whether the subject comes before them.
    pub fn order_of(&self, words: &Phrase) -> Option<bool> {
        let orders = [(&self.subject_first, true), (&self.object_first, false)];
        orders.into_iter().find(|(phrases, _)| phrases.contains(words)).map(|(_, order)| order)
    }

    /// Whether any of its phrases or hints stands near the entities.
    pub fn is_hinted(&self, sentence: &Words) -> bool {
        let mut phrases = self.subject_first.iter().chain(&self.object_first).chain(&self.hints);
        phrases.any(|phrase| words::end_of(phrase, &sentence.near).is_some())
    }
}

/// A predicate without its opening "is" or "was" and its article, unless nothing else is left: "acquired by".
pub fn short_name(predicate: &str) -> &str {
    let mut name = predicate;
    for openings in [&FORMS_OF_BE[..], &ARTICLES] {
        match name.split_once(' ') {
            Some((first, rest)) if openings.contains(&first) => name = rest,
            _ => break,
        }
    }
    if words::is_function_word(name) { predicate } else { name }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_entry_has_a_predicate_of_its_own() {
        let predicates: HashSet<&str> = LEXICON.iter().map(|entry| entry.predicate.as_str()).collect();
        assert_eq!(predicates.len(), LEXICON.len());
        assert_eq!(["is a child of", "was born in", "is a"].map(short_name), ["child of", "born in", "is a"]);
    }

    #[test]
    fn voice_and_word_order_give_the_roles() {
        let head_is_bought = |between: &str, head_comes_first| {
            let sentence = Words { between: words::split(between), head_comes_first, ..Words::default() };
            Entry::of("was acquired by").read(&sentence).map(|reading| reading.head_is_subject)
        };
        assert_eq!(head_is_bought("was acquired in 1998 by", true), Some(true));
        assert_eq!(head_is_bought("acquired", true), Some(false));
        assert_eq!(head_is_bought("acquired", false), Some(true));
        assert_eq!(head_is_bought(", which bought a mill, was sold to", true), Some(true));
        assert_eq!(head_is_bought("was acquired and became", true), None);
    }
}

//! Links the mentions of one document to the entities that they stand for.
//!
//! It follows a few rules that are seldom wrong, and leaves everything else unlinked.

use std::collections::{HashMap, VecDeque};

use relscope_stats::commonest;
use unicode_segmentation::UnicodeSegmentation;

use crate::{
    Kind,
    mention::{Form, MarkedSentence, Mention},
};

/// A paragraph is taken to be about the commonest of this many last subjects.
const RECENT_SUBJECTS: usize = 8;
/// A passage is about someone who is this many of them.
const SETTLED: usize = 3;
/// A person who is no sentence's subject for this many sentences is no longer what a pronoun means.
const PATIENCE: usize = 6;
/// A name after one of these words is not the subject of its sentence.
const PREPOSITIONS: [&str; 16] = [
    "about", "after", "against", "among", "as", "at", "by", "for", "from", "like", "of", "on", "to", "under", "unlike",
    "with",
];
/// These stand before a name without being a part of it.
const TITLES: [&str; 10] = ["mr", "mrs", "ms", "miss", "dr", "sir", "dame", "lord", "lady", "professor"];
/// These stand after a name without being a part of it.
const HONOURS: [&str; 7] = ["CBE", "FRS", "KBE", "MBE", "MP", "OBE", "QC"];

/// What the sentences so far have told of a document's entities.
#[derive(Default)]
pub struct Linker {
    /// For each first or last name, the full names that have it.
    full_names: HashMap<String, Vec<String>>,
    /// For each acronym, the name that it abbreviates.
    acronyms: HashMap<String, String>,
    /// The latest people who were the subject of a sentence.
    subjects: VecDeque<String>,
    /// How often each person has been a subject in the whole document.
    times_subject: HashMap<String, usize>,
    /// The person that a pronoun would mean now.
    topic: Option<String>,
    /// How many sentences have passed since the topic was last referred to.
    silence: usize,
    /// Whether each person has been called "she", and not "he".
    is_female: HashMap<String, bool>,
}

impl Linker {
    /// Links the mentions of the document's next `sentence`, and adds one for its first pronoun if that is clear.
    pub fn link(&mut self, sentence: &mut MarkedSentence) {
        for mention in &mut sentence.mentions {
            match mention.kind {
                Kind::Person => self.link_person(mention),
                Kind::Organisation => self.link_acronym(mention),
                _ => {}
            }
        }
        if sentence.begins_paragraph && self.silence < PATIENCE {
            self.topic = commonest(self.subjects.iter().rev()).first().map(|&(subject, _)| subject.clone());
        }
        self.silence += 1;
        if self.silence > PATIENCE {
            self.topic = None;
        }

        let subject = subject(sentence);
        let pronoun = first_pronoun(sentence)
            .filter(|(pronoun, _)| subject.is_none_or(|subject| pronoun.chars.start < subject.chars.start));
        match (pronoun, subject) {
            // In "After his arrest, Keel fled", the pronoun means the subject that follows it.
            (Some((pronoun, _)), Some(subject)) if pronoun.form == Form::Possessive && pronoun.chars.start > 0 => {
                self.take_subject(subject.entity.clone());
            }
            (Some((pronoun, is_female)), _) => self.link_pronoun(pronoun, is_female, sentence),
            (None, Some(subject)) => {
                // A heading or a paragraph that begins with someone's name is about that person.
                if sentence.begins_paragraph {
                    self.subjects.clear();
                }
                self.take_subject(subject.entity.clone());
            }
            (None, None) => {}
        }
    }

    /// A single name means the earlier full name that has it. Among several, it means the commonest subject.
    fn link_person(&mut self, mention: &mut Mention) {
        let is_title = |word: &&str| TITLES.contains(&&*word.trim_end_matches('.').to_lowercase());
        let mut words: Vec<&str> = mention.entity.split_whitespace().skip_while(is_title).collect();
        words.pop_if(|word| HONOURS.contains(word));
        match words[..] {
            [] => {}
            [only] => {
                let candidates = self.full_names.get(only).map_or(&[][..], Vec::as_slice);
                let times_subject = |name: &&String| self.times_subject.get(*name).copied().unwrap_or(0);
                if let Some(name) = candidates.iter().max_by_key(times_subject)
                    && (candidates.len() == 1 || times_subject(&name) > 0)
                {
                    mention.entity = name.clone();
                }
            }
            [first, .., last] => {
                // "Ada Keel" and "Ada Mary Keel" are one person.
                let has_first = |name: &&String| name.split_whitespace().next() == Some(first) && name.ends_with(last);
                if let Some(name) = self.full_names.get(last).and_then(|names| names.iter().find(has_first)) {
                    mention.entity = name.clone();
                    return;
                }
                let name = words.join(" ");
                for part in [first, last] {
                    self.full_names.entry(part.to_owned()).or_default().push(name.clone());
                }
                mention.entity = name;
            }
        }
    }

    /// An acronym means the latest name that has those initials.
    fn link_acronym(&mut self, mention: &mut Mention) {
        let first_letters = mention.entity.split_whitespace().filter_map(|word| word.chars().next());
        let initials: String = first_letters.filter(|letter| letter.is_uppercase()).collect();
        if let Some(name) = self.acronyms.get(&mention.entity) {
            mention.entity = name.clone();
        } else if initials.chars().count() > 1 {
            self.acronyms.insert(initials, mention.entity.clone());
        }
    }

    /// Adds the `pronoun` as a mention of the topic, unless that person has been called by the other gender's.
    fn link_pronoun(&mut self, pronoun: Mention, is_female: bool, sentence: &mut MarkedSentence) {
        let Some(topic) = self.topic.clone() else { return };
        if *self.is_female.entry(topic.clone()).or_insert(is_female) != is_female {
            return;
        }
        let position = sentence.mentions.partition_point(|mention| mention.chars.start < pronoun.chars.start);
        sentence.mentions.insert(position, Mention { entity: topic.clone(), ..pronoun });
        self.take_subject(topic);
    }

    /// Makes a `person` the topic. But one who comes up for the first time in a passage about someone else is only an
    /// aside, after which it is not clear whom a pronoun means.
    fn take_subject(&mut self, person: String) {
        let is_settled = commonest(&self.subjects).first().is_some_and(|&(_, times)| times >= SETTLED);
        let is_aside = is_settled && !self.subjects.contains(&person);
        *self.times_subject.entry(person.clone()).or_default() += 1;
        self.subjects.push_back(person.clone());
        if self.subjects.len() > RECENT_SUBJECTS {
            self.subjects.pop_front();
        }
        self.topic = (!is_aside).then_some(person);
        self.silence = 0;
    }
}

/// The first person of a sentence who does not follow a preposition.
fn subject(sentence: &MarkedSentence) -> Option<&Mention> {
    let follows_preposition = |mention: &Mention| {
        let before = sentence.text(0..mention.chars.start);
        // Capitalised words before a name are usually its title, as in "of Premier Zhou".
        let is_preposition = |word: &str| PREPOSITIONS.contains(&word.to_lowercase().as_str());
        let is_title =
            |word: &&str| word.starts_with(char::is_uppercase) && !word.ends_with(',') && !is_preposition(word);
        before.split_whitespace().rfind(|word| !is_title(word)).is_some_and(is_preposition)
    };
    sentence
        .mentions
        .iter()
        .find(|mention| mention.kind == Kind::Person)
        .filter(|mention| !follows_preposition(mention))
}

/// The first "he", "she", "his" or "her" outside quotations and names, and whether it is feminine. "Her" only counts
/// as a sentence's first word, since elsewhere it may be an object.
fn first_pronoun(sentence: &MarkedSentence) -> Option<(Mention, bool)> {
    let text = sentence.text(0..sentence.characters.len());
    let mut start = 0;
    let mut is_quoted = false;
    for word in text.split_word_bounds() {
        let chars = start..start + word.chars().count();
        start = chars.end;
        let (form, is_female) = match word {
            "he" | "He" => (Form::Pronoun, false),
            "she" | "She" => (Form::Pronoun, true),
            "his" | "His" => (Form::Possessive, false),
            "Her" => (Form::Possessive, true),
            _ => {
                is_quoted ^= ["\"", "“", "”"].contains(&word);
                continue;
            }
        };
        if !is_quoted && !sentence.mentions.iter().any(|mention| mention.chars.contains(&chars.start)) {
            return Some((Mention { chars, kind: Kind::Person, certainty: 1.0, entity: word.into(), form }, is_female));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Links sentences in which square brackets mark people and braces mark organisations. Returns the entities of each.
    fn linked(sentences: &[&str]) -> Vec<String> {
        let mut linker = Linker::default();
        let mut all = Vec::new();
        for marked in sentences {
            let mut sentence =
                MarkedSentence { characters: Vec::new(), offset: 0, begins_paragraph: false, mentions: Vec::new() };
            let mut start = 0;
            for character in marked.chars() {
                let end = sentence.characters.len();
                match character {
                    '[' | '{' => start = end,
                    ']' | '}' => {
                        let kind = if character == ']' { Kind::Person } else { Kind::Organisation };
                        let entity = sentence.text(start..end);
                        sentence.mentions.push(Mention {
                            chars: start..end,
                            kind,
                            certainty: 1.0,
                            entity,
                            form: Form::Name,
                        });
                    }
                    _ => sentence.characters.push(character),
                }
            }
            linker.link(&mut sentence);
            all.push(sentence.mentions.iter().map(|mention| mention.entity.as_str()).collect::<Vec<_>>().join("; "));
        }
        all
    }

    #[test]
    fn short_names_and_acronyms_mean_the_full_name() {
        let entities = linked(&["[Ada Keel] met [Bo Keel] at {Bank of Keld}.", "[Dr. Keel] left {BK} and [Bo]."]);
        assert_eq!(entities[1], "Ada Keel; Bank of Keld; Bo Keel");
    }

    #[test]
    fn after_an_aside_a_pronoun_is_not_linked() {
        let entities =
            linked(&["[Bo Keel] came.", "He saw.", "He won.", "[Al Marsh] praised it.", "He left.", "[Keel] rested."]);
        assert_eq!(entities[2..], ["Bo Keel", "Al Marsh", "", "Bo Keel"]);
    }

    #[test]
    fn a_pronoun_means_the_last_subject_if_nothing_speaks_against_it() {
        let entities = linked(&[
            "She came first.",
            "[Ada Keel] wrote to [Bo Marsh].",
            "With [Bo] she left.",
            "He stayed.",
            "A critic said: \"She is gone\".",
            "After his fall, [Marsh] fled.",
            "His ship sank.",
        ]);
        assert_eq!(entities, ["", "Ada Keel; Bo Marsh", "Bo Marsh; Ada Keel", "", "", "Bo Marsh", "Bo Marsh"]);
    }
}

//! A relation as a statement about a cluster's heads and tails.

use serde::{Deserialize, Serialize};

use super::{
    lexicon::{Entry, LEXICON, short_name},
    words::{self, Words},
};

/// The marks of a cluster count as consistent if at most one in this many of its telling sentences runs the other way.
const MINORITY: usize = 4;

/// What makes a predicate of a noun.
const HAS_THE: &str = "has the ";

/// A statement with a slot for each entity, such as `{head} was acquired by {tail}`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pattern {
    /// The statement. It begins with one slot and ends with the other.
    pub text: String,
    /// A short name that reads from the head to the tail, such as "acquired by".
    pub name: String,
    /// Which way round the cluster's instances are marked.
    pub marking: Marking,
}

/// How a cluster's heads and tails lie to its pattern. That decides for the sentences whose own words tell no direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Marking {
    /// Most are as the pattern has them.
    Same,
    /// Most are the other way round.
    Reversed,
    /// Many lie each way.
    Both,
}

impl Pattern {
    /// The pattern of an `entry`, with the head or the tail as its subject, for a cluster with these `members`.
    pub(super) fn new(entry: &Entry, head_is_subject: bool, members: &[Words]) -> Self {
        let Entry { predicate, inverse, .. } = entry;
        let (text, name) = match inverse {
            Some(inverse) if !head_is_subject => (format!("{{tail}} {predicate} {{head}}"), inverse),
            _ => (format!("{{head}} {predicate} {{tail}}"), predicate),
        };
        let (same, other) = (votes(entry, head_is_subject, members), votes(entry, !head_is_subject, members));
        let marking = if inverse.is_none() || other <= 1 || other * MINORITY <= same + other {
            Marking::Same
        } else if same * MINORITY <= same + other {
            Marking::Reversed
        } else {
            Marking::Both
        };
        Self { text, name: short_name(name).into(), marking }
    }

    /// The pattern that a user means by a `name`, or that a known relation's label stands for.
    ///
    /// A name that the lexicon lacks is taken for a verb if it looks like one, and otherwise for what the tail is to
    /// the head.
    pub(crate) fn of_name(name: &str, members: &[&crate::Sentence]) -> Self {
        let members: Vec<Words> = members.iter().map(|sentence| Words::of(sentence)).collect();
        // A label may have a prefix, as "org:founded_by" does, and a suggested name the cluster's number.
        let bare = name.rsplit(':').next().unwrap_or(name).split(" (").next().unwrap_or(name);
        let words = bare.replace(['_', '-'], " ").to_lowercase();
        let phrase = words::split(short_name(&words));
        let has_as_predicate = |entry: &&Entry| short_name(&entry.predicate) == short_name(&words);
        let has_as_phrase = |entry: &&Entry| entry.order_of(&phrase).is_some();
        let listed = LEXICON.iter().find(has_as_predicate).or_else(|| LEXICON.iter().find(has_as_phrase));
        let is_verb = |word: &String| ["ed", "ght", "es"].iter().any(|end| word.ends_with(end));
        let is_noun = !phrase.iter().any(is_verb) && phrase.last().is_some_and(|last| !words::is_function_word(last));
        let predicate = if is_noun { format!("{HAS_THE}{words}") } else { words.clone() };
        let entry = listed.cloned().unwrap_or_else(|| Entry::of(&predicate));
        // A noun such as "founder" could be meant of either entity, so it goes the way that the cluster is marked.
        let predicates = [Some(&entry.predicate), entry.inverse.as_ref()];
        let is_predicate = predicates.into_iter().flatten().any(|own| short_name(own) == short_name(&words));
        let head_is_subject = if is_noun && !is_predicate {
            votes(&entry, true, &members) >= votes(&entry, false, &members)
        } else {
            entry.order_of(&phrase).unwrap_or(true)
        };
        let pattern = Self::new(&entry, head_is_subject, &members);
        Self { name: name.into(), ..pattern }
    }

    /// The words between its two slots.
    pub(super) fn predicate(&self) -> &str {
        let is_slot = |word: &&str| ["{head}", "{tail}"].contains(word);
        let rest = self.text.split_once(' ').filter(|(first, _)| is_slot(first)).map_or(&*self.text, |(_, rest)| rest);
        rest.rsplit_once(' ').filter(|(_, last)| is_slot(last)).map_or(rest, |(words, _)| words)
    }

    pub(super) fn head_is_subject(&self) -> bool {
        self.text.starts_with("{head}")
    }

    /// What it says of a head and a tail with these names, as a full sentence.
    pub fn stated_of(&self, [head, tail]: [&str; 2]) -> String {
        let [subject, object] = if self.head_is_subject() { [head, tail] } else { [tail, head] };
        match self.predicate().strip_prefix(HAS_THE) {
            Some(noun) => format!("The {noun} of {subject} is {object}."),
            None => format!("{subject} {} {object}.", self.predicate()),
        }
    }
}

/// The number of `members` whose words make the head the `entry`'s subject, or else its object.
pub(super) fn votes(entry: &Entry, head_is_subject: bool, members: &[Words]) -> usize {
    members
        .iter()
        .filter_map(|member| entry.read(member))
        .filter(|read| read.head_is_subject == head_is_subject)
        .count()
}

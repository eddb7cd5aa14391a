//! A text with its entities and relations, and the instances that it gives.

use std::{collections::HashSet, ops::Range};

use crate::{
    Entity, Extra, Instance, Key, LabelKind, NO_RELATION,
    extra::raw,
    offsets::{OffsetUnit, Offsets},
    sentences,
};

/// A text with its entities and the relations between them, of which there may be none.
#[derive(Clone, Debug)]
pub struct Document {
    /// The user's id, or the document's position in its file, from 1.
    pub id: Key,
    /// The whole text.
    pub text: String,
    /// The marked spans of the text.
    pub entities: Vec<Entity>,
    /// The ordered pairs of entities that are related, or that are to be classified.
    pub relations: Vec<Relation>,
    /// Where the text's sentences lie.
    pub scope: Scope,
    /// Other keys that the file gave this document. Each of its instances carries them.
    pub extra: Extra,
}

/// How a [`Document`] divides into sentences.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The text is one row's, and stays whole.
    Whole,
    /// The file gave the code points of each sentence.
    Given(Vec<Range<usize>>),
    /// The sentences lie wherever [`sentences`] finds them.
    Found,
}

/// An ordered pair of a document's entities.
#[derive(Clone, Debug)]
pub struct Relation {
    /// The index of the head among the document's entities.
    pub head: usize,
    /// The index of the tail among the document's entities.
    pub tail: usize,
    /// The gold label, if the file has one.
    pub label: Option<Key>,
    /// Other keys that the file gave this relation.
    pub extra: Extra,
}

impl Relation {
    /// The gold label, with [`NO_RELATION`] in place of every spelling of no relation.
    pub fn class(&self) -> Option<&str> {
        self.gold().map(|label| if LabelKind::of(label) == LabelKind::NoRelation { NO_RELATION } else { label })
    }

    /// A relation without extra keys.
    pub fn new(head: usize, tail: usize, label: Option<Key>) -> Self {
        Self { head, tail, label, extra: Extra::new() }
    }

    /// The gold label's text. An empty one counts as none.
    pub fn gold(&self) -> Option<&str> {
        Key::text_of(&self.label)
    }

    /// Marks the relation as holding from its tail to its head too.
    pub(crate) fn both_ways(mut self) -> Self {
        self.extra.insert("direction".into(), raw("bi"));
        self
    }

    /// Whether the relation holds from its tail to its head too.
    pub fn is_both_ways(&self) -> bool {
        self.extra.get("direction").is_some_and(|direction| direction.get() == r#""bi""#)
    }
}

impl Document {
    /// A text in which nothing is marked yet.
    pub fn new(id: Key, text: String) -> Self {
        Self { id, text, entities: Vec::new(), relations: Vec::new(), scope: Scope::Found, extra: Extra::new() }
    }

    /// A sentence with one relation.
    pub(crate) fn pair(id: Key, text: String, entities: [Entity; 2], label: Option<Key>, extra: Extra) -> Self {
        let relations = vec![Relation { head: 0, tail: 1, label, extra }];
        Self { entities: entities.into(), relations, scope: Scope::Whole, ..Self::new(id, text) }
    }

    /// One instance for each relation. Its text is the sentence, or the run of sentences, that covers its pair.
    /// A lone instance takes the document's id, and several are numbered after it, as in `7/1` and `7/2`.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        let needs_sentences = self.scope != Scope::Whole && !self.relations.is_empty();
        let sentences = needs_sentences.then(|| SentenceIndex::new(self));
        (0..self.relations.len()).map(move |index| self.instance(index, sentences.as_ref()))
    }

    /// The instance of the relation at `index`. Without `sentences`, it has the document's whole text.
    fn instance(&self, index: usize, sentences: Option<&SentenceIndex<'_>>) -> Instance {
        let relation = &self.relations[index];
        let head = &self.entities[relation.head];
        let tail = &self.entities[relation.tail];
        let (start, text) = sentences.and_then(|sentences| sentences.covering(head, tail)).unwrap_or((0, &self.text));
        let shifted =
            |entity: &Entity| Entity { start: entity.start - start, end: entity.end - start, ..entity.clone() };
        let mut extra = self.extra.clone();
        extra.extend(relation.extra.clone());
        let id = if self.relations.len() == 1 { self.id.clone() } else { format!("{}/{}", self.id, index + 1).into() };
        Instance {
            id,
            text: text.to_owned(),
            head: shifted(head),
            tail: shifted(tail),
            label: relation.label.clone(),
            extra,
        }
    }

    /// Adds an unlabelled relation for each two entities of one sentence that do not overlap and have
    /// none yet, in either direction. The earlier entity is the head. Sentences with more than `limit`
    /// entities are passed over, and their number is returned.
    pub fn pair_within(&mut self, limit: usize) -> usize {
        let sentences = self.sentence_chars();
        let span = |index: usize| (self.entities[index].start, self.entities[index].end);
        let unordered = |one: usize, other: usize| (span(one).min(span(other)), span(one).max(span(other)));
        let related: HashSet<_> = self.relations.iter().map(|related| unordered(related.head, related.tail)).collect();
        let mut order: Vec<usize> = (0..self.entities.len()).collect();
        order.sort_by_key(|&index| span(index));
        order.dedup_by_key(|index| span(*index));
        let sentence = |index: usize| sentence_at(&sentences, span(index).0);
        let mut crowded = 0;
        for members in order.chunk_by(|&one, &other| sentence(one) == sentence(other)) {
            if members.len() > limit {
                crowded += 1;
                continue;
            }
            for (position, &head) in members.iter().enumerate() {
                for &tail in &members[position + 1..] {
                    let lie_apart = self.entities[head].end <= self.entities[tail].start;
                    if lie_apart && !related.contains(&unordered(head, tail)) {
                        self.relations.push(Relation::new(head, tail, None));
                    }
                }
            }
        }
        crowded
    }

    /// The code points of each sentence, in order. Sentences that an entity straddles count as one.
    pub fn sentence_chars(&self) -> Vec<Range<usize>> {
        let mut spans = match &self.scope {
            Scope::Whole => std::iter::once(0..self.text.chars().count()).collect(),
            Scope::Given(given) => given.clone(),
            Scope::Found => {
                let offsets = Offsets::new(&self.text);
                sentences(&self.text)
                    .iter()
                    .filter_map(|at| offsets.convert(at, OffsetUnit::Bytes, OffsetUnit::Chars))
                    .collect()
            }
        };
        spans.extend(self.entities.iter().map(Entity::chars));
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, sentence| {
            let overlaps = next.start < sentence.end;
            if overlaps {
                sentence.end = sentence.end.max(next.end);
            }
            overlaps
        });
        spans
    }
}

/// A document's sentences, found once for all of its instances.
struct SentenceIndex<'a> {
    offsets: Offsets<'a>,
    /// The code points of each sentence.
    sentences: Vec<Range<usize>>,
}

impl<'a> SentenceIndex<'a> {
    fn new(document: &'a Document) -> Self {
        Self { offsets: Offsets::new(&document.text), sentences: document.sentence_chars() }
    }

    /// The first code point and the text of the run of sentences that covers both entities.
    fn covering(&self, head: &Entity, tail: &Entity) -> Option<(usize, &'a str)> {
        let of_head = self.sentences.get(sentence_at(&self.sentences, head.start))?;
        let of_tail = self.sentences.get(sentence_at(&self.sentences, tail.start))?;
        let chars = of_head.start.min(of_tail.start)..of_head.end.max(of_tail.end);
        Some((chars.start, self.offsets.slice(&chars, OffsetUnit::Chars)?))
    }
}

/// The index of the sentence that holds the code point at `offset`. The `sentences` must be in order.
pub(crate) fn sentence_at(sentences: &[Range<usize>], offset: usize) -> usize {
    sentences.partition_point(|sentence| sentence.end <= offset)
}

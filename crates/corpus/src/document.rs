use std::{collections::HashSet, ops::Range};

use serde::Serialize;

use crate::{
    Extra, Instance, Key, LabelKind, NO_RELATION,
    instance::raw,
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
    /// The marked stretches of the text.
    pub entities: Vec<Entity>,
    /// Ordered pairs of those entities.
    pub relations: Vec<Relation>,
    /// Where its sentences lie.
    pub scope: Scope,
    /// Other keys that the file gave this document. Each of its instances carries them.
    pub extra: Extra,
}

/// How a [`Document`] divides into sentences.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Scope {
    /// It does not: the text is one row's, and stays whole.
    Whole,
    /// At these code points, as the file gave them.
    Given(Vec<Range<usize>>),
    /// Wherever [`sentences`] finds them.
    Found,
}

/// A marked stretch of a text. Offsets count Unicode code points, and the end is exclusive.
#[derive(Clone, Debug, Serialize)]
pub struct Entity {
    /// The first code point.
    pub start: usize,
    /// One past the last code point.
    pub end: usize,
    /// What stands there.
    pub text: String,
    /// Other keys that the file gave this entity.
    #[serde(flatten)]
    pub extra: Extra,
}

/// An ordered pair of a document's entities.
#[derive(Clone, Debug)]
pub struct Relation {
    /// An index into the document's entities.
    pub head: usize,
    /// An index into the document's entities.
    pub tail: usize,
    /// The gold label, if the file has one.
    pub label: Option<Key>,
    /// Other keys that the file gave this relation.
    pub extra: Extra,
}

impl Entity {
    /// The entity at these code points of `text`. `None` if they are empty or not all in it.
    pub fn at(text: &str, chars: Range<usize>) -> Option<Self> {
        let covered: String = text.chars().skip(chars.start).take(chars.len()).collect();
        let whole = !chars.is_empty() && covered.chars().count() == chars.len();
        whole.then(|| Self { start: chars.start, end: chars.end, text: covered, extra: Extra::new() })
    }

    /// Its code points.
    pub fn chars(&self) -> Range<usize> {
        self.start..self.end
    }

    /// The same entity with a `type` key, if it has a type.
    pub fn typed(mut self, kind: Option<&str>) -> Self {
        self.extra.extend(kind.map(|kind| ("type".to_owned(), raw(kind))));
        self
    }

    /// Its type, if its file gave one.
    pub fn kind(&self) -> Option<String> {
        serde_json::from_str(self.extra.get("type")?.get()).ok().filter(|kind: &String| !kind.is_empty())
    }
}

impl Relation {
    /// Its gold label, with one name for all spellings of no relation.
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

    /// The same, marked as holding from its tail to its head too.
    pub(crate) fn both_ways(mut self) -> Self {
        self.extra.insert("direction".into(), raw("bi"));
        self
    }

    /// Whether it holds from its tail to its head too.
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

    /// One instance for each relation, in the sentence or the run of sentences that covers its pair.
    /// A lone one takes the document's id; several are numbered after it, as in `7/1` and `7/2`.
    pub fn instances(&self) -> impl Iterator<Item = Instance> {
        let needs_sentences = self.scope != Scope::Whole && !self.relations.is_empty();
        let cut = needs_sentences.then(|| (Offsets::new(&self.text), self.sentence_chars()));
        self.relations.iter().enumerate().map(move |(index, relation)| {
            let pair = [&self.entities[relation.head], &self.entities[relation.tail]];
            let (shift, text) = cut
                .as_ref()
                .and_then(|(offsets, sentences)| {
                    let [one, other] = pair.map(|entity| sentences.get(sentence_at(sentences, entity.start)));
                    let chars = one?.start.min(other?.start)..one?.end.max(other?.end);
                    Some((chars.start, offsets.slice(&chars, OffsetUnit::Chars)?))
                })
                .unwrap_or((0, &self.text));
            let [head, tail] =
                pair.map(|entity| Entity { start: entity.start - shift, end: entity.end - shift, ..entity.clone() });
            let mut extra = self.extra.clone();
            extra.extend(relation.extra.clone());
            let id = match self.relations.len() {
                1 => self.id.clone(),
                _ => format!("{}/{}", self.id, index + 1).into(),
            };
            Instance { id, text: text.to_owned(), head, tail, label: relation.label.clone(), extra }
        })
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
        let by_sentence = order.chunk_by(|&one, &other| sentence(one) == sentence(other));
        let (paired, crowded): (Vec<_>, Vec<_>) = by_sentence.partition(|members| members.len() <= limit);
        for members in paired {
            for (position, &head) in members.iter().enumerate() {
                let fresh = |&&tail: &&usize| span(head).1 <= span(tail).0 && !related.contains(&unordered(head, tail));
                let tails = members[position + 1..].iter().filter(fresh);
                self.relations.extend(tails.map(|&tail| Relation::new(head, tail, None)));
            }
        }
        crowded.len()
    }

    /// The code points of each sentence, in order. Sentences that an entity straddles count as one.
    pub fn sentence_chars(&self) -> Vec<Range<usize>> {
        let mut stretches = match &self.scope {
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
        stretches.extend(self.entities.iter().map(Entity::chars));
        stretches.sort_by_key(|stretch| stretch.start);
        stretches.dedup_by(|next, sentence| {
            let inside = next.start < sentence.end;
            if inside {
                sentence.end = sentence.end.max(next.end);
            }
            inside
        });
        stretches
    }
}

/// Which of the ordered `sentences` holds this code point.
pub(crate) fn sentence_at(sentences: &[Range<usize>], char: usize) -> usize {
    sentences.partition_point(|sentence| sentence.end <= char)
}

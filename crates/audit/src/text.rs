//! Texts reduced to their letters and digits, so that differences in spacing and punctuation do not matter.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    ops::Range,
};

use relscope_corpus::{Document, Entity, Mapping, Scope, squeeze_char};
use unicode_segmentation::UnicodeSegmentation;

/// Code points, from the first to one past the last.
pub type Span = [usize; 2];

/// The distinct words of the documents, in lower case.
pub fn vocabulary<'a>(documents: impl IntoIterator<Item = &'a Document>) -> BTreeSet<String> {
    documents.into_iter().flat_map(|document| document.text.unicode_words()).map(str::to_lowercase).collect()
}

/// A relation between two spans, with its label and direction after the mapping.
pub struct SpanRelation {
    /// The spans of the head and the tail.
    pub ends: [Span; 2],
    pub label: String,
    /// Whether the mapping drops this relation.
    pub is_dropped: bool,
    /// Where it comes from, as the indices `[document, relation]`.
    pub origin: [usize; 2],
}

/// All documents of one corpus that have the very same text, as rows of a table may.
pub struct MergedText<'a> {
    /// The first of those documents.
    pub first: &'a Document,
    /// How many documents have this text.
    pub documents: usize,
    /// The letters and digits of the text.
    pub letters: String,
    /// For each code point and the end, how many bytes of `letters` come before it.
    places: Vec<usize>,
    pub entities: BTreeMap<Span, &'a Entity>,
    /// Sorted by where the earlier entity begins.
    relations: Vec<SpanRelation>,
    pub sentences: Vec<Range<usize>>,
    /// For the letters of each sentence, where they first begin in `letters`. This saves searching a long text.
    pub starts: HashMap<String, usize>,
}

impl<'a> MergedText<'a> {
    /// The distinct texts of `documents`, each with the entities and relations of all documents that have it.
    pub fn all(documents: &'a [Document], mapping: &Mapping) -> Vec<Self> {
        let mut texts = Vec::new();
        let mut numbers = HashMap::new();
        for (index, document) in documents.iter().enumerate() {
            let number = *numbers.entry(&document.text).or_insert(texts.len());
            if number == texts.len() {
                texts.push(Self::new(document));
            }
            let text = &mut texts[number];
            let span = |entity: &Entity| [entity.start, entity.end];
            text.documents += 1;
            text.entities.extend(document.entities.iter().map(|entity| (span(entity), entity)));
            for (place, relation) in document.relations.iter().enumerate() {
                let is_dropped = mapping.drops(relation);
                let relation = mapping.changed(relation);
                let ends = [relation.head, relation.tail].map(|entity| span(&document.entities[entity]));
                text.relations.push(SpanRelation {
                    ends,
                    label: relation.class().unwrap_or_default().into(),
                    is_dropped,
                    origin: [index, place],
                });
            }
        }
        for text in texts.iter_mut() {
            text.relations.sort_by_key(SpanRelation::start);
        }
        texts
    }

    fn new(first: &'a Document) -> Self {
        let mut letters = String::new();
        let mut places = vec![0];
        for character in first.text.chars() {
            letters.extend(squeeze_char(character));
            places.push(letters.len());
        }
        let mut text = Self {
            first,
            documents: 0,
            letters,
            places,
            entities: BTreeMap::new(),
            relations: Vec::new(),
            sentences: first.sentence_chars(),
            starts: HashMap::new(),
        };
        if text.sentences.len() > 1 {
            // In reverse order, the first of several equal sentences is inserted last, and so is kept.
            let sentences = text.sentences.iter().rev();
            text.starts = sentences.map(|chars| (text.letters_of(chars).into(), text.place(chars.start))).collect();
        }
        text
    }

    /// The text, if it is a table's row. That counts as one sentence, though it may have several.
    pub fn row(&self) -> Option<&str> {
        (self.first.scope == Scope::Whole).then_some(&self.first.text)
    }

    pub fn relations(&self) -> &[SpanRelation] {
        &self.relations
    }

    /// Where a code point lies among the letters.
    pub fn place(&self, char: usize) -> usize {
        self.places[char.min(self.places.len() - 1)]
    }

    /// The letters of these code points.
    pub fn letters_of(&self, chars: &Range<usize>) -> &str {
        &self.letters[self.place(chars.start)..self.place(chars.end)]
    }

    /// The code points that hold these `letters`, with the punctuation that follows them.
    pub fn chars_of(&self, letters: Range<usize>) -> Range<usize> {
        let last_before = |place| self.places.partition_point(|&other| other <= place) - 1;
        let first = last_before(letters.start);
        let end = last_before(letters.end);
        // An opening bracket or quote belongs to the sentence that follows it.
        let opens = |at: usize| {
            let next = self.sentences.partition_point(|sentence| self.place(sentence.start) < self.place(at));
            self.sentences.get(next).map_or(at, |sentence| sentence.start.min(at))
        };
        opens(first)..opens(end).max(first)
    }

    /// The relations that lie within these code points.
    pub fn relations_in(&self, chars: Range<usize>) -> impl Iterator<Item = &SpanRelation> {
        let rest = &self.relations[self.relations.partition_point(|relation| relation.start() < chars.start)..];
        let begun = rest.iter().take_while(move |relation| relation.start() < chars.end);
        begun.filter(move |relation| relation.ends.iter().all(|[start, _]| *start < chars.end))
    }
}

impl SpanRelation {
    fn start(&self) -> usize {
        self.ends[0][0].min(self.ends[1][0])
    }
}

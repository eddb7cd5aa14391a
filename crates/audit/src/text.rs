//! Texts by their letters and digits alone, so that spacing and punctuation do not part them.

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

/// A relation under the mapping. Those that it drops are here too.
pub struct Tie {
    pub ends: [Span; 2],
    pub label: String,
    pub is_dropped: bool,
    /// The index of its document, and its index there.
    pub origin: [usize; 2],
}

/// All documents of one corpus that have the very same text, as rows of a table may.
pub struct Text<'a> {
    pub first: &'a Document,
    pub documents: usize,
    pub letters: String,
    /// For each code point and the end, how many bytes of `letters` come before it.
    places: Vec<usize>,
    pub entities: BTreeMap<Span, &'a Entity>,
    /// Sorted by where the earlier entity begins.
    ties: Vec<Tie>,
    pub sentences: Vec<Range<usize>>,
    /// Where the letters of each sentence first begin. It spares a long text from being searched.
    pub starts: HashMap<String, usize>,
}

impl<'a> Text<'a> {
    pub fn all(documents: &'a [Document], mapping: &Mapping) -> Vec<Self> {
        let (mut texts, mut numbers) = (Vec::new(), HashMap::new());
        for (index, document) in documents.iter().enumerate() {
            let number = *numbers.entry(&document.text).or_insert(texts.len());
            if number == texts.len() {
                texts.push(Self::new(document));
            }
            let (text, span) = (&mut texts[number], |entity: &Entity| [entity.start, entity.end]);
            text.documents += 1;
            text.entities.extend(document.entities.iter().map(|entity| (span(entity), entity)));
            for (place, relation) in document.relations.iter().enumerate() {
                let (is_dropped, relation) = (mapping.drops(relation), mapping.changed(relation));
                let ends = [relation.head, relation.tail].map(|entity| span(&document.entities[entity]));
                text.ties.push(Tie {
                    ends,
                    label: relation.class().unwrap_or_default().into(),
                    is_dropped,
                    origin: [index, place],
                });
            }
        }
        texts.iter_mut().for_each(|text| text.ties.sort_by_key(Tie::start));
        texts
    }

    fn new(first: &'a Document) -> Self {
        let (mut letters, mut places) = (String::new(), vec![0]);
        for character in first.text.chars() {
            letters.extend(squeeze_char(character));
            places.push(letters.len());
        }
        let (entities, ties, starts) = Default::default();
        let text =
            Self { first, documents: 0, letters, places, entities, ties, sentences: first.sentence_chars(), starts };
        let starts = text.sentences.iter().rev().map(|chars| (text.letters_of(chars).into(), text.place(chars.start)));
        Self { starts: if text.sentences.len() > 1 { starts.collect() } else { HashMap::new() }, ..text }
    }

    /// The text, if it is a table's row. That counts as one sentence, though it may have several.
    pub fn row(&self) -> Option<&str> {
        (self.first.scope == Scope::Whole).then_some(&self.first.text)
    }

    pub fn relations(&self) -> &[Tie] {
        &self.ties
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
        let (first, end) = (last_before(letters.start), last_before(letters.end));
        // An opening bracket or quote belongs to the sentence that follows it.
        let opens = |at: usize| {
            let next = self.sentences.partition_point(|sentence| self.place(sentence.start) < self.place(at));
            self.sentences.get(next).map_or(at, |sentence| sentence.start.min(at))
        };
        opens(first)..opens(end).max(first)
    }

    /// The relations that lie within these code points.
    pub fn ties_in(&self, chars: Range<usize>) -> impl Iterator<Item = &Tie> {
        let rest = &self.ties[self.ties.partition_point(|tie| tie.start() < chars.start)..];
        let begun = rest.iter().take_while(move |tie| tie.start() < chars.end);
        begun.filter(move |tie| tie.ends.iter().all(|[start, _]| *start < chars.end))
    }
}

impl Tie {
    fn start(&self) -> usize {
        self.ends[0][0].min(self.ends[1][0])
    }
}

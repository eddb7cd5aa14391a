//! Entities that are given by offsets.

use std::ops::Range;

use super::{RawEntity, names::cuts_a_word};
use crate::{
    Entity, Extra,
    offsets::{Counting, OffsetUnit, Offsets},
    read::{Collector, ReadOption, error::excerpt},
};

const RULE: &str = "Correct the offsets: they count Unicode code points from 0, and the end is exclusive";

/// How many names do not stand at their offsets. The fields are compared in order, and fewer is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Misses {
    /// The names that differ from their span in more than white space.
    pub loose: usize,
    /// The names that differ from their span at all.
    pub exact: usize,
}

/// A text, and how a file's offsets into it count.
pub struct Spans<'a> {
    text: &'a str,
    offsets: Offsets<'a>,
    /// The number, from 0, and the first byte of each CRLF.
    crlfs: Vec<(usize, usize)>,
    counting: Counting,
}

impl<'a> Spans<'a> {
    /// Prepares a text whose offsets count code points.
    pub fn new(text: &'a str) -> Self {
        let crlfs = text.match_indices("\r\n").map(|(byte, _)| byte).enumerate().collect();
        Self { text, offsets: Offsets::new(text), crlfs, counting: Counting::default() }
    }

    /// Prepares a text with the counting under which most of the names of the `entities` stand at their offsets. Where
    /// that does not decide, it is the counting that the file's earlier rows showed, and at first code points.
    pub fn proven_by<'s>(
        text: &'a str,
        entities: impl IntoIterator<Item = &'s RawEntity>,
        out: &mut Collector<'_>,
    ) -> Self {
        let mut spans = Self::new(text);
        let entities: Vec<&RawEntity> = entities.into_iter().collect();
        let usual = Counting { unit: out.options.offsets.unwrap_or_default(), crlf_as_one: false };
        let units = [OffsetUnit::Chars, OffsetUnit::Utf16, OffsetUnit::Bytes];
        spans.counting = spans.best_counting(usual, &units, out, |counting| spans.misses_in(counting, &entities));

        let in_own_unit = Counting { crlf_as_one: false, ..spans.counting };
        if let Some(moved) = spans.first_moved(&entities, usual, in_own_unit) {
            let what = match in_own_unit.unit {
                OffsetUnit::Bytes => "the names show that offsets count UTF-8 bytes, so they were converted",
                _ => "the names show that offsets count UTF-16 units, so they were converted",
            };
            out.note(what, moved);
        }
        if let Some(moved) = spans.first_moved(&entities, in_own_unit, spans.counting) {
            out.note("the names show that offsets count CRLF as one character, so they were converted", moved);
        }
        spans
    }

    /// Prepares a text of doccano, which exports no names. Scripts write its layout too, and mostly count code points,
    /// so doccano's own counting yields to one that fits the text's words better.
    pub fn of_doccano<'s>(
        text: &'a str,
        entities: impl IntoIterator<Item = &'s RawEntity>,
        out: &mut Collector<'_>,
    ) -> Self {
        let entities: Vec<&RawEntity> = entities.into_iter().collect();
        let has_names = entities.iter().any(|entity| entity.name.is_some());
        if has_names || matches!(out.options.offsets, Some(OffsetUnit::Chars | OffsetUnit::Bytes)) {
            return Self::proven_by(text, entities, out);
        }
        let mut spans = Self::new(text);
        let units = [OffsetUnit::Utf16, OffsetUnit::Chars];
        spans.counting =
            spans.best_counting(Counting::DOCCANO, &units, out, |counting| spans.flaws(counting, &entities));
        if out.options.offsets.is_some() {
            return spans;
        }
        if let Some(moved) = spans.first_moved(&entities, Counting::default(), spans.counting) {
            let what = "offsets were converted, since doccano counts an emoji as two characters and CRLF as one. If \
                        a script wrote them as code points, name that unit";
            out.note_with_options(what, moved, &[ReadOption::Offsets(Some(OffsetUnit::Chars))]);
        } else if let Some(kept) = spans.first_moved(&entities, Counting::DOCCANO, spans.counting) {
            let what = "offsets were taken for code points, which fit the words better than doccano's own count. If \
                        doccano wrote them, name the unit utf-16";
            out.note_with_options(what, kept, &[ReadOption::Offsets(Some(OffsetUnit::Utf16))]);
        }
        spans
    }

    /// The counting with the fewest `faults`. Among equals it is the one most like that of the file's earlier
    /// rows, or at first like the `usual` one. A unit that the user gave replaces the `units`.
    fn best_counting<Faults: Ord + Default>(
        &self,
        usual: Counting,
        units: &[OffsetUnit],
        out: &mut Collector<'_>,
        faults: impl Fn(Counting) -> Faults,
    ) -> Counting {
        let earlier = out.counting.unwrap_or(usual);
        if faults(earlier) == Faults::default() {
            return earlier;
        }
        let units = if out.options.offsets.is_some() { out.options.offsets.as_slice() } else { units };
        let best = Counting::all_in(units).min_by_key(|&counting| (faults(counting), counting.distance(earlier)));
        out.counting = best;
        best.unwrap_or(earlier)
    }

    /// The text, under the counting `to`, of the first span that lies elsewhere under the counting `from`.
    fn first_moved(&self, entities: &[&RawEntity], from: Counting, to: Counting) -> Option<&'a str> {
        let mut spans = entities.iter().filter_map(|entity| entity.span.as_ref());
        let moved = spans.find(|span| self.bytes(span, from) != self.bytes(span, to))?;
        self.text.get(self.bytes(moved, to)?)
    }

    /// The bytes of the text that a span covers. `None` if an end lies outside the text or inside a character.
    fn bytes(&self, span: &Range<usize>, counting: Counting) -> Option<Range<usize>> {
        let mut span = span.clone();
        if counting.crlf_as_one {
            span.start = span.start.checked_add(self.crlfs_before(span.start, counting.unit))?;
            span.end = span.end.checked_add(self.crlfs_before(span.end, counting.unit))?;
        }
        self.offsets.convert(&span, counting.unit, OffsetUnit::Bytes)
    }

    /// How many CRLFs lie before an offset that counts each of them as one.
    fn crlfs_before(&self, offset: usize, unit: OffsetUnit) -> usize {
        self.crlfs.partition_point(|&(earlier, byte)| {
            self.offsets.convert(&(byte..byte), OffsetUnit::Bytes, unit).is_some_and(|at| at.start - earlier < offset)
        })
    }

    /// The text that a span covers, which is empty if the span does not fit.
    fn covered(&self, span: &Range<usize>, counting: Counting) -> &'a str {
        self.bytes(span, counting).and_then(|bytes| self.text.get(bytes)).unwrap_or_default()
    }

    /// Scores how unlikely it is that a person marked these spans, where 0 is plausible. People do catch a space beside
    /// a word, so that weighs least.
    fn flaws(&self, counting: Counting, entities: &[&RawEntity]) -> usize {
        let mut flaws = 0;
        for span in entities.iter().filter_map(|entity| entity.span.as_ref()) {
            let Some(bytes) = self.bytes(span, counting) else {
                flaws += 10;
                continue;
            };
            let covered = self.covered(span, counting);
            flaws += usize::from(covered.starts_with(char::is_whitespace));
            flaws += usize::from(covered.ends_with(char::is_whitespace));
            for edge in [bytes.start, bytes.end] {
                flaws += 2 * usize::from(cuts_a_word(self.text, &(edge..edge)));
            }
        }
        flaws
    }

    /// Warns of spans that have no name to check them by and cut through a word, as shifted offsets do.
    pub fn warn_of_cut_words<'s>(&self, entities: impl IntoIterator<Item = &'s RawEntity>, out: &mut Collector<'_>) {
        for entity in entities {
            if let RawEntity { name: None, span: Some(span) } = entity
                && let Some(bytes) = self.bytes(span, self.counting)
                && cuts_a_word(self.text, &bytes)
            {
                let what = "a span starts or ends inside a word. If its offsets count another unit, name that unit";
                out.note_with_options(what, self.covered(span, self.counting), &[ReadOption::Offsets(None)]);
            }
        }
    }

    /// Counts the names that do not stand at their offsets.
    pub fn misses(&self, entities: &[&RawEntity]) -> Misses {
        self.misses_in(self.counting, entities)
    }

    fn misses_in(&self, counting: Counting, entities: &[&RawEntity]) -> Misses {
        let mut misses = Misses::default();
        for entity in entities {
            if let RawEntity { name: Some(name), span: Some(span) } = entity {
                let found = self.covered(span, counting);
                misses.loose += usize::from(!is_same_but_for_spaces(found, name));
                misses.exact += usize::from(found != name);
            }
        }
        misses
    }

    /// The entity at the file's offsets. If it has a `name`, that must stand there, white space aside.
    pub fn entity(&self, span: &Range<usize>, name: Option<&str>) -> Result<Entity, String> {
        let entity = self.at(span, self.counting)?;
        match name {
            Some(name) if !is_same_but_for_spaces(name, &entity.text) => {
                Err(format!("the span {span:?} holds {:?}, not {:?}. {RULE}", excerpt(&entity.text), excerpt(name)))
            }
            _ => Ok(entity),
        }
    }

    /// The entity at these code points.
    pub fn at_chars(&self, chars: &Range<usize>) -> Result<Entity, String> {
        self.at(chars, Counting::default())
    }

    fn at(&self, span: &Range<usize>, counting: Counting) -> Result<Entity, String> {
        let text = self.covered(span, counting);
        let chars = self
            .bytes(span, counting)
            .and_then(|bytes| self.offsets.convert(&bytes, OffsetUnit::Bytes, OffsetUnit::Chars));
        let problem = match chars {
            _ if span.is_empty() => "is empty".to_owned(),
            Some(_) if text.trim().is_empty() => "holds only white space".to_owned(),
            Some(Range { start, end }) => return Ok(Entity { start, end, text: text.to_owned(), extra: Extra::new() }),
            None if span.end <= self.offsets.length(counting.unit) => "cuts through a character".to_owned(),
            None => format!("lies outside its text of {} characters", self.offsets.length(OffsetUnit::Chars)),
        };
        Err(format!("the span {span:?} {problem}. {RULE}"))
    }
}

/// Whether two texts are equal apart from white space. Tools drop the line breaks from a name, or turn them into
/// spaces.
fn is_same_but_for_spaces(one: &str, other: &str) -> bool {
    let is_visible = |character: &char| !character.is_whitespace();
    one.chars().filter(is_visible).eq(other.chars().filter(is_visible))
}

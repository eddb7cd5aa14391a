//! Entities that are given by offsets.

use std::ops::Range;

use super::{Stated, names::cuts_a_word};
use crate::{
    Entity, Extra,
    offsets::{Offsets, Unit},
    read::{Output, error::excerpt},
};

const RULE: &str = "Correct the offsets: they count Unicode code points from 0, and the end is exclusive";

/// A text, and the unit that a file's offsets into it count.
pub struct Spans<'a> {
    text: &'a str,
    offsets: Offsets<'a>,
    unit: Unit,
}

impl<'a> Spans<'a> {
    /// For offsets that count code points.
    pub fn new(text: &'a str) -> Self {
        Self { text, offsets: Offsets::new(text), unit: Unit::Chars }
    }

    /// Takes the unit under which most of the names stand at their offsets. Where that does not decide,
    /// it is the unit that the file's earlier rows showed, and at first code points.
    pub fn proven_by<'s>(
        text: &'a str,
        stated: impl IntoIterator<Item = &'s Stated, IntoIter: Clone>,
        out: &mut Output<'_>,
    ) -> Self {
        let mut spans = Self::new(text);
        let stated = stated.into_iter().filter(|entity| entity.span.is_some());
        if text.is_ascii() {
            return spans;
        }
        let units = [out.unit, Unit::Chars, Unit::Utf16, Unit::Bytes];
        spans.unit = units.into_iter().min_by_key(|&unit| spans.misses_in(unit, stated.clone())).unwrap_or_default();
        out.unit = spans.unit;
        let moves = |span: &Range<usize>| spans.offsets.convert(span, spans.unit, Unit::Chars).as_ref() != Some(span);
        if let Some(moved) = stated.clone().find(|entity| entity.span.as_ref().is_some_and(moves)) {
            let name = moved.name.as_deref().unwrap_or_default();
            match spans.unit {
                Unit::Chars => {}
                Unit::Utf16 => out.note("the names show that offsets count UTF-16 units, so they were converted", name),
                Unit::Bytes => out.note("the names show that offsets count UTF-8 bytes, so they were converted", name),
            }
        }
        spans
    }

    /// Warns of spans that have no name to check them by and cut through a word, as shifted offsets do.
    pub fn doubt<'s>(&self, stated: impl IntoIterator<Item = &'s Stated>, out: &mut Output<'_>) {
        for span in stated.into_iter().filter(|entity| entity.name.is_none()).filter_map(|entity| entity.span.as_ref())
        {
            let Some(bytes) = self.offsets.convert(span, self.unit, Unit::Bytes) else { continue };

            if let Some(covered) = self.text.get(bytes.clone()).filter(|_| cuts_a_word(self.text, &bytes)) {
                out.note("a span starts or ends inside a word. Check that its offsets count code points", covered);
            }
        }
    }

    /// How many of the names do not stand at their offsets: white space aside, and exactly.
    pub fn misses<'s>(&self, stated: impl Iterator<Item = &'s Stated>) -> (usize, usize) {
        self.misses_in(self.unit, stated)
    }

    fn misses_in<'s>(&self, unit: Unit, stated: impl Iterator<Item = &'s Stated>) -> (usize, usize) {
        let named = stated.filter_map(|entity| entity.span.as_ref().zip(entity.name.as_deref()));
        named.fold((0, 0), |(loose, exact), (span, name)| {
            let found = self.offsets.slice(span, unit).unwrap_or_default();
            (loose + usize::from(found.trim() != name.trim()), exact + usize::from(found != name))
        })
    }

    /// The entity at the file's offsets. If it has a `name`, that must stand there, white space aside.
    pub fn entity(&self, span: &Range<usize>, name: Option<&str>) -> Result<Entity, String> {
        let entity = self.at(span, self.unit)?;
        match name {
            Some(name) if !name.split_whitespace().eq(entity.text.split_whitespace()) => {
                Err(format!("the span {span:?} holds {:?}, not {:?}. {RULE}", excerpt(&entity.text), excerpt(name)))
            }
            _ => Ok(entity),
        }
    }

    /// The entity at these code points.
    pub fn at_chars(&self, chars: &Range<usize>) -> Result<Entity, String> {
        self.at(chars, Unit::Chars)
    }

    fn at(&self, span: &Range<usize>, unit: Unit) -> Result<Entity, String> {
        let problem = match self.offsets.slice(span, unit).zip(self.offsets.convert(span, unit, Unit::Chars)) {
            _ if span.is_empty() => "is empty".to_owned(),
            Some((text, _)) if text.trim().is_empty() => "holds only white space".to_owned(),
            Some((text, Range { start, end })) => {
                return Ok(Entity { start, end, text: text.to_owned(), extra: Extra::new() });
            }
            None if span.end <= self.offsets.length(unit) => "cuts through a character".to_owned(),
            None => format!("lies outside its text of {} characters", self.offsets.length(Unit::Chars)),
        };
        Err(format!("the span {span:?} {problem}. {RULE}"))
    }
}

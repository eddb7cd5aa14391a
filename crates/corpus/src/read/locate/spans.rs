//! Entities that are given by offsets.

use std::ops::Range;

use super::Stated;
use crate::{
    Entity, Extra,
    offsets::{Offsets, Unit},
    read::{Output, error::excerpt},
};

const RULE: &str = "Correct the offsets: they count Unicode code points from 0, and the end is exclusive";

/// A text, and the unit that a file's offsets into it count.
pub struct Spans<'a> {
    offsets: Offsets<'a>,
    unit: Unit,
}

impl<'a> Spans<'a> {
    /// For offsets that count code points.
    pub fn new(text: &'a str) -> Self {
        Self { offsets: Offsets::new(text), unit: Unit::Chars }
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

    /// How many of the names do not stand at their offsets.
    pub fn misses<'s>(&self, stated: impl Iterator<Item = &'s Stated>) -> usize {
        self.misses_in(self.unit, stated)
    }

    fn misses_in<'s>(&self, unit: Unit, stated: impl Iterator<Item = &'s Stated>) -> usize {
        let named = stated.filter_map(|entity| entity.span.as_ref().zip(entity.name.as_deref()));
        named.filter(|&(span, name)| self.offsets.slice(span, unit).map(str::trim) != Some(name.trim())).count()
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

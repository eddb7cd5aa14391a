//! From what a file says about an entity to its place in the text: offsets, a name, markers or tokens.

mod closest;
mod markers;
mod names;
mod spans;
mod tokens;

use std::ops::Range;

pub use closest::closest;
pub use markers::{has_markers, unmark};
pub use names::mentions;
pub use spans::{Counting, Spans};
pub use tokens::Tokens;

use super::{Collector, error::excerpt};
use crate::{Entity, instance::raw};

/// What an offset must be, for messages.
pub const OFFSET: &str = "a whole number from 0";

/// What a row says about one of its entities.
#[derive(Clone, Debug, Default)]
pub struct RawEntity {
    pub name: Option<String>,
    pub span: Option<Range<usize>>,
}

impl RawEntity {
    /// Adds the offsets of an entity of which a row gives only the start. Its name tells where it ends.
    pub fn start_at(&mut self, start: usize) {
        let length = self.name.as_deref().unwrap_or_default().chars().count();
        self.span = Some(start..start.saturating_add(length));
    }
}

/// A whole number, also as data frames and spreadsheets write one: `3.0` or `3,00`.
pub fn offset(text: &str) -> Option<usize> {
    let (whole, fraction) = text.trim().split_once(['.', ',']).unwrap_or((text.trim(), "0"));
    // Three zeros could be thousands.
    matches!(fraction, "0" | "00").then(|| whole.parse().ok())?
}

/// The head and the tail of a row, and its text without markers. Offsets count first, then markers, then names.
pub fn pair(text: String, stated: &[RawEntity; 2], out: &mut Collector<'_>) -> Result<(String, [Entity; 2]), String> {
    if text.trim().is_empty() {
        return Err("the text is empty. Fill it in, or remove the row".to_owned());
    }
    if stated.iter().all(|entity| entity.span.is_none()) && has_markers(&text) {
        let (text, mut entities) = unmark(&text)?;
        for (entity, RawEntity { name, .. }) in entities.iter_mut().zip(stated) {
            let other = name.as_ref().filter(|name| **name != entity.text);
            entity.extra.extend(other.map(|name| ("name".to_owned(), raw(name))));
        }
        return Ok((text, entities));
    }
    let spans = Spans::proven_by(&text, stated, out);
    let mut places = |role: &str, entity: &RawEntity| match (&entity.span, &entity.name) {
        (Some(span), name) => {
            let found = spans.entity(span, name.as_deref()).map_err(|problem| format!("in {role:?}, {problem}"))?;
            Ok(vec![found.chars()])
        }
        (None, Some(name)) => names::find(&text, name.trim(), out).ok_or_else(|| {
            let is_value = name.chars().all(|character| character.is_ascii_digit() || "-.,: T".contains(character));
            let hint = if is_value { ". In a spreadsheet, store dates, times and percentages as text" } else { "" };
            let (name, text) = (excerpt(name), excerpt(&text));
            format!("the {role} {name:?} does not occur in the text {text:?}. Spell it as the text does{hint}")
        }),
        (None, None) => {
            Err(format!("{role:?} is missing. Give its name or offsets, or <e1> and <e2> markers in the text"))
        }
    };
    let (heads, tails) = (places("head", &stated[0])?, places("tail", &stated[1])?);
    let (head, tail) = closest(&heads, &tails, |_, _| true).unwrap_or_default();
    let entities = [spans.at_chars(&heads[head])?, spans.at_chars(&tails[tail])?];
    if heads[head] == tails[tail] && stated.iter().any(|entity| entity.span.is_none()) {
        let name = excerpt(&entities[0].text);
        return Err(format!("the head and the tail are both {name:?}, which occurs once. Correct one of them"));
    }
    spans.doubt(stated, out);
    if heads.len() > 1 || tails.len() > 1 {
        let what =
            "a name occurs more than once in its text, so the head and tail that lie closest together were taken";
        out.note(what, &entities[usize::from(heads.len() == 1)].text);
    }
    Ok((text, entities))
}

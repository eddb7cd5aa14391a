//! Entities that are marked in the text, as in `<e1>Ada</e1>`.

use crate::{Entity, read::error::excerpt};

/// The names of the head's markers and of the tail's. They stand between angle or square brackets.
const NAMES: [[&str; 3]; 2] = [["e1", "head", "subj"], ["e2", "tail", "obj"]];
const HEAD: usize = 0;
const TAIL: usize = 1;

/// One marker in a text, such as `<e1>` or `[/tail]`.
struct Marker {
    /// The marker's first byte.
    start: usize,
    /// One past the marker's last byte.
    end: usize,
    /// [`HEAD`] or [`TAIL`].
    entity: usize,
    is_closing: bool,
}

impl Marker {
    /// The marker that starts at this byte of `text`, if one does.
    fn at(text: &str, start: usize) -> Option<Self> {
        let bracket = if text[start..].starts_with('<') { '>' } else { ']' };
        let inner = text[start..].strip_prefix(['<', '['])?;
        let is_closing = inner.starts_with('/');
        let inner = inner.strip_prefix('/').unwrap_or(inner);
        for entity in [HEAD, TAIL] {
            for name in NAMES[entity] {
                if let Some((word, rest)) = inner.split_at_checked(name.len())
                    && word.eq_ignore_ascii_case(name)
                    && let Some(rest) = rest.strip_prefix(bracket)
                {
                    return Some(Self { start, end: text.len() - rest.len(), entity, is_closing });
                }
            }
        }
        None
    }
}

/// The bytes of the text without markers at which an entity's two markers stood.
#[derive(Clone, Copy, Default)]
struct MarkedSpan {
    opening: Option<usize>,
    closing: Option<usize>,
}

fn markers(text: &str) -> impl Iterator<Item = Marker> {
    text.match_indices(['<', '[']).filter_map(|(start, _)| Marker::at(text, start))
}

/// How messages write a marker.
fn spelling(entity: usize, is_closing: bool) -> String {
    format!("<{}{}>", if is_closing { "/" } else { "" }, NAMES[entity][0])
}

/// Whether the text is meant to mark its entities. A lone `[head]` or `<head>…</head>` is only text.
pub fn has_markers(text: &str) -> bool {
    let marks = |entity: usize| markers(text).any(|marker| marker.entity == entity);
    (marks(HEAD) && marks(TAIL)) || text.contains("<e1>") || text.contains("<e2>")
}

/// Returns the text without its markers, and the head and the tail. One may lie inside the other.
pub fn unmark(marked: &str) -> Result<(String, [Entity; 2]), String> {
    let refusal = |problem: String| {
        let rule = "Mark the head once, as <e1>…</e1>, and the tail once, as <e2>…</e2>";
        format!("{problem} in {:?}. {rule}", excerpt(marked))
    };
    let mut text = String::with_capacity(marked.len());
    let mut copied = 0;
    let mut spans = [MarkedSpan::default(); 2];
    for Marker { start, end, entity, is_closing } in markers(marked) {
        text.push_str(&marked[copied..start]);
        copied = end;
        let edge = if is_closing { &mut spans[entity].closing } else { &mut spans[entity].opening };
        if edge.replace(text.len()).is_some() {
            return Err(refusal(format!("{} occurs twice", spelling(entity, is_closing))));
        }
    }
    text.push_str(&marked[copied..]);
    let head = between_markers(&text, HEAD, spans[HEAD]).map_err(refusal)?;
    let tail = between_markers(&text, TAIL, spans[TAIL]).map_err(refusal)?;
    Ok((text, [head, tail]))
}

/// The entity that stood between two markers, without the white space around it.
fn between_markers(text: &str, entity: usize, span: MarkedSpan) -> Result<Entity, String> {
    let start = span.opening.ok_or_else(|| format!("{} is missing", spelling(entity, false)))?;
    let end = span.closing.ok_or_else(|| format!("{} is missing", spelling(entity, true)))?;
    let inner = text.get(start..end).unwrap_or_default();
    let leading_space = inner.len() - inner.trim_start().len();
    let first = text[..start + leading_space].chars().count();
    Entity::at(text, first..first + inner.trim().chars().count())
        .ok_or_else(|| format!("no text stands between {} and {}", spelling(entity, false), spelling(entity, true)))
}

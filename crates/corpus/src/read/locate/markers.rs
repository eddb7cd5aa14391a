//! Entities that are marked in the text, as in `<e1>Ada</e1>`.

use crate::{Entity, read::error::excerpt};

/// The names of the head's markers and the tail's, between angle or square brackets.
const NAMES: [[&str; 3]; 2] = [["e1", "head", "subj"], ["e2", "tail", "obj"]];

/// The marker that `text` starts with: its length, and its index among `<e1>`, `</e1>`, `<e2>` and `</e2>`.
fn marker(text: &str) -> Option<(usize, usize)> {
    let close = if text.starts_with('<') { '>' } else { ']' };
    let inner = text.strip_prefix(['<', '['])?;
    let (closing, inner) = inner.strip_prefix('/').map_or((0, inner), |inner| (1, inner));
    let fits = |name: &&str| {
        let split = inner.split_at_checked(name.len());
        split.is_some_and(|(start, rest)| start.eq_ignore_ascii_case(name) && rest.starts_with(close))
    };
    let (entity, name) = (0..2).find_map(|entity| Some((entity, NAMES[entity].into_iter().find(fits)?)))?;
    Some((name.len() + closing + 2, 2 * entity + closing))
}

fn markers(text: &str) -> impl Iterator<Item = (usize, (usize, usize))> {
    text.match_indices(['<', '[']).filter_map(|(at, _)| Some((at, marker(&text[at..])?)))
}

/// Whether the text is meant to mark its entities. A lone `[head]` or `<head>…</head>` is only text.
pub fn has_markers(text: &str) -> bool {
    let marks = |entity: usize| markers(text).any(|(_, (_, kind))| kind / 2 == entity);
    (marks(0) && marks(1)) || text.contains("<e1>") || text.contains("<e2>")
}

/// The text without its markers, and the head and the tail. They may nest.
pub fn unmark(marked: &str) -> Result<(String, [Entity; 2]), String> {
    let wrong = |problem: String| {
        let rule = "Mark the head once, as <e1>…</e1>, and the tail once, as <e2>…</e2>";
        format!("{problem} in {:?}. {rule}", excerpt(marked))
    };
    let spelt = |kind: usize| ["<e1>", "</e1>", "<e2>", "</e2>"][kind];
    let (mut text, mut copied, mut bytes) = (String::with_capacity(marked.len()), 0, [None; 4]);
    for (at, (length, kind)) in markers(marked) {
        text.push_str(&marked[copied..at]);
        copied = at + length;
        if bytes[kind].replace(text.len()).is_some() {
            return Err(wrong(format!("{} occurs twice", spelt(kind))));
        }
    }
    text.push_str(&marked[copied..]);
    let entity = |open: usize| {
        let at = |kind: usize| bytes[kind].ok_or_else(|| wrong(format!("{} is missing", spelt(kind))));
        let (start, end) = (at(open)?, at(open + 1)?);
        let inner = text.get(start..end).unwrap_or_default();
        let first = text[..start + inner.len() - inner.trim_start().len()].chars().count();
        Entity::at(&text, first..first + inner.trim().chars().count())
            .ok_or_else(|| wrong(format!("no text stands between {} and {}", spelt(open), spelt(open + 1))))
    };
    let entities = [entity(0)?, entity(2)?];
    Ok((text, entities))
}

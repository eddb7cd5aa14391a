//! FewRel's JSON: lists of tokenised instances keyed by relation, or one list without labels.

use serde_json::value::{RawValue, to_raw_value};

use super::{
    Corpus, ReadError,
    json::{Fields, Row},
};
use crate::{Document, Entity, Key};

/// A name, a Wikidata id, and the token indices of each mention.
type Argument = (String, String, Vec<Vec<usize>>);
const ARGUMENT: &str = "[name, id, [[token indices], ...]]";

pub fn recognises(first: &Row<'_>) -> bool {
    Fields::of(first.value, "").is_ok_and(|Fields(fields)| {
        let by_relation = !fields.is_empty() && fields.values().all(|value| value.get().starts_with('['));
        !fields.contains_key("text") && (by_relation || fields.contains_key("tokens") && fields.contains_key("h"))
    })
}

pub fn read(rows: &[Row<'_>]) -> Result<Corpus, ReadError> {
    let mut reader = Reader::default();
    for row in rows {
        let mut fields = Fields::of(row.value, "an entry").map_err(|problem| row.error(problem))?;
        if fields.0.contains_key("tokens") {
            reader.add(row, None, reader.documents.len())?;
            continue;
        }
        let relations: Vec<String> = fields.0.keys().cloned().collect();
        for relation in relations {
            let members: Vec<&RawValue> =
                fields.require(&relation, "a list of instances").map_err(|problem| row.error(problem))?;
            for (index, member) in members.into_iter().enumerate() {
                reader.add(&row.inner(member), Some(&relation), index)?;
            }
        }
    }
    let mut warnings = Vec::new();
    if reader.repeated > 0 {
        warnings
            .push(format!("{} instances mention an entity more than once; the first mention is used", reader.repeated));
    }
    Ok(Corpus { documents: reader.documents, warnings })
}

#[derive(Default)]
struct Reader {
    documents: Vec<Document>,
    repeated: usize,
}

impl Reader {
    fn add(&mut self, row: &Row<'_>, relation: Option<&str>, index: usize) -> Result<(), ReadError> {
        let document = self.document(row.value, relation).map_err(|problem| {
            let of = relation.map(|relation| format!(" of {relation:?}")).unwrap_or_default();
            row.error(format!("in instance {}{of}, {problem}", index + 1))
        })?;
        self.documents.push(document);
        Ok(())
    }

    fn document(&mut self, value: &RawValue, relation: Option<&str>) -> Result<Document, String> {
        let mut fields = Fields::of(value, "the instance")?;
        let id = fields.key("id")?.unwrap_or_else(|| (self.documents.len() + 1).to_string().into());
        let label = match relation {
            Some(relation) => Some(Key::from(relation.to_owned())),
            None => fields.key("label")?,
        };
        let tokens: Vec<String> = fields.require("tokens", "a list of strings")?;
        let head: Argument = fields.require("h", ARGUMENT)?;
        let tail: Argument = fields.require("t", ARGUMENT)?;
        if let Some(key) = ["text", "head", "tail", "label"].into_iter().find(|key| fields.0.contains_key(*key)) {
            return Err(format!("the key {key:?} would clash with the record's own. Rename it"));
        }
        self.repeated += usize::from(head.2.len() > 1 || tail.2.len() > 1);

        let text = tokens.join(" ");
        let entities = [first_mention(&head, &tokens, &text)?, first_mention(&tail, &tokens, &text)?];
        let mut extra = fields.into_extra();
        for (key, (_, wikidata, _)) in [("head_id", &head), ("tail_id", &tail)] {
            if let Ok(value) = to_raw_value(wikidata)
                && !wikidata.is_empty()
            {
                extra.entry(key.to_owned()).or_insert(value);
            }
        }
        Ok(Document::pair(id, text, entities, label, extra))
    }
}

/// Offsets come from the tokens' own lengths, since a token may be or hold white space.
fn first_mention((name, _, mentions): &Argument, tokens: &[String], text: &str) -> Result<Entity, String> {
    let indices = mentions.first().map(Vec::as_slice).unwrap_or_default();
    let wrong = || {
        format!(
            "{name:?} has the token indices {indices:?}. They must be consecutive and mark text among its {} tokens, counted from 0",
            tokens.len()
        )
    };
    let (&first, &last) = indices.first().zip(indices.last()).ok_or_else(wrong)?;
    if last >= tokens.len() || !indices.iter().copied().eq(first..=last) {
        return Err(wrong());
    }
    let offset = |token: usize| tokens[..token].iter().map(|token| token.chars().count() + 1).sum::<usize>();
    Entity::at(text, offset(first)..offset(last + 1) - 1)
        .filter(|entity| !entity.text.trim().is_empty())
        .ok_or_else(wrong)
}

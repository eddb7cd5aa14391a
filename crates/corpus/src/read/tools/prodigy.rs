//! Prodigy's JSON Lines: each relation holds its two spans, and each row has an answer.

use std::{collections::HashMap, ops::Range};

use super::annotation::{AnnotatedEntity, locate_all, raw_entities};
use crate::{
    Document, Relation,
    label::squeeze,
    read::{
        Collector,
        json::Fields,
        locate::{RawEntity, Spans},
    },
};

pub fn recognises(fields: &Fields<'_>) -> bool {
    let holds_spans = fields.0.get("relations").is_some_and(|list| list.get().contains("\"head_span\""));
    let answered = fields.has(&["answer"]) && fields.opens("relations", '[') && !fields.has(&["entities"]);
    holds_spans || answered || fields.opens("spans", '[') || fields.has(&["_task_hash"])
}

/// Reads a row. Returns `None` for one that was not accepted.
pub fn document(mut fields: Fields<'_>, out: &mut Collector<'_>) -> Result<Option<Document>, String> {
    if let Some(answer) = fields.key("answer")?.filter(|answer| squeeze(answer.as_str()) != "accept") {
        out.note("a row whose answer is not \"accept\" was left out", answer.as_str());
        return Ok(None);
    }
    let id = out.id(fields.key("id")?);
    let text: String = fields.require("text", "a string")?;
    let mut spans = DistinctSpans::default();
    fields.each("spans", |span| spans.index(span))?;
    let relations = fields.each("relations", |mut relation| {
        let mut end = |key: &str| spans.index(relation.object(key)?);
        Ok(Relation::new(end("head_span")?, end("child_span")?, relation.key("label")?))
    })?;
    let marked = spans.marked;
    let (entities, _) = locate_all(&Spans::proven_by(&text, raw_entities(&marked), out), &marked, out)?;
    let extra = fields.without(&["tokens"]).into_extra();
    Ok(Some(Document { entities, relations, extra, ..Document::new(id, text) }))
}

/// A row's spans, each once.
#[derive(Default)]
struct DistinctSpans {
    marked: Vec<AnnotatedEntity>,
    indices: HashMap<Range<usize>, usize>,
}

impl DistinctSpans {
    /// Adds a span unless it is there already, and returns its index.
    fn index(&mut self, mut fields: Fields<'_>) -> Result<usize, String> {
        let span = fields.offset("start")?..fields.offset("end")?;
        let raw = RawEntity { name: fields.optional("text", "a string")?, span: Some(span.clone()) };
        let kind = fields.key("label")?;
        Ok(*self.indices.entry(span).or_insert_with(|| {
            self.marked.push(AnnotatedEntity { id: None, kind, raw });
            self.marked.len() - 1
        }))
    }
}

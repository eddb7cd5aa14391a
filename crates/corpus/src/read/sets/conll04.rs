//! CoNLL04's columns: a row for each word or whole entity, and then a line for each relation between rows.

use std::collections::HashMap;

use crate::{
    Document, Relation,
    read::{
        Collector, Format, ReadError,
        error::{check_size, excerpt},
        locate::Tokens,
        text,
    },
};

/// The columns of a row that are used. The row holds one word, or all words of an entity.
struct WordRow<'a> {
    sentence_number: &'a str,
    /// The entity's type, or `O` outside an entity.
    kind: &'a str,
    /// The row's number in its sentence, from 0, by which relations name it.
    row_number: &'a str,
    tags: &'a str,
    words: &'a str,
}

/// Whether a first line is the first word of a sentence in this format.
pub fn recognises(first_line: &str) -> bool {
    word_row(first_line).is_some_and(|row| row.row_number == "0") && first_line.ends_with('O')
}

pub fn read(text: &str, out: &mut Collector<'_>) -> Result<(), ReadError> {
    out.add_format(Format::Conll04);
    let mut lines = text::lines(text).peekable();
    while let Some(first) = lines.next() {
        let mut sentence = vec![first];
        let goes_on = |(_, line): &(usize, &str)| word_row(line).is_none_or(|row| row.row_number != "0");
        while let Some(line) = lines.next_if(goes_on) {
            sentence.push(line);
        }
        out.record(first.0, |out| document(&sentence, out))?;
    }
    Ok(())
}

fn word_row(line: &str) -> Option<WordRow<'_>> {
    match line.splitn(10, '\t').collect::<Vec<_>>()[..] {
        [sentence_number, kind, row_number, _, tags, words, _, _, _] if sentence_number.parse::<usize>().is_ok() => {
            Some(WordRow { sentence_number, kind, row_number, tags, words })
        }
        _ => None,
    }
}

/// Reads the numbered `lines` of one sentence: its words, and then its relations.
fn document(lines: &[(usize, &str)], out: &mut Collector<'_>) -> Result<Document, String> {
    check_size(lines.iter().map(|(_, line)| line.len()).sum())?;
    let rows: Vec<WordRow<'_>> = lines.iter().map_while(|(_, line)| word_row(line)).collect();
    let mut words = Vec::new();
    let mut entity_rows = Vec::new();
    for row in &rows {
        let first = words.len();
        // Slashes join an entity's words, and its tags likewise. Any other slash is the word's own.
        let parts = if row.tags.contains('/') {
            row.words.split('/').filter(|word| !word.is_empty()).collect()
        } else {
            vec![row.words]
        };
        words.extend(parts.into_iter().map(|word| if word == "COMMA" { "," } else { word }.to_owned()));
        if row.kind != "O" {
            entity_rows.push((row, first..words.len()));
        }
    }
    let tokens = Tokens::join(&[words], out);

    let mut entities = Vec::new();
    let mut index_of_row = HashMap::new();
    for (row, token_indices) in entity_rows {
        index_of_row.insert(row.row_number, entities.len());
        entities.push(tokens.exclusive(token_indices)?.typed(Some(row.kind)));
    }
    let mut relations = Vec::new();
    for (number, line) in &lines[rows.len()..] {
        let Some(relation) = relation(line, &index_of_row) else {
            let remedy = "Give a word nine columns, and a relation the row numbers of two entities and a label";
            return Err(format!("{:?} on line {number} is neither a word nor a relation. {remedy}", excerpt(line)));
        };
        relations.push(relation);
    }
    let id = out.local_id(rows.first().map_or("", |row| row.sentence_number));
    Ok(Document { entities, relations, ..tokens.into_document(id) })
}

/// Parses a line with the row numbers of two entities and a label.
fn relation(line: &str, index_of_row: &HashMap<&str, usize>) -> Option<Relation> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [head, tail, label] => {
            Some(Relation::new(*index_of_row.get(head)?, *index_of_row.get(tail)?, Some(label.into())))
        }
        _ => None,
    }
}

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

/// A row's sentence number, entity type, row number, tags and words.
type Word<'a> = [&'a str; 5];

pub fn recognises(first_line: &str) -> bool {
    word(first_line).is_some_and(|[_, _, row, ..]| row == "0") && first_line.ends_with('O')
}

pub fn read(text: &str, out: &mut Collector<'_>) -> Result<(), ReadError> {
    out.add_format(Format::Conll04);
    let mut lines = text::lines(text).peekable();
    while let Some(first) = lines.next() {
        let mut sentence = vec![first];
        let goes_on = |(_, line): &(usize, &str)| word(line).is_none_or(|[_, _, row, ..]| row != "0");
        sentence.extend(std::iter::from_fn(|| lines.next_if(goes_on)));
        out.record(first.0, |out| document(&sentence, out))?;
    }
    Ok(())
}

fn word(line: &str) -> Option<Word<'_>> {
    match line.splitn(10, '\t').collect::<Vec<_>>()[..] {
        [sentence, kind, row, _, tags, words, _, _, _] if sentence.parse::<usize>().is_ok() => {
            Some([sentence, kind, row, tags, words])
        }
        _ => None,
    }
}

fn document(lines: &[(usize, &str)], out: &mut Collector<'_>) -> Result<Document, String> {
    check_size(lines.iter().map(|(_, line)| line.len()).sum())?;
    let rows: Vec<Word<'_>> = lines.iter().map_while(|(_, line)| word(line)).collect();
    let (mut tokens, mut marked) = (Vec::new(), Vec::new());
    for [_, kind, row, tags, words] in &rows {
        let first = tokens.len();
        // Slashes join an entity's words, and its tags likewise. Any other slash is the word's own.
        let parts =
            if tags.contains('/') { words.split('/').filter(|word| !word.is_empty()).collect() } else { vec![*words] };
        tokens.extend(parts.into_iter().map(|word| if word == "COMMA" { "," } else { word }.to_owned()));
        marked.extend((*kind != "O").then_some((*row, *kind, first..tokens.len())));
    }
    let tokens = Tokens::join(&[tokens], out);
    let entities = marked.iter().map(|(_, kind, indices)| Ok(tokens.exclusive(indices.clone())?.typed(Some(kind))));
    let entities = entities.collect::<Result<_, String>>()?;
    let indices: HashMap<&str, usize> = marked.iter().enumerate().map(|(index, (row, ..))| (*row, index)).collect();
    let relation = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [head, tail, label] => Some(Relation::new(*indices.get(head)?, *indices.get(tail)?, Some(label.into()))),
        _ => None,
    };
    let relations = lines[rows.len()..].iter().map(|(number, line)| {
        relation(line).ok_or_else(|| {
            let remedy = "Give a word nine columns, and a relation the row numbers of two entities and a label";
            format!("{:?} on line {number} is neither a word nor a relation. {remedy}", excerpt(line))
        })
    });
    let relations = relations.collect::<Result<_, _>>()?;
    let id = out.local_id(rows.first().map_or("", |[sentence, ..]| sentence));
    Ok(Document { entities, relations, ..tokens.into_document(id) })
}

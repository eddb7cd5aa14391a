//! SemEval-2007 Task 4 and SemEval-2010 Task 8: a numbered sentence with markers, its label, and a comment.

use crate::{
    Document, Extra, NO_RELATION,
    extra::raw,
    read::{
        Collector, Format, ReadError,
        error::{check_size, excerpt},
        locate::{has_markers, unmark},
        text,
    },
};

/// Tells whether a text is in the format of SemEval-2007, of SemEval-2010, or of neither.
pub fn recognise(text: &str) -> Option<Format> {
    let mut lines = text::lines(text).map(|(_, line)| line);
    let first = lines.next()?;
    let (_, sentence) = numbered(first)?;
    if !has_markers(sentence) || sentence.contains('\t') || !first.ends_with('"') {
        return None;
    }
    let has_word_senses = lines.next().is_some_and(|line| line.starts_with("WordNet"));
    Some(if has_word_senses { Format::Semeval2007 } else { Format::Semeval2010 })
}

pub fn read(text: &str, format: Format, out: &mut Collector<'_>) -> Result<(), ReadError> {
    out.add_format(format);
    let mut lines = text::lines(text).peekable();
    while let Some((number, first)) = lines.next() {
        let mut rest = Vec::new();
        while let Some((_, line)) = lines.next_if(|(_, line)| numbered(line).is_none()) {
            rest.push(line);
        }
        out.record(number, |out| document(first, &rest, format, out))?;
    }
    Ok(())
}

/// The number and the sentence of a line such as `7 "…"`.
fn numbered(line: &str) -> Option<(&str, &str)> {
    let (number, rest) = line.split_once([' ', '\t']).filter(|(number, _)| number.parse::<usize>().is_ok())?;
    let sentence = rest.trim_start().strip_prefix('"')?;
    Some((number, sentence.strip_suffix('"').unwrap_or(sentence)))
}

fn document(first: &str, rest: &[&str], format: Format, out: &Collector<'_>) -> Result<Document, String> {
    check_size(first.len() + rest.iter().map(|line| line.len()).sum::<usize>())?;
    let stray = |line: &str| {
        format!("{:?} is out of place. Give a number and a quoted sentence, a label, and a comment", excerpt(line))
    };
    let (number, sentence) = numbered(first).ok_or_else(|| stray(first))?;
    let (text, mut entities) = unmark(sentence)?;
    let (comments, labels): (Vec<&str>, Vec<&str>) = rest.iter().partition(|line| line.starts_with("Comment"));
    let mut extra = Extra::new();
    let label = match labels[..] {
        [] => None,
        [line] => {
            let (label, direction) = match format {
                Format::Semeval2007 => judgement(line, &mut extra).ok_or_else(|| {
                    format!("{:?} holds no answer. Write it as Cause-Effect(e1,e2) = \"true\"", excerpt(line))
                })?,
                _ => directed(line).map_or((Some(line), None), |(label, direction, _)| (Some(label), Some(direction))),
            };
            if direction == Some(REVERSED) {
                entities.reverse();
            }
            if let Some(direction) = direction {
                extra.insert("direction".to_owned(), raw(direction));
            }
            label
        }
        [_, line, ..] => return Err(stray(line)),
    };
    let comment = comments.iter().map(|line| line["Comment".len()..].trim_start_matches(':').trim());
    let comment = comment.collect::<Vec<_>>().join(" ");
    if !comment.is_empty() {
        extra.insert("comment".to_owned(), raw(comment));
    }
    // SemEval-2007 counts from 1 in each relation's file.
    let id = if format == Format::Semeval2007 { out.local_id(number) } else { number.into() };
    Ok(Document::pair(id, text, entities, label.map(Into::into), extra))
}

const REVERSED: &str = "(e2,e1)";

/// Splits a line at its direction: what stands before it, the direction without spaces, and what follows.
fn directed(line: &str) -> Option<(&str, &'static str, &str)> {
    [("(e1,e2)", "(e1,e2)"), ("(e1, e2)", "(e1,e2)"), (REVERSED, REVERSED), ("(e2, e1)", REVERSED)]
        .into_iter()
        .find_map(|(spelt, direction)| {
            line.split_once(spelt).map(|(before, after)| (before.trim_end(), direction, after))
        })
}

/// Reads SemEval-2007's answer to whether a relation holds. Returns the label and the direction, and adds the relation
/// and the answer to `extra`. The files use commas and quotation marks irregularly.
fn judgement<'a>(line: &'a str, extra: &mut Extra) -> Option<(Option<&'a str>, Option<&'static str>)> {
    let (before, direction, after) = directed(line)?;
    let relation = before.rsplit([' ', ',', '"']).next().filter(|relation| !relation.is_empty())?;
    let answer = after.trim_start_matches([' ', '=', '"']).split(['"', ',', ' ']).next()?;
    let label = match answer {
        "true" => Some(relation),
        "false" => Some(NO_RELATION),
        "?" => None,
        _ => return None,
    };
    extra.extend([("candidate".to_owned(), raw(relation)), ("answer".to_owned(), raw(answer))]);
    Some((label, Some(direction)))
}

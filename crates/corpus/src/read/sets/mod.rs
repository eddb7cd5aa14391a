//! The formats of public data sets.

pub mod conll04;
pub mod docred;
pub mod dwie;
pub mod dygie;
pub mod fewrel;
mod mentions;
pub mod opennre;
pub mod semeval;
pub mod semeval2018;
pub mod spert;
pub mod tacred;

use super::{Collector, ReadError, json::Fields, locate::Tokens};

/// Recognises the data sets that cannot be read, and says what they lack.
pub fn refuse_spanless(fields: &Fields<'_>) -> Result<(), ReadError> {
    const REMEDY: &str = "Make a table with a sentence and the two names in each row";
    let problem = if fields.has(&["pred", "sub", "obj", "evidences"]) {
        format!("this is GoogleRE, which has no entity spans or names, only Freebase ids beside a snippet. {REMEDY}")
    } else if fields.has(&["sub_label", "obj_label"]) || fields.has(&["relation", "template"]) {
        format!("this is mLAMA, which has triples and templates, but no sentences or entity spans. {REMEDY}")
    } else if fields.has(&["mentions", "concepts"]) && !fields.has(&["content"]) {
        "this is DWIE without its article text. Run DWIE's own script, which downloads it into \"content\"".to_owned()
    } else if fields.has(&["meta_train"]) {
        "these are few-shot episodes, which repeat their sentences. Give the file that they were drawn from".to_owned()
    } else {
        return Ok(());
    };
    Err(ReadError::Unusable(problem))
}

/// Removes and joins a record's one list of tokens.
fn sentence(fields: &mut Fields<'_>, out: &mut Collector<'_>) -> Result<Tokens, String> {
    Ok(Tokens::join(&[fields.require(fields.either(["tokens", "token", "sentence"]), "a list of strings")?], out))
}

/// Checks an index into a list of `count` entities.
fn index(fields: &mut Fields<'_>, key: &str, count: usize) -> Result<usize, String> {
    match fields.offset(key)? {
        index if index < count => Ok(index),
        index => Err(format!("{key:?} is {index}, but there are {count} entities. Count them from 0")),
    }
}

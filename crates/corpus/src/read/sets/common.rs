//! Keys that the JSON of several data sets has in common.

use crate::read::{Collector, json::Fields, locate::Tokens};

/// Removes a record's one list of tokens, and joins them.
pub fn take_tokens(fields: &mut Fields<'_>, out: &mut Collector<'_>) -> Result<Tokens, String> {
    let tokens = fields.require(fields.either(["tokens", "token", "sentence"]), "a list of strings")?;
    Ok(Tokens::join(&[tokens], out))
}

/// Removes a key that holds an index into a list of `count` entities, and checks it.
pub fn take_entity_index(fields: &mut Fields<'_>, key: &str, count: usize) -> Result<usize, String> {
    let index = fields.offset(key)?;
    if index >= count {
        return Err(format!("{key:?} is {index}, but there are {count} entities. Count them from 0"));
    }
    Ok(index)
}

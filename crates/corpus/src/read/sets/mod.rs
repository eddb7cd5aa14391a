//! Data sets.
#![allow(unused)]
pub mod fewrel;
use super::locate::Tokens;
use crate::{
    Document, Format, ReadError,
    read::{Output, files::Folder, json::Fields},
};
use indexmap::IndexMap;
pub mod tacred {
    use super::*;
    pub fn document(_: Fields<'_>, _: Option<&str>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod opennre {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod spert {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod dwie {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod dygie {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
    pub fn crossre(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod docred {
    use super::*;
    pub fn document(
        _: Fields<'_>,
        _: Option<&IndexMap<String, String>>,
        _: &mut Output<'_>,
    ) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
    pub fn label_names(_: &Folder<'_>, _: &mut Output<'_>) -> IndexMap<String, String> {
        IndexMap::new()
    }
}
pub mod conll04 {
    use super::*;
    pub fn read(_: &str, _: &mut Output<'_>) -> Result<(), ReadError> {
        Err(ReadError::Unusable("this format cannot be read yet".to_owned()))
    }
}
pub mod semeval {
    use super::*;
    pub fn read(_: &str, _: Format, _: &mut Output<'_>) -> Result<(), ReadError> {
        Err(ReadError::Unusable("this format cannot be read yet".to_owned()))
    }
}
pub mod semeval2018 {
    use super::*;
    pub fn read(
        _: &str,
        _: &str,
        _: &Folder<'_>,
        _: &mut std::collections::BTreeSet<String>,
        _: &mut Output<'_>,
    ) -> Result<(), ReadError> {
        Err(ReadError::Unusable("this format cannot be read yet".to_owned()))
    }
}

pub fn refuse_spanless(_: &Fields<'_>) -> Result<(), ReadError> {
    Ok(())
}
fn sentence(fields: &mut Fields<'_>, out: &mut Output<'_>) -> Result<Tokens, String> {
    Ok(Tokens::join(&[fields.require(fields.either(["tokens", "token"]), "a list of strings")?], out))
}

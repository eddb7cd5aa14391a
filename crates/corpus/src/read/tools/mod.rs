//! Annotation tools.
#![allow(unused)]
use crate::{
    Document, Format, ReadError,
    read::{Output, files::Folder, json::Fields},
};
pub mod prodigy {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Option<Document>, String> {
        Err("this format cannot be read yet".to_owned())
    }
    pub fn recognises(_: &Fields<'_>) -> bool {
        false
    }
}
pub mod doccano {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod label_studio {
    use super::*;
    pub fn document(_: Fields<'_>, _: &mut Output<'_>) -> Result<Document, String> {
        Err("this format cannot be read yet".to_owned())
    }
}
pub mod brat {
    use super::*;
    pub fn read(_: &str, _: &Folder<'_>, _: &mut Output<'_>) -> Result<(), ReadError> {
        Err(ReadError::Unusable("this format cannot be read yet".to_owned()))
    }
    pub fn annotations_of(name: &str) -> String {
        format!("{}.ann", crate::read::path::stem(name))
    }
}

//! Tables.
#![allow(unused)]
use crate::{
    Document, Format, ReadError,
    read::{Output, files::Folder, json::Fields},
};
pub fn read(_: &str, _: &mut Output<'_>) -> Result<(), ReadError> {
    Err(ReadError::Unusable("this format cannot be read yet".to_owned()))
}
pub fn read_workbook(_: &[u8], _: &mut Output<'_>) -> Result<(), ReadError> {
    Err(ReadError::Unusable("this format cannot be read yet".to_owned()))
}
pub fn is_workbook(_: &[u8]) -> bool {
    false
}

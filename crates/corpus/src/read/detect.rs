//! Which format a text is in.

use super::{Columns, Format, files::Folder};

/// `None` for JSON, whose reader tells its formats apart.
pub fn format(_: &str, text: &str, _: &Folder<'_>, _: &Columns) -> Option<Format> {
    (!text.trim_start().starts_with(['{', '['])).then_some(Format::Text)
}

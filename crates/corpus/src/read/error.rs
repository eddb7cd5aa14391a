//! Why a read failed.

use crate::limits::MAX_RECORD_BYTES;

/// Why a file could not be read. Each message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file has no records.
    #[error("it holds no records. Give a table, JSON records, annotations or text")]
    Empty,
    /// The [`Files`](super::Files) could not give the file's bytes.
    #[error("{0}")]
    Unavailable(String),
    /// The file is neither text nor a workbook.
    #[error("it is {0}, not text or a workbook. Unpack it, or save what it holds as text, CSV or JSON")]
    Binary(&'static str),
    /// The file has more zero bytes than text in the assumed encoding could have.
    #[error(
        "it is binary, or UTF-16 without a byte-order mark. For UTF-16, pass --encoding utf-16le or --encoding \
         utf-16be. Otherwise save what it holds as text, CSV or JSON in UTF-8"
    )]
    ZeroBytes,
    /// The bytes are not text in the encoding that was named or detected.
    #[error("line {line} is not valid {encoding}. Save the file as UTF-8, or name its encoding with --encoding")]
    Encoding {
        /// Counted from 1.
        line: usize,
        /// The encoding that the file began in.
        encoding: &'static str,
    },
    /// The file should be JSON, but is not.
    #[error("line {line} starts with {start:?}, so this is not JSON. Give one JSON record a line, or a list of them")]
    Format {
        /// Counted from 1.
        line: usize,
        /// The first few characters.
        start: String,
    },
    /// The JSON is malformed.
    #[error("the JSON that starts on line {line} is broken: {cause}. Mend it or remove it")]
    Json {
        /// Where the broken value starts, counted from 1.
        line: usize,
        /// What the parser met, and where.
        cause: String,
    },
    /// One row is wrong, and the others may be right. `skip_bad` goes on past it.
    #[error("line {line}: {problem}")]
    Record {
        /// Where the row starts, counted from 1.
        line: usize,
        /// What is wrong and how to mend it.
        problem: String,
    },
    /// The file as a whole cannot be used: it lacks columns, a companion or spans, or is beyond a limit.
    #[error("{0}")]
    Unusable(String),
    /// The file was read, but relates nothing.
    #[error("it holds no relation{}", match .entities {
        0 => ", and marks no entity. Annotate some, or give the sentences as plain text".to_owned(),
        count => format!(", but marks {count} entities. Pass --all-pairs to pair those that share a sentence"),
    })]
    NoRelations {
        /// How many entities it marks.
        entities: usize,
    },
}

/// A [`ReadError`], and the file that it is about. That may be a companion of the file that was chosen.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct FileError {
    /// The file's name.
    pub file: String,
    /// What is wrong with it.
    pub cause: ReadError,
}

/// The start of a value, short enough for a message.
pub fn excerpt(value: &str) -> String {
    let mut characters = value.chars().map(|character| if character.is_control() { ' ' } else { character });
    let shown: String = characters.by_ref().take(60).collect();
    if characters.next().is_some() { shown + "…" } else { shown }
}

/// Refuses a record of too many bytes.
pub fn check_size(bytes: usize) -> Result<(), String> {
    if bytes <= MAX_RECORD_BYTES {
        return Ok(());
    }
    Err(format!("the record has {bytes} bytes, beyond the limit of {} MiB. Split it", MAX_RECORD_BYTES >> 20))
}

//! Why a read failed.

use super::ReadOption;
use crate::limits::MAX_RECORD_BYTES;

/// Why a file could not be read. Each message names the place and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The file has no records.
    #[error("it holds no records. Give a table, JSON records, annotations or text")]
    Empty,
    /// The [`FileProvider`](super::FileProvider) could not give the file's bytes.
    #[error("{0}")]
    Unavailable(String),
    /// The file is neither text nor a workbook.
    #[error("it is {0}, not text or a workbook. Unpack it, or save what it holds as text, CSV or JSON")]
    Binary(&'static str),
    /// The file has more zero bytes than text in the assumed encoding could have.
    #[error(
        "it is binary, or UTF-16 without a byte-order mark. Save what it holds as text, CSV or JSON in UTF-8, or name \
         the encoding utf-16le or utf-16be"
    )]
    ZeroBytes,
    /// The bytes are not text in the encoding that was named or detected.
    #[error("line {line} is not valid {encoding}. Save the file as UTF-8, or name its encoding")]
    Encoding {
        /// The line, counted from 1.
        line: usize,
        /// The encoding that the file began in.
        encoding: &'static str,
    },
    /// The file should be JSON, but is not.
    #[error("line {line} starts with {start:?}, so this is not JSON. Give one JSON record a line, or a list of them")]
    Format {
        /// The line, counted from 1.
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
        /// The options that the `problem` suggests, if any.
        options: Vec<ReadOption>,
    },
    /// The file cannot be read as it is, but perhaps with other options.
    #[error("{problem}")]
    NeedsOption {
        /// What is wrong and how to mend it.
        problem: String,
        /// The options that the `problem` suggests.
        options: Vec<ReadOption>,
    },
    /// The file as a whole cannot be used: it lacks columns, a companion or spans, or is beyond a limit.
    #[error("{0}")]
    Unusable(String),
    /// The file was read, but relates nothing.
    #[error("it holds no relation{}", match .entities {
        0 => ", and marks no entity. Annotate some, or give the sentences as plain text".to_owned(),
        count => format!(", but marks {count} entities. Annotate their relations, or have all that share a sentence paired"),
    })]
    NoRelations {
        /// How many entities the file marks.
        entities: usize,
    },
}

impl ReadError {
    /// The options that the message suggests. A [bad row](Self::Record) can also be skipped, which is not listed.
    pub fn options(&self) -> &[ReadOption] {
        match self {
            Self::ZeroBytes | Self::Encoding { .. } => &[ReadOption::Encoding],
            Self::NoRelations { entities: 1.. } => &[ReadOption::AllPairs],
            Self::Record { options, .. } | Self::NeedsOption { options, .. } => options,
            _ => &[],
        }
    }

    /// The refusal of a whole file, with the `options` that might make it readable.
    pub(crate) fn unusable(problem: impl Into<String>, options: &[ReadOption]) -> Self {
        if options.is_empty() {
            Self::Unusable(problem.into())
        } else {
            Self::NeedsOption { problem: problem.into(), options: options.to_vec() }
        }
    }
}

/// What is wrong with one row, before its line is known. Most readers have no option to suggest, and return a string.
pub struct RowError {
    pub problem: String,
    pub options: Vec<ReadOption>,
}

impl RowError {
    pub fn new(problem: String, option: ReadOption) -> Self {
        Self { problem, options: vec![option] }
    }

    /// The error for the row that starts on `line`.
    pub fn on_line(self, line: usize) -> ReadError {
        ReadError::Record { line, problem: self.problem, options: self.options }
    }
}

impl From<String> for RowError {
    fn from(problem: String) -> Self {
        Self { problem, options: Vec::new() }
    }
}

/// A [`ReadError`], and the file that it is about. That may be a companion of the file that was chosen.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct FileError {
    /// The file's name.
    pub file: String,
    /// What is wrong with the file.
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

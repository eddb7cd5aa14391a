//! From bytes to text, and from text to lines.

use std::borrow::Cow;

use encoding_rs::{DecoderResult, Encoding, WINDOWS_1252};

use super::{Output, ReadError};

/// Decodes text in the encoding that the user named. Else it is Unicode, or failing that Windows-1252.
pub fn decode<'a>(bytes: &'a [u8], out: &mut Output<'_>) -> Result<Cow<'a, str>, ReadError> {
    for (magic, kind) in [(&b"%PDF-"[..], "a PDF"), (b"\x1F\x8B", "a gzip archive"), (b"PAR1\x15", "a Parquet file")] {
        if bytes.starts_with(magic) {
            return Err(ReadError::Binary(kind));
        }
    }
    // A stray zero byte, as fixed-width exports leave, does not make a file binary.
    let binary = |start: &[u8]| start.iter().take(1024).filter(|&&byte| byte == 0).count() > 3;
    let text = match &out.options.encoding {
        Some(label) if Encoding::for_bom(bytes).is_none() => Cow::Owned(decode_named(bytes, label)?),
        _ => match decode_unicode(bytes) {
            Err(_) if binary(bytes) && Encoding::for_bom(bytes).is_none() => return Err(ReadError::Binary("binary")),
            Err(_) if is_western(bytes) => {
                out.note("the text is not UTF-8, and was read as Windows-1252. If it is not, pass --encoding", "");
                WINDOWS_1252.decode_without_bom_handling(bytes).0
            }
            decoded => decoded?,
        },
    };
    if binary(content(&text).as_bytes()) { Err(ReadError::Binary("binary or UTF-32")) } else { Ok(text) }
}

/// The text without the end-of-file marks that old programs add.
pub fn content(text: &str) -> &str {
    text.trim_end_matches(['\x1A', '\0'])
}

/// Decodes UTF-8 or UTF-16. This needs none of the tables of other encodings, which are large.
pub fn decode_unicode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    // Spaces, digits and Latin letters have a zero byte in UTF-16, always on the same side.
    let start = &bytes[..bytes.len().min(4096)];
    let zeros = |side: usize| start.iter().skip(side).step_by(2).filter(|&&byte| byte == 0).count();
    let zeros_on = |side: usize| zeros(side) > 2 + start.len() / 50 + 8 * zeros(1 - side);
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes).map(Cow::Owned),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes).map(Cow::Owned),
        _ if zeros_on(1) => utf16(bytes, u16::from_le_bytes).map(Cow::Owned),
        _ if zeros_on(0) => utf16(bytes, u16::from_be_bytes).map(Cow::Owned),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => {
            str::from_utf8(rest).map(Cow::Borrowed).map_err(|error| invalid(&rest[..error.valid_up_to()], "UTF-8"))
        }
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, ReadError> {
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| invalid(text.as_bytes(), "UTF-16"))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(invalid(text.as_bytes(), "UTF-16")) }
}

fn decode_named(bytes: &[u8], label: &str) -> Result<String, ReadError> {
    let spellings = [label.to_owned(), label.replace(['-', '_'], ""), label.replace('_', "-")];
    let known = spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()));
    let encoding = known.ok_or_else(|| {
        let examples = "utf-8, utf-16le, windows-1252, windows-1251, macintosh, shift_jis or gbk";
        ReadError::Unusable(format!("there is no encoding {label:?}. Give --encoding a name such as {examples}"))
    })?;
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let mut text = String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(bytes.len()).unwrap_or(0));
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true).0 {
        DecoderResult::InputEmpty => Ok(text),
        _ => Err(invalid(text.as_bytes(), encoding.name())),
    }
}

/// Whether bytes that are not UTF-8 may be taken for Windows-1252. They are not if they are damaged UTF-8,
/// or JSON, which must be Unicode, or have the long runs of high bytes that other scripts leave.
fn is_western(bytes: &[u8]) -> bool {
    let (mut sound, mut stray) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        stray += chunk.invalid().len();
    }
    let in_runs = bytes.windows(3).filter(|run| run.iter().all(|byte| !byte.is_ascii())).count();
    let is_json = matches!(bytes.trim_ascii_start(), [b'{', ..] | [b'[', b'{' | b'\n' | b'\r', ..]);
    Encoding::for_bom(bytes).is_none() && !is_json && sound * 20 < stray && in_runs * 5 < stray
}

fn invalid(before: &[u8], encoding: &'static str) -> ReadError {
    ReadError::Encoding { line: 1 + breaks(before), encoding }
}

/// How many line breaks there are, of any of the three kinds.
pub fn breaks(text: &[u8]) -> usize {
    let ends_line = |at: usize| text[at] == b'\n' || (text[at] == b'\r' && text.get(at + 1) != Some(&b'\n'));
    (0..text.len()).filter(|&at| ends_line(at)).count()
}

/// The first line, and what follows its break.
pub fn first_line(text: &str) -> (&str, &str) {
    let (line, rest) = text.split_at(text.bytes().position(|byte| matches!(byte, b'\n' | b'\r')).unwrap_or(text.len()));
    (line, rest.strip_prefix("\r\n").or(rest.get(1..)).unwrap_or_default())
}

/// The text from its first line that is neither blank nor the fence that Markdown puts around code.
pub fn skip_fences(mut text: &str) -> &str {
    loop {
        // Files that were joined have a byte-order mark in the middle.
        text = text.trim_start_matches(|character: char| character.is_whitespace() || character == '\u{feff}');
        if !text.starts_with("```") {
            return text;
        }
        text = first_line(text).1;
    }
}

/// The lines that are not blank, trimmed, each after its number from 1.
pub fn lines(mut text: &str) -> impl Iterator<Item = (usize, &str)> {
    let all = std::iter::from_fn(move || {
        let (line, rest) = (!text.is_empty()).then(|| first_line(text))?;
        text = rest;
        Some(line.trim_start_matches('\u{feff}').trim())
    });
    (1..).zip(all).filter(|(_, line)| !line.is_empty())
}

/// Tells the lines of places in a text that are asked for in order, in linear time over all.
pub struct LineCounter<'a> {
    rest: &'a str,
    line: usize,
}

impl<'a> LineCounter<'a> {
    /// For a text that starts on `line`.
    pub fn new(text: &'a str, line: usize) -> Self {
        Self { rest: text, line }
    }

    /// The line on which `part` starts. It must be a slice of the text.
    pub fn line_of(&mut self, part: &str) -> usize {
        let ahead = part.as_ptr().addr().saturating_sub(self.rest.as_ptr().addr());
        if let Some((passed, rest)) = self.rest.split_at_checked(ahead) {
            (self.rest, self.line) = (rest, self.line + breaks(passed.as_bytes()));
        }
        self.line
    }
}

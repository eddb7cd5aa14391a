//! From bytes to text.

use std::borrow::Cow;

use super::ReadError;

/// Decodes UTF-8, or UTF-16 with a byte-order mark as Windows tools save it.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, ReadError> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes).map(Cow::Owned),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes).map(Cow::Owned),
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

fn invalid(before: &[u8], encoding: &'static str) -> ReadError {
    ReadError::Encoding { line: line_after(before), encoding }
}

/// The line, from 1, on which the text that follows `before` stands.
pub fn line_after(before: &[u8]) -> usize {
    let ends_line = |at: usize| before[at] == b'\n' || (before[at] == b'\r' && before.get(at + 1) != Some(&b'\n'));
    1 + (0..before.len()).filter(|&at| ends_line(at)).count()
}

//! Files that are compressed with gzip.

use std::{borrow::Cow, io::Read};

use flate2::read::MultiGzDecoder;

use super::ReadError;
use crate::limits::MAX_UNPACKED_BYTES;

const MAGIC: &[u8] = b"\x1F\x8B";

/// The content of a file: its own `bytes`, or what they unpack to if they are compressed.
pub fn unpack(bytes: Cow<'_, [u8]>) -> Result<Cow<'_, [u8]>, ReadError> {
    if !bytes.starts_with(MAGIC) {
        return Ok(bytes);
    }
    let mut content = Vec::new();
    match MultiGzDecoder::new(&*bytes).take(MAX_UNPACKED_BYTES + 1).read_to_end(&mut content) {
        Ok(length) if length as u64 <= MAX_UNPACKED_BYTES => Ok(content.into()),
        Ok(_) => Err(ReadError::Unavailable("it unpacks to more than 1 GiB. Unpack it first".into())),
        Err(cause) => Err(ReadError::Unavailable(format!("its gzip data is damaged ({cause}). Get the file again"))),
    }
}

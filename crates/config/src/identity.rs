//! What tells one stored run or file from another: versions, hashes and differing fields.

use serde::{Deserialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};

/// The version of relscope.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The SHA-256 of `parts` laid end to end, in hexadecimal.
pub fn sha256(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update(part);
    }
    hex::encode(hasher.finalize())
}

/// Parses a stored JSON object once its `version` is known to be `ours`. Otherwise the inner error is that version.
pub fn versioned<T: DeserializeOwned>(json: &[u8], ours: u32) -> serde_json::Result<Result<T, u32>> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match serde_json::from_slice::<Versioned>(json)?.version {
        version if version == ours => serde_json::from_slice(json).map(Ok),
        other => Ok(Err(other)),
    }
}

/// The names of the fields in which two values of one type differ.
pub fn differences<T: serde::Serialize>(own: &T, other: &T) -> Vec<String> {
    let [own, other] = [own, other].map(|value| serde_json::json!(value));
    let mut differing = Vec::new();
    // A field that is unset may be missing from either side.
    for (key, _) in [&own, &other].into_iter().filter_map(|value| value.as_object()).flatten() {
        if own[key] != other[key] && !differing.contains(key) {
            differing.push(key.clone());
        }
    }
    differing
}

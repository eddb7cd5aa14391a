//! The setting for K, which is a number or a request to estimate it.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;

const AUTO: &str = "auto";

/// K, the number of relations to find. In a file it is a number or `"auto"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clusters {
    /// K is estimated from the pool, before joint training.
    Auto,
    /// K is this number.
    Count(usize),
}

impl Clusters {
    /// The number, unless it is to be estimated.
    pub fn count(self) -> Option<usize> {
        match self {
            Self::Auto => None,
            Self::Count(count) => Some(count),
        }
    }
}

impl Serialize for Clusters {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.count() {
            Some(count) => count.serialize(serializer),
            None => serializer.serialize_str(AUTO),
        }
    }
}

impl<'de> Deserialize<'de> for Clusters {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            value if value == AUTO => Ok(Self::Auto),
            value => usize::deserialize(value)
                .map(Self::Count)
                .map_err(|_| D::Error::custom("expected a whole number or auto")),
        }
    }
}

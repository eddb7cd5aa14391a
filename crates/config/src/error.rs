//! Why settings may be refused.

/// Why settings were refused. Each message names the setting and the remedy.
#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    /// A settings file is not TOML.
    #[error("it is not valid TOML: {0}")]
    Toml(String),
    /// There is no such setting.
    #[error("there is no setting {key:?}. The settings are: {known}")]
    Unknown {
        /// What was asked for.
        key: String,
        /// Every setting's name.
        known: String,
    },
    /// A value has the wrong type or is out of range.
    #[error("the setting {key} cannot be {value}: {rule}")]
    Value {
        /// The setting's name.
        key: String,
        /// The value that was given.
        value: String,
        /// What it has to be.
        rule: String,
    },
    /// K is above the number of instances.
    #[error(
        "asked for {clusters} clusters, but there are only {instances} instances to cluster. Ask for fewer clusters, or add instances"
    )]
    TooManyClusters {
        /// K.
        clusters: usize,
        /// The size of the pool.
        instances: usize,
    },
}

impl SettingsError {
    /// The setting `key` cannot be `value`, by this `rule`.
    pub fn value(key: &str, value: impl ToString, rule: impl Into<String>) -> Self {
        Self::Value { key: key.into(), value: value.to_string(), rule: rule.into() }
    }
}

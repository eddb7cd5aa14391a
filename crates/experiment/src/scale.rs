//! The three sizes at which an experiment can run.

use std::{fmt, str::FromStr};

use relscope_config::UncheckedSettings;

/// How much of an experiment's data and training is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExperimentScale {
    /// Just enough to see that everything runs. Its scores mean nothing.
    Smoke,
    /// 70 instances of each known relation, 150 of each novel one in the pool, and the whole test set.
    Medium,
    /// Everything.
    Full,
}

impl ExperimentScale {
    const SMOKE_TEST_SIZE: usize = 160;

    /// Lowers whatever in `settings` is above this scale.
    pub(crate) fn limit(self, settings: &mut UncheckedSettings) {
        let (most_known, most_pool) = match self {
            Self::Smoke => (8, 12),
            Self::Medium => (70, 150),
            Self::Full => return,
        };
        let lowered = |limit: Option<usize>, most: usize| Some(limit.unwrap_or(most).min(most));
        settings.data.known_per_relation = lowered(settings.data.known_per_relation, most_known);
        settings.data.pool_per_relation = lowered(settings.data.pool_per_relation, most_pool);
        if self == Self::Smoke {
            settings.training.pretrain_epochs = settings.training.pretrain_epochs.min(1);
            settings.training.epochs = settings.training.epochs.min(1);
        }
    }

    /// The size of a test set that is `full` at full scale.
    pub(crate) fn test_size(self, full: usize) -> usize {
        if self == Self::Smoke { full.min(Self::SMOKE_TEST_SIZE) } else { full }
    }
}

impl fmt::Display for ExperimentScale {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Smoke => "smoke",
            Self::Medium => "medium",
            Self::Full => "full",
        })
    }
}

impl FromStr for ExperimentScale {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let mut all = [Self::Smoke, Self::Medium, Self::Full].into_iter();
        all.find(|scale| scale.to_string() == name).ok_or("choose smoke, medium or full")
    }
}

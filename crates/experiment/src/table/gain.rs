//! The gain of one row over another, paired by fold. Folds differ far more than rows do, and pairing removes that
//! variance.

use relscope_stats::Spread;

use crate::RunRecord;

/// How much higher a row's average is, over the folds that both rows have finished.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gain {
    pub mean: f64,
    /// The standard error of that mean, if there are several folds.
    pub error: Option<f64>,
    wins: usize,
    folds: usize,
}

impl Gain {
    /// The gain of `row` over the row `over`, or `None` if they share no fold.
    pub fn of(row: &[RunRecord], over: &[RunRecord]) -> Option<Self> {
        let difference = |record: &RunRecord| {
            let other = over.iter().find(|other| other.seed == record.seed)?;
            Some(record.scores.average - other.scores.average)
        };
        let differences: Vec<_> = row.iter().filter_map(difference).collect();
        let folds = differences.len();
        let wins = differences.iter().filter(|&&difference| difference > 0.0).count();
        let Spread { mean, deviation } = Spread::of(differences)?;
        Some(Self { mean, error: deviation.map(|deviation| deviation / (folds as f64).sqrt()), wins, folds })
    }

    /// The cells for the gain and for the folds won, such as `+0.012 ± 0.004` and `3 of 4`.
    pub fn cells(self) -> [String; 2] {
        let error = self.error.map(|error| format!(" ± {error:.3}")).unwrap_or_default();
        [format!("{:+.3}{error}", self.mean), format!("{} of {}", self.wins, self.folds)]
    }
}

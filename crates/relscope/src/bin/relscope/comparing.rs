//! The flags of `compare`, and its result as text.

use std::path::PathBuf;

use clap::Args;
use relscope::{Context, experiment::Comparison, jobs};
use serde_json::{Value, json};

use crate::summary::{WIDTH, shorten};

#[derive(Args)]
pub struct CompareFlags {
    /// JSON such as {"a": [0.71, 0.74], "b": [0.69, 0.70]}, or an experiment's TASK-SCALE.json.
    file: PathBuf,
    /// Only these systems. Fewer pairs need less correction.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,
    /// The score to compare by, where the file has runs with several.
    #[arg(long, value_name = "KEY", default_value = "average")]
    score: String,
    /// For all pairs together. Bonferroni's correction shares the rest among them.
    #[arg(long, value_name = "P", default_value_t = 0.95)]
    confidence: f64,
}

impl CompareFlags {
    /// Compares the systems, and returns the result as text and as JSON.
    pub fn run(self, context: &Context) -> anyhow::Result<(String, Value)> {
        let comparison = jobs::compare(&self.file, &self.only, &self.score, self.confidence, context)?;
        Ok((table(&comparison), json!(comparison.bounds)))
    }
}

/// ε_min for each row's system against each column's.
fn table(Comparison { bounds, alpha, .. }: &Comparison) -> String {
    let columns: String = (1..=bounds.len()).map(|number| format!("{number:>7}")).collect();
    let mut lines = vec![format!("{:<3} {:<WIDTH$}{columns}", "", "ε_min against")];
    for ((name, row), number) in bounds.iter().zip(1..) {
        let cell = |other| row.get(other).map_or_else(|| format!("{:>7}", "-"), |bound| format!("{bound:>7.3}"));
        lines.push(format!("{number:<3} {:<WIDTH$}{}", shorten(name), String::from_iter(bounds.keys().map(cell))));
    }
    lines.push(format!(
        "\nBelow 0.5, the row's system is almost stochastically better than the column's. Each pair is tested at α = {alpha:.4}."
    ));
    lines.join("\n")
}

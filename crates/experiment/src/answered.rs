//! What a run gains when its gold labels answer some of its questions, as a user would.

use relscope_corpus::Instance;
use relscope_run::{Correction, Outcome, Scorer};
use relscope_stats::Scores;
use serde::{Deserialize, Serialize};

/// The scores of a run that was refined with answers, as a record keeps them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answered {
    /// The number of questions.
    pub questions: usize,
    /// The average score after refining. Without a test set, it includes the answered instances.
    pub average: f64,
    /// How much the average rose among the instances that were not answered.
    pub gain_on_the_rest: f64,
}

impl Answered {
    /// Gold labels as the answers to this many `questions` of a run that has these `records`.
    pub fn from_gold(outcome: &Outcome, records: &[Instance], questions: usize) -> Correction {
        Correction::Answers(outcome.questions(questions).into_iter().map(|index| records[index].clone()).collect())
    }

    /// Compares a run `before` and `after` it was refined with the answers to this many `questions`. It is `None` if no
    /// instance is left to score.
    pub fn of(before: &Outcome, after: &Outcome, questions: usize) -> Option<Self> {
        let run = after.run();
        let has_test_set = run.sentences.iter().any(|sentence| sentence.held_out);
        let mut rest = Vec::new();
        for (index, sentence) in run.sentences.iter().enumerate() {
            if let Some(label) = sentence.label.as_deref().filter(|label| Scorer::counts(label))
                && sentence.held_out == has_test_set
                && !run.corrections.pins.contains_key(&index)
            {
                rest.push((index, label));
            }
        }
        let average = |outcome: &Outcome| {
            let clusters = outcome.placement().clusters;
            Some(Scores::of(rest.iter().map(|&(index, label)| (label, clusters[index])))?.average)
        };
        Some(Self { questions, average: run.scores()?.average, gain_on_the_rest: average(after)? - average(before)? })
    }
}

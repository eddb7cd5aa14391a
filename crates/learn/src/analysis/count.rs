//! The verdict on a pool's structure, and the estimate of K. Both are read from one curve.

use std::collections::{BTreeMap, HashSet};

use relscope_run::{Assessment, Event, Structure, counting};
use relscope_stats::{
    Matrix, Whitening,
    count::{Count, Curve, MAX_GROUPS},
};

use crate::{LearnError, Observer, Task, Trainer, trainer::Embedding};

/// Estimates K from the relation `vectors` of the novel instances. It also returns the curve that K was read from.
pub(super) fn estimate_k(trainer: &Trainer<'_>, vectors: &Matrix, whitening: Option<&Whitening>) -> (Count, Curve) {
    let sample = vectors.select(&one_per_sentence(trainer));
    let curve = counting::curve(&sample, whitening, trainer.settings, &mut trainer.rng("count", 0));
    (curve.count(counting::penalty(trainer.settings)), curve)
}

/// One member of the pool for each of its different sentences, chosen at random.
///
/// Copies of a row lie in one place, and the pairs of one sentence lie close together. Either would count as a group.
fn one_per_sentence(trainer: &Trainer<'_>) -> Vec<usize> {
    let mut rng = trainer.rng("one per sentence", 0);
    pairs_by_sentence(trainer.task).into_iter().map(|members| members[rng.index(members.len())]).collect()
}

/// The members of the pool, without copies, grouped by their sentence.
fn pairs_by_sentence(task: &Task) -> Vec<Vec<usize>> {
    let mut seen = HashSet::new();
    let mut pairs = BTreeMap::<usize, Vec<usize>>::new();
    for &member in &task.pool {
        if seen.insert(&task.novel[member]) {
            pairs.entry(task.sentences[member]).or_default().push(member);
        }
    }
    pairs.into_values().collect()
}

/// Judges the pool's structure. If K is not given, it also estimates that and reports it.
pub(super) async fn assess(
    trainer: &mut Trainer<'_>,
    embedding: &Embedding,
    observer: &mut impl Observer,
) -> Result<(), LearnError> {
    let (mut count, curve) = estimate_k(trainer, &embedding.vectors, embedding.whitening());
    let sentences = pairs_by_sentence(trainer.task);
    let probe = embedding.known_stats.as_ref().and_then(|stats| stats.randomness.as_ref());
    let randomness = probe.map(|probe| probe.mean_score(&embedding.vectors.select(&sentences.concat())));
    let assessment = Assessment::new(curve.peak() as f32, randomness, sentences.len());
    trainer.stage.assessment = Some(assessment);
    if trainer.stage.k.is_some() {
        return Ok(());
    }
    if assessment.structure == Structure::None {
        count = Count { best: 1, plausible: [1, 1] };
    }
    trainer.stage.k = Some(count.best);
    report_estimate(count, curve, observer).await
}

/// Reports the estimate, with a note if it has run into its upper limit.
async fn report_estimate(count: Count, curve: Curve, observer: &mut impl Observer) -> Result<(), LearnError> {
    let largest_tried = curve.0.last().map(|&(k, _)| k);
    observer.event(Event::Counted { count, curve }).await?;
    if let Some(most) = largest_tried
        && count.plausible[1] >= most
    {
        // The counts that are tried grow by a tenth, so this asks whether the next would have passed the fixed limit.
        let why = if most * 11 / 10 > MAX_GROUPS { "" } else { " on so few sentences" };
        let note = format!(
            "The estimate tries at most {most} clusters{why}, and there may be more. The setting clusters gives the number"
        );
        observer.event(Event::Note(note)).await?;
    }
    Ok(())
}

//! Checks what a run says of its instances against their sentences.

use relscope_model::{Entailment, ModelError};
use relscope_run::{
    Assigned, Outcome,
    naming::{Check, Claim},
};

use crate::{checking, lexicon::LEXICON, naming::name_clusters};

/// Progress is reported each time that this many claims have been checked.
const CHUNK: usize = 32;

/// For each of the `claims`, the probability that its premise entails its hypothesis. Without one, that is 0.
pub(crate) async fn entailed(claims: &[&Claim], entailment: &Entailment) -> Result<Vec<f32>, ModelError> {
    let pair = |claim: &&Claim| Some([claim.premise.clone(), claim.hypothesis.clone()?]);
    let mut verdicts = entailment.of(&claims.iter().filter_map(pair).collect::<Vec<_>>()).await?.into_iter();
    Ok(claims.iter().map(|claim| claim.hypothesis.as_ref().and_then(|_| verdicts.next()).unwrap_or(0.0)).collect())
}

/// Checks each of the `rows` that [awaits it](Assigned::awaited_claim). `progress` is told how many are done and how
/// many there are, and stops the work by returning an error.
pub async fn check_rows<E: From<ModelError>>(
    rows: &mut [Assigned],
    entailment: &Entailment,
    mut progress: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let mut waiting: Vec<&mut Assigned> = rows.iter_mut().filter(|row| row.awaited_claim().is_some()).collect();
    let total = waiting.len();
    for (number, chunk) in waiting.chunks_mut(CHUNK).enumerate() {
        progress(number * CHUNK, total)?;
        let claims: Vec<&Claim> = chunk.iter().filter_map(|row| row.claim.as_ref()).collect();
        let verdicts = entailed(&claims, entailment).await?;
        for (row, verdict) in chunk.iter_mut().zip(verdicts) {
            row.entailment = Some(verdict);
        }
    }
    progress(total, total)
}

/// Does all that a run still lacks: it checks the statements from plain text, names the clusters, and checks every
/// claim. The verdicts are kept in the run.
pub async fn check_run<E: From<ModelError>>(
    outcome: &mut Outcome,
    entailment: &Entailment,
    mut progress: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    check_statements(outcome, entailment, &mut progress).await?;
    if outcome.findings().checks.is_none() {
        name_clusters(outcome, entailment, &mut progress).await?;
    }
    let mut rows = outcome.assigned_sentences();
    check_rows(&mut rows, entailment, progress).await?;
    let verdict = |(instance, row): (usize, Assigned)| {
        Some((instance, Check { entailment: row.entailment?, hypothesis: row.claim?.hypothesis? }))
    };
    outcome.keep_verdicts(rows.into_iter().enumerate().filter_map(verdict));
    Ok(())
}

/// Checks the built-in relations that were given to pairs without an entailment model.
async fn check_statements<E: From<ModelError>>(
    outcome: &mut Outcome,
    entailment: &Entailment,
    mut progress: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let mut waiting = Vec::new();
    for (instance, sentence) in outcome.run().sentences.iter().enumerate() {
        if let Some(found) = sentence.found.as_ref().filter(|found| found.statement.entailment.is_none())
            && let Some(relation) = found.statement.relation.as_ref().and_then(|name| LEXICON.named(name))
        {
            let hypothesis = checking::hypothesis(&relation.pattern, &found.names[0], &found.names[1]);
            waiting.push((instance, found.statement.clone(), [sentence.with_names().0, hypothesis]));
        }
    }
    for (number, chunk) in waiting.chunks(CHUNK).enumerate() {
        progress(number * CHUNK, waiting.len())?;
        let pairs: Vec<[String; 2]> = chunk.iter().map(|(_, _, pair)| pair.clone()).collect();
        for ((instance, statement, _), verdict) in chunk.iter().zip(entailment.of(&pairs).await?) {
            outcome.restate(*instance, checking::with_entailment(statement, verdict));
        }
    }
    progress(waiting.len(), waiting.len())
}

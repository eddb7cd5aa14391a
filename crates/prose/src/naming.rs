//! Chooses each cluster's pattern among the candidates that its words suggest.
//!
//! A small entailment model accepts almost any vague statement about two names that its premise has. So it only vetoes a
//! candidate that the members do not entail, and decides between close ones by how much less other sentences do.

use std::collections::BTreeMap;

use relscope_model::{Entailment, ModelError};
use relscope_run::{
    Outcome, Sentence,
    naming::{Candidate, Candidates, Claim, Naming, Pattern, candidates},
};
use relscope_stats::Rng;

use crate::claims::entailed;

/// How many members a candidate is tried on, and how many sentences of other clusters.
const MEMBERS: usize = 8;
const OTHERS: usize = 4;
/// A candidate is dropped if the members' mean entailment is below this.
const MIN_SUPPORT: f32 = 0.3;
/// What the members' lead in mean entailment over the other sentences counts for, beside a candidate's score.
const LEAD_WEIGHT: f32 = 0.3;

/// Gives each of a run's clusters its naming. `progress` is told how many clusters are done and how many there are, and
/// stops the work by returning an error.
pub async fn name_clusters<E: From<ModelError>>(
    outcome: &mut Outcome,
    entailment: &Entailment,
    mut progress: impl FnMut(usize, usize) -> Result<(), E>,
) -> Result<(), E> {
    let sentences = &outcome.run().sentences;
    let members = outcome.unsettled_members();
    let mut waiting: Vec<(usize, Candidates)> = candidates(sentences, &members).into_iter().enumerate().collect();
    waiting.retain(|(_, candidates)| !candidates.main.is_empty());

    let mut namings = BTreeMap::new();
    let mut rng = outcome.run().header.settings.rng("naming");
    for (cluster, candidates) in &waiting {
        progress(namings.len(), waiting.len())?;
        let others = [members[..*cluster].concat(), members[cluster + 1..].concat()].concat();
        let own = draw(&members[*cluster], MEMBERS, sentences, &mut rng);
        let others = draw(&others, OTHERS, sentences, &mut rng);
        let main = sift(&candidates.main, &own, &others, entailment).await?;
        namings.insert(*cluster, Naming::of(&Candidates { main, stated: candidates.stated.clone() }));
    }
    progress(waiting.len(), waiting.len())?;
    outcome.set_namings(namings);
    Ok(())
}

/// The sentences of up to `count` of these `instances`, in a random order.
fn draw<'a>(instances: &[usize], count: usize, sentences: &'a [Sentence], rng: &mut Rng) -> Vec<&'a Sentence> {
    rng.permutation(instances.len()).into_iter().take(count).map(|index| &sentences[instances[index]]).collect()
}

/// The `candidates` that the `members` entail, the best first.
async fn sift(
    candidates: &[Candidate],
    members: &[&Sentence],
    others: &[&Sentence],
    entailment: &Entailment,
) -> Result<Vec<Candidate>, ModelError> {
    let mut kept = Vec::new();
    for candidate in candidates {
        let support = mean_entailment(&candidate.pattern, members, entailment).await?;
        if support >= MIN_SUPPORT {
            let mut candidate = candidate.clone();
            candidate.score +=
                LEAD_WEIGHT * (support - mean_entailment(&candidate.pattern, others, entailment).await?);
            kept.push(candidate);
        }
    }
    kept.sort_by(|one, other| other.score.total_cmp(&one.score));
    Ok(kept)
}

/// The mean probability that one of the `sentences` entails what a `pattern` says of it. Those of which it can say
/// nothing do not count.
async fn mean_entailment(
    pattern: &Pattern,
    sentences: &[&Sentence],
    entailment: &Entailment,
) -> Result<f32, ModelError> {
    let claims: Vec<Claim> = sentences.iter().map(|sentence| Claim::new(pattern, sentence)).collect();
    let claims: Vec<&Claim> = claims.iter().filter(|claim| claim.hypothesis.is_some()).collect();
    Ok(entailed(&claims, entailment).await?.iter().sum::<f32>() / claims.len().max(1) as f32)
}

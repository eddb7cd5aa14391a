//! Results, as text for people and as JSON for programs.

use std::path::Path;

use relscope::{Scores, jobs::Finished, run::Sentence};
use serde_json::{Value, json};

/// Long entities are shortened to this many characters.
const ENTITY_WIDTH: usize = 32;

pub fn scores_text(scores: &Scores) -> String {
    scores.named().map(|(name, value)| format!("{name:<13} {value:.4}")).join("\n")
}

pub fn run_text(Finished { run, scored }: &Finished, out: &Path) -> String {
    let mut lines = vec!["cluster   size  most typical pairs".to_owned()];
    for (cluster, members) in run.members().iter().enumerate() {
        let pairs: Vec<String> = members.iter().take(2).map(|&member| pair(&run.sentences[member])).collect();
        lines.push(format!("{cluster:>7} {:>6}  {}", members.len(), pairs.join("; ")));
    }
    if let Some(scores) = run.scores() {
        lines.push(format!("\nScores on {scored}:\n{}", scores_text(&scores)));
    }
    lines.push(format!("\nEvery instance's cluster is in {}", out.join("assignments.jsonl").display()));
    lines.join("\n")
}

/// The keys of `score`, if there were labels, and a few facts of the run.
pub fn run_json(Finished { run, .. }: &Finished, out: &Path) -> Value {
    let mut object = run.scores().map_or_else(|| json!({}), |scores| json!(scores));
    object["out"] = json!(out.to_string_lossy());
    object["device"] = json!(run.header.device);
    object["instances"] = json!(run.sentences.len());
    object["cluster_sizes"] = json!(run.members().iter().map(Vec::len).collect::<Vec<_>>());
    object
}

/// Control characters are replaced, so that a user's text cannot steer the terminal.
fn pair(sentence: &Sentence) -> String {
    let shown = |entity: String| {
        let mut characters = entity.chars().map(|character| if character.is_control() { ' ' } else { character });
        let text: String = characters.by_ref().take(ENTITY_WIDTH).collect();
        if characters.next().is_some() { text + "…" } else { text }
    };
    sentence.entities().map(shown).join(" → ")
}

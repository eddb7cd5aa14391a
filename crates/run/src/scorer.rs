//! Scoring a run's clusters against gold labels, apart from the run itself.

use relscope_corpus::LabelKind;
use relscope_stats::{Scores, auroc};

use crate::{Event, Findings, Sentence};

/// Scores clusters by the novel instances' gold labels. It follows a run's events from outside,
/// and nothing that it computes goes back into the run.
#[derive(Clone, Debug)]
pub struct Scorer {
    gold: Vec<(usize, String)>,
    scope: String,
}

impl Scorer {
    /// Scores the held-out instances if there are any, and otherwise the pool.
    pub fn new(sentences: &[Sentence]) -> Self {
        let has_test = sentences.iter().any(Sentence::is_test);
        let eligible = || sentences.iter().enumerate().filter(|(_, sentence)| sentence.is_test() == has_test);
        let gold: Vec<_> = eligible().filter_map(|(index, sentence)| Some((index, sentence.label.clone()?))).collect();
        let kind = if has_test { "held-out instances" } else { "instances" };
        let scope = match (gold.iter().filter(|(_, label)| Self::counts(label)).count(), eligible().count()) {
            (scored, all) if scored == all => format!("{all} {kind}"),
            (scored, all) => format!("the {scored} of {all} {kind} whose label names a relation"),
        };
        Self { gold, scope }
    }

    /// Whether clusters are scored by this label. Instances with no relation, or with none of the
    /// above, have nothing in common, so no cluster is expected to gather them.
    pub fn counts(label: &str) -> bool {
        LabelKind::of(label) == LabelKind::Relation
    }

    /// Which instances are scored, as a phrase: "1600 held-out instances".
    pub fn scope(&self) -> &str {
        &self.scope
    }

    /// The [`Event::Scored`] that goes after `event`, if it brought clusters and there are labels.
    pub fn follow(&self, event: &Event) -> Option<Event> {
        let Event::Labelled(labelling) = event else {
            return None;
        };
        Some(Event::Scored { epoch: labelling.epoch, scores: self.score(&labelling.clusters)? })
    }

    /// The scores of these clusters of the novel instances, if there are labels.
    pub fn score(&self, clusters: &[usize]) -> Option<Scores> {
        Scores::of(self.scored().map(|(index, label)| (label, clusters[index])))
    }

    /// The instances that are scored, with their labels.
    pub fn scored(&self) -> impl Iterator<Item = (usize, &str)> {
        self.gold.iter().map(|(index, label)| (*index, label.as_str())).filter(|(_, label)| Self::counts(label))
    }

    /// How well likeness tells instances of known relations from those of new ones, if the labels
    /// have both. None of the above is new, and no relation is neither.
    pub fn known_auroc(&self, findings: &Findings) -> Option<f64> {
        let related = self.gold.iter().filter(|(_, label)| LabelKind::of(label) != LabelKind::NoRelation);
        auroc(related.filter_map(|(index, label)| {
            Some((findings.marks[*index].nearest.as_ref()?.1, findings.known.contains(label)))
        }))
    }
}

#[cfg(test)]
mod tests {
    use relscope_corpus::demo;

    use super::*;
    use crate::{Labelling, Mark, Split, Status};

    #[test]
    fn only_the_held_out_instances_count() {
        let mut split = Split::new(Vec::new(), demo::novel().instances().collect(), 100, 0).unwrap();
        let first = split.held_out.iter().position(|&held_out| held_out).unwrap();
        split.novel[first].label = None;
        // Right on the test set, and all in one cluster elsewhere.
        let clusters = (0..split.novel.len()).map(|index| if split.held_out[index] { index / 65 } else { 0 }).collect();
        let labelled = Event::Labelled(Labelling { epoch: 2, clusters, confidence: Vec::new(), map: Vec::new() });
        let scorer = Scorer::new(&Sentence::all(&split));
        assert_eq!(scorer.scope(), "the 99 of 100 held-out instances whose label names a relation");
        assert!(matches!(scorer.follow(&labelled), Some(Event::Scored { epoch: 2, scores }) if scores.ari == 1.0));
    }

    #[test]
    fn none_of_the_above_is_new_and_no_relation_is_neither() {
        let cases = [("old", 0.5), ("fresh", 0.1), ("NOTA", 0.9), ("Other", 0.0), ("NA", 0.0)];
        let sentence = |label: &str| Sentence {
            id: String::new(),
            text: String::new(),
            head: [0; 2],
            tail: [0; 2],
            label: Some(label.into()),
            held_out: false,
            found: None,
        };
        let scorer = Scorer::new(&cases.map(|(label, _)| sentence(label)));
        let marks = cases.map(|(_, likeness)| Mark { status: Status::New, nearest: Some(("old".into(), likeness)) });
        let findings = Findings {
            presence_tested: true,
            assessment: None,
            known: vec!["old".into()],
            marks: marks.into(),
            reclusterings: Vec::new(),
            ..Findings::default()
        };
        assert_eq!(scorer.known_auroc(&findings), Some(0.5));
        assert!(scorer.scope().starts_with("the 2 of 5"));
    }
}

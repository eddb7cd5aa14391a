use relscope_corpus::Split;
use relscope_stats::Scores;

use crate::Event;

/// The one holder of the novel instances' gold labels. It follows a run's events from outside,
/// and nothing that it computes goes back into the run.
#[derive(Clone, Debug)]
pub struct Scorer {
    gold: Vec<(usize, String)>,
    scope: String,
}

impl Scorer {
    /// Scores the held-out instances if there are any, and otherwise the pool.
    /// Instances without a label are passed over.
    pub fn new(split: &Split) -> Self {
        let has_test = split.held_out.contains(&true);
        let eligible = || split.novel.iter().enumerate().filter(|(index, _)| split.held_out[*index] == has_test);
        let gold: Vec<_> =
            eligible().filter_map(|(index, instance)| Some((index, instance.gold()?.to_owned()))).collect();
        let kind = if has_test { "held-out instances" } else { "instances" };
        let scope = match eligible().count() {
            all if all == gold.len() => format!("{all} {kind}"),
            all => format!("the {} of {all} {kind} that have a label", gold.len()),
        };
        Self { gold, scope }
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
        let scores = Scores::of(self.gold.iter().map(|(index, label)| (label, labelling.clusters[*index])))?;
        Some(Event::Scored { epoch: labelling.epoch, scores })
    }
}

#[cfg(test)]
mod tests {
    use relscope_corpus::demo;

    use super::*;
    use crate::Labelling;

    #[test]
    fn only_the_held_out_instances_count() {
        let mut split = Split::new(Vec::new(), demo::novel().instances().collect(), 100, 0).unwrap();
        let first = split.held_out.iter().position(|&held_out| held_out).unwrap();
        split.novel[first].label = None;
        // Right on the test set, and all in one cluster elsewhere.
        let clusters = (0..split.novel.len()).map(|index| if split.held_out[index] { index / 65 } else { 0 }).collect();
        let labelled = Event::Labelled(Labelling { epoch: 2, clusters, confidence: Vec::new(), map: Vec::new() });
        let scorer = Scorer::new(&split);
        assert_eq!(scorer.scope(), "the 99 of 100 held-out instances that have a label");
        assert!(matches!(scorer.follow(&labelled), Some(Event::Scored { epoch: 2, scores }) if scores.ari == 1.0));
    }
}

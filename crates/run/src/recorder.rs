//! Keeps a run's events in its run file.

use crate::{Event, Labelling, RunFile, Scorer, findings::suggest_names};

/// Keeps a run's events, with what the labels and the text say of them. The loop sees neither.
#[derive(Clone, Debug)]
pub struct Recorder {
    /// The run so far.
    pub run: RunFile,
    scorer: Scorer,
}

impl Recorder {
    /// Goes on with `run`.
    pub fn new(run: RunFile) -> Self {
        Self { scorer: Scorer::new(&run.sentences), run }
    }

    /// Returns `event` and those that follow from it. All but progress and sketches are kept.
    pub fn record(&mut self, event: Event) -> Vec<Event> {
        let named = match &event {
            // Later clusters keep these names until the run ends.
            Event::Baseline { labelling, .. } | Event::Labelled(labelling @ Labelling { epoch: 0, .. })
                if self.run.header.settings.explain =>
            {
                Some(Event::Named(suggest_names(&self.run.sentences, &labelling.members())))
            }
            _ => None,
        };
        let scored = self.scorer.follow(&event);
        let events: Vec<Event> = [Some(event), scored, named].into_iter().flatten().collect();
        let lasting = events.iter().filter(|event| !matches!(event, Event::Progress { .. } | Event::Sketch(_)));
        self.run.events.extend(lasting.cloned());
        events
    }
}

//! Side by side: recorded pairs of runs, and live ones.

use relscope_protocol::Blobs;
use relscope_run::{Event, RunFile};
use relscope_site::{BASE, Track, VARIANTS};

use super::{App, Task, Trouble, planning::OUTDATED};
use crate::{
    browser,
    story::{
        comparison::{Comparison, Pair},
        view::Panel,
    },
};

impl App {
    /// Fetches the recorded runs of the view's variant, if the plan's sample has them.
    pub(super) fn want_comparison(&mut self) {
        let (plan, variant) = (&self.link.plan, self.link.view.variant);
        let wanted = Some((plan.data.clone(), variant));
        let recording = self.takes.get(&self.recording());
        let is_due = self.link.view.panel == Panel::Compare && self.asked.1 != wanted;
        let Some(cast) = recording.filter(|_| is_due).map(|take| take.film.cast.clone()) else { return };
        let tracks = |key| plan.sample(&self.manifest)?.tracks.get(key).cloned();
        let assets = tracks(BASE).zip(tracks(VARIANTS[variant].key));
        self.drop_live_comparison();
        (self.asked.1, self.comparison, self.pair) = (wanted.clone(), None, 0);
        let Some((usual, changed)) = assets else { return };
        let fetch = async |asset| {
            serde_json::from_slice::<Vec<Track>>(&browser::fetch_asset(asset).await?).map_err(|error| error.to_string())
        };
        self.spawn(futures::future::try_join(fetch(usual), fetch(changed)), move |app, tracks| match tracks {
            _ if app.asked.1 != wanted || app.comparison.is_some() => {}
            Ok((usual, changed)) if !usual.iter().chain(&changed).all(|track| track.fits(cast.sentences.len())) => {
                app.trouble = Some(Trouble::Recording(OUTDATED.into()))
            }
            Ok((usual, changed)) => {
                let pairs = usual.into_iter().zip(changed).map(|tracks| Pair::new(tracks.into(), &cast)).collect();
                app.comparison = Some(Comparison { cast, variant, live: false, pairs });
            }
            Err(cause) => app.trouble = Some(Trouble::Recording(cause)),
        });
    }

    /// Live pairs say nothing of other data or other settings, so they go when those change.
    pub(super) fn drop_live_comparison(&mut self) {
        self.stop_if(|task| matches!(task, Task::Side { .. }));
        self.trouble.take_if(|trouble| matches!(trouble, Trouble::Job(Task::Side { .. }, _)));
        if self.comparison.take_if(|comparison| comparison.live).is_some() {
            self.asked.1 = None;
        }
    }

    /// The next pair of live runs: with the plan's seed, or the one after the last.
    pub fn next_pair(&self) -> Task {
        let last =
            self.comparison.iter().filter(|comparison| comparison.live).flat_map(|comparison| &comparison.pairs).last();
        let seed = last.map_or(self.settings.seed, |pair| pair.seed.wrapping_add(1));
        Task::Side { variant: self.link.view.variant, seed, usual: None, progress: Blobs::new() }
    }

    pub(super) fn begin_side(&mut self, run: RunFile) {
        let Some(busy) = &mut self.busy else { return };
        busy.begun = true;
        // A run that goes on from a checkpoint brings its earlier epochs with it.
        for event in run.events.iter().cloned() {
            busy.track.follow(event);
        }
        let (cast, variant) = (self.film_of(run).cast, self.link.view.variant);
        let pairs = self.comparison.take().filter(|comparison| comparison.live).map(|comparison| comparison.pairs);
        self.comparison = Some(Comparison { cast, variant, live: true, pairs: pairs.unwrap_or_default() });
        self.link.view.at = None;
        self.show_side();
    }

    pub(super) fn follow_side(&mut self, event: Event) {
        self.quiet = !matches!(event, Event::Named(_) | Event::Traced(_));
        self.busy.iter_mut().zip([event]).for_each(|(busy, event)| busy.track.follow(event));
        if !self.quiet {
            self.show_side();
        }
    }

    /// A run that diverges is a result like any other.
    pub(super) fn end_side(&mut self, failure: Option<String>) {
        self.busy.iter_mut().for_each(|busy| busy.track.failure.clone_from(&failure));
        self.show_side();
        let Some(busy) = self.busy.take() else { return };
        match busy.task {
            Task::Side { variant, seed, usual: None, .. } => {
                self.perform(Task::Side { variant, seed, usual: Some(busy.track), progress: Blobs::new() })
            }
            _ => self.rest(),
        }
    }

    fn show_side(&mut self) {
        let (Some(busy), Some(comparison)) = (&self.busy, &mut self.comparison) else { return };
        let Task::Side { seed, usual, .. } = &busy.task else { return };
        let tracks = match usual {
            Some(usual) => [usual.clone(), busy.track.clone()],
            None => [busy.track.clone(), Track::default()],
        };
        comparison.pairs.retain(|pair| pair.seed != *seed);
        self.pair = comparison.pairs.len();
        comparison.pairs.push(Pair { seed: *seed, ..Pair::new(tracks, &comparison.cast) });
    }
}

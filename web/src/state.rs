//! What the page knows, and how each action changes it. No part of this needs a browser.

use std::rc::Rc;

use relscope_run::{
    DeviceInfo, Event, Findings, Labelling, Losses, Phase, Place, Sentence,
    site::{Job, Manifest, Report},
};
use relscope_stats::Scores;
use yew::Reducible;

use crate::link;

/// Where a run stands.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Idle,
    Stopped,
    Running {
        phase: Phase,
        done: usize,
        total: usize,
    },
    Done,
    Failed(String),
}

impl Status {
    /// The value of `data-phase`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Idle | Self::Stopped => "idle",
            Self::Running { phase, .. } => phase.name(),
            Self::Done => "done",
            Self::Failed(_) => "failed",
        }
    }

    pub fn is_running(&self) -> bool {
        matches!(self, Self::Running { .. })
    }
}

/// What one run has reported so far. Large parts are shared, since each action clones this.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    pub status: Status,
    pub device: Option<DeviceInfo>,
    pub notes: Vec<String>,
    pub sentences: Rc<Vec<Sentence>>,
    pub losses: Option<Losses>,
    /// What the map shows until there is a labelling.
    pub sketch: Rc<Vec<Place>>,
    pub labelling: Option<Rc<Labelling>>,
    /// What the run says of its clusters, once it has ended.
    pub findings: Option<Rc<Findings>>,
    /// The scores after each epoch.
    pub scores: Vec<(usize, Scores)>,
    /// The sentence that the user points at.
    pub selected: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct State {
    pub manifest: Option<Rc<Manifest>>,
    /// What Run would start. `None` until the manifest is there, or if the link is faulty.
    pub job: Option<Rc<Job>>,
    pub run: Run,
}

pub enum Action {
    /// The manifest has arrived, and this is the link.
    Opened(Rc<Manifest>, String),
    LinkChanged(String),
    Started,
    Stopped,
    Reported(Report),
    Selected(usize),
}

impl Reducible for State {
    type Action = Action;

    fn reduce(mut self: Rc<Self>, action: Action) -> Rc<Self> {
        let state = Rc::make_mut(&mut self);
        match action {
            Action::Opened(manifest, link) => {
                state.manifest = Some(manifest);
                state.follow_link(&link);
            }
            Action::LinkChanged(link) => state.follow_link(&link),
            Action::Started => {
                state.run =
                    Run { status: Status::Running { phase: Phase::Loading, done: 0, total: 1 }, ..Run::default() }
            }
            Action::Stopped => state.run.status = Status::Stopped,
            Action::Reported(report) => state.run.follow(report),
            Action::Selected(index) => state.run.selected = Some(index),
        }
        self
    }
}

impl State {
    fn follow_link(&mut self, link: &str) {
        let Some(manifest) = &self.manifest else { return };
        let job = link::job(link, manifest);
        self.run = Run::default();
        if let Err(fault) = &job {
            self.run.status =
                Status::Failed(format!("the link cannot be used: {fault}. Mend or remove the part after #"));
        }
        self.job = job.ok().map(Rc::new);
    }
}

impl Run {
    fn follow(&mut self, report: Report) {
        match report {
            // A panic is reported by the worker and then again, more vaguely, by the browser.
            _ if matches!(self.status, Status::Failed(_)) => {}
            Report::Ready { .. } => {}
            Report::Sentences(sentences) => self.sentences = Rc::new(sentences),
            Report::Found(findings) => self.findings = Some(Rc::new(findings)),
            Report::Done => self.status = Status::Done,
            Report::Failed(cause) => self.status = Status::Failed(cause),
            Report::Event(Event::Device(device)) => self.device = Some(device),
            Report::Event(Event::Note(note)) => self.notes.push(note),
            Report::Event(Event::Progress { phase, done, total }) => {
                self.status = Status::Running { phase, done, total }
            }
            Report::Event(Event::Sketch(places)) => self.sketch = Rc::new(places),
            Report::Event(Event::Step(losses)) => self.losses = Some(losses),
            Report::Event(Event::Counted { count, .. }) => self.notes.push(count.to_string()),
            Report::Event(Event::Labelled(labelling)) => self.labelling = Some(Rc::new(labelling)),
            Report::Event(Event::Scored { epoch, scores }) => self.scores.push((epoch, scores)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(actions: impl IntoIterator<Item = Action>) -> Rc<State> {
        let opened = Rc::new(State::default()).reduce(Action::Opened(link::tests::manifest().into(), String::new()));
        actions.into_iter().fold(opened, Reducible::reduce)
    }

    #[test]
    fn the_first_cause_of_a_failure_stays() {
        let failed = |cause: &str| Action::Reported(Report::Failed(cause.into()));
        assert_eq!(
            after([Action::Started, failed("first"), failed("second")]).run.status,
            Status::Failed("first".into())
        );
    }

    #[test]
    fn a_new_run_forgets_the_last() {
        let note = Action::Reported(Report::Event(Event::Note("old".into())));
        let state = after([Action::Started, note, Action::Selected(3), Action::Stopped, Action::Started]);
        assert_eq!((state.run.status.name(), state.run.notes.len(), state.run.selected), ("loading", 0, None));
    }

    #[test]
    fn a_faulty_link_leaves_nothing_to_run_until_it_is_mended() {
        let faulty = || Action::LinkChanged("#alpha=0".into());
        assert!(after([faulty()]).job.is_none());
        let mended = after([faulty(), Action::LinkChanged("#alpha=2".into())]);
        assert_eq!((mended.job.as_ref().unwrap().settings.alpha, mended.run.status.name()), (2.0, "idle"));
    }
}

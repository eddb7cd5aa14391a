//! The link, the plan, the timeline, the lesson and the keyboard.

use gloo::timers::callback::{Interval, Timeout};
use relscope_protocol::Goal;
use relscope_run::Moment;

use super::{App, Task, Trouble, jobs::FURTHER_EPOCHS};
use crate::{
    browser,
    story::{
        link::Link,
        plan::Plan,
        view::{Control, Panel},
    },
};

/// Milliseconds for each step of a replay, and before the address follows the view. Browsers limit how often it may.
const REPLAY: u32 = 1400;
const WRITE_DELAY: u32 = 100;

/// A key, and what it does.
pub const SHORTCUTS: [(&str, &str); 9] = [
    ("K", "Play or pause"),
    ("J L", "One step back, or on"),
    ("B", "Before or after"),
    ("G", "Reveal or hide gold labels"),
    ("P", "Presenter mode"),
    ("/", "Search"),
    ("Esc", "Clear the selection"),
    ("← ↑ → ↓", "On the map: the next sentence"),
    ("+ − 0", "On the map: zoom"),
];

/// The five steps of the method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Once(Moment),
    Train,
}

impl App {
    pub fn follow_link(&mut self) {
        let parsed = Link::parse(&browser::fragment(), &self.manifest);
        self.stop();
        self.trouble = parsed.as_ref().err().cloned().map(Trouble::Link);
        let link = parsed.unwrap_or_else(|_| Link::usual(&self.manifest));
        self.change_plan(link.plan.clone());
        (self.link, self.written, self.guest) = (link.clone(), (link, None), None);
    }

    pub(super) fn drop_link(&mut self) {
        self.trouble = None;
        browser::set_fragment("");
    }

    /// A damaged link stays in the address, to be mended.
    pub(super) fn write_link(&mut self) {
        if self.link != self.written.0 && !matches!(self.trouble, Some(Trouble::Link(_))) {
            let fragment = self.link.write(&self.manifest);
            self.written =
                (self.link.clone(), Some(Timeout::new(WRITE_DELAY, move || browser::set_fragment(&fragment))));
        }
    }

    /// Takes a plan up, unless its settings are refused.
    pub fn change_plan(&mut self, plan: Plan) {
        match plan.settings(&self.manifest) {
            Ok(settings) => {
                if plan.data != self.link.plan.data && !self.is_training() {
                    self.turn_to_recording();
                }
                if plan.with([("device", "")]) != self.link.plan.with([("device", "")]) {
                    self.drop_live_comparison();
                }
                if settings.device != self.settings.device {
                    // Choosing the device anew gives a GPU that has failed another chance.
                    self.gpu_fault = None;
                }
                (self.link.plan, self.settings, self.refusal) = (plan, settings, None);
            }
            Err(cause) => self.refusal = Some(("settings", cause)),
        }
    }

    pub fn open_panel(&mut self, panel: Panel) {
        (self.link.view.panel, self.refusal, self.focus) = (panel, None, Some("#panel-title"));
    }

    pub fn teach(&mut self, step: usize) {
        let Link { plan, view } = self.link.at_lesson(step, &self.manifest);
        self.change_plan(plan);
        self.turn_to_recording();
        (self.link.view, self.focus) = (view, Some("#lesson-title"));
    }

    /// Back to the recording as the page opens on it. The settings and the visitor's own runs stay.
    pub fn reset(&mut self) {
        self.stop();
        self.trouble.take_if(|trouble| matches!(trouble, Trouble::Job(..)));
        self.turn_to_recording();
        self.link.view = self.link.view.cleared();
    }

    /// Whether the run on show is being trained.
    pub fn is_training(&self) -> bool {
        self.trains(&self.slot())
    }

    /// The steps of the run on show, with those that are still to come.
    pub fn timeline(&self) -> Vec<Moment> {
        let Some(film) = self.film() else { return Vec::new() };
        let mut moments = film.moments();
        if self.is_training() {
            let (settings, before) = (&film.cast.header.settings, self.take().and_then(|take| take.outcome.as_ref()));
            let done = before.and_then(|outcome| outcome.run().labellings().next_back()).map(|last| last.epoch);
            let (first, end) = done.map_or((0, settings.training.epochs), |done| (done, done + FURTHER_EPOCHS));
            let epochs = (first..end).step_by(settings.capl.refresh_epochs).skip(1).chain((end > first).then_some(end));
            let steps = [Moment::Encoded, Moment::Pretrained, Moment::Clustered, Moment::SoftLabelled];
            let last = moments.last().copied();
            moments.extend(
                steps.into_iter().chain(epochs.take(1000).map(Moment::Trained)).filter(|&moment| Some(moment) > last),
            );
        }
        moments
    }

    /// The moment that a step's button leads to. Joint training goes one epoch on, and then starts over.
    pub fn target(&self, step: Step) -> Option<Moment> {
        let timeline = self.timeline();
        let epochs = || timeline.iter().copied().filter(|moment| matches!(moment, Moment::Trained(_)));
        match step {
            Step::Once(moment) => timeline.contains(&moment).then_some(moment),
            Step::Train => epochs().find(|&epoch| Some(epoch) > self.showing.moment).or_else(|| epochs().next()),
        }
    }

    /// Shows a moment. If the live run has not come so far, it goes there and waits.
    pub fn go_to(&mut self, moment: Moment) {
        self.replay = None;
        let latest = self.film().and_then(|film| film.moment(None));
        self.link.view.at = Some(moment).filter(|&moment| Some(moment) < latest);
        if Some(moment) > latest && self.is_training() {
            self.aim(Goal::Moment(moment));
        }
    }

    fn go_by(&mut self, steps: isize) {
        let timeline = self.timeline();
        let here = timeline.iter().position(|&moment| Some(moment) == self.showing.moment);
        if let Some(&moment) = here.and_then(|here| timeline.get(here.checked_add_signed(steps)?)) {
            self.go_to(moment);
        }
    }

    pub fn is_playing(&self) -> bool {
        self.replay.is_some()
            || self.busy.as_ref().is_some_and(|busy| self.can_pause() && !busy.paused && busy.goal != Goal::Here)
    }

    fn can_pause(&self) -> bool {
        self.busy.as_ref().is_some_and(|busy| busy.task.trains() || matches!(busy.task, Task::Side { .. }))
    }

    /// Pauses or resumes training. Without any, it replays the timeline.
    pub fn play_or_pause(&mut self) {
        let playing = self.is_playing();
        if self.can_pause() {
            self.link.view.at = None;
            self.aim(if playing { Goal::Here } else { Goal::End });
        } else if playing {
            self.replay = None;
        } else {
            if self.showing.moment == self.timeline().last().copied() {
                self.link.view.at = self.timeline().first().copied();
            }
            let tick = self.act(|app| {
                let replay = app.replay.take();
                app.go_by(1);
                app.replay = replay.filter(|_| app.link.view.at.is_some());
            });
            self.replay = Some(Interval::new(REPLAY, move || tick.emit(())));
        }
    }

    pub fn shortcut(&mut self, key: &str) {
        let view = &mut self.link.view;
        let moves = view.has(Control::Timeline);
        match key.to_lowercase().as_str() {
            "k" if moves => self.play_or_pause(),
            "j" if moves => self.go_by(-1),
            "l" if moves => self.go_by(1),
            "b" if moves => view.at = view.at.is_none().then_some(Moment::Encoded),
            "g" if view.has(Control::Gold) => view.reveal(!view.gold),
            "p" => view.present ^= true,
            "escape" => {
                view.widen();
                view.sentence = None;
            }
            _ => {}
        }
    }
}

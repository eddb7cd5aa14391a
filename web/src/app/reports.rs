//! What the page makes of the reports of the model's worker.

use relscope_run::{Event, Phase, RunFile, Sentence};
use relscope_wire::{Cause, Fault, Files, Landing, Parcel, Report, file};

use super::{
    App, Slot, Task, Trouble,
    takes::{Origin, read_run},
};
use crate::{
    browser::offline,
    story::{
        guest::Guest,
        view::{Panel, Show},
    },
};

impl App {
    pub(super) fn hear(&mut self, Parcel { message, files }: Parcel<Report>) {
        let Some(busy) = &mut self.busy else {
            // An idle worker that fails must not be given another job.
            self.worker.take_if(|_| matches!(message, Report::Failed(_)));
            return;
        };
        busy.starting = if let Report::Starting(bytes) = message { Some(bytes) } else { None };
        let task = busy.task.clone();
        match message {
            Report::Ready { .. } | Report::Starting(_) => self.quiet = true,
            Report::Event(Event::Progress { phase, done, total }) => {
                (busy.progress, self.quiet) = ((phase, done, total), true)
            }
            Report::Paused => busy.paused = busy.goal != relscope_wire::Goal::End,
            Report::Event(Event::Device(device)) => self.device = Some(device),
            Report::NoRoom(path) if task == Task::Prepare => {
                self.fail(
                    Cause::Download.fault(format!(
                        "the browser's storage has no room for {path}, so the page will not work offline"
                    )),
                );
            }
            Report::NoRoom(_) => self.notify(
                "The browser's storage has no room for the model, so it will be downloaded again next time",
                None,
            ),
            Report::Began(run) if task.trains() => self.begin(*run),
            Report::Began(run) => self.begin_side(*run),
            Report::Event(event) if task.trains() => {
                self.quiet = matches!(event, Event::Step(_) | Event::Tokenised(_) | Event::Scored { .. });
                self.takes.entry(Slot::Live).and_modify(|take| take.film.follow(event));
            }
            Report::Event(event) => self.follow_side(event),
            Report::Saved => {
                self.takes.entry(Slot::Live).and_modify(|take| take.files = files);
                self.store(&Slot::Live);
            }
            Report::Finished if task.trains() => self.finish(files),
            Report::Finished => self.end_side(None),
            Report::Failed(Fault { cause: Cause::Input, message }) if busy.begun && !task.trains() => {
                self.end_side(Some(message))
            }
            Report::Failed(fault) => self.fail(fault),
            Report::Placed(landing) => {
                self.rest();
                if let Task::Place(sentence) = task {
                    self.land(sentence, landing);
                }
            }
            Report::Read(reading) => {
                self.rest();
                self.tagged(*reading, files);
            }
            Report::Diagnosed(_) => {}
            Report::Prepared => self.keep_page(),
        }
    }

    /// The job is done, and the worker stays for the next.
    pub(super) fn rest(&mut self) {
        self.busy = None;
        self.check_cache();
    }

    fn begin(&mut self, run: RunFile) {
        let Some(busy) = &mut self.busy else { return };
        busy.begun = true;
        let (origin, fresh) = (Origin::Live(busy.plan.clone()), matches!(busy.task, Task::Discover(_)));
        let same = self.film().is_some_and(|film| film.cast.sentences == run.sentences);
        let sentence = self.link.view.sentence.filter(|_| same);
        if fresh {
            self.takes.insert(Slot::Live, self.take_of(origin, run, Files::new()));
        } else {
            let film = self.film_of(RunFile { findings: None, ..run });
            let before =
                self.takes.get(&Slot::Live).and_then(|take| take.film.frames.last()).map(|frame| frame.names.clone());
            self.takes.entry(Slot::Live).and_modify(|take| {
                take.film = film;
                before.iter().for_each(|names| take.film.name_clusters(names));
            });
        }
        self.turn_to(Show::Live);
        let view = &mut self.link.view;
        view.sentence = sentence;
        if view.panel == Panel::Compare {
            view.panel = Panel::Clusters;
        }
    }

    fn finish(&mut self, files: Files) {
        self.spawn(read_run(files.clone()), |app, run| {
            // The visitor may have stopped it in the meantime.
            let Some(busy) = app.busy.as_ref().filter(|busy| busy.begun && busy.task.trains()) else { return };
            match run {
                Ok(run) => {
                    app.takes.insert(Slot::Live, app.take_of(Origin::Live(busy.plan.clone()), run, files));
                    app.store(&Slot::Live);
                    app.rest();
                }
                Err(cause) => app.fail(Cause::Crash.fault(format!("the finished run cannot be read: {cause}"))),
            }
        });
    }

    fn fail(&mut self, fault: Fault) {
        let Some(busy) = &self.busy else { return };
        let saved =
            busy.begun && self.takes.get(&Slot::Live).is_some_and(|take| take.files.contains_key(file::CHECKPOINT));
        let task = if saved && matches!(busy.task, Task::Discover(_)) { Task::Resume } else { busy.task.clone() };
        // A sentence that cannot be placed is no fault of the worker's, which keeps its model.
        if matches!((&task, fault.cause), (Task::Place(_), Cause::Input)) {
            self.refusal = Some(("place", fault.message));
            return self.rest();
        }
        self.stop();
        self.trouble = Some(Trouble::Job(task, fault));
    }

    pub(super) fn land(&mut self, sentence: Sentence, landing: Landing) {
        self.refusal = None;
        self.guest = self.take().and_then(|take| Guest::new(sentence, landing, take.outcome.as_ref()?));
    }

    fn keep_page(&mut self) {
        self.busy.iter_mut().for_each(|busy| busy.progress = (Phase::Loading, 0, 0));
        self.spawn(offline::keep(offline::page_files(&self.manifest)), |app, kept| match kept {
            _ if app.busy.as_ref().is_none_or(|busy| busy.task != Task::Prepare) => {}
            Ok(()) => {
                app.rest();
                app.notify("Ready. In this browser, the page now opens and trains without a network", None);
            }
            Err(cause) => {
                app.fail(Cause::Download.fault(format!("the page could not be kept for use offline: {cause}")))
            }
        });
    }
}

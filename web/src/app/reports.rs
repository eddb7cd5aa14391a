//! What the page makes of the reports of the model's worker.

use relscope_config::DeviceInfo;
use relscope_protocol::{Blobs, Embedding, Envelope, FaultKind, WorkerReport, file};
use relscope_run::{Event, Moment, Phase, RunFile, Sentence, doctor::Diagnosis};

use super::{App, NOVEL, Slot, Task, takes::read_run};
use crate::{
    browser::offline,
    story::{
        guest::Guest,
        label::{Label, Origin},
        view::Panel,
    },
};

impl App {
    pub(super) fn hear(&mut self, Envelope { message, files }: Envelope<WorkerReport>) {
        let Some(busy) = &mut self.busy else {
            // An idle worker that fails must not be given another job.
            self.worker.take_if(|_| matches!(message, WorkerReport::Failed(_)));
            return;
        };
        busy.starting = if let WorkerReport::Starting(bytes) = message { Some(bytes) } else { None };
        let task = busy.task.clone();
        match message {
            WorkerReport::Ready { .. } | WorkerReport::Starting(_) => self.quiet = true,
            WorkerReport::Event(Event::Progress { phase, done, total }) => {
                (busy.progress, self.quiet) = ((phase, done, total), true)
            }
            WorkerReport::Paused => busy.paused = busy.goal != relscope_protocol::Goal::End,
            WorkerReport::Event(Event::Device(device)) => self.note_device(device),
            WorkerReport::NoRoom(path) if task == Task::Prepare => {
                self.fail(
                    FaultKind::Download.fault(format!(
                        "the browser's storage has no room for {path}, so the page will not work offline"
                    )),
                );
            }
            WorkerReport::NoRoom(_) => self.notify(
                "The browser's storage has no room for the model, so it will be downloaded again next time",
                None,
            ),
            WorkerReport::Began(run) if matches!(task, Task::Discover(_)) => self.begin_new(*run),
            WorkerReport::Began(run) if task.trains() => self.begin_again(*run),
            WorkerReport::Began(run) => self.begin_side(*run),
            WorkerReport::Event(event) if task.trains() => self.follow_run(event),
            WorkerReport::Event(event) => self.follow_side(event),
            WorkerReport::Saved => self.keep_checkpoint(files),
            WorkerReport::Finished if task.trains() => self.finish(files),
            WorkerReport::Finished => self.end_side(None),
            WorkerReport::Failed(fault) if fault.cause == FaultKind::Input && busy.begun && !task.trains() => {
                self.acquit_gpu(&fault);
                self.end_side(Some(fault.message))
            }
            WorkerReport::Failed(fault) => self.fail(fault),
            WorkerReport::Placed(landing) => {
                self.rest();
                if let Task::Place(sentence) = task {
                    self.land(sentence, landing);
                }
            }
            WorkerReport::Read(reading) => {
                self.rest();
                self.tagged(*reading, files);
            }
            WorkerReport::Prepared => self.keep_page(),
            WorkerReport::Diagnosed(diagnosis) => self.show_diagnosis(&diagnosis),
        }
    }

    /// The job is done, and the worker stays for the next.
    pub(super) fn rest(&mut self) {
        self.busy = None;
        self.check_cache();
    }

    fn note_device(&mut self, device: DeviceInfo) {
        if let Some(busy) = &mut self.busy {
            busy.device = Some(device.clone());
        }
        self.device = Some(device);
    }

    /// A new run takes its place beside the others.
    fn begin_new(&mut self, run: RunFile) {
        let shown = self.slot();
        let displaced = self.kept.contains_key(&shown) || self.take().is_some_and(|take| take.is_unsaved());
        let sentence = self.sentence_in(&run);
        self.takes.retain(|_, take| take.has_result());

        let Some(busy) = &self.busy else { return };
        let mut label = Label::new(Origin::Live(busy.plan.clone()), self.next_number(), &self.manifest);
        label.summary.changed = js_sys::Date::now();
        let mut inputs = Blobs::new();
        if let Some((data, files)) = busy.own_data.clone() {
            label.data = Some(data);
            inputs = files;
            if let Some(upload) = &self.uploads[NOVEL] {
                label.summary.title = format!("{} ({})", label.summary.title, upload.about.title);
            }
        }
        let slot = Slot::unused();
        self.takes.insert(slot.clone(), self.take_of(label, run, inputs));
        if let Some(busy) = &mut self.busy {
            busy.run = Some(slot.clone());
            busy.displaced = if displaced { Some(shown) } else { None };
        }
        self.watch(&slot, sentence);
    }

    /// A run goes on from a checkpoint, and keeps its clusters' names meanwhile.
    fn begin_again(&mut self, run: RunFile) {
        let Some(slot) = self.busy.as_ref().and_then(|busy| busy.run.clone()) else { return };
        let sentence = self.sentence_in(&run);
        let mut film = self.film_of(RunFile { findings: None, ..run });
        if let Some(take) = self.takes.get_mut(&slot) {
            if let Some(last) = take.film.frames.last().filter(|last| last.moment >= Moment::Clustered) {
                film.name_clusters(&last.names, &last.named);
            }
            take.film = film;
        }
        self.watch(&slot, sentence);
    }

    /// The selected sentence, if `run` has the same sentences as the run on show.
    fn sentence_in(&self, run: &RunFile) -> Option<usize> {
        let is_same = self.film().is_some_and(|film| film.cast.sentences == run.sentences);
        self.link.view.sentence.filter(|_| is_same)
    }

    /// Turns to the run that has just begun.
    fn watch(&mut self, slot: &Slot, sentence: Option<usize>) {
        if let Some(busy) = &mut self.busy {
            busy.begun = true;
        }
        self.turn_to(slot);
        let view = &mut self.link.view;
        view.sentence = sentence;
        if view.panel == Panel::Compare {
            view.panel = Panel::Clusters;
        }
    }

    fn follow_run(&mut self, event: Event) {
        self.quiet = matches!(event, Event::Step(_) | Event::Tokenised(_) | Event::Scored { .. });
        let Some(slot) = self.busy.as_ref().and_then(|busy| busy.run.as_ref()) else { return };
        let Some(take) = self.takes.get_mut(slot) else { return };
        // What the run says of the visitor's sentences, such as that it cannot read them, must not wait for the clusters.
        let is_early = take.label.origin.has_own_sentences() && take.film.frames.is_empty();
        let warning = match &event {
            Event::Note(note) if is_early => Some(note.clone()),
            _ => None,
        };
        take.film.follow(event);
        if let Some(warning) = warning {
            self.notify(warning, None);
        }
    }

    /// An unfinished run's checkpoint is stored. Other jobs hold theirs only for another worker to go on from.
    fn keep_checkpoint(&mut self, mut files: Blobs) {
        let Some(busy) = &mut self.busy else { return };
        match (&mut busy.task, busy.run.clone()) {
            (Task::Refine { progress, .. }, _) => *progress = files.remove(file::CHECKPOINT),
            (Task::Side { progress, .. }, _) => *progress = files,
            (_, Some(slot)) => {
                if let Some(take) = self.takes.get_mut(&slot) {
                    take.files.extend(files);
                }
                self.store(&slot);
            }
            (_, None) => {}
        }
    }

    fn finish(&mut self, files: Blobs) {
        self.spawn(read_run(files.clone()), |app, run| {
            // The visitor may have stopped it in the meantime. It may also have moved, after a clash with another tab.
            let busy = app.busy.as_ref().filter(|busy| busy.begun);
            let Some(slot) = busy.and_then(|busy| busy.run.clone()) else { return };
            let Some(take) = app.takes.get(&slot) else { return };
            match run {
                Ok(run) => {
                    let mut finished = app.take_of(Label { data: None, ..take.label.clone() }, run, files);
                    finished.revision.clone_from(&take.revision);
                    app.takes.insert(slot.clone(), finished);
                    app.store(&slot);
                    app.rest();
                }
                Err(cause) => app.fail(FaultKind::Crash.fault(format!("the finished run cannot be read: {cause}"))),
            }
        });
    }

    fn show_diagnosis(&mut self, diagnosis: &Diagnosis) {
        let browser = gloo::utils::window().navigator().user_agent().unwrap_or_default();
        let mut text = format!("{diagnosis}\n\nBrowser: {browser}");
        if let Some(fault) = &self.gpu_fault {
            text += &format!("\nThe GPU has failed in this tab: {fault}");
        }
        self.diagnosis = Some(text);
        self.focus = Some("#diagnosis-title");
        self.rest();
    }

    pub(super) fn land(&mut self, sentence: Sentence, landing: Embedding) {
        self.refusal = None;
        self.guest = self.take().and_then(|take| Guest::new(sentence, landing, take.outcome.as_ref()?));
    }

    fn keep_page(&mut self) {
        self.busy.iter_mut().for_each(|busy| busy.progress = (Phase::Loading, 0, 0));
        let with_gpu = self.device.as_ref().is_some_and(|device| device.gpu);
        self.spawn(offline::keep(offline::page_files(&self.manifest, with_gpu)), |app, kept| match kept {
            _ if app.busy.as_ref().is_none_or(|busy| busy.task != Task::Prepare) => {}
            Ok(()) => {
                app.rest();
                app.notify("Ready. In this browser, the page now opens and trains without a network", None);
            }
            Err(cause) => {
                app.fail(FaultKind::Download.fault(format!("the page could not be kept for use offline: {cause}")))
            }
        });
    }
}

//! Gives the model's worker its jobs, and steers them.

use std::collections::BTreeMap;

use relscope_run::{
    Phase, Sentence,
    site::{Amount, Asset, Track, VARIANTS},
};
use relscope_wire::{Cause, Data, Files, Goal, Job, Parcel, Request, Setup, Source, file};

use super::{App, KNOWN, NOVEL, Slot, Trouble, takes::Origin};
use crate::{
    browser::{
        offline,
        worker::{self, Line},
    },
    story::{
        estimate::{self, Shape},
        plan::{OWN, Plan},
        view::Show,
    },
};

/// How many epochs "Train on" adds.
pub const FURTHER_EPOCHS: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub enum Task {
    Discover(Goal),
    /// Takes the live run on from its last checkpoint.
    Resume,
    /// Trains the corrected live run further.
    Refine,
    /// One run of a comparison. It is the variant's if the usual one is there already.
    Side {
        variant: usize,
        seed: u32,
        usual: Option<Track>,
    },
    Place(Sentence),
    /// Finds the entities in the draft's plain text.
    Tag,
    /// Gets ready to work offline.
    Prepare,
}

impl Task {
    /// Whether it makes the live run.
    pub fn trains(&self) -> bool {
        matches!(self, Self::Discover(_) | Self::Resume | Self::Refine)
    }
}

pub struct Busy {
    pub task: Task,
    pub plan: Plan,
    /// The phase, and how much of it is done.
    pub progress: (Phase, usize, usize),
    /// The bytes of the worker's own program so far, while that is arriving.
    pub starting: Option<usize>,
    pub goal: Goal,
    pub paused: bool,
    /// Whether the run has been heard of, so that the live slot is its own.
    pub(super) begun: bool,
    pub(super) track: Track,
}

impl App {
    pub fn perform(&mut self, task: Task) {
        if self.busy.is_some() {
            self.stop();
        }
        (self.trouble, self.replay) = (None, None);
        let started = self.job(&task).map_err(|cause| Cause::Input.fault(cause)).and_then(|job| {
            let line = self.worker.take().map_or_else(|| Line::start(worker::MODEL, self.on(Self::hear)), Ok)?;
            Ok((line, job))
        });
        match started {
            Ok((line, (plan, job, files))) => {
                let goal = if let Task::Discover(goal) = task { goal } else { Goal::End };
                line.send(&Parcel { message: Request::Start(Box::new(job), goal), files });
                let (progress, track) = ((Phase::Loading, 0, 0), Track::default());
                self.busy =
                    Some(Busy { task, plan, progress, starting: None, goal, paused: false, begun: false, track });
                self.worker = Some(line);
            }
            Err(fault) => self.trouble = Some(Trouble::Job(task, fault)),
        }
    }

    pub fn aim(&mut self, goal: Goal) {
        if let Some((busy, line)) = self.busy.as_mut().zip(self.worker.as_ref()) {
            (busy.goal, busy.paused) = (goal, false);
            line.send(&Request::Until(goal).into());
        }
    }

    /// Ends the job at once. A live run keeps its finished epochs, and a refined one what it was before.
    pub fn stop(&mut self) {
        self.replay = None;
        let Some(busy) = self.busy.take() else { return };
        self.worker = None;
        match busy.task {
            Task::Refine => {
                let before = self.takes.get(&Slot::Live).and_then(|take| take.outcome.as_ref());
                if let Some((film, take)) =
                    before.map(|outcome| self.film_of(outcome.run().clone())).zip(self.takes.get_mut(&Slot::Live))
                {
                    take.film = film;
                }
            }
            Task::Side { seed, .. } => {
                let live = self.comparison.iter_mut().filter(|comparison| comparison.live);
                live.for_each(|comparison| comparison.pairs.retain(|pair| pair.seed != seed));
                if self.comparison.take_if(|comparison| comparison.pairs.is_empty()).is_some() {
                    self.asked.1 = None;
                }
            }
            _ => {}
        }
        self.check_cache();
    }

    pub(super) fn stop_if(&mut self, is_void: impl Fn(&Task) -> bool) {
        if self.busy.as_ref().is_some_and(|busy| is_void(&busy.task)) {
            self.stop();
        }
    }

    pub(super) fn retry(&mut self) {
        if let Some(Trouble::Job(task, _)) = self.trouble.take() {
            self.perform(task);
        }
    }

    pub(super) fn retry_on_cpu(&mut self) {
        self.change_plan(self.link.plan.with([("device", "cpu")]));
        self.retry();
    }

    pub(super) fn back_to_recording(&mut self) {
        self.trouble = None;
        self.turn_to(Show::Recording);
    }

    /// Why `task` cannot start, or else the bytes that it has to download.
    pub fn download(&self, task: &Task) -> Result<usize, String> {
        self.download_all(std::slice::from_ref(task))
    }

    pub fn download_all(&self, tasks: &[Task]) -> Result<usize, String> {
        let jobs = tasks.iter().map(|task| self.job(task)).collect::<Result<Vec<_>, _>>()?;
        let lacking =
            jobs.iter().flat_map(|(_, job, _)| job.assets()).filter(|asset| !self.cached.contains(&asset.sha256));
        Ok(BTreeMap::from_iter(lacking.map(|asset| (&asset.sha256, asset.bytes))).values().sum())
    }

    /// About how many seconds a run takes on this computer's CPU.
    pub fn seconds(&self) -> Option<f64> {
        let (plan, manifest) = (&self.link.plan, &self.manifest);
        let site = plan.site_encoder(manifest).map(|encoder| Shape { width: encoder.width, layer: encoder.layer });
        let mut amounts = plan.nearest_sample(manifest).amounts;
        if plan.data == OWN {
            let lent = if self.borrows_known(plan) { amounts[KNOWN] } else { Amount::default() };
            let [known, novel] =
                self.uploads.each_ref().map(|upload| upload.as_ref().map(|upload| upload.about.amount));
            amounts = [known.unwrap_or(lent), novel?];
        }
        Some(estimate::seconds(
            amounts,
            site.or(self.folder.as_ref().and_then(|folder| folder.shape))?,
            &self.settings,
            self.rate?,
        ))
    }

    pub(super) fn check_cache(&self) {
        let manifest = &self.manifest;
        let encoders =
            manifest.encoders.iter().flat_map(|site| site.model.assets().chain([&site.block]).chain(&site.shipped));
        let samples = manifest.samples.iter().flat_map(|sample| [&sample.known, &sample.novel, &sample.weights]);
        let all = encoders.chain(samples).chain(manifest.tagger.iter().flat_map(|tagger| tagger.assets()));
        self.spawn(offline::cached(all.cloned().collect()), |app, cached| app.cached = cached);
    }

    /// Whether the visitor's data needs the first sample's known relations, as an untrained block does.
    pub(super) fn borrows_known(&self, plan: &Plan) -> bool {
        self.uploads[KNOWN].is_none()
            && plan.settings(&self.manifest).is_ok_and(|settings| settings.start == relscope_run::Start::Hub)
    }

    /// The plan behind `task`, its job, and the files that go with it.
    pub(super) fn job(&self, task: &Task) -> Result<(Plan, Job, Files), String> {
        let (manifest, own) = (&self.manifest, &self.link.plan);
        let take = match task {
            Task::Resume | Task::Refine => self.takes.get(&Slot::Live),
            Task::Place(_) => self.take(),
            _ => None,
        };
        let mut plan = match (task, take) {
            (Task::Side { variant, seed, usual }, _) => {
                let changes = VARIANTS[*variant].changes.iter().copied().filter(|_| usual.is_some());
                own.with(changes).with([("seed", seed.to_string().as_str())])
            }
            (_, Some(take)) => take.plan().cloned().unwrap_or_else(|| Plan::usual(manifest)),
            (_, None) => own.clone(),
        };
        // The device is the only choice that may change while a run lives.
        plan.changes.remove("device");
        plan.changes.extend(own.changes.get_key_value("device").map(|(key, value)| (key.clone(), value.clone())));

        let mut files = take.map(|take| take.files.clone()).unwrap_or_default();
        let setup = |files: &mut Files| {
            if plan.encoder == OWN {
                files.extend(
                    self.folder.as_ref().ok_or("choose the model's folder in the settings first")?.files.clone(),
                );
            }
            Ok::<_, String>(Setup { encoder: plan.site_encoder(manifest).cloned(), settings: plan.settings(manifest)? })
        };
        let job = match task {
            Task::Discover(_) | Task::Resume | Task::Side { .. } => {
                Job::Discover { setup: setup(&mut files)?, data: self.data(&plan, &mut files)?, kept: task.trains() }
            }
            Task::Refine => Job::Refine { setup: setup(&mut files)?, epochs: FURTHER_EPOCHS },
            Task::Place(sentence) => {
                Job::Place { weights: self.weights()?, setup: setup(&mut files)?, sentence: sentence.clone() }
            }
            Task::Tag => {
                files = self.draft.as_ref().ok_or("choose a file first")?.made.clone();
                let lacking =
                    "this site has no model that finds entities. Mark them in the text, or use the command line";
                Job::Tag { model: manifest.tagger.clone().ok_or(lacking)?, device: self.settings.device }
            }
            Task::Prepare => {
                let (setup, data) = (setup(&mut files)?, self.data(&plan, &mut files)?);
                let default = &manifest.encoders[0];
                let model = default.model.assets().chain([&default.block]).chain(&default.shipped);
                let samples =
                    manifest.samples.iter().flat_map(|sample| [&sample.known, &sample.novel, &sample.weights]);
                let run = Job::Discover { setup: setup.clone(), data: data.clone(), kept: false };
                let extras: Vec<Asset> =
                    model.chain(samples).filter(|asset| !run.assets().contains(asset)).cloned().collect();
                Job::Prepare { setup, data, extras }
            }
        };
        Ok((plan, job, files))
    }

    fn data(&self, plan: &Plan, files: &mut Files) -> Result<Data, String> {
        let sample = plan.nearest_sample(&self.manifest);
        let [known, novel] = [&sample.known, &sample.novel].map(|asset| Source::Site(asset.clone()));
        let mut data =
            Data { known: Some(known), novel, credit: Some(sample.credit.clone()), notes: Vec::new(), skip_bad: false };
        if plan.data != OWN {
            return Ok(data);
        }
        let mut attach = |role: usize, name: &str| {
            let upload = self.uploads[role].as_ref()?;
            files.insert(name.into(), upload.records.clone());
            data.notes.extend(upload.about.notes.clone());
            data.skip_bad |= upload.about.skip_bad;
            Some(Source::Parcel(name.into()))
        };
        let (known, novel) = (attach(KNOWN, file::KNOWN), attach(NOVEL, file::NOVEL));
        data.novel = novel.ok_or("a link does not hold your sentences. Add them under “Your data” first")?;
        if self.borrows_known(plan) {
            data.credit = Some(format!("The known relations are not yours. {}", sample.credit));
        } else {
            (data.known, data.credit) = (known, None);
        }
        Ok(data)
    }

    /// The weights that place a sentence in the run on show.
    fn weights(&self) -> Result<Source, String> {
        let (take, sample) = (self.take().ok_or("there is no run yet")?, self.link.plan.nearest_sample(&self.manifest));
        match &take.origin {
            Origin::Recording(hash) if *hash == sample.recording.sha256 => Ok(Source::Site(sample.weights.clone())),
            Origin::Recording(_) => {
                Err("the site has a newer recording than the one that you corrected. Discard yours to use it".into())
            }
            Origin::Live(_) if take.film.findings.is_some() => Ok(Source::Parcel(file::WEIGHTS.into())),
            Origin::Live(_) => Err("the run has to end before it can place a sentence".into()),
            Origin::File(_) => Err("a run file has no weights. Use relscope predict on its folder".into()),
        }
    }
}

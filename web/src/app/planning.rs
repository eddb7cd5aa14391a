//! What each task asks of the worker, and what that would cost.

use std::collections::BTreeMap;

use relscope_protocol::{Blobs, FileSource, Job, JobData, ModelSetup, file};
use relscope_site::{Amount, Asset, Sample, SiteEncoder, VARIANTS};

use super::{App, KNOWN, NOVEL, Task, jobs::FURTHER_EPOCHS};
use crate::{
    browser::offline,
    story::{
        estimate::{self, EncoderSize},
        label::Origin,
        plan::{OWN, Plan},
    },
};

pub const OUTDATED: &str = "the site has a newer recording than this one, and no longer has what goes with this one";

impl App {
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
        let site =
            plan.site_encoder(manifest).map(|encoder| EncoderSize { width: encoder.width, layer: encoder.layer });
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
        let encoders = manifest.encoders.iter().flat_map(SiteEncoder::assets);
        let samples = manifest.samples.iter().flat_map(Sample::assets);
        let all = encoders.chain(samples).chain(manifest.tagger.iter().flat_map(|tagger| tagger.assets()));
        self.spawn(offline::cached(all.cloned().collect()), |app, cached| app.cached = cached);
    }

    /// Whether the visitor's data needs the first sample's known relations, as an untrained block does.
    pub(super) fn borrows_known(&self, plan: &Plan) -> bool {
        self.uploads[KNOWN].is_none()
            && plan.settings(&self.manifest).is_ok_and(|settings| settings.start == relscope_config::Start::Hub)
    }

    /// The plan behind `task`, its job, and the files that go with it.
    pub(super) fn job(&self, task: &Task) -> Result<(Plan, Job, Blobs), String> {
        let (manifest, own) = (&self.manifest, &self.link.plan);
        let take = match task {
            Task::Resume(run) | Task::Refine { run, .. } => Some(self.takes.get(run).ok_or("that run is not open")?),
            Task::Place(_) => self.take(),
            _ => None,
        };
        let plan = match (task, take) {
            (Task::Side { variant, seed, usual, .. }, _) => {
                let changes = VARIANTS[*variant].changes.iter().copied().filter(|_| usual.is_some());
                own.with(changes).with([("seed", seed.to_string().as_str())])
            }
            (_, Some(take)) => take.plan().cloned().unwrap_or_else(|| Plan::usual(manifest)).on_device_of(own),
            (_, None) => own.clone(),
        };
        let device = self.device_for(task);

        let mut files = take.map(|take| take.files.clone()).unwrap_or_default();
        let setup = |files: &mut Blobs| {
            if plan.encoder == OWN {
                files.extend(
                    self.folder.as_ref().ok_or("choose the model's folder in the settings first")?.files.clone(),
                );
            }
            let settings = plan.settings(manifest)?.with_device(device);
            Ok::<_, String>(ModelSetup { encoder: plan.site_encoder(manifest).cloned(), settings })
        };
        let job = match task {
            Task::Discover(_) | Task::Resume(_) => {
                let data = match take.and_then(|take| take.label.data.clone()) {
                    Some(data) => data,
                    None => self.data(&plan, &mut files)?,
                };
                Job::Discover { setup: setup(&mut files)?, data, kept: true }
            }
            Task::Side { progress, .. } => {
                files.extend(progress.clone());
                Job::Discover { setup: setup(&mut files)?, data: self.data(&plan, &mut files)?, kept: true }
            }
            Task::Refine { progress, .. } => {
                if let Some(checkpoint) = progress {
                    files.insert(file::PROGRESS.into(), checkpoint.clone());
                }
                Job::Refine { setup: setup(&mut files)?, epochs: FURTHER_EPOCHS }
            }
            Task::Diagnose(_) => Job::Diagnose { device },
            Task::Place(sentence) => {
                Job::Place { weights: self.weights()?, setup: setup(&mut files)?, sentence: sentence.clone() }
            }
            Task::Tag => {
                files = self.draft.as_ref().ok_or("choose a file first")?.made.clone();
                let lacking =
                    "this site has no model that finds entities. Mark them in the text, or use the command line";
                Job::Tag { model: manifest.tagger.clone().ok_or(lacking)?, device }
            }
            Task::Prepare => {
                let (setup, data) = (setup(&mut files)?, self.data(&plan, &mut files)?);
                let model = manifest.encoders[0].assets();
                let samples = manifest.samples.iter().flat_map(Sample::assets);
                let run = Job::Discover { setup: setup.clone(), data: data.clone(), kept: false };
                let extras: Vec<Asset> =
                    model.chain(samples).filter(|asset| !run.assets().contains(asset)).cloned().collect();
                Job::Prepare { setup, data, extras }
            }
        };
        Ok((plan, job, files))
    }

    fn data(&self, plan: &Plan, files: &mut Blobs) -> Result<JobData, String> {
        let sample = plan.nearest_sample(&self.manifest);
        let [known, novel] = [&sample.known, &sample.novel].map(|asset| FileSource::Site(asset.clone()));
        let mut data = JobData {
            known: Some(known),
            novel,
            credit: Some(sample.credit.clone()),
            notes: Vec::new(),
            entities_found: false,
            skip_bad: false,
        };
        if plan.data != OWN {
            return Ok(data);
        }
        let mut attach = |role: usize, name: &str| {
            let upload = self.uploads[role].as_ref()?;
            files.insert(name.into(), upload.records.clone());
            data.notes.extend(upload.about.notes.clone());
            data.skip_bad |= upload.about.skip_bad;
            Some(FileSource::Attached(name.into()))
        };
        let (known, novel) = (attach(KNOWN, file::KNOWN), attach(NOVEL, file::NOVEL));
        data.novel = novel
            .ok_or("this browser has no upload, and a link does not hold your sentences. Add them under “Your data”")?;
        if self.borrows_known(plan) {
            data.credit = Some(format!("The known relations are not yours. {}", sample.credit));
        } else {
            (data.known, data.credit) = (known, None);
        }
        data.entities_found = data.notes.iter().any(|note| relscope_run::is_stored_note_of_found_entities(note));
        Ok(data)
    }

    /// The weights that place a sentence in the run on show.
    fn weights(&self) -> Result<FileSource, String> {
        let take = self.take().ok_or("there is no run yet")?;
        let origin = &take.label.origin;
        match origin {
            Origin::Recording(_) => {
                let weights = origin.sample(&self.manifest).ok_or(OUTDATED)?.weights.clone();
                let lacking =
                    "this recording comes without its weights. Press Run, and place your sentence in the live run";
                Ok(FileSource::Site(weights.ok_or(lacking)?))
            }
            Origin::Live(_) if take.film.findings.is_some() => Ok(FileSource::Attached(file::WEIGHTS.into())),
            Origin::Live(_) => Err("the run has to end before it can place a sentence".into()),
            Origin::File(_) => Err("a run file has no weights. Use relscope predict on its folder".into()),
        }
    }
}

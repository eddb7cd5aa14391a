//! Changes to the plan of the next run: its data, its encoder and its settings.

use std::collections::BTreeMap;

use relscope_protocol::{Blobs, file};

use super::{App, Effect, Form};
use crate::state::{
    estimate::EncoderSize,
    plan::{OWN, RunPlan},
};

/// One allocation in a browser ends at 2 GiB, and the model is copied once more as it is loaded.
const MAX_MODEL_BYTES: f64 = 1.5e9;

/// An encoder from the visitor's disk. Its files are read when a job needs them, and are never saved.
#[derive(Clone)]
pub struct ModelFolder {
    pub name: String,
    pub files: Blobs,
    /// The size that its configuration gives, if that can be read.
    pub size: Option<EncoderSize>,
}

#[derive(Clone)]
pub enum PlanAction {
    /// Chooses a sample by its name, or the visitor's own sentences by [`OWN`].
    ChooseData(String),
    /// Chooses one of the site's encoders by its key, or the visitor's folder by [`OWN`].
    ChooseEncoder(String),
    ChangeSetting {
        key: &'static str,
        value: String,
    },
    ResetSettings,
    /// The visitor has chosen a model's folder. The files' names are their paths, from the folder's own name on.
    ChooseFolder(Blobs),
    FolderRead(ModelFolder),
}

impl App {
    pub(super) fn update_plan(&mut self, action: PlanAction) {
        match action {
            PlanAction::ChooseData(data) => self.choose_data(data),
            PlanAction::ChooseEncoder(encoder) => self.choose_encoder(encoder),
            PlanAction::ChangeSetting { key, value } => self.change_plan(self.link.plan.with([(key, value.as_str())])),
            PlanAction::ResetSettings => {
                self.change_plan(RunPlan { changes: BTreeMap::new(), ..self.link.plan.clone() });
            }
            PlanAction::ChooseFolder(chosen) => match model_files(&chosen) {
                Ok((name, files)) => self.queue(Effect::ReadModelFolder { name, files }),
                Err(cause) => self.messages.refuse(Form::Settings, cause),
            },
            PlanAction::FolderRead(folder) => {
                self.stop();
                self.drop_live_comparison();
                // The worker would go on with the folder that it has loaded.
                self.queue(Effect::EndWorker);
                self.model_folder = Some(folder);
                self.choose_encoder(OWN.into());
            }
        }
    }

    /// Adopts a plan, unless its settings are refused.
    pub(super) fn change_plan(&mut self, plan: RunPlan) {
        let settings = match plan.settings(&self.manifest) {
            Ok(settings) => settings,
            Err(cause) => return self.messages.refuse(Form::Settings, cause),
        };
        if plan.data != self.link.plan.data && !self.is_training() {
            self.show_recording();
        }
        let changes_more_than_the_device = plan.on_device_of(&self.link.plan) != self.link.plan;
        if changes_more_than_the_device {
            self.drop_live_comparison();
        }
        if settings.device != self.settings.device {
            // Choosing the device anew gives a GPU that has failed another chance.
            self.machine.gpu_fault = None;
        }
        self.link.plan = plan;
        self.settings = settings;
        self.messages.refusal = None;
    }

    pub(super) fn choose_data(&mut self, data: String) {
        self.change_plan(RunPlan { data, ..self.link.plan.clone() });
    }

    fn choose_encoder(&mut self, encoder: String) {
        let mut plan = RunPlan { encoder, ..self.link.plan.clone() };
        plan.changes.remove("start");
        self.change_plan(plan);
    }
}

/// Returns a chosen folder's name and the model's files in it, or why the page cannot use them.
fn model_files(chosen: &Blobs) -> Result<(String, Blobs), String> {
    let folder = chosen.keys().next().and_then(|path| path.split('/').next()).unwrap_or_default();
    let mut files = Blobs::new();
    for name in [file::CONFIG, file::MODEL, file::TOKENIZER].into_iter().chain(file::VOCABULARY) {
        if let Some(blob) = chosen.get(&format!("{folder}/{name}")) {
            files.insert(name.into(), blob.clone());
        }
    }
    let mut missing = vec![file::CONFIG, file::MODEL];
    if !file::VOCABULARY.iter().all(|&name| files.contains_key(name)) {
        missing.push(file::TOKENIZER);
    }
    missing.retain(|&name| !files.contains_key(name));
    if !missing.is_empty() {
        return Err(format!("the folder {folder:?} has no {}", missing.join(" and no ")));
    }
    if files[file::MODEL].size() > MAX_MODEL_BYTES {
        return Err(format!("its weights are larger than {} GB. Use the command line", MAX_MODEL_BYTES / 1e9));
    }
    Ok((folder.into(), files))
}

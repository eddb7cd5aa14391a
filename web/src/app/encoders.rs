//! The choice of an encoder: one of the site's, or a folder of the visitor's.

use relscope_protocol::{Blobs, bytes, file};

use super::App;
use crate::story::{
    estimate::EncoderSize,
    plan::{OWN, Plan},
};

/// One allocation in a browser ends at 2 GiB, and the model is copied once more as it is loaded.
const MAX_MODEL_BYTES: f64 = 1.5e9;

pub struct Folder {
    pub name: String,
    pub files: Blobs,
    pub shape: Option<EncoderSize>,
}

impl App {
    /// Takes a checkpoint from the files of a chosen folder. It is read when a job needs it, and never stored.
    pub fn choose_folder(&mut self, chosen: Blobs) {
        let name: String = chosen.keys().take(1).flat_map(|path| path.split('/').take(1)).collect();
        let wanted = [file::CONFIG, file::MODEL, file::TOKENIZER].into_iter().chain(file::VOCABULARY);
        let files: Blobs =
            wanted.filter_map(|own| Some((own.to_owned(), chosen.get(&format!("{name}/{own}"))?.clone()))).collect();
        let has_vocabulary = file::VOCABULARY.iter().all(|&own| files.contains_key(own));
        let needed = [file::CONFIG, file::MODEL].into_iter().chain((!has_vocabulary).then_some(file::TOKENIZER));
        let lacking = Vec::from_iter(needed.filter(|&own| !files.contains_key(own)));
        if !lacking.is_empty() {
            self.refusal = Some(("settings", format!("the folder {name:?} has no {}", lacking.join(" and no "))));
        } else if files[file::MODEL].size() > MAX_MODEL_BYTES {
            self.refusal = Some((
                "settings",
                format!("its weights are larger than {} GB. Use the command line", MAX_MODEL_BYTES / 1e9),
            ));
        } else {
            let config = files[file::CONFIG].clone();
            self.spawn(async move { bytes(&config).await.ok() }, |app, config| {
                // The worker would go on with the folder that it has loaded.
                app.stop();
                app.drop_live_comparison();
                app.worker = None;
                app.folder =
                    Some(Folder { name, files, shape: config.and_then(|config| EncoderSize::from_config(&config)) });
                app.choose_encoder(OWN.into());
            });
        }
    }

    pub fn choose_encoder(&mut self, encoder: String) {
        let mut plan = Plan { encoder, ..self.link.plan.clone() };
        plan.changes.remove("start");
        self.change_plan(plan);
    }
}

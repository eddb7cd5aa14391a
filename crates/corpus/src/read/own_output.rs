//! Finds what relscope itself wrote among the chosen files, so that a run is never the input of the next.

use std::collections::BTreeSet;

use super::{folder::InputFolder, path};

/// The files of a discovery's or a classifier's run, apart from weights and settings, which are never data.
const RUN_FILES: [&str; 7] = [
    "run.json",
    "assignments.jsonl",
    "clusters.json",
    "metrics.json",
    "report.html",
    "classifier.json",
    "predictions.jsonl",
];

/// The folders that hold a run or an experiment.
pub struct OwnOutput<'a> {
    /// The names of the folders, each with the `/` that ends it. The input folder itself has the empty name.
    folders: BTreeSet<&'a str>,
    /// The experiments' groups, such as `fewrel-full`, which their tables are named for.
    groups: BTreeSet<&'a str>,
}

impl<'a> OwnOutput<'a> {
    /// Looks for runs and experiments among the chosen files.
    pub fn find(folder: &InputFolder<'a>) -> Self {
        let mut found = Self { folders: BTreeSet::new(), groups: BTreeSet::new() };
        for &name in &folder.chosen {
            // The folder that lies above the last `depth` parts of the name.
            let above = |depth: usize| {
                let below: usize = name.rsplit('/').take(depth).map(|part| part.len() + 1).sum();
                &name[..name.len() + 1 - below]
            };
            let depth = match name.split('/').collect::<Vec<_>>()[..] {
                [.., "work", _, file] if file == "lock" || is_checkpoint(file) => 3,
                [.., "slurm", _, file] if file.ends_with(".toml") => 3,
                [.., "runs", group, file] if file.ends_with(".json") => {
                    let is_known = found.folders.contains(above(3)) && found.groups.contains(group);
                    if is_known || !is_versioned(name, folder) {
                        continue;
                    }
                    found.groups.insert(group);
                    3
                }
                [.., file] if is_checkpoint(file) => 1,
                [.., "run.json" | "classifier.json"] if is_versioned(name, folder) => 1,
                _ => continue,
            };
            found.folders.insert(above(depth));
        }
        found
    }

    /// Whether relscope wrote the file `name`. A run's folder is passed over whole, with the exports that were put
    /// there. The user's files lie beside a run's only if it was saved into the input folder itself.
    pub fn contains(&self, name: &str) -> bool {
        if name.match_indices('/').any(|(slash, _)| self.folders.contains(&name[..=slash])) {
            return true;
        }
        if !self.folders.contains("") {
            return false;
        }
        match name.split_once('/') {
            Some((subfolder, _)) => !self.groups.is_empty() && ["runs", "work", "slurm"].contains(&subfolder),
            None => RUN_FILES.contains(&name) || self.groups.iter().any(|group| path::stem(name).contains(group)),
        }
    }
}

/// Whether a file is the checkpoint of an unfinished run, which has no other files yet.
fn is_checkpoint(file: &str) -> bool {
    file.starts_with("unfinished-") && file.ends_with(".safetensors")
}

/// Whether a file starts as relscope's run files and records do: with their version, and then with relscope's own
/// or with a study's row.
fn is_versioned(name: &str, folder: &InputFolder<'_>) -> bool {
    let Ok(bytes) = folder.bytes(name) else { return false };
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    start.starts_with("{\"version\":") && (start.contains("\"relscope\":") || start.contains("\"row\":"))
}

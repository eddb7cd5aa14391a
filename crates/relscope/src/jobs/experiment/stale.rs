//! Removes the tables and pictures of results that are being replaced.
//!
//! Plans share their runs, so a record may be shown by any table in the folder. A file is only removed if it has both
//! the name and the form that an experiment gives it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use relscope_experiment::{ExperimentScale, Study, written};

use super::{
    common::{plan_text, study_stem, table_stem},
    results::ResultsFolder,
};
use crate::{Context, Error};

/// What follows a row's name in the names of its pictures: a plan's map, and a study's two plots.
const PICTURES: [&str; 3] = ["", "-pca", "-confusion"];

impl ResultsFolder {
    /// The stems of the tables that show this `row` of a task's `group`. `plan` is the one that is being run.
    pub(super) fn tables_showing(&self, plan: &str, group: &str, row: &str) -> Vec<String> {
        let mut stems = Vec::new();
        for plan in self.plans_and(plan) {
            for is_whole in [true, false] {
                let stem = table_stem(&plan, group, is_whole);
                // Without its CSV there is no telling which rows a table has.
                if self.own_text(&format!("{stem}.csv")).is_none_or(|csv| written::csv_shows(&csv, row)) {
                    stems.push(stem);
                }
            }
        }
        stems
    }

    /// The stems of the studies' tables that show this `row` of a `group` at this `scale`. `plan` is the study that is
    /// being run.
    pub(super) fn studies_showing(&self, plan: &str, group: &str, row: &str, scale: ExperimentScale) -> Vec<String> {
        let mut stems = Vec::new();
        for plan in self.plans_and(plan) {
            let stem = study_stem(&plan, scale);
            let shows_row = match plan_text(&plan) {
                Ok(text) => {
                    Study::from_toml(&text).is_ok_and(|study| study.group(scale) == group && study.has_row(row))
                }
                // Without its file there is no telling which rows a study has.
                Err(_) => self.own_text(&format!("{stem}.csv")).is_some_and(|csv| written::is_study_csv(&csv)),
            };
            if shows_row {
                stems.push(stem);
            }
        }
        stems
    }

    /// Removes the tables with these `stems`, and their pictures. A note names each but `own`, which the running
    /// command goes on to write.
    pub(super) fn remove_tables(
        &self,
        stems: &[String],
        group: &str,
        own: &str,
        context: &Context,
    ) -> Result<(), Error> {
        for stem in stems {
            let markdown = self.own_text(&format!("{stem}.md"));
            self.remove_pictures(stem, group)?;
            // The Markdown goes last, because it is what leads to the others.
            for extension in ["svg", "tex", "csv", "md"] {
                self.remove_own(&format!("{stem}.{extension}"))?;
            }
            if markdown.is_some() && stem != own {
                context.note(format!(
                    "Removed the table {stem}, since a result in it is replaced. Its own command writes it again"
                ));
            }
        }
        Ok(())
    }

    /// Removes the pictures of single rows that belong to the table `stem`.
    pub(super) fn remove_pictures(&self, stem: &str, group: &str) -> Result<(), Error> {
        let mut rows = BTreeSet::new();
        for record in files_in(&self.records(group), "json") {
            let name = record.file_stem().unwrap_or_default().to_string_lossy();
            if let Some((row, _seed)) = name.rsplit_once('-') {
                rows.insert(row.to_owned());
            }
        }
        for row in rows {
            for kind in PICTURES {
                self.remove_own(&format!("{stem}-{row}{kind}.svg"))?;
            }
        }
        Ok(())
    }

    /// The file or name of each plan that has a table here, and `own`.
    fn plans_and(&self, own: &str) -> BTreeSet<String> {
        let mut plans = BTreeSet::from([own.to_owned()]);
        for path in files_in(&self.0, "md") {
            if let Some(markdown) = self.own_text(&path.file_name().unwrap_or_default().to_string_lossy()) {
                plans.extend(written::plan_of(&markdown));
            }
        }
        plans
    }

    fn remove_own(&self, name: &str) -> Result<(), Error> {
        if self.own_text(name).is_none() {
            return Ok(());
        }
        let path = self.0.join(name);
        match fs::remove_file(&path) {
            // Another worker may have removed it just now.
            Err(cause) if path.exists() => Err(Error::writing(&path)(cause)),
            _ => Ok(()),
        }
    }
}

/// The files in `folder` that have this `extension`.
pub(super) fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

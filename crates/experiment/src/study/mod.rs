//! Bassignana and Plank's study of SciERC and SemEval-2018: classifiers × training mixes × seeds.

mod record;
mod science;
mod tables;

pub use record::{StudyRecord, study_summary};
use relscope_classify::ClassifierSettings;
use relscope_config::Overrides;
pub use science::{Mix, Science, SubDomain};
use serde::Deserialize;

use crate::{
    ExperimentScale, PlanError, Variation,
    naming::Methods,
    plan::{check_known, check_names, require, seeds, version},
};

/// The rows of one table. `docs/experiments.md` describes the file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Study {
    #[serde(default = "version")]
    version: u32,
    /// What it shows.
    pub title: String,
    /// What its rows are scored on.
    #[serde(rename = "study")]
    pub question: Question,
    #[serde(default = "seeds")]
    seeds: u32,
    #[serde(default)]
    settings: toml::Table,
    #[serde(rename = "row")]
    rows: Vec<StudyRow>,
}

/// What a study's rows are scored on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Question {
    /// The relations of the five test sets.
    Relations,
    /// The relations of the dev abstracts alone, for choosing settings.
    Dev,
    /// The sub-domain of each of SciERC's test abstracts.
    SubDomains,
}

/// One system on one training mix.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StudyRow {
    /// Its name in file names. Studies share the runs of rows with one name. If that is a classifier's, the row runs it.
    pub name: String,
    /// Its name in a table.
    pub title: Option<String>,
    /// What it learns from.
    #[serde(default)]
    pub train: Mix,
    #[serde(default)]
    settings: toml::Table,
    /// A lower number of seeds for this row.
    pub seeds: Option<u32>,
    /// Whether it is only run when it is asked for by name.
    #[serde(default)]
    pub optional: bool,
    /// Whether its hidden states and confusion matrices are drawn.
    #[serde(default)]
    pub plot: bool,
    /// The published average macro-F1, from 0 to 100.
    pub paper: Option<f64>,
    /// What the reader should know of it.
    pub remark: Option<String>,
}

/// A row with the settings that it gets under a [`Variation`].
#[derive(Clone, Debug)]
pub struct StudyTrial<'a> {
    /// The row.
    pub row: &'a StudyRow,
    /// Its settings, with the number of its seeds.
    pub settings: ClassifierSettings,
    /// Whether it is to be run, and not just shown.
    pub is_wanted: bool,
}

impl Study {
    /// The name and the file of each study that comes with relscope.
    pub const BUILT_IN: &[(&str, &str)] =
        built_in!["science-mixes", "science-systems", "science-layouts", "science-domains", "science-dev"];

    /// Whether a plan's file is a study's.
    pub fn recognises(text: &str) -> bool {
        text.parse::<toml::Table>().is_ok_and(|table| table.contains_key("study"))
    }

    /// Reads a study's file.
    pub fn from_toml(text: &str) -> Result<Self, PlanError> {
        let study: Self = toml::from_str(text).map_err(|error| PlanError::Invalid(error.to_string()))?;
        require(study.version == version(), || format!("it has version {}. Update relscope", study.version))?;
        check_names("row", study.rows.iter().map(|row| row.name.as_str()).collect())?;
        Ok(study)
    }

    /// The name of the folder that holds its records. The data is small, so the medium scale is the same as the full
    /// one.
    pub fn group(&self, scale: ExperimentScale) -> String {
        let question = match self.question {
            Question::Relations => "science",
            Question::Dev => "science-dev",
            Question::SubDomains => "science-domains",
        };
        let scale = if scale == ExperimentScale::Medium { ExperimentScale::Full } else { scale };
        format!("{question}-{scale}")
    }

    /// Whether it has a row of this `name`.
    pub fn has_row(&self, name: &str) -> bool {
        self.rows.iter().any(|row| row.name == name)
    }

    /// A note on each row whose name points to another classifier than the study or the command does.
    pub fn notes(&self, variation: &Variation) -> Vec<String> {
        let shared = self.shared_settings(variation);
        self.rows.iter().filter_map(|row| Methods::classifiers().note(&row.name, &row.settings, &shared)).collect()
    }

    fn shared_settings(&self, variation: &Variation) -> Overrides {
        Overrides::from_table(&self.settings).under(&variation.settings)
    }

    /// Every row with its settings.
    pub fn trials<'a>(&'a self, variation: &Variation) -> Result<Vec<StudyTrial<'a>>, PlanError> {
        require(variation.tasks.is_empty(), || "a study has rows and no tasks. Choose no task".into())?;
        let names: Vec<_> = self.rows.iter().map(|row| row.name.as_str()).collect();
        check_known("row", &names, &variation.rows)?;
        let is_smoke = variation.scale == ExperimentScale::Smoke;
        let seeds = variation.seeds.unwrap_or(if is_smoke { 1 } else { self.seeds });
        let trial = |row: &'a StudyRow| {
            let StudyRow { name, settings, optional, .. } = row;
            let mut overrides = self.shared_settings(variation);
            let own = Methods::classifiers().of_row(name, row.title.as_deref(), settings, &overrides)?;
            if settings.contains_key("vectors") {
                overrides.unset("encoder");
            }
            let mut overrides = overrides.under(&own);
            overrides.set("seeds", &seeds.min(row.seeds.unwrap_or(u32::MAX)).to_string()).set("unknown_labels", "miss");
            let in_row = |cause| PlanError::Settings(name.clone(), cause);
            let mut settings = ClassifierSettings::resolve(&overrides).map_err(in_row)?;
            require(settings.mapping.is_none(), || "a study has its own mapping. Leave that setting out".into())?;
            if is_smoke {
                settings = settings.with(|settings| settings.epochs = 1).map_err(in_row)?;
            }
            let is_wanted = variation.rows.contains(name) || (variation.rows.is_empty() && !optional);
            Ok(StudyTrial { row, settings, is_wanted })
        };
        self.rows.iter().map(trial).collect()
    }
}

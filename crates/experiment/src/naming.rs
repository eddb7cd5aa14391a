//! What a row's name says about what it runs.
//!
//! A result is quoted under its row's name. So a row that is named for a recipe, or in a study for a classifier,
//! runs that, and a row whose name would mislead is refused.

use relscope_classify::System;
use relscope_config::{Overrides, Recipe};
use serde_json::json;

use crate::PlanError;

/// The setting that chooses a row's method, and the values that it can have.
pub(crate) struct Methods {
    key: &'static str,
    names: Vec<String>,
    default: String,
}

impl Methods {
    /// The recipes, for the rows of a plan.
    pub fn recipes() -> Self {
        let names = Recipe::ALL.iter().map(|recipe| recipe.name().to_owned()).collect();
        Self { key: "recipe", names, default: Recipe::default().name().into() }
    }

    /// The classifiers, for the rows of a study.
    pub fn classifiers() -> Self {
        let names = [System::Pooled, System::Cnn, System::Transformer].map(classifier_name).into();
        Self { key: "system", names, default: classifier_name(System::default()) }
    }

    /// The settings that a row decides: its `own`, and the method that it is named for. `shared` has the settings of
    /// the plan and the command.
    pub fn of_row(
        &self,
        name: &str,
        title: Option<&str>,
        own: &toml::Table,
        shared: &Overrides,
    ) -> Result<Overrides, PlanError> {
        let key = self.key;
        let mut settings = Overrides::from_table(own);
        // `auto` is no choice, and must not let a row fall back to the CPU when the command demands a GPU.
        if own.get("device").and_then(toml::Value::as_str) == Some("auto") {
            settings.unset("device");
        }
        match (self.named(name), own.get(key)) {
            (Some(named), None) => {
                settings.set(key, named);
            }
            (Some(named), Some(stated)) if stated.as_str() != Some(named) => {
                return Err(PlanError::Invalid(format!(
                    "the row {name:?} is named for the {key} {named}, but its settings have {key} = {stated}. \
                     Rename the row, or remove that setting"
                )));
            }
            (None, None) if self.stated(shared).is_none() => {
                let suggested = self.leading(name).or_else(|| self.named(title?));
                if let Some(suggested) = suggested.filter(|suggested| *suggested != self.default) {
                    return Err(PlanError::Invalid(format!(
                        "the row {name:?} looks like the {key} {suggested}, but has no {key}. \
                         Add {key} = {suggested:?} or {key} = {:?} to its settings",
                        self.default
                    )));
                }
            }
            _ => {}
        }
        Ok(settings)
    }

    /// A note for the user, if the row's name and the `shared` settings point to different methods.
    pub fn note(&self, name: &str, own: &toml::Table, shared: &Overrides) -> Option<String> {
        let key = self.key;
        let stated = self.stated(shared)?;
        if own.contains_key(key) {
            return None;
        }
        match (self.named(name), self.leading(name)) {
            (Some(named), _) if named != stated => {
                Some(format!("The row {name} runs the {key} {named}, which it is named for, and not {stated}"))
            }
            (None, Some(leading)) if leading != stated => {
                Some(format!("The row {name} has no {key} of its own, so it runs {stated} and not {leading}"))
            }
            _ => None,
        }
    }

    /// The name under which to list the results of a `row` that `ran` some method. If the row is named for another
    /// method, the name says so.
    pub fn label(&self, row: &str, ran: &str) -> String {
        match self.named(row) {
            Some(named) if named != ran => format!("{row} (ran {ran})"),
            _ => row.into(),
        }
    }

    /// The method that `settings` choose, if they do.
    fn stated(&self, settings: &Overrides) -> Option<String> {
        // A value that is no text is refused when the settings are resolved.
        settings.get(self.key).ok().flatten()
    }

    /// The method that `text` spells, whatever its letter case and punctuation.
    fn named(&self, text: &str) -> Option<&str> {
        let letters = |text: &str| text.to_lowercase().replace('+', "plus").replace(|c: char| !c.is_alphanumeric(), "");
        self.names.iter().map(String::as_str).find(|name| letters(name) == letters(text))
    }

    /// The method that the most words at the start of `name` spell, as `rsn-bert` does in `rsn-bert-long`.
    fn leading(&self, name: &str) -> Option<&str> {
        name.rmatch_indices('-').find_map(|(end, _)| self.named(&name[..end]))
    }
}

/// A classifier's name in settings.
pub(crate) fn classifier_name(system: System) -> String {
    json!(system).as_str().expect("a system is stored as its name").into()
}

//! The recipes. A recipe is a named set of settings, together with the method that they are for.

mod baselines;
mod capl;

use serde::{Deserialize, Serialize};

use crate::UncheckedSettings;

/// How a recipe is described in tables, and the settings that it stands for.
#[derive(Clone, Copy, Debug)]
pub struct RecipeInfo {
    /// Its name in a table.
    pub title: &'static str,
    /// What its method needs.
    pub kind: RecipeKind,
    /// Where it departs from its source. Tables print this beside its scores.
    pub substitutes: &'static str,
    /// Whether it finds a number of clusters of its own, whatever K is.
    pub counts_clusters: bool,
    /// Changes the paper's settings into the recipe's.
    configure: fn(&mut UncheckedSettings),
}

/// What a recipe's method needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecipeKind {
    /// The recipe is a set of settings for CaPL's loop.
    Capl,
    /// It is another method, which learns from known relations.
    Supervised,
    /// It is another method, which has no use for known relations.
    Unsupervised,
    /// It is an unsupervised method that needs the entities' types.
    Typed,
}

macro_rules! recipes {
    ($($(#[$attribute:meta])* $variant:ident($name:literal, $info:path)),* $(,)?) => {
        /// A named set of settings.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Recipe {
            $($(#[$attribute])* #[doc = concat!("The recipe `", $name, "`.")] #[serde(rename = $name)] $variant,)*
        }

        impl Recipe {
            /// Every recipe.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in settings.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Its description.
            pub fn info(self) -> RecipeInfo {
                match self { $(Self::$variant => $info,)* }
            }
        }
    };
}

recipes! {
    #[default] Default("default", capl::DEFAULT),
    Paper("paper", capl::PAPER),
    Frozen("frozen", capl::FROZEN),
    Best("best", capl::BEST),
    Large("large", capl::LARGE),
    Vae("vae", baselines::VAE),
    RwHac("rw-hac", baselines::RW_HAC),
    Etype("etype", baselines::ETYPE),
    EtypePlus("etype-plus", baselines::ETYPE_PLUS),
    Selfore("selfore", baselines::SELFORE),
    Rsn("rsn", baselines::RSN),
    RsnBert("rsn-bert", baselines::RSN_BERT),
    Rocore("rocore", baselines::ROCORE),
}

impl Recipe {
    /// The recipe's settings, ready to be changed and then checked.
    pub fn settings(self) -> UncheckedSettings {
        let mut settings = UncheckedSettings { recipe: self, ..UncheckedSettings::PAPER };
        (self.info().configure)(&mut settings);
        settings
    }
}

/// Starts from the encoder's own weights, and leaves out CaPL's pre-training.
fn skip_pretraining(settings: &mut UncheckedSettings) {
    settings.start = crate::Start::Hub;
    settings.training.pretrain_epochs = 0;
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `Settings::of` relies on this.
    #[test]
    fn every_recipe_is_in_range() {
        for recipe in Recipe::ALL {
            recipe.settings().check().unwrap();
        }
    }
}

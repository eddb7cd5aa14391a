//! The recipes. Each is a file here and a line below.

use serde::{Deserialize, Serialize};

use super::Settings;

/// What there is to say of a recipe.
#[derive(Clone, Copy, Debug)]
pub struct About {
    /// Its name in a table.
    pub title: &'static str,
    /// Which loop runs it.
    pub kind: Kind,
    /// Where it departs from its source. This goes beside its scores.
    pub substitutes: &'static str,
    /// Whether it finds a number of clusters of its own, whatever K is.
    pub counts_clusters: bool,
}

impl About {
    const fn new(title: &'static str, kind: Kind, substitutes: &'static str) -> Self {
        Self { title, kind, substitutes, counts_clusters: false }
    }

    const fn counting(self) -> Self {
        Self { counts_clusters: true, ..self }
    }
}

/// The sorts of recipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Settings for CaPL's loop.
    Capl,
    /// Another method, which learns from known relations.
    Supervised,
    /// Another method, which has no use for them.
    Unsupervised,
    /// The same, and it needs the entities' types.
    Typed,
}

macro_rules! recipes {
    ($($(#[$attribute:meta])* $variant:ident $name:literal $module:ident,)*) => {
        $(mod $module;)*

        /// A named set of settings.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Recipe {
            $($(#[$attribute])* #[doc = concat!("`", $name, "`")] #[serde(rename = $name)] $variant,)*
        }

        impl Recipe {
            /// Every recipe.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its name in settings.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// Its title, kind and substitutes.
            pub fn about(self) -> About {
                match self { $(Self::$variant => $module::ABOUT,)* }
            }
        }

        impl Settings {
            /// A recipe's settings.
            pub fn of(recipe: Recipe) -> Self {
                let settings = match recipe { $(Recipe::$variant => $module::settings(),)* };
                Self { recipe, ..settings }
            }
        }
    };
}

recipes! {
    #[default] Default "default" default,
    Paper "paper" paper,
    Frozen "frozen" frozen,
    Best "best" best,
    Vae "vae" vae,
    RwHac "rw-hac" rw_hac,
    Etype "etype" etype,
    EtypePlus "etype-plus" etype_plus,
    Selfore "selfore" selfore,
    Rsn "rsn" rsn,
    RsnBert "rsn-bert" rsn_bert,
    Rocore "rocore" rocore,
}

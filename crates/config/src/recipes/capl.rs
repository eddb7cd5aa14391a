//! The recipes for CaPL's loop.

use super::{RecipeInfo, RecipeKind, skip_pretraining};
use crate::{FirstCentres, Prompt};

const PROMPT: &str = "{head} is the {mask} of {tail} . {tail} is the {mask} of {head} .";

/// The paper's equations as they are written.
pub const PAPER: RecipeInfo = RecipeInfo {
    title: "CaPL",
    kind: RecipeKind::Capl,
    substitutes: "The frozen blocks have no dropout. The paper gives no epochs, λ or T",
    counts_clusters: false,
    configure: |_| {},
};

/// CaPL with whitening by the known relations, a Ward start and sharpened targets.
pub const DEFAULT: RecipeInfo = RecipeInfo {
    title: "CaPL, whitened",
    kind: RecipeKind::Capl,
    substitutes: "",
    counts_clusters: false,
    configure: |settings| {
        settings.clustering.whiten = true;
        settings.capl.alpha = 10.0;
        settings.clustering.first_centres = FirstCentres::Ward;
        settings.loss.neighbours = 10;
        settings.loss.sharpen = true;
    },
};

/// The default, read through a prompt at a higher block: the highest score on held-out known relations.
pub const BEST: RecipeInfo = RecipeInfo {
    title: "CaPL, whitened and prompted",
    kind: RecipeKind::Capl,
    substitutes: "By default it learns from at most 128 instances of each known relation",
    counts_clusters: false,
    configure: |settings| {
        (DEFAULT.configure)(settings);
        settings.model.prompt = Some(Prompt(PROMPT.into()));
        settings.model.height = 0.8;
        settings.data.known_per_relation = Some(128);
    },
};

/// The prompt of `best` on RoBERTa-large. On held-out known relations its block 14 does as well as any higher one, and
/// it gains nothing from the blanked sentence.
pub const LARGE: RecipeInfo = RecipeInfo {
    title: "CaPL, whitened and prompted, on RoBERTa-large",
    kind: RecipeKind::Capl,
    substitutes: BEST.substitutes,
    counts_clusters: false,
    configure: |settings| {
        (BEST.configure)(settings);
        settings.encoder = Some("FacebookAI/roberta-large".into());
        settings.model.height = 0.58;
    },
};

/// k-means on the untrained encoder's relation vectors.
pub const FROZEN: RecipeInfo = RecipeInfo {
    title: "Frozen encoder + k-means",
    kind: RecipeKind::Capl,
    substitutes: "",
    counts_clusters: false,
    configure: |settings| {
        skip_pretraining(settings);
        settings.training.epochs = 0;
    },
};

//! The recipes of the methods that CaPL is compared with.

use super::{RecipeInfo, RecipeKind, skip_pretraining};
use crate::Pooling;

/// Marcheggiani and Titov (2016): a discrete-state autoencoder over sparse features.
pub const VAE: RecipeInfo = RecipeInfo {
    title: "VAE",
    kind: RecipeKind::Typed,
    substitutes: "The words between the entities stand for the dependency path and the trigger. No part-of-speech \
        tags. Types come from a tagger where the data has none",
    counts_clusters: false,
    configure: |settings| {
        skip_pretraining(settings);
        settings.training.batch_size = 100;
        settings.training.learning_rate = 0.1;
        settings.training.epochs = 10;
    },
};

/// Elsahar et al. (2017): re-weighted word vectors and types, under Ward's clustering.
pub const RW_HAC: RecipeInfo = RecipeInfo {
    title: "RW-HAC",
    kind: RecipeKind::Typed,
    substitutes: "The encoder's word-piece table stands for GloVe, and the words between the entities for the \
        dependency path. No knowledge-base types. Types come from a tagger where the data has none",
    counts_clusters: false,
    configure: |settings| {
        skip_pretraining(settings);
        settings.training.epochs = 0;
    },
};

/// Tran, Le and Ananiadou (2020): one cluster for each pair of entity types.
pub const ETYPE: RecipeInfo = RecipeInfo {
    title: "EType",
    kind: RecipeKind::Typed,
    substitutes: "Types come from a tagger where the data has none",
    counts_clusters: true,
    configure: |settings| {
        skip_pretraining(settings);
        settings.training.epochs = 0;
    },
};

/// Tran, Le and Ananiadou (2020): a classifier of type pairs, trained by link prediction.
pub const ETYPE_PLUS: RecipeInfo = RecipeInfo {
    title: "EType+",
    kind: RecipeKind::Typed,
    substitutes: "Types come from a tagger where the data has none. The last epoch counts, where the authors' code \
        picks one by gold labels. The learning rate is 0.1, which gave the lowest training loss. At the \
        authors' 0.001, a pool this small stays in one cluster",
    counts_clusters: false,
    configure: |settings| {
        skip_pretraining(settings);
        settings.training.batch_size = 100;
        settings.training.learning_rate = 0.1;
        settings.training.epochs = 10;
    },
};

/// Hu et al. (2020): a whole encoder that is trained on its own clusters. An epoch is one round.
pub const SELFORE: RecipeInfo = RecipeInfo {
    title: "SelfORE",
    kind: RecipeKind::Unsupervised,
    substitutes: "Spare pieces are the markers, and the embeddings stay frozen. Adam refines the clusters. Every \
        round is run, and trains the encoder for one pass",
    counts_clusters: false,
    configure: |settings| {
        skip_pretraining(settings);
        settings.model.height = 1.0;
        settings.model.trained_blocks = 24;
        settings.model.markers = true;
        settings.training.batch_size = 64;
        settings.training.learning_rate = 2e-5;
        settings.training.epochs = 5;
        settings.clustering.restarts = 20;
    },
};

/// Wu et al. (2019): a siamese CNN with virtual adversarial training, under Louvain's clustering.
pub const RSN: RecipeInfo = RecipeInfo {
    title: "RSN",
    kind: RecipeKind::Supervised,
    substitutes: "The encoder's word-piece table, reduced to 50 dimensions, stands for GloVe. The dense layer has 230 \
        units. A step draws its pairs among 200 sentences. It takes fewer steps, at ten times the rate",
    counts_clusters: true,
    configure: |settings| {
        skip_pretraining(settings);
        settings.data.max_pieces = 120;
        settings.training.batch_size = 100;
        settings.training.dropout = 0.2;
        settings.training.learning_rate = 1e-3;
        settings.training.epochs = 50;
    },
};

/// RSN with a transformer in place of its CNN.
pub const RSN_BERT: RecipeInfo = RecipeInfo {
    title: "RSN-BERT",
    kind: RecipeKind::Supervised,
    substitutes: "No code is published, so it has CaPL's encoder with a layer of 512 on top. A step draws its pairs \
        among 200 sentences",
    counts_clusters: true,
    configure: |settings| {
        skip_pretraining(settings);
        settings.training.batch_size = 100;
        settings.training.learning_rate = 5e-5;
        settings.training.epochs = 20;
    },
};

/// Zhao et al. (2021): clusters in a relation-oriented code, learnt by a pairwise loss.
pub const ROCORE: RecipeInfo = RecipeInfo {
    title: "RoCORE",
    kind: RecipeKind::Supervised,
    substitutes: "The frozen blocks have no dropout. The last epoch counts, where the authors' code picks one by gold \
        labels",
    counts_clusters: false,
    configure: |settings| {
        skip_pretraining(settings);
        settings.model.pooling = Pooling::Max;
        settings.training.batch_size = 100;
        settings.training.epochs = 20;
    },
};

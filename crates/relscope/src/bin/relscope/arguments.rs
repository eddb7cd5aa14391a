//! The command line. Settings arrive as text, and are checked where a file's or a link's are.

use std::{fs, path::PathBuf};

use anyhow::{Context, anyhow};
use clap::{Args, Parser, Subcommand};
use relscope::run::{Overrides, Settings};

/// Finds relation types in text that nobody has labelled yet.
///
/// A FILE holds JSON Lines records or FewRel's JSON. It may also be a data set's name: demo or
/// fewrel, or one part of it: demo:known, demo:novel, fewrel:train, fewrel:val.
#[derive(Parser)]
#[command(version, name = "relscope")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as one JSON object. convert and embed always print JSON Lines.
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Sort unlabelled instances into new relations, and write a run folder.
    #[command(
        after_help = "Examples:\n  relscope discover demo --out run\n  relscope discover mine.jsonl -k 12 --out run\n  relscope discover fewrel --recipe paper --known-per-relation 70 --pool-per-relation 150 --out run"
    )]
    Discover {
        /// The instances to sort. Their labels, if any, are used for scoring only.
        file: String,
        /// Labelled instances of other relations, to learn from. demo and fewrel bring their own.
        #[arg(long, value_name = "FILE")]
        known: Option<String>,
        /// The run folder. The same command resumes an unfinished run in it.
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Replace another run in that folder, once this one has finished.
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        discovery: DiscoveryFlags,
        #[command(flatten)]
        model: ModelFlags,
        #[command(flatten)]
        training: TrainingFlags,
    },
    /// Pre-train a block on known relations, as a --start for other runs.
    Pretrain {
        /// Labelled instances.
        file: String,
        /// The weights file to write.
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// Replace that file if it exists.
        #[arg(long)]
        overwrite: bool,
        #[command(flatten)]
        model: ModelFlags,
        #[command(flatten)]
        training: TrainingFlags,
    },
    /// Print any readable file as records, one JSON object a line.
    Convert {
        /// The file to read.
        file: String,
    },
    /// Print each instance's vector under the untrained encoder: mean head, then mean tail.
    Embed {
        /// The instances.
        file: String,
        #[command(flatten)]
        model: ModelFlags,
    },
    /// Score rows that have a label and a cluster: B³, V-measure and ARI.
    Score {
        /// JSON Lines, such as a run's assignments.jsonl.
        file: PathBuf,
    },
    /// Write the playground's model and data. `cargo xtask serve` and `dist` call this.
    #[command(hide = true)]
    Site {
        /// The site's folder.
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
}

#[derive(Args)]
#[command(next_help_heading = "Discovery")]
pub struct DiscoveryFlags {
    /// How many relations to find. demo and fewrel bring their own number.
    #[arg(short = 'k', long, value_name = "N", allow_negative_numbers = true)]
    clusters: Option<String>,
    /// default, or paper for the literal equations [default: default].
    #[arg(long, value_name = "NAME")]
    recipe: Option<String>,
    /// Passes over the pool in joint training.
    #[arg(long, value_name = "N")]
    epochs: Option<String>,
    /// Use at most N pool instances of each novel relation, to scale a benchmark down.
    #[arg(long, value_name = "N")]
    pool_per_relation: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// A BERT model's hub name or folder [default: google-bert/bert-base-uncased, or the start's own].
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,
    /// The block to train and read, from 1 [default: two thirds of the way up].
    #[arg(long, value_name = "N")]
    layer: Option<String>,
    /// auto takes a real GPU if there is one; gpu also accepts a software adapter [default: auto].
    #[arg(long, value_name = "auto|gpu|cpu")]
    device: Option<String>,
    /// Seeds every random choice [default: 0].
    #[arg(long, value_name = "N")]
    seed: Option<String>,
    /// A TOML file of settings, such as a run's settings.toml. Flags override it.
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// Any setting by its name, as in --set alpha=5. May be repeated.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Training")]
pub struct TrainingFlags {
    /// The block's first weights: auto, hub, shipped, or a weights file [default: auto].
    #[arg(long)]
    start: Option<String>,
    /// Passes over the known instances.
    #[arg(long, value_name = "N")]
    pretrain_epochs: Option<String>,
    /// Adam's step size.
    #[arg(long, value_name = "RATE")]
    learning_rate: Option<String>,
    /// Use at most N instances of each known relation.
    #[arg(long, value_name = "N")]
    known_per_relation: Option<String>,
}

impl ModelFlags {
    /// The settings file, then these flags and `others`, then `--set`.
    pub fn resolve(&self, others: &[(&str, &Option<String>)]) -> anyhow::Result<Settings> {
        let mut overrides = match &self.settings {
            Some(path) => {
                let read = || anyhow::Ok(Overrides::from_toml(&fs::read_to_string(path)?)?);
                read().with_context(|| format!("cannot read the settings in {path:?}"))?
            }
            None => Overrides::default(),
        };
        let own = [("encoder", &self.encoder), ("layer", &self.layer), ("device", &self.device), ("seed", &self.seed)];
        for (key, value) in own.iter().chain(others) {
            if let Some(value) = value {
                overrides.set(key, value);
            }
        }
        for pair in &self.set {
            let (key, value) =
                pair.split_once('=').ok_or_else(|| anyhow!("--set {pair:?} has no value. Write it as KEY=VALUE"))?;
            overrides.set(key.trim(), value.trim());
        }
        Ok(overrides.resolve()?)
    }
}

impl DiscoveryFlags {
    /// Each flag beside the setting that it stands for.
    pub fn named(&self) -> Vec<(&'static str, &Option<String>)> {
        vec![
            ("recipe", &self.recipe),
            ("clusters", &self.clusters),
            ("epochs", &self.epochs),
            ("pool_per_relation", &self.pool_per_relation),
        ]
    }
}

impl TrainingFlags {
    /// Each flag beside the setting that it stands for.
    pub fn named(&self) -> Vec<(&'static str, &Option<String>)> {
        vec![
            ("start", &self.start),
            ("pretrain_epochs", &self.pretrain_epochs),
            ("learning_rate", &self.learning_rate),
            ("known_per_relation", &self.known_per_relation),
        ]
    }
}

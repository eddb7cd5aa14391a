//! Groups of flags. Settings arrive as text, and are checked where a file's or a link's are.

use std::{fs, path::PathBuf};

use anyhow::{Context, anyhow};
use clap::Args;
use relscope::{
    ENTITY_MODEL, Input, Reload,
    corpus::{Columns, Format, ReadOptions},
    run::{Correction, DeviceChoice, Overrides, Settings},
};

#[derive(Args)]
#[command(next_help_heading = "Reading FILE")]
pub struct ReadFlags {
    /// Its format, if the content misleads: table, records, text, brat, ... A wrong name lists all.
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Go on past bad rows, and list them.
    #[arg(long)]
    skip_bad: bool,
    /// Also pair the marked entities of a sentence that no relation joins.
    #[arg(long)]
    all_pairs: bool,
    /// The model that finds entities in plain text.
    #[arg(long, value_name = "NAME", default_value = ENTITY_MODEL)]
    entity_model: String,
    /// A workbook's sheet, by name or by number from 1.
    #[arg(long)]
    sheet: Option<String>,
    /// The text's encoding, such as windows-1251 or shift_jis.
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sentence. Each column is given by its header, or by its number from 1.
    #[arg(long, value_name = "COLUMN")]
    text_column: Option<String>,
    /// The head's name.
    #[arg(long, value_name = "COLUMN")]
    head_column: Option<String>,
    /// The tail's name.
    #[arg(long, value_name = "COLUMN")]
    tail_column: Option<String>,
    /// The relation.
    #[arg(long, value_name = "COLUMN")]
    label_column: Option<String>,
    /// Your own id.
    #[arg(long, value_name = "COLUMN")]
    id_column: Option<String>,
    /// The head's first character, from 0.
    #[arg(long, value_name = "COLUMN")]
    head_start_column: Option<String>,
    /// One past the head's last character.
    #[arg(long, value_name = "COLUMN")]
    head_end_column: Option<String>,
    /// The tail's first character, from 0.
    #[arg(long, value_name = "COLUMN")]
    tail_start_column: Option<String>,
    /// One past the tail's last character.
    #[arg(long, value_name = "COLUMN")]
    tail_end_column: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Model")]
pub struct ReloadFlags {
    /// Where the run's encoder is now, if it has moved.
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,
    /// Where a CNN's word vectors are now, if they have moved.
    #[arg(long, value_name = "FILE")]
    vectors: Option<String>,
    /// Where to run [default: as the run did].
    #[arg(long, value_name = "auto|gpu|cpu", value_parser = device)]
    device: Option<DeviceChoice>,
}

#[derive(Args)]
#[group(required = true)]
pub struct CorrectionFlags {
    /// Name a cluster, as in 3="born in". An empty name takes yours away.
    #[arg(long, value_name = "CLUSTER=NAME")]
    name: Vec<String>,
    /// Merge clusters into the first of them, as in 3,7.
    #[arg(long, value_name = "A,B")]
    merge: Vec<String>,
    /// Free a pinned record.
    #[arg(long, value_name = "ID")]
    unpin: Vec<String>,
    /// Pin a record to a cluster. A name that no cluster has starts a new one.
    #[arg(long, value_name = "ID=CLUSTER")]
    pin: Vec<String>,
    /// Pin each labelled record of a file, such as the answers to `ask`.
    #[arg(long, value_name = "FILE")]
    pins: Vec<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Discovery")]
pub struct DiscoveryFlags {
    /// How many relations to find [default: auto, which estimates it. demo and fewrel bring their own]
    #[arg(short = 'k', long, value_name = "N|auto", allow_negative_numbers = true)]
    clusters: Option<String>,
    /// default, paper for the literal equations, or another system, such as rocore. A wrong name lists all.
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
    /// A BERT, DistilBERT, RoBERTa or XLM-R model's hub name or folder [default: google-bert/bert-base-uncased, or the start's own].
    #[arg(long, value_name = "NAME")]
    pub encoder: Option<String>,
    /// The block to train and read, from 1 [default: two thirds of the way up, or as the recipe or system has it].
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
        Ok(self.over(self.file()?, others)?.resolve()?)
    }

    /// What the settings file says.
    pub fn file(&self) -> anyhow::Result<Overrides> {
        let Some(path) = &self.settings else { return Ok(Overrides::default()) };
        let read = || anyhow::Ok(Overrides::from_toml(&fs::read_to_string(path)?)?);
        read().with_context(|| format!("cannot read the settings in {path:?}"))
    }

    /// These flags and `others`, and then `--set`, over the file's `overrides`.
    pub fn over(&self, mut overrides: Overrides, others: &[(&str, &Option<String>)]) -> anyhow::Result<Overrides> {
        let own = [("encoder", &self.encoder), ("layer", &self.layer), ("device", &self.device), ("seed", &self.seed)];
        apply(&mut overrides, &[&own[..], others].concat(), &self.set)?;
        Ok(overrides)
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

impl ReadFlags {
    /// The file `name`, read as these flags say. Entities are found on `device`.
    pub fn input(self, name: String, device: DeviceChoice) -> Input {
        let columns = Columns {
            text: self.text_column,
            head: self.head_column,
            tail: self.tail_column,
            label: self.label_column,
            id: self.id_column,
            head_start: self.head_start_column,
            head_end: self.head_end_column,
            tail_start: self.tail_start_column,
            tail_end: self.tail_end_column,
        };
        let Self { format, sheet, encoding, skip_bad, all_pairs, entity_model, .. } = self;
        let options = ReadOptions { format, columns, sheet, encoding, skip_bad, all_pairs };
        Input { name, options, entity_model: Some(entity_model), device }
    }
}

impl From<ReloadFlags> for Reload {
    fn from(ReloadFlags { encoder, vectors, device }: ReloadFlags) -> Self {
        Self { encoder, vectors, device }
    }
}

impl CorrectionFlags {
    /// In the order of the fields, so that a name can be used by the flags after it.
    pub fn corrections(self, reading: ReadFlags, context: &relscope::Context) -> anyhow::Result<Vec<Correction>> {
        let mut all = Vec::new();
        for pair in &self.name {
            let (cluster, name) = halves("name", pair, pair.split_once('='), "CLUSTER=NAME")?;
            all.push(Correction::Name { cluster, name });
        }
        all.extend(self.merge.iter().map(|list| Correction::Merge(list.split(',').map(String::from).collect())));
        all.extend(self.unpin.into_iter().map(Correction::Unpin));
        for pair in &self.pin {
            let (id, cluster) = halves("pin", pair, pair.rsplit_once('='), "ID=CLUSTER")?;
            all.push(Correction::Pin { id, cluster });
        }
        let manner = Input { entity_model: None, ..reading.input(String::new(), DeviceChoice::Cpu) };
        for name in self.pins {
            all.push(Correction::Answers(relscope::load(Input { name, ..manner.clone() }, context)?));
        }
        Ok(all)
    }
}

/// Sets the settings that flags stand for, and then the pairs of `--set`.
pub fn apply(overrides: &mut Overrides, named: &[(&str, &Option<String>)], pairs: &[String]) -> anyhow::Result<()> {
    let mut all = Vec::from_iter(named.iter().filter_map(|(key, value)| Some((key.to_string(), (*value).clone()?))));
    for pair in pairs {
        let (key, value) = halves("set", pair, pair.split_once('='), "KEY=VALUE")?;
        all.push((key.trim().into(), value.trim().into()));
    }
    // A recipe drops some of the file's values, and must drop no flag's.
    all.sort_by_key(|(key, _)| key != "recipe");
    for (key, value) in all {
        overrides.set(&key, &value);
    }
    Ok(())
}

fn halves(flag: &str, pair: &str, split: Option<(&str, &str)>, form: &str) -> anyhow::Result<(String, String)> {
    let (left, right) = split.ok_or_else(|| anyhow!("--{flag} {pair:?} has no value. Write it as {form}"))?;
    Ok((left.into(), right.into()))
}

/// Reads the value of a `--device` that is not one of a run's settings.
pub fn device(name: &str) -> Result<DeviceChoice, String> {
    serde_json::from_value(name.into()).map_err(|_| "choose auto, gpu or cpu".into())
}

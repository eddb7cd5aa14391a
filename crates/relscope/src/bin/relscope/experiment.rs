//! `relscope experiment`: its flags, and who does the runs.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanDuration;
use relscope::{
    Context, ENTITY_MODEL,
    experiment::{Scale, Table, Variation, summary},
    jobs::Experiment,
    run::{Event, Overrides},
};
use serde_json::{Value, json};

use crate::{flags, workers};

#[derive(Args)]
pub struct ExperimentFlags {
    /// A plan's TOML file, or a built-in plan: table1, pseudo-labels, consistency, cross-domain, open-domains,
    /// map, long-tail, held-out.
    #[arg(value_name = "NAME|FILE")]
    plan: String,
    /// The folder for results and tables. Plans may share one, and then share their runs.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// smoke only shows that it runs. medium takes 70 instances of each known relation and 150 of each novel one.
    #[arg(long, value_name = "smoke|medium|full", default_value = "medium")]
    scale: Scale,
    /// How many seeds [default: the plan's, or 1 for smoke].
    #[arg(long, value_name = "N")]
    seeds: Option<u32>,
    /// Only these of the plan's tasks.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    task: Vec<String>,
    /// Only these of the plan's rows.
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    row: Vec<String>,
    /// The encoder of each row that names none [default: BERT-base, or MiniLM for smoke].
    #[arg(long, value_name = "NAME")]
    encoder: Option<String>,
    /// A setting for each row that does not have its own. May be repeated.
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// The model that gives entities their types, for the systems that need them.
    #[arg(long, value_name = "NAME", default_value = ENTITY_MODEL)]
    entity_model: String,
    /// Where to run [default: auto].
    #[arg(long, value_name = "auto|gpu|cpu")]
    device: Option<String>,
    /// Make again those runs whose results are from other settings or data.
    #[arg(long)]
    overwrite: bool,
    /// Also put each table between its marks in this Markdown page.
    #[arg(long, value_name = "FILE")]
    into: Option<PathBuf>,
    /// Only estimate the time.
    #[arg(long, group = "mode")]
    estimate: bool,
    /// Only write the tables, from the results so far.
    #[arg(long, group = "mode")]
    tables: bool,
    /// Make one run at a time on each of these GPUs, numbered from 0.
    #[arg(long, value_name = "N,...", value_delimiter = ',', group = "mode", conflicts_with = "device")]
    gpus: Vec<usize>,
    /// Submit the runs to Slurm as a job array, and a job that then writes the tables.
    #[arg(long, group = "mode")]
    slurm: bool,
    /// An option for the array's sbatch, as in --sbatch=--gres=gpu:1. May be repeated.
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    /// Only make these runs, by number, and write no tables. This is what a worker is told.
    #[arg(long, value_delimiter = ',', group = "mode", hide = true)]
    run: Vec<usize>,
}

impl ExperimentFlags {
    pub fn run(&self, context: &Context) -> Result<Option<(String, Value)>> {
        let mut experiment = Experiment::open(&self.plan, self.variation()?, &self.out)?;
        (experiment.overwrite, experiment.entity_model) = (self.overwrite, self.entity_model.clone());
        if !self.run.is_empty() {
            return Ok(experiment.run(&self.run, context).map(|()| None)?);
        }
        let pending = if self.tables { Vec::new() } else { experiment.pending(context)? };
        let mut worked = Ok(());
        if !pending.is_empty() || self.estimate {
            let time = experiment.estimate(&pending, context)?;
            let text = format!(
                "The {} runs that are left take roughly {}, one after another on this machine and with nothing in the cache",
                pending.len(),
                HumanDuration(time)
            );
            if self.estimate {
                return Ok(Some((text, json!({"runs": pending.len(), "seconds": time.as_secs_f64()}))));
            }
            context.monitor.event(&Event::Note(text));
            if self.slurm {
                return workers::submit(
                    &self.for_workers(workers::keep_plan(&self.plan, &self.out)?),
                    &pending,
                    &self.sbatch,
                    &self.out,
                )
                .map(Some);
            }
            worked = match self.gpus.as_slice() {
                [] => experiment.run(&pending, context).map_err(Into::into),
                gpus => workers::on_gpus(&self.for_workers(self.plan.clone()), &pending, gpus, context),
            };
        }
        // Whatever has finished is written up, even if a later run failed.
        let tables = experiment.tables(&shlex::try_join(self.command().iter().map(String::as_str))?);
        let tables = worked.and(tables.map_err(Into::into))?;
        self.into.iter().try_for_each(|page| experiment.insert(&tables, page))?;
        let text = Vec::from_iter(tables.iter().map(Table::markdown)).join("\n");
        let results = tables.iter().map(|table| (table.group.clone(), summary(table.records())));
        Ok(Some((format!("{text}\nThe tables and plots are in {}", self.out.display()), Value::from_iter(results))))
    }

    fn variation(&self) -> Result<Variation> {
        let mut settings = Overrides::default();
        flags::apply(&mut settings, &[("encoder", &self.encoder), ("device", &self.device)], &self.set)?;
        Ok(Variation {
            scale: self.scale,
            settings,
            seeds: self.seeds,
            tasks: self.task.clone(),
            rows: self.row.clone(),
        })
    }

    /// The command, with only the flags that decide its results.
    fn command(&self) -> Vec<String> {
        let list = |names: &[String]| Some(names.join(",")).filter(|list| !list.is_empty());
        let flags = [
            ("--scale", Some(self.scale.to_string())),
            ("--seeds", self.seeds.map(|seeds| seeds.to_string())),
            ("--task", list(&self.task)),
            ("--row", list(&self.row)),
            ("--encoder", self.encoder.clone()),
            ("--entity-model", Some(self.entity_model.clone()).filter(|name| name != ENTITY_MODEL)),
        ];
        let sets = self.set.iter().map(|pair| ("--set", Some(pair.clone())));
        let flags = flags.into_iter().chain(sets).chain([("--out", Some(self.out.to_string_lossy().into()))]);
        let words = flags.filter_map(|(flag, value)| Some([flag.into(), value?])).flatten();
        ["relscope", "experiment", &self.plan].map(String::from).into_iter().chain(words).collect()
    }

    /// The arguments that other processes get, who find the `plan` under that name.
    fn for_workers(&self, plan: String) -> Vec<String> {
        let mut arguments = [vec!["experiment".into(), plan], self.command().split_off(3)].concat();
        arguments.extend(self.overwrite.then(|| "--overwrite".into()));
        arguments.extend(self.device.iter().map(|device| format!("--device={device}")));
        arguments.extend(self.into.iter().map(|page| format!("--into={}", page.display())));
        arguments
    }
}

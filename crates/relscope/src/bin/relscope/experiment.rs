//! `relscope experiment`: its flags, and who does the runs.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use indicatif::HumanDuration;
use relscope::{
    Context, ENTITY_MODEL,
    experiment::{ExperimentScale, Variation, built_in_names, slurm},
    jobs::{Experiment, Published, StudyJob},
    run::Event,
};
use relscope_config::{DeviceChoice, Overrides};
use serde_json::{Value, json};

use crate::{flags, workers};

#[derive(Args)]
pub struct ExperimentFlags {
    #[arg(value_name = "NAME|FILE", help = format!("A plan's TOML file, or a built-in plan: {}", built_in_names()))]
    plan: String,
    /// The folder for results and tables. Plans may share one, and then share their runs.
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// smoke only shows that it runs. medium takes 70 instances of each known relation and 150 of each novel one.
    #[arg(long, value_name = "smoke|medium|full", default_value = "medium")]
    scale: ExperimentScale,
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
    /// Where to run [default: auto, or gpu if --sbatch asks for one].
    #[arg(long, value_name = "auto|gpu|cpu")]
    device: Option<String>,
    /// Make again those runs whose results are from other settings or data, and remove the tables that showed them.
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
    /// Make one run at a time on each of these GPUs, numbered from 0 among those that the job was given.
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

enum Job {
    Plan(Experiment),
    Study(StudyJob),
}

impl ExperimentFlags {
    pub fn run(&self, context: &Context) -> Result<Option<(String, Value)>> {
        let job = self.job()?;
        let run = |numbers: &[usize]| match &job {
            Job::Plan(plan) => plan.run(numbers, context),
            Job::Study(study) => study.run(numbers, context),
        };
        if !self.run.is_empty() {
            return Ok(run(&self.run).map(|()| None)?);
        }
        let pending = match &job {
            _ if self.tables => Vec::new(),
            Job::Plan(plan) => plan.pending(context)?,
            Job::Study(study) => study.pending(context)?,
        };
        let mut worked = Ok(());
        if !pending.is_empty() || self.estimate {
            let (count, machine) = (pending.len(), "one after another on this machine and with nothing in the cache");
            let time = if let Job::Plan(plan) = &job { Some(plan.estimate(&pending, context)?) } else { None };
            let text = match time {
                Some(time) => format!("The {count} runs that are left take roughly {}, {machine}", HumanDuration(time)),
                None => format!("Rows that are left to run: {count}. A study's time is not estimated"),
            };
            if self.estimate {
                return Ok(Some((text, json!({"runs": count, "seconds": time.map(|time| time.as_secs_f64())}))));
            }
            context.monitor.event(&Event::Note(text));
            if self.slurm {
                return self.submit(&pending, context).map(Some);
            }
            worked = match self.gpus.as_slice() {
                [] => run(&pending).map_err(Into::into),
                gpus => workers::on_gpus(&self.for_workers(self.plan.clone()), &pending, gpus, context),
            };
        }
        // Whatever has finished is written up, even if a later run failed.
        let command = shlex::try_join(self.command().iter().map(String::as_str))?;
        let tables = match &job {
            Job::Plan(plan) => plan.tables(&command),
            Job::Study(study) => study.tables(&command, context).map(|(table, results)| (vec![table], results)),
        };
        let (tables, results) = worked.and(tables.map_err(Into::into))?;
        self.into.iter().try_for_each(|page| Published::insert(&tables, page))?;
        let text = Vec::from_iter(tables.into_iter().map(|table| table.markdown)).join("\n");
        Ok(Some((format!("{text}\nThe tables and plots are in {}", self.out.display()), results)))
    }

    /// Hands the `pending` runs to Slurm.
    fn submit(&self, pending: &[usize], context: &Context) -> Result<(String, Value)> {
        let options = slurm::SbatchOptions::new(&self.sbatch);
        let mut device = self.device.as_deref();
        if options.ask_for_gpu() {
            if self.variation()?.settings.get("device")? == Some(DeviceChoice::Cpu) {
                let note = "These jobs ask Slurm for a GPU, but the device is set to cpu, so they will leave it idle";
                context.monitor.event(&Event::Note(note.into()));
            } else {
                device = Some("gpu");
            }
        }
        let arguments = self.for_workers(workers::keep_plan(&self.plan, &self.out)?);
        workers::submit(&arguments, device, pending, &options, &self.out)
    }

    fn job(&self) -> Result<Job> {
        Ok(if StudyJob::is_named(&self.plan) {
            let mut study = StudyJob::open(&self.plan, self.variation()?, &self.out)?;
            study.overwrite = self.overwrite;
            Job::Study(study)
        } else {
            let mut plan = Experiment::open(&self.plan, self.variation()?, &self.out)?;
            (plan.overwrite, plan.entity_model) = (self.overwrite, self.entity_model.clone());
            Job::Plan(plan)
        })
    }

    fn variation(&self) -> Result<Variation> {
        let mut settings = Overrides::default();
        flags::apply(&mut settings, &[("encoder", &self.encoder), ("device", &self.device)], &self.set)?;
        // `--set device=auto` must not let a run fall back to the CPU when a GPU was demanded.
        if self.device.as_deref() == Some("gpu") && settings.get("device")? == Some(DeviceChoice::Auto) {
            settings.set("device", "gpu");
        }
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

    /// The arguments that other processes get, but for the device. They find the `plan` under that name.
    fn for_workers(&self, plan: String) -> Vec<String> {
        let mut arguments = [vec!["experiment".into(), plan], self.command().split_off(3)].concat();
        arguments.extend(self.overwrite.then(|| "--overwrite".into()));
        arguments.extend(self.into.iter().map(|page| format!("--into={}", page.display())));
        arguments
    }
}

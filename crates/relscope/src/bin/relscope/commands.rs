//! From each command to its job.

use std::{io::Write, path::PathBuf, sync::Arc};

use relscope::{
    Context, Input, Reload, StoredClassifier, StoredRun,
    corpus::ReadOptions,
    jobs::{self, Discover, Refine},
};
use relscope_config::DeviceChoice;
use serde_json::{Value, json};

use crate::{arguments::Command, progress::Terminal, summary};

/// Runs a command. It either writes records to `out`, or returns its result as text and as JSON.
pub fn run(command: Command, out: &mut dyn Write, terminal: &Arc<Terminal>) -> anyhow::Result<Option<(String, Value)>> {
    let mut context = Context::from_environment();
    context.monitor = terminal.clone();
    context.protected.extend(settings_file(&command));
    let context = &context;
    Ok(match command {
        Command::Discover { file, known, out, overwrite, discovery, model, training, reading } => {
            let settings = model.resolve(&[training.named(), discovery.named()].concat())?;
            let input = reading.input(file, settings.device);
            let options = ReadOptions { skip_bad: input.options.skip_bad, ..ReadOptions::default() };
            let known = known.map(|name| Input { options, entity_model: None, ..name.into() });
            terminal.stop_on_ctrl_c()?;
            Some(summary::run(&jobs::discover(Discover { input, known, settings, out: &out, overwrite }, context)?))
        }
        Command::Report { dir, out } => {
            let path = match StoredClassifier::is_at(&dir) {
                true => jobs::report_classifier(&StoredClassifier::open(dir)?, out.as_deref())?,
                false => jobs::report(&StoredRun::open(dir)?, out.as_deref())?,
            };
            Some((format!("The report is in {}", path.display()), json!({"out": path.to_string_lossy()})))
        }
        Command::Export { dir, layout } => {
            jobs::export(&StoredRun::open(dir)?.assigned(), layout, out, context).map(|()| None)?
        }
        Command::Classify(flags) => {
            terminal.stop_on_ctrl_c()?;
            Some(flags.run(context)?)
        }
        Command::Audit(flags) => Some(flags.run(context)?),
        Command::Predict { dir, file, layout, model, reading } if StoredClassifier::is_at(&dir) => {
            let (run, reload) = (StoredClassifier::open(dir)?, Reload::from(model));
            let input = reading.input(file, reload.device.unwrap_or(run.run().header.settings.device));
            let skip_bad = input.options.skip_bad;
            let rows = jobs::predict_labels(&run, relscope::load(input, context)?, &reload, skip_bad, context)?;
            jobs::export(&rows, layout, out, context).map(|()| None)?
        }
        Command::Predict { dir, file, layout, model, reading } => {
            let (run, reload) = (StoredRun::open(dir)?, Reload::from(model));
            let device = reload.device.unwrap_or(run.outcome().run().header.settings.device);
            let input = reading.input(file, device);
            let skip_bad = input.options.skip_bad;
            let rows = jobs::predict_usable(&run, relscope::load(input, context)?, &reload, skip_bad, context)?;
            jobs::export(&rows, layout, out, context).map(|()| None)?
        }
        Command::Ask { dir, count, layout } => {
            jobs::export(&StoredRun::open(dir)?.questions(count, context), layout, out, context).map(|()| None)?
        }
        Command::Correct { dir, corrections, reading } => {
            let mut run = StoredRun::open(dir)?;
            run.correct(&corrections.corrections(reading, context)?, context)?;
            Some(summary::run(&run))
        }
        Command::Refine { dir, epochs, out, overwrite, model } => {
            terminal.stop_on_ctrl_c()?;
            let job = Refine { epochs, out: out.as_deref(), overwrite, model: model.into() };
            Some(summary::run(&jobs::refine(&StoredRun::open(dir)?, job, context)?))
        }
        Command::Inspect { file, reading } => {
            let inspection = jobs::inspect(&reading.input(file, DeviceChoice::Auto), context)?;
            Some((summary::inspection(&inspection), json!(inspection)))
        }
        Command::Convert { file, device, reading } => {
            jobs::convert(&reading.input(file, device), out, context).map(|()| None)?
        }
        Command::Datasets => {
            let catalogue = jobs::datasets(context);
            Some((summary::catalogue(&catalogue), json!(catalogue)))
        }
        Command::Pretrain { file, out, overwrite, model, training, reading } => {
            let settings = model.resolve(&training.named())?;
            terminal.stop_on_ctrl_c()?;
            let instances = jobs::pretrain(&reading.input(file, settings.device), settings, &out, overwrite, context)?;
            let text = format!("Pre-trained on {instances} instances. Use it with --start {}", out.display());
            Some((text, json!({"out": out.to_string_lossy(), "instances": instances})))
        }
        Command::Calibrate { file, model, training, reading } => {
            let settings = model.resolve(&training.named())?;
            terminal.stop_on_ctrl_c()?;
            let calibrated = jobs::calibrate(&reading.input(file, settings.device), settings, context)?;
            Some((summary::calibration(&calibrated), json!(calibrated)))
        }
        Command::Embed { file, model, reading } => {
            let settings = model.resolve(&[])?;
            jobs::embed(&reading.input(file, settings.device), settings, out, context).map(|()| None)?
        }
        Command::Score { file } => {
            let scores = jobs::score(&file, context)?;
            Some((summary::scores(scores.named()), json!(scores)))
        }
        Command::Experiment(flags) => {
            terminal.stop_on_ctrl_c()?;
            flags.run(context)?
        }
        Command::Compare(flags) => Some(flags.run(context)?),
        Command::Doctor(flags) => flags.run(out, context).map(|()| None)?,
        Command::Completions { shell } => {
            // It panics if it cannot write, as under `| head`.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut crate::examples::command(), "relscope", &mut script);
            out.write_all(&script).map(|()| None).map_err(relscope::Error::Output)?
        }
        Command::Site { out, small, demo_only, compare } => {
            let manifest = jobs::site(&out, &jobs::SiteOptions { small, demo_only, compare }, context)?;
            let names: Vec<&str> = manifest.samples.iter().map(|sample| sample.name.as_str()).collect();
            Some((format!("The site offers: {}", names.join(", ")), json!(manifest)))
        }
    })
}

/// The `--settings` of a command that writes files.
fn settings_file(command: &Command) -> Option<PathBuf> {
    match command {
        Command::Discover { model, .. } | Command::Pretrain { model, .. } => model.settings.clone(),
        Command::Classify(flags) => flags.model.settings.clone(),
        _ => None,
    }
}

//! The `relscope` command. Results go to standard output, progress and notes to standard error.

mod arguments;
mod progress;
mod summary;

use std::{
    io::{self, BufWriter, ErrorKind, Write},
    process::ExitCode,
    sync::Arc,
};

use arguments::{Arguments, Command};
use clap::Parser;
use progress::Terminal;
use relscope::{
    Context, Error,
    jobs::{self, Discover},
};
use serde_json::json;

/// Each step frees and takes many large buffers. The system's allocator hands them back to the
/// kernel in between, and then faults every page in again.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// What shells report for a process that Ctrl-C ended.
const INTERRUPTED: u8 = 130;

fn main() -> ExitCode {
    quieten_mesa();
    let arguments = Arguments::parse();
    let terminal = Arc::new(Terminal::default());
    let outcome = run(arguments, &terminal);
    terminal.clear();
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    match error.downcast_ref::<Error>() {
        // The reader has all that it wanted, as with `| head`.
        Some(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Some(error) if error.is_stop() => {
            eprintln!("Stopped. The same command reuses the encoded sentences, and discover its finished epochs.");
            ExitCode::from(INTERRUPTED)
        }
        _ => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Without a desktop, Mesa's Vulkan layer for choosing a display's GPU prints errors that are
/// not ours and mean nothing.
#[allow(unsafe_code)]
fn quieten_mesa() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: this is the first thing that the process does, so it has no other thread.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn run(Arguments { command, json }: Arguments, terminal: &Arc<Terminal>) -> anyhow::Result<()> {
    let mut context = Context::from_environment();
    context.monitor = terminal.clone();
    let mut out = BufWriter::new(io::stdout());
    let result = match command {
        Command::Discover { file, known, out, overwrite, discovery, model, training } => {
            let settings = model.resolve(&[training.named(), discovery.named()].concat())?;
            terminal.stop_on_ctrl_c()?;
            let finished = jobs::discover(
                Discover { input: &file, known: known.as_deref(), settings, out: &out, overwrite },
                &context,
            )?;
            Some((summary::run_text(&finished, &out), summary::run_json(&finished, &out)))
        }
        Command::Pretrain { file, out, overwrite, model, training } => {
            let settings = model.resolve(&training.named())?;
            terminal.stop_on_ctrl_c()?;
            let instances = jobs::pretrain(&file, settings, &out, overwrite, &context)?;
            let text = format!("Pre-trained on {instances} instances. Use it with --start {}", out.display());
            Some((text, json!({"out": out.to_string_lossy(), "instances": instances})))
        }
        Command::Convert { file } => jobs::convert(&file, &mut out, &context).map(|()| None)?,
        Command::Embed { file, model } => jobs::embed(&file, model.resolve(&[])?, &mut out, &context).map(|()| None)?,
        Command::Score { file } => {
            let scores = jobs::score(&file, &context)?;
            Some((summary::scores_text(&scores), json!(scores)))
        }
        Command::Site { out } => {
            let manifest = jobs::site(&out, &context)?;
            let names: Vec<&str> = manifest.samples.iter().map(|sample| sample.name.as_str()).collect();
            Some((format!("The site offers: {}", names.join(", ")), json!(manifest)))
        }
    };
    terminal.clear();
    if let Some((text, object)) = result {
        writeln!(out, "{}", if json { object.to_string() } else { text }).map_err(Error::Output)?;
    }
    Ok(out.flush().map_err(Error::Output)?)
}

//! `cargo xtask`: sets up what is missing, and then serves, builds, checks or measures relscope.
//!
//! Tools go into `tools` inside cargo's target folder. Only rustup's parts go into the toolchain, and the browser
//! tests' packages beside those tests.

mod bench;
mod checks;
mod files;
mod serve;
mod setup;
mod shell;
mod site;

use std::{path::PathBuf, process::ExitCode};

use anyhow::Result;
use clap::Parser;
use shell::Shell;
use site::{Purpose, Site};

/// Sets up what is missing, and then serves, builds, checks or measures relscope.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Serve the playground on this machine, and rebuild it when its source changes.
    Serve {
        /// The port to listen on.
        #[arg(long, default_value_t = 8080)]
        port: u16,
        /// Leave out BERT-base and the entity finder, which are large downloads.
        #[arg(long)]
        small: bool,
    },
    /// Build the optimised static site in dist/.
    Dist {
        /// Leave out BERT-base and the entity finder, which are most of its size.
        #[arg(long)]
        small: bool,
    },
    /// Run every check, or only those that are named.
    Test {
        #[arg(value_enum)]
        only: Vec<checks::Check>,
    },
    /// Measure speed, size and memory beside PyTorch and transformers.js.
    Bench(bench::BenchOptions),
    /// Record the demo corpus's runs again, and write them to www/demo.
    Record {
        /// Take the runs from this folder, which `relscope site --small --demo-only` has written.
        #[arg(long, value_name = "DIR")]
        from: Option<PathBuf>,
    },
    /// Build the site in Trunk's staging folder. The hook in Trunk.toml calls this.
    #[command(hide = true)]
    TrunkHook,
}

fn main() -> ExitCode {
    match perform(Task::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn perform(task: Task) -> Result<()> {
    let mut shell = Shell::new()?;
    setup::rust(&mut shell)?;
    match task {
        Task::Serve { port, small } => serve::run(&shell, port, small),
        Task::Dist { small } => Site::new(&shell, shell.root.join("dist"), Purpose::Publishing).build(small),
        Task::Test { only } => checks::run(&mut shell, &only),
        Task::Bench(options) => bench::run(&mut shell, options),
        Task::Record { from } => site::record_demo(&shell, from),
        Task::TrunkHook => site::build_for_trunk(&shell),
    }
}

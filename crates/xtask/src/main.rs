//! `cargo xtask`: sets up what is missing, and then serves, builds, checks or measures relscope.
//!
//! Tools go into `tools` inside cargo's target folder. Only rustup's parts go into the toolchain, and the browser
//! tests' packages beside those tests.

mod bench;
mod checks;
mod setup;
mod shell;
mod site;

use std::process::ExitCode;

use clap::Parser;
use shell::Shell;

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
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = Shell::new().and_then(|mut shell| {
        setup::rust(&mut shell)?;
        match task {
            Task::Serve { port, small } => site::serve(&mut shell, port, small),
            Task::Dist { small } => site::optimised(&mut shell, "dist".as_ref(), small),
            Task::Bench(options) => bench::run(&mut shell, options),
            Task::Test { only } => checks::run(&mut shell, &only),
        }
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

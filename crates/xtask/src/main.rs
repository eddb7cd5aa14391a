//! `cargo xtask`: sets up what is missing, and then serves, builds or checks relscope.
//!
//! Whatever it installs goes into `tools` inside cargo's target folder.

mod checks;
mod setup;
mod shell;
mod site;

use std::process::ExitCode;

use clap::Parser;
use shell::Shell;

/// Sets up what is missing, and then serves, builds or checks relscope.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Serve the playground on this machine, and rebuild it when its source changes.
    Serve {
        /// The port to listen on.
        #[arg(long, default_value_t = 8080)]
        port: u16,
    },
    /// Build the optimised static site in dist/.
    Dist,
    /// Run every check, or only those that are named.
    Test {
        #[arg(value_enum)]
        only: Vec<checks::Check>,
    },
}

fn main() -> ExitCode {
    let task = Task::parse();
    let outcome = Shell::new().and_then(|mut shell| {
        setup::rust(&mut shell)?;
        match task {
            Task::Serve { port } => site::serve(&mut shell, port),
            Task::Dist => site::dist(&mut shell),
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

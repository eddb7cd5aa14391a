//! `cargo xtask serve`: listens at once, and builds the site behind the page, stage by stage.
//!
//! The stages come in the order in which a visitor needs them. When a source file changes, the stage in progress is
//! cancelled and the stages begin again, so that a change to the page never waits for a worker.

mod progress;
mod server;
mod watch;

use std::{
    sync::atomic::Ordering,
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use progress::{Progress, Stage};
use tiny_http::Server;

use crate::{
    shell::Shell,
    site::{Program, Purpose, Site},
};

/// Serves the playground on loopback until the process is ended.
pub fn run(shell: &Shell, port: u16, small: bool) -> Result<()> {
    let server = Server::http(("127.0.0.1", port))
        .map_err(|cause| anyhow!("cannot listen on port {port} ({cause}). Choose another with --port"))?;
    let site = Site::new(shell, shell.target.join("serve"), Purpose::Developing);
    site.add_static_files()?;
    let progress = Progress::default();
    let address = format!("http://{}/", server.server_addr());
    eprintln!("The playground is at {address}. The page there says what is still being built.");

    thread::scope(|scope| {
        scope.spawn(|| server::answer_requests(&server, &site.folder, &progress));
        scope.spawn(|| watch::for_changes(&shell.root, &site.cancelled));
        loop {
            build_pending(&site, &progress, small, &address);
            while !site.cancelled.swap(false, Ordering::Relaxed) {
                thread::sleep(Duration::from_millis(100));
            }
            eprintln!("==> A source file has changed");
            progress.begin_again();
        }
    })
}

/// Builds one stage after another, until all are done, one fails, or a source file changes.
fn build_pending(site: &Site<'_>, progress: &Progress, small: bool, address: &str) {
    while let Some(stage) = progress.next_stage() {
        let start = Instant::now();
        let outcome = build(site, stage, small);
        if site.cancelled.load(Ordering::Relaxed) {
            return;
        }
        if let Err(error) = outcome {
            eprintln!("error: {error:#}");
            progress.fail(format!("{error:#}"));
            return;
        }
        progress.finish(stage);
        eprintln!("==> Built {} in {} s. See {address}", stage.title(), start.elapsed().as_secs());
    }
}

fn build(site: &Site<'_>, stage: Stage, small: bool) -> Result<()> {
    match stage {
        Stage::Program(Program::Page) => {
            site.add_demo_recordings()?;
            site.add_program(Program::Page)?;
            site.add_static_files()
        }
        Stage::Program(worker) => site.add_program(worker),
        Stage::DefaultModel => site.add_default_model(),
        Stage::AllAssets => site.add_all_assets(small),
    }
}

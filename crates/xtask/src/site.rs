//! Builds and serves the playground.

use std::{net::TcpListener, path::Path};

use anyhow::{Context, Result};

use crate::{
    setup,
    shell::{Shell, run},
};

pub fn serve(shell: &mut Shell, port: u16, small: bool) -> Result<()> {
    // Found out now, and not after the build.
    drop(
        TcpListener::bind(("127.0.0.1", port))
            .with_context(|| format!("cannot listen on port {port}. Choose another with --port"))?,
    );
    prepare(shell, "", small)?;
    eprintln!("Once it is built, the playground is at http://127.0.0.1:{port}/");
    run(shell
        .command(&format!("trunk serve --offline --public-url / --port {port} --dist"))
        .arg(shell.target.join("serve")))
}

/// Builds the site into `out` as it is published.
pub fn optimised(shell: &mut Shell, out: &Path, small: bool) -> Result<()> {
    prepare(shell, "--release", small)?;
    run(shell.command("trunk build --offline --release --dist").arg(out))
}

/// Builds the site into `out` with the tests' profile.
pub fn build(shell: &mut Shell, out: &Path) -> Result<()> {
    prepare(shell, "", false)?;
    run(shell.command("trunk build --offline --dist").arg(out))
}

/// Gets the tools and the crates, and has the command line write the models, the data and the recordings.
fn prepare(shell: &mut Shell, profile: &str, small: bool) -> Result<()> {
    setup::bundler(shell)?;
    // Trunk runs offline so that it downloads no tools of its own, and so it cannot fetch crates.
    run(&mut shell.command("cargo fetch --locked"))?;
    let size = if small { "--small" } else { "" };
    // Without --package, cargo resolves features for the whole workspace. That lets it
    // reuse the build of Burn that the tests have.
    run(&mut shell.command(&format!("cargo run --locked {profile} --bin relscope -- site --out www {size}")))
}

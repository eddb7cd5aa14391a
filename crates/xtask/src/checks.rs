//! Every check, from the cheapest to the dearest.

use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;

use crate::{
    setup::{self, WASM},
    shell::{self, Shell},
    site,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Check {
    /// rustfmt.
    Format,
    /// ruff and mypy.
    Python,
    /// That every crate can be packaged.
    Package,
    /// clippy with warnings denied, on both targets.
    Clippy,
    /// rustdoc with warnings denied.
    Docs,
    /// The unit tests and the command line's tests.
    Rust,
    /// The site's build, and its tests in Chromium.
    Browser,
}

/// Runs the checks in `only`, or all if it is empty.
pub fn run(shell: &mut Shell, only: &[Check]) -> Result<()> {
    let chosen = if only.is_empty() { Check::value_variants() } else { only };
    // A missing browser should be told of now, and not after the builds.
    let chromium = chosen.contains(&Check::Browser).then(|| setup::browser(shell)).transpose()?;
    setup::linters(shell)?;
    for check in chosen {
        let start = Instant::now();
        match check {
            Check::Format => shell::run(&mut shell.command("cargo fmt --all --check"))?,
            Check::Python => {
                setup::python_linters(shell)?;
                for folder in ["tests/reference", "bench"] {
                    for line in ["ruff format --check .", "ruff check .", "mypy ."] {
                        shell::run(shell.command(line).current_dir(shell.root.join(folder)))?;
                    }
                }
            }
            // Verifying would build Burn several times over.
            Check::Package => {
                shell::run(&mut shell.command("cargo package --locked --workspace --allow-dirty --no-verify --quiet"))?
            }
            Check::Clippy => {
                for scope in [
                    String::new(),
                    format!("--exclude relscope --exclude relscope-bench --exclude xtask --target {WASM}"),
                ] {
                    shell::run(
                        &mut shell.command(&format!(
                            "cargo clippy --locked --workspace --all-targets {scope} -- -D warnings"
                        )),
                    )?;
                }
            }
            Check::Docs => shell::run(
                shell.command("cargo doc --locked --workspace --no-deps").env("RUSTDOCFLAGS", "-D warnings"),
            )?,
            Check::Rust => shell::run(&mut shell.command("cargo test --locked --workspace --no-fail-fast"))?,
            Check::Browser => {
                let site = shell.target.join("site");
                site::build(shell, &site)?;
                let mut tests = shell.command("npm test");
                tests
                    .current_dir(shell.root.join("tests/browser"))
                    .envs(chromium.iter().map(|path| ("CHROMIUM", path)));
                shell::run(
                    tests.env("RELSCOPE_SITE", &site).env("RELSCOPE_BINARY", shell.target.join("debug/relscope")),
                )?;
            }
        }
        eprintln!("==> {check:?} passed in {} s", start.elapsed().as_secs());
    }
    Ok(())
}

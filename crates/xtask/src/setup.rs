//! Finds each tool, or installs it. Every failure names its remedy.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};

use crate::shell::{Shell, run};

pub const WASM: &str = "wasm32-unknown-unknown";
/// The compiler and the wasm library must match exactly. conda-forge has no such pair for 1.95.
const CONDA_RUST: &str = "rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0";
const TRUNK_VERSION: &str = "0.21.14";
const RUFF_VERSION: &str = "0.17.8";
const MYPY_VERSION: &str = "2.5.0";
const MIN_NODE: u32 = 20;
const PIP_INSTALL: &str = "pip install --quiet --disable-pip-version-check";
const NEEDS_VENV: &str = "install Python 3 with venv (Debian: `apt-get install python3-venv`)";
const CONDA_CLIENTS: [&str; 3] = ["micromamba", "mamba", "conda"];

/// A Rust toolchain with the wasm target. One serves both targets, or macros would compile twice.
pub fn rust(shell: &mut Shell) -> Result<()> {
    let has_wasm = |shell: &Shell| {
        shell
            .output(&format!("rustc --print target-libdir --target {WASM}"))
            .is_some_and(|folder| Path::new(&folder).is_dir())
    };
    if reuse(shell, "rust") || has_wasm(shell) {
        return Ok(());
    }
    eprintln!("==> rustup target add {WASM}");
    if shell.output(&format!("rustup target add {WASM}")).is_some() && has_wasm(shell) {
        return Ok(());
    }
    eprintln!("rustup cannot add it, so a toolchain comes from conda-forge");
    conda(shell, "rust", CONDA_RUST).with_context(|| {
        format!("Rust's wasm target is missing. Get `rustup target add {WASM}` to work, or install micromamba")
    })
}

/// rustfmt and clippy.
pub fn linters(shell: &Shell) -> Result<()> {
    if shell.output("cargo fmt --version").and(shell.output("cargo clippy --version")).is_none() {
        run(&mut shell.command("rustup component add rustfmt clippy"))
            .context("rustfmt or clippy is missing. Install both for your Rust")?;
    }
    Ok(())
}

/// Trunk, and the wasm-bindgen command of exactly the version of the crate.
pub fn bundler(shell: &mut Shell) -> Result<()> {
    let name = format!("trunk-{TRUNK_VERSION}");
    if !reuse(shell, &name)
        && shell.output("trunk --version").is_none()
        && conda(shell, &name, &format!("trunk={TRUNK_VERSION}")).is_err()
    {
        cargo_install(shell, &name, &format!("trunk --version {TRUNK_VERSION}"))
            .context("Trunk is missing. Install it and put it on PATH")?;
    }

    let lock = fs::read_to_string(shell.root.join("Cargo.lock")).context("cannot read Cargo.lock")?;
    let entry = lock.lines().skip_while(|line| *line != r#"name = "wasm-bindgen""#).nth(1);
    let version = entry.and_then(|line| line.split('"').nth(1)).context("Cargo.lock has no wasm-bindgen")?;
    let name = format!("wasm-bindgen-{version}");
    if !reuse(shell, &name) && shell.output("wasm-bindgen --version") != Some(format!("wasm-bindgen {version}")) {
        cargo_install(shell, &name, &format!("wasm-bindgen-cli --version {version} --bin wasm-bindgen"))
            .with_context(|| format!("wasm-bindgen {version} is missing. Install that version and put it on PATH"))?;
    }
    Ok(())
}

/// Node.js and the browser tests' packages. Returns the browser.
pub fn browser(shell: &mut Shell) -> Result<PathBuf> {
    let chromium = chromium(shell)?;
    node_packages(shell, &shell.root.join("tests/browser"))?;
    Ok(chromium)
}

pub fn chromium(shell: &Shell) -> Result<PathBuf> {
    let named = env::var("CHROMIUM").ok();
    let programs =
        named.as_deref().map_or_else(|| vec!["chromium", "chromium-browser", "google-chrome"], |name| vec![name]);
    shell
        .find(&programs)
        .context("Chromium is missing. Install it (Debian: `apt-get install chromium`), or set CHROMIUM to its path")
}

/// A copy of `bench/browser` with its packages, which are too large to leave in the checkout. Returns its folder.
pub fn transformers_js(shell: &mut Shell) -> Result<PathBuf> {
    let folder = shell.tool("bench-node");
    copy_folder(&shell.root.join("bench/browser"), &folder)?;
    node_packages(shell, &folder)?;
    Ok(folder)
}

/// PyTorch and transformers in an environment of their own. Returns its Python.
pub fn pytorch(shell: &mut Shell) -> Result<PathBuf> {
    let name = "bench-python";
    if !reuse(shell, name) {
        install(shell, name, |shell, folder| run(shell.command("python3 -m venv").arg(folder))).context(NEEDS_VENV)?;
    }
    // This does nothing while the pinned versions are there.
    run(&mut shell.command(&format!("python -m {PIP_INSTALL} --requirement bench/requirements.txt")))?;
    shell.find(&["python"]).context(NEEDS_VENV)
}

/// Node.js, and the packages that `folder` locks.
fn node_packages(shell: &mut Shell, folder: &Path) -> Result<()> {
    let major =
        |shell: &Shell| shell.output("node --version")?.trim_start_matches('v').split('.').next()?.parse::<u32>().ok();
    if !reuse(shell, "node") && (major(shell) < Some(MIN_NODE) || shell.find(&["npm"]).is_none()) {
        conda(shell, "node", "nodejs=22").with_context(|| {
            format!("Node.js {MIN_NODE} or later with npm is missing. Install it, or install micromamba")
        })?;
    }
    run(shell.command("npm ci --no-audit --no-fund --ignore-scripts").current_dir(folder))
        .context("cannot install npm's packages. Check the network")
}

fn copy_folder(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if !entry.file_type()?.is_dir() {
            fs::copy(entry.path(), to.join(entry.file_name()))?;
        } else if entry.file_name() != "node_modules" {
            copy_folder(&entry.path(), &to.join(entry.file_name()))?;
        }
    }
    Ok(())
}

/// ruff and mypy, for the reference values' script and the PyTorch peers.
pub fn python_linters(shell: &mut Shell) -> Result<()> {
    let name = format!("ruff-{RUFF_VERSION}-mypy-{MYPY_VERSION}");
    if reuse(shell, &name) {
        return Ok(());
    }
    let from_pypi = install(shell, &name, |shell, folder| {
        run(shell.command("python3 -m venv").arg(folder))?;
        shell.prefer(folder);
        run(&mut shell.command(&format!("{PIP_INSTALL} ruff=={RUFF_VERSION} mypy=={MYPY_VERSION}")))
    });
    from_pypi.or_else(|_| conda(shell, &name, "ruff mypy")).context(NEEDS_VENV).context("ruff and mypy are missing")
}

fn conda(shell: &mut Shell, name: &str, packages: &str) -> Result<()> {
    let Some(client) = CONDA_CLIENTS.into_iter().find(|client| shell.find(&[client]).is_some()) else {
        bail!("none of {} is on PATH", CONDA_CLIENTS.join(", "));
    };
    install(shell, name, |shell, folder| {
        let mut create = shell.command(&format!(
            "{client} create --yes --quiet --override-channels --channel conda-forge {packages} --prefix"
        ));
        run(create.arg(folder).env("CONDA_PKGS_DIRS", shell.tool("conda-packages")).env("CONDA_REGISTER_ENVS", "false"))
    })
}

fn cargo_install(shell: &mut Shell, name: &str, arguments: &str) -> Result<()> {
    install(shell, name, |shell, folder| {
        let with = |flag: &str| {
            // Light optimisation halves the build, and these tools are fast enough with it.
            let mut install = shell.command(&format!("cargo install {arguments} {flag} --root"));
            run(install.arg(folder).env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "1").env_remove("CARGO_TARGET_DIR"))
        };
        // A mirror of the registry may lack a version that the tool's lock file names.
        with("--locked").or_else(|_| with(""))
    })
}

/// Runs `steps` in a clean folder, and marks it only when they succeed. So an installation that
/// was interrupted is done again.
fn install(shell: &mut Shell, name: &str, steps: impl FnOnce(&mut Shell, &Path) -> Result<()>) -> Result<()> {
    let folder = shell.tool(name);
    if folder.exists() {
        fs::remove_dir_all(&folder).with_context(|| format!("cannot clear {folder:?}"))?;
    }
    steps(shell, &folder)?;
    fs::write(folder.join(".installed"), "")?;
    shell.prefer(&folder);
    Ok(())
}

/// Puts an earlier installation on the path, if there is one.
fn reuse(shell: &mut Shell, name: &str) -> bool {
    let folder = shell.tool(name);
    let installed = folder.join(".installed").exists();
    if installed {
        shell.prefer(&folder);
    }
    installed
}

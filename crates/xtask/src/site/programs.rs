//! Compiles the site's programs to WebAssembly, and writes their JavaScript glue with wasm-bindgen.

use std::{fs, path::PathBuf, process::Command};

use anyhow::{Context, Result};
use wasm_bindgen_cli_support::Bindgen;

use super::Purpose;
use crate::{
    files,
    setup::WASM,
    shell::{self, Shell},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Program {
    Page,
    /// The worker that reads a visitor's files.
    Reader,
    /// The model's worker without the cargo feature `gpu`.
    CpuWorker,
    /// The model's worker with that feature.
    GpuWorker,
}

impl Program {
    pub const ALL: [Self; 4] = [Self::Page, Self::Reader, Self::CpuWorker, Self::GpuWorker];

    /// Its files in the site are `NAME.js` and `NAME_bg.wasm`.
    pub fn name(self) -> &'static str {
        match self {
            Self::GpuWorker => "relscope-gpu-worker",
            _ => self.binary(),
        }
    }

    fn binary(self) -> &'static str {
        match self {
            Self::Page => "relscope-web",
            Self::Reader => "relscope-reader",
            Self::CpuWorker | Self::GpuWorker => "relscope-worker",
        }
    }

    fn profile(self, purpose: Purpose) -> &'static str {
        match (self, purpose) {
            (_, Purpose::Developing) => "quick",
            (Self::Page | Self::Reader, _) => "page",
            (_, Purpose::Testing) => "quick",
            (_, Purpose::Publishing) => "worker",
        }
    }

    /// The command that compiles the program.
    pub(super) fn cargo_build(self, shell: &Shell, purpose: Purpose) -> Result<Command> {
        let profile = self.profile(purpose);
        // The tests take the workers that were built to lint them.
        self.cargo_build_with(shell, profile, purpose == Purpose::Testing && profile == "quick")
    }

    fn cargo_build_with(self, shell: &Shell, profile: &str, lints: bool) -> Result<Command> {
        // Features are resolved over the named packages. Naming all that have this profile lets them share their build.
        let packages = match profile {
            "page" => "-p relscope-web -p relscope-reader",
            "worker" => "-p relscope-worker",
            _ => "-p relscope-web -p relscope-reader -p relscope-worker",
        };
        let mut command =
            shell.command(&format!("cargo build --locked --target {WASM} --profile {profile} {packages}"));
        command.args(["--bin", self.binary()]);
        if self == Self::GpuWorker {
            command.args(["--features", "relscope-worker/gpu"]);
        }
        if lints {
            let clippy = shell.find(&["clippy-driver"]).context("clippy is missing. Install it for your Rust")?;
            command.env("RUSTC_WORKSPACE_WRAPPER", clippy).env("CLIPPY_ARGS", "-Dwarnings");
        }
        Ok(command)
    }

    /// Runs wasm-bindgen on the program that has just been compiled. Returns the folder with the program's files.
    pub(super) fn bind(self, shell: &Shell, purpose: Purpose) -> Result<PathBuf> {
        let profile = self.profile(purpose);
        let built = shell.target.join(WASM).join(profile);
        let input = built.join(self.binary()).with_extension("wasm");
        let folder = built.join("bound").join(self.name());

        // A large worker takes a while, so the result is kept for as long as its input is the same file.
        let metadata = fs::metadata(&input).with_context(|| format!("cannot read {input:?}"))?;
        let stamp = format!("{} {:?}", metadata.len(), metadata.modified()?);
        let stamp_path = folder.with_extension("stamp");
        if fs::read_to_string(&stamp_path).is_ok_and(|kept| kept == stamp) {
            return Ok(folder);
        }

        eprintln!("==> wasm-bindgen {}", self.name());
        files::write(&stamp_path, "")?;
        files::remove_folder(&folder)?;
        let mut bindgen = Bindgen::new();
        bindgen.input_path(&input).out_name(self.name());
        if self == Self::Page {
            bindgen.web(true)?;
        } else {
            // The loader takes a worker in with `importScripts`, which reads no modules.
            bindgen.no_modules(true)?;
        }
        bindgen.generate(&folder).with_context(|| format!("wasm-bindgen failed on {input:?}"))?;
        files::write(&stamp_path, stamp)?;
        Ok(folder)
    }
}

/// Builds every program with clippy as the compiler of our own crates, and fails on any warning.
///
/// `cargo clippy` would check all of Burn for wasm twice more, whereas the browser tests need this build anyway.
pub fn lint(shell: &Shell) -> Result<()> {
    for program in Program::ALL {
        shell::run(&mut program.cargo_build_with(shell, "quick", true)?)?;
    }
    Ok(())
}

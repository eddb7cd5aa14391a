//! Builds the playground's site. Serving, testing, publishing and Trunk all use this one bundler.
//!
//! A site has the static files of `www`, four WebAssembly [`Program`]s, and the folder `assets` with the models, the
//! data and the recordings. All of its addresses are relative, so it works under any path.

mod demo;
mod page;
mod programs;

use std::{env, fs, path::PathBuf, process::Command, sync::atomic::AtomicBool};

use anyhow::{Context, Result};
pub use programs::{Program, lint};

use crate::{
    files,
    shell::{self, Shell},
};

/// Where the manifest lies in a site.
const MANIFEST: &str = "assets/manifest.json";
const SHIPPED_BLOCK: &str = "crates/relscope/assets/minilm-block4.safetensors";

/// What a site is built for. That decides its cargo profiles, and how much is recorded for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Everything has the profile `quick`, so that the programs share their dependencies.
    Developing,
    /// The page and the reader are built as they are published, so that the tests see their real size and pauses.
    Testing,
    /// Everything is optimised.
    Publishing,
}

/// A site that is being built.
pub struct Site<'a> {
    shell: &'a Shell,
    purpose: Purpose,
    pub folder: PathBuf,
    /// Setting this ends the command that is running, which then counts as failed.
    pub cancelled: AtomicBool,
}

impl<'a> Site<'a> {
    pub fn new(shell: &'a Shell, folder: PathBuf, purpose: Purpose) -> Self {
        Self { shell, purpose, folder, cancelled: AtomicBool::new(false) }
    }

    /// Builds the whole site in place of an earlier one. A `small` one has neither BERT-base nor the entailment model.
    pub fn build(&self, small: bool) -> Result<()> {
        files::remove_folder(&self.folder)?;
        self.add_all_assets(small)?;
        for program in Program::ALL {
            self.add_program(program)?;
        }
        self.add_static_files()
    }

    /// Builds one program, and copies its WebAssembly and its JavaScript into the site.
    pub fn add_program(&self, program: Program) -> Result<()> {
        self.run(&mut program.cargo_build(self.shell, self.purpose)?)?;
        files::copy_folder(&program.bind(self.shell, self.purpose)?, &self.folder)
    }

    /// Copies the static files. `index.html` gets the hashes of the files that are in the site by now.
    pub fn add_static_files(&self) -> Result<()> {
        page::write(&self.shell.root, &self.shell.root.join("www/index.html"), &self.folder)
    }

    /// Unpacks the committed recordings and their manifest, unless the site has newer assets from an earlier build.
    pub fn add_demo_recordings(&self) -> Result<()> {
        let modified = |path: PathBuf| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
        if modified(self.folder.join(MANIFEST)) > modified(demo::manifest_path(&self.shell.root)) {
            return Ok(());
        }
        demo::unpack(&self.shell.root, &self.folder)
    }

    /// Adds what a live run on the demo corpus needs: MiniLM and the records. This takes no native build of Burn.
    pub fn add_default_model(&self) -> Result<()> {
        self.run(&mut self.shell.command("cargo build --locked --profile quick -p relscope-pack"))?;
        self.run(self.shell.program(&self.shell.built("quick", "relscope-pack")).arg(&self.folder).arg(SHIPPED_BLOCK))
    }

    /// Has the command line write every model, sample and recording. The demo corpus keeps its committed comparisons.
    pub fn add_all_assets(&self, small: bool) -> Result<()> {
        // The site may be in use, so its assets are only replaced once all of the new ones are there.
        let staging = self.shell.target.join("site-assets");
        files::remove_folder(&staging)?;
        let mut command = self.command_line()?;
        command.args(["site", "--out"]).arg(&staging);
        // The tests make do with the demo corpus's comparisons, which saves them 24 runs.
        command.args(["--compare", if self.purpose == Purpose::Testing { "none" } else { "fewrel" }]);
        if small {
            command.arg("--small");
        }
        self.run(&mut command)?;
        demo::add_tracks(&self.shell.root, &staging)?;
        files::copy_folder(&staging, &self.folder)?;
        files::remove_folder(&staging)
    }

    /// Builds `relscope`, and returns a command that runs it.
    fn command_line(&self) -> Result<Command> {
        let (profile, folder) =
            if self.purpose == Purpose::Publishing { ("release", "release") } else { ("dev", "debug") };
        // Without --package, cargo resolves features as it does for the tests, and so shares their build.
        self.run(&mut self.shell.command(&format!("cargo build --locked --profile {profile} --bin relscope")))?;
        Ok(self.shell.program(&self.shell.built(folder, "relscope")))
    }

    fn run(&self, command: &mut Command) -> Result<()> {
        shell::run_unless(&self.cancelled, command)
    }
}

/// Records the demo corpus's runs, or takes them from the site in `recorded`, and writes them to `www/demo`.
pub fn record_demo(shell: &Shell, recorded: Option<PathBuf>) -> Result<()> {
    if let Some(folder) = recorded {
        return demo::store(&folder, &shell.root);
    }
    let site = Site::new(shell, shell.target.join("demo-recordings"), Purpose::Developing);
    site.run(site.command_line()?.args(["site", "--small", "--demo-only", "--out"]).arg(&site.folder))?;
    demo::store(&site.folder, &shell.root)
}

/// Fills Trunk's staging folder. A debug build offers the demo corpus and MiniLM, and a release build everything.
pub fn build_for_trunk(shell: &Shell) -> Result<()> {
    let folder = env::var_os("TRUNK_STAGING_DIR").context("only Trunk runs this, as the hook in Trunk.toml")?;
    let is_release = env::var("TRUNK_PROFILE").is_ok_and(|profile| profile == "release");
    let site = Site::new(shell, folder.into(), if is_release { Purpose::Publishing } else { Purpose::Developing });
    if is_release {
        site.add_all_assets(false)?;
    } else {
        site.add_demo_recordings()?;
        site.add_default_model()?;
    }
    for program in Program::ALL {
        site.add_program(program)?;
    }
    // Trunk has staged the page already, and may have added the script with which it reloads it.
    page::write(&shell.root, &site.folder.join("index.html"), &site.folder)
}

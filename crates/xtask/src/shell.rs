//! Runs programs in the checkout, with our own tools ahead of the system's.

use std::{
    env,
    ffi::OsString,
    io,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};

/// Knows where the checkout and the tools are, and makes commands that run there.
pub struct Shell {
    /// The checkout.
    pub root: PathBuf,
    /// Cargo's target folder.
    pub target: PathBuf,
    /// The folders in which programs are looked for.
    path: Vec<PathBuf>,
}

impl Shell {
    pub fn new() -> Result<Self> {
        // The variable is read at run time and not at build time, since one target folder may serve several checkouts.
        let manifest = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").context("run this as `cargo xtask`")?);
        let root = manifest.ancestors().nth(2).context("xtask lies in crates/")?.to_owned();
        let target = env::var_os("CARGO_TARGET_DIR").map_or_else(|| Ok(root.join("target")), std::path::absolute)?;
        let path = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
        Ok(Self { root, target, path })
    }

    /// The folder of one of our tools.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.target.join("tools").join(name)
    }

    /// The path of a native program in the folder of its profile. That of `dev` is `debug`.
    pub fn built(&self, folder: &str, program: &str) -> PathBuf {
        self.target.join(folder).join(program).with_extension(env::consts::EXE_EXTENSION)
    }

    /// Puts the programs of an installation first on the path.
    pub fn prefer(&mut self, installation: &Path) {
        let folders: &[&str] = if cfg!(windows) { &["", "bin", "Scripts", "Library/bin"] } else { &["bin"] };
        self.path.splice(..0, folders.iter().map(|folder| installation.join(folder)));
    }

    /// The first of these programs that is on the path.
    pub fn find(&self, programs: &[&str]) -> Option<PathBuf> {
        programs.iter().find_map(|program| which::which_in(program, Some(self.joined_path()), &self.root).ok())
    }

    /// A command from a line that is split at its spaces. Add a path with `arg`, since it may hold spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let program = words.next().unwrap_or_default();
        let mut command = self.program(&self.find(&[program]).unwrap_or_else(|| program.into()));
        command.args(words);
        command
    }

    /// A command for the program at `path`.
    pub fn program(&self, path: &Path) -> Command {
        let mut command = Command::new(path);
        command.current_dir(&self.root).env("PATH", self.joined_path()).env("CARGO_TARGET_DIR", &self.target);
        // What cargo set for xtask itself would mislead, or needlessly rebuild, the builds inside it.
        let describes_xtask =
            |name: &str| name == "CARGO" || name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_");
        for (name, _) in env::vars_os() {
            if name.to_str().is_some_and(describes_xtask) {
                command.env_remove(name);
            }
        }
        // Tests run in their own crates' folders, where a relative path would mean something else.
        for name in ["RELSCOPE_DATA", "RELSCOPE_CACHE"] {
            if let Some(Ok(path)) = env::var_os(name).map(std::path::absolute) {
                command.env(name, path);
            }
        }
        command
    }

    /// What a command prints, if it exists and succeeds.
    pub fn output(&self, line: &str) -> Option<String> {
        let output = self.command(line).stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn joined_path(&self) -> OsString {
        env::join_paths(&self.path).unwrap_or_default()
    }
}

/// Shows a command, runs it, and fails if it does. All that it prints goes to standard error,
/// which leaves standard output to results.
pub fn run(command: &mut Command) -> Result<()> {
    finish(command.stdout(io::stderr())).map(drop)
}

/// Runs a command as [`run`] does, but ends it and fails as soon as `cancelled` is set.
pub fn run_unless(cancelled: &AtomicBool, command: &mut Command) -> Result<()> {
    let (mut child, line) = start(command.stdout(io::stderr()))?;
    loop {
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "`{line}` failed ({status})");
            return Ok(());
        }
        if cancelled.load(Ordering::Relaxed) {
            child.kill()?;
            child.wait()?;
            bail!("`{line}` was cancelled");
        }
        thread::sleep(Duration::from_millis(50));
    }
}

/// Runs a command as [`run`] does, but returns its standard output.
pub fn capture(command: &mut Command) -> Result<Vec<u8>> {
    finish(command.stdout(Stdio::piped()))
}

fn finish(command: &mut Command) -> Result<Vec<u8>> {
    let (child, line) = start(command)?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "`{line}` failed ({})", output.status);
    Ok(output.stdout)
}

/// Shows a command and starts it. Returns its process, and the line that was shown.
fn start(command: &mut Command) -> Result<(Child, String)> {
    let program = Path::new(command.get_program()).file_stem().unwrap_or_default();
    let words = [program].into_iter().chain(command.get_args());
    let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
    eprintln!("==> {line}");
    let child = command.spawn().with_context(|| format!("cannot start `{line}`"))?;
    Ok((child, line))
}

//! A scratch folder with its own cache, in which the binary runs.

use std::{
    collections::BTreeMap,
    fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicUsize, Ordering},
};

use relscope::Monitor;
use relscope_run::Event;
use serde_json::Value;
use tempfile::TempDir;

use crate::data::data_with;

/// A small, quick run on the sandbox's files.
pub const QUICK: &str =
    "--known known.jsonl -k 4 --encoder tiny-encoder --pretrain-epochs 1 --epochs 2 --set batch_size=16";

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures");

pub struct Sandbox {
    folder: TempDir,
    pub environment: BTreeMap<&'static str, String>,
}

pub struct Output {
    pub stdout: String,
    pub stderr: String,
}

/// Counts a job's steps, and stops it after some.
pub struct StopAfter {
    limit: usize,
    steps: AtomicUsize,
}

impl StopAfter {
    pub fn new(limit: usize) -> Self {
        Self { limit, steps: AtomicUsize::new(0) }
    }

    pub fn steps(&self) -> usize {
        self.steps.load(Ordering::Relaxed)
    }
}

impl Monitor for StopAfter {
    fn event(&self, event: &Event) {
        if matches!(event, Event::Step(_)) {
            self.steps.fetch_add(1, Ordering::Relaxed);
        }
    }

    fn should_stop(&self) -> bool {
        self.steps() >= self.limit
    }
}

/// The address of a loopback port on which nothing listens.
pub fn dead_address() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}

/// Parses JSON Lines.
pub fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Sandbox {
    /// Holds the fixtures, and slices of the demo corpus as `known.jsonl` and `novel.jsonl`.
    pub fn new() -> Self {
        let sandbox = Self {
            folder: tempfile::tempdir().unwrap(),
            environment: [("RELSCOPE_FEWREL_URL", dead_address()), ("RELSCOPE_ENTAILMENT_MODEL", "none".into())].into(),
        };
        sandbox.write("sentences.jsonl", include_bytes!("../fixtures/sentences.jsonl"));
        sandbox.copy_fixture("tiny-encoder", "tiny-encoder");
        for (part, step) in [("known", 15), ("novel", 13)] {
            let records = sandbox.ok(&format!("convert demo:{part}")).stdout;
            sandbox.write(&format!("{part}.jsonl"), records.split_inclusive('\n').step_by(step).collect::<String>());
        }
        sandbox
    }

    /// A sandbox whose runs have the real entailment model. The others have none, which keeps them quick.
    pub fn with_entailment() -> Self {
        let mut sandbox = Self::new();
        sandbox.environment.remove("RELSCOPE_ENTAILMENT_MODEL");
        sandbox
    }

    /// A sandbox that sees the developer's public data sets, or `None` if the test is skipped for lack of these `files`.
    #[track_caller]
    pub fn with_data(files: &[&str]) -> Option<Self> {
        let data = data_with(files)?;
        let mut sandbox = Self::new();
        sandbox.environment.insert("RELSCOPE_DATA", data.display().to_string());
        Some(sandbox)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Copies a folder of `tests/fixtures`, which has only files, to `to`.
    pub fn copy_fixture(&self, folder: &str, to: &str) {
        for entry in fs::read_dir(Path::new(FIXTURES).join(folder)).unwrap().map(Result::unwrap) {
            self.write(&format!("{to}/{}", entry.file_name().display()), fs::read(entry.path()).unwrap());
        }
    }

    /// Changes the bytes of a file.
    pub fn damage(&self, name: &str, edit: impl FnOnce(&mut Vec<u8>)) {
        let mut bytes = fs::read(self.path(name)).unwrap();
        edit(&mut bytes);
        self.write(name, bytes);
    }

    /// Writes the records of `from` to `to`, each changed by `edit`.
    pub fn rewrite(&self, from: &str, to: &str, edit: impl Fn(&mut Value)) {
        let mut records = lines(&self.read(from));
        for record in &mut records {
            edit(record);
        }
        self.write(to, records.iter().map(|record| format!("{record}\n")).collect::<String>());
    }

    /// The name and content of each file in a folder.
    pub fn snapshot(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = fs::read_dir(self.path(folder)).unwrap().map(Result::unwrap);
        entries.map(|entry| (entry.file_name().into_string().unwrap(), fs::read(entry.path()).unwrap())).collect()
    }

    /// Runs a command that must succeed.
    pub fn ok(&self, arguments: &str) -> Output {
        self.run(arguments, 0)
    }

    /// Runs a command that must fail with one message and no result, and checks that message.
    pub fn refuses(&self, arguments: &str, words: &[&str]) {
        let Output { stdout, stderr } = self.run(arguments, 1);
        let errors: Vec<&str> = stderr.lines().filter(|line| line.starts_with("error")).collect();
        assert!(stdout.is_empty() && errors.len() == 1, "{arguments}: {stdout}{stderr}");
        assert!(words.iter().all(|word| errors[0].contains(word)), "{arguments}: {words:?} in {stderr}");
    }

    fn run(&self, arguments: &str, code: i32) -> Output {
        let output = self.command("", arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "{arguments}: {stderr}");
        Output { stdout, stderr }
    }

    /// A command that has not begun. If there is a `prelude`, a shell runs that first and then becomes the binary.
    pub fn command(&self, prelude: &str, arguments: &str) -> Command {
        const BINARY: &str = env!("CARGO_BIN_EXE_relscope");
        let mut command = Command::new(if prelude.is_empty() { BINARY } else { "sh" });
        if !prelude.is_empty() {
            command.args(["-c", &format!(r#"{prelude}; exec "$0" "$@""#), BINARY]);
        }
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        command.env_remove("RELSCOPE_DATA").env("RELSCOPE_CACHE", self.path("cache")).envs(&self.environment);
        // Results must not depend on whether this machine has a GPU.
        if !["--device", "--gpus"].iter().any(|flag| arguments.contains(flag))
            && ["discover", "pretrain", "embed", "experiment", "classify"]
                .iter()
                .any(|name| arguments.starts_with(name))
        {
            command.args(["--device", "cpu"]);
        }
        command
    }
}

/// The largest difference between two equally long lists of numbers.
pub fn largest_gap(a: &Value, b: &Value) -> f64 {
    let a = a.as_array().unwrap();
    let b = b.as_array().unwrap();
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a.as_f64().unwrap() - b.as_f64().unwrap()).abs()).fold(0.0, f64::max)
}

//! Finds the public data sets that some tests read. They are never committed, so a developer may lack them.

use std::{
    env,
    io::{self, Write},
    path::{Path, PathBuf},
};

/// Returns the folder `$RELSCOPE_DATA` if it has all of these `files`. A relative one starts at the repository's root.
///
/// Otherwise the test is to be skipped, and this says so and returns `None`. With `CI=true` it panics instead, since a
/// check that passes without its data has checked nothing.
#[track_caller]
pub fn data_with(files: &[&str]) -> Option<PathBuf> {
    if let Some(data) = env::var_os("RELSCOPE_DATA") {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(data);
        if files.iter().all(|file| folder.join(file).try_exists().unwrap()) {
            return Some(folder);
        }
    }
    let problem = format!("a test needs {files:?} in $RELSCOPE_DATA");
    assert!(!env::var("CI").is_ok_and(|value| value == "true"), "{problem}, and with CI=true it may not be skipped");
    // The test harness hides what `eprintln!` prints in a test that passes, but not this.
    io::stderr().write_all(format!("SKIPPED: {problem}\n").as_bytes()).unwrap();
    None
}

//! Notices changes to the site's sources. There are few enough of them to look at each twice a second.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, SystemTime},
};

use walkdir::{DirEntry, WalkDir};

const WATCHED: [&str; 4] = ["crates", "web", "www", "Cargo.toml"];

/// Sets `changed` whenever a source file below `root` is changed, added or removed. It never returns.
pub fn for_changes(root: &Path, changed: &AtomicBool) {
    let mut before = modification_times(root);
    loop {
        thread::sleep(Duration::from_millis(500));
        let now = modification_times(root);
        if now != before {
            changed.store(true, Ordering::Relaxed);
            before = now;
        }
    }
}

fn modification_times(root: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let mut times = BTreeMap::new();
    for watched in WATCHED {
        // A file that vanishes during the walk is simply left out.
        for entry in WalkDir::new(root.join(watched)).into_iter().filter_entry(is_source).flatten() {
            if let Ok(metadata) = entry.metadata()
                && metadata.is_file()
                && let Ok(modified) = metadata.modified()
            {
                times.insert(entry.into_path(), modified);
            }
        }
    }
    times
}

/// Whether an entry is anything but an editor's swap file or backup.
fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with(['.', '#']) && !name.ends_with('~')
}

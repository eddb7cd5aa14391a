//! Brings the runs that an earlier version of the site has stored into the list of runs.

use relscope_site::Manifest;

use super::{Slot, takes::read_run, uploading::UPLOAD_KEYS};
use crate::{
    browser::storage::{self, Record, Written},
    story::{film::Film, label::Label},
};

/// Returns the old and the new slot of each run that it has rewritten.
///
/// The first release kept one live run and one file under fixed keys, and no summary of either. They get ids, so that
/// a tab that still runs that release cannot write over them. A corrected recording gets one when the site has replaced
/// the recording. Their files stay as they are. A run that cannot be rewritten stays under its key, and opens from there.
pub async fn migrate(manifest: &Manifest) -> Vec<(Slot, Slot)> {
    let mut runs = Vec::new();
    for (key, unread) in storage::all().await.unwrap_or_default() {
        if !UPLOAD_KEYS.contains(&key.as_str())
            && let Ok(record) = unread.read::<Label>()
        {
            runs.push((Slot::of_key(&key), record));
        }
    }
    // The live run gets the highest number, which makes it the one that the visitor returns to.
    runs.sort_by_key(|(_, record)| record.content.origin.plan().is_some());
    let mut last_number = runs.iter().map(|(_, record)| record.content.summary.number).max().unwrap_or(0);

    let mut moved = Vec::new();
    for (old, Record { revision, content: mut label, files }) in runs {
        let has_summary = label.summary.number > 0;
        let can_stay = match &old {
            Slot::Recording(_) => label.origin.sample(manifest).is_some(),
            Slot::Run(_) => has_summary,
        };
        if has_summary && can_stay {
            continue;
        }
        if !has_summary {
            last_number += 1;
            label = Label::new(label.origin, last_number, manifest);
            if let Ok(run) = read_run(files.clone()).await {
                label.summary.follow(&Film::new(run, Default::default()));
            }
        }
        let new = if can_stay { old.clone() } else { Slot::unused() };
        if storage::rename(&old.key(), Some(&revision), &new.key(), &Record::new(label, files)).await == Written::Done {
            moved.push((old, new));
        }
    }
    moved
}

//! What it takes to undo corrections. A revision holds only the entries that it changed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::{Absorbed, Corrections, Reach};

/// The former value of each entry that changed, or `None` for an entry that is new.
type Former<T> = BTreeMap<usize, Option<T>>;

/// One change to a run's [`Corrections`], as what they held before it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Revision {
    /// What was done, as a phrase: "merging 3 and 5".
    pub what: String,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    names: Former<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    merged: Former<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pins: Former<usize>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    answered: Former<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    added: Former<Reach>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    absorbed: Former<Absorbed>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    entities: Former<String>,
    /// The instances that became reversed, or ceased to be.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    turned: BTreeSet<usize>,
}

impl Revision {
    /// The change from `before` to `after`, unless they are the same.
    pub(crate) fn between(before: &Corrections, after: &Corrections, what: String) -> Option<Self> {
        if before == after {
            return None;
        }
        Some(Self {
            what,
            names: former(&before.names, &after.names),
            merged: former(&before.merged, &after.merged),
            pins: former(&before.pins, &after.pins),
            answered: former(&before.answered, &after.answered),
            added: former(&before.added, &after.added),
            absorbed: former(&before.absorbed, &after.absorbed),
            entities: former(&before.entities, &after.entities),
            turned: &before.reversed ^ &after.reversed,
        })
    }

    /// Puts back what `corrections` held before this change, which must be their last.
    pub(crate) fn revert(self, corrections: &mut Corrections) {
        restore(&mut corrections.names, self.names);
        restore(&mut corrections.merged, self.merged);
        restore(&mut corrections.pins, self.pins);
        restore(&mut corrections.answered, self.answered);
        restore(&mut corrections.absorbed, self.absorbed);
        restore(&mut corrections.entities, self.entities);
        corrections.reversed = &corrections.reversed ^ &self.turned;
        // A cluster that this change created has a centre by now. Marking it as removed keeps that centre from being
        // taken for one that the run found.
        for (cluster, reach) in self.added {
            corrections.added.insert(cluster, reach.unwrap_or(Reach::Removed));
        }
    }

    /// Makes sure that, if reverting this change brings `cluster` back, it comes back with only its pins.
    pub(crate) fn close(&mut self, cluster: usize) {
        if self.added.get(&cluster) == Some(&Some(Reach::Nearest)) {
            self.added.insert(cluster, Some(Reach::Pins));
        }
    }
}

/// The keys that are in only one of two maps, or that have different values in them.
pub(crate) fn changed_keys<T: PartialEq>(before: &BTreeMap<usize, T>, after: &BTreeMap<usize, T>) -> Vec<usize> {
    let changed = before.keys().filter(|key| before.get(key) != after.get(key));
    let new = after.keys().filter(|key| !before.contains_key(key));
    changed.chain(new).copied().collect()
}

fn former<T: Clone + PartialEq>(before: &BTreeMap<usize, T>, after: &BTreeMap<usize, T>) -> Former<T> {
    changed_keys(before, after).into_iter().map(|key| (key, before.get(&key).cloned())).collect()
}

fn restore<T>(map: &mut BTreeMap<usize, T>, former: Former<T>) {
    for (key, value) in former {
        match value {
            Some(value) => map.insert(key, value),
            None => map.remove(&key),
        };
    }
}

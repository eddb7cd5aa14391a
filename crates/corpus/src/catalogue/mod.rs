//! The data sets that can be asked for by name.
//!
//! An [`Entry`] describes a public data set and picks its files. A [`DataSet`] is one of the few that
//! come with a protocol: a known and a novel part.

mod choose;
mod entries;
mod naming;

pub use entries::{Entry, OTHERS, TABLE, entry};

/// A data set with a known and a novel part.
#[derive(Debug, PartialEq, Eq)]
pub struct DataSet {
    /// The name that stands in place of a file.
    pub name: &'static str,
    /// What the known and the novel part are called after the colon, as in `fewrel:train`.
    pub parts: [&'static str; 2],
    /// How many novel relations there are: the default K.
    pub novel_relations: usize,
    /// How many novel instances the protocol holds out for the test.
    pub test_size: usize,
    /// Who made the data set and on what terms. Show this wherever its sentences are shown.
    pub credit: &'static str,
}

/// One half of a [`DataSet`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// Labelled instances to learn from.
    Known,
    /// Instances whose relations are to be found.
    Novel,
}

/// The embedded [demo corpus](crate::demo).
pub const DEMO: DataSet = DataSet {
    name: "demo",
    parts: ["known", "novel"],
    novel_relations: 8,
    test_size: 0,
    credit: "The demo corpus is model-written and model-labelled. Its names are invented and its sentences are fiction.",
};

/// FewRel, under the protocol of the CaPL paper.
pub const FEWREL: DataSet = DataSet {
    name: "fewrel",
    parts: ["train", "val"],
    novel_relations: 16,
    test_size: 1600,
    credit: "FewRel by Han, Zhu, Yu, Wang, Yao, Liu and Sun (EMNLP 2018, MIT licence): Wikipedia sentences (CC BY-SA) aligned with Wikidata and checked by crowd workers.",
};

/// The data sets that come with a protocol.
const ALL: [&DataSet; 2] = [&DEMO, &FEWREL];

/// Looks up `name` or `name:part`. Without a part, the whole data set is meant.
pub fn find(name: &str) -> Option<(&'static DataSet, Option<Part>)> {
    let (name, part) = match name.split_once(':') {
        Some((name, part)) => (name, Some(part)),
        None => (name, None),
    };
    let set = ALL.into_iter().find(|set| set.name == name)?;
    match part {
        None => Some((set, None)),
        Some(part) if part == set.parts[0] => Some((set, Some(Part::Known))),
        Some(part) if part == set.parts[1] => Some((set, Some(Part::Novel))),
        Some(_) => None,
    }
}

//! Chooses which files of a data set's folder to read.

use std::collections::BTreeSet;

use super::{
    entries::Entry,
    naming::{DataFile, words},
};
use crate::read::path;

impl Entry {
    /// The folder that the data set usually lies in, inside the user's folder of data sets.
    pub fn folder(&self) -> &'static str {
        self.folders[0]
    }

    /// Picks, from the `names` of the files in the data set's folder, those to [read](crate::read_files) for one split
    /// or for all. Where the folder holds the same data twice, one copy is picked.
    ///
    /// A split is one or more words of a file's path, such as `test`, `ai` or `ai-dev`.
    pub fn choose(&self, names: &[String], split: Option<&str>) -> Result<Vec<String>, String> {
        let data = names.iter().filter(|name| path::is_data(name));
        let mut files: Vec<DataFile<'_>> = data.filter_map(|name| self.naming.data_file(name)).collect();
        files.sort_by_key(|file| file.name);
        if files.is_empty() {
            let Self { title, source, .. } = self;
            let folder = self.folder();
            return Err(format!("the folder {folder:?} holds none of {title}'s files. Where to get them: {source}"));
        }
        let split = split.unwrap_or_default();
        let wanted = words(split);
        let mut chosen: Vec<&DataFile<'_>> =
            files.iter().filter(|file| wanted.iter().all(|word| file.has(word) || file.split == Some(word))).collect();
        if chosen.is_empty() {
            return Err(self.no_such_split(split, &files));
        }
        let editions: Vec<_> = chosen.iter().filter_map(|file| self.naming.edition(file)).collect();
        chosen.retain(|file| match self.naming.edition(file) {
            Some(own) => !editions.iter().any(|other| other.supersedes(own)),
            None => true,
        });
        Ok(chosen.into_iter().map(|file| file.name.to_owned()).collect())
    }

    /// The message for a `split` that none of the `files` belongs to. It lists the splits that there are.
    fn no_such_split(&self, split: &str, files: &[DataFile<'_>]) -> String {
        let mut splits = BTreeSet::new();
        for file in files {
            let Some(own_split) = file.split else { continue };
            splits.insert(own_split.to_owned());
            // CrossRE has a split for each domain, such as `ai-dev`.
            if file.words.len() == 2 && file.words[1] == own_split && !file.has(self.name) {
                splits.insert(file.words.join("-"));
            }
        }
        let at_hand = if splits.is_empty() {
            "Its files name no split".to_owned()
        } else {
            format!("The splits at hand are {}", splits.into_iter().collect::<Vec<_>>().join(", "))
        };
        format!("{} has no split {split:?} here. {at_hand}. Give {:?} alone for all of it", self.title, self.name)
    }
}

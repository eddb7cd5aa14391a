//! Which files of a data set's folder to read.

use std::collections::BTreeSet;

use super::Entry;
use crate::read::path;

/// The words by which a file's or a folder's name tells its split.
const SPLITS: [&str; 4] = ["train", "dev", "val", "test"];

/// How a data set's files are named.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileNaming {
    Json,
    Lines,
    Tsv,
    Brat,
    Conll04,
    Docred,
    Fewrel,
    Fewrel2,
    Semeval2007,
    Semeval2010,
    Semeval2018,
}

/// A file that holds data.
struct Candidate<'a> {
    name: &'a String,
    /// The words of its path, in lower case and without the extension.
    words: Vec<String>,
    split: Option<&'static str>,
}

impl Entry {
    /// The folder that it usually lies in, inside the user's folder of data sets.
    pub fn folder(&self) -> &'static str {
        self.folders[0]
    }

    /// Picks, from the `names` of the files in its folder, those to [read](crate::read_files) for one split
    /// or for all. Where the folder holds the same data twice, one copy is picked.
    ///
    /// A split is one or more words of a file's path, such as `test`, `ai` or `ai-dev`.
    pub fn choose(&self, names: &[String], split: Option<&str>) -> Result<Vec<String>, String> {
        let data = names.iter().filter(|name| path::is_data(name));
        let mut files: Vec<Candidate<'_>> = data.filter_map(|name| self.layout.candidate(name)).collect();
        files.sort_by_key(|file| file.name);
        if files.is_empty() {
            let (folder, title, source) = (self.folder(), self.title, self.source);
            return Err(format!("the folder {folder:?} holds none of {title}'s files. Where to get them: {source}"));
        }
        let wanted = split.map(words).unwrap_or_default();
        let mut chosen: Vec<&Candidate<'_>> =
            files.iter().filter(|file| wanted.iter().all(|word| file.has(word) || file.split == Some(word))).collect();
        if chosen.is_empty() {
            return Err(self.no_such_split(split.unwrap_or_default(), &files));
        }
        let copies: Vec<_> = chosen.iter().filter_map(|file| self.layout.copy(file)).collect();
        chosen.retain(|file| {
            let bettered = |(data, rank)| copies.iter().any(|&(other, better)| other == data && better < rank);
            !self.layout.copy(file).is_some_and(bettered)
        });
        Ok(chosen.into_iter().map(|file| file.name.clone()).collect())
    }

    fn no_such_split(&self, split: &str, files: &[Candidate<'_>]) -> String {
        let mut splits: BTreeSet<String> = files.iter().filter_map(|file| file.split).map(str::to_owned).collect();
        // CrossRE's `ai-dev` and the like.
        let paired = files.iter().filter(|file| file.words.len() == 2 && file.split == Some(&file.words[1]));
        splits.extend(paired.filter(|file| !file.has(self.name)).map(|file| file.words.join("-")));
        let at_hand = match Vec::from_iter(splits).join(", ") {
            none if none.is_empty() => "Its files name no split".to_owned(),
            splits => format!("The splits at hand are {splits}"),
        };
        format!("{} has no split {split:?} here. {at_hand}. Give {:?} alone for all of it", self.title, self.name)
    }
}

impl FileNaming {
    fn candidate(self, name: &String) -> Option<Candidate<'_>> {
        let mut file = Candidate { name, words: words(path::stem(name)), split: None };
        let extension = path::extension(name);
        let json = matches!(extension.as_str(), "json" | "jsonl");
        let holds_data = match self {
            Self::Json | Self::Docred => json && !file.has("episodes"),
            Self::Lines => json || extension == "txt",
            Self::Tsv => extension == "tsv",
            Self::Brat => extension == "ann",
            Self::Conll04 => extension == "corp" || (json && !file.has("types") && !file.has("prediction")),
            Self::Fewrel => json && file.has("wiki"),
            Self::Fewrel2 => json && file.has("pubmed"),
            Self::Semeval2007 => extension == "txt" && file.has("relation"),
            Self::Semeval2010 => extension == "txt" && file.has("file") && !file.has("key") && !file.has("clean"),
            Self::Semeval2018 => extension == "xml",
        };
        // The file's own name counts before its folders'.
        file.split = file.words.iter().rev().find_map(|word| SPLITS.into_iter().find(|split| split == word));
        file.split = file.split.or(match self {
            Self::Semeval2007 => Some("test"),
            Self::Semeval2018 => Some("train"),
            Self::Fewrel2 => Some("unsupervised"),
            _ => None,
        });
        holds_data.then_some(file)
    }

    /// For a file whose data another may hold as well: a name for that data, and a rank. The lowest is read.
    fn copy(self, file: &Candidate<'_>) -> Option<(&'static str, usize)> {
        let rank = |words: &[&str]| words.iter().position(|word| file.has(word)).map_or(0, |position| position + 1);
        match self {
            // The column file holds every split, and SpERT's `train_dev` two.
            Self::Conll04 if path::extension(file.name) == "corp" => Some(("all", 0)),
            Self::Conll04 => Some(("all", 1 + usize::from(file.has("train") && file.has("dev")))),
            Self::Docred => Some((file.split?, if file.has("revised") { 0 } else { 1 + rank(&["distant"]) })),
            Self::Fewrel => Some((file.split?, rank(&["uncased", "subset"]))),
            // The test sentences come with their answers and without.
            Self::Semeval2007 => Some((file.split?, usize::from(!file.has("key") && !file.has("score")))),
            Self::Semeval2010 => Some((file.split?, usize::from(!file.has("full")))),
            _ => None,
        }
    }
}

impl Candidate<'_> {
    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}

fn words(name: &str) -> Vec<String> {
    let words = name.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

//! What the names of a public data set's files tell: which hold data, of which split, and which repeat others.

use crate::read::path;

/// The words by which the name of a file or a folder tells its split.
const SPLITS: [&str; 4] = ["train", "dev", "val", "test"];

/// How a data set's files are named. The first four are shared by several data sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileNaming {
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

/// A file that holds some of a data set's data.
pub struct DataFile<'a> {
    pub name: &'a str,
    /// The [`words`] of its path, without the extension.
    pub words: Vec<String>,
    pub split: Option<&'static str>,
}

/// Marks a file whose data another file may hold as well.
#[derive(Clone, Copy)]
pub struct Edition {
    /// Files with the same value here hold the same data.
    data: &'static str,
    /// Among the files with the same data, those of the lowest rank are read.
    rank: usize,
}

impl Edition {
    /// Whether the file of this edition is read in place of the `other`.
    pub fn supersedes(self, other: Self) -> bool {
        self.data == other.data && self.rank < other.rank
    }
}

impl FileNaming {
    /// Describes the file `name`, unless it holds none of the data.
    pub fn data_file(self, name: &str) -> Option<DataFile<'_>> {
        let mut file = DataFile { name, words: words(path::stem(name)), split: None };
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
        if !holds_data {
            return None;
        }
        // The file's own name counts before its folders' names.
        let named_split = file.words.iter().rev().find_map(|word| SPLITS.into_iter().find(|split| split == word));
        file.split = named_split.or(self.default_split());
        Some(file)
    }

    /// The split of a file whose name tells none.
    fn default_split(self) -> Option<&'static str> {
        match self {
            Self::Semeval2007 => Some("test"),
            Self::Semeval2018 => Some("train"),
            Self::Fewrel2 => Some("unsupervised"),
            _ => None,
        }
    }

    /// The file's edition, or `None` if no other file can hold the same data.
    pub fn edition(self, file: &DataFile<'_>) -> Option<Edition> {
        let rank = match self {
            // The column file holds every split, and SpERT's `train_dev` repeats two others.
            Self::Conll04 if path::extension(file.name) == "corp" => 0,
            Self::Conll04 if file.has("train") && file.has("dev") => 2,
            Self::Conll04 => 1,
            Self::Docred if file.has("revised") => 0,
            Self::Docred if file.has("distant") => 2,
            Self::Docred => 1,
            Self::Fewrel if file.has("uncased") => 1,
            Self::Fewrel if file.has("subset") => 2,
            Self::Fewrel => 0,
            // The test sentences come with their answers and without.
            Self::Semeval2007 if file.has("key") || file.has("score") => 0,
            Self::Semeval2010 if file.has("full") => 0,
            Self::Semeval2007 | Self::Semeval2010 => 1,
            _ => return None,
        };
        let data = if self == Self::Conll04 { "all" } else { file.split? };
        Some(Edition { data, rank })
    }
}

impl DataFile<'_> {
    /// Whether the file's path has this word.
    pub fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }
}

/// The runs of letters and digits in a name, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let words = name.split(|character: char| !character.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

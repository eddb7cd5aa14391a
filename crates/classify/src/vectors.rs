//! Static word vectors, from the text files of fastText, GloVe and word2vec.

use std::{
    collections::{BTreeMap, HashSet},
    io::{self, BufRead, Read},
    ops::Range,
    rc::Rc,
};

use relscope_config::sha256;
use relscope_corpus::Unlabelled;
use relscope_stats::Matrix;
use unicode_segmentation::UnicodeSegmentation;

/// No line of a file of vectors is longer than this many bytes.
const MAX_LINE: u64 = 1 << 20;

/// A sentence as the CNN reads it.
#[derive(Clone, Debug)]
pub struct Words {
    /// Vectors, which sentences may share.
    pub table: Rc<Matrix>,
    /// The row of each word.
    pub rows: Vec<usize>,
    /// The words of the head, and of the tail.
    pub entities: [Range<usize>; 2],
}

/// The vectors of the words that some texts have.
#[derive(Clone, Debug)]
pub struct WordVectors {
    /// Row 0 is all zeros, and stands for the words that the file lacks.
    table: Rc<Matrix>,
    rows: BTreeMap<String, usize>,
    /// A hash of the whole file.
    pub hash: String,
}

/// Why a file of vectors was refused.
#[derive(Debug, thiserror::Error)]
pub enum VectorsError {
    /// It could not be read.
    #[error("{0}. Check that it is a file that you may read")]
    Read(#[from] io::Error),
    /// It is compressed, or a binary model.
    #[error("line {0} is not text. Give the unpacked .vec or .txt file, and not a .bin, .gz or .zip")]
    Binary(usize),
    /// It has no vector.
    #[error("it holds no vectors. Give a text file with a word and its numbers on each line")]
    Empty,
    /// A line has another width than the first.
    #[error(
        "line {line} has a vector of width {found}, where the first line gives {expected}. Mend that line, or fetch the file again"
    )]
    Width {
        /// The line's number, counted from 1.
        line: usize,
        /// How many numbers the line has.
        found: usize,
        /// How many numbers each line should have.
        expected: usize,
    },
    /// A value is no finite number.
    #[error("line {0} has {1:?} where a finite number belongs. Mend that line")]
    Number(usize, String),
    /// It has fewer or more vectors than its first line says.
    #[error("its first line announces {0} vectors, and it has {1}. Fetch the file again, or correct that line")]
    Count(usize, usize),
}

impl WordVectors {
    /// Reads a file a line at a time, and keeps the words of the `instances`.
    pub fn read(mut file: impl BufRead, instances: &[Unlabelled<'_>]) -> Result<Self, VectorsError> {
        let words = instances.iter().flat_map(split).map(|(word, _)| word);
        let wanted: HashSet<String> = words.flat_map(|word| [word.into(), word.to_lowercase()]).collect();
        let mut width = None;
        let mut announced = None;
        let mut count = 0;
        let mut values = Vec::new();
        let mut rows = BTreeMap::new();
        let mut bytes = Vec::new();
        let mut hash = String::new();
        for number in 1.. {
            bytes.clear();
            if file.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            if bytes.contains(&0) || bytes.len() as u64 == MAX_LINE {
                return Err(VectorsError::Binary(number));
            }
            hash = sha256([hash.as_bytes(), &bytes]);
            // fastText's own files have a few words that are cut inside a character.
            let line = String::from_utf8_lossy(&bytes);
            let fields: Vec<_> = line.trim_start_matches('\u{feff}').split_ascii_whitespace().collect();
            match (&fields[..], width) {
                ([], _) => continue,
                ([size, columns], None) if let (Ok(size), Ok(columns @ 1..)) = (size.parse(), columns.parse()) => {
                    // The header of fastText's and word2vec's files.
                    announced = Some(size);
                    width = Some(columns);
                    continue;
                }
                _ => count += 1,
            }
            let numbers = || fields[1..].iter().rev().take_while(|field| field.parse::<f32>().is_ok()).count();
            let expected = *width.get_or_insert(fields.len() - 1);
            if expected == 0 {
                return Err(VectorsError::Empty);
            }
            // A few of GloVe's words hold spaces, so a line may have further fields before its numbers.
            if fields.len() != expected + 1 && numbers() != expected {
                return Err(VectorsError::Width { line: number, found: numbers(), expected });
            }
            let is_wanted = fields.len() == expected + 1 && wanted.contains(fields[0]) && !rows.contains_key(fields[0]);
            // The first vector is always parsed, so that a file of something else is refused.
            if is_wanted || count == 1 {
                let parse = |field: &&str| {
                    let value = field.parse().ok().filter(|value: &f32| value.is_finite());
                    value.ok_or_else(|| VectorsError::Number(number, field.chars().take(40).collect()))
                };
                let vector = fields[fields.len() - expected..].iter().map(parse).collect::<Result<Vec<f32>, _>>()?;
                if is_wanted {
                    rows.insert(fields[0].to_owned(), rows.len() + 1);
                    values.extend(vector);
                }
            }
        }
        let width = width.filter(|_| count > 0).ok_or(VectorsError::Empty)?;
        if let Some(announced) = announced.filter(|&announced| announced != count) {
            return Err(VectorsError::Count(announced, count));
        }
        let table = Matrix::zeros(1, width).vstack(&Matrix::new(rows.len(), width, values));
        Ok(Self { table: table.into(), rows, hash })
    }

    /// The length of a vector.
    pub fn width(&self) -> usize {
        self.table.columns()
    }

    /// The instance's words, each looked up as it is spelt and then in lower case. If there are more than `most`, the
    /// ones nearest to the entities are kept.
    pub fn words(&self, instance: &Unlabelled<'_>, most: usize) -> Words {
        let mut words = split(instance);
        let entities = [&instance.head_chars, &instance.tail_chars];
        let gap =
            |at: usize, chars: &Range<usize>| chars.start.saturating_sub(at).max((at + 1).saturating_sub(chars.end));
        words.sort_by_key(|&(_, at)| gap(at, entities[0]).min(gap(at, entities[1])));
        words.truncate(most);
        words.sort_by_key(|&(_, at)| at);
        let row = |word: &str| *self.rows.get(word).or_else(|| self.rows.get(&word.to_lowercase())).unwrap_or(&0);
        let before = |char| words.partition_point(|&(_, at)| at < char);
        Words {
            table: self.table.clone(),
            rows: words.iter().map(|&(word, _)| row(word)).collect(),
            entities: entities.map(|chars| before(chars.start)..before(chars.end)),
        }
    }
}

/// Each word or sign with its first code point. No word runs across the edge of an entity.
fn split<'a>(&Unlabelled { text, ref head_chars, ref tail_chars, .. }: &Unlabelled<'a>) -> Vec<(&'a str, usize)> {
    let edges = [0, head_chars.start, head_chars.end, tail_chars.start, tail_chars.end];
    let cuts = text.char_indices().enumerate().filter(|(char, _)| edges.contains(char)).map(|(_, (byte, _))| byte);
    let cuts: Vec<_> = cuts.chain([text.len()]).collect();
    let mut words = Vec::new();
    let mut char = 0;
    for word in cuts.windows(2).flat_map(|ends| text[ends[0]..ends[1]].split_word_bounds()) {
        if !word.trim().is_empty() {
            words.push((word, char));
        }
        char += word.chars().count();
    }
    words
}

//! The tags of words: outside any mention, or the beginning or the inside of a mention of some kind.

use std::ops::Range;

use relscope_stats::Matrix;

use crate::Kind;

/// The tag of a word that is part of no mention.
pub const OUTSIDE: usize = 0;
/// The number of tags.
pub const COUNT: usize = 1 + 2 * Kind::ALL.len();

/// The tag of a mention's first word.
pub fn beginning(kind: Kind) -> usize {
    1 + 2 * kind as usize
}

/// The tag of a mention's further words.
pub fn inside(kind: Kind) -> usize {
    beginning(kind) + 1
}

/// A mention as a run of words.
#[derive(Clone, Debug, PartialEq)]
pub struct TaggedWords {
    pub words: Range<usize>,
    pub kind: Kind,
    /// The lowest probability among its words that they are tagged as they are, whatever the kind.
    pub certainty: f32,
}

/// The mentions among words that have these `probabilities` for each tag, `[words, tags]`.
///
/// The boundaries are settled first, with the kinds added together, and each mention then takes the kind that its words
/// favour. So a name is not cut in two where its words disagree on the kind, as in "University of Basel".
pub fn decode(probabilities: &Matrix) -> Vec<TaggedWords> {
    let mut mentions: Vec<TaggedWords> = Vec::new();
    for (word, row) in probabilities.iter().enumerate() {
        let begins: f32 = Kind::ALL.iter().map(|&kind| row[beginning(kind)]).sum();
        let goes_on = 1.0 - row[OUTSIDE] - begins;
        let open = mentions.last_mut().filter(|mention| mention.words.end == word);
        match open {
            Some(mention) if row[OUTSIDE] <= 0.5 && goes_on > begins => {
                mention.words.end += 1;
                mention.certainty = mention.certainty.min(goes_on);
            }
            _ => {
                if let Some(mention) = open {
                    mention.certainty = mention.certainty.min(1.0 - goes_on);
                }
                if row[OUTSIDE] <= 0.5 {
                    mentions.push(TaggedWords { words: word..word + 1, kind: Kind::Name, certainty: begins });
                }
            }
        }
    }
    for mention in &mut mentions {
        let rows = || mention.words.clone().map(|word| probabilities.row(word));
        let support = |kind: Kind| rows().map(|row| row[beginning(kind)] + row[inside(kind)]).sum::<f32>();
        mention.kind = Kind::ALL.into_iter().max_by(|&a, &b| support(a).total_cmp(&support(b))).unwrap_or(Kind::Name);
    }
    mentions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_not_cut_where_its_words_disagree_on_the_kind() {
        let (school, place) = (Kind::Organisation, Kind::Place);
        let tags = [beginning(school), inside(school), inside(place), beginning(place), OUTSIDE, inside(Kind::Date)];
        let found = decode(&Matrix::from_fn(tags.len(), COUNT, |word, tag| f32::from(tags[word] == tag)));
        let found: Vec<_> = found.into_iter().map(|mention| (mention.words, mention.kind, mention.certainty)).collect();
        assert_eq!(found, [(0..3, school, 1.0), (3..4, place, 1.0), (5..6, Kind::Date, 0.0)]);
    }
}

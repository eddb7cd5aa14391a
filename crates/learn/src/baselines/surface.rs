//! What the baselines from before transformers see of an instance: its words and its entities' types.

use std::{hash::Hash, ops::Range};

use relscope_corpus::Unlabelled;
use relscope_stats::{Matrix, Numbering};

/// An instance's words in lower case, and its entities' types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surface {
    /// The type of the head, such as `PER`.
    pub head_type: String,
    /// The type of the tail.
    pub tail_type: String,
    /// The text of the head.
    pub head_name: String,
    /// The text of the tail.
    pub tail_name: String,
    /// The words between the entities.
    pub between: Vec<String>,
    /// The words before the first entity and after the second.
    pub outside: Vec<String>,
}

impl Surface {
    /// Splits an instance into words. The second argument holds the types of its head and its tail.
    pub fn new(instance: &Unlabelled<'_>, [head_type, tail_type]: [String; 2]) -> Self {
        let Unlabelled { text, head_chars: head, tail_chars: tail, .. } = instance;
        let lower_case =
            |chars: Range<usize>| text.chars().skip(chars.start).take(chars.len()).collect::<String>().to_lowercase();
        let words = |chars| -> Vec<String> {
            let part: String = lower_case(chars);
            part.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
        };
        Self {
            head_type,
            tail_type,
            head_name: lower_case(head.clone()),
            tail_name: lower_case(tail.clone()),
            between: words(head.end.min(tail.end)..head.start.max(tail.start)),
            outside: [words(0..head.start.min(tail.start)), words(head.end.max(tail.end)..text.len())].concat(),
        }
    }

    /// The types of the head and the tail.
    pub(super) fn type_pair(&self) -> (&str, &str) {
        (&self.head_type, &self.tail_type)
    }
}

/// One-hot encodes a `feature` of each surface, with a column for each of its values in order of first appearance.
pub(super) fn one_hot<'a, T: Eq + Hash>(surfaces: &'a [Surface], feature: impl Fn(&'a Surface) -> T) -> Matrix {
    let numbering = Numbering::of(surfaces.iter().map(&feature));
    let columns: Vec<Option<usize>> = surfaces.iter().map(|surface| numbering.get(&feature(surface))).collect();
    Matrix::from_fn(surfaces.len(), numbering.count(), |row, column| f32::from(columns[row] == Some(column)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_split_at_the_entities_in_either_order() {
        let surface = |head_chars, tail_chars| {
            let text = "In 1990, Zoë Ash was born in Orl, twice.";
            Surface::new(&Unlabelled { id: "", text, head_chars, tail_chars }, Default::default())
        };
        let Surface { head_name, tail_name, between, outside, .. } = surface(29..32, 9..16);
        assert_eq!([head_name, tail_name], ["orl", "zoë ash"]);
        assert_eq!(between.join(" "), "was born in");
        assert_eq!(outside.join(" "), "in 1990 twice");
        assert!(surface(9..16, 13..16).between.is_empty());
    }
}

//! What the systems from before transformers see of an instance: words and entity types.

use std::ops::Range;

use relscope_corpus::Unlabelled;

/// An instance's words in lower case, and its entities' types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Surface {
    /// The head's, and then the tail's.
    pub(super) types: [String; 2],
    pub(super) names: [String; 2],
    /// The words between the entities.
    pub(super) between: Vec<String>,
    /// The words before the first and after the second.
    pub(super) outside: Vec<String>,
}

impl Surface {
    /// Of an instance whose head and tail have these `types`.
    pub fn new(
        Unlabelled { text, head_chars: head, tail_chars: tail, .. }: &Unlabelled<'_>,
        types: [String; 2],
    ) -> Self {
        let part =
            |chars: Range<usize>| text.chars().skip(chars.start).take(chars.len()).collect::<String>().to_lowercase();
        let words = |chars| -> Vec<String> {
            let part: String = part(chars);
            part.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
        };
        Self {
            types,
            names: [head, tail].map(|chars| part(chars.clone())),
            between: words(head.end.min(tail.end)..head.start.max(tail.start)),
            outside: [words(0..head.start.min(tail.start)), words(head.end.max(tail.end)..text.len())].concat(),
        }
    }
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
        let Surface { names, between, outside, .. } = surface(29..32, 9..16);
        assert_eq!(names, ["orl", "zoë ash"]);
        assert_eq!((between.join(" "), outside.join(" ")), ("was born in".into(), "in 1990 twice".into()));
        assert!(surface(9..16, 13..16).between.is_empty());
    }
}

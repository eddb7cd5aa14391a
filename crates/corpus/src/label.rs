//! The labels that mean "no relation" or "none of the above", in their many spellings.

/// The label that readers give where a format marks a pair as unrelated but has no label for that.
pub const NO_RELATION: &str = "no_relation";

/// What a label says about its pair. Readers keep labels as they are spelt, and this interprets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LabelKind {
    /// The label names a relation.
    Relation,
    /// The pair is unrelated: `no_relation`, `Other`, `NA`, `N/A`, `None` and the like.
    NoRelation,
    /// The pair may be related, but by none of the relations on offer: `NOTA`, `none of the above`.
    NoneOfTheAbove,
}

impl LabelKind {
    /// Interprets a label. Letter case, spaces and punctuation do not matter.
    pub fn of(label: &str) -> Self {
        match squeeze(label).as_str() {
            "norelation" | "norel" | "notrelated" | "unrelated" | "other" | "na" | "none" | "null" | "nil" => {
                Self::NoRelation
            }
            "nota" | "noneoftheabove" | "noneofabove" | "noneofthese" => Self::NoneOfTheAbove,
            _ => Self::Relation,
        }
    }
}

/// Reduces a text to its letters and digits, in lower case, so that two spellings can be compared.
pub fn squeeze(text: &str) -> String {
    text.chars().flat_map(squeeze_char).collect()
}

/// What [`squeeze`] makes of one character.
pub fn squeeze_char(character: char) -> impl Iterator<Item = char> {
    character.to_lowercase().filter(|character| character.is_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn none_of_the_above_is_kept_apart_from_no_relation() {
        for (labels, kind) in [
            (&[NO_RELATION, "Other", "NA", "n/a", "NONE", "No relation"][..], LabelKind::NoRelation),
            (&["NOTA", "none-of-the-above", "None of the above"], LabelKind::NoneOfTheAbove),
            (&["per:other_family", "nationality", "P17", "0"], LabelKind::Relation),
        ] {
            assert!(labels.iter().all(|label| LabelKind::of(label) == kind), "{labels:?}");
        }
    }
}

//! A relation as a user writes it: a sentence with slots for the two entities.

use std::str::FromStr;

use crate::Kind;

/// A pattern such as `{head:PER} married {tail:PER}`.
///
/// Each slot must name its entity's type. Without that, the entailment model accepts that a person met a year.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    /// The sentence, with plain `{head}` and `{tail}`.
    pub(crate) text: String,
    /// The kinds of the head and of the tail.
    pub(crate) kinds: [Kind; 2],
}

impl Pattern {
    /// The relation's name, which is the pattern's words without its slots.
    pub fn name(&self) -> String {
        self.text.replace("{head}", " ").replace("{tail}", " ").split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let mut text = written.to_owned();
        let mut take_slot = |role: &str| {
            let slot = |kind: Kind| format!("{{{role}:{}}}", kind.type_name());
            let is_alone = text.matches(&format!("{{{role}")).count() == 1;
            let Some(kind) = Kind::ALL.into_iter().find(|&kind| is_alone && text.contains(&slot(kind))) else {
                let types = Kind::ALL.map(Kind::type_name).join(", ");
                return Err(format!("it needs {{{role}:TYPE}} once, where TYPE is one of {types}"));
            };
            text = text.replace(&slot(kind), &format!("{{{role}}}"));
            Ok(kind)
        };
        let kinds = [take_slot("head")?, take_slot("tail")?];
        let pattern = Self { text, kinds };
        if pattern.name().is_empty() { Err("it needs words besides its two slots".into()) } else { Ok(pattern) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_has_each_slot_once_and_with_its_type() {
        let pattern: Pattern = "{tail:LOC} was bought by {head:ORG}".parse().unwrap();
        assert_eq!((pattern.name().as_str(), pattern.kinds), ("was bought by", [Kind::Organisation, Kind::Place]));
        for wrong in
            ["{head} met {tail}", "{head:PER} met {head:PER}", "{head:FIRM} has {tail:PER}", "{head:PER} {tail:PER}"]
        {
            assert!(wrong.parse::<Pattern>().is_err(), "{wrong}");
        }
    }
}

//! The kinds of entity that the prose model tells apart.

use serde::Deserialize;

/// What sort of thing a mention names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A person.
    Person,
    /// A firm, a school, a party, a team or another body.
    Organisation,
    /// A place, or the adjective of a country.
    Place,
    /// A day, a month or a year.
    Date,
    /// A quantity.
    Number,
    /// Any other name, as of a work, an event or an award.
    Name,
    /// A common noun for an occupation, an office, a field, a genre or an instrument.
    Term,
}

impl Kind {
    /// Every kind, in the order of the model's tags.
    pub const ALL: [Self; 7] =
        [Self::Person, Self::Organisation, Self::Place, Self::Date, Self::Number, Self::Name, Self::Term];

    /// Whether its mentions are proper names.
    pub fn is_name(self) -> bool {
        !matches!(self, Self::Date | Self::Number | Self::Term)
    }

    /// A word for any entity of this kind.
    pub(crate) fn in_general(self) -> &'static str {
        match self {
            Self::Person => "someone",
            Self::Organisation => "an organisation",
            Self::Place => "a place",
            Self::Date => "a year",
            Self::Number | Self::Name | Self::Term => "something",
        }
    }

    /// The entity's type in records and exports. These are the usual names of CoNLL and DocRED.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Person => "PER",
            Self::Organisation => "ORG",
            Self::Place => "LOC",
            Self::Date => "TIME",
            Self::Number => "NUM",
            Self::Name => "MISC",
            Self::Term => "TERM",
        }
    }
}

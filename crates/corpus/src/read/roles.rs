//! What a column of a table, or a key of a record, is for.

use std::ops::{Index, IndexMut};

use super::Columns;
use crate::label::squeeze;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Text,
    Head,
    Tail,
    Label,
    Id,
    HeadStart,
    HeadEnd,
    TailStart,
    TailEnd,
}

/// The usual names, [squeezed](squeeze), the best first.
const NAMES: [(Role, &[&str]); 5] = [
    (Role::Text, &["text", "sentence", "sent", "context"]),
    (Role::Head, &["head", "subject", "subj", "e1", "entity1", "headentity", "ent1", "arg1"]),
    (Role::Tail, &["tail", "object", "obj", "e2", "entity2", "tailentity", "ent2", "arg2"]),
    (Role::Label, &["label", "relation", "relationtype", "relationlabel", "relationship", "predicate", "rel"]),
    (Role::Id, &["id"]),
];

/// What may follow a name of the head or the tail, and the roles that it then stands for.
const SUFFIXES: [(&[&str], [Role; 2]); 4] = [
    (&["text", "name", "mention"], [Role::Head, Role::Tail]),
    (&["start", "begin", "startoffset", "startchar"], [Role::HeadStart, Role::TailStart]),
    (&["end", "endoffset", "endchar"], [Role::HeadEnd, Role::TailEnd]),
    // DeepKE gives the start alone, under this name.
    (&["offset"], [Role::HeadStart, Role::TailStart]),
];

impl Role {
    pub const ALL: [Self; 9] = {
        use Role::*;
        [Text, Head, Tail, Label, Id, HeadStart, HeadEnd, TailStart, TailEnd]
    };
    /// The name, start and end of the head, and of the tail.
    pub const ENTITIES: [[Self; 3]; 2] =
        [[Self::Head, Self::HeadStart, Self::HeadEnd], [Self::Tail, Self::TailStart, Self::TailEnd]];

    /// Its own name as a key.
    pub fn key(self) -> &'static str {
        ["text", "head", "tail", "label", "id", "head_start", "head_end", "tail_start", "tail_end"][self as usize]
    }

    /// The flag that names its column.
    pub fn flag(self) -> String {
        format!("--{}-column", self.key().replace('_', "-"))
    }

    /// What the user gave for that flag.
    pub fn given(self, columns: &Columns) -> Option<&str> {
        let Columns { text, head, tail, label, id, head_start, head_end, tail_start, tail_end } = columns;
        [text, head, tail, label, id, head_start, head_end, tail_start, tail_end][self as usize].as_deref()
    }

    /// The role that a name usually stands for, and its rank among the names for that role.
    pub fn of(name: &str) -> Option<(Self, usize)> {
        let name = squeeze(name);
        let plain = |name: &str| {
            NAMES.iter().find_map(|(role, names)| Some((*role, names.iter().position(|known| *known == name)?)))
        };
        plain(&name).or_else(|| {
            SUFFIXES.iter().enumerate().find_map(|(index, (suffixes, [head, tail]))| {
                let demotion = 100 * (index + 1);
                match suffixes.iter().find_map(|suffix| plain(name.strip_suffix(suffix)?))? {
                    (Self::Head, rank) => Some((*head, rank + demotion)),
                    (Self::Tail, rank) => Some((*tail, rank + demotion)),
                    _ => None,
                }
            })
        })
    }
}

/// The column, from 0, that plays each [`Role`].
#[derive(Clone, Debug, Default)]
pub struct Roles([Option<usize>; 9]);

impl Roles {
    /// Takes the columns that the user gave, and finds the others by their usual names.
    pub fn assign(names: &[impl AsRef<str>], columns: &Columns) -> Self {
        let mut roles = Self::given(names, columns);
        let usual = names.iter().enumerate().filter_map(|(column, name)| Some((Role::of(name.as_ref())?, column)));
        let mut usual: Vec<_> = usual.collect();
        usual.sort_by_key(|&((_, rank), column)| (rank, column));
        for ((role, _), column) in usual {
            if roles[role].is_none() && role.given(columns).is_none() && !roles.uses(column) {
                roles[role] = Some(column);
            }
        }
        roles
    }

    /// Only the columns that the user gave, by name or by number.
    pub fn given(names: &[impl AsRef<str>], columns: &Columns) -> Self {
        Self(Role::ALL.map(|role| {
            let given = role.given(columns)?;
            let named = |same: &dyn Fn(&str) -> bool| names.iter().position(|name| same(name.as_ref()));
            named(&|name| name.trim() == given)
                .or_else(|| given.parse::<usize>().ok()?.checked_sub(1).filter(|&column| column < names.len()))
                .or_else(|| named(&|name| squeeze(name) == squeeze(given) && !squeeze(name).is_empty()))
        }))
    }

    pub fn uses(&self, column: usize) -> bool {
        self.0.contains(&Some(column))
    }

    /// Whether both entities have a name or offsets.
    pub fn locate_both(&self) -> bool {
        let has = |role: Role| self[role].is_some();
        Role::ENTITIES.into_iter().all(|[name, start, end]| has(name) || (has(start) && has(end)))
    }
}

impl Index<Role> for Roles {
    type Output = Option<usize>;

    fn index(&self, role: Role) -> &Option<usize> {
        &self.0[role as usize]
    }
}

impl IndexMut<Role> for Roles {
    fn index_mut(&mut self, role: Role) -> &mut Option<usize> {
        &mut self.0[role as usize]
    }
}

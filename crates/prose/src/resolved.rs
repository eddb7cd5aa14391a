//! A sentence as the pair head and the entailment model read it: with a name in place of its pronoun.

use std::ops::Range;

use crate::mention::{Form, MarkedSentence};

pub struct ResolvedSentence {
    pub text: String,
    /// The code points of each of the sentence's mentions in that text.
    pub spans: Vec<Range<usize>>,
    /// What each mention is called in that text.
    pub names: Vec<String>,
}

impl ResolvedSentence {
    pub fn new(sentence: &MarkedSentence) -> Self {
        let mut characters: Vec<char> = Vec::new();
        let mut spans = Vec::new();
        let mut names = Vec::new();
        let mut copied = 0;
        for mention in &sentence.mentions {
            characters.extend(&sentence.characters[copied..mention.chars.start]);
            copied = mention.chars.end;
            let name =
                if mention.form == Form::Name { sentence.text(mention.chars.clone()) } else { mention.entity.clone() };
            let start = characters.len();
            characters.extend(name.chars());
            spans.push(start..characters.len());
            names.push(name);
            if mention.form == Form::Possessive {
                characters.extend("'s".chars());
            }
        }
        characters.extend(&sentence.characters[copied..]);
        Self { text: characters.into_iter().collect(), spans, names }
    }
}

//! The settings that decide how an encoder is cut and what it reads.

use serde::{Deserialize, Serialize};

use super::Settings;

/// How an entity's tokens become one vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// Their mean (eq. 7).
    #[default]
    Mean,
    /// The largest value in each dimension.
    Max,
}

/// Words that follow each sentence, such as `{tail} is the {mask} of {head} .`
///
/// The state at each `{mask}` joins the relation vector.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Prompt(pub(super) String);

/// One of the words of a [`Prompt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptPart<'a> {
    /// `{head}`.
    Head,
    /// `{tail}`.
    Tail,
    /// `{mask}`.
    Mask,
    /// `{sep}`: the piece that ends a sentence.
    Separator,
    /// Anything else.
    Word(&'a str),
}

impl Prompt {
    const MAX_WORDS: usize = 32;
    /// Each widens the relation vector, and the whitening grows with the square of that.
    const MAX_MASKS: usize = 4;

    fn masks(&self) -> usize {
        self.parts().filter(|&part| part == PromptPart::Mask).count()
    }

    /// Its words in order.
    pub fn parts(&self) -> impl Iterator<Item = PromptPart<'_>> {
        self.0.split_whitespace().map(|word| match word {
            "{head}" => PromptPart::Head,
            "{tail}" => PromptPart::Tail,
            "{mask}" => PromptPart::Mask,
            "{sep}" => PromptPart::Separator,
            word => PromptPart::Word(word),
        })
    }
}

impl TryFrom<String> for Prompt {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let prompt = Self(text);
        if prompt.parts().any(|part| matches!(part, PromptPart::Word(word) if word.contains(['{', '}']))) {
            Err("its slots are {head}, {tail}, {mask} and {sep}, each with spaces round it".into())
        } else if prompt.parts().count() > Self::MAX_WORDS {
            Err(format!("it may have at most {} words", Self::MAX_WORDS))
        } else if prompt.masks() > Self::MAX_MASKS {
            Err(format!("it may have at most {} masks", Self::MAX_MASKS))
        } else {
            Ok(prompt)
        }
    }
}

/// A frozen depth, a trained depth, and the rows that are wanted from the top. Each field is the
/// setting of its name.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Shape {
    pub layer: Option<usize>,
    pub height: f64,
    pub trained_blocks: usize,
    pub pooling: Pooling,
    pub markers: bool,
    pub prompt: Option<Prompt>,
}

impl Shape {
    /// The paper's shape: one trained block at `layer`, or else two thirds of the way up.
    pub fn at(layer: Option<usize>) -> Self {
        Self { layer, ..Settings::paper().shape() }
    }

    /// How many token states make one relation vector.
    pub fn parts(&self) -> usize {
        2 + self.prompt.as_ref().map_or(0, Prompt::masks)
    }

    /// The block that is read, counted from 1, in an encoder of this many.
    pub fn layer_of(&self, blocks: usize) -> usize {
        self.layer.unwrap_or((self.height * blocks as f64 - 1e-6).ceil().max(1.0) as usize)
    }
}

impl Settings {
    /// What these ask of the encoder.
    pub fn shape(&self) -> Shape {
        let Self { layer, height, trained_blocks, pooling, markers, .. } = *self;
        let prompt = self.prompt.clone().filter(|prompt| prompt.parts().next().is_some());
        Shape { layer, height, trained_blocks, pooling, markers, prompt }
    }
}

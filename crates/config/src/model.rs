//! The settings that decide how an encoder is cut and what it reads.

use serde::{Deserialize, Serialize};

/// How an entity's tokens become one vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pooling {
    /// The mean of the tokens' states (eq. 7).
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
pub struct Prompt(pub(crate) String);

/// One of the words of a [`Prompt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptPart<'a> {
    /// `{head}`, which stands for the head entity's words.
    Head,
    /// `{tail}`, which stands for the tail entity's words.
    Tail,
    /// `{mask}`, which stands for the encoder's mask token.
    Mask,
    /// `{sep}`: the piece that ends a sentence.
    Separator,
    /// Any other word, which stands for itself.
    Word(&'a str),
}

impl Prompt {
    const MAX_WORDS: usize = 32;
    /// Each mask widens the relation vector, and the whitening's matrix grows with the square of that width.
    const MAX_MASKS: usize = 4;

    fn masks(&self) -> usize {
        self.parts().filter(|&part| part == PromptPart::Mask).count()
    }

    /// The prompt's words, in order.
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

/// Which blocks of the encoder are trained, and which tokens are read from them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelSettings {
    /// The block that is trained and read, counted from 1. Unset, `height` decides.
    pub layer: Option<usize>,
    /// How far up the encoder the trained block lies, as a share of its blocks.
    #[serde(default = "default_height")]
    pub height: f64,
    /// How many blocks are trained: the one that is read, and those below it, as far as there are any.
    #[serde(default = "default_trained_blocks")]
    pub trained_blocks: usize,
    /// How an entity's tokens become one vector.
    #[serde(default)]
    pub pooling: Pooling,
    /// Whether markers surround the entities and stand for them.
    #[serde(default)]
    pub markers: bool,
    /// Words that follow each sentence.
    #[serde(default)]
    pub prompt: Option<Prompt>,
    /// Whether the words between the entities are a part of the relation vector. Unset, the start decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub between: Option<bool>,
    /// Whether each sentence is read a second time, with its entities blanked. Unset, the start decides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub blanked: Option<bool>,
}

const fn default_height() -> f64 {
    2.0 / 3.0
}

const fn default_trained_blocks() -> usize {
    1
}

impl ModelSettings {
    /// The paper trains one block, two thirds of the way up, and averages each entity's tokens.
    pub(crate) const PAPER: Self = Self {
        layer: None,
        height: default_height(),
        trained_blocks: default_trained_blocks(),
        pooling: Pooling::Mean,
        markers: false,
        prompt: None,
        between: None,
        blanked: None,
    };

    /// The keys that are not written at all while they are unset, so that runs without them keep their ids.
    pub(crate) const OMITTED_KEYS: [&str; 2] = ["between", "blanked"];

    /// The paper's settings, with the trained block at `layer` if that is given.
    pub fn at(layer: Option<usize>) -> Self {
        Self { layer, ..Self::PAPER }
    }

    /// The prompt, unless it has no words. Setting an empty prompt is how a user turns a recipe's prompt off.
    pub fn active_prompt(&self) -> Option<&Prompt> {
        self.prompt.as_ref().filter(|prompt| prompt.parts().next().is_some())
    }

    /// Whether the words between the entities are a part of the relation vector.
    pub fn reads_between(&self) -> bool {
        self.between == Some(true)
    }

    /// Whether each sentence is read a second time, with its entities blanked.
    pub fn reads_blanked(&self) -> bool {
        self.blanked == Some(true)
    }

    /// How many token states make one relation vector: the head's, the tail's, that of the words between them if those
    /// are read, and one for each mask of the prompt.
    pub fn parts(&self) -> usize {
        2 + usize::from(self.reads_between()) + self.prompt.as_ref().map_or(0, Prompt::masks)
    }

    /// The block that is read, counted from 1, in an encoder with this many `blocks`.
    pub fn layer_of(&self, blocks: usize) -> usize {
        self.layer.unwrap_or((self.height * blocks as f64 - 1e-6).ceil().max(1.0) as usize)
    }
}

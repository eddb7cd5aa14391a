//! Builds or corrects a BERT's `tokenizer.json` from the checkpoint's other files.
//!
//! Older BERT checkpoints have a `vocab.txt` where newer ones have a `tokenizer.json`. With either,
//! `tokenizer_config.json` decides whether text is lower-cased.

use relscope_weights::ModelError;
use serde::Deserialize;
use serde_json::Value;
use tokenizers::{
    AddedToken, Tokenizer,
    models::{bpe::Vocab, wordpiece::WordPiece},
    normalizers::BertNormalizer,
    pre_tokenizers::bert::BertPreTokenizer,
};

const SPECIAL: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];

/// A vocabulary is cased if more than this share of its pieces have a capital. An uncased one may have strays:
/// about 0.1% of uncased SciBERT's pieces do.
const CASED_SHARE: f64 = 0.02;

/// The keys of a `tokenizer_config.json` that matter here. A missing key has the default of `transformers`.
#[derive(Default, Deserialize)]
struct TokenizerOptions {
    tokenizer_class: Option<String>,
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

impl TokenizerOptions {
    /// Parses the file. Empty bytes stand for a checkpoint that does not have it.
    fn from_json(json: &[u8]) -> Result<Self, ModelError> {
        if json.is_empty() {
            return Ok(Self::default());
        }
        serde_json::from_slice(json).map_err(|error| ModelError::damaged("tokenizer_config.json", error))
    }
}

impl crate::Tokenizer {
    /// Gives a BERT's `tokenizer.json` the `do_lower_case` of its `tokenizer_config.json`, which `transformers`
    /// prefers where the two disagree. Pass empty bytes as `options` if there is no such file.
    ///
    /// A file that needs no change keeps its bytes, and so its hash.
    pub fn apply_options(json: Vec<u8>, options: &[u8]) -> Result<Vec<u8>, ModelError> {
        let Some(wanted) = TokenizerOptions::from_json(options)?.do_lower_case else { return Ok(json) };
        let mut file: Value =
            serde_json::from_slice(&json).map_err(|error| ModelError::damaged("tokenizer.json", error))?;
        if file["normalizer"]["type"] != "BertNormalizer" || file["normalizer"]["lowercase"] == wanted {
            return Ok(json);
        }
        file["normalizer"]["lowercase"] = wanted.into();
        Ok(file.to_string().into_bytes())
    }
}

/// Builds the `tokenizer.json` that goes with a `vocab.txt` and its `tokenizer_config.json`.
///
/// If there is no `tokenizer_config.json`, pass empty bytes as `options`. Then text is lower-cased, unless the
/// vocabulary is a cased one.
pub fn word_piece_tokenizer(vocabulary: &[u8], options: &[u8]) -> Result<Vec<u8>, ModelError> {
    let lower_by_default = !options.is_empty() || !is_cased(&String::from_utf8_lossy(vocabulary));
    let options = TokenizerOptions::from_json(options)?;
    let is_word_piece = |class: &String| class.starts_with("BertTokenizer") || class.starts_with("DistilBertTokenizer");
    if let Some(class) = options.tokenizer_class.filter(|class| !is_word_piece(class)) {
        return Err(ModelError::Unsupported(format!("tokenizer_class {class:?}")));
    }
    let build = || -> tokenizers::Result<String> {
        let pieces: Vocab = str::from_utf8(vocabulary)?.lines().map(str::to_owned).zip(0..).collect();
        let special = SPECIAL.into_iter().filter(|piece| pieces.contains_key(*piece));
        let special: Vec<AddedToken> = special.map(|piece| AddedToken::from(piece, true)).collect();
        let mut tokenizer = Tokenizer::new(WordPiece::builder().vocab(pieces).build()?);
        let chinese = options.tokenize_chinese_chars.unwrap_or(true);
        let lower = options.do_lower_case.unwrap_or(lower_by_default);
        tokenizer.with_normalizer(Some(BertNormalizer::new(true, chinese, options.strip_accents, lower)))?;
        tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
        tokenizer.add_special_tokens(special)?;
        tokenizer.to_string(false)
    };
    build().map(String::into_bytes).map_err(|error| ModelError::damaged("vocab.txt", error))
}

fn is_cased(vocabulary: &str) -> bool {
    // Special and unused pieces stand in square brackets.
    let pieces: Vec<&str> = vocabulary.lines().filter(|piece| !piece.starts_with('[')).collect();
    let with_capitals = pieces.iter().filter(|piece| piece.contains(char::is_uppercase)).count();
    with_capitals as f64 > CASED_SHARE * pieces.len() as f64
}

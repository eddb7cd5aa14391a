//! Older BERT checkpoints have a `vocab.txt` where newer ones have a `tokenizer.json`.

use serde::Deserialize;
use tokenizers::{
    AddedToken, Tokenizer,
    models::{bpe::Vocab, wordpiece::WordPiece},
    normalizers::BertNormalizer,
    pre_tokenizers::bert::BertPreTokenizer,
};

use crate::ModelError;

const SPECIAL: [&str; 5] = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"];

/// The part of a `tokenizer_config.json` that matters. What it leaves out is as in `transformers`.
#[derive(Deserialize)]
struct Options {
    tokenizer_class: Option<String>,
    do_lower_case: Option<bool>,
    strip_accents: Option<bool>,
    tokenize_chinese_chars: Option<bool>,
}

/// The `tokenizer.json` that goes with a `vocab.txt` and its `tokenizer_config.json`.
///
/// Without that file (pass no bytes) text is lower-cased, unless the vocabulary has capitals.
pub fn word_piece_tokenizer(vocabulary: &[u8], options: &[u8]) -> Result<Vec<u8>, ModelError> {
    let has_capitals = |piece: &[u8]| !piece.starts_with(b"[") && piece.iter().any(u8::is_ascii_uppercase);
    let options: &[u8] = match options {
        [] if vocabulary.split(|&byte| byte == b'\n').any(has_capitals) => br#"{"do_lower_case": false}"#,
        [] => b"{}",
        given => given,
    };
    let options: Options =
        serde_json::from_slice(options).map_err(|error| ModelError::damaged("tokenizer_config.json", error))?;
    let is_plain = |class: &String| class.starts_with("BertTokenizer") || class.starts_with("DistilBertTokenizer");
    if let Some(class) = options.tokenizer_class.filter(|class| !is_plain(class)) {
        return Err(ModelError::Unsupported(format!("tokenizer_class {class:?}")));
    }
    let build = || -> tokenizers::Result<String> {
        let pieces: Vocab = str::from_utf8(vocabulary)?.lines().map(str::to_owned).zip(0..).collect();
        let special = SPECIAL.into_iter().filter(|piece| pieces.contains_key(*piece));
        let special: Vec<AddedToken> = special.map(|piece| AddedToken::from(piece, true)).collect();
        let mut tokenizer = Tokenizer::new(WordPiece::builder().vocab(pieces).build()?);
        let (chinese, lower) = (options.tokenize_chinese_chars.unwrap_or(true), options.do_lower_case.unwrap_or(true));
        tokenizer.with_normalizer(Some(BertNormalizer::new(true, chinese, options.strip_accents, lower)))?;
        tokenizer.with_pre_tokenizer(Some(BertPreTokenizer));
        tokenizer.add_special_tokens(special)?;
        tokenizer.to_string(false)
    };
    build().map(String::into_bytes).map_err(|error| ModelError::damaged("vocab.txt", error))
}

//! An encoder's three files, and the smaller copies of its weights that the playground downloads.

use relscope_config::sha256;

use crate::{ModelError, Precision, WeightsReader, WeightsWriter};

/// How the names of the tensors of BERT's block `layer` begin. Blocks are counted from 1.
pub fn block_prefix(layer: usize) -> String {
    format!("encoder.layer.{}.", layer - 1)
}

/// The contents of a checkpoint's three files.
#[derive(Clone, Copy)]
pub struct EncoderFiles<'a> {
    /// `config.json`.
    pub config: &'a [u8],
    /// `tokenizer.json`.
    pub tokenizer: &'a [u8],
    /// `model.safetensors`.
    pub weights: &'a [u8],
}

impl EncoderFiles<'_> {
    /// The hash that names this revision of the encoder.
    pub fn hash(&self) -> String {
        sha256([self.config, self.tokenizer, self.weights])
    }

    /// Packs a BERT's embeddings, its first `depth` blocks and any classifier into a small weights file.
    /// The word embeddings, which are most of it, are in 8 bits, and the rest is in 16.
    pub fn pack(&self, depth: usize) -> Result<Vec<u8>, ModelError> {
        let mut prefixes: Vec<String> = (1..=depth).map(block_prefix).collect();
        prefixes.extend(["embeddings.".into(), "classifier.".into()]);
        self.packed(&prefixes, depth)
    }

    /// Packs a BERT's block `layer` into a weights file of its own, in 16 bits.
    pub fn pack_block(&self, layer: usize) -> Result<Vec<u8>, ModelError> {
        self.packed(&[block_prefix(layer)], 1)
    }

    fn packed(&self, prefixes: &[String], blocks: usize) -> Result<Vec<u8>, ModelError> {
        let reader = WeightsReader::new(self.weights)?;
        let needed = |name: &&str| prefixes.iter().any(|prefix| name.starts_with(prefix)) && !name.ends_with("_ids");
        let mut writer = WeightsWriter::new(Precision::Half);
        for name in reader.names().filter(needed) {
            let matrix = reader.any_matrix(name)?;
            if name.contains("word_embeddings") {
                writer.add_as(name, &matrix, Precision::Byte);
            } else {
                writer.add(name, &matrix);
            }
        }
        Ok(writer.finish(format!(r#"{{"version":1,"blocks":{blocks}}}"#)))
    }
}

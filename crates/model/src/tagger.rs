//! Finds entities with a token-classification checkpoint.

use std::{collections::BTreeMap, ops::Range};

use burn::tensor::Device;
use relscope_corpus::{Document, Entity, sentences};
use relscope_weights::CONFIG_FILE;
use serde::{Deserialize, Serialize};

use crate::{
    EncoderConfig, EncoderFiles, FrozenLayers, Linear, ModelError, Tokenizer, WeightsReader,
    tensor::read,
    tokenizer::{Window, Word},
};

/// How many sentences are tagged between two reports of progress.
const GROUP: usize = 128;
/// Pairs grow with the square of the entities, and a sentence with more than this is a list.
const MAX_ENTITIES: usize = 30;

/// An entity that a [`Tagger`] found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    /// Its code points in the sentence.
    pub chars: Range<usize>,
    /// Its type, as the model names it: `PER`.
    pub kind: String,
}

/// A whole frozen encoder under a linear layer that gives each word piece a tag such as `B-PER`.
pub struct Tagger {
    tokenizer: Tokenizer,
    encoder: FrozenLayers,
    classifier: Linear,
    tags: Vec<String>,
}

impl Tagger {
    /// Loads a checkpoint, and refuses one that was not trained to classify tokens.
    pub fn load(files: EncoderFiles<'_>, device: &Device) -> Result<Self, ModelError> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Head {
            architectures: Vec<String>,
            id2label: BTreeMap<usize, String>,
        }
        let config = EncoderConfig::from_json(files.config)?;
        let Head { architectures, id2label } =
            serde_json::from_slice(files.config).map_err(|error| ModelError::damaged(CONFIG_FILE, error))?;
        if id2label.is_empty() || architectures.iter().any(|name| !name.ends_with("ForTokenClassification")) {
            return Err(ModelError::NoTagger);
        }
        // Tags that were never named, such as `LABEL_0`, would make an entity of every word.
        if !id2label.values().any(|tag| tag == "O") {
            return Err(ModelError::Unsupported("id2label, which has no tag \"O\" for ordinary words,".to_owned()));
        }
        let reader = WeightsReader::new(files.weights)?;
        let mut source = |name: &str, shape| reader.matrix(name, shape);
        Ok(Self {
            tokenizer: Tokenizer::new(files.tokenizer, &config)?,
            classifier: Linear::load(&mut source, "classifier", [config.hidden_size, id2label.len()], device)?,
            encoder: FrozenLayers::load(&mut source, &config, config.num_hidden_layers, device)?,
            tags: id2label.into_values().collect(),
        })
    }

    /// [Marks](Self::mark) plain texts, and pairs the entities that share a sentence. Returns what was
    /// done, in words that call the model by its `name`.
    pub async fn pair<E: From<ModelError>>(
        &self,
        documents: &mut [Document],
        name: &str,
        progress: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<String, E> {
        let sentences = self.mark(documents, progress).await?;
        let crowded: usize = documents.iter_mut().map(|document| document.pair_within(MAX_ENTITIES)).sum();
        let total = |of: fn(&Document) -> usize| documents.iter().map(of).sum::<usize>();
        let (entities, pairs) = (total(|document| document.entities.len()), total(|document| document.relations.len()));
        let mut steps = format!(
            "The input is plain text. It was split into {sentences} sentences, {name} found {entities} entities in them, and those \
             that share a sentence were made into {pairs} pairs, with the earlier one as the head. Such pairs may hold no relation"
        );
        if crowded > 0 {
            steps += &format!(
                ". Sentences with more than {MAX_ENTITIES} entities were taken for lists and not paired: {crowded}"
            );
        }
        Ok(steps)
    }

    /// Adds the entities of each sentence to its document, and returns the number of sentences.
    /// `progress` hears how many of them are done, and may stop the work.
    pub async fn mark<E: From<ModelError>>(
        &self,
        documents: &mut [Document],
        mut progress: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<usize, E> {
        // Each sentence's document, its bytes there, and its first code point.
        let mut all = Vec::new();
        for (index, Document { text, .. }) in documents.iter().enumerate() {
            let (mut passed, mut first) = (0, 0);
            for bytes in sentences(text) {
                first += text[std::mem::replace(&mut passed, bytes.start)..bytes.start].chars().count();
                all.push((index, bytes, first));
            }
        }
        for (number, group) in all.chunks(GROUP).enumerate() {
            progress(number * GROUP, all.len())?;
            let texts: Vec<&str> =
                group.iter().map(|(index, bytes, _)| &documents[*index].text[bytes.clone()]).collect();
            let found = self.find(&texts).await?;
            for ((index, bytes, first), mentions) in group.iter().zip(found) {
                let Document { text, entities, .. } = &mut documents[*index];
                for Mention { chars, kind } in mentions {
                    let Some(entity) = Entity::at(&text[bytes.clone()], chars) else { continue };
                    // Some tokenisers count the space before a word as part of it.
                    let start =
                        first + entity.start + entity.text.chars().take_while(|first| first.is_whitespace()).count();
                    let trimmed =
                        Entity { start, end: first + entity.end, text: entity.text.trim_start().into(), ..entity };
                    entities.extend((trimmed.start < trimmed.end).then(|| trimmed.typed(Some(&kind))));
                }
            }
        }
        progress(all.len(), all.len())?;
        Ok(all.len())
    }

    /// The entities of each sentence, in order. A word takes the tag of its first piece. A sentence
    /// that is too long for the model is read in parts, so none of it is left out.
    pub async fn find(&self, sentences: &[&str]) -> Result<Vec<Vec<Mention>>, ModelError> {
        let windows = sentences.iter().map(|text| self.tokenizer.windows(text)).collect::<Result<Vec<_>, _>>()?;
        let mut tags = BTreeMap::<&[u32], Vec<usize>>::new();
        for chunk in self.encoder.chunks(windows.iter().flatten().map(|window| window.ids.as_slice()).collect()) {
            let scores = read(self.classifier.forward(self.encoder.forward(&chunk))).await?;
            if !scores.is_finite() {
                return Err(ModelError::NotFinite);
            }
            let mut best = scores.argmax_rows().into_iter();
            tags.extend(chunk.iter().map(|&ids| (ids, best.by_ref().take(ids.len()).collect())));
        }
        let sentence = |windows: &Vec<Window>| {
            mentions(windows.iter().flat_map(|window| {
                let tags = &tags[window.ids.as_slice()];
                window.words.iter().map(|Word { piece, chars }| (chars.clone(), self.tags[tags[*piece]].as_str()))
            }))
        };
        Ok(windows.iter().map(sentence).collect())
    }
}

/// Joins tagged words into entities. It reads the IOB, BIOES and BILOU schemes, and bare types.
fn mentions<'a>(words: impl Iterator<Item = (Range<usize>, &'a str)>) -> Vec<Mention> {
    let (mut found, mut open) = (Vec::<Mention>::new(), false);
    for (chars, tag) in words {
        let (mark, kind) = tag.split_once('-').filter(|(mark, _)| mark.len() == 1).unwrap_or(("I", tag));
        match found.last_mut() {
            _ if tag == "O" => {}
            Some(last) if open && last.kind == kind && ["I", "E", "L"].contains(&mark) => last.chars.end = chars.end,
            _ => found.push(Mention { chars, kind: kind.into() }),
        }
        open = tag != "O" && ["B", "I"].contains(&mark);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(tags: &str) -> String {
        let found = mentions(tags.split(' ').enumerate().map(|(index, tag)| (index..index + 1, tag)));
        found.iter().map(|Mention { chars, kind }| format!("{kind} {chars:?};")).collect()
    }

    #[test]
    fn each_scheme_of_tags_gives_its_entities() {
        assert_eq!(spans("B-PER I-PER B-PER O I-PER I-LOC"), "PER 0..2;PER 2..3;PER 4..5;LOC 5..6;");
        assert_eq!(spans("S-PER I-PER E-PER I-PER"), "PER 0..1;PER 1..3;PER 3..4;");
        assert_eq!(spans("gene-name gene-name O"), "gene-name 0..2;");
    }
}

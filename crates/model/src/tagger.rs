//! Finds entities with a token-classification checkpoint.

use std::{collections::BTreeMap, ops::Range};

use burn::tensor::Device;
use relscope_corpus::{Document, Entity, sentences};
use relscope_weights::{CONFIG_FILE, EncoderFiles, ModelError, WeightsReader};
use serde::{Deserialize, Serialize};

use crate::{
    families::{Architecture, bert::Bert},
    family::EncoderFamily,
    frozen::FrozenLayers,
    loader::ParameterLoader,
    nn::Linear,
    tensor::read,
    tokenizer::Tokenizer,
};

/// How many sentences are tagged between two reports of progress.
const SENTENCES_PER_REPORT: usize = 128;
/// A sentence with more entities than this is taken for a list. Its pairs would grow with the square of their number.
const MAX_ENTITIES: usize = 30;

/// An entity that a [`Tagger`] found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    /// The entity's code points in the sentence.
    pub chars: Range<usize>,
    /// The entity's type as the model names it, such as `PER`.
    pub kind: String,
}

/// A whole frozen encoder under a linear layer that gives each word piece a tag such as `B-PER`.
pub struct Tagger {
    tokenizer: Tokenizer,
    encoder: FrozenLayers,
    classifier: Linear,
    tags: Vec<String>,
}

/// The keys of a `config.json` that describe the layer on top of the encoder.
#[derive(Default, Deserialize)]
#[serde(default)]
struct HeadConfig {
    architectures: Vec<String>,
    id2label: BTreeMap<usize, String>,
}

/// Where a sentence lies among some documents.
struct SentenceSpan {
    /// The index of the sentence's document.
    document: usize,
    /// The sentence's bytes in the document's text.
    bytes: Range<usize>,
    /// The number of code points before the sentence.
    first_char: usize,
}

impl Tagger {
    /// Loads a checkpoint, and refuses one that was not trained to classify tokens.
    ///
    /// The checkpoint must be of the BERT family, since other families put more than a linear layer on top.
    pub fn load(files: EncoderFiles<'_>, device: &Device) -> Result<Self, ModelError> {
        let architecture = Architecture::new(Bert::from_json(files.config)?);
        let config = architecture.config();
        let HeadConfig { architectures, id2label } =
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
        let tokenizer = Tokenizer::new(files.tokenizer, config)?;
        let shape = [config.hidden_size, id2label.len()];
        let classifier = Linear::load(&mut ParameterLoader::new(&mut source, device), "classifier", shape)?;
        let encoder = FrozenLayers::load(&mut source, &architecture, config.num_hidden_layers, device)?;
        Ok(Self { tokenizer, encoder, classifier, tags: id2label.into_values().collect() })
    }

    /// [Marks](Self::mark) the entities in plain texts, and pairs those that share a sentence.
    /// Returns a note for the user on what was done, which calls the model by its `name`.
    pub async fn pair<E: From<ModelError>>(
        &self,
        documents: &mut [Document],
        name: &str,
        progress: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<String, E> {
        let sentences = self.mark(documents, progress).await?;
        let mut crowded = 0;
        for document in documents.iter_mut() {
            crowded += document.pair_within(MAX_ENTITIES);
        }
        let entities: usize = documents.iter().map(|document| document.entities.len()).sum();
        let pairs: usize = documents.iter().map(|document| document.relations.len()).sum();
        let mut note = format!(
            "The input is plain text. It was split into {sentences} sentences, {name} found {entities} entities in them, and those \
             that share a sentence were made into {pairs} pairs, with the earlier one as the head. Such pairs may hold no relation"
        );
        if crowded > 0 {
            note += &format!(
                ". Sentences with more than {MAX_ENTITIES} entities were taken for lists and not paired: {crowded}"
            );
        }
        Ok(note)
    }

    /// Adds the entities of each sentence to its document, and returns the number of sentences.
    /// `progress` is told how many sentences are done and how many there are. It stops the work by returning an error.
    pub async fn mark<E: From<ModelError>>(
        &self,
        documents: &mut [Document],
        mut progress: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<usize, E> {
        let spans = sentence_spans(documents);
        for (number, group) in spans.chunks(SENTENCES_PER_REPORT).enumerate() {
            progress(number * SENTENCES_PER_REPORT, spans.len())?;
            let texts: Vec<&str> =
                group.iter().map(|span| &documents[span.document].text[span.bytes.clone()]).collect();
            let found = self.find(&texts).await?;
            for (span, mentions) in group.iter().zip(found) {
                let Document { text, entities, .. } = &mut documents[span.document];
                for mention in mentions {
                    if let Some(entity) = entity_in_document(mention, &text[span.bytes.clone()], span.first_char) {
                        entities.push(entity);
                    }
                }
            }
        }
        progress(spans.len(), spans.len())?;
        Ok(spans.len())
    }

    /// Finds the entities of each sentence, in order. A word takes the tag of its first piece. A sentence
    /// that is too long for the model is read in parts, so none of it is left out.
    pub async fn find(&self, sentences: &[&str]) -> Result<Vec<Vec<Mention>>, ModelError> {
        let windows = sentences.iter().map(|text| self.tokenizer.windows(text)).collect::<Result<Vec<_>, _>>()?;
        // The best tag of each piece, for each distinct window.
        let mut window_tags = BTreeMap::<&[u32], Vec<usize>>::new();
        for chunk in self.encoder.chunks(windows.iter().flatten().map(|window| window.ids.as_slice()).collect()) {
            let scores = read(self.classifier.forward(self.encoder.forward(&chunk))).await?;
            if !scores.is_finite() {
                return Err(ModelError::NotFinite);
            }
            let mut best_tags = scores.argmax_rows().into_iter();
            for ids in chunk {
                window_tags.insert(ids, best_tags.by_ref().take(ids.len()).collect());
            }
        }

        let mut found = Vec::new();
        for sentence in &windows {
            let mut tagged_words = Vec::new();
            for window in sentence {
                let tags = &window_tags[window.ids.as_slice()];
                for word in &window.words {
                    tagged_words.push((word.chars.clone(), self.tags[tags[word.first_piece]].as_str()));
                }
            }
            found.push(mentions(tagged_words));
        }
        Ok(found)
    }
}

fn sentence_spans(documents: &[Document]) -> Vec<SentenceSpan> {
    let mut spans = Vec::new();
    for (document, Document { text, .. }) in documents.iter().enumerate() {
        let mut counted_bytes = 0;
        let mut first_char = 0;
        for bytes in sentences(text) {
            first_char += text[counted_bytes..bytes.start].chars().count();
            counted_bytes = bytes.start;
            spans.push(SentenceSpan { document, bytes, first_char });
        }
    }
    spans
}

/// Turns a mention in a `sentence` into an entity of the document, in which the sentence begins at `first_char`.
/// Returns `None` if the mention has no visible text.
fn entity_in_document(mention: Mention, sentence: &str, first_char: usize) -> Option<Entity> {
    let entity = Entity::at(sentence, mention.chars)?;
    // Some tokenisers count the space before a word as part of it.
    let spaces = entity.text.chars().take_while(|character| character.is_whitespace()).count();
    let start = first_char + entity.start + spaces;
    let end = first_char + entity.end;
    if start >= end {
        return None;
    }
    Some(Entity { start, end, text: entity.text.trim_start().into(), ..entity }.typed(Some(&mention.kind)))
}

/// Joins tagged words into entities. It reads the IOB, BIOES and BILOU schemes, and bare types.
fn mentions<'a>(words: impl IntoIterator<Item = (Range<usize>, &'a str)>) -> Vec<Mention> {
    let mut found: Vec<Mention> = Vec::new();
    // Whether the next word may continue the last mention.
    let mut is_open = false;
    for (chars, tag) in words {
        if tag == "O" {
            is_open = false;
            continue;
        }
        let (prefix, kind) = tag.split_once('-').filter(|(prefix, _)| prefix.len() == 1).unwrap_or(("I", tag));
        match found.last_mut() {
            Some(last) if is_open && last.kind == kind && ["I", "E", "L"].contains(&prefix) => {
                last.chars.end = chars.end;
            }
            _ => found.push(Mention { chars, kind: kind.into() }),
        }
        is_open = ["B", "I"].contains(&prefix);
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

//! Takes documents of plain text through the stages, and writes what was found into them.

use std::fmt;

use relscope_corpus::{Document, Entity, Relation, Statement};
use relscope_model::{Entailment, ModelError};

use crate::{
    Pattern, ProseModel, checking,
    linking::Linker,
    mention::{MarkedSentence, Mention},
    pairs::{RelatedPair, ordered_pairs},
    resolved::ResolvedSentence,
    sentence::TokenizedSentence,
    wanted,
};

/// How many sentences go through the models at once.
const CHUNK: usize = 32;
/// A sentence with more mentions than this is taken for a list. Its pairs would grow with the square of their number.
const MAX_MENTIONS: usize = 30;

/// The models that read plain text.
pub struct ProseReader {
    /// Finds the mentions and scores their pairs.
    pub model: ProseModel,
    /// Checks each named relation against its sentence. Without it, the pair head alone decides.
    pub entailment: Option<Entailment>,
    /// The relations that the user wants. They take the place of any built-in relation of the same pair. Only the
    /// entailment model can find them.
    pub wanted: Vec<Pattern>,
}

/// What a [`ProseReader`] has met and found. It displays as a note for the user.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProseCounts {
    /// The sentences.
    pub sentences: usize,
    /// Those among them that were too long to read, or had too many mentions.
    pub lists: usize,
    /// The mentions, with the pronouns that were linked.
    pub mentions: usize,
    /// The pairs of mentions that were left out.
    pub unrelated: usize,
    /// The pairs that were kept.
    pub related: usize,
    /// Those among them whose relation has a name, and enough confidence to be exported.
    pub supported: usize,
}

impl fmt::Display for ProseCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { sentences, lists, mentions, unrelated, related, supported } = self;
        write!(
            formatter,
            "The input is plain text. It was split into {sentences} sentences, in which {mentions} entities were found. \
             {related} pairs of those look related, and {unrelated} do not and are left out. {supported} pairs hold a \
             named relation with high confidence"
        )?;
        if *lists > 0 {
            write!(formatter, ". Very long sentences were taken for lists and not paired: {lists}")?;
        }
        Ok(())
    }
}

impl ProseReader {
    /// Gives each of the `documents` its entities and its related pairs, in place of any that it has. `progress` is told
    /// how many sentences are done and how many there are. It stops the work by returning an error.
    pub async fn read<E: From<ModelError>>(
        &self,
        documents: &mut [Document],
        mut progress: impl FnMut(usize, usize) -> Result<(), E>,
    ) -> Result<ProseCounts, E> {
        let mut sentences = Vec::new();
        for (index, document) in documents.iter_mut().enumerate() {
            document.entities.clear();
            document.relations.clear();
            sentences.extend(split(document).into_iter().map(|sentence| (index, sentence)));
        }
        let mut counts = ProseCounts { sentences: sentences.len(), ..ProseCounts::default() };
        let mut linker = (0, Linker::default());
        for (number, chunk) in sentences.chunks_mut(CHUNK).enumerate() {
            progress(number * CHUNK, counts.sentences)?;
            self.find_mentions(chunk, &mut counts).await?;
            for (document, sentence) in chunk.iter_mut() {
                if linker.0 != *document {
                    linker = (*document, Linker::default());
                }
                linker.1.link(sentence);
            }
            let statements = self.find_statements(chunk).await?;
            for ((document, sentence), statements) in chunk.iter().zip(statements) {
                counts.add(sentence, &statements);
                write(sentence, statements, &mut documents[*document]);
            }
        }
        progress(counts.sentences, counts.sentences)?;
        Ok(counts)
    }

    /// A note for the user, if many of the `documents`' sentences are not in English.
    pub fn language_note(&self, documents: &[Document]) -> Option<String> {
        let sentences = documents
            .iter()
            .flat_map(|Document { text, .. }| relscope_corpus::sentences(text).into_iter().map(|bytes| &text[bytes]));
        self.model.encoder.tokenizer.language_note(sentences).map(|_| {
            "Many sentences are not in English, which is all that the built-in model for plain text knows. Name an entity \
             model for their language"
                .to_owned()
        })
    }

    async fn find_mentions(
        &self,
        chunk: &mut [(usize, MarkedSentence)],
        counts: &mut ProseCounts,
    ) -> Result<(), ModelError> {
        let mut readable = Vec::new();
        for (index, (_, sentence)) in chunk.iter().enumerate() {
            let text = String::from_iter(&sentence.characters);
            match TokenizedSentence::new(&text, &self.model.encoder.tokenizer)? {
                Some(tokenized) => readable.push((index, tokenized)),
                None => counts.lists += usize::from(text.contains(char::is_alphanumeric)),
            }
        }
        let inputs: Vec<_> =
            readable.iter().map(|(index, tokenized)| (tokenized, &chunk[*index].1.characters[..])).collect();
        for ((index, _), mentions) in readable.iter().zip(self.model.mentions(&inputs).await?) {
            if mentions.len() > MAX_MENTIONS {
                counts.lists += 1;
            } else {
                chunk[*index].1.mentions = mentions;
            }
        }
        Ok(())
    }

    /// The related pairs of each sentence, each with what can be said of it.
    async fn find_statements(
        &self,
        chunk: &[(usize, MarkedSentence)],
    ) -> Result<Vec<Vec<(RelatedPair, Statement)>>, ModelError> {
        let resolved: Vec<_> = chunk.iter().map(|(_, sentence)| ResolvedSentence::new(sentence)).collect();
        let sentences: Vec<_> =
            resolved.iter().zip(chunk).map(|(resolved, (_, sentence))| (resolved, &sentence.mentions[..])).collect();
        let related = self.model.related_pairs(&sentences).await?;

        let mut claims = Vec::new();
        for (ResolvedSentence { text, names, .. }, pairs) in resolved.iter().zip(&related) {
            for pair in pairs {
                if let Some(relation) = pair.relation {
                    claims.push([
                        text.clone(),
                        checking::hypothesis(&relation.pattern, &names[pair.head], &names[pair.tail]),
                    ]);
                }
            }
        }
        let mut entailed = match &self.entailment {
            Some(entailment) => entailment.of(&claims).await?.into_iter(),
            None => Vec::new().into_iter(),
        };

        let mut statements = Vec::new();
        for ((resolved, mentions), pairs) in sentences.into_iter().zip(related) {
            let state = |pair: RelatedPair| {
                let entailment = pair.relation.and_then(|_| entailed.next());
                let statement = statement(&pair, entailment, mentions);
                (pair, statement)
            };
            let mut found: Vec<_> = pairs.into_iter().map(state).collect();
            for pattern in self.wanted.iter().rev() {
                let Some(entailment) = &self.entailment else { break };
                for (pair, statement) in wanted::find(pattern, resolved, mentions, entailment).await? {
                    found.retain(|(other, _)| {
                        [other.head, other.tail] != [pair.head, pair.tail]
                            && [other.tail, other.head] != [pair.head, pair.tail]
                    });
                    found.push((pair, statement));
                }
            }
            statements.push(found);
        }
        Ok(statements)
    }
}

impl ProseCounts {
    fn add(&mut self, sentence: &MarkedSentence, statements: &[(RelatedPair, Statement)]) {
        self.mentions += sentence.mentions.len();
        self.related += statements.len();
        self.unrelated += ordered_pairs(&sentence.mentions).count() / 2 - statements.len();
        self.supported += statements.iter().filter(|(_, statement)| statement.is_supported()).count();
    }
}

/// The sentences of a document, which has no entities yet.
fn split(document: &Document) -> Vec<MarkedSentence> {
    let characters: Vec<char> = document.text.chars().collect();
    let mut sentences = Vec::new();
    let mut last_end = 0;
    for chars in document.sentence_chars() {
        sentences.push(MarkedSentence {
            characters: characters[chars.clone()].to_vec(),
            offset: chars.start,
            begins_paragraph: characters[last_end..chars.start].contains(&'\n'),
            mentions: Vec::new(),
        });
        last_end = chars.end;
    }
    sentences
}

fn statement(pair: &RelatedPair, entailment: Option<f32>, mentions: &[Mention]) -> Statement {
    Statement {
        relation: pair.relation.map(|relation| relation.name.clone()),
        confidence: pair.relation.map_or(0.0, |_| checking::confidence(pair, mentions, entailment)),
        classifier: pair.probability,
        entailment,
    }
}

/// Adds a sentence's mentions and `statements` to its `document`.
fn write(sentence: &MarkedSentence, statements: Vec<(RelatedPair, Statement)>, document: &mut Document) {
    let first = document.entities.len();
    for Mention { chars, kind, entity, .. } in &sentence.mentions {
        let (start, end) = (sentence.offset + chars.start, sentence.offset + chars.end);
        let marked = Entity { start, end, text: sentence.text(chars.clone()), extra: Default::default() };
        document.entities.push(marked.typed(Some(kind.type_name())).named(entity));
    }
    for (pair, statement) in statements {
        document
            .relations
            .push(Relation::new(first + pair.head, first + pair.tail, None).stating(&statement, &document.id));
    }
}

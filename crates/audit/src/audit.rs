//! The figures of an audit, and how they are computed from two corpora.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use relscope_corpus::{Document, Mapping, Seen};
use relscope_stats::tally;
use serde::Serialize;

use crate::{
    Agreement, MarkedSentence,
    alignment::{Alignment, Passage, each_once},
    text::{MergedText, SpanRelation},
    vocabulary,
};

/// How two corpora overlap and disagree.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// The first corpus.
    pub a: AuditedCorpus,
    /// The second corpus.
    pub b: AuditedCorpus,
    /// The number of documents that both have. If one corpus cuts them into more pieces, this is the lower count.
    pub shared_documents: usize,
    /// The number of sentences that both have, in the shared documents.
    pub shared_sentences: usize,
    /// The number of shared sentences in which both mark the same entities and relations.
    pub agreeing_sentences: usize,
    /// The shared sentences on which they disagree, by the kind of disagreement.
    pub disagreements: [Disagreement; 3],
    /// The agreement on pairs whose entities cover the same letters and digits.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// The agreement on pairs whose entities have the very same text, spaces and punctuation included.
    pub strict: Agreement,
    /// The number of distinct words that both have.
    pub shared_words: usize,
    /// What a model that is trained on the first has seen of the second.
    pub leaks: Leaks,
}

/// One of the two corpora. Labels are counted after the mapping.
#[derive(Clone, Debug, Serialize)]
pub struct AuditedCorpus {
    /// What the user called it.
    pub name: String,
    /// Its number of documents.
    pub documents: usize,
    /// Its number of relations.
    pub relations: usize,
    /// The number of its relations that lie in shared documents.
    pub relations_in_shared: usize,
    /// The number of its relations that lie in shared documents and have a label that both corpora use.
    pub common_relations_in_shared: usize,
    /// How often it has each label.
    pub labels: BTreeMap<String, usize>,
    /// Its number of distinct words.
    pub words: usize,
}

/// One of the three kinds of disagreement in the paper's Table 5.
#[derive(Clone, Debug, Serialize)]
pub struct Disagreement {
    /// The kind of disagreement, in words.
    pub kind: &'static str,
    /// How many sentences show it.
    pub sentences: usize,
    /// A few short sentences that show it.
    pub examples: Vec<DisputedSentence>,
}

/// One sentence as each corpus marks it.
#[derive(Clone, Debug, Serialize)]
pub struct DisputedSentence {
    /// The sentence in the first corpus.
    pub a: MarkedSentence,
    /// The sentence in the second corpus.
    pub b: MarkedSentence,
}

/// Sentences of the second corpus that hold a relation, and that the first has too.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Leaks {
    /// The number of such sentences.
    pub sentences: usize,
    /// The number of the second corpus's relations in those sentences.
    pub relations: usize,
    /// The first few of those sentences.
    pub examples: Vec<MarkedSentence>,
}

impl Audit {
    /// Compares two named corpora under a `mapping`, with up to this many `examples` of each finding.
    pub fn of(corpora: [(&str, &[Document]); 2], mapping: &Mapping, examples: usize) -> Self {
        let texts = corpora.map(|(_, documents)| MergedText::all(documents, mapping));
        let Alignment { shared, sentences } = Alignment::of(&texts[0], &texts[1]);
        let in_shared = |side: usize| shared[side].iter().map(|&number| &texts[side][number]).collect::<Vec<_>>();
        let words = corpora.map(|(_, documents)| vocabulary(documents));
        let labels = corpora.map(|(_, documents)| {
            let relations = documents.iter().flat_map(|document| &document.relations);
            tally(relations.filter_map(|relation| mapping.changed(relation).class().map(str::to_owned)))
        });
        let is_common = |relation: &&SpanRelation| {
            labels.iter().all(|labels| labels.contains_key(&relation.label)) && !relation.is_dropped
        };
        let [a, b] = [0, 1].map(|side| {
            let (name, documents) = corpora[side];
            let relations: Vec<_> = in_shared(side).into_iter().flat_map(MergedText::relations).collect();
            AuditedCorpus {
                name: name.into(),
                documents: documents.len(),
                relations: documents.iter().map(|document| document.relations.len()).sum(),
                relations_in_shared: relations.len(),
                common_relations_in_shared: relations.into_iter().filter(is_common).count(),
                labels: labels[side].clone(),
                words: words[side].len(),
            }
        });
        let documents = |side| in_shared(side).iter().map(|text| text.documents).sum::<usize>();
        let once = each_once(&sentences);
        let disagreements = disagreements(&once, examples);
        Self {
            a,
            b,
            shared_documents: documents(0).min(documents(1)),
            shared_sentences: once.len(),
            agreeing_sentences: once.len() - disagreements.iter().map(|kind| kind.sentences).sum::<usize>(),
            disagreements,
            agreement: Agreement::of(&sentences, false),
            strict: Agreement::of(&sentences, true),
            shared_words: words[0].intersection(&words[1]).count(),
            leaks: Leaks::of(&texts, &sentences, examples),
        }
    }
}

/// Sorts the shared `sentences` by the first way in which their two copies differ.
fn disagreements(sentences: &[&[Passage<'_>; 2]], examples: usize) -> [Disagreement; 3] {
    let mut kinds = [Vec::new(), Vec::new(), Vec::new()];
    for copies in sentences {
        let entities = copies.each_ref().map(|one| one.entities().map(|span| one.place(span)).collect::<BTreeSet<_>>());
        let relations = copies
            .each_ref()
            .map(|one| one.relations().map(|relation| (one.pair(relation), &relation.label)).collect::<BTreeSet<_>>());
        let differs =
            [entities[0].len() != entities[1].len(), entities[0] != entities[1], relations[0] != relations[1]];
        if let Some(kind) = differs.iter().position(|&differs| differs) {
            kinds[kind].push(copies);
        }
    }
    let names =
        ["Different numbers of entities", "As many entities, but other ones", "The same entities, but other relations"];
    std::array::from_fn(|kind| {
        // Sentences in which both corpora mark a relation make the best examples.
        let bare = |copies: &[Passage<'_>; 2]| copies.iter().filter(|one| one.relations().next().is_none()).count();
        kinds[kind].sort_by_key(|copies| (bare(copies), copies[0].chars.len()));
        let examples = kinds[kind]
            .iter()
            .take(examples)
            .map(|[a, b]| DisputedSentence { a: MarkedSentence::of(a), b: MarkedSentence::of(b) })
            .collect();
        Disagreement { kind: names[kind], sentences: kinds[kind].len(), examples }
    })
}

impl Leaks {
    fn of([a, b]: &[Vec<MergedText<'_>>; 2], shared: &[[Passage<'_>; 2]], examples: usize) -> Self {
        // One corpus may split a shared document's sentences otherwise than the other.
        let aligned: HashSet<_> =
            shared.iter().flat_map(|[_, own]| own.relations()).map(|relation| relation.origin).collect();
        let mut seen = Seen::default();
        let mut leaks = Self::default();
        for text in a {
            for chars in &text.sentences {
                seen.add_squeezed(text.letters_of(chars));
            }
            if let Some(row) = text.row() {
                seen.add(row);
            }
        }
        for (text, chars) in b.iter().flat_map(|text| text.sentences.iter().map(move |chars| (text, chars.clone()))) {
            let is_seen = seen.has_squeezed(text.letters_of(&chars));
            let in_row = |relation: &SpanRelation| text.row().is_some_and(|row| seen.has(row, relation.ends[0][0]));
            let passage = Passage { text, chars };
            let relations = passage
                .relations()
                .filter(|relation| is_seen || aligned.contains(&relation.origin) || in_row(relation))
                .count();
            if relations > 0 {
                leaks.sentences += 1;
                leaks.relations += relations;
                if leaks.examples.len() < examples {
                    leaks.examples.push(MarkedSentence::of(&passage));
                }
            }
        }
        leaks
    }
}

use std::collections::{BTreeMap, BTreeSet, HashSet};

use relscope_corpus::{Document, Mapping, Seen};
use relscope_stats::tally;
use serde::Serialize;

use crate::{
    Agreement, MarkedSentence,
    alignment::{Alignment, Passage, each_once},
    text::{Text, Tie},
    vocabulary,
};

/// How two corpora overlap and disagree.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// The first corpus.
    pub a: AuditedCorpus,
    /// The second.
    pub b: AuditedCorpus,
    /// The documents that both have. If one cuts them into more pieces, it is the other's count.
    pub shared_documents: usize,
    /// The sentences of those that both have.
    pub shared_sentences: usize,
    /// Those in which both mark the same entities and relations.
    pub agreeing_sentences: usize,
    /// The other sentences, by kind.
    pub disagreements: [Disagreement; 3],
    /// Pairs whose entities cover the same letters and digits.
    #[serde(flatten)]
    pub agreement: Agreement,
    /// Pairs whose entities are spelt alike too, spaces and punctuation included.
    pub strict: Agreement,
    /// The words that both have.
    pub shared_words: usize,
    /// What a model that is trained on the first has seen of the second.
    pub leaks: Leaks,
}

/// One of the two corpora. Labels are counted after the mapping.
#[derive(Clone, Debug, Serialize)]
pub struct AuditedCorpus {
    /// What the user called it.
    pub name: String,
    /// Its documents.
    pub documents: usize,
    /// Its relations.
    pub relations: usize,
    /// Those in shared documents.
    pub relations_in_shared: usize,
    /// Those of them whose label both corpora use.
    pub common_relations_in_shared: usize,
    /// How often it has each label.
    pub labels: BTreeMap<String, usize>,
    /// Its distinct words.
    pub words: usize,
}

/// One of the three kinds of disagreement in the paper's Table 5.
#[derive(Clone, Debug, Serialize)]
pub struct Disagreement {
    /// In words.
    pub kind: &'static str,
    /// How many sentences show it.
    pub sentences: usize,
    /// A few short ones.
    pub examples: Vec<DisputedSentence>,
}

/// One sentence as each corpus marks it.
#[derive(Clone, Debug, Serialize)]
pub struct DisputedSentence {
    /// In the first corpus.
    pub a: MarkedSentence,
    /// In the second.
    pub b: MarkedSentence,
}

/// Sentences of the second corpus that hold a relation, and that the first has too.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Leaks {
    /// How many there are.
    pub sentences: usize,
    /// The second's relations in them.
    pub relations: usize,
    /// The first few.
    pub examples: Vec<MarkedSentence>,
}

impl Audit {
    /// Compares two named corpora under a `mapping`, with up to this many `examples` of each finding.
    pub fn of(corpora: [(&str, &[Document]); 2], mapping: &Mapping, examples: usize) -> Self {
        let texts = corpora.map(|(_, documents)| Text::all(documents, mapping));
        let Alignment { shared, sentences } = Alignment::of(&texts[0], &texts[1]);
        let in_shared = |side: usize| Vec::from_iter(shared[side].iter().map(|&number| &texts[side][number]));
        let words = corpora.map(|(_, documents)| vocabulary(documents));
        let labels = corpora.map(|(_, documents)| {
            let relations = documents.iter().flat_map(|document| &document.relations);
            tally(relations.filter_map(|relation| mapping.changed(relation).class().map(str::to_owned)))
        });
        let is_common = |tie: &&Tie| labels.iter().all(|labels| labels.contains_key(&tie.label)) && !tie.is_dropped;
        let [a, b] = [0, 1].map(|side| {
            let (name, documents) = corpora[side];
            let ties = Vec::from_iter(in_shared(side).into_iter().flat_map(Text::relations));
            AuditedCorpus {
                name: name.into(),
                documents: documents.len(),
                relations: documents.iter().map(|document| document.relations.len()).sum(),
                relations_in_shared: ties.len(),
                common_relations_in_shared: ties.into_iter().filter(is_common).count(),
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

fn disagreements(sentences: &[&[Passage<'_>; 2]], examples: usize) -> [Disagreement; 3] {
    let mut kinds = [Vec::new(), Vec::new(), Vec::new()];
    for copies in sentences {
        let entities = copies.each_ref().map(|one| BTreeSet::from_iter(one.entities().map(|span| one.place(span))));
        let ties = copies.each_ref().map(|one| BTreeSet::from_iter(one.ties().map(|tie| (one.pair(tie), &tie.label))));
        let differs = [entities[0].len() != entities[1].len(), entities[0] != entities[1], ties[0] != ties[1]];
        if let Some(kind) = differs.iter().position(|&differs| differs) {
            kinds[kind].push(copies);
        }
    }
    let names =
        ["Different numbers of entities", "As many entities, but other ones", "The same entities, but other relations"];
    std::array::from_fn(|kind| {
        // Those in which both mark a relation tell most.
        let bare = |copies: &[Passage<'_>; 2]| copies.iter().filter(|one| one.ties().next().is_none()).count();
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
    fn of([a, b]: &[Vec<Text<'_>>; 2], shared: &[[Passage<'_>; 2]], examples: usize) -> Self {
        // One corpus may split a shared document's sentences otherwise than the other.
        let aligned = HashSet::<_>::from_iter(shared.iter().flat_map(|[_, own]| own.ties()).map(|tie| tie.origin));
        let (mut seen, mut leaks) = (Seen::default(), Self::default());
        for text in a {
            for chars in &text.sentences {
                seen.add_squeezed(text.letters_of(chars));
            }
            text.row().into_iter().for_each(|row| seen.add(row));
        }
        for (text, chars) in b.iter().flat_map(|text| text.sentences.iter().map(move |chars| (text, chars.clone()))) {
            let is_seen = seen.has_squeezed(text.letters_of(&chars));
            let in_row = |tie: &Tie| text.row().is_some_and(|row| seen.has(row, tie.ends[0][0]));
            let passage = Passage { text, chars };
            let relations =
                passage.ties().filter(|tie| is_seen || aligned.contains(&tie.origin) || in_row(tie)).count();
            if relations > 0 {
                (leaks.sentences, leaks.relations) = (leaks.sentences + 1, leaks.relations + relations);
                leaks.examples.extend((leaks.examples.len() < examples).then(|| MarkedSentence::of(&passage)));
            }
        }
        leaks
    }
}

//! The study's data: SciERC by sub-domain, and one split of the abstracts that SemEval-2018 has too.

use std::collections::BTreeSet;

use relscope_audit::conflicts;
use relscope_classify::{ClassifierInputs, LabelledInput};
use relscope_corpus::{Document, Entity, Mapping, Relation, Scope};
use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

use super::Question;
use crate::ExperimentScale;

/// Of the 307 shared abstracts, 50 are for the test and 50 for dev (the paper's Table 6).
const PAPER_HELD_OUT: usize = 50;
const PAPER_SHARED: usize = 307;
/// At smoke scale each set has at most this many abstracts.
const SMOKE_ABSTRACTS: usize = 12;
const NAMES: [&str; 2] = ["SemEval NLP", "SciERC NLP"];

/// Whose annotation of the NLP abstracts a row learns from. Every mix has the same abstracts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mix {
    /// SemEval-2018's annotation.
    Semeval,
    /// SciERC's annotation.
    Scierc,
    /// Half of the abstracts from each corpus.
    Half,
    /// Every abstract twice, once from each corpus: the paper's 2A.
    Both,
    /// Every abstract twice, without the relations on which the corpora conflict: the paper's 2A w/o CR.
    #[default]
    Agreed,
}

/// A part of SciERC, by the conference in an abstract's id (the paper's Table 9).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SubDomain {
    /// Its name.
    pub name: &'static str,
    /// Its conferences, as ids spell them.
    pub conferences: &'static [&'static str],
}

impl SubDomain {
    /// All sub-domains. Training uses only the first.
    pub const ALL: [Self; 4] = [
        Self { name: "NLP", conferences: &["ACL", "IJCNLP"] },
        Self { name: "AI-ML", conferences: &["NIPS", "IJCAI", "ICML", "AAAI"] },
        Self { name: "CV", conferences: &["CVPR", "ICCV", "ECCV"] },
        Self { name: "Speech", conferences: &["INTERSPEECH", "ICASSP"] },
    ];

    /// The conference of an abstract. An id such as `CVPR_2004_10_abs` names it, and any id of the ACL Anthology, such
    /// as `P05-1067`, counts as ACL.
    pub fn conference(document: &Document) -> &str {
        document.id.as_str().split_once('_').map_or("ACL", |(name, _)| name)
    }

    /// Whether the abstract belongs to this sub-domain.
    pub fn has(&self, document: &Document) -> bool {
        self.conferences.contains(&Self::conference(document))
    }
}

/// The two corpora.
#[derive(Clone, Debug)]
pub struct Science {
    /// SemEval-2018's sub-task 1.1.
    pub semeval: Vec<Document>,
    /// SciERC's training, dev and test files.
    pub scierc: [Vec<Document>; 3],
}

impl Science {
    /// SciERC's abstracts of one sub-domain.
    pub fn abstracts(&self, domain: SubDomain) -> impl Iterator<Item = &Document> {
        self.scierc.iter().flatten().filter(move |document| domain.has(document))
    }

    /// The training inputs, the dev set and the test sets, before [`Mapping::science`].
    pub fn inputs(&self, question: Question, mix: Mix, scale: ExperimentScale) -> ClassifierInputs {
        let set = |name: &str, mut documents: Vec<Document>| {
            if scale == ExperimentScale::Smoke {
                let chosen = Rng::new(0, "smoke").sample(documents.len(), SMOKE_ABSTRACTS);
                documents = chosen.into_iter().map(|index| documents[index].clone()).collect();
            }
            LabelledInput::new(name, documents)
        };
        let each = |documents: [Vec<Document>; 2]| {
            NAMES.into_iter().zip(documents).map(|(name, own)| set(name, own)).collect::<Vec<_>>()
        };
        if question == Question::SubDomains {
            let [train, dev, test] = self.scierc.each_ref().map(|part| part.iter().filter_map(as_instance).collect());
            return ClassifierInputs {
                train: vec![set("SciERC", train)],
                dev: Some(set("dev", dev)),
                tests: vec![set("SciERC", test)],
            };
        }
        let [train, dev, test] = self.split();
        let train: Vec<_> = each(mixed(train, mix)).into_iter().filter(|set| !set.documents.is_empty()).collect();
        let tests = match question {
            Question::Dev => each(dev.clone()),
            _ => {
                let other = |domain: &SubDomain| {
                    set(&format!("SciERC {}", domain.name), self.abstracts(*domain).cloned().collect())
                };
                each(test).into_iter().chain(SubDomain::ALL[1..].iter().map(other)).collect()
            }
        };
        ClassifierInputs { train, dev: Some(set("dev", dev.concat())), tests }
    }

    /// The NLP abstracts for training, dev and test, as each corpus has them. An id is in one part only.
    /// The authors' split is not published, so this is a shuffle that never changes.
    fn split(&self) -> [[Vec<Document>; 2]; 3] {
        let nlp: Vec<_> = self.abstracts(SubDomain::ALL[0]).collect();
        let in_semeval: BTreeSet<_> = self.semeval.iter().map(|document| document.id.as_str()).collect();
        let ids: BTreeSet<_> = nlp.iter().map(|document| document.id.as_str()).collect();
        let shared: Vec<_> = ids.intersection(&in_semeval).copied().collect();
        let order: Vec<_> =
            Rng::new(0, "science").permutation(shared.len()).into_iter().map(|index| shared[index]).collect();
        let size = (shared.len() * PAPER_HELD_OUT).div_ceil(PAPER_SHARED).min(shared.len() / 2);
        let only_scierc = ids.difference(&in_semeval).copied();
        let train: Vec<_> = (order[2 * size..].iter().copied().chain(only_scierc)).collect();
        [&train[..], &order[size..2 * size], &order[..size]].map(|ids| {
            [&self.semeval.iter().collect(), &nlp].map(|corpus| {
                let find = |id: &&str| corpus.iter().find(|document| document.id.as_str() == *id).copied().cloned();
                ids.iter().filter_map(find).collect()
            })
        })
    }
}

/// The training abstracts that `mix` takes from each corpus. Both lists must begin with the shared abstracts, in the
/// same order.
fn mixed([mut semeval, mut scierc]: [Vec<Document>; 2], mix: Mix) -> [Vec<Document>; 2] {
    match mix {
        Mix::Semeval => scierc.clear(),
        Mix::Scierc => semeval.clear(),
        Mix::Half => {
            semeval.truncate(scierc.len() / 2);
            scierc.drain(..semeval.len());
        }
        Mix::Both => {}
        Mix::Agreed => {
            let found = conflicts([&semeval, &scierc], &Mapping::science());
            for (documents, found) in [&mut semeval, &mut scierc].into_iter().zip(found) {
                for [document, relation] in found.into_iter().rev() {
                    documents[document].relations.remove(relation);
                }
            }
        }
    }
    [semeval, scierc]
}

/// A whole abstract as one instance of its sub-domain. Its first letter stands in for both entities.
fn as_instance(document: &Document) -> Option<Document> {
    let domain = SubDomain::ALL.into_iter().find(|domain| domain.has(document))?;
    Some(Document {
        entities: vec![Entity::at(&document.text, 0..1)?],
        relations: vec![Relation::new(0, 0, Some(domain.name.into()))],
        scope: Scope::Whole,
        ..document.clone()
    })
}

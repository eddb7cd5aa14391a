//! The study's data: SciERC by sub-domain, and one split of the abstracts that SemEval-2018 has too.

use std::collections::BTreeSet;

use relscope_audit::conflicts;
use relscope_classify::LabelledInput;
use relscope_corpus::{Document, Entity, Mapping, Relation, Scope};
use relscope_stats::Rng;
use serde::{Deserialize, Serialize};

use super::Question;
use crate::ExperimentScale;

/// Of the 307 shared abstracts, 50 are for the test and 50 for dev (the paper's Table 6).
const HELD_OUT: [usize; 2] = [50, 307];
/// At smoke scale each set has at most this many abstracts.
const SMOKE: usize = 12;
const NAMES: [&str; 2] = ["SemEval NLP", "SciERC NLP"];

/// What a row learns from. Each has the same NLP abstracts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mix {
    /// As SemEval-2018 labels them.
    Semeval,
    /// As SciERC does.
    Scierc,
    /// Half of them from each.
    Half,
    /// All of them twice: the paper's 2A.
    Both,
    /// The same, less both sides of each conflict: 2A w/o CR.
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
    /// The first is the one that is trained on.
    pub const ALL: [Self; 4] = [
        Self { name: "NLP", conferences: &["ACL", "IJCNLP"] },
        Self { name: "AI-ML", conferences: &["NIPS", "IJCAI", "ICML", "AAAI"] },
        Self { name: "CV", conferences: &["CVPR", "ICCV", "ECCV"] },
        Self { name: "Speech", conferences: &["INTERSPEECH", "ICASSP"] },
    ];

    /// `CVPR_2004_10_abs` names its own. Any id of the ACL Anthology, such as `P05-1067`, counts as ACL.
    pub fn conference(document: &Document) -> &str {
        document.id.as_str().split_once('_').map_or("ACL", |(name, _)| name)
    }

    /// Whether the abstract is one of its own.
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
    pub fn inputs(
        &self,
        question: Question,
        mix: Mix,
        scale: ExperimentScale,
    ) -> (Vec<LabelledInput>, Option<LabelledInput>, Vec<LabelledInput>) {
        let set = |name: &str, mut documents: Vec<Document>| {
            if scale == ExperimentScale::Smoke {
                let chosen = Rng::new(0, "smoke").sample(documents.len(), SMOKE);
                documents = chosen.into_iter().map(|index| documents[index].clone()).collect();
            }
            LabelledInput::new(name, documents)
        };
        let each = |documents: [Vec<Document>; 2]| {
            Vec::from_iter(NAMES.into_iter().zip(documents).map(|(name, own)| set(name, own)))
        };
        if question == Question::SubDomains {
            let [train, dev, test] = self.scierc.each_ref().map(|part| part.iter().filter_map(as_instance).collect());
            return (vec![set("SciERC", train)], Some(set("dev", dev)), vec![set("SciERC", test)]);
        }
        let [train, dev, test] = self.split();
        let train = Vec::from_iter(each(mixed(train, mix)).into_iter().filter(|set| !set.documents.is_empty()));
        let tests = match question {
            Question::Dev => each(dev.clone()),
            _ => {
                let other = |domain: &SubDomain| {
                    set(&format!("SciERC {}", domain.name), self.abstracts(*domain).cloned().collect())
                };
                each(test).into_iter().chain(SubDomain::ALL[1..].iter().map(other)).collect()
            }
        };
        (train, Some(set("dev", dev.concat())), tests)
    }

    /// The NLP abstracts for training, dev and test, as each corpus has them. An id is in one part only.
    /// The authors' split is not published, so this is a shuffle that never changes.
    fn split(&self) -> [[Vec<Document>; 2]; 3] {
        let nlp = Vec::from_iter(self.abstracts(SubDomain::ALL[0]));
        let in_semeval = BTreeSet::from_iter(self.semeval.iter().map(|document| document.id.as_str()));
        let ids = BTreeSet::from_iter(nlp.iter().map(|document| document.id.as_str()));
        let shared = Vec::from_iter(ids.intersection(&in_semeval).copied());
        let order =
            Vec::from_iter(Rng::new(0, "science").permutation(shared.len()).into_iter().map(|index| shared[index]));
        let size = (shared.len() * HELD_OUT[0]).div_ceil(HELD_OUT[1]).min(shared.len() / 2);
        let only_scierc = ids.difference(&in_semeval).copied();
        let train = Vec::from_iter(order[2 * size..].iter().copied().chain(only_scierc));
        [&train[..], &order[size..2 * size], &order[..size]].map(|ids| {
            [&Vec::from_iter(&self.semeval), &nlp].map(|corpus| {
                let find = |id: &&str| corpus.iter().find(|document| document.id.as_str() == *id).copied().cloned();
                ids.iter().filter_map(find).collect()
            })
        })
    }
}

/// Both corpora list the shared abstracts first, and in one order.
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
                found
                    .into_iter()
                    .rev()
                    .for_each(|[document, relation]| drop(documents[document].relations.remove(relation)));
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

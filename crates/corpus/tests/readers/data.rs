//! The published counts of the public data sets, for those that lie in `$RELSCOPE_DATA`.

use relscope_corpus::{CorpusSummary, FileProvider, catalogue::entry};

use crate::{support::data_with, *};

/// Reads a data set or a split. Returns `None` if the test is skipped, because the data set's folder lacks this `file`.
/// An empty `file` asks only for the folder.
#[track_caller]
fn data_set(name: &str, file: &str) -> Option<Result<Outcome, FileError>> {
    let (set, split) = match name.split_once(':') {
        Some((set, split)) => (set, Some(split)),
        None => (name, None),
    };
    let entry = entry(set).unwrap();
    let data = data_with(&[&format!("{}/{file}", entry.folder())])?;
    let files = load(data.join(entry.folder()));
    let chosen = entry.choose(&files.names(), split).unwrap();
    Some(read_chosen(&files, &chosen, &ReadOptions::default()))
}

#[test]
fn the_counts_are_the_published_ones() {
    // After a file that each needs come its documents, entities where that is published, instances, labels, and instances of no relation.
    for (name, file, documents, entities, instances, labels, unrelated) in [
        ("fewrel:train", "train_wiki_uncased.json", 44_800, None, 44_800, 64, 0),
        ("fewrel:val", "val_wiki.json", 11_200, None, 11_200, 16, 0),
        ("fewrel2:unsupervised", "pubmed_unsupervised.json", 2500, None, 2500, 0, 0),
        ("scierc:train", "train.json", 350, Some(5598), 3219, 7, 0),
        ("scierc:dev", "dev.json", 50, Some(811), 455, 7, 0),
        ("scierc:test", "test.json", 100, Some(1685), 974, 7, 0),
        ("semeval2018:train", "1.1.text.xml", 350, Some(5259), 1228, 6, 0),
        ("semeval2018:test", "1.1.test.text.xml", 150, Some(2246), 355, 6, 0),
        ("semeval2010:train", "TRAIN_FILE.TXT", 8000, None, 8000, 10, 1410),
        ("semeval2007:train", "relation-1-train.txt", 980, None, 980, 8, 980 - 471),
        ("conll04", "conll04.corp", 5516, None, 2048, 5, 0),
        ("conll04:train", "conll04_train.json", 922, None, 1283, 5, 0),
        ("conll04:dev", "conll04_dev.json", 231, None, 343, 5, 0),
        ("crossre:ai-dev", "ai-dev.json", 350, None, 1079, 17, 0),
    ] {
        let Some(outcome) = data_set(name, file).map(Result::unwrap) else { continue };
        let mut summary = CorpusSummary::default();
        for document in &outcome.documents {
            summary.add(document);
        }
        let found = (summary.documents, entities.and(Some(summary.entities)), summary.instances, summary.labels.len());
        assert_eq!((found, summary.no_relation), ((documents, entities, instances, labels), unrelated), "{name}");
        let stands = |one: &Instance| {
            [&one.head, &one.tail].into_iter().all(|entity| {
                relscope_corpus::Entity::at(&one.text, entity.chars()).is_some_and(|found| found.text == entity.text)
            })
        };
        assert!(outcome.instances().iter().all(stands), "{name}");
    }
}

#[test]
fn semeval_2018_turns_its_reversed_pairs() {
    let Some(outcome) = data_set("semeval2018", "1.1.test.text.xml").map(Result::unwrap) else { return };
    assert_eq!(outcome.instances().iter().filter(|one| one.head.start > one.tail.start).count(), 393 + 106);
}

#[test]
fn redocred_accounts_for_every_relation() {
    let Some(Outcome { report, .. }) = data_set("redocred:dev", "dev_revised.json").map(Result::unwrap) else { return };
    assert_eq!((report.documents, report.relations, report.pairs_across_sentences), (500, 17_284 - 9302, 9302));
}

#[test]
fn scienceie_has_the_counts_of_its_dev_documents_or_of_all() {
    let Some(Outcome { report, .. }) = data_set("scienceie", "").map(Result::unwrap) else { return };
    match report.documents {
        50 => assert_eq!((report.entities, report.relations), (1162, 168)),
        documents => assert_eq!((documents, report.entities), (500, 1162 + 2052 + 6732)),
    }
}

#[test]
fn sets_without_spans_are_recognised() {
    for name in ["GoogleRE", "mLAMA"] {
        if let Some(outcome) = data_set(name, "") {
            assert_refused(outcome, &[name, "spans"]);
        }
    }
}

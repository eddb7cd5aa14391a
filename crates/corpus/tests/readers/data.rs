//! The published counts of the public data sets, for those that lie in `$RELSCOPE_DATA`.

use std::io::Write;

use relscope_corpus::{CorpusSummary, FileProvider, catalogue::entry};

use crate::*;

/// Reads a data set or a split, or says that its test is skipped.
fn data_set(name: &str) -> Option<Result<Outcome, String>> {
    let (set, split) = name.split_once(':').map_or((name, None), |(set, split)| (set, Some(split)));
    let entry = entry(set).unwrap();
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let folder = std::env::var_os("RELSCOPE_DATA").map(|data| root.join(data).join(entry.folder()));
    let files = folder.filter(|folder| folder.is_dir()).map(load).unwrap_or_default();
    let Ok(chosen) = entry.choose(&files.names(), split) else {
        // Written past the harness, which hides what passing tests print.
        std::io::stderr().write_all(format!("SKIPPED: a test needs {name} in $RELSCOPE_DATA\n").as_bytes()).unwrap();
        return None;
    };
    Some(read_chosen(&files, &chosen, &ReadOptions::default()))
}

#[test]
fn the_counts_are_the_published_ones() {
    // Documents, entities where their number is published, instances, labels, and instances of no relation.
    for (name, documents, entities, instances, labels, unrelated) in [
        ("fewrel:train", 44_800, None, 44_800, 64, 0),
        ("fewrel:val", 11_200, None, 11_200, 16, 0),
        ("fewrel2:unsupervised", 2500, None, 2500, 0, 0),
        ("scierc:train", 350, Some(5598), 3219, 7, 0),
        ("scierc:dev", 50, Some(811), 455, 7, 0),
        ("scierc:test", 100, Some(1685), 974, 7, 0),
        ("semeval2018:train", 350, Some(5259), 1228, 6, 0),
        ("semeval2018:test", 150, Some(2246), 355, 6, 0),
        ("semeval2010:train", 8000, None, 8000, 10, 1410),
        ("semeval2007:train", 980, None, 980, 8, 980 - 471),
        ("conll04", 5516, None, 2048, 5, 0),
        ("conll04:train", 922, None, 1283, 5, 0),
        ("conll04:dev", 231, None, 343, 5, 0),
        ("crossre:ai-dev", 350, None, 1079, 17, 0),
    ] {
        let Some(outcome) = data_set(name).map(Result::unwrap) else { continue };
        let mut summary = CorpusSummary::default();
        outcome.documents.iter().for_each(|document| summary.add(document));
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
    let Some(outcome) = data_set("semeval2018").map(Result::unwrap) else { return };
    assert_eq!(outcome.instances().iter().filter(|one| one.head.start > one.tail.start).count(), 393 + 106);
}

#[test]
fn redocred_accounts_for_every_relation() {
    let Some(Outcome { report, .. }) = data_set("redocred:dev").map(Result::unwrap) else { return };
    assert_eq!((report.documents, report.relations, report.pairs_across_sentences), (500, 17_284 - 9302, 9302));
}

#[test]
fn scienceie_has_the_counts_of_its_dev_documents_or_of_all() {
    let Some(Outcome { report, .. }) = data_set("scienceie").map(Result::unwrap) else { return };
    match report.documents {
        50 => assert_eq!((report.entities, report.relations), (1162, 168)),
        documents => assert_eq!((documents, report.entities), (500, 1162 + 2052 + 6732)),
    }
}

#[test]
fn sets_without_spans_are_recognised() {
    for name in ["GoogleRE", "mLAMA"] {
        data_set(name).into_iter().for_each(|outcome| assert_refused(outcome, &[name, "spans"]));
    }
}

//! Which files a data set's name stands for.

use relscope_corpus::catalogue::{OTHERS, TABLE, entry};

fn choose(name: &str, names: &str, split: Option<&str>) -> Result<String, String> {
    let names: Vec<_> = names.split(' ').map(str::to_owned).collect();
    entry(name).unwrap().choose(&names, split).map(|chosen| chosen.join(" "))
}

#[test]
fn each_entry_answers_to_its_name() {
    assert!(TABLE.iter().chain(&OTHERS).all(|own| entry(own.name) == Some(own)));
    assert_eq!(entry("redocred"), entry("DocRED"));
    assert_eq!(entry("./scierc"), None);
}

#[test]
fn the_same_data_is_never_chosen_twice() {
    let conll04 = "conll04.corp conll04_dev.json conll04_train.json conll04_train_dev.json conll04_types.json";
    let fewrel =
        "pid2name.json pubmed_unsupervised.json train_wiki_cased_subset.json train_wiki_uncased.json val_wiki.json";
    let semeval2007 = "key/relation-1-score.txt test/relation-1-test.txt train/relation-1-train.txt";
    for (name, names, split, expected) in [
        ("conll04", conll04, None, "conll04.corp"),
        ("conll04", conll04, Some("dev"), "conll04_dev.json"),
        ("fewrel", fewrel, None, "train_wiki_uncased.json val_wiki.json"),
        ("fewrel2", fewrel, None, "pubmed_unsupervised.json"),
        ("docred", "dev.json dev_revised.json rel_info.json", None, "dev_revised.json"),
        ("semeval2007", semeval2007, Some("test"), "key/relation-1-score.txt"),
        ("semeval2010", "README.txt TEST_FILE.txt TEST_FILE_FULL.TXT TEST_FILE_KEY.TXT", None, "TEST_FILE_FULL.TXT"),
        ("semeval2018", "1.1.relations.txt 1.1.test.text.xml 1.1.text.xml", Some("train"), "1.1.text.xml"),
        ("scienceie", "dev/a.ann dev/a.txt test/b.ann test/b.txt", Some("test"), "test/b.ann"),
        ("crossre", "ai-dev.json ai-test.json news-dev.json", Some("ai-dev"), "ai-dev.json"),
    ] {
        assert_eq!(choose(name, names, split).unwrap(), expected);
    }
}

#[test]
fn a_refusal_tells_what_is_at_hand() {
    let refusal = choose("crossre", "ai-dev.json ai-test.json", Some("train")).unwrap_err();
    assert!(refusal.contains("ai-dev, ai-test, dev, test"), "{refusal}");
    assert!(choose("tacred", "README.md", None).unwrap_err().contains("LDC2018T24"));
}

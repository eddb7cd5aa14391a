//! The demo corpus: model-written, model-labelled fiction that needs no download.

use crate::{Corpus, Document, Entity, Extra};

/// The sentences of the known relations.
pub fn known() -> Corpus {
    parse("known", include_str!("../demo/known.tsv"))
}

/// The sentences of the novel relations.
pub fn novel() -> Corpus {
    parse("novel", include_str!("../demo/novel.tsv"))
}

fn parse(part: &str, lines: &str) -> Corpus {
    let document =
        |(index, line)| sentence(format!("{part}-{}", index + 1), line).expect("the embedded corpus is well formed");
    Corpus { documents: lines.lines().enumerate().map(document).collect(), warnings: Vec::new() }
}

/// Parses a line, which has a label, a tab, and a sentence with a `[head]` and a `{tail}`.
fn sentence(id: String, line: &str) -> Option<Document> {
    const MARKS: [char; 4] = ['[', ']', '{', '}'];
    let (label, marked) = line.split_once('\t')?;
    let text = marked.replace(MARKS, "");
    let offset = |mark| Some(marked[..marked.find(mark)?].replace(MARKS, "").chars().count());
    let entity = |open: char, close: char| Entity::at(&text, offset(open)?..offset(close)?);
    let entities = [entity('[', ']')?, entity('{', '}')?];
    Some(Document::pair(id.into(), text, entities, Some(label.into()), Extra::new()))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::catalogue::DEMO;

    #[test]
    fn marks_become_offsets() {
        let document = sentence("1".into(), "born\tIn {Århem}, [Zoë] was born.").unwrap();
        assert_eq!(document.text, "In Århem, Zoë was born.");
        assert_eq!((document.entities[0].chars(), document.entities[1].chars()), (10..13, 3..8));
    }

    #[test]
    fn the_parts_share_no_relation_and_repeat_no_sentence() {
        let labels = |corpus: Corpus| -> HashSet<String> {
            corpus.instances().map(|instance| instance.gold().unwrap().to_owned()).collect()
        };
        assert_eq!(labels(novel()).len(), DEMO.novel_relations);
        assert!(labels(known()).is_disjoint(&labels(novel())));
        let texts: HashSet<String> =
            known().instances().chain(novel().instances()).map(|instance| instance.text).collect();
        assert_eq!(texts.len(), 1000);
    }
}

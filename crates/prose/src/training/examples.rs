//! Turns annotated sentences into what the network learns from.
//!
//! Data sets differ in how much they say. So a word or a pair does not get one label, but the set of those that its
//! annotation allows.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    ops::Range,
};

use relscope_corpus::{Document, Entity};
use relscope_model::{ModelError, Tokenizer};

use super::AnnotatedSet;
use crate::{
    Kind,
    lexicon::{LEXICON, NONE},
    sentence::TokenizedSentence,
    tags,
};

/// The label of a pair that counts neither as related nor as unrelated.
const WITHHELD: &str = "withheld";

/// The tags or the classes that an annotation allows.
pub type Allowed = BTreeSet<usize>;

/// A sentence with what is known of its words and pairs.
pub struct Example {
    pub sentence: TokenizedSentence,
    /// The tags that each word may have. `None` says nothing.
    pub tags: Vec<Option<Allowed>>,
    /// Ordered pairs, each as the words of its head and of its tail, with the classes that it may have.
    pub pairs: Vec<([Range<usize>; 2], Allowed)>,
}

/// The examples of each of the `sets`.
pub fn of(sets: &[AnnotatedSet], tokenizer: &Tokenizer) -> Result<Vec<Vec<Example>>, ModelError> {
    let term_words = term_words(sets);
    let mut all = Vec::new();
    for set in sets {
        let unlinked = classes_of_unlinked(set);
        let mut examples = Vec::new();
        for document in &set.documents {
            if let Some(sentence) = TokenizedSentence::new(&document.text, tokenizer)? {
                let tags = allowed_tags(document, &sentence, set.is_complete, &term_words);
                let mut pairs = allowed_classes(document, &sentence, &unlinked);
                if !set.is_complete {
                    pairs.extend(with_other_heads(document, &sentence));
                }
                examples.push(Example { sentence, tags, pairs });
            }
        }
        all.push(examples);
    }
    Ok(all)
}

/// The kinds that an entity may have: that of its type, or else those that its relations allow.
fn kinds(document: &Document, entity: usize) -> Vec<Kind> {
    let marked = &document.entities[entity];
    if let Some(&kind) = marked.kind().and_then(|name| LEXICON.kinds.get(&name)) {
        return vec![kind];
    }
    let mut kinds = Vec::new();
    for pair in document.relations.iter().filter(|pair| pair.head == entity || pair.tail == entity) {
        let meaning = LEXICON.meaning(pair.gold().unwrap_or_default());
        if let Some(relation) = meaning.relation {
            kinds.extend(if (pair.head == entity) != meaning.is_inverse { &relation.head } else { &relation.tail });
        }
    }
    // Some sets also mark pronouns and common nouns, which are no names.
    kinds.retain(|&kind| kind == Kind::Term || is_like_a_name(marked));
    kinds
}

fn is_like_a_name(entity: &Entity) -> bool {
    let is_pronoun =
        ["he", "she", "it", "his", "her", "its", "i", "we", "they"].contains(&&*entity.text.to_lowercase());
    !is_pronoun && entity.text.contains(|character: char| character.is_uppercase() || character.is_numeric())
}

/// The words that some set has as part of a term, in lower case.
fn term_words(sets: &[AnnotatedSet]) -> HashSet<String> {
    let mut words = HashSet::new();
    for document in sets.iter().flat_map(|set| &set.documents) {
        for (index, entity) in document.entities.iter().enumerate() {
            if kinds(document, index).contains(&Kind::Term) {
                // Short words such as "of" are far more often outside a term.
                words.extend(entity.text.split([' ', '-']).filter(|word| word.len() > 3).map(str::to_lowercase));
            }
        }
    }
    words
}

/// In a complete set an unmarked word is outside every mention. But such a set need not mark terms, so one of the
/// `term_words` may be part of one.
fn allowed_tags(
    document: &Document,
    sentence: &TokenizedSentence,
    is_complete: bool,
    term_words: &HashSet<String>,
) -> Vec<Option<Allowed>> {
    let characters: Vec<char> = document.text.chars().collect();
    let unmarked = |chars: Range<usize>| {
        let mut allowed = Allowed::from([tags::OUTSIDE]);
        if term_words.contains(&String::from_iter(&characters[chars]).to_lowercase()) {
            allowed.extend([tags::beginning(Kind::Term), tags::inside(Kind::Term)]);
        }
        allowed
    };
    let mut allowed: Vec<_> =
        sentence.words.iter().map(|word| is_complete.then(|| unmarked(word.chars.clone()))).collect();

    // Of two entities that overlap, the longer is written last and so counts.
    let mut order: Vec<usize> = (0..document.entities.len()).collect();
    order.sort_by_key(|&entity| document.entities[entity].chars().len());
    for entity in order {
        let Some(words) = sentence.words_at(&document.entities[entity].chars()) else { continue };
        let kinds = kinds(document, entity);
        for word in words.clone() {
            let tag = if word == words.start { tags::beginning } else { tags::inside };
            allowed[word] = (!kinds.is_empty()).then(|| kinds.iter().copied().map(tag).collect());
        }
    }
    allowed
}

/// The classes that a pair of marked entities may have if the `set` does not link them. A set that is not complete
/// only rules out its own relations.
fn classes_of_unlinked(set: &AnnotatedSet) -> Allowed {
    if set.is_complete {
        return Allowed::from([NONE]);
    }
    let mut allowed: Allowed = (0..LEXICON.classes()).collect();
    for pair in set.documents.iter().flat_map(|document| &document.relations) {
        allowed.remove(&LEXICON.meaning(pair.gold().unwrap_or_default()).class);
    }
    allowed
}

/// Every ordered pair of entities with the classes that it may have, apart from the withheld pairs.
fn allowed_classes(
    document: &Document,
    sentence: &TokenizedSentence,
    unlinked: &Allowed,
) -> Vec<([Range<usize>; 2], Allowed)> {
    let mut linked = BTreeMap::<(usize, usize), Allowed>::new();
    let mut withheld = HashSet::new();
    for pair in &document.relations {
        let (forward, backward) = ((pair.head, pair.tail), (pair.tail, pair.head));
        let label = pair.gold().unwrap_or(WITHHELD);
        if label == WITHHELD {
            withheld.extend([forward, backward]);
            continue;
        }
        let meaning = LEXICON.meaning(label);
        let is_symmetric = meaning.relation.is_some_and(|relation| relation.symmetric);
        for (direction, holds) in [(forward, !meaning.is_inverse), (backward, meaning.is_inverse)] {
            linked.entry(direction).or_default().extend((holds || is_symmetric).then_some(meaning.class));
        }
    }

    let spans: Vec<_> = document.entities.iter().map(|entity| sentence.words_at(&entity.chars())).collect();
    let mut pairs = Vec::new();
    for (head, head_words) in spans.iter().enumerate() {
        for (tail, tail_words) in spans.iter().enumerate() {
            let (Some(head_words), Some(tail_words)) = (head_words, tail_words) else { continue };
            let overlap = head_words.start < tail_words.end && tail_words.start < head_words.end;
            if overlap || withheld.contains(&(head, tail)) {
                continue;
            }
            let allowed = match linked.remove(&(head, tail)) {
                None => unlinked.clone(),
                // The pair is only linked the other way round.
                Some(classes) if classes.is_empty() => Allowed::from([NONE]),
                Some(classes) => classes,
            };
            pairs.push(([head_words.clone(), tail_words.clone()], allowed));
        }
    }
    pairs
}

/// Negative examples for a set that marks only related pairs: each pair with another name of its sentence in place of
/// its head. Such a pair may be related, but seldom by the same relation.
fn with_other_heads(document: &Document, sentence: &TokenizedSentence) -> Vec<([Range<usize>; 2], Allowed)> {
    let marked: Vec<_> = document.entities.iter().filter_map(|entity| sentence.words_at(&entity.chars())).collect();
    let mut names = sentence.capitalised_runs();
    names.retain(|name| marked.iter().all(|words| words.end < name.start || name.end < words.start));

    let mut pairs = Vec::new();
    for pair in &document.relations {
        let meaning = LEXICON.meaning(pair.gold().unwrap_or_default());
        let Some(tail) = sentence.words_at(&document.entities[pair.tail].chars()) else { continue };
        if meaning.relation.is_some_and(|relation| !relation.symmetric) {
            let allowed: Allowed = (0..LEXICON.classes()).filter(|&class| class != meaning.class).collect();
            for name in names.iter().cloned() {
                pairs.push((
                    if meaning.is_inverse { [tail.clone(), name] } else { [name, tail.clone()] },
                    allowed.clone(),
                ));
            }
        }
    }
    pairs
}

//! Marking the head and the tail of a typed sentence, word by word.

use std::ops::Range;

use relscope_run::Sentence;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marking {
    pub text: String,
    /// Each word or sign, with its first code point.
    pub words: Vec<(usize, String)>,
    /// The words of the head and of the tail.
    pub spans: [Range<usize>; 2],
    /// Which of the two a press marks.
    pub role: usize,
}

impl Marking {
    pub fn new(text: String) -> Self {
        let mut passed = 0;
        let words = text.split_word_bounds().filter_map(|word| {
            let start = passed;
            passed += word.chars().count();
            (!word.trim().is_empty()).then(|| (start, word.to_owned()))
        });
        Self { words: words.collect(), text, ..Self::default() }
    }

    /// A word beside the entity joins it, and one at its end leaves it. Any other word starts it anew,
    /// or starts the tail if only the head is marked.
    pub fn press(&mut self, word: usize) {
        let touches = |span: &Range<usize>| !span.is_empty() && span.start <= word + 1 && word <= span.end;
        match self.spans.iter().position(|span| span.contains(&word)) {
            Some(role) => self.role = role,
            None if !self.spans[0].is_empty() && self.spans[1].is_empty() && !touches(&self.spans[0]) => self.role = 1,
            None => {}
        }
        let span = &mut self.spans[self.role];
        *span = match span.clone() {
            Range { start, end } if word == start && start < end => start + 1..end,
            Range { start, end } if (start..end).contains(&word) => start..word,
            old if touches(&old) => old.start.min(word)..old.end.max(word + 1),
            _ => word..word + 1,
        };
    }

    /// The sentence, once both entities are marked.
    pub fn sentence(&self) -> Option<Sentence> {
        let [head, tail] = self.spans.clone().map(|span| {
            let ((start, _), (last, word)) = (self.words[span.clone()].first()?, self.words[span].last()?);
            Some([*start, last + word.chars().count()])
        });
        Some(Sentence {
            id: "typed".into(),
            text: self.text.clone(),
            head: head?,
            tail: tail?,
            label: None,
            held_out: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn presses_grow_and_shrink_spans_counted_in_code_points() {
        let mut marking = Marking::new("🎻 Zoë  Quill plays the viola da gamba.".into());
        [1, 2].into_iter().for_each(|word| marking.press(word));
        assert_eq!(marking.sentence(), None);
        [6, 5, 7, 8, 8, 4, 4].into_iter().for_each(|word| marking.press(word));
        assert_eq!(marking.sentence().unwrap().entities(), ["Zoë  Quill", "viola da gamba"]);
    }
}

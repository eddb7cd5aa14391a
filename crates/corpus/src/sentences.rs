use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

/// Abbreviations that do not end a sentence, since something always follows them.
const LEADING: &str = "Mr Mrs Ms Mx Dr Prof Sr Sra St Mt Ft Gen Col Capt Lt Sgt Maj Adm Gov Sen Rep Rev Hon Pres Mme \
                       Mlle Hr Fr Messrs vs v cf Cf e.g E.g i.e I.e viz approx ca bzw vgl z.B";

/// Abbreviations that do not end a sentence when a number or a bracket follows. In lower case.
const NUMBERING: &str = "no nos nr fig figs eq eqs sec ch vol p pp ref refs tab art al c b d est inc ltd co corp jr \
                         jan feb mar apr jun jul aug sep sept oct nov dec";

/// Words that start a sentence and are no part of a name, so that "plan B. The" is two sentences.
const OPENERS: &str = "The This That These Those It He She They We You His Her Its Their Our In On At But And However \
                       Then There When After For If";

/// Fewer lines than this may all start with a capital by chance.
const MIN_ITEMS: usize = 5;

/// The byte ranges of a text's sentences, without the white space around them.
///
/// The boundaries are Unicode's (UAX #29), less those after an abbreviation or an initial. A single line
/// break is no boundary, since text may be hard-wrapped. A blank line is one, and so is each break in a list.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for paragraph in paragraphs(text).into_iter().flat_map(|paragraph| items(text, paragraph)) {
        let first = found.len();
        // Each break becomes a space of one byte, which leaves the offsets as they were.
        let unwrapped = text[paragraph.clone()].replace(['\r', '\n'], " ");
        for (at, piece) in unwrapped.split_sentence_bound_indices().filter(|(_, piece)| !piece.trim().is_empty()) {
            let end = paragraph.start + at + piece.trim_end().len();
            match found[first..].last_mut() {
                Some(last) if runs_on(&text[last.clone()], piece.trim()) => last.end = end,
                _ => found.push(end - piece.trim().len()..end),
            }
        }
    }
    found
}

/// The stretches between blank lines.
fn paragraphs(text: &str) -> Vec<Range<usize>> {
    let mut paragraphs = Vec::new();
    let (mut start, mut breaks, mut previous) = (0, 0, ' ');
    for (at, character) in text.char_indices() {
        if character == '\r' || (character == '\n' && previous != '\r') {
            breaks += 1;
        } else if !character.is_whitespace() {
            if breaks > 1 {
                paragraphs.push(start..at);
                start = at;
            }
            breaks = 0;
        }
        previous = character;
    }
    paragraphs.push(start..text.len());
    paragraphs
}

/// A paragraph's lines if it is a list, as of headlines, and else the paragraph. In wrapped prose, some line
/// soon starts in lower case.
fn items(text: &str, paragraph: Range<usize>) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), paragraph.start);
    for line in text[paragraph.clone()].split_inclusive(['\r', '\n']) {
        lines.extend((!line.trim().is_empty()).then(|| start..start + line.len()));
        start += line.len();
    }
    let opens = |line: &&Range<usize>| {
        text[(*line).clone()]
            .trim_start()
            .starts_with(|first: char| first.is_uppercase() || first.is_ascii_digit() || "-*•\"“".contains(first))
    };
    let is_list = lines.len() >= MIN_ITEMS && lines.iter().filter(opens).count() * 10 >= lines.len() * 9;
    if is_list { lines } else { vec![paragraph] }
}

/// Whether `next` goes on with the sentence that `before` seemed to end.
fn runs_on(before: &str, next: &str) -> bool {
    let listed = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let next_word = next.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
    let Some(before) = before.strip_suffix('.') else {
        // As in: "Why?" she asked.
        return !next_word.is_empty() && next_word.chars().all(char::is_lowercase);
    };
    // No abbreviation is longer, and an unbounded look back would be quadratic in a text without spaces.
    let letters = before.chars().rev().take(12).take_while(|&letter| letter.is_alphanumeric() || letter == '.');
    let word = &before[before.len() - letters.map(char::len_utf8).sum::<usize>()..];
    let initials = word.split('.').all(|part| part.chars().count() == 1 && part.starts_with(char::is_uppercase));
    let numbered = next.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '(' | '['));
    listed(LEADING, word)
        || (initials && !listed(OPENERS, next_word))
        || (numbered && listed(NUMBERING, &word.to_lowercase()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        sentences(text).into_iter().map(|bytes| &text[bytes]).collect()
    }

    #[test]
    fn abbreviations_and_initials_end_no_sentence() {
        let expected = [
            "Dr. Émile J. R. Roux joined the U.S. Navy on Jan. 5.",
            "Voss et al. (2020) chose plan B.",
            "The crew said no.",
            "\"Why?\" she asked.",
            "雨が降った。",
        ];
        assert_eq!(split(&expected.join(" ")), expected);
    }

    #[test]
    fn each_line_of_a_list_is_a_sentence() {
        let list = ["Voss joins Tidewater", "Roux leaves Keld", "- Marsh wins", "3 ships sail", "Oslo votes"];
        assert_eq!(split(&list.join("\r\n")), list);
        assert_eq!(split(&list.join("\n").replace("Roux", "and Roux")).len(), 1);
    }

    #[test]
    fn only_a_blank_line_is_a_boundary() {
        for end in ["\n", "\r\n", "\r"] {
            let text = format!(" A title{end} {end}Zoë left{end}Keld. She sailed.{end}");
            assert_eq!(split(&text), ["A title", &format!("Zoë left{end}Keld."), "She sailed."]);
        }
        assert!(split(" \n\n ").is_empty());
    }
}

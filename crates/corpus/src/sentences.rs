//! Splits a text into sentences.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::limits::MAX_SENTENCE_CHARS;

/// Abbreviations that do not end a sentence, since something always follows them.
const LEADING_ABBREVIATIONS: &str = "Mr Mrs Ms Mx Dr Prof Sr Sra St Mt Ft Gen Col Capt Lt Sgt Maj Adm Gov Sen Rep Rev Hon Pres Mme \
                       Mlle Hr Fr Messrs vs v cf Cf e.g E.g i.e I.e viz approx ca bzw vgl z.B";

/// Abbreviations that do not end a sentence when a number or a bracket follows. In lower case.
const NUMBERING: &str = "no nos nr fig figs eq eqs sec ch vol p pp ref refs tab art al c b d est inc ltd co corp jr \
                         jan feb mar apr jun jul aug sep sept oct nov dec";

/// Abbreviations that may end a sentence. Only a capital after them shows that, so in lower-case prose they do not.
const TRAILING_ABBREVIATIONS: &str = "al etc inc ltd co corp jr sp spp resp incl";

/// Words that start a sentence and are no part of a name, so that "plan B. The" is two sentences.
const SENTENCE_OPENERS: &str = "The This That These Those It He She They We You His Her Its Their Our In On At But And However \
                       Then There When After For If";

/// A list has at least this many lines, since fewer may all start with a capital by chance.
const MIN_LIST_ITEMS: usize = 5;

/// The byte ranges of a text's sentences, without the white space around them.
///
/// The boundaries are Unicode's (UAX #29), less those after an abbreviation or an initial. A single line
/// break is no boundary, since text may be hard-wrapped. A blank line is one, and so is each break in a list.
/// Prose that starts its sentences in lower case is split too, and no sentence is longer than [`MAX_SENTENCE_CHARS`].
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    for paragraph in paragraphs(text).into_iter().flat_map(|paragraph| list_items(text, paragraph)) {
        let first = found.len();
        // Each break becomes a space of one byte, which leaves the offsets as they were.
        let mut unwrapped = text[paragraph.clone()].replace(['\r', '\n'], " ");
        let stops = full_stops(&unwrapped);
        let is_lower_case = starts_sentences_in_lower_case(&unwrapped, &stops);
        if is_lower_case {
            // Unicode's rules end a sentence before a lower-case letter at "!", but not at ".".
            for stop in stops {
                unwrapped.replace_range(stop..=stop, "!");
            }
        }
        for (at, piece) in unwrapped.split_sentence_bound_indices().filter(|(_, piece)| !piece.trim().is_empty()) {
            let end = paragraph.start + at + piece.trim_end().len();
            match found[first..].last_mut() {
                Some(last) if continues_sentence(&text[last.clone()], piece.trim(), is_lower_case) => last.end = end,
                _ => found.push(end - piece.trim().len()..end),
            }
        }
    }
    found.into_iter().flat_map(|sentence| cut_to_length(text, sentence)).collect()
}

/// What may stand between a full stop and the space after it.
const CLOSERS: [char; 6] = ['"', '\'', '”', '’', ')', ']'];

/// The byte of each full stop that a space follows, and that belongs to no abbreviation, initial or ellipsis.
fn full_stops(paragraph: &str) -> Vec<usize> {
    let mut stops = Vec::new();
    for (at, _) in paragraph.match_indices('.') {
        let after = paragraph[at + 1..].trim_start_matches(CLOSERS);
        if !after.starts_with(char::is_whitespace) {
            continue;
        }
        // Text that was split into tokens has a space before the stop.
        let word = last_word(paragraph[..at].trim_end_matches(' ')).to_lowercase();
        let is_initials =
            word.split('.').all(|part| part.chars().count() == 1 && part.starts_with(char::is_alphabetic));
        let is_abbreviation = LEADING_ABBREVIATIONS
            .split(' ')
            .chain(TRAILING_ABBREVIATIONS.split(' '))
            .any(|known| known.eq_ignore_ascii_case(&word));
        let is_numbering = starts_with_number(after.trim_start()) && is_listed(NUMBERING, &word);
        if !(is_initials || is_abbreviation || is_numbering || word.ends_with('.')) {
            stops.push(at);
        }
    }
    stops
}

/// Whether lower-case letters clearly outnumber capitals at the paragraph's start and after its `stops`.
/// In other prose, a lower-case letter after a full stop shows an abbreviation.
fn starts_sentences_in_lower_case(paragraph: &str, stops: &[usize]) -> bool {
    let mut lower = 0;
    let mut upper = 0;
    for &start in [0].iter().chain(stops) {
        let first = paragraph[start..].chars().take(8).find(|character| character.is_alphanumeric());
        lower += usize::from(first.is_some_and(char::is_lowercase));
        upper += usize::from(first.is_some_and(char::is_uppercase));
    }
    // Where there are capitals at all, a quotation or a gene's name and one abbreviation must not be enough.
    let needed = if paragraph.contains(char::is_uppercase) { 3 } else { 1 };
    lower >= needed && lower > 2 * upper
}

/// Cuts a sentence that is too long: at a line break if there is one, else at a space, and else anywhere.
fn cut_to_length(text: &str, mut sentence: Range<usize>) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    while let Some((limit, _)) = text[sentence.clone()].char_indices().nth(MAX_SENTENCE_CHARS) {
        let fitting = &text[sentence.start..][..limit];
        let cut = fitting.rfind(['\r', '\n']).or_else(|| fitting.rfind(char::is_whitespace)).unwrap_or(limit);
        parts.push(sentence.start..sentence.start + fitting[..cut].trim_end().len());
        sentence.start = sentence.end - text[sentence.start + cut..sentence.end].trim_start().len();
    }
    parts.push(sentence);
    parts
}

/// The byte ranges between blank lines.
fn paragraphs(text: &str) -> Vec<Range<usize>> {
    let mut paragraphs = Vec::new();
    let mut start = 0;
    let mut breaks = 0;
    let mut previous = ' ';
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

/// Splits a paragraph into its lines if it is a list, such as one of headlines, and otherwise returns it whole. Nearly
/// all lines of a list start with a capital, a digit or a bullet, which those of wrapped prose do not. Lines in lower
/// case are a list only if none has a mark that could end a sentence.
fn list_items(text: &str, paragraph: Range<usize>) -> Vec<Range<usize>> {
    let mut lines = Vec::new();
    let mut start = paragraph.start;
    for line in text[paragraph.clone()].split_inclusive(['\r', '\n']) {
        if !line.trim().is_empty() {
            lines.push(start..start + line.len());
        }
        start += line.len();
    }
    let starts_like_an_item = |line: &&Range<usize>| {
        text[(*line).clone()]
            .trim_start()
            .starts_with(|first: char| first.is_uppercase() || first.is_ascii_digit() || "-*•\"“".contains(first))
    };
    let is_lower_case = |line: &&Range<usize>| text[(*line).clone()].trim_start().starts_with(char::is_lowercase);
    let is_nearly_all = |count: usize| count * 10 >= lines.len() * 9;
    let has_sentence_end = text[paragraph.clone()].split_whitespace().any(|word| word.ends_with(['.', '!', '?']));
    let is_list = is_nearly_all(lines.iter().filter(starts_like_an_item).count())
        || (!has_sentence_end && is_nearly_all(lines.iter().filter(is_lower_case).count()));
    if is_list && lines.len() >= MIN_LIST_ITEMS { lines } else { vec![paragraph] }
}

/// Whether `next` goes on with the sentence that `before` seemed to end.
fn continues_sentence(before: &str, next: &str, is_lower_case_prose: bool) -> bool {
    let next_word = next.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
    let Some(before) = before.strip_suffix('.') else {
        // As in: "Why?" she asked.
        let may_be_quoted =
            !is_lower_case_prose || before.ends_with(CLOSERS) && !before.trim_end_matches(CLOSERS).ends_with('.');
        return may_be_quoted && !next_word.is_empty() && next_word.chars().all(char::is_lowercase);
    };
    let word = last_word(before);
    let initials = word.split('.').all(|part| part.chars().count() == 1 && part.starts_with(char::is_uppercase));
    is_listed(LEADING_ABBREVIATIONS, word)
        || (initials && !is_listed(SENTENCE_OPENERS, next_word))
        || (starts_with_number(next) && is_listed(NUMBERING, &word.to_lowercase()))
}

/// The letters, digits and full stops that a text ends with.
fn last_word(text: &str) -> &str {
    // No abbreviation is longer, and an unbounded look back would be quadratic in a text without spaces.
    let letters = text.chars().rev().take(12).take_while(|&letter| letter.is_alphanumeric() || letter == '.');
    &text[text.len() - letters.map(char::len_utf8).sum::<usize>()..]
}

fn starts_with_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit() || matches!(first, '(' | '['))
}

fn is_listed(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known == word)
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
    fn lower_case_prose_is_split() {
        let expected = [
            "dr. roux joined the u.s. navy on jan. 5 with voss et al. in tow.",
            "was it wise?",
            "\"why?\" ada asked... and left.",
            "élise said \"no.\"",
            "she paid 3.5 marks to keld.org .",
            "that was all",
        ];
        assert_eq!(split(&expected.join(" ")), expected);
        let list = ["voss joins tidewater", "roux leaves keld", "marsh wins", "ships sail", "oslo votes"];
        assert_eq!(split(&list.join("\n")), list);
    }

    #[test]
    fn unknown_abbreviations_do_not_make_prose_lower_case() {
        let expected = ["We grew E. coli for 5 min. each, and 3 wks. later again.", "It throve."];
        assert_eq!(split(&expected.join(" ")), expected);
        assert_eq!(split("hCOX-1 has a Vmax. of 15").len(), 1);
    }

    #[test]
    fn an_endless_sentence_is_cut_between_words() {
        let text = "Zoë and ".repeat(1000);
        let parts = split(&text);
        assert!(parts.iter().all(|part| part.chars().count() <= MAX_SENTENCE_CHARS));
        assert_eq!((parts.len(), parts.join(" ")), (4, text.trim().to_owned()));
        assert_eq!(split(&"雨".repeat(2 * MAX_SENTENCE_CHARS + 1)).len(), 3);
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

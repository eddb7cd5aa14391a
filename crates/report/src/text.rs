//! The user's text, made fit to show.

use maud::{Markup, html};
use relscope_run::Sentence;

/// A sentence with its head and tail entities highlighted.
pub fn marked(sentence: &Sentence) -> Markup {
    html! {
        @for part in sentence.parts() {
            @if part.in_head || part.in_tail {
                mark.head[part.in_head].tail[part.in_tail] { (part.text) }
            } @else {
                (part.text)
            }
        }
    }
}

/// Replaces with a space each character of `text` that a terminal would obey, or that XML forbids.
pub fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}'), " ")
}

//! The frame that every report's page has.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A report may load nothing, and run no script but `search.js`. After a change to that file, get its new hash from
/// `openssl dgst -sha256 -binary search.js | base64`.
const CONTENT_SECURITY_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-jjUQiPsOq72nU1EQYibtLUG9NG9xaBxJj7DgUrXg6m0='";

/// A whole HTML page, with `title` as its heading and `body` below that.
pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(CONTENT_SECURITY_POLICY);
                title { (title) " · relscope" }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main { h1 { (title) } (body) } }
        }
    };
    page.into_string()
}

/// A table of the terms of a run's [`Setup`](relscope_run::Setup), each with its answer.
pub fn setup(terms: Vec<(&str, String)>) -> Markup {
    html! {
        section {
            h2 { "Set-up" }
            table { @for (term, answer) in terms { tr { th.term { (term) } td { (answer) } } } }
        }
    }
}

//! Knows the files that an experiment writes by their content, so that no other file is replaced or removed.

use std::{collections::BTreeMap, path::Path};

use serde_json::Value;

/// How the command that made a table begins in its Markdown.
const COMMAND: &str = "\n```sh\nrelscope experiment ";
const PLAN_HEADING: &str = r#""row","title","seeds","#;
const STUDY_HEADING: &str = r#""System","Seeds","Trained on","#;

/// Whether `text` has the form of a table, picture or summary that an experiment writes at `path`.
pub fn is_ours(path: &Path, text: &str) -> bool {
    // Git may have changed the line ends.
    let text = text.replace("\r\n", "\n");
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("md") => is_markdown_table(&text),
        Some("tex") => text.starts_with("\\begin{table*}\n\\centering\\small\n") && text.ends_with("\\end{table*}\n"),
        Some("csv") => text.starts_with(PLAN_HEADING) || is_study_csv(&text),
        Some("svg") => text.starts_with("<svg ") && text.contains(r##"font-size="13" fill="#222" role="img"><title>"##),
        Some("json") => is_summary(&text),
        _ => false,
    }
}

/// The file or name of the plan that a table's Markdown says it is from.
pub fn plan_of(markdown: &str) -> Option<String> {
    let markdown = markdown.replace("\r\n", "\n");
    let (_, arguments) = markdown.split_once(COMMAND)?;
    shlex::Shlex::new(arguments).next()
}

/// Whether a plan's CSV has any result of this `row`.
pub fn csv_shows(csv: &str, row: &str) -> bool {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.records().flatten().any(|cells| cells.get(0) == Some(row) && cells.get(2) != Some("0"))
}

/// Whether a CSV is the table of a study.
pub fn is_study_csv(csv: &str) -> bool {
    csv.starts_with(STUDY_HEADING)
}

fn is_markdown_table(text: &str) -> bool {
    let Some((_, after)) = text.split_once(COMMAND).and_then(|(_, rest)| rest.split_once("\n```\n")) else {
        return false;
    };
    // Only a study's verdicts may follow the command: a title, a table and a caption.
    let is_verdicts = after.starts_with("\n**") && after.split("\n\n").count() == 3;
    text.starts_with("**") && (after.is_empty() || is_verdicts)
}

fn is_summary(text: &str) -> bool {
    let Ok(systems) = serde_json::from_str::<BTreeMap<String, Vec<Value>>>(text) else {
        return false;
    };
    systems.values().flatten().all(|run| run.get("seed").is_some() && run.get("average").is_some())
}

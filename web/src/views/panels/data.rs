//! The visitor's own files: drop or paste, preview, choose columns, and use.

use relscope_corpus::{Columns, Format, Preview, ReadOptions};
use relscope_protocol::{Blobs, UploadSummary, blob};
use yew::prelude::*;

use crate::{
    app::{App, Draft, Holding, KNOWN, NOVEL, Task},
    story::{estimate::megabytes, plan::OWN},
    views::{
        controls::{Field, Select, checkbox, picker, value_of},
        text,
    },
};

type Column = fn(&mut Columns) -> &mut Option<String>;

const COLUMNS: [(&str, Column); 9] = [
    ("Text column", |columns| &mut columns.text),
    ("Head column", |columns| &mut columns.head),
    ("Tail column", |columns| &mut columns.tail),
    ("Label column", |columns| &mut columns.label),
    ("Id column", |columns| &mut columns.id),
    ("Head start column", |columns| &mut columns.head_start),
    ("Head end column", |columns| &mut columns.head_end),
    ("Tail start column", |columns| &mut columns.tail_start),
    ("Tail end column", |columns| &mut columns.tail_end),
];
/// The others are folded away.
const MAIN_COLUMNS: usize = 4;
const OFFSET_UNITS: [&str; 3] = ["code-points", "utf-16", "bytes"];
/// The table of first rows shows at most this many.
const MAX_SHOWN: usize = 40;

pub fn data(app: &App) -> Html {
    html! {
        if let Some(draft) = &app.draft {
            { preview(app, draft) }
        } else {
            { for [NOVEL, KNOWN].map(|role| upload(app, role)) }
            <div class="dropzone">
                <p><strong>{ "Drop files anywhere on the page" }</strong></p>
                <p class="muted">{ "Tables, workbooks, JSON records, annotation tools' exports, public data sets, plain text, or a run.json from the command line." }</p>
                <div class="row">{ picker(app, "Choose files", false, App::offer) }{ picker(app, "Choose a folder", true, App::offer) }</div>
            </div>
            { text::refusal(app, "open") }
            { paste(app) }
            <p class="muted">{ "Everything is read and trained in this browser, and nothing is sent anywhere. Labels are optional, and only score." }</p>
        }
    }
}

/// The text stays after a preview, so that a bad row can be mended.
fn paste(app: &App) -> Html {
    let preview = app.act(|app| app.offer(Blobs::from([("pasted text".into(), blob(app.pasted.as_bytes()))])));
    html! {
        <>
            <label class="field">
                <span>{ "Or paste rows from a spreadsheet" }</span>
                <textarea
                    rows="5" spellcheck="false" placeholder={"text, head, tail\nThe Arle flows into Lake Orm., Arle, Lake Orm"}
                    value={app.pasted.clone()} oninput={app.on(|app, event: InputEvent| app.pasted = value_of(&event))}
                />
            </label>
            <div class="row"><button disabled={app.pasted.trim().is_empty()} onclick={preview}>{ "Preview" }</button></div>
        </>
    }
}

fn upload(app: &App, role: usize) -> Html {
    let Some(upload) = &app.uploads[role] else { return Html::default() };
    let (kind, remove) = if role == KNOWN {
        ("of known relations", "Remove the known relations")
    } else {
        ("to sort", "Remove the sentences")
    };
    let next = if app.link.plan.data == OWN {
        "Press Run."
    } else {
        "Choose “Your sentences” in the settings to use them."
    };
    html! {
        <div class="message upload">
            <p><strong>{ &upload.about.title }</strong>{ format!(": {} {kind}. ", text::count(upload.about.amount.instances, "instance")) }{ (role == NOVEL).then_some(next) }</p>
            <button aria-label={remove} onclick={app.act(move |app| app.delete(&[Holding::Upload(role)]))}>{ "Remove" }</button>
        </div>
    }
}

fn preview(app: &App, draft: &Draft) -> Html {
    let waiting = draft.reader.is_some();
    html! {
        <div id="preview" class="stack" aria-busy={waiting.to_string()}>
            <div class="row"><h3 class="spacer">{ &draft.title }</h3><button onclick={app.act(App::drop_draft)}>{ "Cancel" }</button></div>
            if let Some(reading) = &draft.reading {
                { result(app, reading, waiting) }
                { options(app, &draft.options, &reading.glance) }
            } else {
                <p class="empty">{ "Reading…" }</p>
            }
        </div>
    }
}

fn result(app: &App, reading: &UploadSummary, waiting: bool) -> Html {
    let UploadSummary { formats, amount, labelled, texts, first, notes, .. } = reading;
    if let Some(problem) = &reading.problem {
        return html! { <p class="refusal" role="alert">{ text::sentence_case(problem) }</p> };
    }
    let accept = |role| app.act(move |app| app.accept(role));
    let (tagging, barred) = (app.download(&Task::Tag), waiting || amount.instances == 0);
    let row = |sentence: &relscope_run::Sentence| html! { <li>{ text::marked(sentence) }{ " " }if let Some(label) = &sentence.label { <span class="chip">{ label }</span> }</li> };
    html! {
        <>
            <p>{ format!("Read as {}: {}, {labelled} with a label.", formats.join(" and "), text::count(amount.instances, "instance")) }</p>
            <ul class="first">{ for first.iter().map(row) }</ul>
            <ul class="notes">{ for notes.iter().map(|note| html! { <li>{ text::sentence_case(note) }</li> }) }</ul>
            if *texts > 0 {
                <div class="message">
                    <p>{ "This is plain text, so a second model has to find its entities first. " }{ match &tagging {
                        Ok(0) => String::new(),
                        Ok(bytes) => format!("That downloads {}.", megabytes(*bytes)),
                        Err(cause) => text::sentence_case(cause),
                    } }</p>
                    <button class="primary" disabled={waiting || tagging.is_err() || app.busy.is_some()} onclick={app.act(|app| app.perform(Task::Tag))}>{ "Find entities" }</button>
                </div>
            } else {
                <div class="row">
                    <button class="primary" disabled={barred} onclick={accept(NOVEL)}>{ "Use these sentences" }</button>
                    <button disabled={barred || *labelled < amount.instances} title="Each needs a label" onclick={accept(KNOWN)}>{ "Use as known relations" }</button>
                </div>
            }
        </>
    }
}

fn options(app: &App, options: &ReadOptions, glance: &Preview) -> Html {
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let choices = |others: Vec<(String, String)>| [vec![(String::new(), "Find it".into())], others].concat();
    let name = |(key, cells): &(String, Vec<String>)| {
        let top = cells.first().map_or("", String::as_str);
        (key.clone(), if top == key { key.clone() } else { format!("{key}: {top}") })
    };
    let column = |&(label, of): &(&'static str, Column)| {
        let value = of(&mut options.columns.clone()).clone().unwrap_or_default();
        let onchange = app.on(move |app, key| app.reread(|options| *of(&mut options.columns) = given(key)));
        html! { <Select {label} {value} options={choices(glance.columns.iter().map(name).collect())} {onchange} /> }
    };
    let shown = &glance.columns[..glance.columns.len().min(MAX_SHOWN)];
    let row = |row: usize| html! { <tr>{ for shown.iter().map(|(_, cells)| html! { <td>{ cells.get(row).cloned() }</td> }) }</tr> };
    let twice = |name: &str| (name.to_owned(), name.to_owned());
    let unit = OFFSET_UNITS.into_iter().find(|name| name.parse().ok() == options.offsets).unwrap_or_default();
    let (main, further) = COLUMNS.split_at(MAIN_COLUMNS);
    html! {
        <>
            if let Some((_, cells)) = shown.first() {
                <h3>{ "Columns" }</h3>
                <div class="scroll" tabindex="0" role="group" aria-label="The first rows"><table class="glance"><tbody>{ for (0..cells.len()).map(row) }</tbody></table></div>
                <div class="fields">{ for main.iter().map(column) }</div>
            }
            <div class="fields">
                if glance.sheets.len() > 1 {
                    <Select
                        label="Sheet" value={options.sheet.clone().unwrap_or_default()} options={choices(glance.sheets.iter().map(|sheet| twice(sheet)).collect())}
                        onchange={app.on(move |app, sheet| app.reread(|options| options.sheet = given(sheet)))}
                    />
                }
                <Select
                    label="Format" value={options.format.map(Format::name).unwrap_or_default().to_owned()} options={choices(Format::ALL.map(|format| twice(format.name())).into())}
                    onchange={app.on(|app, name: String| app.reread(|options| options.format = name.parse().ok()))}
                />
                <Field
                    label="Encoding" hint="Find it" value={options.encoding.clone().unwrap_or_default()}
                    onchange={app.on(move |app, name| app.reread(|options| options.encoding = given(name)))}
                />
                <Select
                    label="Offsets count (--offsets)" value={unit.to_owned()} options={choices(OFFSET_UNITS.map(twice).into())}
                    onchange={app.on(|app, name: String| app.reread(|options| options.offsets = name.parse().ok()))}
                />
            </div>
            { checkbox("Leave out bad rows, and list them (--skip-bad)", options.skip_bad, app.act(|app| app.reread(|options| options.skip_bad ^= true))) }
            { checkbox("Pair entities that no relation joins (--all-pairs)", options.all_pairs, app.act(|app| app.reread(|options| options.all_pairs ^= true))) }
            if !shown.is_empty() { <details><summary>{ "Ids and offsets" }</summary><div class="fields">{ for further.iter().map(column) }</div></details> }
        </>
    }
}

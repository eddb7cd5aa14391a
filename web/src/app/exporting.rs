//! The files and the link that the page gives out.

use relscope_corpus::{Instance, read_records};
use relscope_protocol::{blob, bytes, error_message, file};
use relscope_report::report;
use relscope_run::{
    Sentence,
    export::{self, ExportLayout},
};
use web_sys::Blob;

use super::{App, KNOWN, Slot};
use crate::{
    browser::{self, saving},
    story::{
        figure::{self, figure},
        link::Link,
        view::{Show, View},
        workings,
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Export {
    Run,
    Assignments(ExportLayout),
    Weights,
    Svg,
    Png,
    Toml,
    Report,
}

impl Export {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Run => "run.json",
            Self::Assignments(ExportLayout::JsonLines) => "assignments.jsonl",
            Self::Assignments(ExportLayout::Csv) => "assignments.csv",
            Self::Assignments(ExportLayout::Triples) => "triples.tsv",
            Self::Weights => "weights.safetensors",
            Self::Svg => "map.svg",
            Self::Png => "map.png",
            Self::Toml => "relscope.toml",
            Self::Report => "report.html",
        }
    }
}

impl App {
    /// The address for somebody else, who has none of this browser's runs.
    pub fn shared_link(&self) -> String {
        let (hidden, panel) = (&self.link.view.hidden | &self.sharing.hidden, self.sharing.panel);
        let mut view = View { hidden, panel, show: Show::Recording, run: None, ..self.link.view.clone() };
        let recorded = self
            .link
            .plan
            .sample(&self.manifest)
            .and_then(|sample| self.takes.get(&Slot::Recording(sample.name.clone())));
        if !recorded.zip(self.film()).is_some_and(|(take, film)| take.film.cast.sentences == film.cast.sentences) {
            view.turn_to(Show::Recording, None);
            view.search.clear();
        }
        browser::address() + &Link { plan: self.link.plan.clone(), view }.write(&self.manifest)
    }

    /// Puts `text` on the clipboard. Messages call it `noun`.
    pub fn copy(&self, noun: &'static str, text: String) {
        self.spawn(browser::copy(text), move |app, is_copied| {
            if is_copied {
                app.notify(format!("The {noun} is copied"), None);
            } else {
                app.notify(format!("This browser does not let the page copy. Select the {noun} and copy it"), None);
            }
        });
    }

    pub fn can_export(&self, what: Export) -> bool {
        let Some(take) = self.take() else { return what == Export::Toml };
        match what {
            Export::Run => take.files.contains_key(file::RUN),
            Export::Weights => take.files.contains_key(file::WEIGHTS),
            Export::Assignments(_) | Export::Report => take.outcome.is_some(),
            Export::Svg | Export::Png => self.frame().is_some(),
            Export::Toml => true,
        }
    }

    pub fn export(&mut self, what: Export) {
        let stored = |name| self.take().and_then(|take| take.files.get(name).cloned());
        let text = |text: String| blob(text.as_bytes());
        let made = match what {
            Export::Run => stored(file::RUN),
            Export::Weights => stored(file::WEIGHTS),
            Export::Svg => self.figure().map(text),
            Export::Toml => self.toml().map(text),
            Export::Report => self.take().and_then(|take| Some(text(report(take.outcome.as_ref()?, &self.title())))),
            Export::Png => {
                let drawn = saving::png(self.figure().unwrap_or_default(), figure::SIZE);
                return self
                    .spawn(drawn, move |app, png| app.hand_out(what, png.map_err(|error| error_message(&error))));
            }
            Export::Assignments(layout) => {
                let records = stored(file::RECORDS);
                let read = async move {
                    let Some(records) = records else { return Ok(None) };
                    Ok(Some(
                        read_records(&bytes(&records).await?).map_err(|error| error.to_string())?.instances().collect(),
                    ))
                };
                return self.spawn(read, move |app, records: Result<_, String>| {
                    let made = records.and_then(|records| app.assignments(records, layout));
                    app.hand_out(what, made);
                });
            }
        };
        self.hand_out(what, made.ok_or_else(|| "this run does not have it".into()));
    }

    fn hand_out(&mut self, what: Export, made: Result<Blob, String>) {
        let saved =
            made.and_then(|content| saving::save(what.file_name(), &content).map_err(|error| error_message(&error)));
        self.refusal = saved.err().map(|cause| ("export", format!("{} could not be made: {cause}", what.file_name())));
    }

    /// A live run has its `records`, with the visitor's own columns. Any other has only its sentences.
    fn assignments(&mut self, records: Option<Vec<Instance>>, layout: ExportLayout) -> Result<Blob, String> {
        let outcome = self.take().and_then(|take| take.outcome.as_ref()).ok_or("the run has not ended")?;
        let sentences = &outcome.run().sentences;
        let records = records.or_else(|| sentences.iter().map(Sentence::record).collect());
        let records = records.filter(|records| records.len() == sentences.len()).ok_or("its records are damaged")?;
        let mut content = Vec::new();
        let notes =
            export::write(&outcome.assigned(&records), layout, &mut content).map_err(|error| error.to_string())?;
        notes.into_iter().for_each(|note| self.notify(note, None));
        Ok(blob(&content))
    }

    fn toml(&self) -> Option<String> {
        match self.take() {
            Some(take) if take.is_file() => Some(take.film.cast.header.settings.to_toml()),
            take => {
                let plan = take.and_then(|take| take.plan()).unwrap_or(&self.link.plan);
                let lent = self.borrows_known(plan).then_some(self.manifest.samples[0].name.as_str());
                plan.toml(&self.manifest, self.uploads[KNOWN].as_ref().map(|_| "YOUR-KNOWN-FILE").or(lent)).ok()
            }
        }
    }

    /// What the run on show is called.
    pub fn title(&self) -> String {
        match self.label(&self.slot()) {
            Some(label) => label.title(&self.manifest),
            None => self.link.plan.nearest_sample(&self.manifest).title.clone(),
        }
    }

    fn figure(&self) -> Option<String> {
        let ((film, frame), moment) = (self.frame()?, self.showing.moment?);
        let scores = frame
            .scores
            .map(|all| format!(" · B³ F1 {:.3} · V-measure {:.3} · ARI {:.3}", all.b3_f1, all.v_measure, all.ari));
        let subtitle = format!(
            "{} · seed {}{}",
            workings::title(moment),
            film.cast.header.settings.seed,
            scores.unwrap_or_default()
        );
        let mut method =
            "A t-SNE map made with relscope: near dots are alike, but long distances mean little.".to_owned();
        if self.showing.scene.labels.iter().filter_map(|label| label.cluster).any(|cluster| frame.is_suggested(cluster))
        {
            method += " A name with a question mark is only suggested.";
        }
        let notes = Vec::from_iter([method.as_str()].into_iter().chain(film.cast.credit.as_deref()));
        Some(figure(&self.showing.scene, &self.title(), &subtitle, &notes))
    }
}

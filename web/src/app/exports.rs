//! The files and the link that the page gives out.

use relscope_corpus::Instance;
use relscope_protocol::{Blob, blob, file};
use relscope_report::report;
use relscope_run::{
    Sentence,
    export::{self, ExportLayout},
};

use super::{App, Effect, Form};
use crate::state::{
    figure::figure,
    link::PageLink,
    stored::RunId,
    timeline::moment_title,
    view::{RunKind, ViewState},
};

/// A file that the visitor can download.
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

#[derive(Clone)]
pub enum ExportAction {
    /// Puts `text` on the clipboard. The notice that follows calls it `noun`.
    Copy {
        noun: &'static str,
        text: String,
    },
    Copied {
        noun: &'static str,
        succeeded: bool,
    },
    Download(Export),
    PngDrawn(Result<Blob, String>),
    /// A live run's records have been parsed, so its assignments can be written in this `layout`.
    RecordsRead {
        layout: ExportLayout,
        records: Result<Vec<Instance>, String>,
    },
    DownloadFailed {
        export: Export,
        cause: String,
    },
}

impl Export {
    pub fn file_name(self) -> &'static str {
        match self {
            Self::Run => "run.json",
            Self::Assignments(ExportLayout::JsonLines) => "assignments.jsonl",
            Self::Assignments(ExportLayout::Csv) => "assignments.csv",
            Self::Assignments(ExportLayout::Triples) => "triples.tsv",
            Self::Assignments(ExportLayout::GraphMl) => "graph.graphml",
            Self::Assignments(ExportLayout::Turtle) => "graph.ttl",
            Self::Assignments(ExportLayout::Neo4jNodes) => "nodes.csv",
            Self::Assignments(ExportLayout::Neo4jRelationships) => "relationships.csv",
            Self::Weights => "weights.safetensors",
            Self::Svg => "map.svg",
            Self::Png => "map.png",
            Self::Toml => "relscope.toml",
            Self::Report => "report.html",
        }
    }
}

impl App {
    pub(super) fn update_exports(&mut self, action: ExportAction) {
        match action {
            ExportAction::Copy { noun, text } => self.queue(Effect::Copy { noun, text }),
            ExportAction::Copied { noun, succeeded: true } => self.messages.notify(format!("The {noun} is copied")),
            ExportAction::Copied { noun, succeeded: false } => {
                self.messages.notify(format!("This browser does not let the page copy. Select the {noun} and copy it"));
            }
            ExportAction::Download(export) => self.export(export),
            ExportAction::PngDrawn(png) => self.download(Export::Png, png),
            ExportAction::RecordsRead { layout, records } => {
                let content = records.and_then(|records| self.assignments(Some(records), layout));
                self.download(Export::Assignments(layout), content);
            }
            ExportAction::DownloadFailed { export, cause } => self.download(export, Err(cause)),
        }
    }

    /// The page's address for somebody else, who has none of this browser's runs.
    pub fn shared_link(&self) -> String {
        let mut view = ViewState {
            hidden: &self.link.view.hidden | &self.panels.hidden_when_shared,
            panel: self.panels.last_run_panel,
            show: RunKind::Recording,
            run: None,
            ..self.link.view.clone()
        };
        if !self.shows_recorded_sentences() {
            // The selection would mean something else in the recording, and the search may hold private words.
            view.turn_to(RunKind::Recording, None);
            view.search.clear();
        }
        self.environment.address() + &PageLink { plan: self.link.plan.clone(), view }.write(&self.manifest)
    }

    /// Whether the run on show has the same sentences as the recording of the plan's sample.
    fn shows_recorded_sentences(&self) -> bool {
        let Some(sample) = self.link.plan.sample(&self.manifest) else { return false };
        let Some(recording) = self.runs.open.get(&RunId::Recording(sample.name.clone())) else { return false };
        self.timeline().is_some_and(|timeline| timeline.data.sentences == recording.timeline.data.sentences)
    }

    pub fn can_export(&self, export: Export) -> bool {
        let Some(run) = self.shown_run() else { return export == Export::Toml };
        match export {
            Export::Run => run.files.contains_key(file::RUN),
            Export::Weights => run.files.contains_key(file::WEIGHTS),
            Export::Assignments(_) | Export::Report => run.outcome.is_some(),
            Export::Svg | Export::Png => self.frame().is_some(),
            Export::Toml => true,
        }
    }

    fn export(&mut self, export: Export) {
        let run_file = |name| self.shown_run().and_then(|run| run.files.get(name).cloned());
        let text_file = |text: String| blob(text.as_bytes());
        let content = match export {
            Export::Run => run_file(file::RUN),
            Export::Weights => run_file(file::WEIGHTS),
            Export::Svg => self.map_figure().map(text_file),
            Export::Toml => self.settings_file().map(text_file),
            Export::Report => self
                .shown_run()
                .and_then(|run| Some(text_file(report(run.outcome.as_ref()?, &run.rows, &self.title())))),
            Export::Png => return self.queue(Effect::DrawPng(self.map_figure().unwrap_or_default())),
            Export::Assignments(layout) => {
                if let Some(records) = run_file(file::RECORDS) {
                    self.queue(Effect::ReadRecords { records, layout });
                } else {
                    let content = self.assignments(None, layout);
                    self.download(export, content);
                }
                return;
            }
        };
        self.download(export, content.ok_or_else(|| "this run does not have it".into()));
    }

    /// Hands a file to the browser, or says why it could not be made.
    fn download(&mut self, export: Export, content: Result<Blob, String>) {
        match content {
            Ok(content) => {
                self.messages.refusal = None;
                self.queue(Effect::Download { export, content });
            }
            Err(cause) => {
                self.messages.refuse(Form::Export, format!("{} could not be made: {cause}", export.file_name()));
            }
        }
    }

    /// Writes each sentence with its cluster. A live run has its `records`, which keep the visitor's own columns.
    /// Any other run has only the sentences in its run file.
    fn assignments(&mut self, records: Option<Vec<Instance>>, layout: ExportLayout) -> Result<Blob, String> {
        let outcome = self.shown_run().and_then(|run| run.outcome.as_ref()).ok_or("the run has not ended")?;
        let sentences = &outcome.run().sentences;
        let records = records.or_else(|| sentences.iter().map(Sentence::record).collect());
        let records = records.filter(|records| records.len() == sentences.len()).ok_or("its records are damaged")?;
        let rows = outcome.assigned(&records);
        let mut content = Vec::new();
        let mut notes = export::write(&rows, layout, None, &mut content).map_err(|error| error.to_string())?;
        let awaiting = rows.iter().filter(|row| row.awaited_claim().is_some()).count();
        if layout.has_triples() && awaiting > 0 {
            notes.push(format!("{awaiting} of the triples that are held back may pass once you have them checked"));
        }
        for note in notes {
            self.messages.notify(note);
        }
        Ok(blob(&content))
    }

    /// The settings of the run on show, as a file for the command line.
    fn settings_file(&self) -> Option<String> {
        let run = self.shown_run();
        if let Some(run) = run
            && run.is_file()
        {
            return Some(run.timeline.data.header.settings.to_toml());
        }
        let plan = run.and_then(|run| run.plan()).unwrap_or(&self.link.plan);
        let known = if self.uploads.known.is_some() {
            Some("YOUR-KNOWN-FILE")
        } else if self.borrows_known(plan) {
            Some(self.manifest.samples[0].name.as_str())
        } else {
            None
        };
        plan.toml(&self.manifest, known).ok()
    }

    /// The map as it is on show, as an SVG file with a title, the scores and the data's credit.
    fn map_figure(&self) -> Option<String> {
        let (timeline, frame) = self.frame()?;
        let scene = &self.display.scene;
        let mut subtitle =
            format!("{} · seed {}", moment_title(self.display.moment?), timeline.data.header.settings.seed);
        if let Some(scores) = frame.scores {
            subtitle +=
                &format!(" · B³ F1 {:.3} · V-measure {:.3} · ARI {:.3}", scores.b3_f1, scores.v_measure, scores.ari);
        }
        let mut method =
            "A t-SNE map made with relscope: near dots are alike, but long distances mean little.".to_owned();
        if scene.labels.iter().filter_map(|label| label.cluster).any(|cluster| frame.is_suggested(cluster)) {
            method += " A name with a question mark is only suggested.";
        }
        let mut notes = vec![method.as_str()];
        if let Some(credit) = &timeline.data.credit {
            notes.push(credit);
        }
        Some(figure(scene, &self.title(), &subtitle, &notes))
    }
}

//! The flags that say how `export` and `predict` print their records.

use std::io::Write;

use clap::Args;
use relscope::{Context, Error, jobs};
use relscope_run::{
    Assigned, Event,
    export::{ExportLayout, ExportRow},
};

/// How to print records.
#[derive(Clone, Copy)]
pub struct Printing {
    pub layout: ExportLayout,
    pub triples: TripleFlags,
}

#[derive(Args, Clone, Copy)]
pub struct TripleFlags {
    /// Give only the triples with at least this confidence, from 0 to 1 [default: 0.75, or 0 if nothing checks them].
    #[arg(long, value_name = "P", value_parser = probability)]
    min_confidence: Option<f32>,
}

impl Printing {
    /// Prints records with their labels or clusters.
    pub fn rows(self, rows: &[impl ExportRow], out: &mut dyn Write, context: &Context) -> Result<(), Error> {
        jobs::export(rows, self.layout, self.triples.min_confidence, out, context)?;
        if self.layout.has_triples()
            && self.triples.min_confidence.is_none()
            && rows.iter().any(ExportRow::needs_support)
        {
            context.monitor.event(&Event::Note("--min-confidence 0 gives every triple".into()));
        }
        Ok(())
    }

    /// Prints records with their clusters, after checking any triples that need it.
    pub fn assigned(self, mut rows: Vec<Assigned>, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
        if self.layout.has_triples() {
            jobs::check_triples(&mut rows, context)?;
        }
        self.rows(&rows, out, context)
    }
}

fn probability(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("give a number from 0 to 1")
}

//! Describes an input, and lists the public data sets. Neither runs a model.

use relscope_corpus::{
    CorpusSummary, Format, ReadError, Warning,
    catalogue::{Entry, FEWREL, OTHERS, TABLE},
    sentences,
};
use serde::Serialize;

use crate::{
    Context, Error, Input,
    error::InputError,
    input::{InputFiles, fewrel},
};

/// What an input holds.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Inspection {
    /// The name of each format that was met.
    pub formats: Vec<&'static str>,
    /// Counts, labels, lengths and doubtful instances.
    #[serde(flatten)]
    pub summary: CorpusSummary,
    /// For plain text, the number of sentences. Its entities are not sought.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentences: Option<usize>,
    /// How many pairs of related entities share no sentence, and so give no instance.
    pub pairs_across_sentences: usize,
    /// Whatever the reader had to guess.
    pub warnings: Vec<Warning>,
    /// The rows that would stop a read.
    pub bad_rows: Vec<String>,
    /// What the input lacks, if it gives no instance.
    pub unusable: Option<Warning>,
}

/// Describes an input without running a model. Bad rows are listed, and do not stop it.
pub fn inspect(input: &Input, context: &Context) -> Result<Inspection, Error> {
    let mut input = input.clone();
    input.options.skip_bad = true;
    let mut summary = CorpusSummary::default();
    let mut unmarked_sentences = 0;
    let report = input.documents(None, context, &mut |document| {
        summary.add(&document);
        if document.entities.is_empty() {
            unmarked_sentences += sentences(&document.text).len();
        }
    });
    match report {
        Ok(report) => Ok(Inspection {
            formats: report.formats.iter().map(|format| format.name()).collect(),
            summary,
            sentences: report.formats.contains(&Format::Text).then_some(unmarked_sentences),
            pairs_across_sentences: report.pairs_across_sentences,
            warnings: report.warnings,
            bad_rows: report.skipped,
            unusable: None,
        }),
        Err(Error::Input(InputError::Content {
            cause: cause @ (ReadError::Unusable(_) | ReadError::NeedsOption { .. } | ReadError::NoRelations { .. }),
            ..
        })) => {
            let unusable = Warning { message: cause.to_string(), options: cause.options().to_vec() };
            Ok(Inspection { summary, unusable: Some(unusable), ..Inspection::default() })
        }
        Err(error) => Err(error),
    }
}

/// The public data sets.
#[derive(Clone, Debug, Serialize)]
pub struct Catalogue {
    /// The 17 data sets of Bassignana and Plank's survey.
    pub datasets: Vec<ListedDataSet>,
    /// Other data sets that can be read by name.
    pub others: Vec<ListedDataSet>,
}

/// A data set, and whether this machine has it.
#[derive(Clone, Debug, Serialize)]
pub struct ListedDataSet {
    /// The data set's description.
    #[serde(flatten)]
    pub entry: &'static Entry,
    /// Whether some of its files are in the data folder or the cache.
    pub at_hand: bool,
}

/// Lists the data sets. It downloads nothing.
pub fn datasets(context: &Context) -> Catalogue {
    let list = |entries: &'static [Entry]| {
        let cached = |entry: &Entry| entry.name == FEWREL.name && fewrel::is_cached(context);
        let at_hand = |entry| InputFiles::data_set(entry, None, context).is_ok() || cached(entry);
        entries.iter().map(|entry| ListedDataSet { entry, at_hand: at_hand(entry) }).collect()
    };
    Catalogue { datasets: list(&TABLE), others: list(&OTHERS) }
}

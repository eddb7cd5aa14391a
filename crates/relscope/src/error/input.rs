//! Failures to find or to use the text that a job reads.

use std::path::PathBuf;

use relscope_corpus::{MappingError, ReadError};

/// Why an input cannot be found, or does not hold what the job needs.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InputError {
    /// The name is neither a file's nor a data set's.
    #[error("there is no file {0:?}. Check the path, or give demo or the name of a public data set")]
    NoSuchInput(String),
    /// An instance that a program has built or changed does not hold its entities where it says.
    #[error("the instance {0:?} has an entity whose text is not what stands at its span. Build it with Instance::new")]
    SpanMismatch(String),
    /// The folder has nothing to read.
    #[error("the folder {0:?} holds no file. Put your texts in it, or check the path")]
    EmptyFolder(PathBuf),
    /// A public data set is not at hand, lacks a split, or cannot be used.
    #[error("cannot read {title}: {problem}")]
    DataSet {
        /// The data set's title.
        title: &'static str,
        /// What is wrong and what to do.
        problem: String,
    },
    /// FewRel is not at hand and could not be downloaded.
    #[error(
        "cannot get FewRel's {file}: {cause}. Download it from https://github.com/thunlp/FewRel into a folder named \
         fewrel, and set RELSCOPE_DATA to the folder above that"
    )]
    FewRel {
        /// The file that is missing.
        file: &'static str,
        /// What went wrong.
        cause: String,
    },
    /// A reader refused the file's content.
    #[error("cannot use {path:?}: {cause}")]
    Content {
        /// The file.
        path: PathBuf,
        /// What is wrong with the file.
        cause: ReadError,
    },
    /// Plain text was given where labels are needed.
    #[error(
        "{0:?} reads as plain text, which has no labels. Give a table or records with a text, two entities and a label"
    )]
    PlainText(String),
    /// The entity model found no sentence with two entities in plain text.
    #[error(
        "no sentence of {input:?} has two entities that look related, so its graph is empty. {steps}. If it is a table or annotated text, name its format. If \
         it is in another language or field, choose another entity model"
    )]
    NoPairs {
        /// The input's name.
        input: String,
        /// How the text was split and tagged, in words.
        steps: String,
    },
    /// The rows to be scored have no gold labels.
    #[error("no row of {0:?} has a \"label\" that names a relation, so there is nothing to score. Add gold labels")]
    NoLabels(PathBuf),
    /// The encoder needs known relations, none were given, and FewRel's could not be loaded for the enclosed reason.
    #[error(
        "this encoder needs known relations to pre-train on. Give some, or keep the default encoder and layer to use \
         the shipped block. FewRel's would also do, but relscope {0}"
    )]
    NoKnown(Box<crate::Error>),
    /// A discovery was given as labelled data, but none of its clusters has been named.
    #[error("no cluster of {0:?} has been named, so it has no labels. Name some first")]
    Unnamed(String),
    /// A label mapping is neither a file nor built in.
    #[error("there is no file {0:?}. Give a mapping's TOML file, science, or none")]
    NoSuchMapping(PathBuf),
    /// A label mapping is wrong.
    #[error("cannot use the mapping {path:?}: {cause}")]
    Mapping {
        /// The mapping's file.
        path: PathBuf,
        /// What is wrong with the mapping.
        cause: MappingError,
    },
}

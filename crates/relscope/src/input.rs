use std::{fs, io::ErrorKind, path::Path};

use relscope_corpus::{
    Corpus, Instance,
    catalogue::{self, DataSet, Part},
    demo,
};

use crate::{Context, Error, fewrel};

/// The instances of a file, a data set (`fewrel`) or one of its parts (`fewrel:val`).
/// The reader's warnings go to the context's monitor.
pub fn load(input: &str, context: &Context) -> Result<Vec<Instance>, Error> {
    match data_set(input) {
        Some((set, Some(part))) => load_part(set, part, context),
        Some((set, None)) => {
            Ok([load_part(set, Part::Known, context)?, load_part(set, Part::Novel, context)?].concat())
        }
        None => load_file(input.as_ref(), context),
    }
}

/// The data set that `input` names, unless a file has that name.
pub(crate) fn data_set(input: &str) -> Option<(&'static DataSet, Option<Part>)> {
    catalogue::find(input).filter(|_| !Path::new(input).is_file())
}

/// Like [`load`], but a whole data set stands for the given `part` of it.
pub(crate) fn load_as(input: &str, part: Part, context: &Context) -> Result<Vec<Instance>, Error> {
    match data_set(input) {
        Some((set, named)) => load_part(set, named.unwrap_or(part), context),
        None => load_file(input.as_ref(), context),
    }
}

pub(crate) fn load_part(set: &DataSet, part: Part, context: &Context) -> Result<Vec<Instance>, Error> {
    if *set == catalogue::DEMO {
        let corpus = if part == Part::Known { demo::known() } else { demo::novel() };
        return Ok(corpus.instances().collect());
    }
    let mut instances = load_file(&fewrel::locate_part(part, context)?, context)?;
    // Each file counts from 1, and ids must stay distinct when both are read.
    for instance in &mut instances {
        instance.id = format!("{}-{}", set.parts[part as usize], instance.id).into();
    }
    Ok(instances)
}

fn load_file(path: &Path, context: &Context) -> Result<Vec<Instance>, Error> {
    let corpus: Corpus =
        relscope_corpus::read(&read(path)?).map_err(|cause| Error::Content { path: path.into(), cause })?;
    let name = path.file_name().unwrap_or_default().display();
    for warning in &corpus.warnings {
        context.note(format!("{name}: {warning}"));
    }
    Ok(corpus.instances().collect())
}

/// The bytes of a file that the user named as input.
pub(crate) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    fs::read(path).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => Error::NoSuchInput(path.display().to_string()),
        _ => Error::reading(path)(cause),
    })
}

//! Finds the files that a name stands for, and shows them to the readers.

use std::{
    borrow::Cow,
    fs,
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use relscope_corpus::{
    Document, FileError, FileProvider, ReadOptions, ReadReport,
    catalogue::{self, Entry},
    read_files,
};

use crate::{Context, Error, error::InputError};

/// The name that stands for standard input.
const STANDARD_INPUT: &str = "-";

/// Some files of one folder.
pub struct InputFiles {
    root: PathBuf,
    chosen: Vec<String>,
    /// Every file below the root. For a lone file it is not known, and companions are sought beside that.
    all: Option<Vec<String>>,
}

impl InputFiles {
    /// A file of that name comes first, then a data set, and then a folder.
    pub fn find(name: &str, context: &Context) -> Result<Self, Error> {
        let path = Path::new(name);
        if name == STANDARD_INPUT || (path.exists() && !path.is_dir()) {
            return Ok(Self::file(path));
        }
        match Self::entry(name).map(|(entry, split)| Self::data_set(entry, split, context)) {
            Some(Ok(source)) => Ok(source),
            _ if path.is_dir() => Self::folder(path),
            Some(Err(error)) => Err(error),
            None => Err(InputError::NoSuchInput(name.into()).into()),
        }
    }

    /// The data set and the split that `name` spells, unless it is a path.
    pub fn entry(name: &str) -> Option<(&'static Entry, Option<&str>)> {
        let (set, split) = name.split_once(':').map_or((name, None), |(set, split)| (set, Some(split)));
        let is_path = set.contains(['/', '\\', '.']) || Path::new(name).is_file();
        Some((catalogue::entry(set).filter(|_| !is_path)?, split))
    }

    pub fn file(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Self { root: path.parent().unwrap_or(path).into(), chosen: vec![name], all: None }
    }

    /// The files of a data set in the user's data folder.
    pub fn data_set(entry: &Entry, split: Option<&str>, context: &Context) -> Result<Self, Error> {
        let refuse = |problem| Error::from(InputError::DataSet { title: entry.title, problem });
        let mut folders = context.data.iter().flat_map(|data| entry.folders.iter().map(|folder| data.join(folder)));
        let Some(folder) = folders.find(|folder| folder.is_dir()) else {
            return Err(refuse(match entry.readable {
                true => format!(
                    "it is not at hand. Put its files in a folder named {}, and set RELSCOPE_DATA to the folder above that. Where to get them: {}",
                    entry.folder(),
                    entry.source
                ),
                false => entry.source.into(),
            }));
        };
        let whole = Self::folder(&folder)?;
        Ok(Self { chosen: entry.choose(&whole.chosen, split).map_err(refuse)?, ..whole })
    }

    fn folder(root: &Path) -> Result<Self, Error> {
        let (mut names, mut pending) = (Vec::new(), vec![String::new()]);
        while let Some(prefix) = pending.pop() {
            for (name, is_folder) in list(&root.join(&prefix)).map_err(Error::reading(&root.join(&prefix)))? {
                match is_folder {
                    true if name.starts_with('.') => {}
                    true => pending.push(format!("{prefix}{name}/")),
                    false => names.push(format!("{prefix}{name}")),
                }
            }
        }
        if names.is_empty() {
            return Err(InputError::EmptyFolder(root.into()).into());
        }
        names.sort();
        Ok(Self { root: root.into(), chosen: names.clone(), all: Some(names) })
    }

    pub fn read(&self, options: &ReadOptions, sink: &mut dyn FnMut(Document)) -> Result<ReadReport, Error> {
        read_files(self, &self.chosen, options, sink)
            .map_err(|FileError { file, cause }| InputError::Content { path: self.root.join(file), cause }.into())
    }
}

impl FileProvider for InputFiles {
    fn names(&self) -> Vec<String> {
        let beside =
            || list(&Path::new(".").join(&self.root)).unwrap_or_default().into_iter().map(|(name, _)| name).collect();
        self.all.clone().unwrap_or_else(beside)
    }

    fn bytes(&self, name: &str) -> Result<Cow<'_, [u8]>, String> {
        let read = read(&self.root.join(name));
        read.map(Cow::Owned).map_err(|cause| format!("{cause}. Check that it is a file that you may read"))
    }
}

/// Each name in a folder, and whether it is a folder itself. A link is not, so no walk goes in circles.
fn list(folder: &Path) -> io::Result<Vec<(String, bool)>> {
    let describe = |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into(), entry.file_type()?.is_dir()));
    fs::read_dir(folder)?.map(|entry| describe(entry?)).collect()
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    if path != Path::new(STANDARD_INPUT) {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of one file that the user named.
pub fn bytes(path: &Path) -> Result<Vec<u8>, Error> {
    read(path).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => InputError::NoSuchInput(path.display().to_string()).into(),
        _ => Error::reading(path)(cause),
    })
}

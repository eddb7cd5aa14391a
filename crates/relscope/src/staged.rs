//! Writing so that a file, or a set of files, is whole or absent whenever the process is killed.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
};

use serde_json::json;
use tempfile::NamedTempFile;

use crate::Error;

/// What the temporary name of a file begins with.
const PARTIAL: &str = ".relscope-partial-";
/// While a [`Change`] is being made, this file maps each name to its temporary one, or to null for a removal.
const JOURNAL: &str = ".relscope-change";

/// A file that is written but does not have its name yet. Dropping it removes it.
pub struct Staged {
    file: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// Writes `bytes` beside `path`, making its folder if need be.
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self, Error> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref());
        let stage = || {
            fs::create_dir_all(folder)?;
            sweep(folder);
            // Made as any other file is, so that it gets the user's usual permissions.
            let mut file =
                tempfile::Builder::new().prefix(PARTIAL).make_in(folder, |path| fs::File::create_new(path))?;
            // Where there are no locks, nothing is swept either.
            file.as_file().lock().ok();
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            Ok(Self { file, path: path.into() })
        };
        stage().map_err(Error::writing(path))
    }

    /// Gives the file its name, in place of any that had it.
    pub fn commit(self) -> Result<(), Error> {
        self.file.persist(&self.path).map(drop).map_err(|error| Error::writing(&self.path)(error.error))
    }
}

/// Removes the temporary files of processes that were killed. A living writer locks its own before the first byte.
fn sweep(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PARTIAL)) {
        let is_abandoned = entry.metadata().is_ok_and(|about| about.is_file() && about.len() > 0)
            && fs::File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
        if is_abandoned && !folder.join(JOURNAL).exists() {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Files of one folder that are replaced or removed together, or not at all.
pub struct Change {
    folder: PathBuf,
    files: BTreeMap<&'static str, Option<Staged>>,
}

impl Change {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), files: BTreeMap::new() }
    }

    pub fn put(&mut self, name: &'static str, bytes: impl AsRef<[u8]>) -> Result<(), Error> {
        self.files.insert(name, Some(Staged::new(&self.folder.join(name), bytes.as_ref())?));
        Ok(())
    }

    /// Also removes those of these files that get no new content.
    pub fn clear(&mut self, names: impl IntoIterator<Item = &'static str>) {
        for name in names {
            self.files.entry(name).or_default();
        }
    }

    pub fn commit(self) -> Result<(), Error> {
        let names = Vec::from_iter(self.files.keys().copied());
        Self::complete(&self.decide()?, &names)
    }

    /// Writes the journal, after which the change is certain. Returns the folder.
    fn decide(self) -> Result<PathBuf, Error> {
        let source = |staged: &Staged| Some(staged.file.path().file_name()?.to_string_lossy().into_owned());
        let sources = BTreeMap::from_iter(self.files.iter().map(|(name, file)| (name, file.as_ref().and_then(source))));
        let Staged { file, path } = Staged::new(&self.folder.join(JOURNAL), json!(sources).to_string().as_bytes())?;
        file.persist_noclobber(&path).map_err(|failure| match failure.error.kind() {
            ErrorKind::AlreadyExists => Error::Changed(self.folder.clone()),
            _ => Error::writing(&path)(failure.error),
        })?;
        self.files.into_values().flatten().for_each(|mut staged| staged.file.disable_cleanup(true));
        Ok(self.folder)
    }

    /// Carries out the change that was decided in `folder`, if there is one. It touches no file but these `names`.
    pub fn complete(folder: &Path, names: &[&str]) -> Result<(), Error> {
        let journal = folder.join(JOURNAL);
        let Ok(bytes) = fs::read(&journal) else { return Ok(()) };
        let is_partial =
            |source: &String| source.strip_prefix(PARTIAL).is_some_and(|rest| rest.chars().all(char::is_alphanumeric));
        let sources = serde_json::from_slice::<BTreeMap<String, Option<String>>>(&bytes)
            .ok()
            .filter(|sources| sources.keys().all(|name| names.contains(&name.as_str())))
            .filter(|sources| sources.values().flatten().all(is_partial))
            .ok_or_else(|| Error::RunFolder { path: journal.clone(), cause: "it is damaged. Delete it".into() })?;
        // A step may have been taken already, by the writer or by another reader.
        let step = |outcome: io::Result<()>, path: &Path| match outcome {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::writing(path)(cause)),
            _ => Ok(()),
        };
        for (name, source) in sources {
            let path = folder.join(name);
            step(
                source.map_or_else(|| fs::remove_file(&path), |source| fs::rename(folder.join(source), &path)),
                &path,
            )?;
        }
        step(fs::remove_file(&journal), &journal)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [&str; 3] = ["a", "b", "c"];

    fn contents(folder: &Path) -> Vec<String> {
        let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
        paths.sort();
        paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
    }

    #[test]
    fn a_change_is_dropped_whole_or_completed_from_any_step() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let begin = || {
            NAMES.iter().for_each(|name| fs::write(folder.join(name), "old").unwrap());
            let mut change = Change::new(folder);
            NAMES[..2].iter().for_each(|name| change.put(name, format!("new {name}")).unwrap());
            change.clear(NAMES);
            change
        };
        drop(begin());
        assert_eq!(contents(folder), ["old"; 3]);
        for taken in 0..=2 {
            let change = begin();
            let sources = Vec::from_iter(change.files.values().flatten().map(|one| one.file.path().to_owned()));
            change.decide().unwrap();
            sources.iter().zip(NAMES).take(taken).for_each(|(from, name)| fs::rename(from, folder.join(name)).unwrap());
            assert!(matches!(Change::new(folder).commit(), Err(Error::Changed(_))));
            Change::complete(folder, &NAMES).unwrap();
            assert_eq!(contents(folder), ["new a", "new b"]);
        }
    }

    #[test]
    fn a_journal_moves_nothing_into_or_out_of_its_folder() {
        let outer = tempfile::tempdir().unwrap();
        let folder = outer.path().join("run");
        fs::create_dir_all(folder.join(format!("{PARTIAL}x"))).unwrap();
        fs::write(outer.path().join("mine"), "mine").unwrap();
        for journal in
            [json!({"../mine": null}), json!({"a": "../mine"}), json!({"a": format!("{PARTIAL}x/../../mine")})]
        {
            fs::write(folder.join(JOURNAL), journal.to_string()).unwrap();
            assert!(Change::complete(&folder, &NAMES).is_err() && outer.path().join("mine").exists());
        }
    }

    #[test]
    fn only_abandoned_files_are_swept() {
        let folder = tempfile::tempdir().unwrap();
        let living = Staged::new(&folder.path().join("a"), b"living").unwrap();
        fs::write(folder.path().join(format!("{PARTIAL}x")), "abandoned").unwrap();
        Staged::new(&folder.path().join("b"), b"later").unwrap().commit().unwrap();
        living.commit().unwrap();
        assert_eq!(contents(folder.path()), ["living", "later"]);
    }
}

//! An experiment's folder.

use std::{fs, io::ErrorKind, path::PathBuf};

use relscope_experiment::{Record, Run, Table, summary};
use serde_json::json;

use crate::{Error, files};

pub struct Results(pub PathBuf);

impl Results {
    /// The record of `run`, if there is one. One of other settings, or of other `data` if that is given, is
    /// refused, or passed over if it may be overwritten.
    pub fn get(&self, run: &Run<'_>, data: Option<&str>, overwrite: bool) -> Result<Option<Record>, Error> {
        let path = self.record(run);
        let Some(record) = read(path.clone())? else { return Ok(None) };
        let mut differences = record.request.differences(&run.request());
        differences.extend(data.filter(|&data| data != record.data).map(|_| "the data or a model".into()));
        match differences.is_empty() {
            true => Ok(Some(record)),
            false if overwrite => Ok(None),
            false => {
                Err(Error::Occupied { path, holds: format!("holds a run that differs in {}", differences.join(", ")) })
            }
        }
    }

    pub fn put(&self, run: &Run<'_>, record: &Record) -> Result<(), Error> {
        files::write(&self.record(run), format!("{}\n", json!(record)).as_bytes())
    }

    /// The folder for a run's lock and checkpoint.
    pub fn work(&self, run: &Run<'_>) -> PathBuf {
        self.0.join("work").join(format!("{}-{}", run.group(), run.name()))
    }

    /// Removes that folder, once the run has its record.
    pub fn tidy(&self, run: &Run<'_>) {
        fs::remove_dir_all(self.work(run)).ok();
    }

    /// Writes `table` in each form, under the name `stem`, and sums up every run of its group.
    pub fn publish(&self, stem: &str, table: &Table) -> Result<(), Error> {
        let write = |name: String, bytes: &[u8]| files::write(&self.0.join(name), bytes);
        write(format!("{stem}.md"), table.markdown().as_bytes())?;
        write(format!("{stem}.tex"), table.latex().as_bytes())?;
        write(format!("{stem}.csv"), &table.csv())?;
        write(format!("{stem}.svg"), table.plot().as_bytes())?;
        table.maps().try_for_each(|(row, map)| write(format!("{stem}-{row}.svg"), map.as_bytes()))?;

        let entries = fs::read_dir(self.0.join("runs").join(&table.group)).into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path()).filter(|path| path.extension().is_some_and(|end| end == "json"));
        let records: Vec<Option<Record>> = paths.map(read).collect::<Result<_, _>>()?;
        write(format!("{}.json", table.group), format!("{:#}\n", summary(records.iter().flatten())).as_bytes())?;
        // It goes only if no run is under way or broken off.
        fs::remove_dir(self.0.join("work")).ok();
        Ok(())
    }

    fn record(&self, run: &Run<'_>) -> PathBuf {
        self.0.join("runs").join(run.group()).join(format!("{}.json", run.name()))
    }
}

fn read(path: PathBuf) -> Result<Option<Record>, Error> {
    match fs::read(&path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::Read { path, cause }),
        Ok(bytes) => {
            Record::from_json(&bytes).map(Some).map_err(|cause| Error::RunFolder { path, cause: cause.to_string() })
        }
    }
}

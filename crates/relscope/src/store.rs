//! The store on disk: a folder of memory-mapped segments.
//!
//! A segment is written once, whole, and named by its hash. So runs can share a store without
//! locks, an interrupted fill keeps what it had written, and damage is found before it is used.
//! Only a segment whose content lacks its hash is deleted. One that cannot be read just now is passed over.

use std::{
    collections::HashMap,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use half::f16;
use memmap2::Mmap;
use relscope_config::sha256;
use relscope_model::{ActivationCache, ModelError, Precision, WeightsReader, WeightsWriter};

use crate::{Context, Error, files};

/// Part of the folder's name. Raise it when the format or the frozen blocks' arithmetic changes.
const VERSION: u32 = 2;
const EXTENSION: &str = "safetensors";
/// A segment is written when this many values are waiting: 64 MiB.
const SEGMENT_VALUES: usize = 32 << 20;

struct Segment {
    path: PathBuf,
    state: State,
}

/// A segment stays mapped only once it is needed, so that a large store fits under a limit on address space.
enum State {
    /// None of its sentences has been asked for.
    Unchecked,
    Intact(Mmap),
    Unusable,
}

/// See the module's description.
pub struct MappedCache {
    folder: PathBuf,
    width: usize,
    context: Context,
    segments: Vec<Segment>,
    /// For each sentence, its segment and its bytes there.
    index: HashMap<Vec<u32>, (usize, Range<usize>)>,
    waiting: HashMap<Vec<u32>, Vec<f16>>,
    waiting_values: usize,
}

impl MappedCache {
    /// Opens the store of states of this `width` that `key` names: an encoder, a layer and a device.
    pub fn open(key: &str, width: usize, context: &Context) -> Self {
        let folder = context.cache.join("store").join(format!("v{VERSION}-{}", &sha256([key])[..24]));
        let mut paths: Vec<PathBuf> =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        let mut store = Self {
            folder,
            width,
            context: context.clone(),
            segments: Vec::new(),
            index: HashMap::new(),
            waiting: HashMap::new(),
            waiting_values: 0,
        };
        for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)) {
            match files::map(path) {
                Ok(bytes) if store.index_segment(&bytes).is_some() => {
                    store.segments.push(Segment { path: path.clone(), state: State::Unchecked });
                }
                // It is of no use, and checking it removes it if that is due to damage.
                Ok(_) => drop(check(path, context)),
                Err(error) => pass_over(&error, context),
            }
        }
        store
    }

    /// Lists the sentences of the segment that is to be added next.
    /// A segment holds their `lengths` and `ids` as 32-bit integers, and their `states`.
    fn index_segment(&mut self, bytes: &[u8]) -> Option<()> {
        let reader = WeightsReader::new(bytes).ok()?;
        let integers = |name| bytemuck::try_cast_slice::<u8, u32>(reader.bytes(name).ok()?).ok();
        let (lengths, mut ids, states) = (integers("lengths")?, integers("ids")?, reader.bytes("states").ok()?);
        let token_bytes = self.width * size_of::<f16>();
        if lengths.iter().map(|&length| length as usize).sum::<usize>() != ids.len()
            || ids.len() * token_bytes != states.len()
        {
            return None;
        }
        let mut start = states.as_ptr().addr() - bytes.as_ptr().addr();
        for &length in lengths {
            let end = start + length as usize * token_bytes;
            self.index.insert(ids.split_off(..length as usize)?.to_vec(), (self.segments.len(), start..end));
            start = end;
        }
        Some(())
    }
}

/// Maps the segment at `path` and holds it against the hash in its name. A damaged one is removed.
fn check(path: &Path, context: &Context) -> State {
    let bytes = match files::map(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            pass_over(&error, context);
            return State::Unusable;
        }
    };
    let hash = sha256([&bytes]);
    let name = path.file_stem().unwrap_or_default();
    if *name == *hash {
        return State::Intact(bytes);
    }
    // A file with another kind of name was never a segment.
    if name.len() == hash.len() {
        context.note(format!("{path:?} in the store is damaged, so its sentences are encoded again"));
        // If it cannot be removed, it is only passed over again next time.
        fs::remove_file(path).ok();
    }
    State::Unusable
}

fn pass_over(error: &Error, context: &Context) {
    context.note(format!("A part of the store is not used this time, since relscope {error}"));
}

impl ActivationCache for MappedCache {
    fn contains(&mut self, ids: &[u32]) -> bool {
        if self.waiting.contains_key(ids) {
            return true;
        }
        let Some(&(segment, _)) = self.index.get(ids) else { return false };
        let segment = &mut self.segments[segment];
        if matches!(segment.state, State::Unchecked) {
            segment.state = check(&segment.path, &self.context);
        }
        matches!(segment.state, State::Intact(_))
    }

    fn put(&mut self, ids: &[u32], states: Vec<f16>) -> Result<(), ModelError> {
        self.waiting_values += states.len();
        self.waiting.insert(ids.to_vec(), states);
        if self.waiting_values >= SEGMENT_VALUES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), ModelError> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        let (mut lengths, mut all_ids, mut all_states) = (Vec::new(), Vec::new(), Vec::new());
        for (ids, states) in &self.waiting {
            lengths.extend((ids.len() as u32).to_ne_bytes());
            all_ids.extend_from_slice(bytemuck::cast_slice(ids));
            all_states.extend_from_slice(bytemuck::cast_slice(states));
        }
        let mut writer = WeightsWriter::new(Precision::Half);
        writer.add_bytes("lengths", lengths);
        writer.add_bytes("ids", all_ids);
        writer.add_bytes("states", all_states);
        let bytes = writer.finish(format!(r#"{{"version":{VERSION}}}"#));

        let path = self.folder.join(sha256([&bytes])).with_extension(EXTENSION);
        let failed = |cause: String| ModelError::Cache(format!("{cause}. RELSCOPE_CACHE moves the store"));
        files::write(&path, &bytes).map_err(|error| failed(error.to_string()))?;
        drop(bytes);
        let mapped = files::map(&path).map_err(|error| ModelError::Cache(error.to_string()))?;
        self.index_segment(&mapped).ok_or_else(|| failed(format!("{path:?} is not as it was written")))?;
        self.segments.push(Segment { path, state: State::Intact(mapped) });
        self.waiting.clear();
        self.waiting_values = 0;
        Ok(())
    }

    fn get(&self, ids: &[u32]) -> Option<&[f16]> {
        self.waiting.get(ids).map(Vec::as_slice).or_else(|| {
            let (segment, range) = self.index.get(ids)?;
            let State::Intact(bytes) = &self.segments[*segment].state else { return None };
            bytemuck::try_cast_slice(&bytes[range.clone()]).ok()
        })
    }
}

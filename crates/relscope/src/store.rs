//! The activation cache on disk, which messages call the store: a folder of memory-mapped segments.
//!
//! A segment is written once, whole, and named by its hash. So runs can share a cache without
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
    state: SegmentState,
}

/// A segment stays mapped only once it is needed, so that a large cache fits under a limit on address space.
enum SegmentState {
    /// None of its sentences has been asked for.
    Unchecked,
    Intact(Mmap),
    Unusable,
}

/// An [`ActivationCache`] that keeps the frozen layers' outputs on disk, so that later runs need not compute them
/// again.
pub struct MappedCache {
    folder: PathBuf,
    /// The number of values for each word piece.
    width: usize,
    context: Context,
    segments: Vec<Segment>,
    /// For the word-piece ids of each sentence, the index of its segment and the bytes of its states there.
    index: HashMap<Vec<u32>, (usize, Range<usize>)>,
    /// The states that have not been written to a segment yet.
    pending: HashMap<Vec<u32>, Vec<f16>>,
    pending_values: usize,
}

impl MappedCache {
    /// Opens the cache that `key` names. The key must cover all that the states depend on: the encoder, the layer and
    /// the device.
    pub fn open(key: &str, width: usize, context: &Context) -> Self {
        let folder = context.cache.join("store").join(format!("v{VERSION}-{}", &sha256([key])[..24]));
        let mut paths: Vec<PathBuf> =
            fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
        paths.sort();
        let mut cache = Self {
            folder,
            width,
            context: context.clone(),
            segments: Vec::new(),
            index: HashMap::new(),
            pending: HashMap::new(),
            pending_values: 0,
        };
        for path in paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION)) {
            match files::map(path) {
                Ok(bytes) if cache.index_segment(&bytes).is_some() => {
                    cache.segments.push(Segment { path: path.clone(), state: SegmentState::Unchecked });
                }
                // The segment cannot be used. Verifying it removes it if damage is the cause.
                Ok(_) => {
                    verify(path, context);
                }
                Err(error) => pass_over(&error, context),
            }
        }
        cache
    }

    /// Lists the sentences of the segment that is to be added next.
    /// A segment holds their `lengths` and `ids` as 32-bit integers, and their `states`.
    fn index_segment(&mut self, bytes: &[u8]) -> Option<()> {
        let reader = WeightsReader::new(bytes).ok()?;
        let integers = |name| bytemuck::try_cast_slice::<u8, u32>(reader.bytes(name).ok()?).ok();
        let lengths = integers("lengths")?;
        let mut ids = integers("ids")?;
        let states = reader.bytes("states").ok()?;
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

/// Maps the segment at `path` and checks it against the hash in its name. A damaged one is removed.
fn verify(path: &Path, context: &Context) -> SegmentState {
    let bytes = match files::map(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            pass_over(&error, context);
            return SegmentState::Unusable;
        }
    };
    let hash = sha256([&bytes]);
    let name = path.file_stem().unwrap_or_default();
    if *name == *hash {
        return SegmentState::Intact(bytes);
    }
    // A file with another kind of name was never a segment.
    if name.len() == hash.len() {
        context.note(format!("{path:?} in the store is damaged, so its sentences are encoded again"));
        // If it cannot be removed, it is only passed over again next time.
        fs::remove_file(path).ok();
    }
    SegmentState::Unusable
}

fn pass_over(error: &Error, context: &Context) {
    context.note(format!("A part of the store is not used this time, since relscope {error}"));
}

impl ActivationCache for MappedCache {
    fn contains(&mut self, ids: &[u32]) -> bool {
        if self.pending.contains_key(ids) {
            return true;
        }
        let Some(&(segment, _)) = self.index.get(ids) else { return false };
        let segment = &mut self.segments[segment];
        if matches!(segment.state, SegmentState::Unchecked) {
            segment.state = verify(&segment.path, &self.context);
        }
        matches!(segment.state, SegmentState::Intact(_))
    }

    fn put(&mut self, ids: &[u32], states: Vec<f16>) -> Result<(), ModelError> {
        self.pending_values += states.len();
        self.pending.insert(ids.to_vec(), states);
        if self.pending_values >= SEGMENT_VALUES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<(), ModelError> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let mut lengths = Vec::new();
        let mut all_ids = Vec::new();
        let mut all_states = Vec::new();
        for (ids, states) in &self.pending {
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
        self.segments.push(Segment { path, state: SegmentState::Intact(mapped) });
        self.pending.clear();
        self.pending_values = 0;
        Ok(())
    }

    fn get(&self, ids: &[u32]) -> Option<&[f16]> {
        if let Some(states) = self.pending.get(ids) {
            return Some(states);
        }
        let (segment, range) = self.index.get(ids)?;
        let SegmentState::Intact(bytes) = &self.segments[*segment].state else { return None };
        bytemuck::try_cast_slice(&bytes[range.clone()]).ok()
    }
}

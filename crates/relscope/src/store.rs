//! The store on disk: a folder of memory-mapped segments.
//!
//! A segment is written once, whole, and named by its hash. So runs can share a store without
//! locks, an interrupted fill keeps what it had written, and damage is found before it is used.

use std::{
    collections::HashMap,
    fs,
    ops::Range,
    path::{Path, PathBuf},
};

use half::f16;
use memmap2::Mmap;
use relscope_model::{ModelError, Precision, Store, WeightsReader, WeightsWriter};
use relscope_run::sha256;

use crate::{Context, files};

/// Part of the folder's name. Raise it when the format or the frozen blocks' arithmetic changes.
const VERSION: u32 = 2;
const EXTENSION: &str = "safetensors";
/// A segment is written when this many values are waiting: 64 MiB.
const SEGMENT_VALUES: usize = 32 << 20;

struct Segment {
    path: PathBuf,
    bytes: Mmap,
    /// Whether its hash is right. `None` until one of its sentences is asked for.
    intact: Option<bool>,
}

/// See the module's description.
pub struct MappedStore {
    folder: PathBuf,
    width: usize,
    context: Context,
    segments: Vec<Segment>,
    /// For each sentence, its segment and its bytes there.
    index: HashMap<Vec<u32>, (usize, Range<usize>)>,
    waiting: HashMap<Vec<u32>, Vec<f16>>,
    waiting_values: usize,
}

impl MappedStore {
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
            if store.add_segment(path, None).is_none() {
                discard(path, context);
            }
        }
        store
    }

    /// A segment holds the sentences' `lengths` and `ids` as 32-bit integers, and their `states`.
    fn add_segment(&mut self, path: &Path, intact: Option<bool>) -> Option<()> {
        let bytes = files::map(path).ok()?;
        let reader = WeightsReader::new(&bytes).ok()?;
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
        self.segments.push(Segment { path: path.into(), bytes, intact });
        Some(())
    }
}

fn discard(path: &Path, context: &Context) {
    context.note(format!("{path:?} in the store is damaged, so its sentences are encoded again"));
    // If it cannot be removed, it is only passed over again next time.
    fs::remove_file(path).ok();
}

impl Store for MappedStore {
    fn contains(&mut self, ids: &[u32]) -> bool {
        self.waiting.contains_key(ids)
            || self.index.get(ids).is_some_and(|&(segment, _)| {
                let Segment { path, bytes, intact } = &mut self.segments[segment];
                *intact.get_or_insert_with(|| {
                    let matches = path.file_stem().is_some_and(|stem| *stem == *sha256([&bytes]));
                    if !matches {
                        discard(path, &self.context);
                    }
                    matches
                })
            })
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
        let failed = |cause: String| ModelError::Store(format!("{cause}. RELSCOPE_CACHE moves the store"));
        files::write(&path, &bytes).map_err(|error| failed(error.to_string()))?;
        self.add_segment(&path, Some(true)).ok_or_else(|| failed(format!("cannot map {path:?}")))?;
        self.waiting.clear();
        self.waiting_values = 0;
        Ok(())
    }

    fn get(&self, ids: &[u32]) -> Option<&[f16]> {
        self.waiting.get(ids).map(Vec::as_slice).or_else(|| {
            let (segment, range) = self.index.get(ids)?;
            let segment = Some(&self.segments[*segment]).filter(|segment| segment.intact == Some(true))?;
            bytemuck::try_cast_slice(&segment.bytes[range.clone()]).ok()
        })
    }
}

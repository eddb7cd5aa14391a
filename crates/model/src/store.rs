use std::collections::HashMap;

use half::f16;

use crate::ModelError;

/// Keeps the frozen blocks' output for each sentence, under its word pieces' ids.
///
/// One store serves one encoder, block and device. States are `[pieces, width]`, rounded to 16
/// bits. Training always reads them from here, so a cold and a warm store give the same run.
pub trait ActivationCache {
    /// Whether the sentence is there and can be trusted.
    fn contains(&mut self, ids: &[u32]) -> bool;

    /// Adds a sentence.
    fn put(&mut self, ids: &[u32], states: Vec<f16>) -> Result<(), ModelError>;

    /// Makes what was added last beyond this process, where the store can.
    fn flush(&mut self) -> Result<(), ModelError>;

    /// The states of a sentence that was added, or that [`Self::contains`] has vouched for.
    fn get(&self, ids: &[u32]) -> Option<&[f16]>;
}

/// A store that lives as long as its owner.
#[derive(Debug, Default)]
pub struct MemoryCache(HashMap<Vec<u32>, Vec<f16>>);

impl ActivationCache for MemoryCache {
    fn contains(&mut self, ids: &[u32]) -> bool {
        self.0.contains_key(ids)
    }

    fn put(&mut self, ids: &[u32], states: Vec<f16>) -> Result<(), ModelError> {
        self.0.insert(ids.to_vec(), states);
        Ok(())
    }

    fn flush(&mut self) -> Result<(), ModelError> {
        Ok(())
    }

    fn get(&self, ids: &[u32]) -> Option<&[f16]> {
        self.0.get(ids).map(Vec::as_slice)
    }
}

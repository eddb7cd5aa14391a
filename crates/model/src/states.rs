//! Brings stored states onto a device.

use std::collections::{HashMap, HashSet};

use burn::tensor::{Device, Tensor};
use half::slice::HalfFloatSliceExt;
use relscope_stats::Matrix;

use crate::{
    ActivationCache, EncoderConfig, ModelError, TokenizedInstance, device, shapes,
    tensor::{pick, upload},
};

/// wgpu does not tell how much memory a GPU has, so no more than 1 GiB of states is kept there.
const MAX_RESIDENT_VALUES: usize = 256 << 20;

/// Where a batch takes its states from.
#[derive(Clone, Copy)]
pub enum StateSource<'a> {
    /// Host memory: they are uploaded for each batch.
    Host(&'a dyn ActivationCache),
    /// The device: only row numbers are uploaded.
    Device(&'a DeviceCache),
}

impl StateSource<'_> {
    /// The instances' states end to end, in as many rows as [`shapes::rows`] says.
    pub(crate) fn gather(
        self,
        instances: &[&TokenizedInstance],
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Tensor<2>, ModelError> {
        let rows = shapes::rows(instances.iter().map(|pieces| pieces.ids.len()).sum(), device);
        match self {
            Self::Host(store) => Ok(upload(widen(instances, store, [rows, config.hidden_size])?, device)),
            Self::Device(DeviceCache { states, starts }) => {
                let mut sources = Vec::with_capacity(rows);
                for TokenizedInstance { ids, .. } in instances {
                    let start = *starts.get(ids).ok_or_else(missing)?;
                    sources.extend(start..start + ids.len());
                }
                let gathered = pick(states.clone(), sources, rows);
                Ok(if device.is_autodiff() { Tensor::from_inner(gathered) } else { gathered })
            }
        }
    }
}

/// A copy of stored states on a GPU.
pub struct DeviceCache {
    states: Tensor<2>,
    /// Each sentence's first row.
    starts: HashMap<Vec<u32>, usize>,
}

impl DeviceCache {
    /// Copies the states of `instances`, if `device` is a GPU and they fit there.
    pub fn new<'a>(
        instances: impl IntoIterator<Item = &'a TokenizedInstance>,
        store: &dyn ActivationCache,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Option<Self>, ModelError> {
        let limit = if device::is_cpu(device) { 0 } else { device::buffer_values(device).min(MAX_RESIDENT_VALUES) };
        Self::within(limit, instances, store, config, device)
    }

    pub(crate) fn within<'a>(
        limit: usize,
        instances: impl IntoIterator<Item = &'a TokenizedInstance>,
        store: &dyn ActivationCache,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Option<Self>, ModelError> {
        let mut seen = HashSet::new();
        let distinct: Vec<&TokenizedInstance> =
            instances.into_iter().filter(|pieces| seen.insert(&pieces.ids)).collect();
        let rows: usize = distinct.iter().map(|pieces| pieces.ids.len()).sum();
        if rows == 0 || rows > limit / config.hidden_size {
            return Ok(None);
        }
        let start = |end: &mut usize, pieces: &&TokenizedInstance| {
            Some((pieces.ids.clone(), std::mem::replace(end, *end + pieces.ids.len())))
        };
        let states = upload(widen(&distinct, store, [rows, config.hidden_size])?, device);
        Ok(Some(Self { states, starts: distinct.iter().scan(0, start).collect() }))
    }
}

/// The instances' states in 32 bits, followed by zeros.
fn widen(
    instances: &[&TokenizedInstance],
    store: &dyn ActivationCache,
    [rows, width]: [usize; 2],
) -> Result<Matrix, ModelError> {
    let (mut values, mut start) = (vec![0.0; rows * width], 0);
    for TokenizedInstance { ids, .. } in instances {
        let stored = store.get(ids).filter(|stored| stored.len() == ids.len() * width).ok_or_else(missing)?;
        stored.convert_to_f32_slice(&mut values[start..][..stored.len()]);
        start += stored.len();
    }
    Ok(Matrix::new(rows, width, values))
}

fn missing() -> ModelError {
    ModelError::Cache("a sentence is missing from the store".into())
}

//! Brings cached states onto a device.

use std::collections::HashMap;

use burn::tensor::{Device, Tensor};
use half::slice::HalfFloatSliceExt;
use relscope_stats::Matrix;
use relscope_weights::{EncoderConfig, ModelError};

use crate::{
    backend,
    cache::ActivationCache,
    padding::padded_rows,
    tensor::{select_padded, upload},
    tokenized::TokenizedInstance,
};

/// A GPU does not tell how much memory it has, so no more than 1 GiB of states is kept there.
const MAX_DEVICE_VALUES: usize = 256 << 20;

/// Where a batch takes its states from.
#[derive(Clone, Copy)]
pub enum StateSource<'a> {
    /// The states are in host memory, and are uploaded for each batch.
    Host(&'a dyn ActivationCache),
    /// The states are on the device already, and only row numbers are uploaded.
    Device(&'a DeviceCache),
}

impl StateSource<'_> {
    /// The packed states of the `instances`. On a GPU, rows of padding follow them.
    pub(crate) fn gather(
        self,
        instances: &[&TokenizedInstance],
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Tensor<2>, ModelError> {
        let row_count = padded_rows(instances.iter().map(|instance| instance.ids.len()).sum(), device);
        match self {
            Self::Host(cache) => Ok(upload(pack(instances, cache, [row_count, config.hidden_size])?, device)),
            Self::Device(DeviceCache { states, first_rows }) => {
                let mut rows = Vec::with_capacity(row_count);
                for TokenizedInstance { ids, .. } in instances {
                    let first = *first_rows.get(ids).ok_or_else(missing_sentence)?;
                    rows.extend(first..first + ids.len());
                }
                let gathered = select_padded(states.clone(), rows, row_count);
                Ok(if device.is_autodiff() { gathered.autodiff() } else { gathered })
            }
        }
    }
}

/// A copy of cached states on a GPU.
pub struct DeviceCache {
    states: Tensor<2>,
    /// The first row of each sentence in `states`.
    first_rows: HashMap<Vec<u32>, usize>,
}

impl DeviceCache {
    /// Copies the states of `instances` to `device`. Returns `None` if that is the CPU, or if they do not fit.
    pub fn new<'a>(
        instances: impl IntoIterator<Item = &'a TokenizedInstance>,
        cache: &dyn ActivationCache,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Option<Self>, ModelError> {
        if backend::is_cpu(device) {
            return Ok(None);
        }
        Self::within(backend::buffer_values(device).min(MAX_DEVICE_VALUES), instances, cache, config, device)
    }

    /// Copies the states of `instances` to `device`, unless they have more than `limit` values.
    pub(crate) fn within<'a>(
        limit: usize,
        instances: impl IntoIterator<Item = &'a TokenizedInstance>,
        cache: &dyn ActivationCache,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Option<Self>, ModelError> {
        let mut first_rows = HashMap::new();
        let mut distinct = Vec::new();
        let mut row_count = 0;
        for instance in instances.into_iter().flat_map(TokenizedInstance::inputs) {
            if !first_rows.contains_key(&instance.ids) {
                first_rows.insert(instance.ids.clone(), row_count);
                distinct.push(instance);
                row_count += instance.ids.len();
            }
        }
        if row_count == 0 || row_count > limit / config.hidden_size {
            return Ok(None);
        }
        let states = upload(pack(&distinct, cache, [row_count, config.hidden_size])?, device);
        Ok(Some(Self { states, first_rows }))
    }
}

/// Lays the instances' cached states end to end in 32 bits, and fills the remaining rows with zeros.
fn pack(
    instances: &[&TokenizedInstance],
    cache: &dyn ActivationCache,
    [rows, width]: [usize; 2],
) -> Result<Matrix, ModelError> {
    let mut values = vec![0.0; rows * width];
    let mut start = 0;
    for TokenizedInstance { ids, .. } in instances {
        let states = cache.get(ids).filter(|states| states.len() == ids.len() * width).ok_or_else(missing_sentence)?;
        states.convert_to_f32_slice(&mut values[start..][..states.len()]);
        start += states.len();
    }
    Ok(Matrix::new(rows, width, values))
}

fn missing_sentence() -> ModelError {
    ModelError::Cache("a sentence is missing from the store".into())
}

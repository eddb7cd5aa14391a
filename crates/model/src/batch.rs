use burn::tensor::{Device, Int, Tensor};
use half::slice::HalfFloatSliceExt;
use relscope_stats::Matrix;

use crate::{
    ModelError, Pieces, Store,
    tensor::{indices, upload},
};

/// Added to the attention scores of padding. Its exponential is zero, and sums with it are finite.
const HIDDEN: f32 = -1e9;

/// The input of the trained block for some instances.
///
/// Tokens are *packed*: laid end to end with no padding, which is how the linear layers take
/// them. Only attention needs a rectangle, and the index tensors here lead into it and back out.
pub struct Batch {
    /// The stored state of every token, `[tokens, width]`.
    pub(crate) states: Tensor<2>,
    /// The rows of `states` that lie in an entity, `[wanted]`.
    pub(crate) wanted: Tensor<1, Int>,
    /// For each instance its rows of `states`, padded: `[instances × longest]`.
    pub(crate) key_slots: Tensor<1, Int>,
    /// Zero at tokens and [`HIDDEN`] at padding, `[instances, 1, 1, longest]`.
    pub(crate) key_mask: Tensor<4>,
    /// For each instance its rows among the wanted, padded: `[instances × most wanted]`.
    pub(crate) query_slots: Tensor<1, Int>,
    /// The query slots that are not padding, `[wanted]`.
    pub(crate) filled_slots: Tensor<1, Int>,
    /// Averages wanted rows into each instance's head and then its tail, `[2 × instances, wanted]`.
    pooling: Tensor<2>,
}

impl Batch {
    /// Gathers `instances`, of which there is at least one, from a store that holds them all.
    pub fn gather(instances: &[&Pieces], store: &dyn Store, width: usize, device: &Device) -> Result<Self, ModelError> {
        let mut states = Vec::with_capacity(instances.iter().map(|pieces| pieces.ids.len() * width).sum());
        for pieces in instances {
            let stored = store.get(&pieces.ids).filter(|stored| stored.len() == pieces.ids.len() * width);
            states.extend(
                stored.ok_or_else(|| ModelError::Store("a sentence is missing from the store".into()))?.to_f32_vec(),
            );
        }
        Ok(Self::new(instances, Matrix::new(states.len() / width, width, states), device))
    }

    /// `states` holds a row for each piece of each instance.
    pub(crate) fn new(instances: &[&Pieces], states: Matrix, device: &Device) -> Self {
        let positions: Vec<Vec<usize>> = instances
            .iter()
            .map(|pieces| {
                (0..pieces.ids.len()).filter(|at| pieces.head.contains(at) || pieces.tail.contains(at)).collect()
            })
            .collect();
        let longest = instances.iter().map(|pieces| pieces.ids.len()).max().unwrap_or(0);
        let most_wanted = positions.iter().map(Vec::len).max().unwrap_or(0);

        let (mut wanted, mut key_slots, mut query_slots, mut filled_slots) = (vec![], vec![], vec![], vec![]);
        let mut pooling = Matrix::zeros(2 * instances.len(), positions.iter().map(Vec::len).sum());
        let mut first_token = 0;
        for (index, (pieces, positions)) in instances.iter().zip(&positions).enumerate() {
            // A padding slot repeats the instance's last real row.
            key_slots.extend((0..longest).map(|slot| first_token + slot.min(pieces.ids.len() - 1)));
            query_slots.extend((0..most_wanted).map(|slot| wanted.len() + slot.min(positions.len() - 1)));
            for (slot, position) in positions.iter().enumerate() {
                for (side, span) in [&pieces.head, &pieces.tail].into_iter().enumerate() {
                    if span.contains(position) {
                        pooling.row_mut(2 * index + side)[wanted.len()] = 1.0 / span.len() as f32;
                    }
                }
                wanted.push(first_token + position);
                filled_slots.push(index * most_wanted + slot);
            }
            first_token += pieces.ids.len();
        }
        let key_mask =
            Matrix::from_fn(
                instances.len(),
                longest,
                |index, slot| if slot < instances[index].ids.len() { 0.0 } else { HIDDEN },
            );
        Self {
            states: upload(states, device),
            wanted: indices(wanted, device),
            key_slots: indices(key_slots, device),
            key_mask: upload(key_mask, device).reshape([instances.len(), 1, 1, longest]),
            query_slots: indices(query_slots, device),
            filled_slots: indices(filled_slots, device),
            pooling: upload(pooling, device),
        }
    }

    /// The number of instances.
    pub(crate) fn instances(&self) -> usize {
        self.key_mask.dims()[0]
    }

    /// Eq. 7 and 8: from `[wanted, width]` to each instance's mean head beside its mean tail,
    /// `[instances, 2 × width]`.
    pub(crate) fn pool(&self, rows: Tensor<2>) -> Tensor<2> {
        let width = rows.dims()[1];
        self.pooling.clone().matmul(rows).reshape([self.instances(), 2 * width])
    }
}

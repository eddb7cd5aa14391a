use std::ops::Range;

use burn::tensor::{Device, Tensor};
use relscope_kernels::Extent;

use crate::{EncoderConfig, ModelError, StateSource, TokenizedInstance, device, shapes};

/// The input of the trained block for some instances.
///
/// It is cut into parts if one of the block's tensors would be too large for the device. That
/// changes neither the loss nor the dropout masks, so the effective batch is the same.
pub struct Batch {
    pub(crate) parts: Vec<Part>,
}

/// Instances that go through the block together. Their tokens are *packed*: laid end to end,
/// with no padding between them.
pub(crate) struct Part {
    /// The stored state of every token, `[tokens, width]`.
    pub states: Tensor<2>,
    /// The rows of `states` that are *wanted*, because they lie in an entity or are a prompt's mask.
    pub wanted: Vec<usize>,
    /// Each instance's number of wanted rows, and of all rows.
    pub sentences: Vec<Extent>,
    /// Each instance's [spans](TokenizedInstance::spans), among the wanted rows.
    pub spans: Vec<Range<usize>>,
}

impl Batch {
    /// Parts are sized for this many dropout views.
    const VIEWS: usize = 2;
    /// A GPU pools by a matrix that grows with the square of a part.
    const MAX_PART: usize = 256;

    /// Gathers `instances`, of which there is at least one, from `states` that hold them all.
    pub fn gather(
        instances: &[&TokenizedInstance],
        states: StateSource<'_>,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Self, ModelError> {
        Self::within(device::buffer_values(device), instances, states, config, device)
    }

    /// The same for a top of several blocks, in which every token has a row of the widest layer.
    pub fn gather_deep(
        instances: &[&TokenizedInstance],
        states: StateSource<'_>,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let longest = instances.iter().map(|pieces| shapes::key_slots(pieces.ids.len())).max().unwrap_or(0);
        let widest = config.intermediate_size.max(config.num_attention_heads * longest);
        Self::within(
            device::buffer_values(device) / widest.div_ceil(config.hidden_size),
            instances,
            states,
            config,
            device,
        )
    }

    /// With no tensor of more than `limit` values, unless a single instance needs that.
    pub(crate) fn within(
        limit: usize,
        instances: &[&TokenizedInstance],
        states: StateSource<'_>,
        config: &EncoderConfig,
        device: &Device,
    ) -> Result<Self, ModelError> {
        let most =
            |count: fn(&TokenizedInstance) -> usize| instances.iter().map(|pieces| count(pieces)).max().unwrap_or(0);
        let keys = shapes::key_slots(most(|pieces| pieces.ids.len()));
        let queries = shapes::query_slots(most(|pieces| pieces.spans().map(|span| span.len()).sum()));
        let widest = config.intermediate_size.max(config.hidden_size).max(config.num_attention_heads * keys);
        // `shapes::rows` adds up to a quarter, at any size near a device's limit.
        let each = (keys * config.hidden_size).max(Self::VIEWS * queries * widest) * 5 / 4;
        let size = instances.len().div_ceil(instances.len().div_ceil((limit / each).clamp(1, Self::MAX_PART)));
        let part =
            |instances: &[&TokenizedInstance]| Ok(Part::new(instances, states.gather(instances, config, device)?));
        Ok(Self { parts: instances.chunks(size).map(part).collect::<Result<_, ModelError>>()? })
    }
}

impl Part {
    /// `states` begins with a row for each piece of each instance.
    pub fn new(instances: &[&TokenizedInstance], states: Tensor<2>) -> Self {
        let (mut wanted, mut sentences, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        let mut first_token = 0;
        for pieces @ TokenizedInstance { ids, .. } in instances {
            let positions: Vec<usize> =
                (0..ids.len()).filter(|at| pieces.spans().any(|span| span.contains(at))).collect();
            let among_wanted = |span: Range<usize>| {
                let start = wanted.len() + positions.partition_point(|&at| at < span.start);
                start..start + span.len()
            };
            spans.extend(pieces.spans().map(among_wanted));
            wanted.extend(positions.iter().map(|position| first_token + position));
            sentences.push(Extent { queries: positions.len(), keys: ids.len() });
            first_token += ids.len();
        }
        Self { states, wanted, sentences, spans }
    }
}

#[cfg(test)]
mod tests {
    use futures::executor::block_on;
    use relscope_config::DeviceChoice;
    use relscope_stats::Rng;

    use super::*;
    use crate::{DeviceCache, Dropout, sample::Sample, tensor::read};

    #[test]
    fn parts_and_resident_states_change_nothing() {
        let (Sample { config, block, pieces, store }, device) = (Sample::small(&Device::flex()), Device::flex());
        let instances: Vec<&TokenizedInstance> = pieces.iter().cycle().take(7).collect();
        let resident = DeviceCache::within(usize::MAX, &pieces, &store, &config, &device).unwrap().unwrap();
        let views = |limit, states| {
            let batch = Batch::within(limit, &instances, states, &config, &device).unwrap();
            let views = block.views::<2>(&batch, &mut Dropout::new(0.2, Rng::new(0, "test")));
            (batch.parts.len(), views.map(|view| block_on(read(view)).unwrap()))
        };
        let (parts, whole) = views(usize::MAX, StateSource::Host(&store));
        assert_eq!(parts, 1);
        assert_eq!(views(8000, StateSource::Host(&store)), (3, whole.clone()));
        assert_eq!(views(1, StateSource::Device(&resident)), (7, whole));
        assert!(DeviceCache::within(100, &pieces, &store, &config, &device).unwrap().is_none());
    }

    #[test]
    fn padded_parts_on_a_gpu_give_the_whole_batch_of_the_cpu() {
        let gpu = block_on(device::select(DeviceChoice::Gpu)).expect("an adapter, even a software one").device;
        let [found, expected] = [(gpu, 8000), (Device::flex(), usize::MAX)].map(|(device, limit)| {
            let Sample { config, block, pieces, store } = Sample::small(&device);
            let instances: Vec<&TokenizedInstance> = pieces.iter().cycle().take(6).collect();
            let batch = Batch::within(limit, &instances, StateSource::Host(&store), &config, &device).unwrap();
            let views = block.views::<2>(&batch, &mut Dropout::new(0.2, Rng::new(0, "test")));
            (batch.parts.len(), block_on(read(Tensor::cat(views.into(), 0))).unwrap())
        });
        assert_eq!((found.0, expected.0, found.1.shape()), (2, 1, expected.1.shape()));
        assert!(found.1.values().iter().zip(expected.1.values()).all(|(a, b)| (a - b).abs() < 1e-4));
    }
}

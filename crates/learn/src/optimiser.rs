use std::collections::BTreeMap;

use burn::{
    optim::{AdamState, AdaptiveMomentumState},
    tensor::{Device, Tensor},
};
use relscope_model::{
    ModelError, ops,
    tensor::{read, upload},
};
use relscope_stats::Matrix;

use crate::Network;

/// One parameter's Adam state in host memory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Moments {
    pub steps: usize,
    pub first: Matrix,
    pub second: Matrix,
}

/// Adam, with its state held by name so that it can be saved without blocking on a GPU.
pub struct Optimiser {
    rate: f64,
    states: BTreeMap<String, AdamState<2>>,
}

impl Optimiser {
    /// Adam at this learning rate, before its first step.
    pub fn new(rate: f64) -> Self {
        Self { rate, states: BTreeMap::new() }
    }

    /// Moves `network` down the gradient of `loss`, which was computed from `tracked`, its
    /// [`Network::tracked`] copy.
    pub fn step(&mut self, network: &mut Network, mut tracked: Network, loss: Tensor<2>) {
        let mut gradients = loss.backward();
        let gradients: Vec<_> = tracked.parameters().map(|(_, copy)| copy.grad_remove(&mut gradients)).collect();
        // A parameter that nothing else holds is changed in place.
        drop(tracked);
        for ((name, parameter), gradient) in network.parameters().zip(gradients) {
            if let Some(gradient) = gradient {
                let held = std::mem::replace(parameter, gradient.clone());
                let (moved, state) = ops::adam(self.rate, held, gradient, self.states.remove(&name));
                *parameter = moved;
                self.states.insert(name, state);
            }
        }
    }

    /// Drops the state of a parameter that has been replaced.
    pub(crate) fn forget(&mut self, name: &str) {
        self.states.remove(name);
    }

    pub(crate) async fn read(&self) -> Result<BTreeMap<String, Moments>, ModelError> {
        let mut saved = BTreeMap::new();
        for (name, AdamState { momentum }) in &self.states {
            let (first, second) = (read(momentum.moment_1.clone()).await?, read(momentum.moment_2.clone()).await?);
            saved.insert(name.clone(), Moments { steps: momentum.time, first, second });
        }
        Ok(saved)
    }

    pub(crate) fn restore(&mut self, saved: BTreeMap<String, Moments>, device: &Device) {
        let state = |Moments { steps, first, second }| {
            AdamState::new(AdaptiveMomentumState::new(steps, upload(first, device), upload(second, device)))
        };
        self.states = saved.into_iter().map(|(name, moments)| (name, state(moments))).collect();
    }
}

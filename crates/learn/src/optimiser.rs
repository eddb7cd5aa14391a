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

/// Tensors that an [`Optimiser`] moves.
pub trait Trainable: Clone {
    /// Every parameter under its name.
    fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)>;

    /// A copy on the autodiff device whose parameters gather gradients, for one step.
    fn tracked(&self) -> Self {
        let mut copy = self.clone();
        for (_, parameter) in copy.parameters() {
            *parameter = Tensor::from_inner(parameter.clone()).require_grad();
        }
        copy
    }
}

/// One parameter's Adam state in host memory.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Moments {
    pub steps: usize,
    pub first: Matrix,
    pub second: Matrix,
}

type Rule = fn(f64, Tensor<2>, Tensor<2>, Option<AdamState<2>>) -> (Tensor<2>, AdamState<2>);

/// Adam or AdaGrad, with its state held by name so that it can be saved without blocking on a GPU.
pub struct Optimiser {
    pub rate: f64,
    rule: Rule,
    states: BTreeMap<String, AdamState<2>>,
}

impl Optimiser {
    /// Adam at this learning rate, before its first step.
    pub fn new(rate: f64) -> Self {
        Self { rate, rule: ops::adam, states: BTreeMap::new() }
    }

    /// AdaGrad, whose sums of squares take the place of Adam's second moments.
    pub(crate) fn adagrad(rate: f64) -> Self {
        let rule: Rule = |rate, parameter, gradient, state| {
            let squares = state.map_or_else(|| gradient.zeros_like(), |state| state.momentum.moment_2);
            let squares = squares + gradient.clone().square();
            let moved = parameter - gradient.clone() * rate / (squares.clone().sqrt() + 1e-6);
            (moved, AdamState::new(AdaptiveMomentumState::new(0, gradient, squares)))
        };
        Self { rule, ..Self::new(rate) }
    }

    /// Moves `network` down the gradient of `loss`, which was computed from `tracked`, its
    /// [`Trainable::tracked`] copy.
    pub fn step<T: Trainable>(&mut self, network: &mut T, mut tracked: T, loss: Tensor<2>) {
        let mut gradients = loss.backward();
        let gradients: Vec<_> = tracked.parameters().map(|(_, copy)| copy.grad_remove(&mut gradients)).collect();
        // A parameter that nothing else holds is changed in place.
        drop(tracked);
        for ((name, parameter), gradient) in network.parameters().zip(gradients) {
            if let Some(gradient) = gradient {
                let held = std::mem::replace(parameter, gradient.clone());
                let (moved, state) = (self.rule)(self.rate, held, gradient, self.states.remove(&name));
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

//! A baseline's or a classifier's parameters: perhaps the encoder's trained blocks, and tensors of its own by name.

use std::collections::BTreeMap;

use burn::tensor::{Device, Tensor};
use relscope_model::{Linear, TrainableLayers, tensor::upload};
use relscope_stats::{Matrix, Rng};

use crate::{
    Trainable,
    parameters::{HEAD, fresh_linear},
};

#[derive(Clone)]
pub struct Net {
    top: Option<TrainableLayers>,
    tensors: BTreeMap<String, Tensor<2>>,
    /// Where its tensors are, and where the data for them goes.
    pub device: Device,
}

impl Net {
    pub fn new(top: Option<TrainableLayers>, device: &Device) -> Self {
        Self { top, tensors: BTreeMap::new(), device: device.clone() }
    }

    pub fn top(&self) -> &TrainableLayers {
        self.top.as_ref().expect("a system that asks for the blocks has given them")
    }

    pub fn set(&mut self, name: &str, values: Matrix) {
        self.tensors.insert(name.into(), upload(values, &self.device));
    }

    pub fn get(&self, name: &str) -> Tensor<2> {
        self.tensors[name].clone()
    }

    pub fn set_layer(&mut self, name: &str, mut layer: Linear) {
        self.tensors.extend(layer.parameters(name).map(|(name, tensor)| (name, tensor.clone())));
    }

    /// A new dense layer of `[inputs, outputs]`.
    pub fn draw_layer(&mut self, name: &str, shape: [usize; 2], rng: &mut Rng) {
        self.set_layer(name, fresh_linear(shape, rng, &self.device));
    }

    pub fn layer(&self, name: &str) -> Linear {
        Linear { weight: self.get(&format!("{name}.weight")), bias: self.get(&format!("{name}.bias")) }
    }

    /// Data for this net, which gathers no gradient.
    pub fn input(&self, values: Matrix) -> Tensor<2> {
        upload(values, &self.device)
    }

    /// Like [`Trainable::tracked`], and its inputs go to the autodiff device too.
    pub fn for_step(&self) -> Self {
        Self { device: self.device.clone().autodiff(), ..self.tracked() }
    }
}

impl Trainable for Net {
    fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let own = self.tensors.iter_mut().map(|(name, tensor)| (format!("{HEAD}{name}"), tensor));
        self.top.iter_mut().flat_map(TrainableLayers::parameters).chain(own)
    }
}

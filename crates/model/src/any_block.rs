//! A transformer block of any family, as a Burn module.
//!
//! Burn's `Module` has generic methods, so it cannot be a trait object. This file passes each of its methods on to
//! the family's own block. That keeps a type parameter for the family out of every struct that holds an encoder.

use std::{any::Any, collections::HashMap, fmt::Debug, sync::Arc};

use burn::{
    module::{
        Content, Devices, Module, ModuleDisplay, ModuleDisplayDefault, ModuleMapper, ModuleVisitor, Param, ParamId,
    },
    tensor::{Device, Tensor},
};

use crate::{
    family::{DropoutMasks, EncoderBlock, SelectedRows},
    parameters::{FULL_NAME, stored_block_name},
};

const FROM_THE_LOADER: &str = "every parameter of a block comes from its ParameterLoader";

type MatrixParam = Param<Tensor<2>>;

/// A block whose visitors see each parameter under the name that it has in relscope's files.
#[derive(Debug)]
pub(crate) struct AnyBlock {
    block: Box<dyn ErasedBlock>,
    names: Arc<HashMap<ParamId, String>>,
}

impl AnyBlock {
    /// Wraps `block`, whose parameters were loaded from a checkpoint under these `names`.
    pub(crate) fn new(block: impl EncoderBlock, names: HashMap<ParamId, String>) -> Self {
        let names = names.into_iter().map(|(id, name)| (id, stored_block_name(&name))).collect();
        Self { block: Box::new(block), names: Arc::new(names) }
    }

    /// Runs the block on every token, without dropout.
    pub(crate) fn forward(&self, states: Tensor<2>, lengths: &[usize]) -> Tensor<2> {
        self.forward_train(states, lengths, DropoutMasks::default())
    }

    /// Runs the block on every token, under these dropout masks.
    pub(crate) fn forward_train(&self, states: Tensor<2>, lengths: &[usize], masks: DropoutMasks) -> Tensor<2> {
        self.block.forward_all(states, lengths, masks)
    }

    /// Runs the block on the selected tokens only, or returns `None` if its family has no such shortcut.
    pub(crate) fn forward_selected(
        &self,
        states: Tensor<2>,
        selected: &SelectedRows,
        views: usize,
        masks: DropoutMasks,
    ) -> Option<Tensor<2>> {
        self.block.forward_selected(states, selected, views, masks)
    }

    fn converted(self, conversion: Conversion<'_>) -> Self {
        Self { block: self.block.convert(conversion), names: self.names }
    }
}

impl Clone for AnyBlock {
    fn clone(&self) -> Self {
        Self { block: self.block.boxed_clone(), names: self.names.clone() }
    }
}

impl Module for AnyBlock {
    fn visit<V: ModuleVisitor>(&self, visitor: &mut V) {
        // A clone shares its tensors with the original, so mapping one is a way to see them all.
        self.block.boxed_clone().convert(Conversion::Map(&mut |parameter| {
            let name = self.names.get(&parameter.id).expect(FROM_THE_LOADER);
            visitor.enter_module(name, FULL_NAME);
            visitor.visit_float(&parameter);
            visitor.exit_module(name, FULL_NAME);
            parameter
        }));
    }

    fn map<M: ModuleMapper>(self, mapper: &mut M) -> Self {
        let names = self.names.clone();
        self.converted(Conversion::Map(&mut |parameter| {
            let name = names.get(&parameter.id).expect(FROM_THE_LOADER);
            mapper.enter_module(name, FULL_NAME);
            let mapped = mapper.map_float(parameter);
            mapper.exit_module(name, FULL_NAME);
            mapped
        }))
    }

    fn collect_devices(&self, devices: Devices) -> Devices {
        self.block.add_devices(devices)
    }

    fn fork(self, device: &Device) -> Self {
        self.converted(Conversion::Fork(device))
    }

    fn to_device(self, device: &Device) -> Self {
        self.converted(Conversion::ToDevice(device))
    }

    fn train(self) -> Self {
        self.converted(Conversion::Train)
    }

    fn valid(&self) -> Self {
        self.clone().converted(Conversion::Valid)
    }

    fn materialize(self) -> Self {
        self.converted(Conversion::Materialize)
    }
}

impl ModuleDisplayDefault for AnyBlock {
    fn content(&self, content: Content) -> Option<Content> {
        content.add_formatted(&format!("{:?}", self.block)).optional()
    }
}

impl ModuleDisplay for AnyBlock {}

/// The methods of `Module` that turn a module into another of the same type.
enum Conversion<'a> {
    Map(&'a mut dyn FnMut(MatrixParam) -> MatrixParam),
    Fork(&'a Device),
    ToDevice(&'a Device),
    Train,
    Valid,
    Materialize,
}

/// [`EncoderBlock`] and `Module` in a form that can be a trait object.
trait ErasedBlock: Debug + Send + Sync {
    fn forward_all(&self, states: Tensor<2>, lengths: &[usize], masks: DropoutMasks) -> Tensor<2>;
    fn forward_selected(
        &self,
        states: Tensor<2>,
        selected: &SelectedRows,
        views: usize,
        masks: DropoutMasks,
    ) -> Option<Tensor<2>>;
    fn boxed_clone(&self) -> Box<dyn ErasedBlock>;
    fn add_devices(&self, devices: Devices) -> Devices;
    fn convert(self: Box<Self>, conversion: Conversion<'_>) -> Box<dyn ErasedBlock>;
}

impl<B: EncoderBlock> ErasedBlock for B {
    fn forward_all(&self, states: Tensor<2>, lengths: &[usize], masks: DropoutMasks) -> Tensor<2> {
        self.forward_train(states, lengths, masks)
    }

    fn forward_selected(
        &self,
        states: Tensor<2>,
        selected: &SelectedRows,
        views: usize,
        masks: DropoutMasks,
    ) -> Option<Tensor<2>> {
        B::FORWARD_SELECTED.map(|forward| forward(self, states, selected, views, masks))
    }

    fn boxed_clone(&self) -> Box<dyn ErasedBlock> {
        Box::new(self.clone())
    }

    fn add_devices(&self, devices: Devices) -> Devices {
        self.collect_devices(devices)
    }

    fn convert(self: Box<Self>, conversion: Conversion<'_>) -> Box<dyn ErasedBlock> {
        let block = *self;
        Box::new(match conversion {
            Conversion::Map(function) => block.map(&mut MatrixMapper(function)),
            Conversion::Fork(device) => block.fork(device),
            Conversion::ToDevice(device) => block.to_device(device),
            Conversion::Train => block.train(),
            Conversion::Valid => block.valid(),
            Conversion::Materialize => block.materialize(),
        })
    }
}

/// Applies a function to each parameter of a block. The loader makes only matrices, so no other rank occurs.
struct MatrixMapper<'a>(&'a mut dyn FnMut(MatrixParam) -> MatrixParam);

impl ModuleMapper for MatrixMapper<'_> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let mut parameter = Some(parameter);
        let matrix: &mut Option<MatrixParam> = (&mut parameter as &mut dyn Any).downcast_mut().expect(FROM_THE_LOADER);
        // The parameter is moved and not cloned, so that an optimiser can update its tensor in place.
        *matrix = Option::map(matrix.take(), &mut *self.0);
        parameter.expect("the parameter was put back")
    }
}

//! The optimiser and the saving of parameters, on single layers.
#![allow(clippy::unwrap_used)]

use burn::{
    backend::Flex,
    module::Module,
    nn::LinearConfig,
    optim::{AdamConfig, GradientsParams},
    tensor::{Device, Tensor},
};
use futures::executor::block_on;
use relscope_learn::{
    Optimiser,
    loss::sum,
    parameters::{restore, save},
};
use relscope_model::{Linear, tensor::upload};
use relscope_stats::{Matrix, Rng};

fn input() -> Tensor<2> {
    upload(Matrix::from_fn(5, 4, |row, column| (row as f32 - column as f32).sin()), &Device::flex().autodiff())
}

#[test]
fn adam_updates_a_parameter_in_place_on_the_cpu() {
    let weight = |layer: &Linear| layer.weight.val().try_into_primitive::<Flex>().unwrap();
    let mut layer = Linear::init([4, 3], &mut Rng::new(0, "test"), &Device::flex());
    let address = weight(&layer).storage::<f32>().as_ptr();
    let mut optimiser = Optimiser::new(0.1);
    for _ in 0..3 {
        let before = weight(&layer).storage::<f32>().to_vec();
        let tracked = layer.clone().train();
        let loss = sum(tracked.forward(input()).square());
        optimiser.step(&mut layer, tracked, loss);
        assert_ne!(weight(&layer).storage::<f32>(), before);
        assert_eq!(weight(&layer).storage::<f32>().as_ptr(), address);
    }
}

#[test]
fn a_layer_from_burn_trains_as_under_burns_adam_and_is_saved_and_restored() {
    let new_layer = || LinearConfig::new(4, 3).init(&Device::flex());
    let mut ours = new_layer();
    let mut theirs = ours.clone().train();
    let mut optimiser = Optimiser::new(0.1);
    let mut burns_optimiser = AdamConfig::new().with_epsilon(1e-8).init();
    for _ in 0..3 {
        let tracked = ours.clone().train();
        let loss = sum(tracked.forward(input()).square());
        optimiser.step(&mut ours, tracked, loss);
        let gradients = GradientsParams::from_grads(sum(theirs.forward(input()).square()).backward(), &theirs);
        theirs = burns_optimiser.step(0.1, theirs, gradients);
    }

    let found = block_on(save(&ours)).unwrap();
    let expected = block_on(save(&theirs.valid())).unwrap();
    assert_eq!((found["head.weight"].shape(), found["head.bias"].shape()), ([3, 4], [1, 3]));
    for (name, values) in &found {
        assert!(values.values().iter().zip(expected[name].values()).all(|(a, b)| (a - b).abs() < 1e-4), "{name}");
    }
    assert_eq!(block_on(save(&restore(new_layer(), &found).unwrap())).unwrap(), found);
}

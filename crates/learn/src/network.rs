use std::collections::BTreeMap;

use burn::tensor::{Device, Tensor};
use relscope_model::{
    Encoder, Linear, ModelError, Top,
    tensor::{read, upload},
};
use relscope_stats::{Matrix, Rng};

use crate::Trainable;

pub(crate) const CLASSIFIER: &str = "classifier";
pub(crate) const CENTRES: &str = "centres";
/// What the names of a baseline's or a classifier's own tensors begin with.
pub(crate) const HEAD: &str = "head.";

/// Parameters in host memory, under their checkpoint names and in PyTorch's layout.
pub(crate) type Parameters = BTreeMap<String, Matrix>;

/// Everything that training changes.
#[derive(Clone, Debug)]
pub struct Network {
    /// The encoder's trained block.
    pub block: Top,
    /// φ of eq. 1, if there are known relations.
    pub classifier: Option<Linear>,
    /// The cluster centres, `[k, d]`, while they are being trained.
    pub centres: Option<Tensor<2>>,
}

impl Network {
    /// Puts saved parameters on the encoder's device. With no `classes` there is no classifier.
    pub(crate) fn load(parameters: &Parameters, classes: usize, encoder: &Encoder) -> Result<Self, ModelError> {
        let mut source = |name: &str, expected| lookup(parameters, name, expected);
        let block = encoder.top(&mut source)?;
        let classifier = (classes > 0)
            .then(|| Linear::load(&mut source, CLASSIFIER, [encoder.vector_size(), classes], &encoder.device));
        Ok(Self { classifier: classifier.transpose()?, block, centres: None })
    }

    /// Gives the network a new classifier.
    pub(crate) fn reset_classifier(&mut self, classes: usize, encoder: &Encoder, rng: &mut Rng) {
        self.classifier = Some(fresh_linear([encoder.vector_size(), classes], rng, &encoder.device));
    }

    /// Reads the block and the classifier back from the device.
    pub(crate) async fn read(&self) -> Result<Parameters, ModelError> {
        save(&Self { centres: None, ..self.clone() }).await
    }
}

/// Reads every parameter back from the device.
pub(crate) async fn save(net: &impl Trainable) -> Result<Parameters, ModelError> {
    let mut saved = Parameters::new();
    for (name, parameter) in net.clone().parameters() {
        let matrix = read(parameter.clone()).await?;
        saved.insert(name, if matrix.rows() > 1 { matrix.transposed() } else { matrix });
    }
    Ok(saved)
}

/// Gives every parameter the value that [`save`] read from a net of the same shape.
pub(crate) fn restore(net: &mut impl Trainable, saved: &Parameters) -> Result<(), ModelError> {
    for (name, parameter) in net.parameters() {
        let [rows, columns] = parameter.dims();
        let matrix = lookup(saved, &name, if rows > 1 { [columns, rows] } else { [rows, columns] })?;
        *parameter = upload(if rows > 1 { matrix.transposed() } else { matrix }, &parameter.device());
    }
    Ok(())
}

fn lookup(parameters: &Parameters, name: &str, expected: [usize; 2]) -> Result<Matrix, ModelError> {
    match parameters.get(name) {
        Some(matrix) if matrix.shape() == expected => Ok(matrix.clone()),
        Some(matrix) => Err(ModelError::Shape { name: name.into(), expected, found: matrix.shape().into() }),
        None => Err(ModelError::MissingTensor(name.into())),
    }
}

impl Trainable for Network {
    fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let classifier = self.classifier.iter_mut().flat_map(|classifier| classifier.parameters(CLASSIFIER));
        let centres = self.centres.iter_mut().map(|centres| (CENTRES.to_owned(), centres));
        self.block.parameters().chain(classifier).chain(centres)
    }
}

/// A layer that is drawn as PyTorch draws one.
pub(crate) fn fresh_linear([inputs, outputs]: [usize; 2], rng: &mut Rng, device: &Device) -> Linear {
    let bound = (inputs as f32).sqrt().recip();
    let mut draw = |rows, columns| Matrix::from_fn(rows, columns, |_, _| rng.within(bound));
    Linear { weight: upload(draw(outputs, inputs).transposed(), device), bias: upload(draw(1, outputs), device) }
}

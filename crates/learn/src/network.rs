use std::collections::BTreeMap;

use burn::tensor::Tensor;
use relscope_model::{Block, Encoder, Linear, ModelError, tensor::read};
use relscope_stats::{Matrix, Rng};

pub(crate) const CLASSIFIER: &str = "classifier";
pub(crate) const CENTRES: &str = "centres";

/// Parameters in host memory, under their checkpoint names and in PyTorch's layout.
pub(crate) type Parameters = BTreeMap<String, Matrix>;

/// Everything that training changes.
#[derive(Clone, Debug)]
pub struct Network {
    /// The encoder's trained block.
    pub block: Block,
    /// φ of eq. 1, if there are known relations.
    pub classifier: Option<Linear>,
    /// The cluster centres, `[k, d]`, while they are being trained.
    pub centres: Option<Tensor<2>>,
}

impl Network {
    /// Puts saved parameters on the encoder's device. With no `classes` there is no classifier.
    pub(crate) fn load(parameters: &Parameters, classes: usize, encoder: &Encoder) -> Result<Self, ModelError> {
        let mut source = |name: &str, expected| match parameters.get(name) {
            Some(matrix) if matrix.shape() == expected => Ok(matrix.clone()),
            Some(matrix) => Err(ModelError::Shape { name: name.into(), expected, found: matrix.shape().into() }),
            None => Err(ModelError::MissingTensor(name.into())),
        };
        let block = Block::load(&mut source, &encoder.config, encoder.layer, &encoder.device)?;
        let classifier =
            (classes > 0).then(|| Linear::load(&mut source, CLASSIFIER, [2 * block.width(), classes], &encoder.device));
        Ok(Self { classifier: classifier.transpose()?, block, centres: None })
    }

    /// Gives the network a new classifier, drawn as PyTorch draws a linear layer.
    pub(crate) fn reset_classifier(
        &mut self,
        classes: usize,
        encoder: &Encoder,
        rng: &mut Rng,
    ) -> Result<(), ModelError> {
        let inputs = 2 * self.block.width();
        let bound = (inputs as f32).sqrt().recip();
        let mut source =
            |_: &str, [rows, columns]: [usize; 2]| Ok(Matrix::from_fn(rows, columns, |_, _| rng.within(bound)));
        self.classifier = Some(Linear::load(&mut source, CLASSIFIER, [inputs, classes], &encoder.device)?);
        Ok(())
    }

    /// Every parameter under its name.
    pub fn parameters(&mut self) -> impl Iterator<Item = (String, &mut Tensor<2>)> {
        let classifier = self.classifier.iter_mut().flat_map(|classifier| classifier.parameters(CLASSIFIER));
        let centres = self.centres.iter_mut().map(|centres| (CENTRES.to_owned(), centres));
        self.block.parameters().chain(classifier).chain(centres)
    }

    /// A copy on the autodiff device whose parameters gather gradients, for one step.
    pub fn tracked(&self) -> Self {
        let mut copy = self.clone();
        for (_, parameter) in copy.parameters() {
            *parameter = Tensor::from_inner(parameter.clone()).require_grad();
        }
        copy
    }

    /// Reads the block and the classifier back from the device.
    pub(crate) async fn read(&self) -> Result<Parameters, ModelError> {
        let mut saved = Parameters::new();
        for (name, parameter) in (Self { centres: None, ..self.clone() }).parameters() {
            let matrix = read(parameter.clone()).await?;
            saved.insert(name, if matrix.rows() > 1 { matrix.transposed() } else { matrix });
        }
        Ok(saved)
    }
}

//! RSN, the relational siamese network of Wu et al. (2019).

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use burn::{
    module::{Module, Param},
    tensor::{
        Tensor,
        activation::{relu, sigmoid},
    },
};
use relscope_config::Recipe;
use relscope_model::{
    Dropout, Linear, TokenizedInstance, ops,
    tensor::{read, select_rows, upload_parameter},
};
use relscope_stats::{Matrix, Projection, Rng};

use super::{
    shared::{name_with_changes, require_known},
    siamese::{SiameseModel, SiameseTraining, init_distance},
};
use crate::{LearnError, Method, MethodContext, MethodOutput, Observer};

/// The number of pieces that a filter sees. It is fixed, since a sentence's two special pieces serve as its padding.
const WINDOW: usize = 3;
/// How many sentences are embedded at once when nothing is learnt.
const CHUNK: usize = 128;

/// Learns a distance between a CNN's embeddings of sentences from the known relations, and clusters the pool under it
/// with Louvain's method. It finds its own number of clusters.
///
/// The word vectors start as the principal components of the encoder's word embeddings, which stand in for GloVe.
#[derive(Clone, Debug, PartialEq)]
pub struct Rsn {
    /// The size of a word's vector.
    pub word_size: usize,
    /// The root mean square of the initial word and position vectors. The default is about that of GloVe.
    pub initial_scale: f32,
    /// The size of the vector for a word's distance from an entity.
    pub position_size: usize,
    /// The greatest distance from an entity that has a vector of its own. Greater distances share it.
    pub max_distance: usize,
    /// The number of filters, which is also the size of a sentence's embedding.
    pub filters: usize,
    /// How the distance is trained and the pool is clustered.
    pub siamese: SiameseTraining,
}

impl Default for Rsn {
    fn default() -> Self {
        Self {
            word_size: 50,
            initial_scale: 0.6,
            position_size: 5,
            max_distance: 120,
            filters: 230,
            siamese: SiameseTraining::default(),
        }
    }
}

impl Method for Rsn {
    fn name(&self) -> String {
        name_with_changes(Recipe::Rsn, self)
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        require_known(context)?;
        self.siamese.fit(self.init_model(context), context, observer).await
    }
}

impl Rsn {
    fn init_model(&self, context: &MethodContext<'_>) -> RsnModel {
        let device = context.device();
        let mut rng = context.rng("weights", 0);
        let used: BTreeSet<u32> = context.task().all().flat_map(|instance| instance.ids.iter().copied()).collect();
        let vocabulary: Vec<u32> = used.into_iter().collect();
        let words = self.word_vectors(context.encoder().encoder.frozen.words(), &vocabulary, &mut rng);
        let window_size = WINDOW * (words.columns() + 2 * self.position_size);
        RsnModel {
            vocabulary: Arc::new(vocabulary),
            max_distance: self.max_distance,
            words: upload_parameter(words, device),
            from_head: upload_parameter(self.position_vectors(&mut rng), device),
            from_tail: upload_parameter(self.position_vectors(&mut rng), device),
            filters: Linear::init([window_size, self.filters], &mut rng, device),
            dense: Linear::init([self.filters, self.filters], &mut rng, device),
            distance: init_distance(self.filters, context),
        }
    }

    /// The initial vector of each piece of the `vocabulary`, from the encoder's whole table of word `embeddings`.
    fn word_vectors(&self, embeddings: &Matrix, vocabulary: &[u32], rng: &mut Rng) -> Matrix {
        let reduced = Projection::fit(embeddings, None, self.word_size, rng).apply(embeddings);
        let mean_square =
            reduced.values().iter().map(|value| value * value).sum::<f32>() / reduced.values().len() as f32;
        let scale = self.initial_scale / mean_square.sqrt().max(f32::EPSILON);
        Matrix::from_fn(vocabulary.len(), reduced.columns(), |row, column| {
            reduced.row(vocabulary[row] as usize)[column] * scale
        })
    }

    fn position_vectors(&self, rng: &mut Rng) -> Matrix {
        Matrix::from_fn(2 * self.max_distance + 1, self.position_size, |_, _| rng.normal() * self.initial_scale)
    }
}

/// Everything that RSN trains. The parameters' field names are the tensors' names in checkpoints.
#[derive(Module, Debug)]
struct RsnModel {
    /// The ids of the word pieces that the task has, in order. Each has a row of `words`.
    #[module(skip)]
    vocabulary: Arc<Vec<u32>>,
    max_distance: usize,
    words: Param<Tensor<2>>,
    /// A vector for each signed distance from the head.
    from_head: Param<Tensor<2>>,
    /// A vector for each signed distance from the tail.
    from_tail: Param<Tensor<2>>,
    /// The convolution, as a dense layer over the tokens of a window.
    filters: Linear,
    dense: Linear,
    distance: Linear,
}

impl RsnModel {
    /// The row of a position table for a token at `position`, by the token's distance from the `entity`.
    fn position_row(&self, position: usize, entity: &Range<usize>) -> usize {
        let nearest = position.clamp(entity.start, entity.end - 1);
        (self.max_distance + position).saturating_sub(nearest).min(2 * self.max_distance)
    }
}

impl SiameseModel for RsnModel {
    fn inputs(
        &self,
        _: &MethodContext<'_>,
        sentences: &[&TokenizedInstance],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError> {
        let ids = sentences.iter().flat_map(|sentence| &sentence.ids);
        let rows: Vec<usize> = ids.filter_map(|id| self.vocabulary.binary_search(id).ok()).collect();
        Ok(dropout.apply(select_rows(self.words.val(), &rows)))
    }

    fn embed(&self, sentences: &[&TokenizedInstance], word_vectors: Tensor<2>) -> Tensor<2> {
        let mut head_rows = Vec::new();
        let mut tail_rows = Vec::new();
        // The windows that lie within each sentence. Those that cross into the next sentence are not pooled.
        let mut spans = Vec::new();
        for TokenizedInstance { ids, head, tail, .. } in sentences {
            let start = head_rows.len();
            head_rows.extend((0..ids.len()).map(|position| self.position_row(position, head)));
            tail_rows.extend((0..ids.len()).map(|position| self.position_row(position, tail)));
            spans.push(start..start + ids.len() + 1 - WINDOW);
        }
        let from_head = select_rows(self.from_head.val(), &head_rows);
        let from_tail = select_rows(self.from_tail.val(), &tail_rows);
        let tokens = Tensor::cat(vec![word_vectors, from_head, from_tail], 1);
        let window_count = tokens.dims()[0] + 1 - WINDOW;
        let windows = Tensor::cat((0..WINDOW).map(|shift| tokens.clone().narrow(0, shift, window_count)).collect(), 1);
        let pooled = ops::max_pool(spans, self.filters.forward(windows));
        sigmoid(self.dense.forward(relu(pooled)))
    }

    fn distance(&self) -> &Linear {
        &self.distance
    }

    async fn embed_novel(&self, context: &MethodContext<'_>, _: &mut impl Observer) -> Result<Matrix, LearnError> {
        let novel: Vec<&TokenizedInstance> = context.task().novel.iter().collect();
        let mut values = Vec::new();
        for sentences in novel.chunks(CHUNK) {
            let word_vectors = self.inputs(context, sentences, &mut Dropout::off())?;
            values.extend(read(self.embed(sentences, word_vectors)).await?.into_values());
        }
        Ok(Matrix::new(novel.len(), self.dense.weight.dims()[1], values))
    }
}

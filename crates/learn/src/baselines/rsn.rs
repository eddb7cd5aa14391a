//! The towers of RSN, a CNN over static word vectors, and of RSN-BERT.

use burn::tensor::{
    Tensor,
    activation::{relu, sigmoid},
};
use relscope_model::{
    Dropout, TokenizedInstance, ops,
    tensor::{read, rows},
};
use relscope_stats::{Matrix, Numbering, Projection};

use super::siamese::Tower;
use crate::{LearnError, MethodContext, MethodOutput, Observer, net::Net};

const WORD_SIZE: usize = 50;
/// The root mean square that word vectors are given, which is about GloVe's.
const WORD_SCALE: f32 = 0.6;
const POSITION_SIZE: usize = 5;
/// Greater distances from an entity count as this.
const FAR: usize = 120;
const WINDOW: usize = 3;
const FILTERS: usize = 230;
const BERT_SIZE: usize = 512;

/// Knows the row of each word piece that the task has.
struct Convolution(Numbering<u32>);

struct Transformer;

impl MethodContext<'_> {
    pub(super) async fn rsn(&mut self, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        let (encoder, mut rng) = (self.encoder.encoder, self.rng("weights", 0));
        let used = std::collections::BTreeSet::from_iter(self.task.all().flat_map(|pieces| pieces.ids.iter().copied()));
        let table = encoder.frozen.words();
        let table = Projection::fit(table, None, WORD_SIZE, &mut rng).apply(table);
        let words = table.select(&Vec::from_iter(used.iter().map(|&id| id as usize)));
        let squares = table.values().iter().map(|value| value * value).sum::<f32>() / table.values().len() as f32;
        let ([count, width], scale) = (words.shape(), WORD_SCALE / squares.sqrt().max(f32::EPSILON));

        let mut net = Net::new(None, &encoder.device);
        net.set("words", Matrix::from_fn(count, width, |row, column| words.row(row)[column] * scale));
        for name in ["from_head", "from_tail"] {
            net.set(name, Matrix::from_fn(2 * FAR + 1, POSITION_SIZE, |_, _| rng.normal() * WORD_SCALE));
        }
        net.draw_layer("filters", [WINDOW * (width + 2 * POSITION_SIZE), FILTERS], &mut rng);
        net.draw_layer("dense", [FILTERS, FILTERS], &mut rng);
        self.siamese(Convolution(Numbering::of(used)), (net, FILTERS), observer).await
    }

    pub(super) async fn rsn_bert(&mut self, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        self.encode(observer).await?;
        let encoder = self.encoder.encoder;
        let mut net = Net::new(Some(self.layers.clone()), &encoder.device);
        net.draw_layer("dense", [encoder.vector_size(), BERT_SIZE], &mut self.rng("weights", 0));
        self.siamese(Transformer, (net, BERT_SIZE), observer).await
    }
}

impl Tower for Convolution {
    fn lower(
        &self,
        _: &MethodContext<'_>,
        net: &Net,
        sentences: &[&TokenizedInstance],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError> {
        let ids = sentences.iter().flat_map(|pieces| &pieces.ids);
        Ok(dropout.apply(rows(net.get("words"), &Vec::from_iter(ids.filter_map(|id| self.0.get(id))))))
    }

    fn upper(&self, net: &Net, sentences: &[&TokenizedInstance], words: Tensor<2>) -> Tensor<2> {
        let positions = |name, entity: fn(&TokenizedInstance) -> &std::ops::Range<usize>| {
            let of = |pieces| {
                let (span, TokenizedInstance { ids, .. }) = (entity(pieces), pieces);
                (0..ids.len()).map(|at| (FAR + at).saturating_sub(at.clamp(span.start, span.end - 1)).min(2 * FAR))
            };
            rows(net.get(name), &Vec::from_iter(sentences.iter().copied().flat_map(of)))
        };
        let tokens =
            vec![words, positions("from_head", |pieces| &pieces.head), positions("from_tail", |pieces| &pieces.tail)];
        let tokens = Tensor::cat(tokens, 1);
        // The two special pieces pad each sentence, and windows that cross into the next are not pooled.
        let count = tokens.dims()[0] + 1 - WINDOW;
        let windows = Tensor::cat((0..WINDOW).map(|shift| tokens.clone().narrow(0, shift, count)).collect(), 1);
        let mut start = 0;
        let spans = sentences.iter().map(|TokenizedInstance { ids, .. }| {
            start += ids.len();
            start - ids.len()..start + 1 - WINDOW
        });
        let pooled = ops::max_pool(spans.collect(), net.layer("filters").forward(windows));
        sigmoid(net.layer("dense").forward(relu(pooled)))
    }

    async fn represent(&self, run: &MethodContext<'_>, net: &Net, _: &mut impl Observer) -> Result<Matrix, LearnError> {
        let mut values = Vec::new();
        for sentences in Vec::from_iter(&run.task.novel).chunks(128) {
            let words = self.lower(run, net, sentences, &mut Dropout::off())?;
            values.extend(read(self.upper(net, sentences, words)).await?.into_values());
        }
        Ok(Matrix::new(run.task.novel.len(), FILTERS, values))
    }
}

impl Tower for Transformer {
    fn lower(
        &self,
        run: &MethodContext<'_>,
        net: &Net,
        sentences: &[&TokenizedInstance],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError> {
        let [vectors] = net.top().views(&run.encoder.tracked_batch(sentences)?, dropout);
        Ok(vectors)
    }

    fn upper(&self, net: &Net, _: &[&TokenizedInstance], vectors: Tensor<2>) -> Tensor<2> {
        net.layer("dense").forward(vectors)
    }

    async fn represent(
        &self,
        run: &MethodContext<'_>,
        net: &Net,
        observer: &mut impl Observer,
    ) -> Result<Matrix, LearnError> {
        let vectors = run.encoder.vectors(net.top(), &Vec::from_iter(&run.task.novel), observer).await?;
        Ok(read(self.upper(net, &[], net.input(vectors))).await?)
    }
}

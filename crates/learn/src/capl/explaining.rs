//! What the setting `explain` adds: word pieces, two baselines, and the numbers behind each labelling.
//! None of it changes which instances share a cluster.

use relscope_config::FirstCentres;
use relscope_model::{
    Dropout, TokenizedInstance,
    tensor::{read, upload},
};
use relscope_run::{Event, KnownView, Moment, Nearness, Trace, shown_known};
use relscope_stats::{Matrix, map};

use super::Capl;
use crate::{
    LearnError, Observer,
    pseudo_label::{Evidence, PseudoLabels},
};

impl Capl<'_> {
    /// Reports the word pieces, and what k-means makes of the frozen blocks' output.
    pub(super) async fn explain_encoding(&mut self, observer: &mut impl Observer) -> Result<(), LearnError> {
        let tokenizer = &self.encoding.encoder.tokenizer;
        observer
            .event(Event::Tokenised(
                self.task
                    .novel
                    .iter()
                    .map(|pieces| relscope_run::WordPieces {
                        pieces: tokenizer.spell(pieces),
                        head: [pieces.head.start, pieces.head.end],
                        tail: [pieces.tail.start, pieces.tail.end],
                    })
                    .collect(),
            ))
            .await?;
        self.baseline(Moment::Encoded, self.encoding.frozen_vectors(&Vec::from_iter(&self.task.novel))?, observer).await
    }

    /// Reports what plain k-means makes of these relation `vectors` of the novel instances.
    pub(super) async fn baseline(
        &mut self,
        moment: Moment,
        vectors: Matrix,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let pool = &self.task.pool;
        let plain = self.settings.with(|plain| {
            plain.clustering.whiten = false;
            plain.clustering.first_centres = FirstCentres::Kmeans;
            plain.clustering.balance = false;
            plain.loss.neighbours = 1;
        })?;
        let k = self.stage.k.unwrap_or_else(|| self.estimate(&vectors.select(pool), None).0.best);
        let earlier = self.stage.baseline.as_deref();
        let evidence = Evidence { vectors, pool, whitening: None, previous: None, earlier, pins: &[], closed: &[] };
        let labels = PseudoLabels::new(evidence, k, &plain, &mut self.rng("clustering", 0));
        let labelling = self.present(&labels);
        self.stage.baseline = Some(labels.pool_centres.clone());
        observer.event(Event::Baseline { moment, labelling }).await?;
        self.trace(moment, &labels, labels.nearness(&[], &plain, &mut self.rng("neighbours", 0)), observer).await
    }

    /// Reports the numbers behind `labels`.
    pub(super) async fn trace(
        &mut self,
        moment: Moment,
        labels: &PseudoLabels,
        nearness: Nearness,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let views = if moment < Moment::Clustered { None } else { Some(self.views(labels).await?.map(rounded)) };
        let nearness = Nearness { distances: rounded(nearness.distances), ..nearness };
        let known = self.known_view(moment, labels).await?;
        observer.event(Event::Traced(Box::new(Trace { moment, nearness, views, known }))).await
    }

    /// The pool's squared distances to the centres under two dropout masks. Training draws masks of its own.
    async fn views(&self, labels: &PseudoLabels) -> Result<[Matrix; 2], LearnError> {
        let (centres, pool) = (&labels.geometry.centres, &self.task.pool);
        let mut dropout = Dropout::new(self.settings.training.dropout, self.rng("shown dropout", self.stage.trained));
        let mut distances = [Vec::new(), Vec::new()];
        for members in pool.chunks(self.settings.training.batch_size) {
            let instances: Vec<&TokenizedInstance> = members.iter().map(|&index| &self.task.novel[index]).collect();
            let batch = self.encoding.batch(&instances, &self.encoding.encoder.device)?;
            for (distances, vectors) in distances.iter_mut().zip(self.network.block.views::<2>(&batch, &mut dropout)) {
                distances.extend(labels.points(read(vectors).await?).squared_distances(centres).into_values());
            }
        }
        Ok(distances.map(|values| Matrix::new(pool.len(), centres.rows(), values)))
    }

    async fn known_view(&mut self, moment: Moment, labels: &PseudoLabels) -> Result<Option<KnownView>, LearnError> {
        let shown = shown_known(self.task.known.len(), self.settings);
        let instances: Vec<&TokenizedInstance> = shown.iter().map(|&index| &self.task.known[index]).collect();
        let (vectors, answers) = match &self.network.classifier {
            _ if shown.is_empty() => return Ok(None),
            Some(classifier) if moment > Moment::Encoded => {
                let vectors = self.vectors(&instances, &mut Vec::new()).await?;
                let scores = read(classifier.forward(upload(vectors.clone(), &self.encoding.encoder.device))).await?;
                (vectors, scores.argmax_rows())
            }
            _ => (self.encoding.frozen_vectors(&instances)?, Vec::new()),
        };
        let right = answers.iter().zip(&shown).filter(|&(&answer, &index)| answer == self.labels[index]).count();
        let accuracy = (!answers.is_empty()).then(|| right as f32 / shown.len() as f32);
        let predicted = answers.into_iter().map(|answer| self.classes[answer].clone()).collect();
        let points = labels.pool_points.select(&self.shown()).vstack(&labels.points(vectors));
        let start = map::MapStart::of(self.stage.known_map.as_deref(), matches!(moment, Moment::Trained(_)));
        let map = map::layout(&points, start, &mut self.rng("known map", self.stage.trained));
        self.stage.known_map = Some(map.clone());
        Ok(Some(KnownView { accuracy, predicted, map }))
    }
}

/// To five significant digits, which halves a run file.
fn rounded(mut distances: Matrix) -> Matrix {
    for value in distances.iter_mut().flatten() {
        *value = format!("{value:.4e}").parse().unwrap_or(*value);
    }
    distances
}

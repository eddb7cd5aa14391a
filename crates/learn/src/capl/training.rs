//! The gradient steps: pre-training (eq. 1) and joint training (eq. 6).

use std::ops::RangeInclusive;

use burn::tensor::Tensor;
use relscope_model::{
    Batch, Dropout, TokenizedInstance,
    tensor::{read, upload},
};
use relscope_run::{Event, Losses, Phase};
use relscope_stats::{Matrix, soft};

use super::Capl;
use crate::{LearnError, Network, Observer, Trainable, loss, network::CENTRES, pseudo_label::PseudoLabels};

/// The terms of one step's loss, still on the device.
struct Terms {
    /// Eq. 1, or the anchor that stands in for it.
    supervised: Tensor<2>,
    /// Eq. 5's three parts, and their weight ω(r).
    consistency: Option<([Tensor<2>; 3], f64)>,
    /// The weighted cross-entropy of the user's pins.
    pins: Option<Tensor<2>>,
}

impl Capl<'_> {
    /// One pass over the known instances.
    pub(super) async fn pretrain_epoch(
        &mut self,
        epoch: usize,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let order = self.rng("pre-training order", epoch).permutation(self.task.known.len());
        let batches = order.chunks(self.settings.training.batch_size);
        let (steps, total) = (batches.len(), batches.len() * self.pretrain_epochs);
        let progress = |step| Event::Progress { phase: Phase::Pretraining, done: (epoch - 1) * steps + step, total };
        observer.event(progress(0)).await?;
        for (step, known) in batches.enumerate() {
            let mut dropout =
                Dropout::new(self.settings.training.dropout, self.rng("pre-training dropout", epoch).fork(step));
            let mut tracked = self.network.tracked();
            let supervised = self.supervised(&mut tracked, known, &mut dropout)?;
            let losses = self.step(tracked, Terms { supervised, consistency: None, pins: None }, epoch).await?;
            observer.event(Event::Step(losses)).await?;
            observer.event(progress(step + 1)).await?;
        }
        Ok(())
    }

    /// Passes over the pool towards fixed pseudo-labels. Each step also draws a known batch.
    pub(super) async fn train_jointly(
        &mut self,
        epochs: RangeInclusive<usize>,
        labels: &PseudoLabels,
        targets: &Matrix,
        observer: &mut impl Observer,
    ) -> Result<(), LearnError> {
        let settings = self.settings;
        let steps = self.task.pool.len().div_ceil(settings.training.batch_size);
        self.network.centres =
            settings.capl.train_centres.then(|| upload(labels.geometry.centres.clone(), &self.encoding.encoder.device));
        for epoch in epochs {
            let progress = |step| Event::Progress {
                phase: Phase::Training,
                done: (epoch - 1) * steps + step,
                total: settings.training.epochs * steps,
            };
            observer.event(progress(0)).await?;
            let ramp = soft::ramp(epoch, settings.capl.ramp_epochs, settings.capl.lambda);
            let order = self.rng("pool order", epoch).permutation(self.task.pool.len());
            for (step, members) in order.chunks(settings.training.batch_size).enumerate() {
                let known = self
                    .rng("known batch", epoch)
                    .fork(step)
                    .sample_floyd(self.task.known.len(), settings.training.batch_size);
                let mut dropout = Dropout::new(settings.training.dropout, self.rng("dropout", epoch).fork(step));
                let mut tracked = self.network.tracked();
                let supervised = self.supervised(&mut tracked, &known, &mut dropout)?;
                let views = self.log_soft_labels(&tracked, members, labels, &mut dropout)?;
                let consistency = Some((loss::consistency(&targets.select(members), views), ramp));
                let pinned = self
                    .rng("pinned batch", epoch)
                    .fork(step)
                    .sample_floyd(self.pins.len(), settings.training.batch_size);
                let pins = self.pinned(&tracked, &pinned, labels, &mut dropout)?;
                let losses = self.step(tracked, Terms { supervised, consistency, pins }, epoch).await?;
                observer.event(Event::Step(losses)).await?;
                observer.event(progress(step + 1)).await?;
            }
        }
        self.network.centres = None;
        self.optimiser.forget(CENTRES);
        Ok(())
    }

    /// Eq. 1 on these known instances. Without any, the block's squared distance from its start.
    fn supervised(
        &self,
        tracked: &mut Network,
        known: &[usize],
        dropout: &mut Dropout,
    ) -> Result<Tensor<2>, LearnError> {
        if let Some(classifier) = tracked.classifier.as_ref().filter(|_| !known.is_empty()) {
            let [vectors] =
                tracked.block.views(&self.batch(known.iter().map(|&index| &self.task.known[index]))?, dropout);
            let labels: Vec<usize> = known.iter().map(|&index| self.labels[index]).collect();
            return Ok(loss::cross_entropy(classifier.forward(vectors), &labels));
        }
        let mut first_block = self.first_block.clone();
        let pairs = tracked.block.parameters().zip(first_block.parameters());
        let distances =
            pairs.map(|((_, now), (_, first))| loss::squared_distance(now.clone(), Tensor::from_inner(first.clone())));
        Ok(Tensor::cat(distances.collect(), 0).sum_dim(0) * self.settings.loss.anchor)
    }

    /// The logarithm of eq. 2 for each dropout view of these members of the pool.
    fn log_soft_labels<const VIEWS: usize>(
        &self,
        tracked: &Network,
        members: &[usize],
        labels: &PseudoLabels,
        dropout: &mut Dropout,
    ) -> Result<[Tensor<2>; VIEWS], LearnError> {
        let batch = self.batch(members.iter().map(|&member| &self.task.novel[self.task.pool[member]]))?;
        Ok(tracked.block.views(&batch, dropout).map(|vectors| {
            let fixed = || upload(labels.geometry.centres.clone(), &vectors.device());
            let centres = tracked.centres.clone().unwrap_or_else(fixed);
            let points = labels.projection.iter().fold(vectors, loss::project);
            loss::log_soft_assign(points, centres, self.settings.capl.alpha)
        }))
    }

    /// The term for these of the pins, if there are any.
    fn pinned(
        &self,
        tracked: &Network,
        chosen: &[usize],
        labels: &PseudoLabels,
        dropout: &mut Dropout,
    ) -> Result<Option<Tensor<2>>, LearnError> {
        if chosen.is_empty() {
            return Ok(None);
        }
        let members: Vec<usize> = chosen.iter().map(|&pin| self.pins[pin].point).collect();
        let [log_q] = self.log_soft_labels(tracked, &members, labels, dropout)?;
        let allows = |row: usize, centre| f32::from(self.pins[chosen[row]].centres.contains(&centre));
        let allowed = Matrix::from_fn(chosen.len(), labels.geometry.centres.rows(), allows);
        Ok(Some(loss::pinned(log_q, allowed) * self.settings.loss.pin_weight))
    }

    fn batch<'p>(&self, instances: impl Iterator<Item = &'p TokenizedInstance>) -> Result<Batch, LearnError> {
        self.encoding.tracked_batch(&Vec::from_iter(instances))
    }

    /// Sums the terms (eq. 6) and takes a step. Reading them back also keeps the loop from
    /// running ahead of the GPU.
    async fn step(
        &mut self,
        tracked: Network,
        Terms { supervised, consistency, pins }: Terms,
        epoch: usize,
    ) -> Result<Losses, LearnError> {
        let has_known = !self.task.known.is_empty();
        let known_weight = self.settings.loss.known_weight;
        let mut total = supervised.clone();
        let mut shown = vec![supervised];
        if let Some((terms, ramp)) = consistency.clone() {
            shown.extend(terms.clone());
            total = total * if has_known { known_weight } else { 1.0 };
            // Without the term, its backward pass is saved too.
            if let Some(sum) = self.settings.consistency(terms).filter(|_| ramp > 0.0) {
                total = total + sum * ramp;
            }
        }
        if let Some(pins) = pins {
            shown.push(pins.clone());
            total = total + pins;
        }
        shown.insert(0, total.clone());
        let shown = Tensor::cat(shown.into_iter().map(Tensor::inner).collect(), 1);
        self.optimiser.step(&mut self.network, tracked, total);

        let shown = read(shown).await?;
        let values = shown.values();
        if !shown.is_finite() {
            let phase = if consistency.is_some() { "joint training" } else { "pre-training" };
            let what = format!("the loss is NaN or infinite in epoch {epoch} of {phase}");
            return Err(LearnError::diverged(what, &self.encoding.encoder.device));
        }
        Ok(Losses {
            epoch,
            total: values[0],
            cross_entropy: has_known.then_some(values[1]),
            anchor: (!has_known).then_some(values[1]),
            consistency: values[2..].first_chunk().copied(),
            pins: values.get(5).copied(),
            ramp: consistency.map(|(_, ramp)| ramp as f32),
        })
    }
}

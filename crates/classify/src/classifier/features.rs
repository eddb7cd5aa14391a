//! Instances as each system reads them, and the way from there to the state before the last layer.

use std::{collections::HashMap, rc::Rc};

use burn::tensor::{Device, Tensor};
use relscope_corpus::{Instance, Unlabelled};
use relscope_learn::{CachedEncoder, LearnError, Observer, net::Net};
use relscope_model::{Arrangement, Dropout, ModelError, TokenizedInstance, Tokenizer, TrainableLayers};
use relscope_run::{Event, Phase};
use relscope_stats::Rng;

use super::cnn;
use crate::{ClassifierSettings, Direction, System, WordVectors, Words};

/// The input of a classifier. It has no labels.
pub struct Features<'a> {
    form: Form<'a>,
    /// What the user should hear of how they were made.
    pub notes: Vec<String>,
}

#[expect(clippy::large_enum_variant, reason = "a run has one")]
enum Form<'a> {
    Blocks { encoding: CachedEncoder<'a>, top: &'a TrainableLayers, pieces: Vec<TokenizedInstance>, system: System },
    Words { sentences: Vec<Words>, width: usize, device: Device },
}

impl<'a> Features<'a> {
    /// Runs the frozen blocks over the `instances`. `top` is the encoder's own rest.
    pub async fn encoded(
        mut encoding: CachedEncoder<'a>,
        top: &'a TrainableLayers,
        instances: &[&Instance],
        settings: &ClassifierSettings,
        observer: &mut impl Observer,
    ) -> Result<Self, LearnError> {
        let encode = |instance: &&Instance| encode(&encoding.encoder.tokenizer, instance, settings);
        let (pieces, firsts): (Vec<TokenizedInstance>, Vec<Vec<usize>>) =
            instances.iter().map(encode).collect::<Result<_, _>>()?;
        let texts = instances.iter().map(|instance| instance.text.as_str());
        let mut notes = Vec::from_iter(encoding.encoder.tokenizer.language_note(texts));
        notes.extend(TokenizedInstance::cut_note(&pieces));
        encoding.fill(&pieces, observer).await?;
        if settings.system != System::Cnn {
            encoding.keep_on_device(&pieces)?;
            return Ok(Self { form: Form::Blocks { encoding, top, pieces, system: settings.system }, notes });
        }

        let chunks = encoding.encoder.frozen.chunks(pieces.iter().map(|one| &one.ids[..]).collect());
        let mut places = HashMap::new();
        for (done, chunk) in chunks.iter().enumerate() {
            observer.event(Event::Progress { phase: Phase::Labelling, done, total: chunks.len() }).await?;
            let (table, mut start) = (Rc::new(encoding.every_state(top, chunk).await?), 0);
            for &ids in chunk {
                places.insert(ids, (table.clone(), start));
                start += ids.len();
            }
        }
        observer.event(Event::Progress { phase: Phase::Labelling, done: chunks.len(), total: chunks.len() }).await?;
        let sentences = pieces.iter().zip(firsts).map(|(TokenizedInstance { ids, head, tail, .. }, firsts)| {
            let ((table, start), before) = (places[&ids[..]].clone(), |at| firsts.partition_point(|&first| first < at));
            let entities = [head, tail].map(|span| before(span.start)..before(span.end));
            Words { table, rows: firsts.iter().map(|first| start + first).collect(), entities }
        });
        let (width, device) = (top.width(), encoding.encoder.device.clone());
        Ok(Self { form: Form::Words { sentences: sentences.collect(), width, device }, notes })
    }

    /// Looks the words of the `instances` up, for the CNN.
    pub fn looked_up(
        vectors: &WordVectors,
        instances: &[&Instance],
        settings: &ClassifierSettings,
        device: Device,
    ) -> Self {
        let look_up = |most| instances.iter().map(move |instance| vectors.words(&view(instance, settings), most));
        let sentences = Vec::from_iter(look_up(settings.max_pieces));
        let rows = || sentences.iter().flat_map(|words| &words.rows);
        let (all, lacking) = (rows().count(), rows().filter(|&&row| row == 0).count());
        let cut = look_up(usize::MAX).filter(|words| words.rows.len() > settings.max_pieces).count();
        let notes = [
            (lacking > 0).then(|| format!("The vectors lack {lacking} of the {all} words, which get zeros")),
            (cut > 0).then(|| format!("Too long, and so cut to the words nearest to the entities: {cut} sentences")),
        ];
        Self {
            form: Form::Words { sentences, width: vectors.width(), device },
            notes: notes.into_iter().flatten().collect(),
        }
    }

    /// The width of a word's vector, or of a token's state.
    pub fn width(&self) -> usize {
        match &self.form {
            Form::Blocks { top, .. } => top.width(),
            Form::Words { width, .. } => *width,
        }
    }

    /// A net without its last layer, and the size of its hidden state.
    pub(super) fn net(&self, settings: &ClassifierSettings, rng: &mut Rng) -> (Net, usize) {
        match &self.form {
            Form::Blocks { encoding: CachedEncoder { encoder, .. }, top, system, .. } => {
                let size = if *system == System::Pooled { encoder.vector_size() } else { top.width() };
                (Net::new(Some((*top).clone()), &encoder.device), size)
            }
            Form::Words { width, device, .. } => cnn::net(*width, settings.filters, device, rng),
        }
    }

    /// The hidden state of these `members`.
    pub(super) fn hidden(&self, net: &Net, members: &[usize], dropout: &mut Dropout) -> Result<Tensor<2>, LearnError> {
        Ok(match &self.form {
            Form::Blocks { encoding, pieces, system, .. } => {
                let batch =
                    encoding.batch(&Vec::from_iter(members.iter().map(|&member| &pieces[member])), &net.device)?;
                let [vectors] = net.top().views(&batch, dropout);
                if *system == System::Pooled { vectors } else { vectors.narrow(1, 0, net.top().width()) }
            }
            Form::Words { sentences, .. } => {
                dropout.apply(cnn::hidden(net, &Vec::from_iter(members.iter().map(|&member| &sentences[member]))))
            }
        })
    }
}

/// Fails for an instance that [`Features::encoded`] would refuse.
pub fn check_instance(
    tokenizer: &Tokenizer,
    instance: &Instance,
    settings: &ClassifierSettings,
) -> Result<(), ModelError> {
    encode(tokenizer, instance, settings).map(drop)
}

/// The instance's pieces, and for the CNN the first of each word.
fn encode(
    tokenizer: &Tokenizer,
    instance: &Instance,
    settings: &ClassifierSettings,
) -> Result<(TokenizedInstance, Vec<usize>), ModelError> {
    let arrangement = match (settings.system, settings.layout) {
        (System::Pooled | System::Cnn, _) => {
            return tokenizer.encode_words(&view(instance, settings), settings.max_pieces);
        }
        (_, 1) => Arrangement::Entities,
        (_, 3) => Arrangement::Both,
        (_, 4) => Arrangement::BothMarked,
        _ => Arrangement::Sentence,
    };
    Ok((tokenizer.arrange(&view(instance, settings), settings.max_pieces, arrangement)?, Vec::new()))
}

fn view<'i>(instance: &'i Instance, settings: &ClassifierSettings) -> Unlabelled<'i> {
    let (mut view, Instance { head, tail, .. }) = (instance.unlabelled(), instance);
    if settings.direction == Direction::Ignored && (tail.start, tail.end) < (head.start, head.end) {
        std::mem::swap(&mut view.head_chars, &mut view.tail_chars);
    }
    view
}

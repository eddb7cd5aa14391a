use std::rc::Rc;

use relscope_run::{Losses, Phase, site::Job};
use yew::prelude::*;

use crate::state::{Run, Status};

#[derive(Properties, PartialEq)]
pub struct Props {
    pub run: Run,
    pub job: Option<Rc<Job>>,
}

/// What the run is doing and on which device, or why it failed.
#[component]
pub fn Progress(Props { run, job }: &Props) -> Html {
    let epochs = job.as_ref().map_or(0, |job| job.settings.epochs);
    let epoch = run.labelling.as_ref().map_or(0, |labelling| labelling.epoch);
    let (text, share) = match &run.status {
        Status::Idle => ("Ready.".into(), 0.0),
        Status::Stopped => ("Stopped.".into(), 0.0),
        Status::Done => (format!("Done, after {epoch} epochs of joint training."), 1.0),
        Status::Failed(cause) => {
            return html! { <p class="failure" role="alert">{ format!("Cannot go on: {cause}.") }</p> };
        }
        Status::Running { phase, done, total } => {
            let text = match phase {
                Phase::Loading if run.device.is_none() && *done > 0 => "Choosing and checking a device…".into(),
                Phase::Loading => format!("Loading the encoder: {:.0} MB so far…", *done as f64 / 1e6),
                Phase::Encoding => "Encoding each sentence once with the frozen blocks…".into(),
                Phase::Pretraining => "Pre-training on the known relations…".into(),
                Phase::Labelling => "Clustering, and giving each sentence a soft label…".into(),
                Phase::Training => {
                    format!("Training on known and novel sentences together: epoch {} of {epochs}…", epoch + 1)
                }
            };
            (text, *done as f64 / (*total).max(1) as f64)
        }
    };
    html! {
        <div class="progress">
            <progress value={share.to_string()} aria-label="Progress of this phase" />
            <p class="lines">
                <span role="status">{ text }</span>
                if let Some(losses) = &run.losses { <span class="losses">{ loss_text(losses) }</span> }
            </p>
            <p class="muted" id="device">
                if let Some(device) = &run.device { { format!("Device: {device}. ") } }
                { for run.notes.iter().map(|note| format!("{note}. ")) }
            </p>
        </div>
    }
}

fn loss_text(losses: &Losses) -> String {
    let terms = [
        ("cross-entropy", losses.cross_entropy),
        ("anchor", losses.anchor),
        ("consistency", losses.consistency.map(|terms| terms.iter().sum())),
        ("ramp", losses.ramp),
    ];
    terms.into_iter().filter_map(|(name, value)| Some(format!("{name} {:.3}", value?))).collect::<Vec<_>>().join(" · ")
}

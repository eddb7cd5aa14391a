//! What `--skip-bad` leaves out once the records have been read.

use relscope_config::Settings;
use relscope_corpus::Instance;

use crate::model::Model;

/// Takes out the instances that the encoder refuses, with a note for each.
pub fn leave_out_refused(instances: &mut Vec<Instance>, model: &Model, settings: &Settings, notes: &mut Vec<String>) {
    instances.retain(|instance| {
        match model.encoder.tokenizer.encode(&instance.unlabelled(), settings.data.max_pieces) {
            Ok(_) => true,
            Err(cause) => {
                notes.push(format!("Left out, since {cause}"));
                false
            }
        }
    });
}

/// Takes out the instances that have no label to learn from, with a note for each. If none has a label, the fault
/// lies with the whole input. Then all stay, and the job refuses them as usual.
pub fn leave_out_unlabelled(instances: &mut Vec<Instance>, notes: &mut Vec<String>) {
    if instances.iter().any(|instance| instance.gold().is_some()) {
        let unlabelled = instances.extract_if(.., |instance| instance.gold().is_none());
        notes.extend(unlabelled.filter_map(|instance| lack_of_label(&instance)));
    }
}

/// A note that leaves out an instance, if it has no label.
pub fn lack_of_label(instance: &Instance) -> Option<String> {
    match instance.gold() {
        Some(_) => None,
        None => Some(format!("Left out, since the instance {:?} has no label", instance.id.to_string())),
    }
}

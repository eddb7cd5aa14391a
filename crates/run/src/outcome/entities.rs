//! Correcting which entity a mention stands for. Mentions with the same name are one node of the graph.

use super::{
    correction::{CorrectionError, Result},
    draft::CorrectionDraft,
};
use crate::{Role, RunFile};

impl CorrectionDraft<'_> {
    /// Gives every mention of an `entity` another `name`. An empty one gives them back the names that they came with.
    pub fn rename_entity(&mut self, entity: &str, name: &str) -> Result<()> {
        let mut mentions = Vec::new();
        for (instance, sentence) in self.outcome.run.sentences.iter().enumerate() {
            for (role, own) in Role::BOTH.into_iter().zip(sentence.names()) {
                let mention = role.mention(instance);
                if self.corrections.entities.get(&mention).unwrap_or(&own) == entity {
                    mentions.push(mention);
                }
            }
        }
        if mentions.is_empty() {
            return Err(CorrectionError::NoEntity(entity.into()));
        }
        for mention in mentions {
            self.set_entity(mention, name);
        }
        Ok(())
    }

    /// Gives one mention of the records with this `id` another `name`.
    pub fn name_mention(&mut self, id: &str, role: Role, name: &str) -> Result<()> {
        for instance in self.with_id(id)? {
            self.set_entity(role.mention(instance), name);
        }
        Ok(())
    }

    /// Takes over the names that the user gave entities in an `earlier` run, for the records that are still there.
    pub fn carry_entities(&mut self, earlier: &RunFile) {
        let lookup = self.outcome.lookup();
        for (instance, sentence) in earlier.sentences.iter().enumerate() {
            for role in Role::BOTH {
                if let Some(name) = earlier.corrections.entities.get(&role.mention(instance))
                    && let Some(own) = sentence.record().and_then(|record| lookup(&record))
                {
                    self.corrections.entities.entry(role.mention(own)).or_insert_with(|| name.clone());
                }
            }
        }
    }

    fn set_entity(&mut self, mention: usize, name: &str) {
        if name.is_empty() {
            self.corrections.entities.remove(&mention);
        } else {
            self.corrections.entities.insert(mention, name.into());
        }
    }
}

//! EType (Tran, Le and Ananiadou, 2020).

use relscope_config::Recipe;

use super::surface::{Surface, one_hot};
use crate::{LearnError, Method, MethodContext, MethodOutput, Observer};

/// Makes one cluster for each pair of entity types. It trains nothing, and ignores K.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Etype;

impl Method for Etype {
    fn name(&self) -> String {
        Recipe::Etype.name().into()
    }

    async fn fit(&self, context: &mut MethodContext<'_>, _: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        let type_pairs = one_hot(context.surfaces()?, Surface::type_pair);
        Ok(MethodOutput::from_probabilities(type_pairs.clone(), &type_pairs))
    }
}

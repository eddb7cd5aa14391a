//! The other systems of the paper's Table 1, each written from its authors' description.
//!
//! All keep to CaPL's protocol: held-out instances are never trained on or clustered. Where one
//! departs from its source, its [recipe](relscope_config::RecipeInfo::substitutes) says so.

mod autoencoder;
mod links;
mod rocore;
mod rsn;
mod selfore;
mod siamese;
mod surface;
mod types;

use burn::tensor::activation::softmax;
use relscope_config::{Recipe, RecipeKind, SettingsError};
use relscope_model::{TokenizedInstance, tensor::read};
pub use surface::Surface;

use crate::{
    LearnError, Method, MethodContext, MethodOutput, Observer, Optimiser, net::Net, pipeline::check_settings,
    training::Training,
};

/// The baseline that a recipe stands for.
pub struct Baseline(pub Recipe);

impl Method for Baseline {
    fn name(&self) -> String {
        self.0.name().into()
    }

    async fn fit(
        &self,
        context: &mut MethodContext<'_>,
        observer: &mut impl Observer,
    ) -> Result<MethodOutput, LearnError> {
        check_settings(context.settings, context.task.pool.len())?;
        if self.0.info().kind == RecipeKind::Supervised && context.task.known.is_empty() {
            return Err(LearnError::TooFewKnown(0));
        }
        match self.0 {
            Recipe::Vae => context.vae(observer).await,
            Recipe::RwHac => context.rw_hac(),
            Recipe::Etype => Ok(context.etype()),
            Recipe::EtypePlus => context.etype_plus(observer).await,
            Recipe::Selfore => context.selfore(observer).await,
            Recipe::Rsn => context.rsn(observer).await,
            Recipe::RsnBert => context.rsn_bert(observer).await,
            Recipe::Rocore => context.rocore(observer).await,
            other => {
                Err(SettingsError::value("recipe", other.name(), "it is a recipe for CaPL, and not a baseline").into())
            }
        }
    }
}

impl<'a> MethodContext<'a> {
    /// K, for a system that does not count clusters itself.
    fn given_k(&self) -> usize {
        self.k().expect("the settings have been checked for it")
    }

    fn member(&self, member: usize) -> &'a TokenizedInstance {
        self.task.pool_member(member)
    }

    /// Sorts the novel instances by the layer "novel" on top of the encoder.
    async fn classify(&self, net: &Net, observer: &mut impl Observer) -> Result<MethodOutput, LearnError> {
        let vectors = self.encoder.vectors(net.top(), &Vec::from_iter(&self.task.novel), observer).await?;
        let probabilities = read(softmax(net.layer("novel").forward(net.input(vectors.clone())), 1)).await?;
        Ok(MethodOutput::from_probabilities(vectors, &probabilities))
    }

    /// Begins to train `net` for `[epochs, steps]`, or takes it up where the checkpoint left it.
    fn train(&mut self, net: Net, optimiser: Optimiser, total: [usize; 2]) -> Result<Training, LearnError> {
        Training::new(net, optimiser, total, self.resumed.take())
    }
}

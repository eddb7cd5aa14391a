//! The other systems of the paper's Table 1, each written from its authors' description.
//!
//! Each is a struct that implements [`Method`]. Its fields are the hyperparameters that are its own, and their defaults
//! are what its recipe uses. The epochs, the batch size and the learning rate come from the run's settings.
//!
//! All keep to CaPL's protocol: held-out instances are never trained on or clustered. Where a baseline departs from
//! its source, its [recipe](relscope_config::RecipeInfo::substitutes) says so.

mod autoencoder;
mod etype;
mod etype_plus;
mod link_prediction;
mod rocore;
mod rsn;
mod rsn_bert;
mod rw_hac;
mod selfore;
mod shared;
mod siamese;
mod surface;
mod vae;

pub use etype::Etype;
pub use etype_plus::EtypePlus;
use relscope_config::{Recipe, SettingsError};
pub use rocore::Rocore;
pub use rsn::Rsn;
pub use rsn_bert::RsnBert;
pub use rw_hac::RwHac;
pub use selfore::Selfore;
pub use siamese::SiameseTraining;
pub use surface::Surface;
pub use vae::Vae;

use crate::{LearnError, Method, MethodContext, MethodOutput, Observer};

/// The baseline that a recipe stands for, with its default hyperparameters.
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
        // A new baseline adds its line here.
        match self.0 {
            Recipe::Vae => Vae::default().fit(context, observer).await,
            Recipe::RwHac => RwHac::default().fit(context, observer).await,
            Recipe::Etype => Etype.fit(context, observer).await,
            Recipe::EtypePlus => EtypePlus::default().fit(context, observer).await,
            Recipe::Selfore => Selfore::default().fit(context, observer).await,
            Recipe::Rsn => Rsn::default().fit(context, observer).await,
            Recipe::RsnBert => RsnBert::default().fit(context, observer).await,
            Recipe::Rocore => Rocore::default().fit(context, observer).await,
            other => Err(SettingsError::value("recipe", other.name(), "it is not the recipe of a baseline").into()),
        }
    }
}

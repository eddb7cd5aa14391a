//! One function for each command. Each blocks until it is done.

mod discover;
mod embed;
mod pretrain;
mod score;
mod site;

use std::io::Write;

pub use discover::{Discover, Finished, discover};
pub use embed::embed;
pub use pretrain::pretrain;
pub use score::score;
pub use site::site;

use crate::{Context, Error, files, load};

/// Writes the instances of `input` as records, one JSON object a line.
pub fn convert(input: &str, out: &mut dyn Write, context: &Context) -> Result<(), Error> {
    files::write_lines(load(input, context)?, out)
}

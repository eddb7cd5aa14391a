//! Tells this build of the program from every other.

use std::{env, fs, sync::OnceLock};

use relscope_config::sha256;

use crate::Error;

/// The hash of the running program's file. Cached results are kept under it, so that none outlives a change to the
/// code that made it. The version number would not do, since it stays the same between releases.
pub fn hash() -> Result<&'static str, Error> {
    static HASH: OnceLock<String> = OnceLock::new();
    if let Some(hash) = HASH.get() {
        return Ok(hash);
    }
    // On Linux this link leads to the running program even after a new build has replaced its file.
    let path = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { env::current_exe() };
    let program = path.and_then(fs::read).map_err(Error::reading("this program".as_ref()))?;
    Ok(HASH.get_or_init(|| sha256([program])))
}

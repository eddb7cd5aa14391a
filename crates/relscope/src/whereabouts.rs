//! Finds again the encoder or the word vectors that stored weights were trained on, from any working folder.

use std::path::Path;

/// The absolute path of `name`, if that is a local file or folder. It is stored beside the name as the user gave it.
pub fn absolute(name: &str) -> Option<String> {
    Path::new(name).canonicalize().ok()?.to_str().map(String::from)
}

/// Finds the file or folder that was called `name` when the weights in `stored_in` were saved. `stored_path` is the
/// absolute path that it had then, if that was recorded. Callers check that what they open is the right model, so it
/// is safe to look in several places.
///
/// If nothing is found, the result is the `stored_path`, which is never sought on the hub. Without one it is the
/// `name`, which may be a model's name on the hub.
pub fn find(name: &str, stored_path: Option<&str>, stored_in: &Path) -> String {
    if let Some(path) = stored_path
        && Path::new(path).exists()
    {
        return path.into();
    }
    if Path::new(name).exists() {
        return name.into();
    }
    // The user's project may have moved as a whole, and older files record no absolute path.
    let stored_in = stored_in.canonicalize().unwrap_or_default();
    match stored_in.ancestors().map(|folder| folder.join(name)).find(|place| place.exists()) {
        Some(place) => place.to_string_lossy().into(),
        None => stored_path.unwrap_or(name).into(),
    }
}

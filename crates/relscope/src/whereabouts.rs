//! Finds again the encoder or the word vectors that stored weights were trained on, from any working folder.

use std::path::Path;

/// The absolute path of `name`, if that is a local file or folder. It is stored beside the name as the user gave it.
pub fn absolute(name: &str) -> Option<String> {
    Path::new(name).canonicalize().ok()?.to_str().map(String::from)
}

/// What to open for the `name` that is stored in the file or folder `stored_in`, with the absolute path that it had
/// `then`. Callers check that what they open is the right model, so it is safe to look in several places.
///
/// A name that had no path is given back as it is if nothing is found, since it may be the hub's. One that had a path
/// is given back as that path, which is never sought on the hub.
pub fn find(name: &str, then: Option<&str>, stored_in: &Path) -> String {
    if let Some(found) = then.into_iter().chain([name]).find(|place| Path::new(place).exists()) {
        return found.into();
    }
    // The user's project may have moved as a whole. Version 1 of the formats also kept no absolute path.
    let stored_in = stored_in.canonicalize().unwrap_or_default();
    let nearby = stored_in.ancestors().map(|folder| folder.join(name)).find(|place| place.exists());
    match nearby {
        Some(place) => place.to_string_lossy().into(),
        None => then.unwrap_or(name).into(),
    }
}

//! The site's static files, and the hashes in `index.html` that keep a browser from using stale copies of them.

use std::path::Path;

use anyhow::Result;

use crate::files;

/// Each static file's path in the checkout. It has the same name at the top of the site.
const STATIC_FILES: [&str; 4] = ["www/icon.svg", "www/offline.js", "www/worker-loader.js", "docs/playground.png"];

/// Copies the static files from the checkout at `root` into `site`, and writes `template` as its `index.html`.
pub fn write(root: &Path, template: &Path, site: &Path) -> Result<()> {
    for path in STATIC_FILES.map(Path::new) {
        files::copy(&root.join(path), &site.join(path.file_name().unwrap_or_default()))?;
    }
    files::copy_folder(&root.join("www/style"), &site.join("style"))?;
    let template = String::from_utf8(files::read(template)?)?;
    files::write(&site.join("index.html"), with_hashes(&template, site)?)
}

/// Adds a file's hash as a query to each address of the form `"./path"` that names a file of the `site`.
fn with_hashes(html: &str, site: &Path) -> Result<String> {
    let mut pieces = Vec::new();
    for piece in html.split('"') {
        if piece.starts_with("./") && site.join(piece).is_file() {
            let hash = files::sha256(&files::read(&site.join(piece))?);
            pieces.push(format!("{piece}?sha256={}", &hash[..16]));
        } else {
            pieces.push(piece.to_owned());
        }
    }
    Ok(pieces.join("\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_changes_with_its_file() {
        let site = tempfile::tempdir().unwrap();
        let html = r#"<link href="./a.css"><link href="./missing.css">"#;
        files::write(&site.path().join("a.css"), "").unwrap();
        let first = with_hashes(html, site.path()).unwrap();
        assert_eq!(first, r#"<link href="./a.css?sha256=e3b0c44298fc1c14"><link href="./missing.css">"#);
        files::write(&site.path().join("a.css"), "p {}").unwrap();
        assert_ne!(with_hashes(html, site.path()).unwrap(), first);
    }
}

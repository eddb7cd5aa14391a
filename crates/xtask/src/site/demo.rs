//! The committed recordings of the demo corpus, in `www/demo`.
//!
//! That folder has the manifest of a site with only the demo corpus and MiniLM, and the gzipped files of the recorded
//! run and of its comparisons. The manifest is handled as plain JSON, because the crate that defines it takes longer
//! to build than all of xtask.

use std::{
    io::{Read, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use serde_json::Value;

use super::MANIFEST;
use crate::files;

const FOLDER: &str = "www/demo";

/// The path of the committed manifest in the checkout at `root`.
pub fn manifest_path(root: &Path) -> PathBuf {
    root.join(FOLDER).join("manifest.json")
}

/// Writes the committed manifest and recordings into `site`.
pub fn unpack(root: &Path, site: &Path) -> Result<()> {
    let manifest = read_json(&manifest_path(root))?;
    let demo = &manifest["samples"][0];
    unpack_asset(&demo["recording"], root, site)?;
    unpack_tracks(demo, root, site)?;
    write_json(&site.join(MANIFEST), &manifest)
}

/// Gives the committed comparisons to the demo corpus of a `site` that `relscope site` has written.
pub fn add_tracks(root: &Path, site: &Path) -> Result<()> {
    let committed = &read_json(&manifest_path(root))?["samples"][0];
    unpack_tracks(committed, root, site)?;
    let mut manifest = read_json(&site.join(MANIFEST))?;
    let samples = manifest["samples"].as_array_mut().context("the manifest has no samples")?;
    let demo = samples.iter_mut().find(|sample| sample["name"] == "demo").context("the site has no demo corpus")?;
    demo["tracks"] = committed["tracks"].clone();
    write_json(&site.join(MANIFEST), &manifest)
}

/// Replaces the committed recordings with those of `site`.
pub fn store(site: &Path, root: &Path) -> Result<()> {
    let mut manifest = read_json(&site.join(MANIFEST))?;
    // Any other sample holds public data, which is never committed.
    ensure!(
        manifest["samples"][0]["name"] == "demo" && manifest["encoders"][1].is_null() && manifest["tagger"].is_null(),
        "the site in {site:?} has more than the demo corpus and MiniLM"
    );
    let demo = &mut manifest["samples"][0];
    // The run's last weights are several times larger than all the rest.
    demo["weights"] = Value::Null;
    store_asset(&demo["recording"], &files::read(&site.join(path_of(&demo["recording"])?))?, root)?;
    for asset in demo["tracks"].as_object_mut().context("the manifest has no tracks")?.values_mut() {
        let mut tracks = read_json(&site.join(path_of(asset)?))?;
        round_numbers(&mut tracks);
        let json = serde_json::to_vec(&tracks)?;
        asset["bytes"] = json.len().into();
        asset["sha256"] = files::sha256(&json).into();
        store_asset(asset, &json, root)?;
    }
    write_json(&manifest_path(root), &manifest)
}

/// Rounds every fraction to three significant digits. Tracks are only drawn, and this halves their size.
fn round_numbers(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            let rounded = format!("{:.2e}", number.as_f64().unwrap_or_default());
            *value = rounded.parse::<f64>().unwrap_or_default().into();
        }
        Value::Array(items) => {
            for item in items {
                round_numbers(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                round_numbers(field);
            }
        }
        _ => {}
    }
}

fn unpack_tracks(sample: &Value, root: &Path, site: &Path) -> Result<()> {
    for asset in sample["tracks"].as_object().context("the manifest has no tracks")?.values() {
        unpack_asset(asset, root, site)?;
    }
    Ok(())
}

fn unpack_asset(asset: &Value, root: &Path, site: &Path) -> Result<()> {
    let path = committed_path(asset, root)?;
    let mut content = Vec::new();
    GzDecoder::new(&files::read(&path)?[..])
        .read_to_end(&mut content)
        .with_context(|| format!("{path:?} is damaged"))?;
    files::write(&site.join(path_of(asset)?), content)
}

fn store_asset(asset: &Value, content: &[u8], root: &Path) -> Result<()> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(content)?;
    files::write(&committed_path(asset, root)?, encoder.finish()?)
}

/// The path of an asset's gzipped copy in the checkout.
fn committed_path(asset: &Value, root: &Path) -> Result<PathBuf> {
    Ok(root.join(FOLDER).join(format!("{}.gz", path_of(asset)?.trim_start_matches("assets/"))))
}

/// The path of an asset within a site.
fn path_of(asset: &Value) -> Result<&str> {
    asset["path"].as_str().context("an asset of the manifest has no path")
}

fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_slice(&files::read(path)?).with_context(|| format!("{path:?} is not JSON"))
}

fn write_json(path: &Path, value: &Value) -> Result<()> {
    files::write(path, format!("{value:#}\n"))
}

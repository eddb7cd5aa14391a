//! `relscope-pack SITE SHIPPED_BLOCK` writes MiniLM and the demo corpus into a site whose manifest lists them already.
//!
//! `cargo xtask serve` begins with the manifest in `www/demo`, and runs this program so that a live run is possible.

use std::{env, fs, path::Path};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::HFClient;
use relscope_corpus::{Instance, catalogue::DEMO, demo};
use relscope_pack::{PackedEncoder, SiteFiles};
use relscope_site::{MANIFEST_PATH, Manifest};
use relscope_weights::EncoderFiles;

fn main() -> Result<()> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [site, shipped] = arguments.as_slice() else { bail!("usage: relscope-pack SITE SHIPPED_BLOCK") };
    let site = Path::new(site);
    let manifest: Manifest = serde_json::from_slice(&read(&site.join(MANIFEST_PATH))?)?;
    let listed = manifest.encoders.first().context("the manifest lists no encoder")?;
    let name = &listed.model.name;

    let config = download(name, "config.json")?;
    let tokenizer = download(name, "tokenizer.json")?;
    // relscope takes cached weights as a sign that this file was fetched before them.
    download(name, "tokenizer_config.json")?;
    let weights = download(name, "model.safetensors")?;
    let packed = PackedEncoder::new(EncoderFiles { config: &config, tokenizer: &tokenizer, weights: &weights })?;

    let mut files = SiteFiles::default();
    ensure!(
        files.add_minilm(name, &packed, &read(Path::new(shipped))?) == *listed,
        "{name} is not the model that the recording was made with. If it is damaged, remove it from the hub's cache. \
         If it or the shipped block has changed, run `cargo xtask record`"
    );
    for (part, corpus) in [("known", demo::known()), ("novel", demo::novel())] {
        let instances: Vec<Instance> = corpus.instances().collect();
        let records = files.add_records(DEMO.name, part, &instances);
        let is_listed = manifest.samples.iter().any(|sample| sample.assets().any(|asset| *asset == records));
        ensure!(is_listed, "the demo corpus has changed since it was recorded. Run `cargo xtask record`");
    }
    for (path, bytes) in files.iter() {
        let path = site.join(path);
        fs::write(&path, bytes).with_context(|| format!("cannot write {path:?}"))?;
    }
    Ok(())
}

/// The content of a model's file, from the hub's cache or else from the hub.
fn download(name: &str, file: &str) -> Result<Vec<u8>> {
    let (owner, model) = hf_hub::split_id(name);
    let repository = HFClient::builder().retry_max_attempts(2).build_sync()?.model(owner, model);
    if let Ok(cached) = repository.download_file().filename(file).local_files_only(true).send() {
        return read(&cached);
    }
    let offline = env::var("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    ensure!(
        !["1", "on", "yes", "true"].contains(&offline.as_str()),
        "{name}'s {file} is not in the hub's cache, and HF_HUB_OFFLINE forbids downloads"
    );
    eprintln!("Downloading {name}'s {file}");
    let downloaded = repository.download_file().filename(file).send();
    read(&downloaded.with_context(|| format!("cannot download {name}'s {file}. Check the network and HF_ENDPOINT"))?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path:?}"))
}

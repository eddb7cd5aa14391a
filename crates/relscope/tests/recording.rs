//! The recordings in `www/demo` are what this program records. If they are not, `cargo xtask record` writes them again.
#![allow(clippy::unwrap_used)]

use std::{fs, io::Read, path::Path};

use flate2::read::GzDecoder;
use relscope::{
    Context,
    jobs::{self, SiteOptions},
};
use relscope_config::sha256;
use relscope_run::{Event, Labelling, RunFile};
use relscope_site::{Asset, BASE, Manifest, Sample, Track, VARIANTS};

// Processors differ in the order of a matmul's sums. Between x86 and WebAssembly that moves this run's losses by less
// than 1e-5, and no sentence changes its cluster. These limits leave room for a doubtful sentence that does.
const LOSS_TOLERANCE: f32 = 2e-3;
const LEAST_AGREEMENT: f64 = 0.99;

fn committed(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../www/demo").join(name)).unwrap()
}

fn committed_manifest() -> Manifest {
    serde_json::from_slice(&committed("manifest.json")).unwrap()
}

/// The content of a committed asset, which must be the one that the manifest lists.
fn unpack(asset: &Asset) -> Vec<u8> {
    let gzipped = committed(&format!("{}.gz", asset.path.trim_start_matches("assets/")));
    let mut content = Vec::new();
    GzDecoder::new(&gzipped[..]).read_to_end(&mut content).unwrap();
    assert_eq!((content.len(), &sha256([&content])), (asset.bytes, &asset.sha256), "{}", asset.path);
    content
}

fn losses(run: &RunFile) -> Vec<f32> {
    let loss = |event: &Event| if let Event::Step(losses) = event { Some(losses.total) } else { None };
    run.events.iter().filter_map(loss).collect()
}

fn assert_same_clusters(found: &[&Labelling], expected: &[&Labelling]) {
    assert_eq!((found.len(), expected.len()), (5, 5));
    for (found, expected) in found.iter().zip(expected) {
        let same = found.clusters.iter().zip(&expected.clusters).filter(|(a, b)| a == b).count();
        let agreement = same as f64 / expected.clusters.len() as f64;
        assert!(
            agreement >= LEAST_AGREEMENT,
            "after epoch {}, they agree on {agreement} of the sentences",
            found.epoch
        );
    }
}

#[test]
fn the_committed_run_is_recorded_again() {
    let folder = tempfile::tempdir().unwrap();
    let mut context = Context::from_environment();
    context.entailment_model = None;
    context.cache = folder.path().join("cache");
    let options = SiteOptions { small: true, demo_only: true, compare: Some("none".into()) };
    let mut fresh = jobs::site(folder.path(), &options, &context).unwrap();
    let manifest = committed_manifest();
    let demo = &manifest.samples[0];

    let found = RunFile::from_json(&fs::read(folder.path().join(&fresh.samples[0].recording.path)).unwrap()).unwrap();
    let expected = RunFile::from_json(&unpack(&demo.recording)).unwrap();
    assert_eq!(found.header.settings, expected.header.settings);
    assert_eq!(found.header.hashes, expected.header.hashes);
    assert!(found.sentences == expected.sentences);
    assert_same_clusters(&found.labellings().collect::<Vec<_>>(), &expected.labellings().collect::<Vec<_>>());
    assert_eq!(losses(&found).len(), losses(&expected).len());
    for (step, (found, expected)) in losses(&found).into_iter().zip(losses(&expected)).enumerate() {
        assert!((found - expected).abs() < LOSS_TOLERANCE, "step {step} has the loss {found}, and not {expected}");
    }

    // All else in the manifest is exact, the hashes of the packed model and of the records included.
    let sample = fresh.samples[0].clone();
    fresh.samples[0] =
        Sample { recording: demo.recording.clone(), weights: None, tracks: demo.tracks.clone(), ..sample };
    assert_eq!(fresh, manifest);
}

#[test]
fn the_committed_comparisons_belong_to_the_committed_run() {
    let demo = committed_manifest().samples.remove(0);
    let run = RunFile::from_json(&unpack(&demo.recording)).unwrap();
    let tracks = |key: &str| serde_json::from_slice::<Vec<Track>>(&unpack(&demo.tracks[key])).unwrap();
    assert_eq!(demo.tracks.len(), VARIANTS.len() + 1);
    for key in VARIANTS.iter().map(|variant| variant.key).chain([BASE]) {
        let tracks = tracks(key);
        assert_eq!(tracks.iter().map(|track| track.seed).collect::<Vec<_>>(), [0, 1, 2], "{key}");
        assert!(tracks.iter().all(|track| track.fits(run.sentences.len())), "{key}");
    }
    let usual = tracks(BASE).remove(0);
    assert_same_clusters(&usual.labellings.iter().collect::<Vec<_>>(), &run.labellings().collect::<Vec<_>>());
}

//! A made-up site and run for the tests.

use relscope_config::{DeviceInfo, Recipe, Settings};
use relscope_corpus::demo;
use relscope_run::{Event, Header, Labelling, Place, RunFile, Split};
use relscope_site::{Amount, Asset, Manifest, PackedModel, Sample, SiteEncoder, VERSION};

pub fn manifest() -> Manifest {
    let asset = || Asset { path: String::new(), bytes: 1, sha256: String::new() };
    let sample = |name: &str| Sample {
        name: name.into(),
        title: String::new(),
        credit: String::new(),
        known: asset(),
        novel: asset(),
        amounts: [Amount { instances: 400, characters: 50_000 }; 2],
        label_names: [].into(),
        settings: [("epochs".into(), "2".into()), ("clusters".into(), "2".into())].into(),
        recording: asset(),
        weights: Some(asset()),
        tracks: [].into(),
    };
    let model = PackedModel { name: String::new(), config: asset(), tokenizer: asset(), weights: vec![asset()] };
    let encoder = SiteEncoder {
        key: "minilm".into(),
        title: String::new(),
        model,
        layer: 4,
        width: 384,
        block: asset(),
        shipped: Some(asset()),
    };
    Manifest {
        version: VERSION,
        encoders: vec![encoder],
        tagger: None,
        checker: None,
        samples: vec![sample("fewrel"), sample("demo")],
    }
}

/// Four sentences on a line: two of one relation, and two of another.
pub fn labelling(epoch: usize, clusters: [usize; 4]) -> Labelling {
    let map = (0..4).map(|instance| Place { instance, at: [instance as f32, (instance % 2) as f32] }).collect();
    Labelling { epoch, clusters: clusters.into(), confidence: vec![0.9, 0.8, 0.7, 0.6], map }
}

pub fn run(labellings: impl IntoIterator<Item = Labelling>) -> RunFile {
    let split = Split::new(Vec::new(), demo::novel().instances().step_by(33).take(4).collect(), 0, 0).unwrap();
    let device = DeviceInfo { gpu: false, name: "CPU".into(), fallback: None, replaces: None };
    let header = Header::new(device, Settings::of(Recipe::Default), &split, String::new(), None);
    RunFile { events: labellings.into_iter().map(Event::Labelled).collect(), ..RunFile::new(header, &split) }
}

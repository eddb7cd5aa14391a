//! The part of the link after `#`: `data=NAME`, and any setting as `key=value`, joined by `&`.

use relscope_run::{
    Overrides,
    site::{Job, Manifest},
};

const DATA: &str = "data";
/// Settings that the site's files decide.
const FIXED: [&str; 3] = ["encoder", "layer", "start"];

/// The job that a link asks for. A link with any fault is refused whole.
pub fn job(link: &str, manifest: &Manifest) -> Result<Job, String> {
    let split = |pair| str::split_once(pair, '=').ok_or_else(|| format!("{pair:?} is not of the form key=value"));
    let pairs: Vec<(&str, &str)> = pairs(link).map(split).collect::<Result<_, _>>()?;
    let sample = match pairs.iter().rfind(|(key, _)| *key == DATA) {
        Some((_, name)) => manifest
            .samples
            .iter()
            .find(|sample| sample.name == *name)
            .ok_or_else(|| format!("this site has no data named {name:?}"))?,
        None => manifest.samples.first().ok_or("this site has no data")?,
    };

    let mut overrides = Overrides::default();
    for (key, value) in &sample.settings {
        overrides.set(key, value);
    }
    for (key, value) in pairs.into_iter().filter(|(key, _)| *key != DATA) {
        if FIXED.contains(&key) {
            return Err(format!("this site has only one {key}"));
        }
        overrides.set(key, value);
    }
    let settings = overrides.resolve().map_err(|error| error.to_string())?;
    Ok(Job { encoder: manifest.encoder.clone(), sample: sample.clone(), settings })
}

/// `link` with other data, and with the version of the settings that it was written for.
pub fn with_data(link: &str, name: &str) -> String {
    let others = pairs(link).filter(|pair| !pair.starts_with("data=") && !pair.starts_with("version="));
    let own = format!("version={}&{DATA}={name}", relscope_run::Settings::VERSION);
    others.fold(own, |link, pair| format!("{link}&{pair}"))
}

fn pairs(link: &str) -> impl Iterator<Item = &str> {
    link.trim_start_matches('#').split('&').filter(|pair| !pair.is_empty())
}

#[cfg(test)]
pub mod tests {
    use relscope_run::{
        DeviceChoice,
        site::{Asset, EncoderAssets, Sample},
    };

    use super::*;

    pub fn manifest() -> Manifest {
        let asset = || Asset { path: String::new(), bytes: 1, sha256: String::new() };
        let sample = |name: &str| Sample {
            name: name.into(),
            title: String::new(),
            credit: String::new(),
            known: asset(),
            novel: asset(),
            label_names: [].into(),
            settings: [("epochs".into(), "2".into()), ("clusters".into(), "2".into())].into(),
        };
        let encoder = EncoderAssets {
            name: String::new(),
            layer: 1,
            config: asset(),
            tokenizer: asset(),
            weights: asset(),
            start: None,
        };
        Manifest { version: 1, encoder, samples: vec![sample("fewrel"), sample("demo")] }
    }

    #[test]
    fn a_link_chooses_data_and_overrides_its_settings() {
        let plain = job("", &manifest()).unwrap();
        assert_eq!((plain.sample.name.as_str(), plain.settings.epochs), ("fewrel", 2));
        let chosen = job(&with_data("#device=cpu&data=fewrel&epochs=9", "demo"), &manifest()).unwrap();
        assert_eq!(
            (chosen.sample.name.as_str(), chosen.settings.epochs, chosen.settings.device),
            ("demo", 9, DeviceChoice::Cpu)
        );
    }

    #[test]
    fn a_faulty_link_is_refused_with_its_fault() {
        for (link, fault) in [
            ("#device=tpu", "tpu"),
            ("#data=x", "\"x\""),
            ("#seed", "key=value"),
            ("#layer=2", "layer"),
            ("#version=2", "version"),
        ] {
            assert!(job(link, &manifest()).unwrap_err().contains(fault), "{link}");
        }
    }
}

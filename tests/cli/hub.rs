//! Downloads from a mock of the hub on loopback, which has the tiny encoder and can be told to fail.

use std::{
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    sync::{Arc, Mutex},
};

use relscope_config::sha256;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, lines};

const EMBED: &str = "embed sentences.jsonl --encoder mock/tiny";
const WEIGHTS: &str = "model.safetensors";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// Every request for the file gets this status.
    Status(u16),
    /// The file is announced, and then its download gets this status.
    LateStatus(u16),
    /// The connection ends halfway.
    Cut,
    /// Half is sent as if it were all.
    Half,
}

/// Holds the file that fails, and how.
pub struct Hub(Arc<Mutex<Option<(&'static str, Fault)>>>);

impl Hub {
    /// Becomes the hub of `sandbox`, with an empty cache.
    pub fn serve(sandbox: &mut Sandbox) -> Self {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let files = sandbox.snapshot("tiny-encoder");
        let address = format!("http://{}", server.local_addr().unwrap());
        sandbox.environment.extend([("HF_ENDPOINT", address), ("HF_HOME", sandbox.path("hub").display().to_string())]);
        let hub = Self(Arc::default());
        let faulty = hub.0.clone();
        std::thread::spawn(move || {
            for stream in server.incoming().flatten() {
                let request: Vec<_> =
                    BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
                let [method, path, _] = *request[0].split(' ').collect::<Vec<_>>() else { panic!("{request:?}") };
                let name = path.strip_prefix("/mock/tiny/resolve/main/").unwrap_or_default();
                let fault = faulty.lock().unwrap().filter(|(file, _)| *file == name).map(|(_, fault)| fault);
                answer(stream, method == "GET", files.get(name), fault);
            }
        });
        hub
    }

    fn fail(&self, fault: Option<(&'static str, Fault)>) {
        *self.0.lock().unwrap() = fault;
    }
}

fn answer(mut stream: TcpStream, with_body: bool, file: Option<&Vec<u8>>, fault: Option<Fault>) {
    let whole = file.map_or(&[][..], Vec::as_slice);
    let half = &whole[..whole.len() / 2];
    let (status, length, body) = match fault {
        _ if file.is_none() => (404, 0, whole),
        Some(Fault::Status(status)) => (status, 5, &b"sorry"[..]),
        Some(Fault::LateStatus(status)) if with_body => (status, 5, &b"sorry"[..]),
        Some(Fault::Cut) => (200, whole.len(), half),
        Some(Fault::Half) if with_body => (200, half.len(), half),
        _ => (200, whole.len(), whole),
    };
    let head = format!(
        "HTTP/1.1 {status} Mock\r\ncontent-length: {length}\r\netag: \"{}\"\r\nx-repo-commit: {}\r\nconnection: close\r\n\r\n",
        sha256([whole]),
        "c".repeat(40)
    );
    stream.write_all(&[head.as_bytes(), if with_body { body } else { &[] }].concat()).ok();
}

#[test]
fn a_failed_download_is_named_and_the_next_one_succeeds() {
    let mut sandbox = Sandbox::new();
    let hub = Hub::serve(&mut sandbox);
    let expected = sandbox.ok("embed sentences.jsonl --encoder tiny-encoder").stdout;
    for (file, fault, words) in [
        ("config.json", Fault::Status(429), "limiting requests"),
        ("config.json", Fault::Status(404), "no public model"),
        ("config.json", Fault::LateStatus(429), "Try again"),
        ("tokenizer.json", Fault::Half, "only a part of tokenizer.json"),
        (WEIGHTS, Fault::Status(429), "limiting requests"),
        (WEIGHTS, Fault::Status(404), "it has no model.safetensors"),
        (WEIGHTS, Fault::LateStatus(404), "Try again"),
        (WEIGHTS, Fault::Cut, "broke off"),
        (WEIGHTS, Fault::Half, "only a part of model.safetensors"),
    ] {
        hub.fail(Some((file, fault)));
        sandbox.refuses(EMBED, &[words]);
        hub.fail(None);
        assert_eq!(sandbox.ok(EMBED).stdout, expected, "{fault:?}");
        std::fs::remove_dir_all(sandbox.path("hub")).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn damaged_weights_in_the_cache_are_fetched_again() {
    let mut sandbox = Sandbox::new();
    Hub::serve(&mut sandbox);
    let expected = sandbox.ok(EMBED).stdout;
    let cached = format!("hub/hub/models--mock--tiny/snapshots/{}/{WEIGHTS}", "c".repeat(40));
    sandbox.damage(&cached, |bytes| *bytes.last_mut().unwrap() ^= 1);
    let mended = sandbox.ok(EMBED);
    assert!(mended.stdout == expected && mended.stderr.contains("was damaged"), "{}", mended.stderr);
    assert!(!sandbox.ok(EMBED).stderr.contains("Downloading"));
}

/// Whether a capital changes the vectors, after a `change` to the tiny encoder's folder.
fn tells_capitals_apart(change: impl FnOnce(&Sandbox)) -> bool {
    let sandbox = Sandbox::new();
    change(&sandbox);
    let vector = |text: &str| {
        sandbox.write("one.jsonl", json!({"text": text, "head": [0, 3], "tail": [4, 7]}).to_string());
        let output = sandbox.ok("embed one.jsonl --encoder tiny-encoder");
        lines(&output.stdout)[0]["vector"].as_array().unwrap().clone()
    };
    vector("The was born") != vector("the was born")
}

/// Replaces `tokenizer.json` by a `vocab.txt` in which the last pieces are capitals.
fn write_vocabulary(sandbox: &Sandbox, capitals: usize) {
    let file: Value = serde_json::from_str(&sandbox.read("tiny-encoder/tokenizer.json")).unwrap();
    let mut pieces: Vec<_> = file["model"]["vocab"].as_object().unwrap().keys().cloned().collect();
    pieces.truncate(pieces.len() - capitals);
    pieces.extend((0..capitals).map(|number| format!("##T{number}")));
    sandbox.write("tiny-encoder/vocab.txt", pieces.join("\n"));
    std::fs::remove_file(sandbox.path("tiny-encoder/tokenizer.json")).unwrap();
}

#[test]
fn a_stray_capital_does_not_make_a_vocabulary_cased() {
    assert!(!tells_capitals_apart(|sandbox| write_vocabulary(sandbox, 1)));
    assert!(tells_capitals_apart(|sandbox| write_vocabulary(sandbox, 30)));
}

#[test]
fn the_tokenizers_config_decides_on_letter_case() {
    let lower_case = |sandbox: &Sandbox, wanted: bool| {
        sandbox.write("tiny-encoder/tokenizer_config.json", json!({"do_lower_case": wanted}).to_string());
    };
    assert!(!tells_capitals_apart(|sandbox| lower_case(sandbox, true)));
    assert!(tells_capitals_apart(|sandbox| lower_case(sandbox, false)));
}

#[test]
fn an_entity_model_without_named_tags_is_refused() {
    let sandbox = Sandbox::new();
    let mut config: Value = serde_json::from_str(&sandbox.read("tiny-encoder/config.json")).unwrap();
    config["architectures"] = json!(["BertForTokenClassification"]);
    config["id2label"] = json!({"0": "LABEL_0", "1": "LABEL_1"});
    sandbox.write("tiny-encoder/config.json", config.to_string());
    sandbox.write("prose.txt", "Ada met Bea.");
    sandbox.refuses("convert prose.txt --entity-model tiny-encoder", &["no tag \"O\""]);
}

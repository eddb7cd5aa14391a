//! The encoder's shortcuts against the plain computation, and its refusals.
#![allow(clippy::unwrap_used)]

#[path = "../../../tests/fixtures/tiny.rs"]
mod tiny;

use burn::tensor::Tensor;
use futures::executor::block_on;
use relscope_config::ModelSettings;
use relscope_corpus::Unlabelled;
use relscope_model::{
    ActivationCache, Batch, Dropout, Encoder, EncoderConfig, EncoderFiles, MemoryCache, StateSource, TokenizedInstance,
    Tokenizer, TrainableLayers, WeightsReader,
    device::Device,
    tensor::{read, upload},
    word_piece_tokenizer,
};
use relscope_stats::{Matrix, Rng};

fn values(tensor: Tensor<2>) -> Matrix {
    block_on(read(tensor)).unwrap()
}

fn stored_batch() -> (TrainableLayers, Vec<TokenizedInstance>, MemoryCache, Batch) {
    let (encoder, block) = tiny::load(&Device::flex());
    let encode = |instance: &relscope_corpus::Instance| encoder.tokenizer.encode(&instance.unlabelled(), 128).unwrap();
    let pieces: Vec<TokenizedInstance> = tiny::sentences().iter().map(encode).collect();
    let mut store = MemoryCache::default();
    for chunk in encoder.frozen.missing(&pieces, &mut store) {
        block_on(encoder.frozen.fill(&chunk, &mut store)).unwrap();
    }
    let batch =
        Batch::gather(&pieces.iter().collect::<Vec<_>>(), StateSource::Host(&store), &encoder.config, &encoder.device)
            .unwrap();
    (block, pieces, store, batch)
}

#[test]
fn the_entity_only_block_equals_the_full_block() {
    let (block, pieces, store, batch) = stored_batch();
    let vectors = values(block.vectors(&batch));
    assert_eq!(vectors.shape(), [6, 64]);
    for (pieces, found) in pieces.iter().zip(vectors.iter()) {
        let states = store.get(&pieces.ids).unwrap().iter().map(|value| value.to_f32()).collect();
        let full = values(
            block.forward(upload(Matrix::new(pieces.ids.len(), 32, states), &Device::flex()), &[pieces.ids.len()]),
        );
        let expected =
            [&pieces.head, &pieces.tail].map(|span| full.select(&Vec::from_iter(span.clone())).mean().into_values());
        assert!(found.iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}

#[test]
fn the_two_views_differ_and_follow_their_seed() {
    let (block, _, _, batch) = stored_batch();
    let views = |seed| block.views::<2>(&batch, &mut Dropout::new(0.1, Rng::new(seed, "test"))).map(values);
    let [first, second] = views(0);
    for (a, b) in first.iter().zip(second.iter()) {
        assert!(a.iter().zip(b).any(|(a, b)| (a - b).abs() > 0.05));
    }
    assert_eq!(views(0), [first.clone(), second]);
    assert_ne!(views(1)[0], first);
}

#[test]
fn a_stored_sentence_is_not_encoded_twice() {
    let (_, pieces, mut store, _) = stored_batch();
    let prefix = tiny::load(&Device::flex()).0.frozen;
    assert!(prefix.missing(&pieces, &mut store).is_empty());
    assert_eq!(prefix.missing(pieces.iter().chain(&pieces), &mut MemoryCache::default()).concat().len(), pieces.len());
}

#[test]
fn a_long_sentence_is_cut_around_its_entities() {
    let (encoder, _) = tiny::load(&Device::flex());
    let encode = |text: &str, limit| {
        let span = |word: &str| text.find(word).map(|start| start..start + word.len()).unwrap();
        encoder.tokenizer.encode(&Unlabelled { id: "x", text, head_chars: span("zed"), tail_chars: span("qix") }, limit)
    };
    let entities =
        |pieces: &TokenizedInstance| [&pieces.head, &pieces.tail].map(|span| pieces.ids[span.clone()].to_vec());
    let (short, filler) = (encode("qix met zed", 128).unwrap(), "the ".repeat(300));
    for text in [format!("{filler}qix met zed {filler}"), format!("qix {filler}zed")] {
        // The model has 128 positions, whatever the limit says.
        let long = encode(&text, 1000).unwrap();
        assert_eq!((long.ids.len(), entities(&long)), (128, entities(&short)));
        assert!(TokenizedInstance::cut_note([&long, &short]).unwrap().contains("1 of 2"));
    }
    assert_eq!(TokenizedInstance::cut_note([&short]), None);
    assert!(encode("qix met zed", 7).unwrap_err().to_string().contains("take 6 word pieces, and only 5 fit"));
}

#[test]
fn an_entity_takes_the_pieces_of_its_own_words_in_any_script() {
    let (encoder, _) = tiny::load(&Device::flex());
    let words = ["Zoë", "the", "🎉🎉", "李", "e\u{301}mile", "İstanbul", "ﬁn", "𝔘x", "1971", "Straße"];
    let encode = |text: &str, head_chars, tail_chars| {
        encoder.tokenizer.encode(&Unlabelled { id: "x", text, head_chars, tail_chars }, 128).unwrap()
    };
    for seed in 0..300 {
        let mut rng = Rng::new(seed, "pieces");
        let (mut text, mut spans) = (String::new(), Vec::new());
        for _ in 0..2 + rng.index(8) {
            let (word, start) = (words[rng.index(words.len())], text.chars().count());
            spans.push((word, start..start + word.chars().count()));
            text = text + word + [" ", "\u{a0}", "\n", "  "][rng.index(4)];
        }
        let [head, tail] = [(); 2].map(|()| spans[rng.index(spans.len())].clone());
        let whole = encode(&text, head.1.clone(), tail.1.clone());
        for ((word, chars), found) in [(head, &whole.head), (tail, &whole.tail)] {
            let alone = encode(word, 0..chars.len(), 0..chars.len()).ids;
            assert_eq!(whole.ids[found.clone()], alone[1..alone.len() - 1], "{word:?} in {text:?}");
        }
    }
}

#[test]
fn a_bare_vocabulary_gives_the_same_pieces_as_its_tokenizer_file() {
    let file: serde_json::Value = serde_json::from_slice(tiny::FILES.tokenizer).unwrap();
    let vocabulary: String =
        file["model"]["vocab"].as_object().unwrap().keys().map(|piece| format!("{piece}\r\n")).collect();
    let built = word_piece_tokenizer(vocabulary.as_bytes(), b"{}").unwrap();
    let tokenizers = [&built, tiny::FILES.tokenizer]
        .map(|json| Tokenizer::new(json, &EncoderConfig::from_json(tiny::FILES.config).unwrap()).unwrap());
    for instance in tiny::sentences() {
        let [built, original] =
            tokenizers.each_ref().map(|tokenizer| tokenizer.encode(&instance.unlabelled(), 128).unwrap());
        assert_eq!(built, original);
    }
    let other = word_piece_tokenizer(b"", br#"{"tokenizer_class": "BertJapaneseTokenizer"}"#);
    assert!(other.unwrap_err().to_string().contains("BertJapaneseTokenizer"));
}

#[test]
fn an_invisible_entity_is_refused() {
    let (encoder, _) = tiny::load(&Device::flex());
    let instance = Unlabelled { id: "7", text: "a \u{200b} b", head_chars: 0..1, tail_chars: 2..3 };
    assert!(encoder.tokenizer.encode(&instance, 128).unwrap_err().to_string().contains("the tail of instance \"7\""));
}

#[test]
fn a_packed_encoder_keeps_its_lineage_and_lacks_the_upper_blocks() {
    let packed = tiny::FILES.pack(1).unwrap();
    let encoder =
        Encoder::load(EncoderFiles { weights: &packed, ..tiny::FILES }, ModelSettings::at(Some(2)), &Device::flex())
            .unwrap();
    assert_eq!(encoder.lineage, tiny::load(&Device::flex()).0.lineage);
    let error = encoder.load_layers(&WeightsReader::new(&packed).unwrap()).unwrap_err();
    assert!(error.to_string().contains("encoder.layer.1.attention.self.query.weight"));
}

#[test]
fn a_feed_forward_layer_without_width_is_refused() {
    let config =
        str::from_utf8(tiny::FILES.config).unwrap().replace("\"intermediate_size\": 64", "\"intermediate_size\": 0");
    assert!(EncoderConfig::from_json(config.as_bytes()).unwrap_err().to_string().contains("sizes do not fit"));
}

#[test]
fn other_architectures_are_refused_by_name() {
    let config = str::from_utf8(tiny::FILES.config).unwrap();
    for (ours, other) in [("\"bert\"", "\"mpnet\""), ("\"gelu\"", "\"relu\"")] {
        assert!(
            EncoderConfig::from_json(config.replace(ours, other).as_bytes()).unwrap_err().to_string().contains(other)
        );
    }
}

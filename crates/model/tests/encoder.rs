//! The encoder's shortcuts against the plain computation, and its refusals.
#![allow(clippy::unwrap_used)]

#[path = "../../../tests/fixtures/tiny.rs"]
mod tiny;

use burn::tensor::Tensor;
use futures::executor::block_on;
use relscope_config::ModelSettings;
use relscope_corpus::Unlabelled;
use relscope_model::{
    ActivationCache, Architecture, Batch, Dropout, Encoder, EncoderConfig, EncoderFiles, MemoryCache, StateSource,
    TokenizedInstance, Tokenizer, TrainableLayers, WeightsReader,
    device::Device,
    tensor::{read, upload},
    word_piece_tokenizer,
};
use relscope_stats::{Matrix, Rng};

fn values(tensor: Tensor<2>) -> Matrix {
    block_on(read(tensor)).unwrap()
}

fn cached_batch() -> (TrainableLayers, Vec<TokenizedInstance>, MemoryCache, Batch) {
    let (encoder, layers) = tiny::load(&Device::flex());
    let encode = |instance: &relscope_corpus::Instance| encoder.tokenizer.encode(&instance.unlabelled(), 128).unwrap();
    let tokenized: Vec<TokenizedInstance> = tiny::sentences().iter().map(encode).collect();
    let mut cache = MemoryCache::default();
    for chunk in encoder.frozen.missing(&tokenized, &mut cache) {
        block_on(encoder.frozen.fill(&chunk, &mut cache)).unwrap();
    }
    let instances: Vec<&TokenizedInstance> = tokenized.iter().collect();
    let batch = encoder.batch(&instances, StateSource::Host(&cache), &encoder.device).unwrap();
    (layers, tokenized, cache, batch)
}

#[test]
fn the_entity_only_block_equals_the_full_block() {
    let (layers, tokenized, cache, batch) = cached_batch();
    let vectors = values(layers.vectors(&batch));
    assert_eq!(vectors.shape(), [6, 64]);
    for (tokenized, found) in tokenized.iter().zip(vectors.iter()) {
        let states = cache.get(&tokenized.ids).unwrap().iter().map(|value| value.to_f32()).collect();
        let full = values(
            layers
                .forward(upload(Matrix::new(tokenized.ids.len(), 32, states), &Device::flex()), &[tokenized.ids.len()]),
        );
        let expected = [&tokenized.head, &tokenized.tail]
            .map(|span| full.select(&span.clone().collect::<Vec<_>>()).mean().into_values());
        assert!(found.iter().zip(expected.concat()).all(|(a, b)| (a - b).abs() < 1e-5));
    }
}

#[test]
fn the_two_views_differ_and_follow_their_seed() {
    let (layers, _, _, batch) = cached_batch();
    let views = |seed| layers.views::<2>(&batch, &mut Dropout::new(0.1, Rng::new(seed, "test"))).map(values);
    let [first, second] = views(0);
    for (a, b) in first.iter().zip(second.iter()) {
        assert!(a.iter().zip(b).any(|(a, b)| (a - b).abs() > 0.05));
    }
    assert_eq!(views(0), [first.clone(), second]);
    assert_ne!(views(1)[0], first);
}

#[test]
fn a_cached_sentence_is_not_encoded_twice() {
    let (_, tokenized, mut cache, _) = cached_batch();
    let frozen = tiny::load(&Device::flex()).0.frozen;
    assert!(frozen.missing(&tokenized, &mut cache).is_empty());
    assert_eq!(
        frozen.missing(tokenized.iter().chain(&tokenized), &mut MemoryCache::default()).concat().len(),
        tokenized.len()
    );
}

#[test]
fn a_long_sentence_is_cut_around_its_entities() {
    let (encoder, _) = tiny::load(&Device::flex());
    let encode = |text: &str, limit| {
        let span = |word: &str| text.find(word).map(|start| start..start + word.len()).unwrap();
        encoder.tokenizer.encode(&Unlabelled { id: "x", text, head_chars: span("zed"), tail_chars: span("qix") }, limit)
    };
    let entities = |tokenized: &TokenizedInstance| {
        [&tokenized.head, &tokenized.tail].map(|span| tokenized.ids[span.clone()].to_vec())
    };
    let short = encode("qix met zed", 128).unwrap();
    let filler = "the ".repeat(300);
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
        let mut text = String::new();
        let mut spans = Vec::new();
        for _ in 0..2 + rng.index(8) {
            let word = words[rng.index(words.len())];
            let start = text.chars().count();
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
    assert!(Architecture::from_json(config.as_bytes()).err().unwrap().to_string().contains("sizes do not fit"));
}

#[test]
fn other_architectures_are_refused_by_name() {
    let config = str::from_utf8(tiny::FILES.config).unwrap();
    for (ours, other) in [("\"bert\"", "\"mpnet\""), ("\"gelu\"", "\"relu\"")] {
        assert!(
            Architecture::from_json(config.replace(ours, other).as_bytes()).err().unwrap().to_string().contains(other)
        );
    }
}

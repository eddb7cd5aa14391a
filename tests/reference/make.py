"""Make the reference values that the tests compare relscope with, and the tiny encoder.

Run from anywhere, with torch, transformers and scikit-learn installed:

    python tests/reference/make.py

Everything here uses the libraries' ordinary paths (whole padded blocks, an eigendecomposition for
the whitening), so that it shares no shortcut with relscope.
"""

import json
import re
import string
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
import torch
import transformers
from safetensors.torch import save_file
from sklearn import metrics
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.neighbors import NearestNeighbors
from tokenizers import BertWordPieceTokenizer
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel, PreTrainedTokenizerFast, pipeline

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures"
TINY = FIXTURES / "tiny-encoder"
DEMO = HERE.parents[1] / "crates/corpus/demo"

Record = dict[str, Any]


def write_json(name: str, value: object) -> None:
    (HERE / name).write_text(json.dumps(value, separators=(",", ":")) + "\n")


def make_tiny_encoder() -> None:
    """Write a three-block BERT of width 32 with random weights and the demo's commonest words."""
    text = "".join(path.read_text("utf-8") for path in sorted(DEMO.glob("*.tsv")))
    words = Counter(re.findall(r"[a-z]{2,}", re.sub(r"(?m)^\S+\t", "", text).lower()))
    symbols = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,;'-", *symbols]
    pieces += [f"##{symbol}" for symbol in symbols] + [word for word, _ in words.most_common(400)]
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=64,
        max_position_embeddings=128,
    )
    torch.manual_seed(0)
    model = BertModel(config, add_pooling_layer=False)
    # No parameter keeps a neutral value, or a test could not tell whether it is used.
    weights = {
        name: torch.randn_like(value) * 0.2 + float(name.endswith("LayerNorm.weight"))
        for name, value in model.named_parameters()
    }
    TINY.mkdir(parents=True, exist_ok=True)
    config.to_json_file(TINY / "config.json")
    save_file(weights, TINY / "model.safetensors", {"format": "pt"})
    tokenizer = BertWordPieceTokenizer({piece: index for index, piece in enumerate(pieces)})
    tokenizer.save(str(TINY / "tokenizer.json"), pretty=False)


def load(name: str) -> tuple[BertModel, Any]:
    if name == "tiny":
        tokenizer = PreTrainedTokenizerFast(tokenizer_file=str(TINY / "tokenizer.json"), pad_token="[PAD]")
        return BertModel.from_pretrained(TINY, add_pooling_layer=False).eval(), tokenizer
    return AutoModel.from_pretrained(name).eval(), AutoTokenizer.from_pretrained(name)


def relation_vectors(model: BertModel, tokenizer: Any, records: list[Record], layer: int) -> Tensor:
    """Eq. 7 and 8 after block `layer`, counted from 1."""
    texts = [record["text"] for record in records]
    batch = tokenizer(texts, padding=True, return_offsets_mapping=True, return_tensors="pt")
    offsets = batch.pop("offset_mapping")
    states = model(**batch, output_hidden_states=True).hidden_states[layer]

    def mean(index: int, span: Record) -> Tensor:
        starts, ends = offsets[index].T
        return states[index][(starts < span["end"]) & (ends > span["start"])].mean(0)

    return torch.stack([torch.cat([mean(i, r["head"]), mean(i, r["tail"])]) for i, r in enumerate(records)])


def make_vectors(records: list[Record]) -> None:
    cases = []
    for name, layer in [
        ("tiny", 1),
        ("tiny", 3),
        ("sentence-transformers/all-MiniLM-L6-v2", 4),
        ("google-bert/bert-base-uncased", 8),
        ("distilbert/distilbert-base-uncased", 4),
        ("FacebookAI/roberta-base", 8),
        ("FacebookAI/xlm-roberta-base", 8),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", 8),
    ]:
        with torch.no_grad():
            vectors = relation_vectors(*load(name), records, layer)
        cases.append({"encoder": name, "layer": layer, "vectors": vectors.double().round(decimals=4).tolist()})
    write_json("vectors.json", cases)


def make_entities() -> None:
    """What the pipeline finds in each line of the plain text, when a word takes its first piece's tag."""
    tagger = pipeline("token-classification", "dslim/bert-base-NER", aggregation_strategy="first")
    lines = (FIXTURES / "prose.txt").read_text("utf-8").splitlines()
    found = {
        line: [[int(e["start"]), int(e["end"]), e["entity_group"]] for e in tagger(line)] for line in lines if line
    }
    write_json("entities.json", found)


def make_training(records: list[Record]) -> None:
    """Eq. 1 to 6 through the tiny encoder's block 2: the terms, the gradients and three Adam steps.

    Dropout masks cannot be shared between the two programs. So the second view is the batch
    moved on by one instance, which makes all three KL terms count.
    """
    model, tokenizer = load("tiny")
    block = model.encoder.layer[1]
    # relscope stores the frozen blocks' output in 16 bits.
    block.register_forward_pre_hook(lambda _, inputs: (inputs[0].half().float(), *inputs[1:]))
    torch.manual_seed(1)
    classifier = torch.nn.Linear(64, 3)
    labels = torch.tensor([0, 1, 2, 1, 0, 2])
    given = {
        "classifier.weight": classifier.weight.detach().clone(),
        "classifier.bias": classifier.bias.detach().clone(),
        "targets": torch.softmax(torch.randn(len(records), 4) * 2, 1),
        "raw.centres": torch.randn(4, 64),
        "projected.centres": torch.randn(4, 8),
        "projection.mean": torch.randn(64) * 0.1,
        "projection.map": torch.randn(64, 8),
    }
    trained = dict(block.named_parameters(prefix="encoder.layer.1"))
    trained |= dict(classifier.named_parameters(prefix="classifier"))

    def terms(space: str, alpha: float) -> Tensor:
        points = vectors = relation_vectors(model, tokenizer, records, 2)
        if space == "projected":
            points = 4 * functional.normalize((vectors - given["projection.mean"]) @ given["projection.map"])
        distances = (points[:, None] - given[f"{space}.centres"]).square().sum(2)
        kernel = (1 + distances / alpha) ** (-(alpha + 1) / 2)
        first = kernel / kernel.sum(1, keepdim=True)
        second = first.roll(-1, 0)
        pairs = [(given["targets"], first), (given["targets"], second), (first, second)]
        divergences = [functional.kl_div(q.log(), p, reduction="batchmean") for p, q in pairs]
        return torch.stack([functional.cross_entropy(classifier(vectors), labels), *divergences])

    weights = torch.tensor([1.0, 0.7, 0.7, 0.7])
    results = {}
    optimiser = torch.optim.Adam(trained.values(), lr=1e-3)
    for space, alpha in [("raw", 1.0), ("projected", 10.0)]:
        optimiser.zero_grad()
        found = terms(space, alpha)
        (found @ weights).backward()
        results[f"{space}.terms"] = found.detach()
        results |= {f"{space}.gradient.{name}": value.grad.clone() for name, value in trained.items()}
    for _ in range(3):
        optimiser.zero_grad()
        (terms("projected", 10.0) @ weights).backward()
        optimiser.step()
    results["terms_after_three_steps"] = terms("projected", 10.0).detach()
    save_file(given | results, HERE / "training.safetensors")


def make_metrics() -> None:
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 7, 120)
    noisy = np.where(rng.random(120) < 0.7, truth, rng.integers(0, 9, 120))
    cases = []
    for gold, found in [
        (truth, noisy),
        (truth, rng.integers(0, 3, 120)),
        ([0, 0, 1, 1], [0, 1, 0, 1]),
        ([0, 0, 1, 1], [5, 5, 5, 5]),
        ([0, 0, 0, 0], [0, 1, 2, 3]),
        ([0, 1, 2], [2, 0, 1]),
        ([3], [3]),
    ]:
        labels, clusters = np.array(gold), np.array(found)
        # scikit-learn has no B-cubed, so it is taken from its definition, instance by instance.
        same_label, same_cluster = labels[:, None] == labels, clusters[:, None] == clusters
        right = (same_label & same_cluster).sum(1)
        precision, recall = (right / same_cluster.sum(1)).mean(), (right / same_label.sum(1)).mean()
        f1 = 2 * precision * recall / (precision + recall)
        homogeneity, completeness, v_measure = metrics.homogeneity_completeness_v_measure(labels, clusters)
        ari = metrics.adjusted_rand_score(labels, clusters)
        scores = {
            "b3_precision": precision,
            "b3_recall": recall,
            "b3_f1": f1,
            "homogeneity": homogeneity,
            "completeness": completeness,
            "v_measure": v_measure,
            "ari": ari,
            "average": (f1 + v_measure + ari) / 3,
        }
        cases.append({"labels": labels.tolist(), "clusters": clusters.tolist(), "scores": scores})
    write_json("metrics.json", cases)


def make_pseudo_labels() -> None:
    """The default recipe's path from vectors to targets."""
    rng = np.random.default_rng(1)
    mixing = rng.normal(size=(24, 24)) * 0.8 ** np.arange(24)[:, None]
    labels = np.arange(60) % 3
    known = (rng.normal(size=(60, 24)) @ mixing + rng.normal(size=(3, 24))[labels]).round(3)
    pool = (rng.normal(size=(40, 24)) @ mixing + rng.normal(size=(4, 24))[np.arange(40) % 4]).round(3)

    residuals = known - np.stack([known[labels == label].mean(0) for label in range(3)])[labels]
    values, vectors = np.linalg.eigh(residuals.T @ residuals / len(known))
    reduced = PCA(5, svd_solver="full").fit_transform(pool @ (vectors / np.sqrt(values + values.mean())))
    points = 4 * reduced / np.linalg.norm(reduced, axis=1, keepdims=True)

    ward = AgglomerativeClustering(6, linkage="ward").fit_predict(points)
    centres = np.stack([points[ward == cluster].mean(0) for cluster in range(6)])
    kernel = (1 + np.square(points[:, None] - centres).sum(2) / 10) ** -5.5
    soft = kernel / kernel.sum(1, keepdims=True)
    smooth = soft[NearestNeighbors(n_neighbors=10).fit(points).kneighbors(points)[1]].mean(1)
    sharp = smooth**2 / smooth.sum(0)
    arrays = {
        "known": known,
        "labels": labels,
        "pool": pool,
        "ward": ward,
        "soft": soft.round(6),
        "targets": (sharp / sharp.sum(1, keepdims=True)).round(6),
    }
    write_json("pseudo_labels.json", {name: array.tolist() for name, array in arrays.items()})


def main() -> None:
    lines = (FIXTURES / "sentences.jsonl").read_text("utf-8").splitlines()
    records = [json.loads(line) for line in lines]
    make_tiny_encoder()
    make_vectors(records)
    make_entities()
    make_training(records)
    make_metrics()
    make_pseudo_labels()
    write_json("versions.json", {module.__name__: module.__version__ for module in (torch, transformers, sklearn)})


if __name__ == "__main__":
    main()

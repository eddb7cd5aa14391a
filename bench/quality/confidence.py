"""Fit the weights of `confidence` on the development sets, and test them on each set that is left out.

    python bench/quality/confidence.py --out DIR --fold-start WEIGHTS

It drives the `relscope` on PATH, and needs NumPy, safetensors and scikit-learn. Finished runs in DIR are reused.
WEIGHTS are made like the start `domains`, but without some of FewRel's known relations, which then form pools too.
The weights that it prints belong in crates/run/src/outcome/confidence.rs.
"""

import argparse
import json
import random
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from measure import Record, by_relation, relscope, write
from safetensors import safe_open
from safetensors.numpy import load_file
from sklearn.linear_model import LogisticRegression

DEVELOPMENT_SETS = ["semeval2010", "scierc", "crossre:ai", "domains:core"]
FEATURES = ["margin", "margin x clarity", "stability"]
# The silhouettes between which clarity rises from 0 to 1.
CLARITY = (0.2, 0.35)
PER_RELATION = 50
NATURAL_SIZE = 400

# One row of features for each instance, and whether each holds its cluster's main relation.
Examples = tuple[Any, Any]


def examples(run: Path) -> Examples:
    geometry = load_file(run / "points.safetensors")
    points, centres = geometry["points"], geometry["centres"]
    distances = ((points[:, None] - centres) ** 2).sum(axis=2)
    clusters = distances.argmin(axis=1)
    nearest, rival = np.sort(distances, axis=1)[:, :2].T
    margins = 1 - nearest / rival

    stored = json.loads((run / "run.json").read_text())
    findings = stored["findings"]
    stability = np.array([profile["stability"] for profile in findings["clusters"]])[clusters]
    clarity = np.interp(findings["assessment"]["silhouette"], CLARITY, (0, 1))

    labels = [sentence["label"] for sentence in stored["sentences"]]
    tallies: dict[int, Counter[str]] = defaultdict(Counter)
    for cluster, label in zip(clusters, labels, strict=True):
        tallies[cluster][label] += is_relation(label)
    right = [
        is_relation(label) and label == tallies[cluster].most_common(1)[0][0]
        for cluster, label in zip(clusters, labels, strict=True)
    ]
    return np.stack([margins, margins * clarity, stability], axis=1), np.array(right)


def is_relation(label: str) -> bool:
    return label not in ("Other", "no_relation")


def discover(pool: list[Record], run: Path, *flags: object) -> Examples:
    if not (run / "run.json").exists():
        relscope("discover", write(run.parent / "pool.jsonl", pool), "--out", run, *flags)
    return examples(run)


def even(groups: list[list[Record]], rng: random.Random) -> tuple[list[Record], int]:
    """A pool with about as many instances of each relation, and the number of those."""
    kept = [group for group in groups if is_relation(group[0]["label"]) and 2 * len(group) >= PER_RELATION]
    return [record for group in kept for record in rng.sample(group, min(PER_RELATION, len(group)))], len(kept)


def natural(groups: list[list[Record]], rng: random.Random) -> list[Record]:
    """A pool of whole sentences, with all of their pairs."""
    sentences = defaultdict(list)
    for group in groups:
        for record in group:
            sentences[record["text"]].append(record)
    pool: list[Record] = []
    for text in rng.sample(list(sentences), len(sentences)):
        if len(pool) < NATURAL_SIZE:
            pool += sentences[text]
    return pool


def gather(out: Path, fold_start: Path) -> dict[str, list[Examples]]:
    """The examples from the runs on each development set."""
    rng = random.Random(0)
    runs = defaultdict(list)
    for name in DEVELOPMENT_SETS:
        groups = by_relation(name)
        stem = name.replace(":", "-")
        pool, k = even(groups, rng)
        runs[name].append(discover(pool, out / f"{stem}-even", "-k", k))
        runs[name].append(discover(natural(groups, rng), out / f"{stem}-natural"))

    with safe_open(fold_start, "numpy") as weights:
        seen = json.loads(weights.metadata()["relscope"])["whitening_classes"]
    unseen = [group for group in by_relation("fewrel:train") if group[0]["label"] not in seen]
    for size in (4, 8, len(unseen)):
        pool, _ = even(rng.sample(unseen, size), rng)
        runs["fewrel"].append(discover(pool, out / f"fewrel-{size}", "--start", fold_start))
    return runs


def fit(sets: list[Examples]) -> Any:
    """A logistic regression in which each set weighs the same."""
    weights = np.concatenate([np.full(len(right), 1000 / len(right)) for _, right in sets])
    return LogisticRegression(max_iter=1000).fit(*join(sets), sample_weight=weights)


def join(parts: list[Examples]) -> Examples:
    return np.concatenate([features for features, _ in parts]), np.concatenate([right for _, right in parts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--fold-start", type=Path, required=True)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    sets = {name: join(runs) for name, runs in gather(arguments.out, arguments.fold_start).items()}

    print("| left out | mean confidence | share that is right | right above 0.9 |")
    for name, (features, right) in sets.items():
        confidence = fit([other for key, other in sets.items() if key != name]).predict_proba(features)[:, 1]
        sure = right[confidence > 0.9]
        print(f"| {name} | {confidence.mean():.2f} | {right.mean():.2f} | {sure.sum()} of {len(sure)} |")
    model = fit(list(sets.values()))
    for name, weight in zip(["bias", *FEATURES], [*model.intercept_, *model.coef_[0]], strict=True):
        print(f"{name}: {weight:.2f}")


if __name__ == "__main__":
    main()

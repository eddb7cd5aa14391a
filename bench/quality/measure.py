"""Measure on FewRel what a user's own text needs: the estimate of K, mixed pools, and pins.

    python bench/quality/measure.py count|mixed|pins --out DIR [--encoder NAME]

It drives the `relscope` on PATH, and prints rows of docs/results.md. Finished runs in DIR are reused.
Gold labels draw the pools, score them, and stand in for the user who answers `ask`.
"""

import argparse
import json
import random
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

Record = dict[str, Any]

KNOWN_PER_RELATION = 70
DRAWS = 5


def relscope(*arguments: object) -> list[Record]:
    done = subprocess.run(["relscope", *map(str, arguments), "--json"], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return [json.loads(line) for line in done.stdout.split("\n") if line]


def by_relation(name: str) -> list[list[Record]]:
    groups = defaultdict(list)
    for record in relscope("convert", name):
        groups[record["label"]].append(record)
    return list(groups.values())


def write(path: Path, records: list[Record]) -> Path:
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def count(out: Path, encoder: str | None) -> None:
    """Without an encoder the start is the shipped block."""
    start: str | Path = "shipped"
    if encoder:
        start = out / "start.safetensors"
        if not start.exists():
            limit = ["--known-per-relation", KNOWN_PER_RELATION]
            relscope("pretrain", "fewrel", "--encoder", encoder, *limit, "--out", start)
    novel = by_relation("fewrel:val")
    pools = {str(k): [100] * k for k in (5, 10, 16)} | {"tail": [500 // rank for rank in range(1, 17)]}
    for name, sizes in pools.items():
        estimates = []
        for draw in range(DRAWS):
            rng = random.Random(draw)
            chosen = zip(rng.sample(novel, len(sizes)), sizes, strict=True)
            pool = write(out / "pool.jsonl", [record for group, size in chosen for record in rng.sample(group, size)])
            [result] = relscope("discover", pool, "--start", start, "--epochs", 0, "--out", out / f"k-{name}-{draw}")
            estimates.append(result["clusters"])
        print(f"| {name} | {estimates} |", flush=True)


def mixed(out: Path, encoder: str) -> None:
    rng = random.Random(0)
    drawn = [rng.sample(group, KNOWN_PER_RELATION + 25) for group in by_relation("fewrel:train")]
    known = write(out / "known.jsonl", [record for group in drawn for record in group[:KNOWN_PER_RELATION]])
    old = [record for group in drawn for record in group[KNOWN_PER_RELATION:]]
    new = [record for group in by_relation("fewrel:val") for record in rng.sample(group, 100)]
    pool = write(out / "pool.jsonl", old + new)
    [result] = relscope("discover", pool, "--known", known, "--encoder", encoder, "--out", out / "mixed")
    print(f"AUROC {result['known_auroc']:.3f}, with {result['clusters']} clusters")
    rows = relscope("export", out / "mixed")
    for name, half in [("known", rows[: len(old)]), ("new", rows[len(old) :])]:
        shares = [mean(row["status"] == status for row in half) for status in ("known", "unsure", "new")]
        print(f"| {name} |", " | ".join(f"{share:.0%}" for share in shares), "|")
    marked = [row for row in rows[: len(old)] if row["status"] == "known"]
    print(f"{mean(row['nearest_known'] == row['label'] for row in marked):.0%} of those marked known are named rightly")


def pins(out: Path, encoder: str) -> None:
    gold = {record["id"]: record["label"] for record in relscope("convert", "fewrel:val")}
    for seed in range(3):
        run, copy = out / f"pins-{seed}", out / "corrected"
        scale = ["--known-per-relation", KNOWN_PER_RELATION, "--pool-per-relation", 150]
        results = relscope("discover", "fewrel", "--encoder", encoder, *scale, "--seed", seed, "--out", run)
        for budget in (0, 32, 80):
            shutil.rmtree(copy, ignore_errors=True)
            shutil.copytree(run, copy)
            if budget:
                answers = [record | {"label": gold[record["id"]]} for record in relscope("ask", copy, "-n", budget)]
                relscope("correct", copy, "--pins", write(out / "answers.jsonl", answers))
            results += relscope("refine", copy)
        print(f"| {seed} |", " | ".join(f"{result['average']:.3f}" for result in results), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["count", "mixed", "pins"])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.part == "count":
        count(arguments.out, arguments.encoder)
    else:
        measure = mixed if arguments.part == "mixed" else pins
        measure(arguments.out, arguments.encoder or "google-bert/bert-base-uncased")


if __name__ == "__main__":
    main()

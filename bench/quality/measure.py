"""Measure on FewRel what a user's own text needs: the estimate of K, mixed pools, and pins.

    python bench/quality/measure.py count|mixed|folds|pins --out DIR [--encoder NAME]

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
    """Without an encoder the start is the default one."""
    start: str | Path = "domains"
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


def statuses(name: str, pool: list[Record], known: Path, out: Path, encoder: str) -> None:
    """Prints a row on the statuses of a pool. They are settled before joint training, so there is none."""
    relations = {record["label"] for record in relscope("convert", known)}
    start = out / f"{known.stem}.safetensors"
    if not start.exists():
        relscope("pretrain", known, "--encoder", encoder, "--out", start)
    run = out / name.replace(" ", "-")
    [result] = relscope("discover", write(out / "pool.jsonl", pool), "--start", start, "--epochs", 0, "--out", run)
    rows = relscope("export", run)
    cells = [f"{result['known_auroc']:.3f}" if "known_auroc" in result else ""]
    for is_known in (True, False):
        part = [row["status"] for row in rows if (row["label"] in relations) == is_known]
        shares = [f"{part.count(status) / len(part):.1%}" for status in ("known", "unsure", "new") if part]
        cells.append(", ".join(shares))
    right = [row["nearest_known"] == row["label"] for row in rows if row["status"] == "known"]
    cells.append(f"{sum(right)} of {len(right)}")
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def draw_known() -> tuple[list[list[Record]], random.Random]:
    """For each known relation, the instances to learn from and then 25 more. Also the generator that drew them."""
    rng = random.Random(0)
    return [rng.sample(group, KNOWN_PER_RELATION + 25) for group in by_relation("fewrel:train")], rng


def mixed(out: Path, encoder: str) -> None:
    drawn, rng = draw_known()
    known = write(out / "known.jsonl", [record for group in drawn for record in group[:KNOWN_PER_RELATION]])
    old = [record for group in drawn for record in group[KNOWN_PER_RELATION:]]
    new = [rng.sample(group, 100) for group in by_relation("fewrel:val")]
    statuses("mixed", old + [record for group in new for record in group], known, out, encoder)
    statuses("novel", [record for group in new for record in group], known, out, encoder)
    statuses("320 novel", [record for group in new for record in group[:20]], known, out, encoder)
    demo = write(out / "demo.jsonl", relscope("convert", "demo:known"))
    statuses("demo", relscope("convert", "demo:novel"), demo, out, encoder)


def folds(out: Path, encoder: str) -> None:
    """The development pools, in which a quarter of the known relations at a time stand in for new ones."""
    drawn, _ = draw_known()
    order = list(range(len(drawn)))
    random.Random(1).shuffle(order)
    for fold in range(4):
        kept = [group for number, group in enumerate(drawn) if number not in order[fold::4]]
        learnt = [record for group in kept for record in group[:KNOWN_PER_RELATION]]
        known = write(out / f"known-{fold}.jsonl", learnt)
        old = [record for group in kept for record in group[KNOWN_PER_RELATION:]]
        new = [record for number in sorted(order[fold::4]) for record in drawn[number][:75]]
        statuses(f"fold {fold} mixed", old + new, known, out, encoder)
        statuses(f"fold {fold} held out", new, known, out, encoder)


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
    parser.add_argument("part", choices=["count", "mixed", "folds", "pins"])
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    if arguments.part == "count":
        count(arguments.out, arguments.encoder)
    else:
        measure = {"mixed": mixed, "folds": folds, "pins": pins}[arguments.part]
        measure(arguments.out, arguments.encoder or "google-bert/bert-base-uncased")


if __name__ == "__main__":
    main()

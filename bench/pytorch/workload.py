"""The workload file: which encoder to run, and on which instances."""

import json
from dataclasses import dataclass
from pathlib import Path

Sentence = tuple[int, ...]


@dataclass(frozen=True)
class Instance:
    """Word pieces from [CLS] to [SEP], and two ranges of them that may overlap."""

    ids: Sentence
    head: range
    tail: range
    label: int


Batch = list[Instance]


@dataclass(frozen=True)
class Workload:
    encoder: str
    layer: int
    classes: int
    clusters: int
    known: Batch
    novel: Batch


def read_workload(path: Path) -> Workload:
    found = json.loads(path.read_text(encoding="utf-8"))
    known, novel = [
        [Instance(tuple(row["ids"]), range(*row["head"]), range(*row["tail"]), row["label"]) for row in batch]
        for batch in found["batches"]
    ]
    return Workload(found["encoder"], found["layer"], found["classes"], found["clusters"], known, novel)

"""Score the triples that relscope finds in bare text against gold labels.

    python bench/quality/prose.py --out DIR

It drives the `relscope` on PATH, and reads CoNLL04's and Re-DocRED's dev files from $RELSCOPE_DATA. A triple is right
if its relation matches a gold one and both of its names are mentions of that one's entities.
"""

import argparse
import json
import os
import re
from pathlib import Path

from measure import Record, relscope

# The default of `export --min-confidence`.
MIN_CONFIDENCE = 0.75
DOCUMENTS = 100

# The gold labels that each built-in relation may stand for. Triples of other relations are not scored.
CONLL04 = {
    "employer": ["Work_For"],
    "lived in": ["Live_In"],
    "place of birth": ["Live_In"],
    "located in": ["Located_In", "OrgBased_In"],
    "headquarters": ["OrgBased_In"],
}
REDOCRED = {
    "date of birth": ["P569"],
    "date of death": ["P570"],
    "place of birth": ["P19"],
    "place of death": ["P20"],
    "nationality": ["P27"],
    "lived in": ["P551"],
    "educated at": ["P69"],
    "employer": ["P108"],
    "political party": ["P102"],
    "played for": ["P54"],
    "award received": ["P166"],
    "sibling": ["P3373"],
    "author": ["P50", "P58", "P676"],
    "director": ["P57"],
    "performer": ["P175"],
    "cast member": ["P161"],
    "publication date": ["P577"],
    "date founded": ["P571"],
    "founded by": ["P112"],
    "located in": ["P131", "P17", "P30", "P706"],
    "headquarters": ["P159"],
}

# The names of a head, a label, and the names of a tail.
Fact = tuple[frozenset[str], str, frozenset[str]]
# A text with its gold facts.
Gold = tuple[str, list[Fact]]


def plain(name: str) -> str:
    """A name without spaces, punctuation or capitals, which the data sets' tokens have changed."""
    return re.sub(r"\W", "", name).lower()


def as_text(tokens: list[str]) -> str:
    return re.sub(r" (?=[,.;:)]|'s\b)|(?<=\() ", "", " ".join(tokens))


def conll04(data: Path) -> list[Gold]:
    texts = []
    for row in json.loads((data / "conll04/conll04_dev.json").read_text()):
        spans = [row["tokens"][entity["start"] : entity["end"]] for entity in row["entities"]]
        names = [frozenset([plain("".join(span))]) for span in spans]
        facts = [(names[link["head"]], link["type"], names[link["tail"]]) for link in row["relations"]]
        texts.append((as_text(row["tokens"]), facts))
    return texts


def redocred(data: Path) -> list[Gold]:
    """The first documents of the dev file. Their facts include those that span several sentences."""
    texts = []
    for row in json.loads((data / "redocred/dev_revised.json").read_text())[:DOCUMENTS]:
        names = [frozenset(plain(mention["name"]) for mention in entity) for entity in row["vertexSet"]]
        facts = [(names[link["h"]], link["r"], names[link["t"]]) for link in row["labels"]]
        texts.append((" ".join(as_text(sentence) for sentence in row["sents"]), facts))
    return texts


def matches(record: Record, fact: Fact, labels: list[str]) -> bool:
    head, tail = ({plain(record[role].get(key, "")) for key in ("text", "entity")} for role in ("head", "tail"))
    return fact[1] in labels and bool(head & fact[0]) and bool(tail & fact[2])


def score(name: str, texts: list[Gold], meanings: dict[str, list[str]], out: Path) -> None:
    folder = out / name
    folder.mkdir(parents=True, exist_ok=True)
    for number, (text, _) in enumerate(texts):
        (folder / f"{number}.txt").write_text(text)
    given = right = 0
    found = set()
    for record in relscope("convert", folder):
        statement = record["statement"]
        if statement["confidence"] >= MIN_CONFIDENCE and statement["relation"] in meanings:
            number = int(re.findall(r"\d+", str(record["document"]))[0])
            hits = [fact for fact in texts[number][1] if matches(record, fact, meanings[statement["relation"]])]
            given += 1
            right += bool(hits)
            found |= {(number, fact) for fact in hits}
    labels = {label for group in meanings.values() for label in group}
    wanted = len({(number, fact) for number, (_, facts) in enumerate(texts) for fact in facts if fact[1] in labels})
    precision = f"{right} of {given} ({right / given:.0%})"
    print(f"| {name} | {precision} | {len(found)} of {wanted} ({len(found) / wanted:.0%}) |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True)
    out = parser.parse_args().out
    data = Path(os.environ["RELSCOPE_DATA"])
    print("| data | precision | recall |")
    score("CoNLL04", conll04(data), CONLL04, out)
    score("Re-DocRED", redocred(data), REDOCRED, out)


if __name__ == "__main__":
    main()

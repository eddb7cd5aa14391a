"""Check and time relscope on a GPU host with no network.

    tar -xf gpu-check.tar.xz && python3 gpu-check/check.py --out gpu-check.json

pack.py makes that archive. The host needs a Vulkan driver, PyTorch and transformers. The stages are:

  doctor      the adapters and their limits, the known-answer check, and one step
  minilm      MiniLM's vectors and gradients beside the CPU's, since random weights give no large activations
  bert        the same for a BERT-base with random weights, which is made here
  relscope    the time of a bare product, a fill, a pre-training step, a joint step and labelling
  pytorch     the same in tuned PyTorch, with tf32 off and on
  fewrel      all of FewRel until it ends or its time is up, with the time of each phase

The JSON file is written again after each stage. If a stage fails the others go on, and the exit status is 1.
"""

import argparse
import ctypes.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

HERE = Path(__file__).resolve().parent
MINILM = HERE / "minilm"
WORKS = ["matmul", "fill", "step", "joint", "label"]
# PyTorch does each kind of work this often. The first time warms it up.
REPEATS = 6
# The sizes of the BERT that stands in for BERT-base on a software adapter.
REHEARSAL_SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 1, "intermediate_size": 64}


class StageFailed(Exception):
    """A stage gave no result, or a wrong one."""


class Check:
    def __init__(self, scratch: Path, rehearse: bool, seconds: int) -> None:
        self.scratch = scratch
        self.rehearse = rehearse
        self.seconds = seconds
        self.environment = os.environ | {
            "RELSCOPE_DATA": str(HERE / "data"),
            "RELSCOPE_CACHE": str(scratch / "cache"),
            "HF_HUB_OFFLINE": "1",
        }
        if ctypes.util.find_library("vulkan") is None:
            folders = [str(HERE / "vulkan"), os.environ.get("LD_LIBRARY_PATH", "")]
            self.environment["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))

    def run(self, command: list[str | Path], given: str = "") -> list[Any]:
        """The JSON lines that a command prints. Twice a stage's time is allowed, so that a hang ends."""
        try:
            done = subprocess.run(
                command, input=given, capture_output=True, text=True, env=self.environment, timeout=2 * self.seconds
            )
        except subprocess.TimeoutExpired as error:
            raise StageFailed(f"it did not end within {error.timeout} s") from error
        if done.returncode != 0:
            raise StageFailed(f"it ended with status {done.returncode}: {done.stderr[-2000:]}")
        return [json.loads(line) for line in done.stdout.splitlines()]

    def probe(self, encoder: Path, *arguments: str | Path) -> Any:
        return self.run([HERE / "relscope-probe", "--encoder", encoder, "--device", "gpu", *arguments])[0]

    def bert(self) -> Path:
        """The folder of a BERT-base with random weights. MiniLM has the same vocabulary."""
        folder = self.scratch / "bert"
        if not folder.exists():
            import transformers

            transformers.set_seed(0)
            config = transformers.BertConfig(**(REHEARSAL_SIZES if self.rehearse else {}))
            transformers.BertModel(config).save_pretrained(folder)
            shutil.copy(MINILM / "tokenizer.json", folder)
        return folder

    def agreement(self, encoder: Path) -> Any:
        return self.probe(encoder, "agreement", "--instances", "4" if self.rehearse else "128")

    def relscope(self) -> Any:
        times = self.probe(self.bert(), "round")
        return {work: times[work] for work in WORKS}

    def pytorch(self) -> Any:
        workload = self.scratch / "workload.json"
        workload.write_text(json.dumps(self.probe(self.bert(), "workload")))
        peer: list[str | Path] = [sys.executable, HERE / "pytorch" / "peer.py", workload]
        peer += ["--threads", str(os.cpu_count()), "--device", "cpu" if self.rehearse else "gpu"]
        requests = "".join(REPEATS * (json.dumps({"work": work, "peer": "tuned"}) + "\n") for work in WORKS)
        results = {}
        for name, command in {"without_tf32": peer, "with_tf32": [*peer, "--tf32"]}.items():
            result, *replies = self.run(command, requests)
            for number, work in enumerate(WORKS):
                warm = replies[number * REPEATS + 1 : (number + 1) * REPEATS]
                result[work] = median(reply["seconds"] for reply in warm)
            results[name] = result
        return results

    def fewrel(self) -> Any:
        return self.probe(self.bert(), "fewrel", "--seconds", str(self.seconds), "--out", self.scratch / "run")


def refusal(diagnosis: Any, rehearse: bool) -> str | None:
    """Why the other stages should not be run on the device that the doctor has found."""
    if "error" in diagnosis:
        return str(diagnosis["error"])
    if not diagnosis["check"]["passed"]:
        return str(diagnosis["check"]["message"])
    if not rehearse and all(adapter["software"] for adapter in diagnosis["adapters"]):
        return "the only adapter is a software one. Check the Vulkan driver, or try the script out with --rehearse"
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path("gpu-check.json"))
    parser.add_argument("--seconds", type=int, default=240, help="the time that the run on FewRel may take")
    parser.add_argument("--rehearse", action="store_true", help="accept a software adapter, and use a tiny BERT")
    arguments = parser.parse_args()
    results: dict[str, Any] = {}

    def stage(name: str, work: Callable[[], Any]) -> None:
        try:
            results[name] = work()
        except (StageFailed, ImportError) as error:
            results[name] = {"error": str(error)}
        arguments.out.write_text(json.dumps(results, indent=2) + "\n")
        print(f"{name}: {json.dumps(results[name])}", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        check = Check(Path(scratch), arguments.rehearse, arguments.seconds)
        stage("doctor", lambda: check.probe(MINILM, "doctor"))
        if reason := refusal(results["doctor"], arguments.rehearse):
            raise SystemExit(f"No GPU can be measured, because {reason}.")
        stage("minilm", lambda: check.agreement(MINILM))
        stage("bert", lambda: check.agreement(check.bert()))
        stage("relscope", check.relscope)
        stage("pytorch", check.pytorch)
        stage("fewrel", check.fewrel)
    if failed := [name for name, result in results.items() if "error" in result]:
        raise SystemExit(f"These stages failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()

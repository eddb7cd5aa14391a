"""Save the tiny encoder as SciBERT is published: a pickle in PyTorch's old format, with a tied language head.

Run after make.py, with torch and safetensors installed:

    python tests/reference/pickled.py
"""

from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import load_file

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def main() -> None:
    weights = load_file(FIXTURES / "tiny-encoder/model.safetensors")
    state = OrderedDict((f"bert.{name}", value.clone()) for name, value in weights.items())
    state["bert.embeddings.position_ids"] = torch.arange(128).expand(1, -1)
    state["cls.predictions.decoder.weight"] = state["bert.embeddings.word_embeddings.weight"]
    # Checkpoints that were converted from TensorFlow store their matrices transposed, under strides.
    name = "bert.encoder.layer.0.intermediate.dense.weight"
    state[name] = state[name].t().contiguous().t()
    torch.save(state, FIXTURES / "tiny-encoder.bin", _use_new_zipfile_serialization=False)


if __name__ == "__main__":
    main()

"""The usual way: every block runs on every padded batch, once for each view."""

from collections.abc import Iterable
from copy import deepcopy

import torch
from encoder import moved, pool, run_padded
from torch import Tensor
from transformers import BertModel
from workload import Batch


class Usual:
    """The frozen blocks stay in eval mode, and keep no graph."""

    def __init__(self, frozen: BertModel, block: torch.nn.Module) -> None:
        self.block = deepcopy(block)
        self.model = deepcopy(frozen)
        self.model.encoder.layer.append(self.block)

    def adam(self, parameters: Iterable[Tensor], rate: float) -> torch.optim.Adam:
        return torch.optim.Adam(parameters, lr=rate)

    def prepare(self, batch: Batch) -> None:
        """Nothing is stored."""

    def views(self, batch: Batch, count: int) -> list[Tensor]:
        return [self.vectors(batch) for _ in range(count)]

    def vectors(self, batch: Batch) -> Tensor:
        states = run_padded(self.model, [instance.ids for instance in batch])
        longest = states.shape[1]
        spans = [
            moved(span, number * longest + span.start)
            for number, instance in enumerate(batch)
            for span in (instance.head, instance.tail)
        ]
        return pool(states.flatten(0, 1), spans)

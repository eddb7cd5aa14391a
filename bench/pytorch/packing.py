"""Where a batch's tokens lie when they are packed end to end, and when they are padded for attention."""

from collections.abc import Sequence

import torch
from encoder import filled, moved
from torch import Tensor
from workload import Batch


class Grid:
    """Moves rows between `[tokens, width]` and a padded `[sentences, heads, longest, head width]`."""

    def __init__(self, lengths: Sequence[int], heads: int, device: torch.device) -> None:
        mask = filled(lengths)
        self.shape = (len(lengths), heads, mask.shape[1])
        sentence, position = mask.nonzero().T[..., None]
        # One place for each head of each token, so that a single copy both pads and transposes.
        self.places = ((sentence * heads + torch.arange(heads)) * mask.shape[1] + position).flatten().to(device)
        self.padding = ~mask.to(device)

    def pad(self, packed: Tensor) -> Tensor:
        rows = packed.view(len(self.places), -1)
        padded = rows.new_zeros(self.padding.numel() * self.shape[1], rows.shape[1])
        return padded.index_copy_(0, self.places, rows).view(*self.shape, -1)

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 2).index_select(0, self.places).view(-1, self.shape[1] * padded.shape[3])


class Packing:
    """A batch's tokens, and the entity tokens among them. A token in both entities counts once."""

    def __init__(self, batch: Batch, heads: int, device: torch.device) -> None:
        rows: list[int] = []
        counts = []
        # Each head and tail in turn, as ranges of the entity tokens.
        self.spans: list[range] = []
        start = 0
        for instance in batch:
            wanted = sorted({*instance.head, *instance.tail})
            self.spans += [moved(span, len(rows) + wanted.index(span.start)) for span in (instance.head, instance.tail)]
            rows += [start + position for position in wanted]
            counts.append(len(wanted))
            start += len(instance.ids)
        self.entity_rows = torch.tensor(rows, device=device)
        self.tokens = Grid([len(instance.ids) for instance in batch], heads, device)
        self.entities = Grid(counts, heads, device)

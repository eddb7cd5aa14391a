"""CaPL's steps, over either peer's relation vectors."""

import torch
from torch import Tensor
from torch.nn import functional
from tuned import Tuned
from usual import Usual
from workload import Batch, Workload

LEARNING_RATE = 1e-4
PROJECTED_WIDTH = 32
PROJECTED_LENGTH = 4.0


def label(peer: Usual | Tuned, batch: Batch) -> Tensor:
    """The relation vectors without dropout, on the host."""
    peer.block.eval()
    with torch.inference_mode():
        return peer.views(batch, 1)[0].cpu()


def divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """KL[p‖q], averaged over the batch."""
    return functional.kl_div(log_q, log_p, reduction="batchmean", log_target=True)


class Trainer:
    """Trains a peer's block. The projection, centres and targets are random: only their cost matters."""

    def __init__(self, peer: Usual | Tuned, workload: Workload, width: int, device: torch.device) -> None:
        torch.manual_seed(0)
        self.peer = peer
        self.classifier = torch.nn.Linear(2 * width, workload.classes, device=device)
        self.optimiser = peer.adam([*peer.block.parameters(), *self.classifier.parameters()], LEARNING_RATE)
        self.projection = torch.randn(2 * width, PROJECTED_WIDTH, device=device)
        self.centres = torch.randn(workload.clusters, PROJECTED_WIDTH, device=device)
        self.log_targets = torch.randn(len(workload.novel), workload.clusters, device=device).log_softmax(1)

    def step(self, known: Batch, novel: Batch | None = None) -> float:
        """A pre-training step, or with `novel` a joint one. Returns the loss."""
        self.peer.block.train()
        loss = self.supervised(known)
        if novel is not None:
            loss = loss + self.consistency(novel)
        loss.backward()
        self.optimiser.step()
        self.optimiser.zero_grad()
        return float(loss.item())

    def supervised(self, batch: Batch) -> Tensor:
        [vectors] = self.peer.views(batch, 1)
        labels = torch.tensor([instance.label for instance in batch], device=vectors.device)
        return functional.cross_entropy(self.classifier(vectors), labels)

    def consistency(self, batch: Batch) -> Tensor:
        first, second = (self.log_soft_assign(vectors) for vectors in self.peer.views(batch, 2))
        targets = self.log_targets
        return divergence(targets, first) + divergence(targets, second) + divergence(first, second)

    def log_soft_assign(self, vectors: Tensor) -> Tensor:
        """The logarithm of the Student-t assignment, with one degree of freedom."""
        points = functional.normalize(vectors @ self.projection) * PROJECTED_LENGTH
        distances = (points[:, None] - self.centres).square().sum(2)
        return (-distances.log1p()).log_softmax(1)

"""Choosing a device, and timing work on it."""

import time
from collections.abc import Callable

import torch


def choose(kind: str) -> tuple[torch.device, str]:
    """The device for "cpu" or "gpu", and its name."""
    if kind == "cpu":
        return torch.device("cpu"), "CPU"
    if torch.cuda.is_available():
        return torch.device("cuda"), torch.cuda.get_device_name()
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.backends.mps.get_name()
    raise SystemExit("PyTorch finds neither a CUDA nor an MPS device. Use --device cpu.")


def seconds(device: torch.device, work: Callable[[], object]) -> float:
    """The time of `work`, with all that it queues on the device and nothing that was queued before."""

    def now() -> float:
        if device.type != "cpu":
            torch.accelerator.synchronize()
        return time.perf_counter()

    start = now()
    work()
    return now() - start

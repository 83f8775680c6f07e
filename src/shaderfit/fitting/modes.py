"""Torch's global modes, which a fit must not inherit from its caller."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


@contextmanager
def ordinary_modes(device_type: str = "cpu") -> Iterator[None]:
    """Gradients on and autocast off."""
    with (
        torch.inference_mode(False),
        torch.enable_grad(),
        torch.autocast("cpu", enabled=False),
        torch.autocast(device_type, enabled=False),
    ):
        yield

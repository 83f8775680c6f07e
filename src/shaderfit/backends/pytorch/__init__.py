"""Runs a program as torch operations: on any device, under any transform, to any order of derivative."""

from .field import TorchBackend
from .plan import prepare
from .run import run

__all__ = ["TorchBackend", "prepare", "run"]

"""Moved to ``workflow``."""

from ..workflow.api import fit

__all__ = ["fit"]

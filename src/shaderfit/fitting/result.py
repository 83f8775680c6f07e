"""Moved to ``workflow``."""

from ..workflow.result import Fit

__all__ = ["Fit"]

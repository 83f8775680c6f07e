"""Fitting whole folders: in parallel, past bad files, and on from where an earlier run stopped."""

from .outcome import Outcome
from .run import fit_many

__all__ = ["Outcome", "fit_many"]

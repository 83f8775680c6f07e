"""Fitting whole folders: in parallel, past bad files, and on from where an earlier run stopped."""

from .run import fit_many
from .summary import Outcome

__all__ = ["Outcome", "fit_many"]

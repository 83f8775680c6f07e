"""Fitting photographs: layout by edges, random detail by statistics, with lighting, placement and tiling."""

from .choice import choose
from .pipeline import fit_photo

__all__ = ["choose", "fit_photo"]

"""Fitting photographs: layout by edges, random detail by statistics, with lighting, placement and tiling."""

from .choice import Ranking, choose
from .pipeline import fit_photo

__all__ = ["Ranking", "choose", "fit_photo"]

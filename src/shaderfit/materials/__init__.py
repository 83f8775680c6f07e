"""Composes a GLSL material for a picture: a structure, random fields, and substances that are trained."""

from .composer import fit_material
from .refitting import can_refit, refit_material

__all__ = ["can_refit", "fit_material", "refit_material"]

"""Composes a GLSL material for a picture: a structure, random fields, and layers that are trained."""

from .composer import fit_material
from .refitting import can_refit, judge_material, refit_material

__all__ = ["can_refit", "fit_material", "judge_material", "refit_material"]

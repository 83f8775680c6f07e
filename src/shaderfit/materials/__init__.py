"""Composes a GLSL material for a picture: a structure, random fields, and layers that are trained."""

from .composer import fit_material

__all__ = ["fit_material"]

"""Fitting a target that the shader can draw, pixel for pixel."""

from .pipeline import fit_pixels, starting_solution

__all__ = ["fit_pixels", "starting_solution"]

"""Pickles of a fit name these classes here."""

from .model.space import Array, Axis, Space

__all__ = ["Array", "Axis", "Space"]

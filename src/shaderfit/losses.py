"""Differentiable losses between textures, for a fit's ``loss`` or a training loop of your own."""

from .fitting.losses import perceptual, texture

__all__ = ["perceptual", "texture"]

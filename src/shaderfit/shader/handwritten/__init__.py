"""Shaders written by hand in torch. Private but for ``TorchShader``."""

"""Shaders as users hold them: in GLSL or in torch, over one base."""

from .glsl import Shader, _restore
from .loading import load

# Released pickles name `shaderfit.shader._restore`.
__all__ = ["Shader", "_restore", "load"]

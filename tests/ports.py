"""Shaders that several test files share, each compiled once."""

import functools
import runpy

import shaderfit as sf
from harness import ROOT

EXAMPLE = runpy.run_path(str(ROOT / "examples" / "brick_by_hand.py"))
BRICK_PORT = sf.TorchShader(EXAMPLE["brick"], EXAMPLE["PARAMS"])

bundled = functools.cache(sf.load)


def from_body(body, declarations=""):
    """A shader whose ``main`` is ``body``, which reads ``uv`` and writes ``color``."""
    return sf.Shader(f"in vec2 uv; out vec4 color;\n{declarations}\nvoid main() {{ {body} }}")

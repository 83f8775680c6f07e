"""Finds the hashes whose values depend on the driver."""

from collections.abc import Mapping

import torch
from torch import Tensor

from ..ir.calls import flattened
from ..ir.graph import Node
from ..ir.schedule import Schedule
from ..shader import Shader
from ..shader.base import BaseShader

# Times a sine, this brings an error in its last few bits up to a visible one.
_MAGNIFIES = 1000.0
_ADVICE = "so no two drivers draw the same picture, and a fit will not carry over; hash integers instead"


def _gain(node: Node, depth: int = 4) -> float:
    """By how much a sine or cosine is multiplied on its way into this sum or product; 0 if there is none."""
    if node.op in ("sin", "cos"):
        return 1.0
    if not depth or node.op not in ("add", "sub", "neg", "abs", "mul", "div"):
        return 0.0
    if node.op in ("mul", "div") and node.args[1].op == "const" and node.args[1].attr:
        factor = abs(float(node.args[1].attr))
        return _gain(node.args[0], depth - 1) * (factor if node.op == "mul" else 1 / factor)
    return max(_gain(arg, depth - 1) for arg in node.args)


def _largest_gain(shader: Shader) -> float:
    outputs = flattened(node for output in shader.engine.compiled.outputs.values() for node in output)
    nodes = Schedule(outputs).order
    return max((_gain(node.args[0]) for node in nodes if node.op == "floor"), default=0.0)


def has_sine_hash(shader: BaseShader) -> bool:
    """Whether it takes the fraction of a magnified sine. Nothing is drawn to find out."""
    return isinstance(shader, Shader) and _largest_gain(shader) >= _MAGNIFIES


def hash_warnings(shader: Shader, params: Mapping[str, Tensor]) -> list[str]:
    """A sine hash is known by its form; any other, by a picture that changes when the rounding does."""
    if (gain := _largest_gain(shader)) >= _MAGNIFIES:
        return [
            f"fract(sin(x) * {gain:.6g}) is a driver-dependent hash: "
            f"it magnifies the sine's last bit, {_ADVICE}"
        ]
    values = shader.engine.pack(params)
    wide = shader.engine.layout.pack(params, others=[torch.zeros((), dtype=torch.float64)])
    with torch.no_grad():
        single, double = (shader.engine.render(one, 89, 83, backend="torch") for one in (values, wide))
    share = float(((single - double).abs() > 1 / 255).any(1).float().mean())
    if share > 0.02:
        return [
            f"{share:.0%} of pixels change with the rounding of floats, "
            f"as under a driver-dependent hash, {_ADVICE}"
        ]
    return []

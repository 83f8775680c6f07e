"""One set of parameters, checked, as plain Python values."""

import base64
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..core.errors import ShaderfitError
from ..io.images import encode_png
from ..shader.base import BaseShader
from ..shader.controls import flatten, nest


def plain_values(shader: BaseShader, params: Mapping[str, Any] | None) -> dict[str, Any]:
    """Every parameter as a number or nested lists. A sampler stays as it was given, or is left out."""
    packed = shader.engine.pack(params, "cpu")
    if packed.count != 1:
        raise ShaderfitError(f"params is a batch of shape {packed.batch}; give one set of values")
    unpacked, values = shader.engine.layout.unpack(packed), {}
    for name, param in shader.params.items():
        if param.kind != "sampler":
            flat = flatten(unpacked[name].tolist())
            if param.kind == "float":
                # The fewest digits that give the same 32 bits.
                flat = [float(str(np.float32(number))) for number in flat]
            values[name] = nest([number % 2**32 for number in flat] if param.kind == "uint" else flat, param)
        elif params is not None and params.get(name) is not None:
            values[name] = params[name]
    return values


def png_data_url(image: Any) -> str:
    """A sampler's value, for a page or a module to hold."""
    return "data:image/png;base64," + base64.b64encode(encode_png(image)).decode()

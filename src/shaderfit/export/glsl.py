"""The shader as its author wrote it, with the includes resolved and the values as its defaults."""

from collections.abc import Mapping
from typing import Any

from ..compiler import portable
from ..shader import Shader


def text(shader: Shader, values: Mapping[str, Any], aspect: float | None) -> str:
    numbers = {name: value for name, value in values.items() if shader.params[name].kind != "sampler"}
    return portable.with_values(shader._compiled, numbers)

"""Reading a texture as GL does, from a function that fetches texel ``row * width + column``.

Rows count from the bottom, and ``size`` is the width and the height as integers.
"""

from collections.abc import Callable, Sequence

from ._primitives import Value, apply, detach, select
from ._scalar import clamp, floor, mix, mod

Fetch = Callable[[Value], Sequence[Value]]


def _index(cell: Value, count: Value, wrap: str) -> Value:
    # Wrapped as a float, because SIMD has no integer division.
    return apply("ftoi", mod(cell, count) if wrap == "repeat" else clamp(cell, 0.0, count - 1.0))


def texture(fetch: Fetch, size: Sequence[Value], uv: Sequence[Value], filter: str, wrap: str) -> list[Value]:
    """Return the channels at ``uv``. ``filter`` is "linear" or "nearest", ``wrap`` "repeat" or "clamp"."""
    width, height = (apply("itof", count, like=uv[0]) for count in size)
    x, y = uv[0] * width, uv[1] * height
    if filter == "nearest":
        return list(fetch(_index(floor(y), height, wrap) * size[0] + _index(floor(x), width, wrap)))

    # The blend is continuous from one texel to the next, so these floors are detached: they make no edge.
    x, y = x - 0.5, y - 0.5
    left, bottom = floor(detach(x)), floor(detach(y))
    columns = [_index(column, width, wrap) for column in (left, left + 1.0)]
    rows = [_index(row, height, wrap) * size[0] for row in (bottom, bottom + 1.0)]
    across, up = x - left, y - bottom
    corners = [fetch(row + column) for row in rows for column in columns]
    return [mix(mix(a, b, across), mix(c, d, across), up) for a, b, c, d in zip(*corners, strict=True)]


def texel_fetch(fetch: Fetch, size: Sequence[Value], position: Sequence[Value]) -> list[Value]:
    """Return the channels of the texel at an integer position; zeros outside the texture, as in Mesa."""
    inside = apply("ult", position[0], size[0]) & apply("ult", position[1], size[1])
    texel = select(inside, position[1] * size[0] + position[0], 0)
    return [select(inside, channel, 0.0) for channel in fetch(texel)]

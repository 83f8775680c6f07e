"""Reading a texture as GL does, from a function that fetches texel ``row * width + column``.

Rows count from the bottom, and ``size`` is the width and the height as integers.
"""

from collections.abc import Callable, Sequence

from ._primitives import Value, apply, detach, known, select
from ._scalar import clamp, floor, log2, max, min, mix, mod
from ._vector import dot

Fetch = Callable[[Value], Sequence[Value]]


def _index(cell: Value, count: Value, wrap: str) -> Value:
    # Wrapped as a float, because SIMD has no integer division.
    return apply("ftoi", mod(cell, count) if wrap == "repeat" else clamp(cell, 0.0, count - 1.0))


def texture(
    fetch: Fetch, size: Sequence[Value], uv: Sequence[Value], filter: str, wrap: str, stride: Value = None
) -> list[Value]:
    """Return the channels at ``uv``. ``filter`` is "linear" or "nearest", ``wrap`` "repeat" or "clamp".

    ``stride`` is the distance from one row to the next, where that is not the width.
    """
    stride = size[0] if stride is None else stride
    width, height = (apply("itof", count, like=uv[0]) for count in size)
    x, y = uv[0] * width, uv[1] * height
    if filter == "nearest":
        return list(fetch(_index(floor(y), height, wrap) * stride + _index(floor(x), width, wrap)))

    # The blend is continuous from one texel to the next, so these floors are detached: they make no edge.
    x, y = x - 0.5, y - 0.5
    left, bottom = floor(detach(x)), floor(detach(y))
    columns = [_index(column, width, wrap) for column in (left, left + 1.0)]
    rows = [_index(row, height, wrap) * stride for row in (bottom, bottom + 1.0)]
    across, up = x - left, y - bottom
    corners = [fetch(row + column) for row in rows for column in columns]
    return [mix(mix(a, b, across), mix(c, d, across), up) for a, b, c, d in zip(*corners, strict=True)]


def texel_fetch(
    fetch: Fetch, size: Sequence[Value], position: Sequence[Value], stride: Value = None
) -> list[Value]:
    """Return the channels of the texel at an integer position; zeros outside the texture, as in Mesa."""
    inside = apply("ult", position[0], size[0]) & apply("ult", position[1], size[1])
    texel = select(inside, position[1] * (size[0] if stride is None else stride) + position[0], 0)
    return [select(inside, channel, 0.0) for channel in fetch(texel)]


def level_size(size: Sequence[Value], index: Value) -> list[Value]:
    """The width and height of a mipmap."""
    return list(size) if known(index) == 0 else [max(apply("shr", side, index), 1) for side in size]


def level(fetch: Fetch, size: Sequence[Value], index: Value) -> Fetch:
    """Fetches from one mipmap of ``_mipmaps.table``, whose rows are as long as the texture's."""
    start = ((size[1] - apply("shr", size[1], index)) * 2 + index) * size[0]
    return fetch if known(index) == 0 else lambda texel: fetch(start + texel)


def last_level(size: Sequence[Value]) -> Value:
    """The index of the mipmap with one texel, which is the exponent of the longer side."""
    return apply("shr", apply("bits", apply("itof", max(size[0], size[1]))), 23) - 127


def level_of_detail(size: Sequence[Value], across: Sequence[Value], up: Sequence[Value]) -> Value:
    """The level at which a texel is as large as a pixel, from the change of ``uv`` over a pixel each way."""
    steps = [
        [part * apply("itof", side) for part, side in zip(step, size, strict=True)] for step in (across, up)
    ]
    return 0.5 * log2(max(*(dot(step, step) for step in steps)))


def texture_lod(
    fetch: Fetch,
    size: Sequence[Value],
    uv: Sequence[Value],
    lod: Value,
    filter: str,
    wrap: str,
    offset: Sequence[Value] = (),
) -> list[Value]:
    """Blend the two mipmaps around a level of detail. ``offset`` is in the texels of each."""
    last = last_level(size)

    def at(index: Value) -> list[Value]:
        own = level_size(size, index)
        return texture(level(fetch, size, index), own, shifted(uv, offset, own), filter, wrap, size[0])

    if (constant := known(lod)) is not None and constant <= 0:
        return texture(fetch, size, shifted(uv, offset, size), filter, wrap)
    lod = clamp(lod, 0.0, apply("itof", last))
    # As between texels, the blend is continuous, so this floor makes no edge.
    whole = floor(detach(lod))
    finer = apply("ftoi", whole)
    if constant is not None and constant.is_integer():
        return at(finer)
    return [mix(a, b, lod - whole) for a, b in zip(at(finer), at(min(finer + 1, last)), strict=True)]


def shifted(uv: Sequence[Value], offset: Sequence[Value], size: Sequence[Value]) -> Sequence[Value]:
    """``uv`` moved by some texels, if ``offset`` is not empty."""
    moved = [u + apply("itof", by) / apply("itof", n) for u, by, n in zip(uv, offset, size, strict=False)]
    return moved or uv

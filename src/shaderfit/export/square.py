"""Values that make a square tile of a material that was fitted to a picture of any shape."""

import math
import warnings
from bisect import bisect
from collections.abc import Callable, Mapping
from statistics import geometric_mean
from typing import Any

import torch
from torch import Tensor

from ..shader import Shader
from ..shader.controls import flatten, nest

# A parameter's name, and the index of one of its components.
Count = tuple[str, int]

# The side of the pictures that are compared: 48 repeats over twice this width still show.
_SIDE = 128
_LAGS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48)
# A tile may show this much of the wall, in heights of the fitted picture, so that whole bricks fit both ways.
_SCALES = [2 ** (step / 96) for step in range(-48, 145)]
# What a tile of twice or half the size is worth in distortion, since uncounted details grow with it.
_PER_OCTAVE = 0.02
# People notice bricks that are this much too long or too short.
_NOTICED = 0.05
# A border is a seam if this share of its pixels differ from the other side's by more than a few levels.
_SEAM_SHARE, _SEAM_STEP = 0.05, 4 / 255


def square_tile(shader: Shader, values: Mapping[str, Any], aspect: float) -> tuple[dict[str, Any], float]:
    """The values for the tile, and its side in heights of the fitted picture."""
    tile = dict(values)
    counts: dict[Count, float] = {}
    for name, param in shader.params.items():
        if param.tiled is not None:
            tile[name] = nest([param.tiled] * param.size, param)
        elif param.repeats is not None:
            counts |= {(name, index): number for index, number in enumerate(flatten(values[name])) if number}
    scale = 1.0
    if counts:
        across = _across_the_width(shader, values, counts) if aspect != 1 else set()
        wanted = {count: number / aspect if count in across else number for count, number in counts.items()}
        steps = {count: _step(shader, tile, count) for count in counts}

        def whole(scale: float) -> dict[Count, float]:
            return {
                count: math.copysign(steps[count] * max(1, round(abs(scale * number) / steps[count])), number)
                for count, number in wanted.items()
            }

        def scales(scale: float) -> list[float]:
            return [number / wanted[count] for count, number in whole(scale).items()]

        best = _least_distorted(scales)
        tile, scale = _with(shader, tile, whole(best)), max(scales(best))
    elif any(param.tiled is not None for param in shader.params.values()) and (zoom := _zoom(shader, values)):
        # The shader rounds its own counts, and by less at some scales than at others.
        steps_of = [_plateaus(shader, tile, name) for name in _sizes(shader, values) if name != zoom]
        if found := [edges for edges in steps_of if edges]:
            best = _least_distorted(lambda scale: [_middle(edges, scale) for edges in found])
            scale = geometric_mean(_middle(edges, best) for edges in found)
            tile[zoom] *= scale
    if _has_seam(shader, tile):
        warnings.warn(
            f"the tile has a seam: {shader.name} does not repeat with these values; a shader says how to "
            "make it repeat with the hints repeats and tiled(value)",
            stacklevel=2,
        )
    return tile, scale


def _least_distorted(scales: Callable[[float], list[float]]) -> float:
    """The scale to ask for. ``scales`` gives the one that each count then has, once it is whole."""

    def distortion(scale: float) -> float:
        return max(scales(scale)) / min(scales(scale)) - 1

    best = min(_SCALES, key=lambda s: distortion(s) + _PER_OCTAVE * abs(math.log2(max(scales(s)))))
    if distortion(best) > _NOTICED:
        message = f"to repeat on a square, the pattern's proportions change by {distortion(best):.0%}"
        warnings.warn(message, stacklevel=3)
    return best


def _sizes(shader: Shader, values: Mapping[str, Any]) -> list[str]:
    """The parameters that may be a count or a scale."""
    return [
        name
        for name, p in shader.params.items()
        if p.log and p.kind == "float" and not p.shape and values[name] > 0
    ]


def _probe(shader: Shader, values: Mapping[str, Any], side: int) -> Tensor:
    """A few scattered pixels of a square picture, ``(B, N)``."""
    along = torch.linspace(0.07, 0.93, 6) * _SIDE
    engine = shader.engine
    return (
        engine.shade(engine.pack(values, "cpu"), along[None], along[:, None], (side, side))
        .nan_to_num()
        .flatten(1)
    )


def _zoom(shader: Shader, values: Mapping[str, Any]) -> str | None:
    """The parameter that, if it is doubled, shows twice as much of the same surface each way."""
    plain = _probe(shader, values, _SIDE)
    for name in _sizes(shader, values):
        wider = _probe(shader, {**values, name: 2 * values[name]}, 2 * _SIDE)
        if torch.allclose(wider, plain, atol=1e-3) and not wider.equal(_probe(shader, values, 2 * _SIDE)):
            return name
    return None


def _plateaus(shader: Shader, tile: Mapping[str, Any], name: str) -> list[float]:
    """The multiples of a parameter at which the tile changes, if it stays the same between them."""
    factors = torch.logspace(-2, 3, 2048, base=2)
    pictures = _probe(shader, {**tile, name: factors * tile[name]}, _SIDE)
    changes = (pictures[1:] != pictures[:-1]).any(1)
    return factors[1:][changes].tolist() if 1 < changes.sum() < len(factors) / 2 else []


def _middle(edges: list[float], scale: float) -> float:
    """What the shader rounds this multiple to."""
    above = min(max(bisect(edges, scale), 1), len(edges) - 1)
    return (edges[above - 1] + edges[above]) / 2


def _with(shader: Shader, values: Mapping[str, Any], counts: Mapping[Count, float]) -> dict[str, Any]:
    changed = dict(values)
    for (name, index), number in counts.items():
        flat = flatten(changed[name])
        flat[index] = number
        changed[name] = nest(flat, shader.params[name])
    return changed


def _across_the_width(shader: Shader, values: Mapping[str, Any], counts: Mapping[Count, float]) -> set[Count]:
    """The counts that must double to keep the pattern's size when the picture is made twice as wide."""

    def grain(doubled: set[Count], width: int) -> Tensor:
        """How much the picture changes over each distance, along each axis."""
        changed = _with(shader, values, {count: 2 * counts[count] for count in doubled})
        image = shader.render(changed, width=width, height=_SIDE, samples=2).nan_to_num().clamp(0, 1)
        sides = image, image.transpose(1, 2)
        return torch.stack(
            [(side[..., lag:] - side[..., :-lag]).abs().mean() for side in sides for lag in _LAGS]
        )

    square, across = grain(set(), _SIDE), set[Count]()
    least = (grain(across, 2 * _SIDE) - square).abs().sum()
    for count in counts:
        if (error := (grain(across | {count}, 2 * _SIDE) - square).abs().sum()) < least:
            across, least = across | {count}, error
    return across


def _step(shader: Shader, tile: Mapping[str, Any], count: Count) -> int:
    """What the count must be a multiple of: its hint, or twice that if the shader rounds it so itself."""
    step = shader.params[count[0]].repeats or 1
    low, odd, high = (shader.render(_with(shader, tile, {count: n * step}), width=32) for n in (4, 5, 6))
    return 2 * step if odd.equal(low) != odd.equal(high) else step


def _has_seam(shader: Shader, tile: Mapping[str, Any]) -> bool:
    """Whether the shader, carried on past the right or the top border, differs from its left or bottom."""
    values, along = shader.engine.pack(tile, "cpu"), torch.arange(4 * _SIDE) + 0.5
    size = 4 * _SIDE, 4 * _SIDE
    ends = torch.tensor([0.5, size[0] + 0.5])
    for x, y, axis in ((ends[None], along[:, None], -1), (along[None], ends[:, None], -2)):
        first, beyond = shader.engine.shade(values, x, y, size)[0].nan_to_num().clamp(0, 1).unbind(axis)
        if ((first - beyond).abs().amax(0) > _SEAM_STEP).float().mean() > _SEAM_SHARE:
            return True
    return False

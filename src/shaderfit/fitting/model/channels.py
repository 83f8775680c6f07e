"""The channels that a fit compares: colour, any alpha and any maps, of the target and of the shader."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import torch
from torch import Tensor

from ...core import relief
from ...kernels.values import Values
from ...shader.base import BaseShader
from ..target import Target


def planes(target: Target) -> list[Tensor]:
    """The target's channels, as pictures ``(C, H, W)`` whose values lie from 0 to 1.

    The first is ``target.image``: the colour, or without one the first map, in three channels.
    """
    maps = [0.5 + 0.5 * plane if name == "normal" else plane for name, plane in target.maps.items()]
    alpha = [] if target.alpha is None else [target.alpha]
    return [target.image, *alpha, *maps[not target.colored :]]


def is_plain(target: Target) -> bool:
    """Whether there is only a colour to match."""
    return target.alpha is None and not target.maps


def first_only(target: Target) -> Target:
    """The target with nothing to match but its ``image``. A matched alpha becomes a mask again."""
    if is_plain(target):
        return target
    weight, alpha = target.weight, target.alpha
    if alpha is not None and alpha.max() > 0:
        weight = alpha if weight is None else alpha * weight
    return replace(
        target, weight=weight, alpha=None, maps=dict(list(target.maps.items())[: not target.colored])
    )


def shade(shader: BaseShader, values: Values, target: Target, x: Tensor, y: Tensor) -> Tensor:
    """The channels of ``planes``, as ``(B, C, H, W)``, at values of ``gl_FragCoord``."""

    def at(output: str, right: int = 0, up: int = 0) -> Tensor:
        return shader.engine.shade(values, x + right, y + up, target.size, output=output)

    def slopes() -> tuple[Tensor, Tensor]:
        return at("height", 1, 0) - at("height", -1, 0), at("height", 0, 1) - at("height", 0, -1)

    return _assemble(target, at, lambda: _normals(shader, values, target, slopes(), target.size[1]))


def render(shader: BaseShader, values: Values, target: Target, samples: int) -> Tensor:
    """The same for a whole picture of the target's pixels, with the gradients of moving edges."""

    @cache
    def whole(output: str) -> Tensor:
        return shader.engine.render(values, target.width, target.height, samples, output=output)

    def slopes() -> tuple[Tensor, Tensor]:
        return relief.differences(relief.extended(whole("height"), 1))

    return _assemble(target, whole, lambda: _normals(shader, values, target, slopes(), target.height))


def _normals(
    shader: BaseShader, values: Values, target: Target, slopes: tuple[Tensor, Tensor], rows: int
) -> Tensor:
    """``slopes`` are the change in height over two pixels, to the right and upwards, of ``rows`` in all."""
    depth = shader.engine.depth(values, target.size).view(-1, 1, 1, 1)
    return 0.5 + 0.5 * relief.facing(*(0.5 * rows * depth * slope.nan_to_num() for slope in slopes))


def _assemble(target: Target, draw: Callable[[str], Tensor], normals: Callable[[], Tensor]) -> Tensor:
    parts = [draw("color")[:, : 3 + (target.alpha is not None)]] if target.colored else []
    parts += [normals() if name == "normal" else draw(name) for name in target.maps]
    if not target.colored:
        parts[0] = parts[0].expand(-1, 3, -1, -1)
    return parts[0] if len(parts) == 1 and target.colored else torch.cat(parts, 1)

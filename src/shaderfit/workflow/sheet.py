"""compare.png: the target, the fit and their difference, with a row for each map and a lit view.

A material that was fitted under a light is shown under that and another, and then as its maps.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional

from ..core import relief
from ..export.lit import Surface
from ..fitting.model.lighting import Light
from ..fitting.target import MAP_OUTPUTS, Target
from .pictures import normal_map
from .result import Result

# A larger target is reduced to this many pixels a side, or to half as many for several maps or in a hurry.
_SIDE = 1024
GUTTER = 8


def has_lit_view(result: Result) -> bool:
    """It takes another kernel, for which an interrupted or a hurried fit has no time."""
    at_leisure = result.stopped != "interrupt" and result.pictures.stride == 1
    return "height" in result.solution.shader.outputs and result.excerpt is not None and at_leisure


def comparison_sheet(result: Result, lit: bool) -> Tensor:
    """``lit`` adds the material under a light, if it has that view. Hidden pixels are grey."""
    problem, pictures = result.problem, result.pictures
    target = problem.target.reduced(_SIDE // 2 if problem.target.maps or pictures.stride > 1 else _SIDE)
    size = target.width, target.height
    lit = lit and has_lit_view(result)
    drawn = _outputs(result, size) if lit or target.maps else {}
    rows, light = [], result.solution.lighting
    if lit and light is not None and light.shades and not target.maps:
        return _grid(
            _as_photographed(
                target, pictures.like(target), Surface(depth=pictures.depth, **drawn), light, drawn
            )
        )
    if target.colored:
        rows.append(_panels(target, pictures.like(target)))
    for name in target.maps:
        plane, image = target.plane(name), drawn[MAP_OUTPUTS[name]]
        image = (
            normal_map(relief.extended(image, 1), pictures.depth * target.height)
            if name == "normal"
            else image
        )
        rows.append(_panels(plane, plane.shown(image)))
    if lit:
        rows[0].append(Surface(depth=pictures.depth, **drawn).plane())
    return _grid(rows)


def _as_photographed(
    target: Target, image: Tensor, surface: Surface, light: Light, drawn: dict[str, Tensor]
) -> list[list[Tensor]]:
    """The photograph, the fit under its light and under one from another side, and then the fit's maps."""
    turn = math.radians(light.azimuth + 120)
    relit = surface.plane((0.75 * math.cos(turn), 0.75 * math.sin(turn)))
    maps = [drawn["height"], 0.5 + 0.5 * surface.normals, drawn["roughness"], drawn["metalness"]]
    return [[*_panels(target, image)[:2], relit, drawn["color"][:3]], maps]


def _grid(rows: list[list[Tensor]]) -> Tensor:
    strips = [_joined([panel.cpu().expand(3, -1, -1) for panel in row], 2) for row in rows]
    width = strips[0].shape[2]
    return _joined([functional.pad(strip, (0, width - strip.shape[2]), value=1.0) for strip in strips], 1)


def _outputs(result: Result, size: tuple[int, int]) -> dict[str, Tensor]:
    solution, shader = result.solution, result.solution.shader
    values, resolution = solution.values(result.problem.space), result.problem.target.size
    # A composed material filters itself, and is the same picture at any size.
    resolution = resolution if solution.material is None else size
    with torch.no_grad():
        image = shader.engine.rescaled(
            values, resolution, size, min(solution.samples, 2), "auto", shader.outputs
        )
    return shader.engine.split(image[0], shader.outputs)


def _panels(target: Target, image: Tensor) -> list[Tensor]:
    wanted, found = target.image, image[:3]
    if target.alpha is not None:
        wanted, found = _over_squares(wanted, target.alpha), _over_squares(found, image[3:])
    shown = target.weights
    return [0.5 + (wanted - 0.5) * shown, found, (found - wanted).abs() * shown]


def _over_squares(color: Tensor, alpha: Tensor) -> Tensor:
    """Over a chequerboard, as editors show transparency."""
    rows, columns = (torch.arange(length).to(color) // 8 for length in color.shape[1:])
    return color * alpha + (0.6 + 0.2 * ((rows[:, None] + columns) % 2)) * (1 - alpha)


def _joined(parts: list[Tensor], axis: int) -> Tensor:
    shape = [GUTTER if index == axis else length for index, length in enumerate(parts[0].shape)]
    return torch.cat([piece for part in parts for piece in (part.new_ones(shape), part)][1:], axis)

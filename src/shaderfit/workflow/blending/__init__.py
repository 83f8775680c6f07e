"""One material over another, as one ordinary shader."""

from collections.abc import Iterable, Sequence
from importlib.resources import files
from numbers import Real
from os import PathLike
from string import Template
from typing import Any

import torch
from torch import Tensor

from ...compiler.printer import scalar
from ...core.channels import CHANNELS, DEPTH, DEPTH_OUTPUT
from ...core.errors import ShaderfitError
from ...io.record import Record
from ...materials import library
from ...shader import Shader
from ...shader.base import BaseShader
from ...shader.loading import opened
from ..api import Fit
from .part import Part, part_of

Blendable = Fit | BaseShader | str | PathLike[str]

# What every blend is called.
BLEND = "blend"
# Which way each place follows the lower material's height.
_PLACES = {"hollows": 1, "peaks": -1, "patches": 0}
# What the height may count for beside the patches, where both have a deviation of 1. With more, moss would
# fill every joint alike. A height with few hollows gets less, until its share has this deviation over seeds.
_WEIGHTS, _SEED_SPREAD = (2.0, 1.5, 1.2, 1.0, 0.8, 0.6), 0.015
# A height that varies by less has no hollows.
_FLAT = 1e-4
# Whatever is wider, in heights of the picture, is a hill and makes no hollow. A picture has so few hills that
# the share of it in their valleys changes by up to 0.2 from seed to seed.
_WIDE = 0.11
# As blend.glsl has them: the sides of the pictures in which the level is measured, and the quantiles.
_SIDES, _SHARES = (1024, 256, 64, 16), torch.linspace(-4.5, 4.5, 13).sigmoid()
# Enough points and seeds to measure a share to about 0.005.
_POINTS, _SEEDS = 2048, 12


def blend(under: Blendable, over: Blendable, *, coverage: float = 0.3, where: str = "hollows") -> Shader:
    """Lay one material over another. The shader has both ones' controls, as ``under_NAME`` and ``over_NAME``.

    Args:
        under, over: Each a fit, its folder, a shader, a shader's file or a bundled name.
        coverage: The share of the surface that ``over`` takes, from 0 to 1. It stays a control.
        where: In the ``"hollows"`` of ``under``, on its ``"peaks"``, or in ``"patches"``, as on any flat one.
    """
    return blended(material_of(under, "under"), material_of(over, "over"), coverage, where)


def material_of(given: Blendable, role: str) -> tuple[Shader, Record]:
    """The shader, and its values with the files that they came from."""
    shader, record = (given.shader, given.as_record()) if isinstance(given, Fit) else (given, None)
    if isinstance(shader, str | PathLike):
        shader, record = opened(shader)
    if isinstance(shader, Shader):
        return shader, record or Record({})
    if isinstance(shader, BaseShader):
        raise ShaderfitError(f"{shader.name} is written in torch; only a GLSL shader can be blended")
    raise ShaderfitError(f"{role} must be a fit, a shader or the path of one, not a {type(given).__name__}")


def blended(
    under: tuple[Shader, Record], over: tuple[Shader, Record], coverage: float = 0.3, where: str = "hollows"
) -> Shader:
    if isinstance(coverage, bool) or not isinstance(coverage, Real) or not 0 <= float(coverage) <= 1:
        raise ShaderfitError(f"coverage must be a number from 0 to 1, not {coverage!r}")
    if not isinstance(where, str) or where not in _PLACES:
        raise ShaderfitError(f"where must be 'hollows', 'peaks' or 'patches', not {where!r}")
    (shader, record), scale = under, under[0].params.get("scale")
    parts = lower, upper = part_of(shader, record.params, "under"), part_of(over[0], over[1].params, "over")
    fitted = record.params.get("scale", scale.default) if scale and scale.kind == "float" else None
    # Engines take a height that reads both derivatives to be filtered, so those must come from a material.
    filters = lower.filters or upper.filters
    fields = {
        "coverage": scalar(coverage, "float"),
        "grid": library.text(["grid"]),
        # A blend of a blend has more controls, and so other patches.
        "salt": 1000 + 5 * len(shader.params),
        "zoom": f"under_scale / {scalar(fitted, 'float')}" if isinstance(fitted, Real) and fitted else "1.0",
        "dx": "dFdx(uv)" if filters else "vec2(fwidth(uv.x), 0.0)",
        "dy": "dFdy(uv)" if filters else "vec2(0.0, fwidth(uv.y))",
    }
    # A material's depth changes with its scale, but the numbers in its height stay.
    rise = "under_rise / under_depth"
    probe = _source([lower], {"fragColor": f"vec4({rise}, patches(zoom), 0.0, 0.0)"}, fields)
    samplers = (name for name in record.params if shader.params[name].kind == "sampler")
    images = {f"under_{name}": record.params[name] for name in samplers}
    rises, patches = _sampled(Shader(probe), images).unbind(1)
    weight = _weight(_PLACES[where], rises[1, 0], patches[1, 0])
    level = f"{weight} * {rise} + " * bool(weight) + "patches(zoom)"
    results = {"float share": f"covered({level}, zoom)", "fragColor": "mix(under, over, share)"}
    for name, channel in CHANNELS.items():
        if name in lower.maps | upper.maps:
            results[name] = "mix({}, {}, share)".format(
                *(part.maps.get(name, channel.default) for part in parts)
            )
    if "height" in results:
        results[DEPTH_OUTPUT] = "max(under_depth, over_depth)"
        del results["height"]
        # Hills that gave way at the mask's edge would leave a cliff there.
        mixed = "mix(under_hills, over_hills, coverage) + mix(under_rise, over_rise, share)"
        results["height"] = f"0.5 + ({mixed}) / height_depth"
    return Shader(_source(parts, results, fields | _measured(weight * rises + patches)), name=BLEND)


def _weight(sign: int, rises: Tensor, patches: Tensor) -> float:
    """That of the height beside the patches: the most that leaves each seed, or row, the same share."""
    if not sign or (deviation := float(rises.std())) < _FLAT:
        return 0.0
    for weight in _WEIGHTS:
        levels = sign * weight / deviation * rises + patches
        if (levels < levels.median()).float().mean(1).std() < _SEED_SPREAD:
            break
    return float(f"{sign * weight / deviation:.4g}")


def _shaded(part: Part) -> list[str]:
    """The lines that run a material, and split its height into wide hills and what rises from them."""
    name, hills = part.prefix, [f"float {part.prefix}_hills = 0.0;"]
    depth = part.maps.get(DEPTH_OUTPUT, DEPTH) if "height" in part.maps else 0.0
    height = f"({part.maps['height']} - 0.5) * {depth}" if "height" in part.maps else "0.0"
    if part.filters:
        hills = [
            "// Hills are the height that a very wide pixel sees.",
            f"{name}_dx = vec2({_WIDE} / (zoom * extent().x), 0.0);",
            f"{name}_dy = vec2(0.0, {_WIDE} / (zoom * extent().y));",
            f"{name}_shade();",
            f"float {name}_hills = {height};",
            *(f"{name}_d{axis} = dFd{axis}(uv);" for axis in "xy"),
        ]
    return [
        *hills,
        f"vec4 {name} = {name}_shade();",
        f"float {name}_rise = {height} - {name}_hills;",
        f"float {name}_depth = max(abs({depth}), 1e-9);",
    ]


def _source(parts: Sequence[Part], results: dict[str, str], fields: dict[str, Any]) -> str:
    template = Template(files(__package__).joinpath("blend.glsl").read_text("utf-8"))
    unmeasured = {"quantiles": ", ".join(["vec4(0.0)"] * len(_SHARES)), "correlation": "vec4(0.0)"}
    steps = [*map(_shaded, parts), [f"{name} = {value};" for name, value in results.items()]]
    return template.substitute(
        unmeasured | fields,
        outputs="".join(f"out float {name};\n" for name in (*CHANNELS, DEPTH_OUTPUT) if name in results),
        controls="\n\n".join(part.controls for part in parts),
        code="\n".join(part.code for part in parts),
        main="\n\n    ".join("\n    ".join(lines) for lines in steps),
    )


@torch.no_grad()
def _sampled(probe: Shader, images: dict[str, Any]) -> Tensor:
    """Red and green for each of ``_SIDES``, at points and a pixel from them: ``(4, 2, 2, seeds, N)``."""
    values = probe.engine.pack({"seed": torch.arange(_SEEDS), **images}, "cpu")
    x, y = torch.quasirandom.SobolEngine(2, scramble=True, seed=0).draw(_POINTS).T.float()
    step = torch.tensor([0.0, 0.5**0.5])[:, None]
    drawn = [
        probe.engine.shade(values, x * side + step, y * side + step, (side, side), "torch") for side in _SIDES
    ]
    return torch.stack(drawn)[:, :, :2].movedim(1, 3).nan_to_num(0, 0, 0)


def _measured(levels: Tensor) -> dict[str, str]:
    """The constants of blend.glsl, from levels ``(4, 2, seeds, N)``."""

    def vector(numbers: Iterable[Tensor]) -> str:
        return f"vec4({', '.join(scalar(float(f'{number:.5g}'), 'float') for number in numbers)})"

    # A pixel's centre is half as far from the rest of the pixel as from the next one's centre.
    correlations = (torch.corrcoef(pair)[0, 1].nan_to_num().clamp(min=0).sqrt() for pair in levels.flatten(2))
    quantiles = map(vector, levels[:, 0].flatten(1).quantile(_SHARES, dim=1))
    return {"quantiles": ",\n    ".join(quantiles), "correlation": vector(correlations)}

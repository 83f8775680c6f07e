"""Says why a picture is flat or has NaN pixels, where the cause is a value that nobody gave."""

import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..ir.schedule import Schedule
from ..shader import Shader
from ..shader.base import BaseShader

_SIZE = 61, 47
# Stand-ins for an unset uniform: one like a weight or a colour, and one like a count or a size in pixels.
_TRIED = 0.7, 37.0
# With more unset uniforms than this, they are named without trying each.
_MOST_TRIED = 16


def blank_warnings(
    shader: BaseShader, params: Mapping[str, Any], image: Tensor | None = None, backend: str = "auto"
) -> list[str]:
    """NaN pixels, samplers with no image, and unset uniforms that leave the picture flat or NaN.

    ``params`` are the values that were given, and ``image`` is their render if there is one already.
    """

    @torch.no_grad()
    def draw(changes: Mapping[str, Any]) -> Tensor:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "no image was given")
            return shader.render({**params, **changes}, *_SIZE, backend=backend)[..., :3, :, :]

    image = draw({}) if image is None else image[..., :3, :, :]
    missing = [name for name in read_by(shader, "color") if params.get(name) is None]
    notes = [
        f"no image was given for the sampler '{name}', so it reads as {shader.params[name].blank}"
        for name in missing
        if shader.params[name].kind == "sampler"
    ]
    if lost := float(image.isnan().any(-3).float().mean()):
        share = f"{lost:.0%}" if lost >= 0.01 else "under 1%"
        notes.append(
            f"{share} of the pixels are NaN, which is shown as black here and may not be on another driver; "
            "look for pow, sqrt or log of a negative number, or 0 / 0"
        )
    if image.isfinite().all() and not _is_flat(image.clamp(0, 1)):
        return notes
    unset = [name for name in missing if name in _without_default(shader)]
    if not unset:
        return notes
    broken = _broken(draw({}))

    def is_mended(names: list[str], number: float) -> bool:
        picture = draw({name: _filled(shader, name, number) for name in names})
        return not _is_flat(picture) and (not broken or _broken(picture) < broken / 2)

    number = next((number for number in _TRIED if is_mended(unset, number)), None)
    if number is not None:
        tried = unset if 1 < len(unset) <= _MOST_TRIED else []
        needed = [name for name in tried if not is_mended([n for n in unset if n != name], number)] or unset
        state = "NaN or infinite" if broken else "flat"
        names = ", ".join(f"'{name}'" for name in needed)
        notes.append(
            f"the picture is {state} because no value was given for {names}, and an unset uniform is 0"
        )
    return notes


def _broken(image: Tensor) -> float:
    return float((~image.isfinite()).any(-3).float().mean())


def _is_flat(image: Tensor) -> bool:
    image = image.nan_to_num()
    return bool((image == image[..., :1, :1]).all())


def _filled(shader: BaseShader, name: str, number: float) -> Tensor:
    param = shader.params[name]
    return torch.full(param.shape, number if param.kind == "float" else 1 if param.kind == "bool" else 3)


def read_by(shader: BaseShader, output: str) -> list[str]:
    """The parameters on which an output depends. In a shader that is written in torch, any may count."""
    if not isinstance(shader, Shader):
        return list(shader.params)
    groups = {group.partition(" ")[2] for group in Schedule(shader.engine.compiled.outputs[output]).groups()}
    return [name for name in shader.params if name in groups]


def _without_default(shader: BaseShader) -> set[str]:
    declared = shader.engine.compiled.program.uniforms if isinstance(shader, Shader) else []
    members = [member for uniform in declared for member in uniform.members or [uniform]]
    unset = [member for member in members if member.default is None]
    return {name for member in unset for name, param in member.params.items() if param.kind != "sampler"}

"""Antialiasing for files with straight alpha, where a transparent sample must not tint its pixel."""

from collections.abc import Iterable

import torch
from torch import Tensor

from ..edges.field import Field
from ..kernels.values import Device
from ..shader import Shader
from ..shader.base import BaseShader
from ..shader.engine import Params

_BAND_SAMPLES = 1 << 22


def is_translucent(image: Tensor) -> bool:
    """Whether an RGBA picture needs its alpha in 8 bits."""
    return bool((image[3] < 254.5 / 255).any())


def average(samples: Iterable[Tensor]) -> Tensor:
    """The mean of pictures ``(C, H, W)`` that begin with RGBA, with each colour weighted by its alpha."""
    plain = weighted = torch.zeros(())
    count = 0
    for sample in samples:
        alpha = sample[3:4].nan_to_num().clamp(0, 1)
        plain, count = plain + sample, count + 1
        weighted = weighted + torch.cat([sample[:3].nan_to_num() * alpha, alpha])
    plain = plain / count
    return torch.cat([torch.where(weighted[3:] > 0, weighted[:3] / weighted[3:], plain[:3]), plain[3:]])


def shade(field: Field, x: Tensor, y: Tensor) -> Tensor:
    """As ``field.shade`` for one set of values, but by `average`."""
    return average(field.shade(*pair)[0] for pair in zip(x.split(1, 1), y.split(1, 1), strict=True))[None]


def render(
    shader: BaseShader, params: Params, width: int, height: int, samples: int, device: Device = None
) -> Tensor:
    """As ``shader.render``, but by `average`."""
    image, engine = shader.render(params, width, height, samples, device=device), shader.engine
    if samples == 1 or not is_translucent(image):
        return image
    field, view = engine.bind(engine.pack(params, device), width, height, samples, "color", "auto")
    return torch.cat([shade(field, *band.positions())[0] for band in view.bands(_BAND_SAMPLES)], 1)


def render_gl(shader: Shader, params: Params, width: int, height: int, samples: int) -> Tensor:
    """As ``shader.render_gl``, but by `average`."""
    from ..backends import opengl

    image, engine = shader.render_gl(params, width, height, samples), shader.engine
    if samples == 1 or not is_translucent(image):
        return image
    (values,) = engine.for_opengl(engine.pack(params, "cpu"))
    offsets = opengl.grid(samples)
    return average(
        torch.tensor(opengl.render_at(engine.compiled, values, width, height, [at])) for at in offsets
    )

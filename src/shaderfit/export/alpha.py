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
    """The mean of pictures ``(C, H, W)`` that begin with RGBA, with all else weighted by the alpha."""
    plain = weighted = torch.zeros(())
    count = 0
    for sample in samples:
        alpha = sample[3:4].nan_to_num().clamp(0, 1)
        plain, count = plain + sample, count + 1
        weighted = weighted + torch.cat([sample.nan_to_num() * alpha, alpha])
    mean = torch.where(weighted[-1:] > 0, weighted[:-1] / weighted[-1:], plain / count)
    mean[3] = plain[3] / count
    return mean


def bled(image: Tensor, otherwise: Tensor) -> Tensor:
    """A clear pixel takes all but alpha from the nearest that shows, so that filtering leaves no fringe."""
    from scipy.ndimage import distance_transform_edt

    clear = (image[3] < 0.5 / 255).numpy()
    if clear.all():
        filled = otherwise[:, None, None].expand_as(image).clone()
    else:
        rows, columns = torch.from_numpy(
            distance_transform_edt(clear, return_distances=False, return_indices=True)
        )
        filled = image[:, rows, columns]
    filled[3] = image[3]
    return filled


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

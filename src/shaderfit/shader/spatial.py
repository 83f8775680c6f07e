"""Slopes over the picture: exact, and differentiable in turn, so a shading built on them can be trained."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ..core.channels import DEPTH
from ..core.errors import ShaderfitError
from ..core.relief import facing
from ..core.view import View
from ..kernels.values import Device, Values
from .base import BaseShader, Params, one_output
from .handwritten.shader import TorchShader

ScalarField = BaseShader | Callable[[Tensor], Tensor]

_BAND = 1 << 18


def spatial_gradient(
    field: ScalarField,
    at: Params | Tensor = None,
    *,
    width: int = 512,
    height: int | None = None,
    samples: int = 1,
    output: str | None = None,
    device: Device = None,
) -> Tensor:
    """The exact gradient of a height or distance field. It is differentiable in turn.

    ``spatial_gradient(shader, params)`` gives (..., 2, height, width): the slopes along u and along v, which
    points up, of the shader's ``output``. That is by default its height if it has one, and else the mean of
    R, G and B. A hard step has no slope on either side, and adds none.

    ``spatial_gradient(function, points)`` gives (..., D) for a function that takes each of the (..., D)
    points, by itself, to a number. Without ``points``, the function is one of uv, and the result is as for a
    shader.
    """
    if not isinstance(field, BaseShader):
        if not callable(field):
            raise ShaderfitError(
                f"a field is a shader or a function of position, not a {type(field).__name__}"
            )
        if at is not None:
            return _at_points(field, at)
        field = _as_shader(field)
    if isinstance(at, Tensor):
        raise ShaderfitError("a shader's gradient is taken at its pixels: pass params, not points")
    output = output or ("height" if "height" in field.outputs else "color")
    width, height, samples = field.engine.check_view(width, height, samples, one_output(output, "a slope"))
    values = field.engine.pack(at, device)
    view = View(width, height, samples, 0, height, values.floats.dtype, values.floats.device)
    bands = [_slopes(field, values, band, output) for band in view.bands(_BAND // max(values.count, 1))]
    return torch.cat(bands, 2).reshape(*values.batch, 2, height, width)


def _pull_back(function: Callable[[Tensor], Tensor], points: Tensor) -> Tensor:
    # Each value depends on its own point alone, so the gradient of their sum holds every gradient.
    # torch.func, unlike autograd.grad, works under no_grad and inside the caller's own transforms.
    gradient: Tensor = torch.func.grad(lambda points: function(points).sum())(points)
    return gradient


def _at_points(function: Callable[[Tensor], Tensor], points: object) -> Tensor:
    if not isinstance(points, Tensor) or not points.is_floating_point() or not points.dim():
        raise ShaderfitError("a function's gradient is taken at points, a float tensor of shape (..., D)")
    return _pull_back(_scalar(function), points)


def _scalar(function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    def checked(points: Tensor) -> Tensor:
        value = function(points)
        if not isinstance(value, Tensor) or value.shape not in (points.shape[:-1], (*points.shape[:-1], 1)):
            found = tuple(value.shape) if isinstance(value, Tensor) else type(value).__name__
            raise ShaderfitError(
                f"a field gives one number for each of the {tuple(points.shape)} points, not {found}"
            )
        return value.reshape(*points.shape[:-1], 1)

    return checked


def _as_shader(function: Callable[[Tensor], Tensor]) -> BaseShader:
    weight = next(function.parameters(), None) if isinstance(function, torch.nn.Module) else None
    checked = _scalar(function)
    return TorchShader(lambda uv: checked(uv if weight is None else uv.to(weight)), name="the field")


def _slopes(shader: BaseShader, values: Values, view: View, output: str) -> Tensor:
    def level(points: Tensor) -> Tensor:
        field = shader.engine.field(values, (view.width, view.height), 1.0, output, "torch")
        return field.shade(points[:, 0], points[:, 1])[:, :3].mean(1)

    points = torch.stack(torch.broadcast_tensors(*view.positions()), 1)
    # Shading takes the mean of a pixel's samples, so their gradients add up to the mean slope.
    along_x, along_y = _pull_back(level, points.expand(values.count, -1, -1, -1, -1)).sum(2).unbind(1)
    return torch.stack([along_x * view.width, along_y * view.height], 1)


def normal_map(
    field: ScalarField | Tensor,
    params: Params = None,
    *,
    depth: float | Tensor | None = None,
    convention: str = "opengl",
    width: int = 512,
    height: int | None = None,
    samples: int = 1,
    output: str | None = None,
    device: Device = None,
) -> Tensor:
    """The unit normals of a height field, as an image (..., 3, H, W) that holds ``0.5 + 0.5 * normal``.

    Args:
        field: A shader or a function of uv, whose slopes ``spatial_gradient`` takes, with the other options.
            Or heights as an image (..., 1, H, W) or (H, W), whose slopes are differences; that shows hard
            steps too.
        depth: How high a height of 1 stands, as a fraction of the picture's height. By default it is the
            shader's ``height_depth``, or else 0.02.
        convention: Green points up in "opengl", and down in "directx".
    """
    if convention not in ("opengl", "directx"):
        raise ShaderfitError(f"convention must be 'opengl' or 'directx', not {convention!r}")
    if not isinstance(depth, Tensor | None) and not (isinstance(depth, int | float) and math.isfinite(depth)):
        raise ShaderfitError(f"depth must be a finite number, not {depth!r}")
    if isinstance(field, Tensor):
        slopes = _differences(field)
    else:
        slopes = spatial_gradient(
            field, params, width=width, height=height, samples=samples, output=output, device=device
        )
    if depth is None and isinstance(field, BaseShader):
        values = field.engine.pack(params, device)
        depth = field.engine.depth(values, (slopes.shape[-1], slopes.shape[-2])).reshape(*values.batch, 1, 1)
    depth = DEPTH if depth is None else depth
    along_u, along_v = slopes.unbind(-3)
    right = depth * along_u * (slopes.shape[-2] / slopes.shape[-1])
    up = depth * along_v * (1 if convention == "opengl" else -1)
    return 0.5 + 0.5 * facing(right.unsqueeze(-3), up.unsqueeze(-3))


def _differences(image: Tensor) -> Tensor:
    """The slopes along u and v of an image of heights: central differences, one-sided at the border."""
    if image.dim() < 2 or (image.dim() > 2 and image.shape[-3] != 1) or not image.is_floating_point():
        raise ShaderfitError(f"heights are a float tensor (..., 1, H, W) or (H, W), not {tuple(image.shape)}")
    heights = image[None] if image.dim() == 2 else image
    along_u, downwards = (
        torch.gradient(heights, dim=dim)[0] * heights.shape[dim] if heights.shape[dim] > 1 else heights * 0
        for dim in (-1, -2)
    )
    return torch.cat([along_u, -downwards], -3)

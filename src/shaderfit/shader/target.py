"""A target and its mask as the colours and weights that ``mse`` compares."""

from typing import Any

import torch
from torch import Tensor

from ..core.errors import ShaderfitError
from ..core.host import peek
from ..io.images import as_image
from ..kernels.values import is_finite


def read_target(target: Any, mask: Any) -> tuple[Tensor, Tensor | None]:
    """The colours (..., 3, H, W), and the weights (..., 1, H, W) if there are any."""
    weight = None
    if isinstance(target, Tensor) and target.dim() >= 3 and target.shape[-3] == 3 and _is_plain(target):
        color = target
    else:
        rgba = as_image(target)
        color, weight = rgba[..., :3, :, :], rgba[..., 3:, :, :]
    if mask is None:
        return color, weight
    shown = as_image(mask, "mask")
    if shown.shape[-2:] != color.shape[-2:]:
        sizes = [f"{image.shape[-1]} × {image.shape[-2]}" for image in (shown, color)]
        raise ShaderfitError(f"the mask is {sizes[0]}, but the target is {sizes[1]}")
    shown = (shown[..., :3, :, :].mean(-3, keepdim=True) * shown[..., 3:, :, :]).to(color.device)
    known = peek(shown)
    if known is not None and not (known >= 0).all():
        raise ShaderfitError("the mask must hold finite weights that are not negative")
    try:
        weight = shown if weight is None else weight * shown
    except RuntimeError:
        batches = [tuple(image.shape[:-3]) for image in (shown, color)]
        raise ShaderfitError(
            f"the mask has batch shape {batches[0]}, but the target has {batches[1]}"
        ) from None
    return color, weight


def _is_plain(tensor: Tensor) -> bool:
    """Whether it can be used as it is, which saves a copy."""
    return tensor.dtype in (torch.float32, torch.float64) and tensor.shape[-1] * tensor.shape[-2] > 0


def explain_nan(color: Tensor, weight: Tensor | None) -> None:
    """Raise if it is the fault of the target or the mask that the error is not finite."""
    if not is_finite(color) or (weight is not None and not is_finite(weight)):
        raise ShaderfitError("the target or its mask holds NaN or infinite values")
    totals = None if weight is None else peek(weight.sum((1, 2, 3)))
    if totals is not None and not totals.all():
        raise ShaderfitError("the mask, or the target's alpha, hides every pixel")

"""Small filters on pictures ``(..., C, H, W)``, for every analysis of a photograph."""

import math
from collections.abc import Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .solvers.domain import Array

# The weights of R, G and B in the luma that JPEG keeps whole.
LUMA = (0.299, 0.587, 0.114)


def lightness(image: Tensor) -> Tensor:
    """The mean of R, G and B, ``(..., 1, H, W)``."""
    return (image[..., 0:1, :, :] + image[..., 1:2, :, :] + image[..., 2:3, :, :]) * (1 / 3)


def luma(image: Tensor) -> Tensor:
    """Lightness as the eye weighs R, G and B, ``(..., 1, H, W)``."""
    red, green, blue = image.split(1, -3)
    return torch.mul(red, LUMA[0]).add_(green, alpha=LUMA[1]).add_(blue, alpha=LUMA[2])


def slopes(image: Tensor) -> tuple[Tensor, Tensor]:
    """Central differences to the right and upwards, which are zero on the border."""
    across, up = torch.zeros_like(image), torch.zeros_like(image)
    torch.sub(image[..., 2:], image[..., :-2], out=across[..., 1:-1])
    torch.sub(image[..., :-2, :], image[..., 2:, :], out=up[..., 1:-1, :])
    return across, up


def blur(image: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur that keeps the mean up to the border."""
    rows, columns = (gaussian(length, sigma, image.device) for length in image.shape[-2:])
    return rows @ image @ columns.T


@lru_cache(maxsize=32)
def gaussian(length: int, sigma: float, device: torch.device) -> Tensor:
    """The matrix that blurs a line of this length."""
    line = torch.arange(length, device=device, dtype=torch.float32)
    distance = (line[:, None] - line) / sigma
    # Denormal weights would slow the products tenfold.
    weights = torch.exp(-0.5 * distance.square().clamp(max=25)) * (distance.abs() < 4)
    return weights / weights.sum(1, keepdim=True)


def halve(planes: Tensor) -> Tensor:
    """The means of 2 × 2 pixels, less an odd row or column. With its gradient, it is quicker than pooling."""
    rows, columns = (length // 2 for length in planes.shape[-2:])
    top, bottom = planes[..., : 2 * rows, : 2 * columns].unflatten(-2, (rows, 2)).unbind(-2)
    left, right = (top + bottom).unflatten(-1, (columns, 2)).unbind(-1)
    return torch.add(left, right).div_(4)


def smooth_halve(image: Tensor) -> Tensor:
    """Halve the size under a 1-3-3-1 filter, so that the result hardly depends on where a line falls."""
    if min(image.shape[-2:]) < 8:
        return image
    height, width = (length // 2 * 2 - 2 for length in image.shape[-2:])
    a, b, c, d = (image[..., i : height + i : 2, :] for i in range(4))
    rows = (a + d).add_(b + c, alpha=3)
    a, b, c, d = (rows[..., i : width + i : 2] for i in range(4))
    return (a + d).add_(b + c, alpha=3).mul_(1 / 64)


@lru_cache(maxsize=32)
def slow_waves(length: int, device: torch.device) -> Tensor:
    """The first few cosines over a line, as orthonormal rows."""
    line = (torch.arange(length, device=device) + 0.5) / length
    return unit(torch.cos(torch.pi * torch.arange(min(4, length), device=device)[:, None] * line))


def erode(weight: Tensor, pixels: int = 1) -> Tensor:
    """Shrink what a mask shows, so that the mask's own outline is not taken for an edge."""
    for axis, sides in ((-1, (pixels, pixels)), (-2, (0, 0, pixels, pixels))):
        padded, length = functional.pad(weight, sides, value=math.inf), weight.shape[axis]
        weight = reduce(torch.minimum, (padded.narrow(axis, at, length) for at in range(2 * pixels + 1)))
    return weight


def taper(shape: Sequence[int], share: float = 0.5) -> Array:
    """A window that rises as a sine over this share of each side. At 0.5, its square is Hann's window."""
    lines = ((np.arange(length) + 0.5) / length for length in shape)
    down, across = (np.sin(np.pi / 2 * (np.minimum(line, 1 - line) / share).clip(max=1)) for line in lines)
    return np.asarray(np.outer(down, across))


def window(weight: Tensor, share: float = 0.5) -> Tensor:
    """Fade weights ``(1, H, W)`` out towards holes, and by a ``taper`` towards the border."""
    inner = erode(weight)
    if not inner.max() > 0:
        inner = weight
    soft = inner * blur(inner, 2.0) if inner.min() < inner.max() else inner
    return soft * soft.new_tensor(taper(weight.shape[-2:], share))


def frequencies(width: int, height: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """The x and y of each bin of ``rfft2``, in cycles to the side of a square of the same area."""
    side = (width * height) ** 0.5
    x = torch.fft.rfftfreq(width, device=device) * side
    y = -torch.fft.fftfreq(height, device=device) * side
    return x.expand(height, -1), y[:, None].expand(-1, len(x))


def transform(image: Tensor, weights: Tensor) -> Tensor:
    """The Fourier transform of each channel under a window, about its weighted mean."""
    weighted = image * weights
    weighted.addcmul_(weighted.sum((-2, -1), keepdim=True) / weights.sum(), weights, value=-1)
    spectrum: Tensor = torch.fft.rfft2(weighted)
    return spectrum


def squared(spectrum: Tensor) -> Tensor:
    real, imaginary = spectrum.real, spectrum.imag
    return (real * real).addcmul_(imaginary, imaginary)


def vertex(before: Any, peak: Any, after: Any) -> Any:
    """How far beyond the middle of three samples the parabola through them has its top."""
    return 0.5 * (before - after) / (np.minimum(before - 2 * peak + after, 0) - 1e-12)


def power(image: Tensor, weights: Tensor) -> Tensor:
    return squared(transform(image, weights))


def tents(position: Tensor, count: int, cyclic: bool = False) -> Tensor:
    """A matrix ``(N, count)`` that shares each of N positions between the two nearest whole numbers."""
    distance = (position[:, None] - torch.arange(count, device=position.device)).abs()
    if cyclic:
        distance = torch.minimum(distance % count, count - distance % count)
    return (1 - distance).clamp(min=0)


def principal_axes(covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Eigenvalues, rising, and eigenvectors. Some devices have no kernel for them, so the CPU works."""
    values, vectors = torch.linalg.eigh(covariance.cpu())
    return values.to(covariance.device), vectors.to(covariance.device)


def unit(vectors: Tensor, floor: float | Tensor = 1e-12) -> Tensor:
    """Scale the last dimension to length 1; what is much shorter than ``floor`` stays short."""
    return vectors * (vectors.square().sum(-1, keepdim=True) + floor * floor).rsqrt()

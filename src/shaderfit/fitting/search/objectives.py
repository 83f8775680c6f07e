"""The errors that the search descends, for whole batches of candidates at once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..filters import LUMA
from ..model.sampling import BLOCK, Sampling
from ..model.space import Array, Space

# Samples in one call of the shader: on a CPU, few enough for its results to stay in the cache.
_BATCH = 1 << 18
_GPU_BATCH = 1 << 23
# The ridge of the map between colours: a share of the picture's variance, and a little over its rounding.
_RIDGE, _LEAST_RIDGE = 1e-3, 2e-6
# Moments in float32 cannot tell apart errors below this share of the variance.
_RESOLUTION = 1e-4
# JPEG keeps chroma coarsely, so a difference in it counts this much. Any less, and a wrong hue would pass
# for compression. In the mean of a block it is far less damaged, and counts for more.
_CHROMA, _BLOCK_CHROMA = 0.4, 0.7


class SampledError(ABC):
    """A mean squared error over a sampling, as a ``LeastSquares``."""

    def __init__(self, space: Space, sampling: Sampling) -> None:
        self.space, self.sampling = space, sampling
        self._root = None if sampling.weight is None else sampling.weight.sqrt()

    def losses(self, x: Array) -> Array:
        """The error of each point of ``(B, dim)``; infinite where the shader never ends."""
        with np.errstate(all="ignore"):
            losses = np.concatenate([self._losses(cells[:, 0]) for cells in self._shade(x[:, None])])
        return np.where(np.isfinite(losses), losses, np.inf)

    def normal(self, stencil: Array, count: int) -> tuple[Array, Array]:
        parts = []
        for cells in self._shade(stencil):
            paired = cells.shape[1] - 1 - count
            cells[:, 1 : 1 + paired] -= cells[:, 1 + count :]
            cells[:, 1 + paired : 1 + count] -= cells[:, :1]
            with np.errstate(all="ignore"):
                parts.append(self._normal(cells[:, : 1 + count]))
        matrix, vector = (_finite(np.concatenate(part)) for part in zip(*parts, strict=True))
        return matrix, vector

    def _shade(self, stencil: Array) -> Iterator[Tensor]:
        """The weighted cells, ``(b, M, C, N)``, a few points at a time."""
        most = max(1, (_BATCH if self.space.device.type == "cpu" else _GPU_BATCH) // self.sampling.cost)
        for begin in range(0, len(stencil), step := max(1, most // stencil.shape[1])):
            points = stencil[begin : begin + step]
            flat = points.reshape(len(points) * points.shape[1], -1)
            cells = self.sampling.shade(self.space, flat)
            if self._root is not None:
                cells *= self._root
            yield cells.unflatten(0, points.shape[:2])

    @abstractmethod
    def _losses(self, cells: Tensor) -> Array: ...

    @abstractmethod
    def _normal(self, cells: Tensor) -> tuple[Array, Array]: ...


class PixelError(SampledError):
    """The plain error."""

    def __init__(self, space: Space, sampling: Sampling) -> None:
        super().__init__(space, sampling)
        image = sampling.image
        self._target = image if self._root is None else image * self._root

    def _losses(self, cells: Tensor) -> Array:
        norms = torch.linalg.vector_norm(cells.sub_(self._target).flatten(1), dim=1)
        losses: Array = _numpy(norms) ** 2 / self.sampling.image.numel()
        return losses

    def _normal(self, cells: Tensor) -> tuple[Array, Array]:
        cells[:, 0] -= self._target
        rows = cells.flatten(2)
        gram = _numpy(rows @ rows.mT) / self.sampling.image.numel()
        return gram[:, 1:, 1:], -gram[:, 1:, 0]


class LumaError(PixelError):
    """The error with little weight on chroma, where nearly all the damage of a JPEG lies.

    Under the plain error a blurred render beats the true one, and so does any number that softens it.
    """

    def __init__(self, space: Space, sampling: Sampling) -> None:
        super().__init__(space, sampling)
        self._luma = self._target.new_tensor([LUMA])
        self._target = self._split(self._target.clone())

    def _shade(self, stencil: Array) -> Iterator[Tensor]:
        return map(self._split, super()._shade(stencil))

    def _split(self, cells: Tensor) -> Tensor:
        """Residuals for cells ``(..., C, N)``, scaled so that a difference in grey counts in full."""
        colors = cells[..., :3, :]
        colors.lerp_(self._luma @ colors, 1 - _CHROMA)
        return cells


class BlockError(LumaError):
    """Luma pixel by pixel, and chroma as the mean of each block, which JPEG keeps. It needs ``blocks``."""

    def _split(self, cells: Tensor) -> Tensor:
        shape, colors = self.sampling.shape, cells[..., :3, :]
        down, across = (math.gcd(BLOCK, length) for length in shape)
        sums = colors.unflatten(-1, (-1, down, shape[1])).sum(-2).flatten(-2)
        sums = sums.unflatten(-1, (-1, across)) @ sums.new_ones(across)
        chroma = (sums - self._luma @ sums) * (_BLOCK_CHROMA / math.sqrt(down * across))
        parts = (math.sqrt(3) * self._luma) @ colors, chroma, cells[..., 3:, :]
        return torch.cat([part.flatten(-2) for part in parts], -1)


class ProjectedError(SampledError):
    """The error that is left after the best affine map from the picture's colours to the target's.

    It ranks geometry without knowing the colours (variable projection). With each colour parameter drawn
    in a channel of its own, one render holds the whole basis.

    Args:
        apart: The shader has no colours that could be swapped. So each channel may only be scaled, and a
            negative of the target, or its pattern in another channel, does not count as a match.
    """

    def __init__(self, space: Space, sampling: Sampling, apart: bool) -> None:
        super().__init__(space, sampling)
        self._apart = apart
        target = torch.cat(
            [sampling.image - sampling.average(sampling.image)[:, None], torch.ones_like(sampling.image[:1])]
        )
        self._known = (target if self._root is None else target * self._root).T.contiguous() / sampling.cells

    def _moments(self, rows: Tensor) -> tuple[Array, Array]:
        """The covariances of ``(b, K, N)`` with itself and with the target."""
        known = _numpy(rows @ self._known)
        mean, cross = known[..., -1:], known[..., :-1]
        own = _numpy(rows @ rows.mT) / self.sampling.cells - mean * mean.swapaxes(1, 2)
        if not self._apart:
            return own, cross
        channel = np.arange(rows.shape[1]) % cross.shape[2]
        same = channel[:, None] == channel
        return own * same, cross * same[:, : cross.shape[2]]

    def _losses(self, cells: Tensor) -> Array:
        own, cross = self._moments(cells)
        explained = (_regress(own, cross) * (abs(cross) if self._apart else cross)).sum((1, 2)) / cells.shape[
            1
        ]
        losses: Array = np.maximum(self.sampling.variance - explained, _RESOLUTION * self.sampling.variance)
        return losses

    def _normal(self, cells: Tensor) -> tuple[Array, Array]:
        batch, count, c = len(cells), cells.shape[1] - 1, cells.shape[2]
        own, cross = self._moments(cells.flatten(1, 2))
        colors = _regress(own[:, :c, :c], cross[:, :c])
        overlap = own[:, c:, :c]
        # Only the part of each difference that new colours could not imitate counts.
        novel = own[:, c:, c:] - overlap @ _regress(own[:, :c, :c], overlap.swapaxes(1, 2))
        novel = novel.reshape(batch, count, c, count, c)
        matrix = np.einsum("bicjd,bcd->bij", novel, colors @ colors.swapaxes(1, 2))
        unexplained = (cross[:, c:] - overlap @ colors).reshape(batch, count, c, c)
        # The ridge follows the picture's contrast, and so has a slope of its own.
        contrast = np.einsum("bicd,bcd->bi", overlap.reshape(batch, count, c, c), np.sign(own[:, :c, :c]))
        shrinkage = _RIDGE * contrast * (colors**2).sum((1, 2))[:, None]
        return matrix / c, (np.einsum("bick,bck->bi", unexplained, colors) - shrinkage) / c


def _regress(own: Array, cross: Array) -> Array:
    """Least squares, with a ridge that keeps faint differences between channels from being magnified."""
    own = _finite(own)
    ridge = _RIDGE * np.abs(own).sum((1, 2)) + _LEAST_RIDGE
    return np.linalg.solve(own + ridge[:, None, None] * np.eye(own.shape[-1]), cross)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)


def _numpy(values: Tensor) -> Array:
    return values.cpu().numpy().astype(float)

"""The two errors that the search descends, for whole batches of candidates at once."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from .lens import Lens
from .space import Array, Space

# Samples in one call of the shader: on a CPU, few enough for its results to stay in the cache.
_BATCH = 1 << 18
_GPU_BATCH = 1 << 23


class Objective(ABC):
    """A mean squared error over a lens, with what a Gauss-Newton step needs of it."""

    def __init__(self, space: Space, lens: Lens) -> None:
        self.space, self.lens = space, lens
        self._root = None if lens.weight is None else lens.weight.sqrt()

    def losses(self, x: Array) -> Array:
        """The error of each point of ``(B, dim)``; infinite where the shader draws NaN."""
        with np.errstate(all="ignore"):
            losses = np.concatenate([self._losses(cells[:, 0]) for cells in self._shade(x[:, None])])
        return np.where(np.isfinite(losses), losses, np.inf)

    def normal(self, stencil: Array, count: int) -> tuple[Array, Array]:
        """``JᵀJ`` and ``Jᵀr``, where r is the target less the picture and J is ``count`` finite differences.

        ``stencil`` is ``(B, M, dim)``: each point, then ``count`` steps forward from it, then steps backward
        for the first few of those. The rest are measured from the point itself.
        """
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
        """The weighted cells, ``(b, M, 3, N)``, a few points at a time."""
        most = max(1, (_BATCH if self.space.device.type == "cpu" else _GPU_BATCH) // self.lens.cost)
        for begin in range(0, len(stencil), step := max(1, most // stencil.shape[1])):
            points = stencil[begin : begin + step]
            flat = points.reshape(len(points) * points.shape[1], -1)
            cells = self._prepare(self.lens.shade(self.space, flat)[:, :3])
            if self._root is not None:
                cells *= self._root
            yield cells.unflatten(0, points.shape[:2])

    def _prepare(self, cells: Tensor) -> Tensor:
        return cells

    @abstractmethod
    def _losses(self, cells: Tensor) -> Array: ...

    @abstractmethod
    def _normal(self, cells: Tensor) -> tuple[Array, Array]: ...


class Pixels(Objective):
    """The plain error. Where an image file has clipped the target, a render beyond the limit is right too."""

    def __init__(self, space: Space, lens: Lens) -> None:
        super().__init__(space, lens)
        image = lens.image
        self._target = image if self._root is None else image * self._root
        self._limits = None
        if float(image.min()) >= 0 and float(image.max()) <= 1 and bool(((image == 0) | (image == 1)).any()):
            self._limits = image.where(image == 0, -torch.inf), image.where(image == 1, torch.inf)

    def residual(self, x: Array) -> Tensor:
        """The target less the picture at one point, weighted, as ``(3, N)``."""
        return self._target - next(self._shade(x[None, None]))[0, 0]

    def _prepare(self, cells: Tensor) -> Tensor:
        return cells if self._limits is None else cells.clamp_(*self._limits)

    def _losses(self, cells: Tensor) -> Array:
        norms = torch.linalg.vector_norm(cells.sub_(self._target).flatten(1), dim=1)
        losses: Array = _numpy(norms) ** 2 / self._target.numel()
        return losses

    def _normal(self, cells: Tensor) -> tuple[Array, Array]:
        cells[:, 0] -= self._target
        rows = cells.flatten(2)
        gram = _numpy(rows @ rows.mT) / self._target.numel()
        return gram[:, 1:, 1:], -gram[:, 1:, 0]


class Shapes(Objective):
    """The error that is left after the best affine map from the picture's colours to the target's.

    It ranks geometry without knowing the colours (variable projection). With each colour parameter drawn
    in a channel of its own, one render holds the whole basis.

    Args:
        signed: Refuse a negative of the target, because the shader has no colours that could be swapped.
    """

    def __init__(self, space: Space, lens: Lens, signed: bool) -> None:
        super().__init__(space, lens)
        self._signed = signed
        target = torch.cat([lens.image - lens.average(lens.image)[:, None], torch.ones_like(lens.image[:1])])
        self._known = (target if self._root is None else target * self._root).T.contiguous() / lens.cells

    def _moments(self, rows: Tensor) -> tuple[Array, Array]:
        """The covariances of ``(b, K, N)`` with itself and with the target."""
        known = _numpy(rows @ self._known)
        mean = known[..., 3:]
        return _numpy(rows @ rows.mT) / self.lens.cells - mean * mean.swapaxes(1, 2), known[..., :3]

    def _losses(self, cells: Tensor) -> Array:
        own, cross = self._moments(cells)
        explained = (_regress(own, cross) * cross).sum((1, 2)) / 3
        if self._signed:
            explained *= np.sign(np.trace(cross, axis1=1, axis2=2))
        losses: Array = np.maximum(self.lens.variance - explained, 1e-4 * self.lens.variance)
        return losses

    def _normal(self, cells: Tensor) -> tuple[Array, Array]:
        batch, count = len(cells), cells.shape[1] - 1
        own, cross = self._moments(cells.flatten(1, 2))
        colors = _regress(own[:, :3, :3], cross[:, :3])
        overlap = own[:, 3:, :3]
        # Only the part of each difference that new colours could not imitate counts.
        novel = own[:, 3:, 3:] - overlap @ _regress(own[:, :3, :3], overlap.swapaxes(1, 2))
        novel = novel.reshape(batch, count, 3, count, 3)
        matrix = np.einsum("bicjd,bcd->bij", novel, colors @ colors.swapaxes(1, 2))
        unexplained = (cross[:, 3:] - overlap @ colors).reshape(batch, count, 3, 3)
        return matrix / 3, np.einsum("bick,bck->bi", unexplained, colors) / 3


def _regress(own: Array, cross: Array) -> Array:
    """Least squares, with a ridge that keeps faint differences between channels from being magnified."""
    own = _finite(own)
    ridge = 1e-3 * np.abs(own).sum((1, 2)) + 2e-6
    return np.linalg.solve(own + ridge[:, None, None] * np.eye(3), cross)


def _finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, 0.0)


def _numpy(values: Tensor) -> Array:
    return values.cpu().numpy().astype(float)

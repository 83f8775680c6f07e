"""A trial for a large shader, in small windows of a picture that is large enough to show all its detail.

In a small picture, such a shader's grain is finer than the samples: its differences do not settle, and every
sample has a dozen edges beside it. Each window is an item of a batch, so one backward pass serves them all.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import torch
from torch import Tensor

from ..core.view import View
from ..kernels.picture import Style, draw
from ..kernels.values import Values
from ..shader.base import BaseShader
from ..shader.engine import Output
from .differences import smooth_images
from .trial import ENLARGED, TOLERANCE, Agreement, Trial, jittered

# There is one window in each cell of a grid this many cells across, and it is this many pixels wide.
_ACROSS, _SIDE = 7, 12


class Windows(Trial):
    """At a ``zoom`` of 1 they fill the picture. ``seed`` places them in their cells."""

    samples = 2, 4
    passes = 1, 12

    def __init__(
        self,
        shader: BaseShader,
        params: Mapping[str, Tensor],
        output: Output,
        backend: str,
        zoom: int,
        seed: int,
    ) -> None:
        super().__init__(shader, params, output, backend)
        self._zoom, self._size = zoom, (_ACROSS * _SIDE * zoom,) * 2
        cells = torch.cartesian_prod(*[torch.arange(_ACROSS)] * 2)
        within = torch.rand(cells.shape, generator=torch.Generator().manual_seed(seed)) * (1 - 1 / zoom)
        self._placement = torch.cat(
            [torch.eye(2).expand(len(cells), 2, 2), (cells + within)[..., None] / _ACROSS], 2
        )

    @cached_property
    def _weights(self) -> Tensor:
        taper = torch.sin(torch.pi * (torch.arange(_SIDE) + 0.5) / _SIDE)
        return (
            smooth_images(_ACROSS**2, self._centre.shape[1], (_SIDE, _SIDE), 2, seed=0)
            * taper
            * taper[:, None]
        )

    def _weigh(self, image: Tensor) -> Tensor:
        return (image.double() * self._weights).mean((1, 2, 3))

    def _values(self, changes: Mapping[str, Tensor]) -> Values:
        values = self._shader.engine.pack(self._params | dict(changes))
        return replace(values, placement=self._placement.to(values.floats))

    def _view(self, values: Values, samples: int) -> View:
        return View(_SIDE, _SIDE, samples, 0, _SIDE, values.floats.dtype, values.floats.device)

    @torch.no_grad()
    def _picture(self, changes: Mapping[str, Tensor], passes: int, seed: int) -> Tensor:
        """With no ``passes``, at the gradient's own samples."""
        values, view = self._values(changes), (_SIDE, _SIDE)
        points = jittered(view, passes, seed) if passes else self._view(values, self.samples[0]).positions()
        # As one row, which fills the kernel's vectors.
        x, y = (part.reshape(-1, 1, _SIDE**2) for part in torch.broadcast_tensors(*points))
        image = self._shader.engine.shade(values, x, y, self._size, self._backend, self._output)
        return image.view(*image.shape[:2], *view).nan_to_num(0.0, 0.0, 0.0).cpu()

    def _differentiate(self, edge_gradients: bool, samples: int) -> dict[str, Tensor]:
        engine, values = self._shader.engine, self._values({})
        values = replace(values, floats=values.floats.repeat(_ACROSS**2, 1).requires_grad_())
        field = engine.field(values, self._size, 1 / samples, self._output, self._backend)
        image = draw(field, self._view(values, samples), Style.of(values, 0.0, edge_gradients))
        means = self._weigh(torch.where(image.isfinite(), image, 0.0).cpu())
        (rows,) = torch.autograd.grad(means.sum(), values.floats, materialize_grads=True)
        return {name: rows[:, slot].cpu() for name, slot in engine.layout.slots.items()}

    def compare(self, name: str, edge_gradients: bool) -> Agreement:
        """Most parameters move nothing, and one difference at the gradient's own samples then settles it."""
        if self._zoom < ENLARGED and not self._moves(name):
            # Edges are crowded here, so a gradient takes too long to find for nothing.
            return Agreement("unclear", False)
        gradient, errors = self._gradient(name, edge_gradients, self.samples[0]), []
        for direction, step in self._moves(name):
            difference = self._difference(name, direction, 0.5 * step, 0, 0)
            errors.append(float((gradient @ direction.double() - difference).norm() / difference.norm()))
        if errors and all(error <= TOLERANCE for error in errors):
            return Agreement("agrees", True, max(errors))
        return super().compare(name, edge_gradients)

"""One comparison of a shader's gradients with its finite differences, at one set of parameters."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from ..shader.base import BaseShader
from ..shader.engine import Output
from .differences import best_step, jitter, smooth_images, weigh

_SIZE = (89, 83)
_PROBES = 8
TOLERANCE, _NOISY = 0.1, 0.15
# A large picture is this many times as wide and as high.
ENLARGED = 48

# "unclear": a small change does nothing, or noise hides the answer.
Verdict = Literal["agrees", "differs", "unclear", "nonfinite"]


class Agreement(NamedTuple):
    """``reached`` is whether the gradient is other than zero, and ``error`` is relative to the difference."""

    verdict: Verdict
    reached: bool
    error: float | None = None


def jittered(size: tuple[int, int], passes: int, seed: int) -> tuple[Tensor, Tensor]:
    """The x and y (passes, H, W) of a point in each pixel."""
    # Each row and each column has its own shift, or an upright edge's noise would add up.
    offsets, columns, rows = jitter(passes, seed)[:, :, None, None], *map(torch.arange, size)
    x = columns + (offsets[:, 0] + rows[:, None] * 0.7549) % 1
    return x, rows.flip(0)[:, None] + (offsets[:, 1] + columns * 0.5698) % 1


class Trial:
    """The gradients of all float and sampler parameters are found at once, and differences when asked for.

    Each is of several weighted means of the picture.
    """

    # Along each side of a pixel, for a gradient and for a closer one.
    samples = 3, 7
    # Jittered points in a pixel, for choosing a step and for a difference.
    passes = 12, 32

    def __init__(
        self, shader: BaseShader, params: Mapping[str, Tensor], output: Output, backend: str
    ) -> None:
        self._shader, self._params, self._output, self._backend = shader, dict(params), output, backend
        self._gradients: dict[tuple[bool, int], dict[str, Tensor]] = {}
        self._steps: dict[str, list[tuple[Tensor, float]]] = {}

    @cached_property
    def _centre(self) -> Tensor:
        return self._picture({}, self.passes[0], 0)

    @cached_property
    def _weights(self) -> Tensor:
        return smooth_images(_PROBES, len(self._centre), _SIZE, 6, seed=0)

    def _weigh(self, image: Tensor) -> Tensor:
        return weigh(image, self._weights)

    def _picture(self, changes: Mapping[str, Tensor], passes: int, seed: int) -> Tensor:
        return self._whole(changes, passes, seed)

    @torch.no_grad()
    def _whole(self, changes: Mapping[str, Tensor], passes: int, seed: int, enlarged: int = 1) -> Tensor:
        values, (x, y) = self._shader.engine.pack(self._params | dict(changes)), jittered(_SIZE, passes, seed)
        x, y, size = x * enlarged, y * enlarged, (_SIZE[0] * enlarged, _SIZE[1] * enlarged)
        image = self._shader.engine.shade(values, x, y, size, self._backend, self._output)[0]
        return image.nan_to_num(0.0, 0.0, 0.0).cpu()

    def changes_with(self, name: str, others: Iterable[Tensor], *, large: bool) -> bool:
        """Whether the picture, or a ``large`` one, is another with any of these values."""
        view = (1, 0, ENLARGED) if large else (self.passes[0], 0)
        centre = self._whole({}, *view)
        return any(not torch.equal(self._whole({name: value}, *view), centre) for value in others)

    def _differentiate(self, edge_gradients: bool, samples: int) -> dict[str, Tensor]:
        """By name, (means, size)."""
        leaves = {
            name: value.clone().requires_grad_()
            for name, value in self._params.items()
            if value.is_floating_point()
        }
        names = (self._output,) if isinstance(self._output, str) else self._output
        drawn = self._shader.render(
            self._params | leaves, *_SIZE, samples, 0.0, edge_gradients, output=names, backend=self._backend
        )
        image = torch.cat(list(drawn.values()))
        rows = [
            torch.autograd.grad(mean, list(leaves.values()), retain_graph=True, materialize_grads=True)
            for mean in self._weigh(torch.where(image.isfinite(), image, 0.0).cpu())
        ]
        return {name: torch.stack([row[i].flatten() for row in rows]) for i, name in enumerate(leaves)}

    def _gradient(self, name: str, edge_gradients: bool, samples: int) -> Tensor:
        if (edge_gradients, samples) not in self._gradients:
            self._gradients[edge_gradients, samples] = self._differentiate(edge_gradients, samples)
        return self._gradients[edge_gradients, samples][name].double()

    def _sides(self, name: str, move: Tensor, passes: int, seed: int) -> list[Tensor]:
        value = self._params[name]
        return [
            self._picture({name: value + sign * move.view(value.shape)}, passes, seed) for sign in (1, -1)
        ]

    def _moves(self, name: str) -> list[tuple[Tensor, float]]:
        """The directions in which the picture neither jumps nor stays, each with its step."""
        if name not in self._steps:
            value, param = self._params[name], self._shader.params[name]
            extent = 0.0 if param.low is None or param.high is None else param.high - param.low
            extent = extent or max(float(value.abs().max()), 0.1)

            def step(direction: Tensor) -> float | None:
                return best_step(
                    lambda h: self._sides(name, h * direction, self.passes[0], 0), self._centre, extent
                )

            # Each component of a short vector by itself, and all of anything else at once.
            directions = 0.5 + torch.rand(1, value.numel(), generator=torch.Generator().manual_seed(0))
            directions = torch.eye(value.numel()) if value.numel() <= 4 and not param.color else directions
            self._steps[name] = [(one, h) for one in directions.to(value) if (h := step(one))]
        return self._steps[name]

    def _difference(self, name: str, direction: Tensor, step: float, passes: int, seed: int) -> Tensor:
        above, below = self._sides(name, step * direction, passes, seed)
        return self._weigh(above - below) / (2 * step)

    def _settled(self, name: str) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Each direction in which two differences agree, their mean, and the distance between them."""
        for direction, step in self._moves(name):
            first, second = (
                self._difference(name, direction, h, self.passes[1], seed)
                for h, seed in ((step, 1), (0.6 * step, 2))
            )
            truth, own = (first + second) / 2, (first - second).norm()
            if own < _NOISY * truth.norm():
                yield direction, truth, own

    def compare(self, name: str, edge_gradients: bool) -> Agreement:
        gradient = self._gradient(name, edge_gradients, self.samples[0])
        if not gradient.isfinite().all():
            return Agreement("nonfinite", True)
        reached, errors, verdicts = bool(gradient.any()), [], set()
        for direction, truth, own in self._settled(name):
            slack, found, aliasing = TOLERANCE * truth.norm() + own, gradient @ direction.double(), 0.0
            if reached and edge_gradients and (found - truth).norm() > slack:
                # Detail as fine as the samples makes the gradient noisy; more of them show by how much.
                coarse, found = found, self._gradient(name, True, self.samples[1]) @ direction.double()
                aliasing = float((found - coarse).norm())
            error = (found - truth).norm()
            errors.append(float(error / truth.norm()))
            verdicts.add(
                "agrees" if error <= slack else "unclear" if error <= slack + aliasing else "differs"
            )
        order: tuple[Verdict, ...] = ("differs", "unclear", "agrees")
        return Agreement(
            next((one for one in order if one in verdicts), "unclear"), reached, max(errors, default=None)
        )

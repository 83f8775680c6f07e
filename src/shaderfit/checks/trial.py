"""One comparison of a shader's gradients with its finite differences, at one set of parameters."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from ..shader.base import BaseShader
from .differences import best_step, jitter, smooth_images, weigh

_SIZE = (89, 83)
_SAMPLES, _MORE_SAMPLES = 3, 7
_PROBES = 8
_PASSES, _ROUGH_PASSES = 32, 12
_TOLERANCE, _NOISY = 0.1, 0.15

# "unclear": a small change does nothing, or noise hides the answer.
Verdict = Literal["agrees", "differs", "unclear", "nonfinite"]


class Outcome(NamedTuple):
    """``reached`` is whether the gradient is other than zero, and ``error`` is relative to the difference."""

    verdict: Verdict
    reached: bool
    error: float | None = None


class Trial:
    """The gradients of all float and sampler parameters are found at once, and differences when asked for."""

    def __init__(self, shader: BaseShader, params: Mapping[str, Tensor], output: str, backend: str) -> None:
        self._shader, self._params, self._output, self._backend = shader, dict(params), output, backend
        self._centre = self._picture({}, _ROUGH_PASSES, 0)
        self._weights = smooth_images(_PROBES, len(self._centre), _SIZE, 6, seed=0)
        self._gradients: dict[tuple[bool, int], dict[str, Tensor]] = {}

    @torch.no_grad()
    def _picture(self, changes: Mapping[str, Tensor], passes: int, seed: int) -> Tensor:
        # Each row and each column has its own shift, or an upright edge's noise would add up.
        offsets, columns, rows = jitter(passes, seed)[:, :, None, None], *map(torch.arange, _SIZE)
        x = columns + (offsets[:, 0] + rows[:, None] * 0.7549) % 1
        y = rows.flip(0)[:, None] + (offsets[:, 1] + columns * 0.5698) % 1
        values = self._shader.engine.pack(self._params | dict(changes))
        image = self._shader.engine.shade(values, x, y, _SIZE, self._backend, self._output)[0]
        return image.nan_to_num(0.0, 0.0, 0.0).cpu()

    def changes_with(self, name: str, value: Tensor) -> bool:
        """Whether the picture is another with this value."""
        return not torch.equal(self._picture({name: value}, _ROUGH_PASSES, 0), self._centre)

    def _gradient(self, name: str, edge_gradients: bool, samples: int) -> Tensor:
        """(K, size): the gradient under each weight."""
        if (edge_gradients, samples) not in self._gradients:
            leaves = {
                key: value.clone().requires_grad_()
                for key, value in self._params.items()
                if value.is_floating_point()
            }
            image = self._shader.render(
                self._params | leaves,
                *_SIZE,
                samples,
                0.0,
                edge_gradients,
                self._output,
                backend=self._backend,
            )
            sums = weigh(torch.where(image.isfinite(), image, 0.0).cpu(), self._weights)
            rows = [
                torch.autograd.grad(one, list(leaves.values()), retain_graph=True, materialize_grads=True)
                for one in sums
            ]
            self._gradients[edge_gradients, samples] = {
                key: torch.stack([row[index].flatten() for row in rows]).double()
                for index, key in enumerate(leaves)
            }
        return self._gradients[edge_gradients, samples][name]

    def _directions(self, name: str) -> Tensor:
        """Each component of a short vector by itself, and all of anything else at once."""
        value, param = self._params[name], self._shader.params[name]
        if value.numel() <= 4 and not param.color:
            return torch.eye(value.numel(), dtype=value.dtype)
        return 0.5 + torch.rand(
            1, value.numel(), generator=torch.Generator().manual_seed(0), dtype=value.dtype
        )

    def _sides(self, name: str, move: Tensor, passes: int, seed: int) -> list[Tensor]:
        value = self._params[name]
        return [
            self._picture({name: value + sign * move.view(value.shape)}, passes, seed) for sign in (1, -1)
        ]

    def _differences(self, name: str, direction: Tensor) -> list[Tensor] | None:
        """Two estimates, with different steps and jitter; ``None`` if the picture jumps or stays."""
        param = self._shader.params[name]
        extent = 0.0 if param.low is None or param.high is None else param.high - param.low
        extent = extent or max(float(self._params[name].abs().max()), 0.1)
        step = best_step(lambda h: self._sides(name, h * direction, _ROUGH_PASSES, 0), self._centre, extent)
        if step is None:
            return None
        sides = [
            (self._sides(name, h * direction, _PASSES, seed), h) for h, seed in ((step, 1), (0.6 * step, 2))
        ]
        return [weigh(above - below, self._weights) / (2 * h) for (above, below), h in sides]

    def compare(self, name: str, edge_gradients: bool) -> Outcome:
        gradient = self._gradient(name, edge_gradients, _SAMPLES)
        if not gradient.isfinite().all():
            return Outcome("nonfinite", True)
        reached, errors, verdicts = bool(gradient.any()), [], set()
        for direction in self._directions(name):
            estimates = self._differences(name, direction)
            if estimates is None:
                continue
            truth, own = (estimates[0] + estimates[1]) / 2, (estimates[0] - estimates[1]).norm()
            if own >= _NOISY * truth.norm():
                continue
            slack, found, aliasing = _TOLERANCE * truth.norm() + own, gradient @ direction.double(), 0.0
            if reached and edge_gradients and (found - truth).norm() > slack:
                # Detail as fine as the samples makes the gradient noisy; more of them show by how much.
                coarse, found = found, self._gradient(name, True, _MORE_SAMPLES) @ direction.double()
                aliasing = float((found - coarse).norm())
            error = (found - truth).norm()
            errors.append(float(error / truth.norm()))
            verdicts.add(
                "agrees" if error <= slack else "unclear" if error <= slack + aliasing else "differs"
            )
        order: tuple[Verdict, ...] = ("differs", "unclear", "agrees")
        return Outcome(
            next((one for one in order if one in verdicts), "unclear"), reached, max(errors, default=None)
        )

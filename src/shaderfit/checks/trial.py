"""One comparison of a shader's gradients with its finite differences, at one set of parameters."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from ..base import BaseShader
from .differences import jitter, smooth_images, weigh

_SIZE = (89, 83)
_SAMPLES = 3
_PROBES = 8
_PASSES, _ROUGH_PASSES = 24, 8
_TOLERANCE = 0.1

# "still": a small change does nothing. "unclear": the finite difference does not settle.
Verdict = Literal["agrees", "differs", "still", "unclear", "nonfinite"]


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
        self._gradients: dict[bool, dict[str, Tensor]] = {}

    @torch.no_grad()
    def _picture(self, changes: Mapping[str, Tensor], passes: int, seed: int) -> Tensor:
        offsets = jitter(passes, seed)[:, :, None, None] + 0.5
        x = torch.arange(_SIZE[0]) + offsets[:, 0]
        y = torch.arange(_SIZE[1]).flip(0)[:, None] + offsets[:, 1]
        values = self._shader._pack(self._params | dict(changes))
        image = self._shader._shade(values, x, y, _SIZE, self._backend, self._output)[0]
        return image.nan_to_num(0.0, 0.0, 0.0).cpu()

    def changes_with(self, name: str, value: Tensor) -> bool:
        """Whether the picture is another with this value."""
        return not torch.equal(self._picture({name: value}, _ROUGH_PASSES, 0), self._centre)

    def _gradient(self, name: str, edge_gradients: bool) -> Tensor:
        """(K, size): the gradient under each weight."""
        if edge_gradients not in self._gradients:
            leaves = {
                key: value.clone().requires_grad_()
                for key, value in self._params.items()
                if value.is_floating_point()
            }
            image = self._shader.render(
                self._params | leaves,
                *_SIZE,
                _SAMPLES,
                0.0,
                edge_gradients,
                self._output,
                backend=self._backend,
            )
            # The empty sums put every leaf in the graph, even if the picture is not.
            tie = sum(leaf.flatten()[:0].sum() for leaf in leaves.values())
            sums = weigh(torch.where(image.isfinite(), image, 0.0).cpu(), self._weights) + tie
            rows = [torch.autograd.grad(one, list(leaves.values()), retain_graph=True) for one in sums]
            self._gradients[edge_gradients] = {
                key: torch.stack([row[index].flatten() for row in rows]).double()
                for index, key in enumerate(leaves)
            }
        return self._gradients[edge_gradients][name]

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
        """Two estimates, with different steps and jitter; ``None`` if the picture jumps at any step."""
        param = self._shader.params[name]
        size = max(float(self._params[name].abs().max()), 0.1)
        step = 0.01 * (size if param.low is None or param.high is None else param.high - param.low or size)
        for attempt in range(10):
            above, below = self._sides(name, step * direction, _ROUGH_PASSES, 0)
            change = (above - below).norm()
            if attempt and not change:
                break
            if (above + below - 2 * self._centre).norm() <= 0.6 * change:
                pairs = ((step, 1), (0.6 * step, 2))
                sides = [(self._sides(name, h * direction, _PASSES, seed), h) for h, seed in pairs]
                return [weigh(above - below, self._weights) / (2 * h) for (above, below), h in sides]
            step /= 2
        return None

    def compare(self, name: str, edge_gradients: bool) -> Outcome:
        gradient = self._gradient(name, edge_gradients)
        if not gradient.isfinite().all():
            return Outcome("nonfinite", True)
        reached, errors, verdicts = bool(gradient.any()), [], set()
        for direction in self._directions(name):
            estimates = self._differences(name, direction)
            if estimates is None:
                verdicts.add("unclear")
                continue
            truth, own = (estimates[0] + estimates[1]) / 2, (estimates[0] - estimates[1]).norm()
            error = (gradient @ direction.double() - truth).norm()
            if own >= 0.25 * truth.norm():
                verdicts.add("unclear" if own else "still")
                continue
            errors.append(float(error / truth.norm()))
            verdicts.add("agrees" if error <= _TOLERANCE * truth.norm() + 1.5 * own else "differs")
        order: tuple[Verdict, ...] = ("differs", "agrees", "unclear", "still")
        return Outcome(next(one for one in order if one in verdicts), reached, max(errors, default=None))

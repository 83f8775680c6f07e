"""One comparison of a shader's gradients with its finite differences, at one set of parameters."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from ..edges.terms import with_edge_gradients
from ..shader.base import BaseShader
from ..shader.engine import Output
from .differences import best_step, jitter, smooth_images, weigh

_SIZE = (89, 83)
_SAMPLES, _MORE_SAMPLES = 3, 7
_PROBES = 8
_PASSES, _ROUGH_PASSES = 32, 12
_TOLERANCE, _NOISY = 0.1, 0.15
# Operations at a sample, past which one search for edges may take seconds.
_COSTLY = 4000
# A large picture is this many times as wide and as high.
_ENLARGED = 48

# "unclear": a small change does nothing, or noise hides the answer.
Verdict = Literal["agrees", "differs", "unclear", "nonfinite"]


class Outcome(NamedTuple):
    """``reached`` is whether the gradient is other than zero, and ``error`` is relative to the difference."""

    verdict: Verdict
    reached: bool
    error: float | None = None


def is_costly(shader: BaseShader) -> bool:
    return shader.engine.operations > _COSTLY


class Trial:
    """The gradients of all float and sampler parameters are found at once, and differences when asked for."""

    def __init__(
        self, shader: BaseShader, params: Mapping[str, Tensor], output: Output, backend: str
    ) -> None:
        self._shader, self._params, self._output, self._backend = shader, dict(params), output, backend
        self._centre = self._picture({}, _ROUGH_PASSES, 0)
        self._weights = smooth_images(_PROBES, len(self._centre), _SIZE, 6, seed=0)
        self._gradients: dict[tuple[bool, int, int], dict[str, Tensor]] = {}

    @torch.no_grad()
    def _picture(self, changes: Mapping[str, Tensor], passes: int, seed: int, enlarged: int = 1) -> Tensor:
        # Each row and each column has its own shift, or an upright edge's noise would add up.
        offsets, columns, rows = jitter(passes, seed)[:, :, None, None], *map(torch.arange, _SIZE)
        x = columns + (offsets[:, 0] + rows[:, None] * 0.7549) % 1
        y = rows.flip(0)[:, None] + (offsets[:, 1] + columns * 0.5698) % 1
        values = self._shader.engine.pack(self._params | dict(changes))
        x, y, size = x * enlarged, y * enlarged, (_SIZE[0] * enlarged, _SIZE[1] * enlarged)
        image = self._shader.engine.shade(values, x, y, size, self._backend, self._output)[0]
        return image.nan_to_num(0.0, 0.0, 0.0).cpu()

    def changes_with(self, name: str, others: Iterable[Tensor], *, large: bool) -> bool:
        """Whether the picture, or a ``large`` one, is another with any of these values."""
        view = (1, 0, _ENLARGED) if large else (_ROUGH_PASSES, 0)
        centre = self._picture({}, *view) if large else self._centre
        return any(not torch.equal(self._picture({name: value}, *view), centre) for value in others)

    def _render(self, params: Mapping[str, Tensor], edge_gradients: bool, samples: int) -> Tensor:
        shader, output, backend = self._shader, self._output, self._backend
        if edge_gradients and is_costly(shader):
            # This keeps the crossings, which a fused backward pass would find again for each weight.
            values = shader.engine.pack(params)
            image = with_edge_gradients(*shader.engine.bind(values, *_SIZE, samples, output, backend))
            return image[0]
        names = (output,) if isinstance(output, str) else output
        drawn = shader.render(params, *_SIZE, samples, 0.0, edge_gradients, output=names, backend=backend)
        return torch.cat(list(drawn.values()))

    def _gradient(self, name: str, edge_gradients: bool, samples: int, count: int = _PROBES) -> Tensor:
        """(count, size): the gradient under each of the first weights."""
        if (edge_gradients, samples, count) not in self._gradients:
            leaves = {
                key: value.clone().requires_grad_()
                for key, value in self._params.items()
                if value.is_floating_point()
            }
            image = self._render(self._params | leaves, edge_gradients, samples)
            sums = weigh(torch.where(image.isfinite(), image, 0.0).cpu(), self._weights[:count])
            rows = [
                torch.autograd.grad(one, list(leaves.values()), retain_graph=True, materialize_grads=True)
                for one in sums
            ]
            self._gradients[edge_gradients, samples, count] = {
                key: torch.stack([row[index].flatten() for row in rows]).double()
                for index, key in enumerate(leaves)
            }
        return self._gradients[edge_gradients, samples, count][name]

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

    def _settled(self, name: str) -> Iterator[tuple[Tensor, Tensor, Tensor]]:
        """Each direction in which two differences agree, their mean, and the distance between them."""
        for direction in self._directions(name):
            if (estimates := self._differences(name, direction)) is not None:
                truth, own = (estimates[0] + estimates[1]) / 2, (estimates[0] - estimates[1]).norm()
                if own < _NOISY * truth.norm():
                    yield direction, truth, own

    def compare(self, name: str, edge_gradients: bool) -> Outcome:
        settled = list(self._settled(name))
        # With nothing to compare it to, a glance shows whether a gradient arrives and is finite.
        effort = (1, 1) if not settled and is_costly(self._shader) else (_SAMPLES, _PROBES)
        gradient = self._gradient(name, edge_gradients, *effort)
        if not gradient.isfinite().all():
            return Outcome("nonfinite", True)
        reached, errors, verdicts = bool(gradient.any()), [], set()
        for direction, truth, own in settled:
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

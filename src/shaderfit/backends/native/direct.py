"""A short way through the commonest call of a training loop: one set of float32 tensors on the CPU.

Packing them differentiably takes a dozen autograd nodes, which cost more than a simple shader's kernel. Here
their numbers are read out, a recorded launch runs on them, and one node leads straight back to them. Whatever
is unusual, or wrong, is left to the general way.
"""

import math
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.view import View
from ...edges.field import Comparison
from ...kernels.programs import Programs
from ...kernels.values import Numbers
from ..llvm.autograd import Link, is_plain_backward, recomputed_gradients
from ..llvm.field import KernelField, constants
from .machine import CPU
from .replay import Recorder, Replay

# Computes the same result from the parameters the long way.
General = Callable[[Mapping[str, Any]], Tensor]
# From a cotangent to the gradient of every float component.
Pull = Callable[[Tensor], Any]

# Samples in a band that is passed over several times. Its images then fit in a second-level cache of 1 MB.
_BAND = 1 << 15
# But a band has this many rows of samples, since the search for edges also looks at a row on either side.
_FEWEST_ROWS = 32
# The recordings kept for one shader, which may be drawn at ever new sizes.
_MOST_RECORDINGS = 32


class _Job(NamedTuple):
    """What a recording is for. ``channels`` has those of each image that it reads."""

    kind: Literal["picture", "pull", "error"]
    view: tuple[int, int, int]
    channels: tuple[int, ...] = ()
    edge_gradients: bool = False
    clip: bool = False


class Direct:
    """A shader at a width, height and number of samples, bound to ``numbers``."""

    def __init__(self, programs: Programs, numbers: Numbers, view: tuple[int, int, int]) -> None:
        self._programs, self._numbers, self._view = programs, numbers, view
        self._floats, self._ints = array("f", numbers.floats), array("i", numbers.ints)

    def render(self, edge_gradients: bool, general: General) -> Tensor:
        view, channels = self._view, self._programs.channels
        image = torch.empty(channels, view[1], view[0], dtype=torch.float32, device=CPU.device)
        self._run(_Job("picture", view), [image])
        job = _Job("pull", view, (channels,), self._needs(edge_gradients))
        return self._connect(image, lambda cotangent: self._run(job, [_dense(cotangent)]), general)

    def mse(self, comparison: Comparison, edge_gradients: bool, general: General) -> Tensor:
        target, weight, clip = comparison
        images = [target] if weight is None else [target, weight]
        if self._programs.channels == 1 or not all(map(_is_usual, images)):
            return general(self._numbers.given)
        job = _Job("error", self._view, (3, 1)[: len(images)], self._needs(edge_gradients), clip)
        totals = self._run(job, [_dense(image) for image in images])
        squares, weights = totals[-2:].tolist()
        if not (weights > 0 and squares / weights < 1e38):
            return general(self._numbers.given)
        error = torch.from_numpy(np.array(squares / weights, np.float32))
        return self._connect(error, lambda cotangent: totals * (cotangent.item() / weights), general)

    def _needs(self, edge_gradients: bool) -> bool:
        return bool(edge_gradients) and not self._programs.edge_movers.isdisjoint(self._numbers.leaves)

    def _run(self, job: _Job, images: Sequence[Tensor], *, guarded: bool = False) -> Any:
        """The totals."""
        recordings = self._programs.exact.prepared.setdefault("recordings", {})
        replay = None if guarded else recordings.get(job)
        if replay is None:
            if len(recordings) >= _MOST_RECORDINGS:
                recordings.clear()
            replay = recordings[job] = self._record(job, guarded)
        addresses = self._floats.buffer_info()[0], self._ints.buffer_info()[0], *map(Tensor.data_ptr, images)
        sums = replay.run(addresses, (self, images))
        if sums is None:
            return None
        with np.errstate(all="ignore"):
            totals = np.add.reduce(sums)
        finite = replay.guarded or math.isfinite(sum(totals.tolist()))
        return totals if finite else self._run(job, images, guarded=True)

    def _record(self, job: _Job, guarded: bool) -> Replay:
        def buffer(*shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
            return torch.empty(shape, dtype=dtype, device=CPU.device)

        width, height, samples = job.view
        floats = buffer(1, 1, len(self._floats), 1, 1)
        # At least one, since a buffer is known by its address.
        ints = buffer(1, 1, max(len(self._ints), 1), 1, 1, dtype=torch.int32)
        resolution = constants((width, height, 1 / samples), torch.float32, CPU.device)
        inputs = {"floats": floats, "ints": ints, "resolution": resolution}
        recorder, images = (
            Recorder(guarded=guarded),
            [buffer(1, count, height, width) for count in job.channels],
        )
        field = KernelField(Link(recorder), self._programs.token, inputs, 1 / samples)
        view, wanted = View(*job.view, 0, height, torch.float32, CPU.device), (("floats", len(self._floats)),)
        edges = job.edge_gradients and self._programs.has_moving_edges
        passes = edges or (job.kind == "error" and samples > 1)
        for band in view.bands(max(_BAND, _FEWEST_ROWS * width * samples)) if passes else [view]:
            recorder.next_task()
            if job.kind == "picture":
                images = [field.picture([band])]
            elif job.kind == "pull":
                field.pull_picture([band], job.edge_gradients, images[0], wanted)
            else:
                comparison = Comparison(images[0], images[1] if images[1:] else None, job.clip)
                field.error_totals([band], job.edge_gradients, comparison, wanted)
        return recorder.finish([floats, ints, *images])

    def _connect(self, value: Tensor, pull: Pull, general: General) -> Tensor:
        leaves = map(self._numbers.given.__getitem__, self._numbers.leaves)
        result: Tensor = _Node.apply((value, pull, general, self._numbers), *leaves)  # type: ignore[no-untyped-call]
        return result


def _is_usual(image: Tensor) -> bool:
    return (
        image.dim() == 3 and image.dtype is torch.float32 and not image.requires_grad and CPU.can_read(image)
    )


def _dense(image: Tensor) -> Tensor:
    return image if image.is_contiguous() and not image.is_neg() else image.resolve_neg().contiguous()


class _Node(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, parts: tuple[Tensor, Pull, General, Numbers], *leaves: Tensor) -> Tensor:
        value, ctx.pull, ctx.general, ctx.numbers = parts
        ctx.save_for_backward(*leaves)
        return value

    @staticmethod
    def backward(ctx: Any, cotangent: Tensor) -> tuple[Tensor | None, ...]:
        given, slots = ctx.numbers.given, ctx.numbers.leaves
        if is_plain_backward(CPU, cotangent):
            with np.errstate(all="ignore"):
                gradient = ctx.pull(cotangent).astype(np.float32)
            return None, *[torch.from_numpy(gradient[slot].reshape(shape)) for slot, shape in slots.values()]
        with torch.enable_grad():
            # One parameter may be computed from another, and would then count twice without an alias.
            aliases = {name: leaf.view_as(leaf) for name, leaf in zip(slots, ctx.saved_tensors, strict=True)}
        return None, *recomputed_gradients(
            lambda: ctx.general(given | aliases), [*aliases.values()], cotangent
        )

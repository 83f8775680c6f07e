"""Compiles kernels for this processor, and hands them tensors."""

from array import array
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ...core.errors import EndlessLoop
from ...ir import program
from ...ir.levels import PIXEL, ROW
from ...ir.program import grid_shape
from ..llvm.buffers import describe
from ..llvm.kernel import Kernel, Machine, Totals
from . import jit, tasks, threads
from .tiles import TileWriter
from .walk import WalkWriter

# Less work than this, in operations, is done before a second thread could wake.
_WORTH_A_THREAD = 1_000_000
# More than this takes a tenth of a second, so Ctrl-C is watched for. Loops may run far longer than estimated.
_LONG, _LONG_WITH_LOOPS = 2_000_000_000, 20_000_000


class _Built(NamedTuple):
    source: tasks.Source
    code: jit.Code
    levels: list[int]  # Of each group.
    guarded: bool


def write(kernel: Kernel, lanes: int, *, guarded: bool = False) -> tasks.Source:
    return (TileWriter if kernel.onward is None else WalkWriter)(
        *kernel.lowered(guarded=guarded), lanes
    ).source()


def _build(kernel: Kernel, *, guarded: bool) -> _Built:
    source = write(kernel, max(2, jit.host().lanes >> kernel.form.double), guarded=guarded)
    levels = [kernel.form.level(group) for group in source.groups]
    built = kernel.built["code"] = _Built(source._replace(text=""), jit.build(source.text), levels, guarded)
    return built


class Cpu(Machine):
    device = torch.device("cpu")
    has_tiles = True

    def totals(self, batch: int, count: int) -> Totals:
        return np.zeros((batch, count))

    def read(self, totals: Totals) -> Tensor:
        return torch.from_numpy(totals)

    def launch(
        self, kernel: Kernel, inputs: Mapping[str, Tensor], totals: Totals = None
    ) -> dict[str, Tensor]:
        built = kernel.built.get("code") or _build(kernel, guarded=False)
        images, sums = _run(kernel, built, inputs)
        if kernel.totals:
            if not built.guarded and not np.isfinite(sums).all():
                # An untaken branch held a NaN. A guard changes no finite result, so it stays on.
                images, sums = _run(kernel, _build(kernel, guarded=True), inputs)
            with np.errstate(invalid="ignore"):
                totals[:, : len(kernel.totals)] += np.add.reduce(sums, 1)
        return images


def _run(kernel: Kernel, built: _Built, inputs: Mapping[str, Tensor]) -> tuple[dict[str, Tensor], Any]:
    """The images, and each task's totals."""
    source, x = built.source, inputs["x"]
    batch, samples, height, width = grid_shape(inputs)
    tensors = [
        _laid_out(inputs[group], level, x.dtype, width)
        for group, level in zip(source.groups, built.levels, strict=True)
    ]
    images = kernel.new_images(x, batch, height, width)
    tiles = -(-width // source.tile[0]) * -(-height // source.tile[1])
    sums = np.zeros((batch, tiles, len(kernel.totals)))
    header = 0, 0, batch, samples, height, width, sums.ctypes.data, len(kernel.totals)
    arguments = array("q", [*header, *describe(tensors), *map(Tensor.data_ptr, images.values())])
    if work := batch * samples * height * width * source.cost:
        count = min(torch.get_num_threads(), batch * tiles, 1 + work // _WORTH_A_THREAD)
        start = partial(threads.run, built.code, arguments, count, (tensors, images, sums))
        if work < (_LONG_WITH_LOOPS if kernel.endless else _LONG):
            start()
        else:
            threads.interruptibly(start, partial(arguments.__setitem__, tasks.STATUS, tasks.INTERRUPTED))
    if arguments[tasks.STATUS] == tasks.ENDLESS:
        raise EndlessLoop(program.ENDLESS)
    if arguments[tasks.STATUS] == tasks.NO_MEMORY:
        raise MemoryError("no memory for a kernel's scratch space")
    return images, sums


def _laid_out(tensor: Tensor, level: int, real: torch.dtype, width: int) -> Tensor:
    """In the kernel's precision, and dense along the axis over which the lanes run."""
    if tensor.dtype is not real and tensor.dtype is not torch.int32:
        tensor = tensor.to(real if tensor.is_floating_point() else torch.int32)
    if level == PIXEL and tensor.shape[4] != width:
        tensor = tensor.expand(-1, -1, -1, -1, width)
    axis = 3 if level == ROW else 4
    if tensor.is_neg() or (tensor.stride(axis) != 1 and tensor.shape[axis] > 1):
        tensor = tensor.resolve_neg().contiguous()
    return tensor


CPU = Cpu()

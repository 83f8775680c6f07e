"""Compiles kernels for this processor, and hands them tensors."""

from array import array
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from ...core.errors import EndlessLoop
from ...ir import program
from ...ir.calls import Function
from ...ir.graph import building
from ...ir.levels import PIXEL, ROW
from ...ir.program import grid_shape, is_texture
from ..llvm.body import Library
from ..llvm.buffers import HEADER, Group, describe
from ..llvm.kernel import Kernel, Machine, Totals
from . import jit, tasks, threads
from .tiles import TileWriter
from .walk import WalkWriter

# Less work than this, in operations, is done before a second thread could wake.
_WORTH_A_THREAD = 1_000_000
# More than this takes a tenth of a second, so Ctrl-C is watched for. Loops may run far longer than estimated.
_LONG, _LONG_WITH_LOOPS = 2_000_000_000, 20_000_000
# Two places among a kernel's arguments.
SUMS, COUNT = (tasks.OWN + HEADER.index(name) for name in ("totals", "count"))


class _Built(NamedTuple):
    source: tasks.Source
    code: jit.Code
    levels: list[int]  # Of each group.
    guarded: bool


class Call(NamedTuple):
    """A launch, but for the address of its sums. ``tensors`` has each one's name and its address's place."""

    kernel: Kernel
    built: _Built
    arguments: array[int]
    tensors: list[tuple[str, int, Tensor]]
    images: dict[str, Tensor]
    tasks: int
    work: int


def write(kernel: Kernel, lanes: int, library: Library) -> tasks.Source:
    writer = TileWriter if kernel.onward is None else WalkWriter
    return writer(*kernel.lowered(guarded=library.guarded), library, lanes).source()


@building()
def _build(kernel: Kernel, *, guarded: bool) -> _Built:
    """Functions are compiled with the first kernel that calls them. Later ones call that code."""
    form, linked = kernel.form, []

    def find(function: Function, lanes: int) -> int | None:
        code, address = function.derived.get(("code", lanes, form.double, guarded), (None, None))
        linked.append(code)
        return cast(int | None, address)

    library = Library(double=form.double, guarded=guarded, taped=True, find=find)
    source = write(kernel, max(2, jit.host().lanes >> form.double), library)
    code = jit.build(source.text)
    code.linked += linked
    for (function, lanes), name in library.defined.items():
        function.derived["code", lanes, form.double, guarded] = code, code.address_of(name)
    levels = [form.level(group) for group in source.groups]
    built = kernel.built["code"] = _Built(source._replace(text=""), code, levels, guarded)
    return built


class Cpu(Machine):
    device = torch.device("cpu")
    has_tiles = has_tapes = True

    def totals(self, batch: int, count: int) -> Totals:
        return np.zeros((batch, count))

    def read(self, totals: Totals) -> Tensor:
        return torch.from_numpy(totals)

    def launch(
        self, kernel: Kernel, inputs: Mapping[str, Tensor], totals: Totals = None
    ) -> dict[str, Tensor]:
        for guarded in (False, True):
            call = lay_out(kernel, inputs, guarded=guarded)
            sums = np.zeros((call.tasks, len(kernel.totals)))
            call.arguments[SUMS] = sums.ctypes.data
            start(call.built.code, call.arguments, call.tasks, call.work, kernel.endless, (call, sums))
            # Otherwise an untaken branch held a NaN. A guard changes no finite result, so it stays on.
            if not sums.size or call.built.guarded or np.isfinite(sums).all():
                break
        if sums.size:
            batch, count = call.arguments[tasks.OWN], sums.shape[1]
            with np.errstate(invalid="ignore"):
                totals[:, :count] += sums.reshape(batch, -1, count).sum(1)
        return call.images


def lay_out(kernel: Kernel, inputs: Mapping[str, Tensor], *, guarded: bool) -> Call:
    built = kernel.built.get("code")
    if built is None or (guarded and not built.guarded):
        built = _build(kernel, guarded=guarded)
    source, x = built.source, inputs["x"]
    batch, samples, height, width = shape = grid_shape(inputs)
    read = [
        _laid_out(inputs[group], group, level, x.dtype, width)
        for group, level in zip(source.groups, built.levels, strict=True)
    ]
    images = kernel.new_images(x, batch, height, width)
    header = *[0] * tasks.OWN, *shape, 0, len(kernel.totals)
    arguments = array("q", [*header, *describe(read), *map(Tensor.data_ptr, images.values())])
    last = len(arguments) - len(images)
    places = *range(len(header), last, len(Group._fields)), *range(last, len(arguments))
    tensors = list(zip((*source.groups, *images), places, (*read, *images.values()), strict=True))
    tiles = -(-width // source.tile[0]) * -(-height // source.tile[1])
    work = batch * samples * height * width * source.cost
    return Call(kernel, built, arguments, tensors, images, batch * tiles, work)


def start(
    code: jit.Code, arguments: array[int], count: int, work: int, endless: bool, memory: object
) -> None:
    """Run a kernel of ``count`` tasks to its end."""
    if not work:
        return
    count = min(torch.get_num_threads(), count, 1 + work // _WORTH_A_THREAD)
    if work < (_LONG_WITH_LOOPS if endless else _LONG):
        threads.run(code, arguments, count, memory)
    else:
        stop = partial(arguments.__setitem__, tasks.STATUS, tasks.INTERRUPTED)
        threads.interruptibly(partial(threads.run, code, arguments, count, memory), stop)
    if arguments[tasks.STATUS] == tasks.ENDLESS:
        raise EndlessLoop(program.ENDLESS)
    if arguments[tasks.STATUS] == tasks.NO_MEMORY:
        raise MemoryError("no memory for a kernel's scratch space")


def _laid_out(tensor: Tensor, group: str, level: int, real: torch.dtype, width: int) -> Tensor:
    """In the kernel's precision, and dense along the axis over which the lanes or a uniform group run."""
    if tensor.dtype is not real and tensor.dtype is not torch.int32:
        tensor = tensor.to(real if tensor.is_floating_point() else torch.int32)
    if level == PIXEL and tensor.shape[4] != width:
        tensor = tensor.expand(-1, -1, -1, -1, width)
    axis = 3 if level == ROW else 4 if level or is_texture(group) else 2
    if tensor.is_neg() or (tensor.stride(axis) != 1 and tensor.shape[axis] > 1):
        tensor = tensor.resolve_neg().contiguous()
    return tensor


CPU = Cpu()

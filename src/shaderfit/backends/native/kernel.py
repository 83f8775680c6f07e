"""A compiled kernel, and the call that hands it tensors."""

from array import array
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ...core.errors import EndlessLoop
from ...ir import program
from ...ir.graph import Node
from ...ir.levels import COLUMN, PIXEL, ROW, UNIFORM
from ..pytorch import grid_shape
from . import codegen, jit, threads
from .lowering import lower
from .scratch import TILE_HEIGHT

_UNIFORM_GROUPS = ("floats", "ints", "resolution", "placement", "view", "size ", "texels ")
# Less work than this, in operations, is done before a second thread could wake.
_WORTH_A_THREAD = 1_000_000
# More than this takes a tenth of a second, so Ctrl-C is watched for. Loops may run far longer than estimated.
_LONG, _LONG_WITH_LOOPS = 2_000_000_000, 20_000_000


class Form(NamedTuple):
    """What a kernel is specialised for. Sizes and strides are arguments."""

    double: bool
    grid: bool  # x varies only with the column, and y only with the row.

    @classmethod
    def of(cls, inputs: Mapping[str, Tensor]) -> "Form":
        x, y = inputs["x"], inputs["y"]
        return cls(x.dtype == torch.float64, x.shape[3] == y.shape[4] == 1 and x.shape[4] * y.shape[3] > 1)

    def level(self, group: str) -> int:
        if self.grid and group in ("x", "y"):
            return COLUMN if group == "x" else ROW
        return UNIFORM if group.startswith(_UNIFORM_GROUPS) else PIXEL

    def levels(self, groups: Sequence[str]) -> dict[str, int]:
        return {group: self.level(group) for group in groups}


class Result(NamedTuple):
    images: dict[str, Tensor]  # (B, K, H, W), averaged over the samples.
    totals: NDArray[np.float64]  # (B, K), summed over the pixels and the samples.


class Kernel:
    """Computes ``images`` at every pixel and ``totals`` over them, from the input groups ``groups``."""

    def __init__(
        self, images: Mapping[str, Sequence[Node]], totals: Sequence[Node], groups: Sequence[str], form: Form
    ) -> None:
        self._images, self._totals, self._form = images, totals, form
        self._levels = form.levels(groups)
        self._variants: dict[bool, tuple[codegen.Source, jit.Code]] = {}
        self._guarded = False

    def source(self, lanes: int, *, guarded: bool = False) -> codegen.Source:
        nodes = [node for nodes in (*self._images.values(), self._totals) for node in nodes]
        lowered = iter(lower(nodes, double=self._form.double, guarded=guarded))
        images = {name: [next(lowered) for _ in nodes] for name, nodes in self._images.items()}
        return codegen.write_kernel(images, list(lowered), self._levels, lanes, self._form.double)

    def __call__(self, inputs: Mapping[str, Tensor]) -> Result:
        guarded = self._guarded
        result = self._launch(inputs, guarded)
        if self._totals and not guarded and not np.isfinite(result.totals).all():
            # An untaken branch held a NaN. Guarding against that changes no finite result, so it stays on.
            self._guarded = True
            result = self._launch(inputs, True)
        return result

    def _launch(self, inputs: Mapping[str, Tensor], guarded: bool) -> Result:
        if guarded not in self._variants:
            source = self.source(max(2, jit.host().lanes >> self._form.double), guarded=guarded)
            self._variants[guarded] = source._replace(text=""), jit.build(source.text)
        source, code = self._variants[guarded]
        batch, samples, height, width = grid_shape(inputs)
        real = inputs["x"].dtype
        laid_out = [self._laid_out(group, inputs[group], real, width) for group in source.groups]
        arguments = array("q", (0, 0, batch, samples, height, width))
        for tensor in laid_out:
            shape = tensor.shape
            strides = [
                0 if size == 1 else stride for size, stride in zip(shape[:4], tensor.stride(), strict=False)
            ]
            arguments.extend((tensor.data_ptr(), *strides, shape[4]))
        images = {
            name: inputs["x"].new_empty(
                (batch, len(nodes), height, width), dtype=real if nodes[0].type == "float" else torch.int32
            )
            for name, nodes in self._images.items()
        }
        tiles = -(-height // TILE_HEIGHT) * -(-width // source.tile_width)
        totals = np.zeros((batch, tiles, len(self._totals)))
        arguments.extend([*(image.data_ptr() for image in images.values()), totals.ctypes.data])
        work = batch * samples * height * width * source.cost
        if work:
            count = min(torch.get_num_threads(), batch * tiles, 1 + work // _WORTH_A_THREAD)
            start = partial(threads.run, code, arguments.buffer_info()[0], count)
            if work < (_LONG_WITH_LOOPS if source.loops else _LONG):
                start()
            else:
                threads.interruptibly(start, partial(arguments.__setitem__, 1, codegen.INTERRUPTED))
        if arguments[1] == codegen.ENDLESS:
            raise EndlessLoop(program.ENDLESS)
        if arguments[1] == codegen.NO_MEMORY:
            raise MemoryError("no memory for a kernel's scratch space")
        with np.errstate(invalid="ignore"):
            return Result(images, totals.sum(1))

    def _laid_out(self, group: str, tensor: Tensor, real: torch.dtype, width: int) -> Tensor:
        """In the kernel's precision, and dense along the axis over which the lanes run."""
        wanted = real if tensor.is_floating_point() else torch.int32
        if tensor.dtype != wanted:
            tensor = tensor.to(wanted)
        level = self._levels[group]
        if level == PIXEL and tensor.shape[4] != width:
            tensor = tensor.expand(-1, -1, -1, -1, width)
        axis = 3 if level == ROW else 4
        if tensor.is_neg() or (tensor.shape[axis] > 1 and tensor.stride(axis) != 1):
            tensor = tensor.resolve_neg().contiguous()
        return tensor

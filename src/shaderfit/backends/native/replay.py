"""Launches that are laid out once and then run again on other buffers, as a CUDA graph is.

Laying out a launch takes Python longer than a simple shader's kernel takes to run.
"""

from array import array
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from ..llvm.kernel import ALLOWANCE, Kernel, Totals
from . import chain, jit
from .machine import COUNT, CPU, SUMS, Call, Cpu, lay_out, start
from .tasks import OWN

# The groups that are the same in every run.
_CONSTANT = ("x", "y", "resolution", "view", ALLOWANCE.attr.group)


class Replay(NamedTuple):
    """``patches`` says to which arguments the address of which buffer is added. The sums are buffer 0."""

    code: jit.Code
    arguments: array[int]
    patches: list[tuple[int, int]]
    sums: tuple[int, int]
    tasks: int
    work: int
    endless: bool
    guarded: bool
    kept: object

    def run(self, addresses: Sequence[int], memory: object) -> Any:
        """The totals, given the addresses of the buffers that were named in ``Recorder.finish``."""
        arguments, sums = self.arguments[:], array("d", bytes(8 * self.sums[0] * self.sums[1]))
        addresses = sums.buffer_info()[0], *addresses
        for place, buffer in self.patches:
            arguments[place] += addresses[buffer]
        start(self.code, arguments, self.tasks, self.work, self.endless, (self, sums, memory))
        return np.ndarray(self.sums, np.float64, sums) if sums else None


class Recorder(Cpu):
    """Takes launches on a batch of one, and runs none. Their tensors only stand for buffers."""

    def __init__(self, *, guarded: bool) -> None:
        self._guarded, self._count = guarded, 0
        self._tasks: list[list[Call]] = []

    @property
    def compiler(self) -> object:
        return CPU

    def next_task(self) -> None:
        """The launches that follow read no image of those before."""
        self._tasks.append([])

    def launch(
        self, kernel: Kernel, inputs: Mapping[str, Tensor], totals: Totals = None
    ) -> dict[str, Tensor]:
        self._count = max(self._count, len(kernel.totals))
        self._tasks[-1].append(lay_out(kernel, inputs, guarded=self._guarded and bool(kernel.totals)))
        return self._tasks[-1][-1].images

    def finish(self, buffers: Sequence[Tensor]) -> Replay:
        calls = [call for task in self._tasks for call in task]
        # The sums of each call follow those of the one before.
        rows = 0
        for call in calls:
            call.arguments[SUMS], call.arguments[COUNT] = 8 * rows * self._count, self._count
            rows += call.tasks if call.kernel.totals else 0
        constants = [tensor for call in calls for name, _, tensor in call.tensors if name in _CONSTANT]
        given = {_owner(tensor): (index, 0) for index, tensor in enumerate(buffers, 1)}
        if len(calls) == 1:
            code, arguments, tasks, tables = calls[0].built.code, calls[0].arguments, calls[0].tasks, ()
            patches = list(_relocate(calls[0], given).items())
        else:
            code, tasks = chain.code(), len(self._tasks)
            arguments, tables = self._chained(given)
            patches = [
                (len(arguments) - 1 - len(buffers) + index, index) for index in range(len(buffers) + 1)
            ]
        return Replay(
            code,
            arguments,
            patches,
            (rows, self._count),
            tasks,
            sum(call.work for call in calls),
            any(call.kernel.endless for call in calls),
            all(call.built.guarded for call in calls if call.kernel.totals),
            (constants, tables, [call.built for call in calls]),
        )

    def _chained(self, given: Mapping[int, tuple[int, int]]) -> tuple[array[int], Any]:
        """The arguments of ``chain``, and the tables to which they point."""
        scripts, starts, scratch, first = array("q"), array("q", [0]), 0, OWN + len(chain.HEADER)
        for task in self._tasks:
            places = {owner: (first + index, offset) for owner, (index, offset) in given.items()}
            used = 0
            for call in task:
                for image in call.images.values():
                    places[_owner(image)] = chain.SCRATCH, used
                    used += -(-image.nbytes // chain.ALIGNMENT) * chain.ALIGNMENT
                bases = _relocate(call, places) | {SUMS: first}
                scripts.extend((call.built.code.address, chain.PLAIN, len(call.arguments) + 2, chain.PLAIN))
                for place, value in enumerate(call.arguments):
                    scripts.extend((value, bases.get(place, chain.PLAIN)))
            scratch = max(scratch, used)
            starts.append(len(scripts) // 2)
        longest = max(end - start for start, end in pairwise(starts))
        tables = (table.buffer_info()[0] for table in (scripts, starts))
        header = len(self._tasks), *tables, scratch + 8 * longest, scratch
        return array("q", [*[0] * OWN, *header, *[0] * (len(given) + 1)]), (scripts, starts)


def _owner(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _relocate(call: Call, places: Mapping[int, tuple[int, int]]) -> dict[int, int]:
    """Turn the call's addresses into offsets, and return the buffer that each is from."""
    bases = {SUMS: 0}
    for name, place, tensor in call.tensors:
        if name not in _CONSTANT:
            bases[place], offset = places[_owner(tensor)]
            call.arguments[place] += offset - _owner(tensor)
    return bases

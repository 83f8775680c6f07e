"""Compiles kernels for one GPU, and queues them on torch's current stream."""

import threading
from collections.abc import Callable, Mapping
from ctypes import c_void_p
from dataclasses import dataclass
from typing import NamedTuple
from weakref import ref

import torch
from torch import Tensor

from ...core.errors import EndlessLoop
from ...ir.graph import building
from ...ir.levels import UNIFORM, level_of
from ...ir.program import ENDLESS, grid_shape, is_texture
from ..llvm.buffers import describe
from ..llvm.kernel import SIGNATURES, Kernel, KernelFailure, Machine, Totals
from . import ptx
from .driver import Driver, DriverError, OutOfMemory
from .thinning import thinned
from .threads import WARP, Source, ThreadWriter

# Small enough for a block to start even if each thread takes all the 255 registers that it may.
_BLOCK = 128
# Threads for each multiprocessor. Each repeats the uniform work and adds to every total, so a kernel with
# totals takes only enough to keep the multiprocessor busy.
_THREADS, _THREADS_WITH_TOTALS = 2048, 512
# Those that fit in one with 255 registers each, as a large shader's crossings need.
_RESIDENT = 256


class Card(NamedTuple):
    """A GPU, as torch knows it."""

    device: torch.device
    name: str
    capability: int  # 75 for sm_75.
    multiprocessors: int
    stream: Callable[[], int]


def card_of(device: torch.device) -> Card:
    about = torch.cuda.get_device_properties(device)
    capability = 10 * about.major + about.minor
    return Card(
        device,
        about.name,
        capability,
        about.multi_processor_count,
        lambda: torch.cuda.current_stream(device).cuda_stream,
    )


@dataclass(frozen=True)
class _Built:
    function: c_void_p
    source: Source


class Gpu(Machine):
    has_tiles = has_tapes = False

    def __init__(self, card: Card) -> None:
        self.card, self.device = card, card.device
        self._driver = Driver(card.device.index or 0)
        self._modules: list[tuple[ref[_Built], c_void_p]] = []
        self._lock = threading.Lock()

    def totals(self, batch: int, count: int) -> Totals:
        return torch.zeros(batch, count, WARP, dtype=torch.float64, device=self.device)

    def read(self, totals: Tensor) -> Tensor:
        return totals.sum(2)

    def launch(
        self, kernel: Kernel, inputs: Mapping[str, Tensor], totals: Totals = None
    ) -> dict[str, Tensor]:
        batch, samples, height, width = grid_shape(inputs)
        images = kernel.new_images(inputs["x"], batch, height, width)
        if not batch * samples * height * width:
            return images
        busy = self.card.multiprocessors * (_THREADS_WITH_TOTALS if kernel.totals else _THREADS)
        if kernel.shaded:
            inputs, busy = {**inputs, SIGNATURES: thinned(inputs)}, self.card.multiprocessors * _RESIDENT
        threads = min(height * width, max(busy // batch, WARP))
        status = torch.zeros((), dtype=torch.int32, device=self.device) if kernel.endless else None
        header = [batch, samples, height, width]
        header += (0, 0) if totals is None else (totals.data_ptr(), totals.shape[1])

        def queue() -> None:
            built = kernel.built.get("code") or self._build(kernel)
            source, blocks = built.source, -(-batch * threads // _BLOCK)
            # These may be freed while the kernel is queued: torch reuses their memory only on this stream.
            tensors = [_laid_out(group, inputs[group]) for group in source.groups]
            sizes = batch * source.uniform_cells, blocks * _BLOCK * source.sums
            scratch = [inputs["x"].new_empty(size) for size in sizes]
            own = threads, 0 if status is None else status.data_ptr(), *map(Tensor.data_ptr, scratch)
            arguments = [*own, *header, *describe(tensors), *map(Tensor.data_ptr, images.values())]
            self._driver.launch(built.function, blocks, _BLOCK, self.card.stream(), arguments)

        self._attempt(queue)
        if status is not None and status.item():
            raise EndlessLoop(ENDLESS)
        return images

    def _attempt(self, work: Callable[[], None]) -> None:
        """Any error of the driver's stops the machine, but for a lack of memory, which passes."""
        try:
            try:
                work()
            except OutOfMemory:
                # The driver needs memory of its own for code and stacks, and torch's cache may hold all of
                # it.
                torch.cuda.empty_cache()
                work()
        except OutOfMemory as error:
            raise torch.OutOfMemoryError(
                f"{self.card.name} has no memory left for a kernel: {error}"
            ) from None
        except DriverError as error:
            self.failure = str(error)
            raise KernelFailure(f"the cuda back end cannot be used: {error}") from None

    def _build(self, kernel: Kernel) -> _Built:
        source = in_ptx(kernel, self.card.capability)
        with self._lock:
            if unused := [entry for entry in self._modules if entry[0]() is None]:
                self._modules = [entry for entry in self._modules if entry not in unused]
                self._driver.unload([module for _, module in unused])
            module, function = self._driver.load(source.text)
            built = kernel.built["code"] = _Built(function, source._replace(text=""))
            self._modules.append((ref(built), module))
        return built


@building()
def in_ptx(kernel: Kernel, capability: int) -> Source:
    # Always guarded, since to learn that a gradient needed it would mean waiting for the device.
    source = ThreadWriter(*kernel.lowered(guarded=True)).source()
    return source._replace(text=ptx.compile_ptx(source.text, capability))


def _laid_out(group: str, tensor: Tensor) -> Tensor:
    """In the kernel's precision, and dense if it is uniform."""
    tensor = tensor.resolve_neg().to(torch.float32 if tensor.is_floating_point() else torch.int32)
    return (
        tensor.contiguous()
        if level_of(group) == UNIFORM and tensor.stride(4 if is_texture(group) else 2) != 1
        else tensor
    )

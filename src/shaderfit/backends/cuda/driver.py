"""NVIDIA's driver library, through ctypes. Only the driver is needed, not the CUDA toolkit."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_uint, c_void_p
from typing import Any

# As cuda.h declares them. Each returns a CUresult, which is 0 for success; a CUdevice is an int, and every
# other handle is a pointer. The header renames the two context functions to their second versions.
PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "cuInit": (c_uint,),
    "cuGetErrorString": (c_int, POINTER(c_char_p)),
    "cuDeviceGet": (POINTER(c_int), c_int),
    "cuDevicePrimaryCtxRetain": (POINTER(c_void_p), c_int),
    "cuCtxPushCurrent_v2": (c_void_p,),
    "cuCtxPopCurrent_v2": (POINTER(c_void_p),),
    "cuCtxSynchronize": (),
    "cuModuleLoadData": (POINTER(c_void_p), c_char_p),
    "cuModuleGetFunction": (POINTER(c_void_p), c_void_p, c_char_p),
    "cuModuleUnload": (c_void_p,),
    # The function; the grid's and the block's x, y and z; shared memory; the stream; the parameters; extras.
    "cuLaunchKernel": (c_void_p, *[c_uint] * 7, c_void_p, POINTER(c_void_p), POINTER(c_void_p)),
}


class DriverError(Exception):
    """A call that did not succeed."""


class OutOfMemory(DriverError):
    """``CUDA_ERROR_OUT_OF_MEMORY``. The call has done nothing, and the context is still sound."""


def library() -> Any:
    return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")


class Driver:
    """One device's primary context, which is the one that torch uses."""

    def __init__(self, ordinal: int) -> None:
        loaded = library()
        self._functions = {name: getattr(loaded, name) for name in PROTOTYPES}
        for name, function in self._functions.items():
            function.argtypes, function.restype = PROTOTYPES[name], c_int
        device, self._context = c_int(), c_void_p()
        self._call("cuInit", 0)
        self._call("cuDeviceGet", byref(device), ordinal)
        self._call("cuDevicePrimaryCtxRetain", byref(self._context), device)

    def _call(self, name: str, *args: Any) -> None:
        if result := self._functions[name](*args):
            text = c_char_p()
            self._functions["cuGetErrorString"](result, byref(text))
            raise (OutOfMemory if result == 2 else DriverError)(
                f"{name} gave error {result}: {(text.value or b'unknown').decode(errors='replace')}"
            )

    @contextmanager
    def _current(self) -> Iterator[None]:
        """A context is current for one thread, and autograd's own threads may have none yet, or another."""
        self._call("cuCtxPushCurrent_v2", self._context)
        try:
            yield
        finally:
            self._call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def load(self, ptx: str) -> tuple[c_void_p, c_void_p]:
        """Have the driver compile PTX. Returns the module and its function ``kernel``."""
        module, function = c_void_p(), c_void_p()
        with self._current():
            self._call("cuModuleLoadData", byref(module), ptx.encode())
            self._call("cuModuleGetFunction", byref(function), module, b"kernel")
        return module, function

    def unload(self, modules: Sequence[c_void_p]) -> None:
        """Free some modules, once any of their kernels that are still queued have run."""
        with self._current():
            self._call("cuCtxSynchronize")
            for module in modules:
                self._call("cuModuleUnload", module)

    def launch(
        self, function: c_void_p, blocks: int, threads: int, stream: int, arguments: Sequence[int]
    ) -> None:
        """Queue a kernel whose parameters are all 64 bits. The driver copies them before it returns."""
        values = (c_int64 * len(arguments))(*arguments)
        first = ctypes.addressof(values)
        pointers = (c_void_p * len(arguments))(*range(first, first + 8 * len(arguments), 8))
        with self._current():
            self._call("cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, stream, pointers, None)

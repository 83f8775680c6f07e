"""Runs a kernel on several threads at once."""

import contextlib
import ctypes
import os
import threading
from functools import cache
from typing import Any

import torch

from .jit import Code

_process = os.getpid()


@cache
def _openmp() -> Any:
    """torch's own thread pool, if it can be reached. A second would compete with its spinning threads."""
    try:
        parallel = ctypes.CDLL(torch._C.__file__).GOMP_parallel
    except (OSError, AttributeError):
        return None
    parallel.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
    parallel.restype = None
    return parallel


def run(code: Code, arguments: int, threads: int) -> None:
    if threads == 1:
        code.call(arguments)
    elif os.getpid() == _process and _openmp():  # That pool does not survive a fork.
        _openmp()(code.address, arguments, threads, 0)
    else:
        others = [threading.Thread(target=code.call, args=(arguments,)) for _ in range(threads - 1)]
        try:
            for thread in others:
                thread.start()
            code.call(arguments)
        finally:
            # They write to the caller's memory, so even an interrupt must wait for them.
            for thread in others:
                while thread.is_alive():
                    with contextlib.suppress(KeyboardInterrupt):
                        thread.join()

"""Runs a kernel on several threads at once."""

import contextlib
import ctypes
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

import torch

from .jit import Code

_process = os.getpid()
_POLL = 0.1  # Seconds.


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
            for thread in others:
                thread.join()
        finally:
            for thread in filter(threading.Thread.is_alive, others):
                _outlast(thread.join)


def interruptibly(work: Callable[[], None], stop: Callable[[], None]) -> None:
    """Python handles no signal in native code, so the main thread leaves ``work`` to another and waits."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    with ThreadPoolExecutor(1) as pool:
        try:
            running = pool.submit(work)
            # With a timeout, since on Windows an endless wait ignores Ctrl-C.
            while not wait([running], _POLL).done:
                pass
        except BaseException:
            stop()
            _outlast(pool.shutdown)
            raise
        return running.result()


def _outlast(join: Callable[[], None]) -> None:
    """Kernels write to the caller's memory, so even a second interrupt must wait for them."""
    while True:
        with contextlib.suppress(KeyboardInterrupt):
            return join()

"""Runs a kernel on several threads at once."""

import ctypes
import os
import threading
from array import array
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
    except OSError, AttributeError:
        return None
    parallel.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint, ctypes.c_uint)
    parallel.restype = None
    return parallel


def run(code: Code, arguments: array[int], threads: int, memory: object) -> None:
    """``memory`` owns all that the arguments point to.

    Ctrl-C can strike while a thread is starting, when it cannot be waited for. So each thread holds the
    memory itself, and a kernel that outlives its caller harms nothing.
    """
    address = arguments.buffer_info()[0]
    if threads == 1:
        code.call(address)
    elif os.getpid() == _process and _openmp():  # That pool does not survive a fork.
        _openmp()(code.address, address, threads, 0)
    else:
        others = [threading.Thread(target=run, args=(code, arguments, 1, memory)) for _ in range(threads - 1)]
        for thread in others:
            thread.start()
        code.call(address)
        for thread in others:
            thread.join()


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
            raise
        return running.result()

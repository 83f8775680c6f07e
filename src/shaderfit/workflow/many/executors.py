"""Where the fits run: here, in local processes, or on a Dask cluster."""

import logging
import multiprocessing
import os
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

import torch
from tqdm.auto import tqdm

from ...core.errors import ShaderfitError, require

CONNECT_SECONDS = 10


class Here(Executor):
    """Runs each call at once, in the caller's thread."""

    def submit[**P, T](self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        future: Future[T] = Future()
        try:
            future.set_result(fn(*args, **kwargs))
        except Exception as error:
            future.set_exception(error)
        return future


class Processes(Executor):
    """A process pool in which a worker that dies loses only its own call, and none outlives its parent.

    A plain ``ProcessPoolExecutor`` fails every call when one worker is killed, as it is when memory runs out.
    """

    def __init__(self, count: int) -> None:
        self._threads_each = max(1, torch.get_num_threads() // count)
        self._drivers = ThreadPoolExecutor(count)
        self._pools: dict[int, ProcessPoolExecutor] = {}
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)

    def submit[**P, T](self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        return self._drivers.submit(self._call, fn, *args, **kwargs)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the workers now, busy or not."""
        self._drivers.shutdown(wait=False, cancel_futures=True)
        self._held.close()
        self._drivers.shutdown()
        for pool in self._pools.values():
            pool.shutdown()
        self._lifeline.close()

    def _call[**P, T](self, fn: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        driver = threading.get_ident()
        if driver not in self._pools:
            # Spawned, because a fork copies the locks of torch's and LLVM's threads but not the threads.
            context = multiprocessing.get_context("spawn")
            self._pools[driver] = ProcessPoolExecutor(
                1, context, _start, (self._lifeline, self._threads_each)
            )
            if hasattr(signal, "pthread_sigmask"):
                # The worker inherits this, so Ctrl-C prints no traceback from one that is still starting.
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return self._pools[driver].submit(fn, *args, **kwargs).result()
        except BrokenExecutor:
            self._pools.pop(driver).shutdown()
            raise


def _start(lifeline: Connection, threads: int) -> None:
    def leave_with_parent() -> None:
        wait([lifeline])
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    torch.set_num_threads(threads)
    # tqdm's own lock is a system semaphore, which a worker that leaves abruptly would leak.
    tqdm.set_lock(threading.RLock())
    threading.Thread(target=leave_with_parent, daemon=True).start()


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    """Connect the command line to the scheduler at ``address``."""
    distributed = require("distributed", "dask", "running on a Dask scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ShaderfitError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with ExitStack() as stack, warnings.catch_warnings(), client:
        # Dask and Tornado log a lost scheduler in pages of tracebacks; each outcome says it in a line.
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.ERROR)
        # Each task carries its image on purpose, so that the workers need no shared disk.
        warnings.filterwarnings("ignore", "Sending large graph")
        yield client

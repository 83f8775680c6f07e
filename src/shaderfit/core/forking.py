"""Lets a forked process use torch after its parent has.

GNU OpenMP believes that its threads survive a fork, so the child waits for them for ever. That would hang a
fit in a ``multiprocessing.Pool``. Ending the idle threads first cures it, and both processes start new ones.
"""

import contextlib
import ctypes
import os
import sys

_SOFT = 1  # omp_pause_soft, which keeps the settings.


def _end_idle_threads() -> None:
    if (library := getattr(sys.modules.get("torch._C"), "__file__", None)) is not None:
        with contextlib.suppress(OSError, AttributeError):  # A build of torch with other threads.
            ctypes.CDLL(library).omp_pause_resource_all(_SOFT)


def make_safe() -> None:
    if sys.platform == "linux":
        os.register_at_fork(before=_end_idle_threads)

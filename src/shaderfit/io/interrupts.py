"""Ctrl-C that is neither lost nor taken at a moment when it would do harm."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any

_ENDINGS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
# Long enough for a finalizer to return, and too short to notice.
_RETRY_SECONDS = 0.005


@contextmanager
def postponed() -> Iterator[None]:
    """Let a short block finish before Ctrl-C, or a request to terminate, takes effect."""
    received: list[int] = []
    try:
        with ExitStack() as stack:
            for number in _ENDINGS:
                stack.enter_context(_handling(number, lambda number, _: received.append(number)))
            yield
    finally:
        for number in dict.fromkeys(received):
            signal.raise_signal(number)


@contextmanager
def never_lost() -> Iterator[None]:
    """Press Ctrl-C again whenever Python drops it.

    Python prints and forgets an exception that is raised in a finalizer or in a weak reference's callback,
    and the compiler's graphs have many of those.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = sys.unraisablehook
    retries: list[threading.Timer] = []

    def hook(dropped: Any) -> None:
        if not issubclass(dropped.exc_type, KeyboardInterrupt):
            previous(dropped)
            return
        retries.append(threading.Timer(_RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]))
        retries[-1].start()

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = previous
        for retry in retries:
            retry.join()


@contextmanager
def _handling(number: int, handler: Callable[[int, FrameType | None], None]) -> Iterator[None]:
    """Only the main thread is interrupted, and a handler that C code installed could not be put back."""
    previous = signal.getsignal(number)
    if threading.current_thread() is not threading.main_thread() or previous is None:
        yield
        return
    signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, previous)

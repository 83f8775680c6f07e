"""Where OpenGL calls run: on one thread that owns the headless context.

A context belongs to its thread, so callers on any thread, and windows with contexts of their own, are safe. A
driver's threads do not survive a fork, and even a new context then hangs, so the child of a process that has
used OpenGL sends its calls to a fresh interpreter.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from ..core.errors import ShaderfitError
from .opengl_canvas import Canvas

_Runner = Callable[[str, tuple[Any, ...]], Any]
_Job = tuple["Future[Any]", str, tuple[Any, ...]]

_lock = threading.Lock()
_jobs: SimpleQueue[_Job] | None = None
_driver_is_inherited = False


def call(method: str, *args: Any) -> Any:
    """Call a method of the process's ``Canvas``, which is made on first use."""
    global _jobs
    with _lock:
        if _jobs is None:
            _jobs = SimpleQueue()
            runner = _in_fresh_interpreter() if _driver_is_inherited else _in_this_process()
            threading.Thread(target=_work, args=(_jobs, runner), name="shaderfit-opengl", daemon=True).start()
    result: Future[Any] = Future()
    _jobs.put((result, method, args))
    return result.result()


def _work(jobs: SimpleQueue[_Job], runner: _Runner) -> None:
    while True:
        result, method, args = jobs.get()
        try:
            result.set_result(runner(method, args))
        except Exception as error:
            result.set_exception(error)
        del result, args


def _in_this_process() -> _Runner:
    canvas: Canvas | None = None

    def run(method: str, args: tuple[Any, ...]) -> Any:
        nonlocal canvas
        canvas = canvas or Canvas()
        return getattr(canvas, method)(*args)

    return run


def _in_fresh_interpreter() -> _Runner:
    server: subprocess.Popen[bytes] | None = None

    def run(method: str, args: tuple[Any, ...]) -> Any:
        nonlocal server
        if server is None:
            server = subprocess.Popen(
                [sys.executable, "-c", f"from {__name__} import serve; serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
            )
        assert server.stdin and server.stdout
        try:
            server.stdin.write(pickle.dumps((method, args)))
            server.stdin.flush()
            answer = pickle.load(server.stdout)
        except EOFError, OSError, pickle.UnpicklingError:
            server.kill()
            status, server = server.wait(), None
            raise ShaderfitError(f"the OpenGL process ended unexpectedly, with status {status}") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    return run


def serve() -> None:
    """Answer pickled calls from standard input until it closes."""
    # Drivers print warnings, which must not land among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    run = _in_this_process()
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        try:
            answer = run(*pickle.load(sys.stdin.buffer))
        except Exception as error:
            answer = error
        answers.write(pickle.dumps(answer))
        answers.flush()


def _after_fork() -> None:
    global _driver_is_inherited, _jobs, _lock
    _driver_is_inherited |= _jobs is not None
    _jobs, _lock = None, threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
